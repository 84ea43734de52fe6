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

_TERM_HEADING = re.compile(r"(terms?|words?|written( form| as)?|spelling|name|phrase|text|drug)")
_SOUND_HEADING = re.compile(r"(sounds? ?like|spoken( form| as)?|pronunciations?|pronounced( as)?|say)( ?\d)?")
_BULLET = re.compile(r"^([•*–-]|\d+[.)])\s+|^'(?=[=+@-])")  # Or the apostrophe that guards a formula.


def make_term(text: str, sounds_like: Iterable[str] = ()) -> Term:
    """Each of `sounds_like` may hold several spellings, with commas, semicolons or bars between."""
    sounds = tuple(
        tidy(sound) for cell in sounds_like for sound in re.split(r"[,;|\n]", cell) if sound.strip()
    )
    for spelling in (text := tidy(text), *sounds):
        if len(spelling) > MAX_TERM_CHARACTERS:
            raise EarmarkError(
                f'"{spelling[:30]}…" is longer than a term\'s {MAX_TERM_CHARACTERS} characters.'
            )
        if not any(letter.isalnum() for letter in spelling):
            raise EarmarkError(f'"{spelling}" has no letters or digits, so it cannot be said.')
    return Term(text, sounds)


def read_terms(file: Path) -> list[Term]:
    try:
        return parse_terms(read_text(file))
    except _ListError as error:
        raise EarmarkError(f"{file}: {error}") from None


def parse_terms(text: str) -> list[Term]:
    """With a header row, its columns say what is what. Without one, the first column is the term."""
    text = re.sub(r"\Asep=.\n", "\n", text)
    tables = [_rows(text, separator) for separator in "\t;,"]
    for rows in tables:
        for place, (_, cells) in enumerate(rows[:20]):
            names = [re.sub(r"[\W_]+", " ", cell).strip().lower() for cell in cells]
            written = [column for column, name in enumerate(names) if _TERM_HEADING.fullmatch(name)]
            spoken = [column for column, name in enumerate(names) if _SOUND_HEADING.fullmatch(name)]
            if written and (
                spoken or (place == 0 and len(cells) > 1) or names[written[0]] in ("term", "word")
            ):
                body = [row for row in rows[place + 1 :] if row[1] != cells]
                return _terms(body, written[0], spoken)
    # The separator is the one that most lines use first: later ones stand between sounds-like spellings.
    firsts = re.findall(r'^(?:"[^"\n]*"|[^\t;,\n])*([\t;,])', text, re.MULTILINE)
    rows = tables[0 if "\t" in firsts else "\t;,".index(max(";,", key=firsts.count))]
    first = min((next(n for n, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    width = max((len(cells) for _, cells in rows), default=0)
    if len(rows) == 1 and width > first + 2:
        raise _ListError("all of it is on one line. Put each term on a line of its own.")
    return _terms(rows, first, range(first + 1, width))


class _ListError(EarmarkError):
    """Names the line; the caller names the file."""


def _rows(text: str, separator: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise _ListError(f"line {reader.line_num}: {error}") from None
    if len(rows) > 2 * MAX_TERMS:
        raise _ListError(f"a list can have {MAX_TERMS:,} terms at most.")
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("# ")]


def _terms(rows: list[tuple[int, list[str]]], written: int, spoken: Iterable[int]) -> list[Term]:
    if len(rows) > MAX_TERMS:
        raise _ListError(f"a list can have {MAX_TERMS:,} terms at most.")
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
