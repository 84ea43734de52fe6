"""What the words on either side of some numbers say that they belong to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.report.pieces import PieceKind, Row
from engine.report.quantities import Quantities, Quantity, lookup_key, names_ending
from engine.text.word_sets import MEASURES, word_set

# These stand between a name and its figure at no cost: "the sodium level today was about".
LINKS = word_set(
    "is was were are of at to about around approximately now today still only just level levels count counts "
    "score value reading measured measures shows showed revealed ran run runs running been has had from up "
    "down elevated low high normal stable increased decreased dose equals : , - / xl xr er sr cr la ir ds "
    "succinate tartrate mononitrate hcl diskus inhaler patch po iv drip"
)
# A number after one of these is a duration or a count, whatever was named before.
_ENDS_REACH = word_set("for every q within last past after times x next first number than . \n \n\n")
_LENGTHS = word_set("millimeter(s) millimetre(s) mm centimeter(s) cm inch")
_STAGE = re.compile(r"[a-z]*[tn]\d [a-d] (?:p )?[nm]")
_FARTHEST = 5  # Words.
_EACH_WORD = 0.6
_NAMED = -2.5  # The cost of a figure that fits what was named just before it.
_NAMED_AFTER = -2.0
_OUTRANKED_CUE = 1.0


class Expected(NamedTuple):
    """What the next figure may belong to, the cost of that, and what is due after it."""

    quantity: Quantity
    cost: float
    then: tuple[Quantity, ...] = ()
    takes_unit: bool = True
    adjacent: bool = False  # No word but `LINKS` comes between the name and the figure.


class Label(NamedTuple):
    """A name of `length` words that may be written as one with its figure."""

    quantity: Quantity
    length: int


class NamedAfter(NamedTuple):
    """What the last figure may belong to. A count leaves it to nothing else; a unit, to no label or cue."""

    expected: tuple[Expected, ...] = ()
    is_count: bool = False
    is_unit: bool = False


def without_stage_letter(words: list[str]) -> list[str]:
    """The "c" of "T1 c n zero" belongs to the T, and starts no name."""
    for at in (len(words) - 3, len(words) - 4):
        if at >= 0 and _STAGE.fullmatch(" ".join(words[at:])):
            return [*words[:at], words[at] + words[at + 1], *words[at + 2 :]]
    return words


def named_before(words: Sequence[str], known: Quantities) -> list[Expected]:
    """`words` are in lower case, and the figure comes after the last."""
    found: list[Expected] = []
    cost = 0.0
    for end in range(len(words), max(len(words) - _FARTHEST - 1, 0), -1):
        word = words[end - 1]
        if found := list(_owners(words, end, known, _NAMED + cost, adjacent=not cost)):
            break
        if word in _ENDS_REACH or word[:1].isdecimal():
            break
        cost += 0 if word in LINKS else _EACH_WORD / (3 if len(word) == 1 else 1)
    for key, _ in names_ending(words, len(words), known.endings):
        if cue := known.cues.get(key):
            outranked = bool(found) and words[-1] in LINKS
            return [*found, Expected(cue, _OUTRANKED_CUE if outranked else _NAMED, (), False, not outranked)]
    return found


def _owners(
    words: Sequence[str], end: int, known: Quantities, cost: float, adjacent: bool
) -> Iterator[Expected]:
    for key, start in names_ending(words, end, known.endings):
        if len(key) == 1 and start and len(words[start - 1]) == 1:
            return  # The last letter of another name.
        if panel := [known.measures[name] for name in known.panels.get(key, ()) if name in known.measures]:
            yield Expected(panel[0], cost, tuple(panel[1:]), adjacent=adjacent)
        elif measure := known.measures.get(key):
            yield Expected(measure, cost, adjacent=adjacent)
            if first := _first_of_pair(words, start, known):
                yield Expected(first, cost - 1.5, (measure,), adjacent=adjacent)
        if drug := known.drugs.get(key):
            yield Expected(drug, cost, adjacent=adjacent)
        if panel or key in known.measures or drug:
            return


def _first_of_pair(words: Sequence[str], start: int, known: Quantities) -> Quantity | None:
    """The BUN of "BUN and creatinine"."""
    end = start - (start > 0 and words[start - 1] in ("and", "/"))
    names = (key for key, _ in names_ending(words, end, known.endings) if key in known.measures)
    return known.measures.get(next(names, ""))


def label_before(words: Sequence[str], known: Quantities) -> Label | None:
    """Letters before a label must be a name of their own: "a v l v five", but not "i v five"."""
    for key, start in names_ending(words, len(words), known.endings):
        if key in known.labels:
            lettered = start and len(words[start]) == 1 and len(words[start - 1]) == 1
            if lettered and words[start - 1].isalpha() and words[start - 1] != "a":
                others = (name for name, _ in names_ending(words, start, known.endings) if len(name) > 1)
                if not any(name in known.labels or name in known.measures for name in others):
                    return None
            return Label(known.labels[key], len(words) - start)
        if key in known.measures or key in known.cues:
            return None
    return None


def named_after(row: Row, at: int, known: Quantities) -> NamedAfter:
    """A unit or a count straight after the figure, and any thing with sizes in the next few words."""
    if count := _name_at(row, at, known.counts):
        return NamedAfter((Expected(count, 0.0),), is_count=True)
    first = _name_at(row, at, known.sizes)
    unit = bool(first) and (row.text(at) in MEASURES or _is_open(first))
    expected = [Expected(first, 0.0 if unit else _NAMED_AFTER)] if first else []
    if not unit or row.text(at) in _LENGTHS:
        for skipped in (1, 2, 3):
            if row[at + skipped - 1].kind is not PieceKind.WORD or row.text(at + skipped - 1) in (
                "and",
                "or",
            ):
                break
            thing = _name_at(row, at + skipped, known.sizes)
            if thing and not _is_open(thing) and row.text(at + skipped) not in MEASURES:
                expected.append(Expected(thing, _NAMED_AFTER + _EACH_WORD * (skipped - unit)))
    return NamedAfter(tuple(expected), is_unit=unit)


def _is_open(quantity: Quantity | None) -> bool:
    return quantity is not None and quantity.allows(1e12)


def _name_at(row: Row, at: int, table: dict[str, Quantity]) -> Quantity | None:
    words = row.texts(at, at + 4)
    for length in range(len(words), 0, -1):
        key = lookup_key(words[:length])
        if found := table.get(key) or (len(key) > 3 and table.get(key.removesuffix("s"))):
            return found
    return None
