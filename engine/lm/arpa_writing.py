"""Writes ARPA files that KenLM loads."""

import bz2
import gzip
import lzma
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from engine.jit import kernel
from engine.lm.model import LanguageModel
from engine.lm.storage import ModelError
from engine.lm.unpacking import classes_of, list_ngrams
from engine.private_files import private_file
from engine.progress import SILENT, Progress

_BLOCK = 1 << 16
_DECIMALS = 7
_NUMBER_BYTES = 16
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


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
