"""Checks each dose against its drug, and learns the figures that an office's reports give for each name."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable

from engine.report.pieces import Piece, PieceKind, Row
from engine.report.quantities import (
    MICROGRAMS,
    Quantities,
    Quantity,
    SeenFigures,
    converted,
    names_ending,
    shipped_quantities,
)
from engine.report.safety import COUNTS, NO_UNIT, lacks_unit, without_trailing_zeros
from engine.report.shapes import ROMAN
from engine.report.surroundings import LINKS
from engine.text.marks import SENTENCE_MARKS
from engine.text.proper_nouns import word_class
from engine.text.word_sets import word_set

_DOSE_LINKS = LINKS - {"level", "levels", ",", "to", "from", "increased", "decreased", "drip", "was", "is"}
_WORD = re.compile(r"[^\W\d_]\w*(?:'\w+)?|\d+(?:[.,/-]\d+)*[%+]?|[^\w\s]|\n")
_FIGURE = re.compile(r"\d{1,6}(?:\.\d{1,4})?(?:/\d{1,4}(?:\.\d{1,3})?){0,2}")
_UNITS = {"mg": "mg", "mcg": "mcg", "g": "g", "meq": "mEq", "units": "units"}
# A word is taken for a drug if a dose follows it in this many reports, and in this share of those with it.
_FEWEST_REPORTS, _LEAST_SHARE = 3, 0.25
_MOST_FIGURES = 60  # Kept for one name.

_REACH = 30  # Pieces, from a drug's name to the last step of its taper.
_AMOUNT = re.compile(r"\d{1,6}(?:\.\d+)?", re.ASCII)
_BEFORE_NO_DOSE = word_set("at until till by around before after dispense quantity")
_HOW_OFTEN = re.compile(
    r"(?:[btq] ?i ?d|p ?o|p ?r ?n|q ?(?:h ?s|[ap] ?m|d)|daily|nightly|weekly|(?:once|twice) (?:a|daily))\b"
    r"|q\.|\w+ times (?:a day|daily)"
)
_WHEN = re.compile(
    r"(?:at (?:night|bedtime|noon|lunch|dinner|supper)|in the (?:morning|afternoon|evening)"
    r"|with (?:meals|breakfast|lunch|dinner|supper)|(?:for |x)(?:\w+ ){1,2}(?:day|week|month)s?"
    r"|(?:on )?(?:the |all )?(?:other|remaining|alternate) days"
    r"|(?:on )?(?:mon|tues|wednes|thurs|fri|satur|sun)days?|every|a day|thereafter)\b"
)


def checked_dose(row: Row, at: int, known: Quantities) -> list[Piece] | None:
    """Marks a drug's dose that has no unit, or that neither its strengths nor the office's reports have."""
    if row[at].kind is not PieceKind.NUMBER or not row.text(at).isascii():
        return None
    words = [text.lower() for text in row.texts(at - 8, at)]
    name = _name_before(words, known.endings, known.drugs, _DOSE_LINKS)
    if not name:
        return None
    drug, piece, unit = (
        known.drugs[name],
        row.merged(at, at + 1, row.text(at), PieceKind.NUMBER),
        row.text(at + 1),
    )
    piece.tie = row[at].tie
    value = float(piece.text.replace(",", ""))
    after = f"{piece.tie or ' '}{' '.join(row.texts(at + 1, at + 5))}"
    if unit in MICROGRAMS and row.text(at + 2) not in ("per", "/", "of") and not piece.check:
        amount = converted(value, unit, drug.unit)
        if amount is None or not drug.allows(amount):
            piece.check = f"{piece.text} {unit} is not a usual dose of this drug."
            piece.other_forms = tuple(_like_sounding(drug, value, unit))
            return [piece]
    elif words[-1] not in LINKS and lacks_unit(name, piece.text, after, known):
        piece.text = without_trailing_zeros(piece.text)
        if not piece.check:
            piece.check = NO_UNIT
            piece.other_forms = (f"{piece.text} {drug.unit}",) * drug.allows(value)
        return [piece]
    return None


def further_dose(row: Row, at: int, known: Quantities) -> list[Piece] | None:
    """Marks a dose with no unit that only its directions show: a taper's next step, or an unlisted drug's."""
    piece, before = row[at], row.text(at - 1).lower()
    amount = piece.text.replace(",", "").replace("-1/2", ".5")
    if piece.check or not _AMOUNT.fullmatch(amount):
        return None
    if before in _BEFORE_NO_DOSE or 0 <= piece.whole <= COUNTS:
        return None
    if before in ("day", "week") and not (row[at - 2].numeric or row.text(at - 2) == "a"):
        return None  # "On day 8 every cycle", but not "for a week, 10 for a week".
    after = " ".join(row.texts(at + 1, at + 7)).lower()
    if not (_HOW_OFTEN.match(after) or _WHEN.match(after)):
        return None
    words = [text.lower() for text in row.texts(at - _REACH, at)]
    name = _last_drug(words, known)
    unlisted = len(before) > 3 and before.isalpha() and not word_class(before) and _HOW_OFTEN.match(after)
    if not (name or unlisted) or _name_before(words, known.endings, known.measures, LINKS):
        return None
    dose = row.merged(at, at + 1, piece.text, piece.kind, NO_UNIT)
    if name and not unlisted and known.drugs[name].allows(float(amount)):
        dose.other_forms = (f"{without_trailing_zeros(amount)} {known.drugs[name].unit}",)
    return [dose]


def _last_drug(words: list[str], known: Quantities) -> str:
    """The last one since a mark ended a sentence."""
    for end in range(len(words), 0, -1):
        if words[end - 1] in SENTENCE_MARKS:
            break
        for name, _ in names_ending(words, end, known.endings):
            if name in known.drugs:
                return name
    return ""


def _like_sounding(drug: Quantity, value: float, unit: str) -> Iterable[str]:
    """Forty for fourteen, and the other way round."""
    hundreds, rest = divmod(value, 100)
    other = (rest - 10) * 10 if 13 <= rest <= 19 else rest / 10 + 10 if rest >= 30 and not rest % 10 else None
    if other and drug.allows(converted(hundreds * 100 + other, unit, drug.unit) or -1):
        yield f"{hundreds * 100 + other:g}"


def _name_before(
    words: list[str], endings: frozenset[str], names: Container[str], links: frozenset[str]
) -> str:
    for end in range(len(words), max(len(words) - 3, 0), -1):
        if name := next((key for key, _ in names_ending(words, end, endings) if key in names), ""):
            return name
        if words[end - 1] not in links:
            break
    return ""


def seen_figures(reports: Iterable[str]) -> SeenFigures:
    """Only doses and the figures of known measures are counted, and of those no identifier."""
    known = shipped_quantities()
    measures = {
        name
        for name, quantity in (known.measures | known.cues).items()
        if name not in LINKS and not any(shape.parts[0].mask or shape.near for shape in quantity.shapes)
    } - {
        "in",
        "since",
        "on",
        "dated",
        "year",
        "room",
        "suite",
        "bed",
        "ward",
        "apartment",
        "box",
        "number",
        "until",
        "till",
    }
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    with_word: Counter[str] = Counter()
    with_dose: Counter[str] = Counter()
    for report in reports:
        tokens = _WORD.findall(report)
        words = [token.lower() for token in tokens]
        found = set()
        for at in [at for at, token in enumerate(tokens) if at and (token[0].isdecimal() or token in ROMAN)]:
            figure, before = tokens[at].replace(",", ""), words[max(at - 8, 0) : at]
            after = [*words[at + 1 : at + 3], "", ""]
            if not (figure in ROMAN or _FIGURE.fullmatch(figure)) or after[0] == ":":
                continue
            if after[0] in _UNITS and after[1] not in ("/", "per", "%") and figure not in ROMAN:
                name = _name_before(before, known.endings, known.drugs, _DOSE_LINKS) or before[-1]
                found.add((name, f"{figure} {_UNITS[after[0]]}"))
            elif figure.count("/") < 2 and (name := _name_before(before, known.endings, measures, LINKS)):
                found.add((name, figure))
        with_word.update(set(words))
        with_dose.update({name for name, figure in found if " " in figure})
        for name, figure in found:
            seen[name][figure] += 1

    def is_kept(name: str) -> bool:
        often = with_dose[name] >= max(_FEWEST_REPORTS, _LEAST_SHARE * with_word[name])
        return name in known.drugs or name in measures or (often and name.isalpha() and len(name) > 4)

    return {
        name: dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_MOST_FIGURES])
        for name, counts in sorted(seen.items())
        if is_kept(name)
    }
