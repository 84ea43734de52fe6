"""The texts that models are trained and measured on, in English, French or Chinese."""

import codecs
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from num2words import num2words

from engine.errors import EarmarkError
from engine.lm.layout import NAME, STOP
from engine.lm.recipe import HAN
from engine.progress import SILENT, Progress
from engine.text.files import MAX_BYTES, TEXT_SUFFIXES, read_text, text_files, text_of
from engine.text.formats.page import UnreadableDocument
from engine.text.language import ENGLISH, FRENCH, language_of
from engine.text.name_removal import PLACEHOLDER, NameRemover, carried_over
from engine.text.spoken import literal_lines, spoken_lines

_HAN = re.compile(f"[{HAN}]")
_SENTENCE_END = re.compile(r"[.!?;:]+(?!\w)|[。\n]|[!?;]")
_WORD = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+(?:['-][^\W\d_]+)*")
_FRENCH_NUMBER = re.compile(r"\d{1,9}(?:[.,]\d{1,4})?")

_CONLLU_COLUMNS = 10
_BEGINNING = 1 << 21  # As much as a fingerprint reads.


def plain_lines(text: str, language: str) -> str:
    """One sentence a line, in lower case without punctuation. Each Chinese character is a word."""
    text = _HAN.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).lower().replace("’", "'"))
    lines = []
    for sentence in _SENTENCE_END.split(text):
        if words := _WORD.findall(sentence):
            lines.append(" ".join(map(_in_french, words) if language == FRENCH else words) + "\n")
    return "".join(lines)


@lru_cache(1 << 16)
def _in_french(word: str) -> str:
    return num2words(word.replace(",", "."), lang="fr") if _FRENCH_NUMBER.fullmatch(word) else word


class TextForm(Enum):
    """What a text is, which decides how it becomes sentences of words."""

    REPORT = auto()  # As written.
    TRUTH = auto()  # Every word said.
    TOKENS = auto()  # One sentence a line, to be split on spaces and otherwise left alone.


@dataclass(frozen=True)
class TrainingText:
    """One document to train or measure a model on."""

    text: str
    form: TextForm = TextForm.REPORT
    tags: Counter[tuple[str, str]] = field(default_factory=Counter)  # (word, part of speech), if known.
    from_file: bool = False
    whole: memoryview | None = None  # Of a large tokenized file, undecoded. `text` is then its beginning.
    nameless: str = ""  # `text` with placeholders for patients' names, where it has any.

    @cached_property
    def language(self) -> str:
        return language_of(self.text)

    @property
    def has_spoken_form(self) -> bool:
        return self.form is not TextForm.TOKENS and self.language == ENGLISH

    def without_names(self, remover: NameRemover) -> "TrainingText":
        """Every name is read as one and the same word, so a model learns where names come and not which."""
        nameless = self.text if self.form is TextForm.TOKENS else remover(self.text)
        return self if nameless == self.text else replace(self, nameless=nameless)

    def lines(self, stops: bool = False) -> bytes | memoryview:
        """UTF-8 with a line feed after each sentence, or with `stops` a spoken form as one line."""
        if self.whole:
            return self.whole
        if self.form is TextForm.TOKENS:
            lines = self.text if self.text.endswith("\n") or not self.text else self.text + "\n"
            return lines.encode(errors="replace")
        lines = self._spoken(self.text)
        if self.nameless:
            # Any change in a report changes how all its numbers are read, so the names go last if they can.
            carried = self.has_spoken_form and carried_over(self.text, self.nameless, lines)
            lines = carried or self._spoken(self.nameless)
            lines = re.sub(rf"{PLACEHOLDER.lower()}\S*", NAME, lines)
        if stops and lines and self.has_spoken_form:
            lines = lines.replace("\n", f" {STOP} ") + "\n"
        return lines.encode(errors="replace")

    def _spoken(self, text: str) -> str:
        if self.language != ENGLISH:
            return plain_lines(text, self.language)
        return literal_lines(text) if self.form is TextForm.TRUTH else spoken_lines(text.strip())


def remover_for(documents: Sequence[TrainingText], patients: Iterable[str] = ()) -> NameRemover | None:
    """None if all are tokenized, and so left alone. `patients` are full names to remove as well."""
    if not (texts := [document.text for document in documents if document.form is not TextForm.TOKENS]):
        return None
    return NameRemover(texts, patients)


def read_documents(
    paths: Sequence[Path],
    raw: bool = False,
    left_out: list[str] | None = None,
    *,
    progress: Progress = SILENT,
) -> Iterator[TrainingText]:
    """A document in a folder that cannot be read as written is passed over, and named in `left_out`."""
    files = text_files(paths, {*TEXT_SUFFIXES, ".conllu"})
    if paths and not files:
        raise EarmarkError(f"There are no TXT, DOCX or RTF files in {', '.join(map(str, paths))}.")
    unread = 0
    for done, file in enumerate(files):
        progress.update("Reading text", done, len(files))
        name = file.name.lower().removesuffix(".gz")
        if name.endswith(".conllu"):
            yield from_conllu(read_text(file, exact=raw), str(file), raw)
        elif raw and (large := _large_utf8(file)):
            yield large
        else:
            form = (
                TextForm.TOKENS if raw else TextForm.TRUTH if name.endswith(".truth.txt") else TextForm.REPORT
            )
            try:
                yield TrainingText(read_text(file, exact=raw, margins=False), form, from_file=True)
            except UnreadableDocument as error:
                if file in paths or (unread := unread + 1) == len(files):
                    raise
                if left_out is not None:
                    left_out.append(str(error))


def _large_utf8(file: Path) -> TrainingText | None:
    """Decoding a large file, only to encode it again, would take longer than scoring it."""
    if not 2 * _BEGINNING < (size := file.stat().st_size) <= MAX_BYTES:
        return None
    with file.open("rb") as source:
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            beginning = decoder.decode(source.read(_BEGINNING))
            if text_of(beginning.encode()) != beginning:
                return None
            whole = np.empty(size + 1, np.uint8).data
            source.seek(0)
            size = source.readinto(whole[:size])
            for first in range(_BEGINNING, size, 1 << 16):
                decoder.decode(whole[first : min(first + (1 << 16), size)])
        except (UnicodeDecodeError, EarmarkError):
            return None
    whole[size] = ord("\n")
    return TrainingText(beginning, TextForm.TOKENS, whole=whole[: size + (whole[size - 1] != whole[size])])


def from_conllu(text: str, name: str, raw: bool = False) -> TrainingText:
    """Unless `raw`, the words are put in lower case and punctuation is left out, as in speech."""
    sentences: list[list[str]] = [[]]
    tags: Counter[tuple[str, str]] = Counter()
    for number, line in enumerate(text.split("\n"), 1):
        columns = line.rstrip().split("\t")
        if not line.strip():
            sentences.append([])
        elif line.startswith("#"):
            continue
        elif len(columns) != _CONLLU_COLUMNS or not columns[0][:1].isdigit() or not columns[1].strip():
            raise EarmarkError(f"{name}, line {number}: CoNLL-U has ten columns, split by tabs.")
        elif columns[0].isdigit() and (raw or columns[3] != "PUNCT"):  # Not "3-4" or "8.1".
            word = "_".join((columns[1] if raw else columns[1].lower()).split())
            sentences[-1].append(word)
            tags[word, "_".join(columns[3].split()) or "_"] += 1
    return TrainingText(
        "".join(" ".join(words) + "\n" for words in sentences if words), TextForm.TOKENS, tags
    )
