"""The office's word lists: read as people keep them, and added to from a draft's mistakes."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from engine.draft import Term, Word
from engine.errors import EarmarkError
from engine.office.emissions import EmissionStore
from engine.recognition.mishearings import mishearings_of
from engine.recognition.vocabulary import known_words
from engine.search.aliases import said_as
from engine.text.files import read_stream, read_text
from engine.text.tables import BadTable, column_heading, is_workbook, workbook_rows
from engine.workspace.records import Dictation
from engine.workspace.searching import tidy
from engine.workspace.store import Workspace

MAX_TERMS = 50_000
MAX_TERM_CHARACTERS = 100
_TOO_MANY = f"a list can have {MAX_TERMS:,} terms at most."

_MAX_WORKBOOK_BYTES = 1 << 26  # Unpacked.
_TITLE_LINES = 3
_HEADER_ROWS = 20  # The header is looked for this far down, under titles.

_Row = tuple[int, list[str]]  # A line's number and its cells.

# The likeliest first: beside "Term", "Name" is whose term it is.
_TERM_HEADINGS = [
    re.compile(
        r"(medical |custom |correct )?(terms?|words?|phrases?|spelling)( or \w+| phrase)?|written( form| as)?"
    ),
    re.compile(r"(drug|medication|medicine|brand|generic)s?( names?)?|vocabulary|text|entry"),
    re.compile(r"names?"),
]
_SOUND_HEADING = re.compile(
    r"(how (it |it s |it is |to )?)?"
    r"(sounds?|spoken|pronunciations?|pronounced?|phonetics?|say|said|(mis)?heard)"
    r"( ?like| form| as| spelling| it)?( optional)?( ?\d)?"
)
_OTHER_HEADING = re.compile(
    r"|no|n|id|names?|.*\b(notes?|comments?|remarks?|doctor|physician|provider|author|added|date|count|number|"
    r"category|type|class|specialty|department|definition|meaning|description|dose|source|status)\b.*"
)
_TITLE = re.compile(
    r"\b(terms|words|\w*list|vocabulary|glossary|dictionary|formulary|drugs|medications|meds|names|"
    r"abbreviations|20\d\d)\b|^(\w+(olog|iatr)y|\w+(pedics|iatrics)|surgery|procedures|doctors|instruments)$",
    re.IGNORECASE,
)
_SURE_TITLE = re.compile(
    r"\b(word ?list|list of|vocabulary|glossary|formulary)\b|(olog|iatr)y\b.*s\b|\b20\d\d$", re.I
)
# A heading that is marked as one, a rule, a remark, or the first line of Word's or Dragon's own list.
_MARKED = re.compile(r".*:|\[.*\]|([-=*_#])\1++(.*\1\1)?|#+ .*|// .*|#LID \d+|@Version=.*")
_TWO_ENTRIES = re.compile(r"\S( [-–—/] | ?[=|→] ?| -+> |: |  +| \()\S")
_BULLET = re.compile(r"^([•*–▪➢●◦❖✓-]|\d+[.)])\s+|^'(?=[=+@-])")  # Or the apostrophe that guards a formula.


def make_term(text: str, sounds_like: Iterable[str] = ()) -> Term:
    """Each of `sounds_like` may hold several spellings, with commas, semicolons or bars between."""
    sounds = tuple(
        tidy(sound) for cell in sounds_like for sound in re.split(r"[,;|\n]", cell) if sound.strip()
    )
    for spelling in (text := tidy(text).replace("’", "'"), *sounds):
        if len(spelling) > MAX_TERM_CHARACTERS:
            raise EarmarkError(
                f'"{spelling[:30]}…" is longer than a term\'s {MAX_TERM_CHARACTERS} characters.'
            )
        if not spelling.isprintable() or not any(letter.isalnum() for letter in spelling):
            raise EarmarkError(f"{spelling!r} cannot be said: a term is made of letters or digits.")
    return Term(text, sounds)


def read_terms(file: Path) -> list[Term]:
    try:
        text = sheet_as_csv(file) if is_workbook(file) else read_text(file, margins=False)
        if not (terms := parse_terms(text)):
            raise ListError("there are no terms in it.")
        return terms
    except ListError as error:
        raise EarmarkError(f"{file}: {error}") from None


def parse_terms(text: str) -> list[Term]:
    """A table whose header row says which column is which, or else one term a line."""
    if len(text) > MAX_TERMS * MAX_TERM_CHARACTERS:
        raise ListError(_TOO_MANY)
    text = re.sub(r"\Asep=.\n", "\n", text)
    tables = [_rows(text, separator) for separator in "\t;|,"]
    headers = [
        (rows, place)
        for rows in tables
        for place, (_, cells) in enumerate(rows[:_HEADER_ROWS])
        if sum(map(bool, cells)) > 1 and _term_columns(cells)
    ]
    # A title such as "Words, May" is less of a header than the row under it.
    for rows, place in sorted(headers, key=lambda found: not _sound_columns(found[0][found[1]][1])):
        above = (cells for _, cells in rows[:place])
        if _sound_columns(rows[place][1]) or all(sum(map(bool, cells)) < 2 for cells in above):
            return _table_terms(rows[place:])
    return _line_terms(tables)


class ListError(EarmarkError):
    """Names the line; the caller names the file."""


def sheet_as_csv(file: Path) -> str:
    try:
        sheets = workbook_rows(file, _MAX_WORKBOOK_BYTES)
    except BadTable as error:
        raise ListError(str(error)) from None
    if len(sheets) > 1:
        raise ListError(f"it has several sheets ({', '.join(sheets)}). Save the one with the list as CSV.")
    text, rows = io.StringIO(), {row.line: row.cells for row in chain(*sheets.values())}
    csv.writer(text, lineterminator="\n").writerows(
        rows.get(at + 1, []) for at in range(max(rows, default=0))
    )
    return read_stream(io.BytesIO(text.getvalue().encode()))


def _rows(text: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ListError(f"line {reader.line_num}: {error}") from None
    return [
        (line, cells)
        for line, cells in rows
        if any(cells) and not cells[0].startswith("# ") and not _MARKED.fullmatch(_only_entry(cells))
    ]


def _only_entry(cells: list[str]) -> str:
    return "".join(cells) if sum(map(bool, cells)) == 1 else ""


def _term_columns(cells: list[str]) -> list[int]:
    names = list(map(column_heading, cells))
    ranked = ([at for at, name in enumerate(names) if pattern.fullmatch(name)] for pattern in _TERM_HEADINGS)
    return next(filter(None, ranked), [])


def _sound_columns(cells: list[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if _SOUND_HEADING.fullmatch(column_heading(cell))]


def _table_terms(rows: list[_Row]) -> list[Term]:
    """The first row is the header."""
    (top, header), *rows = rows
    (written, *others), spoken = _term_columns(header), _sound_columns(header)
    if others:
        raise ListError(
            f'line {top}: either "{header[written]}" or "{header[others[0]]}" could be the terms. '
            'Head one column "Term", and no other.'
        )
    for at, name in enumerate([] if spoken else header):
        if at != written and not _OTHER_HEADING.fullmatch(column_heading(name)):
            raise ListError(
                f'line {top}: "{name[:30]}" is not a heading that Earmark knows. '
                'Change it to "Sounds like", or to "Notes" to leave that column out.'
            )
    entries = []
    for line, cells in rows:
        if list(map(column_heading, cells)) == list(map(column_heading, header)):
            continue
        text, following = [*cells[written:], "", ""][:2]
        unheaded = any(cell and not any(header[at : at + 1]) for at, cell in enumerate(cells) if at > written)
        if unheaded or (text.isdigit() and following[:1].isdigit()):
            raise ListError(
                f"line {line} has more entries than there are headings. "
                "Put quotation marks around an entry that has a comma in it."
            )
        entries.append((line, text, [cells[at] for at in spoken if at < len(cells)]))
    return _terms(entries)


def _line_terms(tables: list[list[_Row]]) -> list[Term]:
    """`tables` are one text split at each separator, the last at commas."""
    lines = {line: ", ".join(filter(None, cells)).strip("\t;| ") for line, cells in tables[-1]}
    lines = {line: text for line, text in lines.items() if text and not _MARKED.fullmatch(text)}
    headings = _headings(lines)
    # With no header, "Xarelto, Eliquis" may be two drugs; as a sound, one would turn into the other.
    several = {line for rows in tables for line, cells in rows if sum(map(bool, cells)) > 1}
    entries = []
    for line, text in lines.items():
        if line in headings:
            continue
        text, *sounds = re.split(r"\\+", text)  # Dragon's form: written\\spoken.
        if line in several or _TWO_ENTRIES.search(_BULLET.sub("", text)):
            raise ListError(
                f"line {line} has several entries. Put each term on a line of its own, "
                'or make the first line "Term,Sounds like".'
            )
        entries.append((line, text, sounds))
    return _terms(entries)


def _headings(lines: dict[int, str]) -> set[int]:
    """The lines that are titles. Only a line that begins a group can be one: "slurred words" is a term."""
    numbers = list(lines)
    named = [line for line in numbers if _term_columns([lines[line]])]
    header = next((line for line in named if line in numbers[:_HEADER_ROWS]), 0)
    above = [line for line in numbers if line < header]
    # Under a column's heading, everything is a term.
    if header and (not above or (len(above) <= _TITLE_LINES and _is_titled(lines[above[0]]))):
        return {*above, *(line for line in named if lines[line] == lines[header])}
    spaced = all(line + 1 not in lines for line in numbers[1:]) and len(numbers) > 2
    headings = set()
    for line, text in lines.items():
        first, alone = line == numbers[0], line + 1 not in lines and not spaced
        if line in named:
            raise ListError(_doubt(line, text))
        if (line - 1 in lines and line - 1 not in headings) or line == numbers[-1] or _BULLET.match(text):
            continue
        titled = _is_titled(text)
        if titled and (_SURE_TITLE.search(text) or (first and alone and " " in text)):
            headings.add(line)
        elif titled or (first and alone and len(numbers) > 2 and " " in text):
            raise ListError(_doubt(line, text))
    return headings


def _is_titled(text: str) -> bool:
    return bool(_TITLE.search(text)) and not text.islower()


def _doubt(line: int, text: str) -> str:
    return (
        f'line {line}: "{text[:30]}" may be a heading or a term. '
        'End a heading with a colon, or put the line "Term" above the terms.'
    )


def _terms(entries: list[tuple[int, str, list[str]]]) -> list[Term]:
    """From the line, written form and sounds of each."""
    if len(entries) > MAX_TERMS:
        raise ListError(_TOO_MANY)
    terms = []
    for line, entry, sounds in entries:
        text = _BULLET.sub("", entry)
        if "\n" in text:
            raise ListError(f"line {line}: a term runs over several lines. Is a quotation mark missing?")
        try:
            if text or any(sounds):
                terms.append(make_term(text, sounds))
        except EarmarkError as error:
            raise ListError(f"line {line}: {error if text else 'the term is missing.'}") from None
    return terms


def add_missed_term(
    workspace: Workspace, dictation: Dictation, truth: Sequence[Word], text: str, doctor: str | None
) -> Term | None:
    """A mishearing that is no real word becomes a sounds-like spelling.

    One of real words would replace them wherever they are said, so it is returned for a person to decide.
    """
    emissions = EmissionStore(workspace).stored(dictation)
    sounds = mishearings_of(said_as(text).split(), truth, emissions) if emissions else []
    known = known_words() if sounds else frozenset()
    real = tuple(sound for sound in sounds if known.issuperset(sound.split()))
    workspace.words.add([Term(text, tuple(sound for sound in sounds if sound not in real))], doctor)
    return Term(text, real) if real else None
