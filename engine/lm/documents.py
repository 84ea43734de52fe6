"""The texts that models are trained and measured on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from engine.errors import EarmarkError
from engine.progress import SILENT, Progress
from engine.text.files import read_text, text_files


class Form(Enum):
    REPORT = auto()  # As written.
    TRUTH = auto()  # Every word said.
    TOKENS = auto()  # One sentence a line, to be split on spaces and otherwise left alone.


@dataclass(frozen=True)
class Document:
    text: str
    form: Form = Form.REPORT

    def lines(self) -> str:
        """One sentence a line, each ending in a line feed."""
        if self.form is Form.TOKENS:
            return self.text if self.text.endswith("\n") or not self.text else self.text + "\n"
        from engine.text.spoken import literal_lines, spoken_lines

        return literal_lines(self.text) if self.form is Form.TRUTH else spoken_lines(self.text)


def read_documents(
    paths: Sequence[Path], raw: bool = False, *, progress: Progress = SILENT
) -> Iterator[Document]:
    files = text_files(paths)
    if not files:
        raise EarmarkError(f"There are no TXT, DOCX or RTF files in {', '.join(map(str, paths))}.")
    for done, file in enumerate(files):
        progress.update("Reading text", done, len(files))
        truth = file.name.lower().removesuffix(".gz").endswith(".truth.txt")
        yield Document(read_text(file), Form.TOKENS if raw else Form.TRUTH if truth else Form.REPORT)
