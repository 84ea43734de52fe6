"""The texts that models are trained and measured on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from engine.errors import EarmarkError
from engine.lm.languages import ENGLISH, language_of, plain_lines
from engine.progress import SILENT, Progress
from engine.text.files import read_text, text_files

_CONLLU_COLUMNS = 10


class Form(Enum):
    REPORT = auto()  # As written.
    TRUTH = auto()  # Every word said.
    TOKENS = auto()  # One sentence a line, to be split on spaces and otherwise left alone.


@dataclass(frozen=True)
class Document:
    text: str
    form: Form = Form.REPORT
    tags: Counter[tuple[str, str]] = field(default_factory=Counter)  # (word, part of speech), if known.
    from_file: bool = False

    @property
    def language(self) -> str:
        return language_of(self.text)

    def lines(self) -> str:
        """One sentence a line, each ending in a line feed."""
        if self.form is Form.TOKENS:
            return self.text if self.text.endswith("\n") or not self.text else self.text + "\n"
        if (language := self.language) != ENGLISH:
            return plain_lines(self.text, language)
        from engine.text.spoken import literal_lines, spoken_lines

        return literal_lines(self.text) if self.form is Form.TRUTH else spoken_lines(self.text)


def read_documents(
    paths: Sequence[Path], raw: bool = False, *, progress: Progress = SILENT
) -> Iterator[Document]:
    files = text_files(paths)
    if paths and not files:
        raise EarmarkError(f"There are no TXT, DOCX or RTF files in {', '.join(map(str, paths))}.")
    for done, file in enumerate(files):
        progress.update("Reading text", done, len(files))
        name = file.name.lower().removesuffix(".gz")
        if name.endswith(".conllu"):
            yield from_conllu(read_text(file), str(file), raw)
        else:
            form = Form.TOKENS if raw else Form.TRUTH if name.endswith(".truth.txt") else Form.REPORT
            yield Document(read_text(file), form, from_file=True)


def from_conllu(text: str, name: str, raw: bool = False) -> Document:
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
    return Document("".join(" ".join(words) + "\n" for words in sentences if words), Form.TOKENS, tags)
