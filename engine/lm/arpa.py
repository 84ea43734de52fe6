"""ARPA files: read as KenLM, SRILM, IRSTLM and the CMU toolkits write them, and written for KenLM."""

import bz2
import gzip
import lzma
import re
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from engine.errors import EarmarkError
from engine.files import private_file
from engine.jit import kernel
from engine.lm.corpus import Corpus, spread
from engine.lm.layout import END, MAX_ORDER, MISSING, NEVER, START, UNKNOWN
from engine.lm.model import LanguageModel
from engine.lm.ngrams import Listed, assemble
from engine.lm.packing import classes_of, list_ngrams, pack
from engine.lm.parallel import signed
from engine.lm.recipe import ModelInfo
from engine.lm.storage import ModelError
from engine.progress import SILENT, Progress
from engine.text.files import MAX_BYTES, read_text, text_of

NO_NUMBER, WRONG_LENGTH, POSITIVE = 1, 2, 3

# IRSTLM's rounding leaves some log probabilities just above zero.
_ROUNDING = 0.01
_TAB, _NEWLINE, _SPACE, _MINUS, _PLUS, _POINT, _ZERO, _EXPONENT = b"\t\n -+.0e"
_LOWER_CASE = 0x20
_BLANK = np.isin(np.arange(256), list(b"\0\t\r "))
_INFINITY = np.array(list(b"inf"))

_MARK = re.compile(rb"\n[ \t]*\\(data\\|end\\|\d{1,3}-grams:)[ \t]*(?=\n)", re.IGNORECASE)
_COUNT = re.compile(rb"\s*ngram\s+(\d{1,3})\s*=\s*(\d{1,15})\s*", re.IGNORECASE)
_SPECIAL = {word.upper(): word for word in (UNKNOWN, START, END)}
_NOT_LISTED = 2**32 - 1

_BLOCK = 1 << 16
_DECIMALS = 7
_NUMBER_BYTES = 16


@kernel()
def _number(data: np.ndarray, at: int, stop: int) -> float:
    """NaN for anything else."""
    sign = -1.0 if data[at] == _MINUS else 1.0
    at += data[at] == _MINUS or data[at] == _PLUS
    if stop - at >= 3 and data[at] > _ZERO + 9 and ((data[at : at + 3] | _LOWER_CASE) == _INFINITY).all():
        return sign * np.inf
    value, digits, decimals, after_point = 0.0, 0, 0, False
    while at < stop and (_ZERO <= data[at] <= _ZERO + 9 or (data[at] == _POINT and not after_point)):
        if data[at] == _POINT:
            after_point = True
        else:
            value, digits, decimals = 10 * value + (data[at] - _ZERO), digits + 1, decimals + after_point
        at += 1
    exponent = 0
    if at + 1 < stop and data[at] | _LOWER_CASE == _EXPONENT:
        negative = data[at + 1] == _MINUS
        at += 1 + (negative or data[at + 1] == _PLUS)
        while at < stop and _ZERO <= data[at] <= _ZERO + 9 and exponent < 1000:
            exponent, at = 10 * exponent + signed(data[at]) - _ZERO, at + 1
        exponent = -exponent if negative else exponent
    return sign * value * 10.0 ** (exponent - decimals) if digits and at == stop else np.nan


@kernel()
def _take_numbers(
    data: np.ndarray, order: int, log_probs: np.ndarray, backoffs: np.ndarray, lines: np.ndarray
) -> tuple[int, int]:
    """Moves the numbers out of `data`, which ends in a line feed, and leaves the words.

    Returns how many entries were read and what is wrong with the next. `lines` gets their line numbers.
    """
    at = entries = line = 0
    while at < len(data):
        fields = 0
        lines[entries] = line
        while data[at] != _NEWLINE:
            if _BLANK[data[at]]:
                at += 1
                continue
            first = at
            while data[at] != _NEWLINE and not _BLANK[data[at]]:
                at += 1
            if fields > order + 1:
                return entries, WRONG_LENGTH
            if fields == 0 or fields > order:
                value = _number(data, first, at)
                if np.isnan(value) or value > 1000:
                    return entries, NO_NUMBER
                if fields == 0 and value > _ROUNDING:
                    return entries, POSITIVE
                if fields:
                    backoffs[entries] = max(value, -1000.0)
                else:
                    log_probs[entries] = min(max(value, -1000.0), 0.0)
                data[first:at] = _SPACE
            fields += 1
        if 0 < fields <= order:
            return entries, WRONG_LENGTH
        entries += fields > 0
        at, line = at + 1, line + 1
    return entries, 0


class _BadLine(Exception):
    """Arguments: a place in the text, how many lines further on, and what is wrong there."""


def read_arpa(path: Path, *, progress: Progress = SILENT) -> LanguageModel:
    progress.update("Reading the ARPA file")
    text = b"\n%b\n" % _read(path).encode(errors="replace")
    marks = list(_MARK.finditer(text))
    # Some toolkits explain the format before the data, marks and all.
    data = [number for number, mark in enumerate(marks) if mark[1].lower() == b"data\\"]
    if not data:
        raise ModelError(f"{path} is not a language model: neither Earmark's format nor ARPA.")
    try:
        words, listed = _read_sections(text, marks[data[-1] :], progress)
    except _BadLine as bad:
        place, further, problem = bad.args
        line = text.count(b"\n", 0, place) + further
        raise ModelError(f"{path}, line {line}: {problem}.") from None
    del text, marks
    return pack(assemble(listed), words, ModelInfo("imported", training_known=False))


def _read(path: Path) -> str:
    with path.open("rb") as file:
        magic = file.read(8)
    if magic == b"mmap lm ":
        raise ModelError(f"{path} is in KenLM's binary format. Use the ARPA file that it was built from.")
    if not magic.startswith((b"BZh", b"\xfd7zXZ")):
        return read_text(path, exact=True)
    try:
        with bz2.open(path) if magic.startswith(b"BZh") else lzma.open(path) as packed:
            data = packed.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise EarmarkError(f"more than {MAX_BYTES >> 20} MB when unpacked")
        return text_of(data)
    except (OSError, EOFError, lzma.LZMAError, EarmarkError) as error:
        raise ModelError(f"{path}: cannot be unpacked: {error}") from None


def _read_sections(
    text: bytes, marks: list[re.Match[bytes]], progress: Progress
) -> tuple[list[str], list[Listed]]:
    ends = [mark.start() + 1 for mark in marks[1:]] + [len(text)]
    bodies = [(mark.end() + 1, end) for mark, end in zip(marks, ends, strict=True)]
    promised = _read_counts(text, *bodies[0])
    index: dict[str, int] = {}
    listed, at = [], 1
    for order, count in enumerate(promised, 1):
        progress.update("Reading the ARPA file", order - 1, len(promised))
        first = stop = ends[at - 1]
        if at < len(marks) and marks[at][1].lower() == b"%d-grams:" % order:
            first, stop = bodies[at]
            at += 1
        elif count:
            raise _BadLine(first, 0, f"\\{order}-grams: should come here")
        corpus, log_probs, backoffs, lines = _read_entries(text, first, stop, order)
        if len(lines) != count:
            raise _BadLine(
                stop, 0, f"{count:,} {order}-grams were promised, but {len(lines):,} come before here"
            )
        if order == 1:
            index = _number_words(corpus.words)
        ids = [(index.get(word, _NOT_LISTED),) for word in corpus.words]
        rows = corpus.encode(ids, [], []).reshape(-1, order)
        if len(strays := np.flatnonzero(rows.ravel() == _NOT_LISTED)):
            raise _BadLine(first, int(lines[strays[0] // order]), "a word is not among the 1-grams")
        listed.append(Listed(rows, log_probs, backoffs))
    if at == len(marks) or marks[at][1].lower() != b"end\\":
        raise _BadLine(ends[at - 1], 0, "\\end\\ should come here")
    words = list(index)[: max(index.values()) + 1]
    listed[0] = _every_word(listed[0], index, len(words))
    return words, listed


def _read_counts(text: bytes, first: int, stop: int) -> list[int]:
    counts: list[int] = []
    for number, line in enumerate(text[first:stop].split(b"\n")):
        if line.strip():
            found = _COUNT.fullmatch(line)
            if not found or int(found[1]) != len(counts) + 1:
                raise _BadLine(
                    first, number, f'"ngram {len(counts) + 1}=COUNT" or \\1-grams: should come here'
                )
            if len(counts) == MAX_ORDER:
                raise _BadLine(first, number, f"orders above {MAX_ORDER} are not supported")
            counts.append(int(found[2]))
    if not counts or not counts[0]:
        raise _BadLine(first, 0, "the model has no words")
    return counts


def _read_entries(
    text: bytes, first: int, stop: int, order: int
) -> tuple[Corpus, np.ndarray, np.ndarray, np.ndarray]:
    section = bytearray(memoryview(text)[first:stop])
    room = section.count(b"\n") + 1
    log_probs, backoffs, lines = (
        np.zeros(room, np.float32),
        np.zeros(room, np.float32),
        np.zeros(room, np.int32),
    )
    read, problem = _take_numbers(np.frombuffer(section, np.uint8), order, log_probs, backoffs, lines)
    if problem == POSITIVE:
        raise _BadLine(first, int(lines[read]), "a log probability cannot be above zero")
    if problem:
        shape = f"a log probability, {order} word{'s' * (order > 1)} and perhaps a back-off weight"
        raise _BadLine(first, int(lines[read]), f"{shape} should come here")
    return Corpus(section), log_probs[:read], backoffs[:read], lines[:read]


def _number_words(listed: list[str]) -> dict[str, int]:
    """The words in order of id, and after them the upper-case spellings of <unk>, <s> and </s>."""
    aliases = {upper: word for upper, word in _SPECIAL.items() if word not in listed}
    words = dict.fromkeys([UNKNOWN, START, END, *(aliases.get(word, word) for word in listed)])
    index = {word: number for number, word in enumerate(spread(list(words)))}
    return index | {upper: index[word] for upper, word in aliases.items()}


def _every_word(unigrams: Listed, index: dict[str, int], count: int) -> Listed:
    log_probs, backoffs = np.full(count, MISSING, np.float32), np.zeros(count, np.float32)
    log_probs[index[START]], log_probs[index[END]] = NEVER, 0.0
    ids, first = np.unique(unigrams.rows, return_index=True)
    log_probs[ids], backoffs[ids] = unigrams.log_probs[first], unigrams.backoffs[first]
    return Listed(np.arange(count, dtype=np.uint32)[:, None], log_probs, backoffs)


def write_arpa(model: LanguageModel, path: Path, *, progress: Progress = SILENT) -> None:
    """Compressed if the name ends in .gz, .bz2 or .xz."""
    if classes_of(model):
        raise ModelError("The ARPA format cannot hold a class model. Keep it in Earmark's format.")
    listed = list_ngrams(model)
    counts = [len(ngrams.rows) for ngrams in listed]
    spelled = [word.encode() for word in model.words]
    letters, bounds = np.frombuffer(b"".join(spelled), np.uint8), np.cumsum([0, *map(len, spelled)])
    lengths, done = np.diff(bounds), 0
    # KenLM loads no model below order 2.
    empty_bigrams = len(listed) == 1
    with private_file(path) as plain, _compressing(plain, path.suffix.lower()) as file:
        file.write(b"\\data\\\n")
        file.write(b"".join(b"ngram %d=%d\n" % count for count in enumerate(counts + [0] * empty_bigrams, 1)))
        for order, ngrams in enumerate(listed, 1):
            file.write(b"\n\\%d-grams:\n" % order)
            for first in range(0, len(ngrams.rows), _BLOCK):
                progress.update("Writing the ARPA file", done, sum(counts))
                rows, log_probs, backoffs = (column[first : first + _BLOCK] for column in ngrams)
                text = np.empty(lengths[rows].sum() + rows.size + 2 * _NUMBER_BYTES * len(rows), np.uint8)
                file.write(text[: _lines(rows, log_probs, backoffs, letters, bounds, text)].data)
                done += len(rows)
        file.write(b"\n\\2-grams:\n" * empty_bigrams + b"\n\\end\\\n")


def _compressing(file: BinaryIO, suffix: str) -> AbstractContextManager[Any]:
    if suffix == ".gz":
        return gzip.GzipFile("", "wb", 3, file, mtime=0)
    if suffix == ".xz":
        return lzma.LZMAFile(file, "wb", preset=1)
    return bz2.BZ2File(file, "wb") if suffix == ".bz2" else nullcontext(file)


@kernel()
def _put_number(value: float, text: np.ndarray, at: int) -> int:
    scaled = round(abs(np.float64(value)) * 10**_DECIMALS)
    if value < 0:
        text[at] = _MINUS
        at += 1
    digits = _DECIMALS + 1
    while scaled >= 10**digits:
        digits += 1
    for place in range(digits + 1):
        if place == _DECIMALS:
            text[at + digits - place] = _POINT
        else:
            text[at + digits - place], scaled = _ZERO + scaled % 10, scaled // 10
    return at + digits + 1


@kernel()
def _lines(
    rows: np.ndarray,
    log_probs: np.ndarray,
    backoffs: np.ndarray,
    letters: np.ndarray,
    bounds: np.ndarray,
    text: np.ndarray,
) -> int:
    at = 0
    for row in range(len(rows)):
        at = _put_number(min(log_probs[row], 0.0), text, at)
        for column, word in enumerate(rows[row]):
            text[at] = _SPACE if column else _TAB
            at += 1
            for letter in range(bounds[word], bounds[word + 1]):
                text[at] = letters[letter]
                at += 1
        if backoffs[row]:
            text[at] = _TAB
            at = _put_number(np.float64(backoffs[row]), text, at + 1)
        text[at] = _NEWLINE
        at += 1
    return at
