"""Word lists as people keep them: one term a line, or a spreadsheet of terms and how they sound."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from engine.draft import Term
from engine.errors import EarmarkError
from engine.text.files import read_text
from engine.workspace.searching import tidy

MAX_TERMS = 50_000
MAX_TERM_CHARACTERS = 100
_TOO_MANY = f"a list can have {MAX_TERMS:,} terms at most."

_TERM_HEADING = re.compile(r"(terms?|words?|written( form| as)?|spelling|name|phrase|text|drug)")
_SOUND_HEADING = re.compile(
    r"(sounds? ?like|spoken( form| as)?|pronunciations?|phonetics?( spelling)?|pronounced( as)?|say)( ?\d)?"
)
_TITLE = re.compile(r"\b(terms|words|word ?list|vocabulary|glossary)\b|^(term|word)\W*$", re.IGNORECASE)
_BULLET = re.compile(r"^([•*–-]|\d+[.)])\s+|^'(?=[=+@-])")  # Or the apostrophe that guards a formula.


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
        if not (terms := parse_terms(read_text(file))):
            raise _ListError("there are no terms in it.")
        return terms
    except _ListError as error:
        raise EarmarkError(f"{file}: {error}") from None


def parse_terms(text: str) -> list[Term]:
    """A table whose header row says which column is which, or else one term a line."""
    if len(text) > MAX_TERMS * MAX_TERM_CHARACTERS:
        raise _ListError(_TOO_MANY)
    text = re.sub(r"\Asep=.\n", "\n", text)
    tables = [_rows(text, separator) for separator in "\t;,"]
    for rows in tables:
        for place, (_, cells) in enumerate(rows[:20]):
            names = [re.sub(r"[\W_]+", " ", cell).strip().lower() for cell in cells]
            written = [column for column, name in enumerate(names) if _TERM_HEADING.fullmatch(name)]
            spoken = [column for column, name in enumerate(names) if _SOUND_HEADING.fullmatch(name)]
            if written and (spoken or (place == 0 and len(cells) > 1)):
                return _terms([row for row in rows[place + 1 :] if row[1] != cells], written[0], spoken)
    # With no header, "Xarelto, Eliquis" may be two drugs; as a sound, one would turn into the other.
    for line, cells in (row for rows in tables for row in rows if not _TITLE.search(" ".join(row[1]))):
        if sum(map(bool, cells)) > 1:
            raise _ListError(
                f"line {line} has several entries. Put each term on a line of its own, "
                'or make the first line "Term,Sounds like".'
            )
    lines = [(line, [" ".join(cells)]) for line, cells in tables[-1]]
    return _terms([(line, [cell.strip("\t; ")]) for line, (cell,) in lines if not _TITLE.search(cell)], 0, ())


class _ListError(EarmarkError):
    """Names the line; the caller names the file."""


def _rows(text: str, separator: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise _ListError(f"line {reader.line_num}: {error}") from None
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("# ")]


def _terms(rows: list[tuple[int, list[str]]], written: int, spoken: Iterable[int]) -> list[Term]:
    if len(rows) > MAX_TERMS:
        raise _ListError(_TOO_MANY)
    terms, columns = [], set(spoken)
    for line, cells in rows:
        text = _BULLET.sub("", cells[written]) if written < len(cells) else ""
        if "\n" in text:
            raise _ListError(f"line {line}: a term runs over several lines. Is a quotation mark missing?")
        try:
            sounds = [cell for column, cell in enumerate(cells) if column in columns]
            if text or any(sounds):
                terms.append(make_term(text, sounds))
        except EarmarkError as error:
            raise _ListError(f"line {line}: {error if text else 'the term is missing.'}") from None
    return terms
