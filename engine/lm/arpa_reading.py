"""Reads ARPA files as KenLM, SRILM, IRSTLM and the CMU toolkits write them."""

import bz2
import lzma
import re
from pathlib import Path

import numpy as np

from engine.errors import EarmarkError
from engine.lm import arpa_lines
from engine.lm.assembling import Listed, assemble
from engine.lm.corpus import Corpus, spread
from engine.lm.info import ModelInfo
from engine.lm.layout import END, MAX_ORDER, MISSING, NEVER, START, UNKNOWN
from engine.lm.model import LanguageModel
from engine.lm.packing import pack
from engine.lm.storage import ModelError
from engine.progress import SILENT, Progress
from engine.text.files import MAX_BYTES, read_text, text_of

_MARK = re.compile(rb"\n[ \t]*\\(data\\|end\\|\d{1,3}-grams:)[ \t]*(?=\n)", re.IGNORECASE)
_COUNT = re.compile(rb"\s*ngram\s+(\d{1,3})\s*=\s*(\d{1,15})\s*", re.IGNORECASE)
_SPECIAL = {word.upper(): word for word in (UNKNOWN, START, END)}
_NOT_LISTED = 2**32 - 1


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
    read, problem = arpa_lines.take_numbers(
        np.frombuffer(section, np.uint8), order, log_probs, backoffs, lines
    )
    if problem == arpa_lines.POSITIVE:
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
