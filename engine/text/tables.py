"""Tables with a header row, in CSV or an Excel workbook, as other programs save them."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from engine.errors import EarmarkError
from engine.text.files import read_text

MAX_TABLE_BYTES = 1 << 28  # Unpacked.
_MAX_COLUMNS = 200
_HEADER_ROWS = 30  # The header is looked for this far down, under titles.
_GUARDED = re.compile(r'="(.*)"|\'(?=[\d=+@-])(.*)')  # How exports keep Excel from reading a number.

# For each field, the headings that it goes by: the likeliest pattern first.
Headings = Mapping[str, Sequence[str]]


class BadTable(EarmarkError):
    """The caller names the file."""


@dataclass(frozen=True)
class TableRow:
    """A row's line number and cells. A workbook's dates and times stay such; all else is text."""

    line: int
    cells: list[Any]
    struck: bool = False


@dataclass(frozen=True)
class Sheet:
    """A table: the rows above its header, where each field is, and the rows below."""

    name: str
    titles: list[TableRow]
    columns: dict[str, int]
    rows: list[TableRow]
    width: int | None  # The header's, in CSV.

    def is_misaligned(self, row: TableRow) -> bool:
        """A separator inside a cell has pushed the later ones along."""
        return self.width is not None and any(row.cells[self.width :])

    def fields(self, row: TableRow) -> dict[str, Any]:
        """Those that are not empty."""
        return {
            name: row.cells[at]
            for name, at in self.columns.items()
            if row.cells[at : at + 1] not in ([], [""])
        }

    def place(self, row: TableRow) -> str:
        return f"sheet {self.name}, row {row.line}" if self.name else f"line {row.line}"


def read_sheets(file: Path, headings: Headings, least: int = 2) -> list[Sheet]:
    """Each table in the file whose header names at least `least` fields."""
    if file.stat().st_size > MAX_TABLE_BYTES:
        raise _too_large(MAX_TABLE_BYTES)
    if is_workbook(file):
        tables = workbook_rows(file, MAX_TABLE_BYTES)
    else:
        text = re.sub(r'\A"?sep=."?\n', "\n", read_text(file, margins=False))

        def named(separator: str) -> int:
            return len(
                _header(list(islice(_csv_rows(text[:100_000], separator, False), _HEADER_ROWS)), headings)[1]
            )

        tables = {"": list(_csv_rows(text, max(",;\t|", key=named), True))}
    sheets = []
    for name, rows in tables.items():
        at, columns = _header(rows[:_HEADER_ROWS], headings)
        if len(columns) >= least:
            below = [row for row in rows[at + 1 :] if row.cells != rows[at].cells]  # Printouts repeat it.
            sheets.append(Sheet(name, rows[:at], columns, below, None if name else len(rows[at].cells)))
    return sheets


def is_workbook(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def workbook_rows(file: Path, max_bytes: int) -> dict[str, list[TableRow]]:
    """The rows that hold something, of each visible sheet that has any."""
    from openpyxl import load_workbook

    sheets = {}
    try:
        with file.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > max_bytes:
                raise _too_large(max_bytes)
            for sheet in load_workbook(stream, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs state them wrongly.
                rows = [
                    TableRow(
                        line,
                        [*map(_value, cells[:_MAX_COLUMNS])],
                        all(cell.font.strike for cell in filled[:2]),
                    )
                    for line, cells in enumerate(sheet.iter_rows(), 1)
                    if (filled := [cell for cell in cells if cell.value not in (None, "")])
                ]
                if sheet.sheet_state == "visible" and rows:
                    sheets[sheet.title] = rows
    except BadTable:
        raise
    except Exception as error:  # A damaged archive can raise nearly anything.
        raise BadTable("this workbook is damaged.") from error
    return sheets


def column_heading(cell: str) -> str:
    return re.sub(r"[\W_]+", " ", cell.replace("(s)", "")).strip().lower()


def _value(cell: Any) -> Any:
    """As Excel shows it: a format of zeros puts them before a number."""
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool):
        if value % 1 or value >= 1e15:  # Excel keeps 15 digits.
            return f"{value:E}" if value >= 1e15 else str(value)
        return f"{int(value):0{len(cell.number_format) if set(cell.number_format) == {'0'} else 1}}"
    return value if hasattr(value, "isoformat") else "" if value is None else _unguarded(str(value))


def _unguarded(cell: str) -> str:
    found = _GUARDED.fullmatch(cell := cell.strip())
    return (found[1] or found[2] or "") if found else cell


def _csv_rows(text: str, separator: str, strict: bool) -> Iterator[TableRow]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if strict and reader.line_num - line > _HEADER_ROWS:
                raise BadTable(f"line {line} opens a quotation that is not closed.")
            if any(cells := [*map(_unguarded, cells)]):
                yield TableRow(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise BadTable(f"line {line} is not CSV.") from None


def _header(rows: Sequence[TableRow], headings: Headings) -> tuple[int, dict[str, int]]:
    """The row that names the most fields, and the column of each."""
    found = ((at, _columns(row, headings)) for at, row in enumerate(rows))
    return max(found, key=lambda each: len(each[1]), default=(0, {}))


def _columns(row: TableRow, headings: Headings) -> dict[str, int]:
    spaced = (re.sub(r"\(.*?\)", " ", str(cell)).replace("#", " no") for cell in row.cells)
    names = [column_heading(cell).replace(" ", "") for cell in spaced]
    columns: dict[str, int] = {}
    for field, patterns in headings.items():
        matching = (
            at for pattern in patterns for at, name in enumerate(names) if re.fullmatch(pattern, name)
        )
        if (at := next((at for at in matching if at not in columns.values()), None)) is not None:
            columns[field] = at
    return columns


def _too_large(max_bytes: int) -> BadTable:
    return BadTable(f"it is larger than the {max_bytes >> 20} MB that a table may have, unpacked. Split it.")
