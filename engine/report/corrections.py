"""Carries out what a doctor takes back: "ten milligrams, sorry, twenty".

The words after a cue are lined up with each stretch before it, and replace the one that they fit best.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from engine.report.breaks import sentence_end_chances
from engine.report.cues import FUNCTION_WORDS, KINDS, NUMBER_WORDS, WORDS, Aside, Found, Speech, is_drug
from engine.report.number_words import DOSE_FORMS
from engine.report.pieces import Piece, PieceKind, Row
from engine.report.tagger import Tagger
from engine.text.marks import SENTENCE_MARKS, Command
from engine.text.proper_nouns import word_class
from engine.text.word_sets import NEGATIONS, SIDES, TIME_UNITS, UNITS

CORRECTED = "The doctor corrected this. Check that the right words went."
_UNSURE = "The doctor may be correcting what came before."

_CUES = ("strike", "correction", "faint_correction")
_MOST_STRUCK = 40  # Pieces.
_LONGEST_PARAGRAPH = 400
_REACH = 14  # Terms, on each side of a cue.
_NEAR = 4
_BEFORE_A_SENTENCE = SENTENCE_MARKS | {":", Command.NEXT_NUMBER.name}

# How well two terms stand for each other.
_SAME, _SAME_KIND, _SAME_FUNCTION_WORD, _SAME_CLASS = 3.0, 2.5, 1.5, 0.6
_PER_TERM, _PER_SKIP = 0.1, 1.0

_KIND = {word: kind for kind, words in KINDS.items() for word in words}
_KIND |= dict.fromkeys(UNITS - TIME_UNITS - {"foot", "feet"} | DOSE_FORMS, "unit")
_KIND |= dict.fromkeys(TIME_UNITS, "time") | dict.fromkeys(SIDES, "side")
_LIGHT_KINDS = ("article", "pronoun", "possessive")
# One of these can be changed further back, with the words after it left standing.
_VALUE_KINDS = ("number", "side", "drug", "unit", "time", "day", "month", "nth", "direction", "person")
_ONLY_THEIR_OWN = {"number", "side", "unit", "time", "frequency"}


class _Term(NamedTuple):
    """A word, a whole number or a run of letters, at `pieces[start:end]`."""

    text: str
    kind: str
    start: int
    end: int


class _Repair(NamedTuple):
    """The first `said` pieces after a cue replace those from `start` to `end` before it."""

    score: float
    start: int
    end: int
    said: int
    plain: bool  # A value for a like value, with nothing between them but the cue.


def corrected(pieces: list[Piece], tagger: Tagger) -> tuple[list[Piece], list[Aside]]:
    """What stands, and what was struck. A cue that cannot be carried out stays, with a mark."""
    kept: list[Piece] = []
    asides: list[Aside] = []
    cues = list(correction_cues(pieces))
    at = 0
    for index, (strength, cue) in enumerate(cues):
        kept += pieces[at : cue.start]
        limit = cues[index + 1][1].start if index + 1 < len(cues) else len(pieces)
        at = cue.end
        # After "strike that", a "period" was taken for the word, as in "that period".
        stopped = strength == "strike" and bool(kept) and kept[-1].text == "."
        while at < limit and (
            pieces[at].text in (",", ".", "-") or (stopped and pieces[at].text == "period")
        ):
            at += 1
        recent, following = kept[-_MOST_STRUCK:], pieces[at : at + _MOST_STRUCK]
        repair = None if cue.groups else _best_repair(recent, following, strength == "strike")
        if strength == "strike" and not repair:
            recent = kept[-_LONGEST_PARAGRAPH:]
            repair = _Repair(0, _struck_from(recent, cue, tagger), len(recent), 0, False)
        elif strength == "faint_correction" and repair:
            repair = _faintly(repair, recent, pieces[cue.start : cue.end])
        if not repair:
            if strength == "correction":
                pieces[cue.start].check = _UNSURE
            at = cue.start
            continue
        if _replaces_an_article(recent[: repair.start], following):
            repair = repair._replace(start=repair.start - 1)
        struck, tail = recent[repair.start : repair.end], recent[repair.end :]
        del kept[len(kept) - len(recent) + repair.start :]
        first = (struck or pieces[cue.start :])[0]
        last = pieces[at - 1].last
        if tail := [piece for piece in tail if piece.kind is not PieceKind.MARK]:
            said = following[: min(repair.said, limit - at)]
            at += len(said)
            last = pieces[at - 1].last
            kept += _renumbered([*said, *tail], last, first.pause)
        elif following:
            following[0].pause = first.pause
        asides.append(Aside(min(piece.first for piece in (first, *struck)), last, CORRECTED))
    return kept + pieces[at:], asides


def correction_cues(pieces: Sequence[Piece]) -> Iterator[tuple[str, Found]]:
    """Each with its strength. Cues in a row, as in "no, sorry, make that", are one."""
    speech = Speech(pieces)
    found = [(cue, rank) for rank, name in enumerate(_CUES) for cue in speech.all(name)]
    joined: list[tuple[Found, int]] = []
    for cue, rank in sorted(found, key=lambda each: (each[0].start, each[1])):
        if joined and cue.end <= joined[-1][0].end:
            continue
        is_no = pieces[cue.start].text == "no" and cue.end == cue.start + 1
        if not is_no and speech.around("not_a_correction", cue.start, cue.end):
            continue
        if joined and _adjoins(pieces, joined[-1][0], cue) and not is_no:
            earlier, earlier_rank = joined.pop()
            cue = Found(earlier.start, cue.end, earlier.groups | cue.groups)
            rank = min(rank, earlier_rank)
        joined.append((cue, rank))
    reached = 0
    for cue, rank in joined:
        if rank < 2 and cue.start > reached and pieces[cue.start - 1].text in WORDS["lead_in"]:
            cue = cue._replace(start=cue.start - 1)
        reached = cue.end
        yield _CUES[rank], cue


def _adjoins(pieces: Sequence[Piece], earlier: Found, cue: Found) -> bool:
    """In "there is no, sorry, mild edema" the "no" is what is taken back."""
    if pieces[earlier.end - 1].text == "no" and pieces[max(earlier.start - 1, 0)].text in FUNCTION_WORDS:
        return cue.start < earlier.end
    return all(piece.text == "," for piece in pieces[earlier.end : min(cue.start, earlier.end + 2)])


def _replaces_an_article(standing: list[Piece], following: list[Piece]) -> bool:
    """The "no" of "there is a mass, sorry, no mass" does. The "a" of "hepatitis A" is no article."""
    row = Row(standing[-2:])
    leads = row.text(0) in FUNCTION_WORDS or word_class(row.text(0)) == "VB"
    return leads and row.text(1) in ("a", "an") and Row(following).text(0) == "no"


def _faintly(repair: _Repair, recent: list[Piece], cue: list[Piece]) -> _Repair | None:
    """After "actually" or "no", only a plain change of value is one. "Left, no right" may be prose."""
    if not repair.plain:
        return None
    first = recent[repair.start]
    if cue[-1].text == "no" and not _is_number(first) and first.text not in KINDS["article"]:
        if first.text in SIDES or repair.end - repair.start == 1:
            cue[-1].check = _UNSURE
        return None
    return repair


def _renumbered(pieces: list[Piece], last: int, pause: float) -> list[Piece]:
    """Pieces that have changed places, on the words before `last`. They will make one span."""
    first = last - len(pieces)
    return [
        replace(piece, first=first + at, last=first + at + 1, pause=0.0 if at else pause)
        for at, piece in enumerate(pieces)
    ]


def _is_number(piece: Piece) -> bool:
    return piece.numeric or piece.text in NUMBER_WORDS


def _terms(pieces: list[Piece]) -> list[_Term]:
    terms: list[_Term] = []
    row = Row(pieces)
    for at, piece in enumerate(pieces):
        previous = terms[-1] if terms and terms[-1].end == at else None
        kind = _kind(row, at, previous.kind if previous else "")
        if previous and kind == previous.kind and kind in ("number", "letters"):
            terms[-1] = _Term(f"{previous.text} {piece.text}", kind, previous.start, at + 1)
        elif previous and previous.kind == "number" and piece.text == "times":
            terms[-1] = _Term(f"{previous.text} times", "frequency", previous.start, at + 1)
        elif piece.text != ",":
            terms.append(_Term(piece.text, kind, at, at + 1))
    for at, term in enumerate(terms):
        dosed = [other.kind for other in terms[at + 1 : at + 3]] == ["number", "unit"]
        if term.kind == "letters":
            terms[at] = term._replace(kind=_KIND.get(term.text.replace(" ", ""), term.kind))
        elif dosed and not term.kind and not word_class(term.text) and term.text.isalpha():
            terms[at] = term._replace(kind="drug")
    return terms


def _kind(row: Row, at: int, previous: str) -> str:
    text, after = row.text(at), row.text(at + 1)
    if _is_number(row[at]) or (text in ("point", "oh") and after in NUMBER_WORDS):
        return "number"
    halves = text in ("and", "a", "half") and "half" in row.texts(at, at + 3)
    if previous == "number" and (halves or row.texts(at - 1, at + 1) == ["hundred", "and"]):
        return "number"
    if len(text) == 1 and text.isalpha():
        in_letters = previous == "letters" or (text == "i" and after in ("v", "m", "n"))
        if text not in "ai" or in_letters:
            return "letters"
    return _KIND.get(text) or ("drug" if is_drug(text) else "")


def _likeness(old: _Term, new: _Term) -> float:
    if old.text == new.text:
        return _SAME_FUNCTION_WORD if old.text in FUNCTION_WORDS else _SAME
    if old.kind and old.kind == new.kind:
        return _SAME_FUNCTION_WORD if old.kind in _LIGHT_KINDS else _SAME_KIND
    if old.text in WORDS["auxiliary"] and new.text in WORDS["auxiliary"]:
        return _SAME_CLASS
    if {old.text, new.text} & FUNCTION_WORDS or {old.kind, new.kind} & _ONLY_THEIR_OWN:
        return 0.0
    classes = {word_class(term.text) or "NN" for term in (old, new)}
    if {old.kind, new.kind} == {"drug", ""} and not (word_class(old.text) or word_class(new.text)):
        return _SAME_KIND
    shared = min(5, len(old.text), len(new.text))
    if shared > 3 and (old.text[:shared] == new.text[:shared] or old.text[-shared:] == new.text[-shared:]):
        return _SAME_KIND  # Hypotension and hypertension, tender and nontender.
    return _SAME_CLASS if len(classes) == 1 or classes <= {"NN", "JJ"} or classes == {"JJ", "VB"} else 0.0


def _best_repair(recent: list[Piece], following: list[Piece], striking: bool) -> _Repair | None:
    end = len(recent)
    while end and recent[end - 1].kind is PieceKind.MARK:
        end -= 1
    ended = any(piece.text in SENTENCE_MARKS for piece in recent[end:])
    if striking and ended:
        return None
    start = _after_last_stop(recent[:end])
    stop = next((at for at, piece in enumerate(following) if piece.text in _BEFORE_A_SENTENCE), None)
    old = [
        term._replace(start=term.start + start, end=term.end + start) for term in _terms(recent[start:end])
    ]
    old, new = old[-_REACH:], _terms(following[:stop])[:_REACH]
    repairs = sorted(filter(None, (_repair(old[at:], new) for at in range(len(old)))), reverse=True)
    if not repairs:
        return None
    best = repairs[0]
    if best.score < _SAME_CLASS and len(old) > 1 and old[-2].kind == "part":
        return None  # "Chest pain, sorry, nausea" is not "chest nausea".
    if best.end < end and any(other.end < end and best.score - other.score < 1 for other in repairs[1:]):
        return None  # Either of two values further back may be meant.
    return best._replace(end=len(recent), plain=best.plain and not ended) if best.end == end else best


def _repair(old: list[_Term], new: list[_Term]) -> _Repair | None:
    """What it would mean if `new` took over at the first of `old`."""
    pairs, skips = _lined_up(old, new)
    if not pairs:
        return None
    score = sum(likeness for *_, likeness in pairs) - _PER_SKIP * skips - _PER_TERM * len(old)
    whole = _Repair(score, old[0].start, old[-1].end, 0, False)
    firm = [pair for pair in pairs if pair[2] > _SAME_CLASS]
    changed = [old[at].kind for at, to, _ in firm if old[at].text != new[to].text]
    if not firm:
        starts_a_clause = any(term.text in WORDS["auxiliary"] for term in new[1:2])
        classes = {word_class(term.text) or "NN" for term in (old[0], new[0])}
        return whole if len(old) == len(classes) == 1 and not starts_a_clause else None
    if pairs[-1][0] == len(old) - 1 and (firm[-1] == pairs[-1] or old[0].kind not in _VALUE_KINDS):
        plain = not skips and len(firm) == len(pairs) and len(changed) == 1 and changed[0] in _VALUE_KINDS
        return whole._replace(plain=plain)
    at, to, _ = firm[-1]
    tail, rest = old[at + 1 :], new[to + 1 :]
    verbs = [word_class(term.text) == "VB" for term in (*tail[:1], *rest[:1])]
    negated = new[0].text in NEGATIONS and old[0].text == new[pairs[0][1]].text
    restarts = old[0].text == new[0].text or old[0].kind in _LIGHT_KINDS or negated
    if set(changed) & set(_VALUE_KINDS) and verbs != [True, True]:
        if skips or len(tail) > 2 * _NEAR or (rest and rest[0].kind == "frequency" == tail[0].kind):
            return None
        return _Repair(score, old[0].start, old[at].end, new[to].end, False)
    if restarts and (len(old) <= _NEAR or sum(likeness for *_, likeness in firm) >= _SAME):
        return whole
    return whole if verbs == [True, True] or old[0].text in WORDS["subject"] else None


def _lined_up(old: list[_Term], new: list[_Term]) -> tuple[list[tuple[int, int, float]], int]:
    """Pairs of places with their likeness, as far as the two run alike, and how many terms were passed."""
    pairs: list[tuple[int, int, float]] = []
    at = to = skips = 0
    while at < len(old) and to < len(new):
        likeness = _likeness(old[at], new[to])
        if likeness <= _SAME_CLASS and skips < 2:
            added = pairs or new[to].text in NEGATIONS or new[to].text not in FUNCTION_WORDS
            added = added or new[to].kind == "article"
            if (
                added
                and to + 1 < len(new)
                and _likeness(old[at], new[to + 1]) >= _SAME_KIND + (not pairs) / 2
            ):
                to, skips = to + 1, skips + 1
                continue
            if pairs and at + 1 < len(old) and _likeness(old[at + 1], new[to]) >= _SAME:
                at, skips = at + 1, skips + 1
                continue
        if not likeness:
            break
        pairs.append((at, to, likeness))
        at, to = at + 1, to + 1
    return pairs, skips


def _after_last_stop(pieces: list[Piece]) -> int:
    return next((at for at in range(len(pieces), 0, -1) if pieces[at - 1].text in _BEFORE_A_SENTENCE), 0)


def _struck_from(recent: list[Piece], cue: Found, tagger: Tagger) -> int:
    """The start of the last word, sentence or paragraph."""
    end = len(recent)
    while end and recent[end - 1].kind is PieceKind.MARK:
        end -= 1
    unit = next((group[0].text for group in cue.groups.values()), "sentence")
    if unit == "word":
        return max(0, end - 1)
    if unit == "paragraph" and (breaks := [at for at in range(end) if recent[at].text == "\n\n"]):
        return breaks[-1] + 1
    start = max(_after_last_stop(recent[:end]), end - _MOST_STRUCK)
    if end - start < 2:
        return start
    chances = sentence_end_chances(recent[start:end], tagger)
    return next((at for at in range(end - 1, start, -1) if chances[at - start - 1] > 0.5), start)
