"""Lists of abbreviations and normals, as spreadsheets, Word and other expanders write them."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

from engine.office.hotstrings import HOTSTRING, ListEntry, hotstrings
from engine.office.word_lists import ListError, sheet_as_csv
from engine.text.files import read_text
from engine.text.tables import column_heading, is_workbook
from engine.workspace.snippets import MAX_SNIPPETS

MAX_FILE_BYTES = 32 << 20

_Row = tuple[int, list[str]]  # A line's number and its cells.

_HEADER_ROWS, _TITLE_LINES = 20, 3
_WORD_COLUMNS = {"name": 0, "text": 1, "formatted": 2}
_WORD_VALUE_CHARACTERS = 255  # Word gives a macro no more of a formatted entry.
_HOW = 'Make the first line "Abbreviation,Text", and put quotation marks around a text with a comma in it.'
_HOW_TO_HEAD = 'Name them in a first line, such as "Abbreviation,Label,Text".'

# The likeliest first: beside "Abbreviation", "Name" is a label.
_HEADINGS = {
    "name": (
        r"abbrev(iation)?s?|abbr|short( ?(form|cut|hand|text))?s?|trigger|hotstring|keyword|replace|code",
        r"(autocorrect |entry |normal |template )?name|title|entry|normal|template",
    ),
    "text": (
        r"expansions?|(expanded|replacement|full|long) ?(text|form)|replacement|(replace )?with|expands to",
        r"text|value|content|snippet|phrase|long|meaning",
    ),
    "doctor": (r"doctor|physician|provider",),
    "work_type": (r"(work|report) ?type",),
    "formatted": (r"rtf|rich ?text|formatted",),
}
_SEPARATOR = re.compile(r'\s*(?:"(?:[^"]|"")*"|\S[^\s,;=|]*) *([,;=|])')
# Where no spreadsheet would have put them: around plain words, or open up to the next entry.
_OWN_QUOTES = re.compile(r'^[^"\t\n]*\t"([^",\t\n]*"(\t|$)|[^"\n]*\n[^"\s]+\t)', re.MULTILINE)
_GLOSSARY = re.compile(r"^\[(Glossary\b.*|Words|Phrases)\]\s*$", re.IGNORECASE | re.MULTILINE)
_FILL_IN = re.compile(r"%fill(?:text|area|popup):name=([^:%\[\]\n]*)[^%]*%")
_COMMAND = re.compile(
    r"\{@\w+|%(clipboard|key:|snippet:|fill|date:|@[+-]|[<>^]|\\)|(?<![\d%])%1?[YymdBbeAaHIMSp]\b"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# What a spreadsheet would run, trim, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    rf"[\s=+@#-].*|.*\s|true|false|(?=.*\d)([\d\s.,:/%$€£()+-]|e(?=[\d+-])|[ap]m?\b|{_MONTH})++",
    re.IGNORECASE | re.DOTALL,
)


def guarded(cell: str) -> str:
    """With an apostrophe in front if a spreadsheet would not keep it as it is. Reading takes that off."""
    return f"'{cell}" if _NOT_TEXT.fullmatch(cell.lstrip("'")) else cell


def read_entries(file: Path) -> list[ListEntry]:
    """The content decides what kind of list it is. An ambiguous one raises `ListError`."""
    if file.is_file() and file.stat().st_size > MAX_FILE_BYTES:
        raise ListError(f"a list can have {MAX_FILE_BYTES >> 20} MB at most.")
    text = sheet_as_csv(file) if is_workbook(file) else read_text(file, exact=True, margins=False)
    if len(text) > MAX_FILE_BYTES or text.count("\n") > 20 * MAX_SNIPPETS:
        raise ListError(f"a list can have {MAX_SNIPPETS:,} entries and {MAX_FILE_BYTES >> 20} MB at most.")
    text = re.sub(r'\A"?sep=."?\n', "\n", text)
    if (entries := _headed_table(text, file)) is None:
        if HOTSTRING.search(text) or file.suffix.lower() == ".ahk":
            entries = list(hotstrings(text))
        elif _GLOSSARY.search(text):
            entries = list(_glossary(text))
        else:
            entries = [_without_macros(entry) for entry in _bare_list(text)]
    if not entries:
        raise ListError("there are no entries in it.")
    if len(entries) > MAX_SNIPPETS:
        raise ListError(f"a list can have {MAX_SNIPPETS:,} entries at most.")
    return entries


def _rows(text: str, separator: str, plain: bool = False) -> list[_Row]:
    """Macros write tabs and leave quotation marks as they are, while spreadsheets add their own."""
    if plain or (separator == "\t" and _OWN_QUOTES.search(text)):
        rows = [(number, line.split(separator)) for number, line in enumerate(text.split("\n"), 1)]
    else:
        spaced = bool(re.search(rf'^[^"\n]*{re.escape(separator)} +"', text, re.MULTILINE))
        reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=spaced)
        rows, line = [], 1
        try:
            for cells in reader:
                rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error:
            if separator != "\t":
                raise ListError(f"line {line}: a quotation mark is missing or out of place.") from None
            return _rows(text, separator, plain=True)
    return [(line, cells) for line, cells in rows if "".join(cells).strip()]


def _cell(cells: list[str], column: int | None) -> str:
    cell = cells[column] if column is not None and column < len(cells) else ""
    return cell[1:] if cell[:1] == "'" and guarded(cell[1:]) == cell else cell.strip(" \t\xa0")


def _columns(cells: list[str], line: int) -> dict[str, int]:
    names, columns = [column_heading(cell) for cell in cells[:100]], {}
    for role, patterns in _HEADINGS.items():
        ranked = ([at for at, name in enumerate(names) if re.fullmatch(each, name)] for each in patterns)
        if found := next(filter(None, ranked), None):
            columns[role] = found
    if not {"name", "text"} <= columns.keys():
        return {}
    for first, *others in columns.values():
        if others:
            raise ListError(
                f'line {line}: "{cells[first]}" and "{cells[others[0]]}" mean the same. Rename one of them.'
            )
    return {role: found[0] for role, found in columns.items()}


def _headed_table(text: str, file: Path) -> list[ListEntry] | None:
    """None if no line near the top names the columns, with nothing but titles above it."""
    top = text.split("\n", _HEADER_ROWS)[:_HEADER_ROWS]
    for separator in "\t,;|":
        for at, line in enumerate(top):
            header = line.split(separator)
            if columns := _columns(header, at + 1):
                body = "\n" * (at + 1) + "".join(text.split("\n", at + 1)[at + 1 :])
                paragraphs = _paragraphs(file) if separator == "\t" else {}
                rows = _rows(body, separator, plain=bool(paragraphs))
                if separator == "\t" and columns == _WORD_COLUMNS and len(header) == len(columns):
                    for _, cells in rows:
                        if len(cells) > 3 and cells[-1] in ("True", "False"):  # The value has tabs.
                            cells[1:-1] = ["\t".join(cells[1:-1])]
                entries = _table(rows, header, columns, paragraphs)
                labelled = {"label", "snippet", "content"} & set(map(column_heading, header))
                return [_without_macros(entry) if labelled else entry for entry in entries]
            if sum(bool(cell.strip()) for cell in header) > 1 and not _is_title(header):
                break
    return None


def _is_title(cells: list[str]) -> bool:
    return cells[0].startswith("#") or " " in cells[0].strip() or cells[0].strip().endswith(":")


def _table(
    rows: list[_Row], header: list[str], columns: dict[str, int], paragraphs: dict[str, str]
) -> list[ListEntry]:
    entries: list[ListEntry] = []
    for line, cells in rows:
        if cells == header:
            continue
        if any(cell.strip() and not "".join(header[at : at + 1]).strip() for at, cell in enumerate(cells)):
            raise ListError(f"line {line} has more cells than there are headings. {_HOW}")
        name, text, doctor, work_type, formatted = (_cell(cells, columns.get(role)) for role in _HEADINGS)
        if "formatted" in columns and formatted.lower() not in ("true", "false", "-1", "0", "1", "yes", "no"):
            entries.append(ListEntry(line, name, problem="its row is broken over lines, or incomplete"))
        elif paragraphs and not name and entries:  # A last cell's further paragraph.
            entries[-1] = entries[-1]._replace(text=f"{entries[-1].text}\n{text}")
        elif formatted.lower() in ("true", "-1", "1", "yes") and (
            text == "*" or (not paragraphs and len(text) == _WORD_VALUE_CHARACTERS)
        ):
            entries.append(ListEntry(line, name, problem="it is formatted, and Word left its text out"))
        else:
            entries.append(ListEntry(line, name, paragraphs.get(text, text), "", doctor, work_type))
    return entries


def _paragraphs(file: Path) -> dict[str, str]:
    """The cells of a Word document by the one line that `read_text` makes of each."""
    if not zipfile.is_zipfile(file):
        return {}
    from docx import Document

    cells = (cell.text for table in Document(str(file)).tables for row in table.rows for cell in row.cells)
    return {
        "; ".join(filter(str.strip, text.split("\n"))).replace("\t", " ").strip(): text.strip()
        for text in cells
    }


def _bare_list(text: str) -> list[ListEntry]:
    """Two columns with no headings. TextExpander adds a label, and Word's macros True or False."""
    lines = [line for line in text.split("\n") if line.strip()]
    found = Counter(
        "\t" if "\t" in line.strip() else first[1] if (first := _SEPARATOR.match(line)) else " "
        for line in lines
    )
    separator = max(found, key=lambda each: (each != " ") * found[each], default=" ")
    if found[separator] * 2 < len(lines) and not lines[0].startswith('"') and ',"' not in text:
        separator = " "
    if separator in " =":
        numbered = enumerate(text.split("\n"), 1)
        rows = [(number, line.strip().split(separator, 1)) for number, line in numbered if line.strip()]
    else:
        rows = _rows(text, separator)
    titles: list[ListEntry] = []
    while len(rows) > 1 and len(titles) < _TITLE_LINES and not "".join(rows[0][1][1:]).strip():
        line, cells = rows.pop(0)
        titles.append(ListEntry(line, cells[0].strip(), problem="it has no text, so it may be a title"))
    if rows:
        _check_columns(rows, separator)
    if rows and all(_cell(cells, 2).lower() in ("true", "false") for _, cells in rows):
        return titles + _table(rows, ["Name", "Value", "RTF"], _WORD_COLUMNS, {})
    return titles + [ListEntry(line, _cell(cells, 0), _cell(cells, 1)) for line, cells in rows]


def _check_columns(rows: list[_Row], separator: str) -> None:
    labelled = len({len(cells) for _, cells in rows}) == 1 and all(_has_label(cells) for _, cells in rows)
    for line, cells in rows:
        if len(cells) < 2:
            raise ListError(f"line {line} is not an abbreviation and its text, as the other lines are.")
        if not labelled and "".join(cells[2:]).strip():
            raise ListError(f"line {line} has more than an abbreviation and its text. {_HOW}")
    pairs = [(cells[0].strip(), cells[1].strip()) for _, cells in rows]
    known = "|".join((*_HEADINGS["name"], *_HEADINGS["text"]))
    if any(cell[:1].isupper() and re.fullmatch(known, column_heading(cell)) for cell in pairs[0]):
        raise ListError(f"line {rows[0][0]} may be headings or an entry. {_HOW}")
    if sum(len(name) > len(text) > 0 for name, text in pairs) * 2 > len(pairs):
        raise ListError(f"the first column is the longer one, so it may not be the abbreviations. {_HOW}")
    if labelled and _may_be_reordered([[_cell(cells, at) for at in range(3)] for _, cells in rows]):
        raise ListError(f"it has three columns, and which is which is not clear. {_HOW_TO_HEAD}")
    # Any prose has a first word. In a list, most are made of their text's letters.
    if separator == " " and sum(_abbreviates(*pair) for pair in pairs) * 2 <= len(pairs):
        raise ListError("this does not look like a list. Put a tab between each abbreviation and its text.")


def _has_label(cells: list[str]) -> bool:
    """Not if the third cell may be the rest of the second, as in "alert, oriented" or "1,000 mg"."""
    if len(cells) < 3 or "".join(cells[3:]).strip():
        return False
    return not (cells[2][:1] == " " or (cells[1][-1:].isdigit() and cells[2][:1].isdigit()))


def _may_be_reordered(rows: list[list[str]]) -> bool:
    """Whether three columns could as well be in another order than abbreviation, text and label."""
    rows = [row for row in rows if row[2].lower() not in ("", "true", "false", *map(str.lower, row[:2]))]
    if not rows:
        return False
    usual, *others = (
        sum(_abbreviates(row[name], row[text]) for row in rows if row[name])
        for name, text in permutations(range(3), 2)
    )
    if usual or any(others):
        return usual <= max(others)
    odd = (name.isdigit() or not len(name) <= len(label) <= len(text) for name, text, label in rows)
    return 2 * sum(odd) > len(rows)


def _abbreviates(name: str, text: str) -> bool:
    letters = iter(text.lower())
    return name[:1].lower() == text[:1].lower() and all(letter in letters for letter in name.lower())


def _without_macros(entry: ListEntry) -> ListEntry:
    """TextExpander's fill-ins and cursor become fields. Other commands, and Shorthand's, have no equal."""
    text = _FILL_IN.sub(r"[[\1]]", entry.text).replace("%m/%d/%Y", "[[today]]").replace("%filltop%", "")
    if command := _COMMAND.search(text):
        return entry._replace(problem=f"it has a command of another program ({command[0]})")
    return entry._replace(text=re.sub(r"%[%|]", lambda found: "%" if found[0] == "%%" else "[[…]]", text))


def _glossary(text: str) -> Iterator[ListEntry]:
    """Instant Text's. Its words are filed under their first letters, to be picked from a list."""
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        if heading := re.fullmatch(r"\[(.*)\]", line := line.strip()):
            section = heading[1].lower()
        elif line := re.sub(r"^\{[^}]*\}\s*", "", line):
            name, expansion = [*line.split(None, 1), ""][:2]
            if section not in ("words", "phrases"):
                yield ListEntry(number, name, problem="it is not among the glossary's words or phrases")
            elif len(name) == 1:
                yield ListEntry(number, line, problem="a glossary's word has no abbreviation of its own")
            else:
                yield ListEntry(number, name, re.sub(" ?¶", "\n", expansion))
