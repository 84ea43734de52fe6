"""Finds a report's headings, and writes each as the doctor or the office does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.report.breaks import Chances
from engine.report.doctor_style import MINOR_WORDS, Habit, heading_subjects
from engine.report.pieces import PieceKind, Slot
from engine.report.style import Style
from engine.report.tokens import HEADING_CASINGS, LONGEST_HEADING, Boundary, Casing, key_of
from engine.text.marks import LINE_BREAKS, SENTENCE_MARKS
from engine.text.proper_nouns import word_class
from engine.text.word_sets import TIME_UNITS, word_set

_CANDIDATE_FROM = 0.05
_HEADING_FROM = 0.5
_KNOWN_BONUS = 0.2
_OPENS_FROM = 0.35
_UNKNOWN_FROM = 0.6
_SURE_FROM = 0.9
_HABITUAL = 0.7
_ENDS = SENTENCE_MARKS | {":"}
# No sentence ends with one of the first, and no section begins with one of the second.
_UNFINISHED = word_set(
    "a an the and or but of for with without no any denies his her their my our your its as than per from"
)
_ANNOUNCING = re.compile(r"\b(?:as follows|the following(?: (?!\w*(?:days|ings)$)\w+s| findings)?)$")
_CONTINUING = word_set("and or but which that are were")
_QUALIFIED = word_set("examination exam appearance review testing")
_PAUSE = 0.2  # Seconds.


@dataclass(frozen=True, order=True)
class _Candidate:
    """The slots from `start` to `end` as a heading. It is `dictated` if a mark or a new line was said."""

    score: float
    start: int
    end: int
    key: str
    dictated: bool


def find_headings(slots: list[Slot], chances: Chances, style: Style) -> None:
    """The best candidates are taken first, and none may overlap another."""
    chosen: list[_Candidate] = []
    taken: set[int] = set()
    for candidate in sorted(_candidates(slots, chances, style), reverse=True):
        places = range(candidate.start, candidate.end + 1)
        if candidate.score > _HEADING_FROM and taken.isdisjoint(places):
            chosen.append(candidate)
            taken.update(places)
    chosen = _without_repeats(sorted(chosen, key=lambda candidate: candidate.start), style)
    for heading, casing in zip(chosen, _casings(chosen, chances, style), strict=True):
        _make_heading(slots, heading, casing, style)
    for at, slot in enumerate(slots):
        # Outside a heading, a colon stays only if it was said or something is announced.
        stray = slot.boundary is Boundary.COLON and slot.casing not in HEADING_CASINGS
        row = chances.boundaries[at]
        if slot.boundary >= Boundary.COMMA and not slot.marks and _announces(slots, at):
            slot.boundary = Boundary.COLON
        elif stray and row[Boundary.COLON] < 1 and slot.piece.text not in ("follows", "following"):
            slot.boundary = Boundary.SPACE if row[Boundary.STOP] < 0.25 else Boundary.STOP


def _announces(slots: list[Slot], at: int) -> bool:
    """ "As follows" and "the following medications", but not "the following day"."""
    last = " ".join(slot.piece.text for slot in slots[max(at - 2, 0) : at + 1])
    return at + 1 < len(slots) and slots[at].piece.text not in TIME_UNITS and bool(_ANNOUNCING.search(last))


def _candidates(slots: list[Slot], chances: Chances, style: Style) -> Iterator[_Candidate]:
    keys = [key_of(slot.piece.text) for slot in slots]
    colons = chances.boundaries[:, Boundary.COLON].tolist()
    opens = [1.0, *chances.ends.tolist()]
    inside = (chances.casings[:, Casing.HEADING] + chances.casings[:, Casing.SUBHEADING]).tolist()
    last_words = style.doctor.last_words_of_headings
    for end, colon in enumerate(colons):
        if colon <= _CANDIDATE_FROM and keys[end] not in last_words:
            continue
        broken = 0.0  # The chance that a sentence ends inside it.
        shorter = 0.0  # The best score of its last words alone.
        for start in range(end, max(end - LONGEST_HEADING, -1), -1):
            apart = slots[start].ends_paragraph and slots[start].boundary is Boundary.COMMA
            if apart or slots[start].casing is Casing.ITEM or (start < end and slots[start].said(_ENDS)):
                break
            key = " ".join(keys[start : end + 1])
            use = style.doctor.use_as_heading(key)
            known = key in style.vocabulary.headings or use in ("always", "sometimes")
            score = (colon * opens[start] * sum(inside[start : end + 1]) / (end + 1 - start)) ** (1 / 3)
            score = score * (1 - broken / 2) + _KNOWN_BONUS * known
            broken = max(broken, opens[start])
            said_colon = slots[end].said((":",))
            dictated = (
                said_colon
                or slots[end].said(LINE_BREAKS)
                or (start > 0 and slots[start - 1].said(LINE_BREAKS))
            )
            if said_colon and opens[start] > _SURE_FROM and (known or end - start < 3):
                score = max(score, 0.6 + _KNOWN_BONUS * known)
            habitual = use == "always" and opens[start] > (
                _CANDIDATE_FROM / 50 if start < end else _OPENS_FROM
            )
            if habitual:
                score = max(score, _HABITUAL, shorter + 0.01)
            shorter = max(shorter, score)
            if not said_colon:
                sounded = not start or chances.sounded[start - 1] or chances.sounded[end]
                supported = habitual or ((dictated or sounded) and opens[start] > _OPENS_FROM)
                doubtful = use == "never" or (not known and score < _UNKNOWN_FROM)
                unlike_one = not known and (any(map(str.isdecimal, key)) or _is_an_order(keys[start]))
                doubtful = doubtful or ((chances.conversation or unlike_one) and not dictated)
                doubtful = doubtful or (not habitual and _leads_on(slots, start, end))
                doubtful = doubtful or (not (habitual or dictated) and _names_a_value(slots, end, key, style))
                if not supported or doubtful or _interrupts(slots, start, end):
                    continue
            yield _Candidate(score, start, end, key, dictated)


def _is_an_order(word: str) -> bool:
    """A bare verb opens a sentence, as in "give aspirin". "Estimated" and "referring" open headings."""
    return word_class(word) == "VB" and not word.endswith(("ed", "ing", "s"))


def _leads_on(slots: list[Slot], start: int, end: int) -> bool:
    """Whether one word runs, with no pause, into the rest of its phrase: "sensory examination is"."""
    if start < end or end + 1 == len(slots) or slots[end].marks:
        return False
    word, following = slots[end].piece.text, slots[end + 1].piece
    phrase = following.text in _QUALIFIED and word.endswith(("al", "ic", "ory", "or", "ar"))
    return following.pause < _PAUSE and (phrase or (word.startswith("exam") and following.text == "under"))


def _names_a_value(slots: list[Slot], end: int, key: str, style: Style) -> bool:
    """The "BP" and "P" of "BP 120/80, P 70" belong to their figures."""
    measure = len(key) == 1 or (key in style.quantities.measures and key not in style.rules.headings)
    return measure and end + 1 < len(slots) and slots[end + 1].piece.numeric


def _interrupts(slots: list[Slot], start: int, end: int) -> bool:
    """Whether a sentence plainly runs into or out of these slots."""
    runs_in = start > 0 and slots[start - 1].piece.text in _UNFINISHED and not slots[start - 1].marks
    runs_out = end + 1 < len(slots) and slots[end + 1].piece.text in _CONTINUING
    return runs_in or runs_out or slots[end].piece.text in _UNFINISHED or slots[end].said((".", "?", "!"))


def _without_repeats(headings: list[_Candidate], style: Style) -> list[_Candidate]:
    """Of the same heading twice, the likelier stays, or both if dictated. Each section has its own parts."""
    groups: dict[tuple[str, int], list[_Candidate]] = {}
    section = 0
    for heading in headings:
        main = heading.key in style.rules.headings
        section += main
        groups.setdefault((heading.key, 0 if main else section), []).append(heading)
    kept = set()
    for group in groups.values():
        kept.update([each for each in group if each.dictated] or [max(group, key=_likelier)])
    return [heading for heading in headings if heading in kept]


def _likelier(heading: _Candidate) -> tuple[float, int]:
    return round(heading.score, 1), -heading.start


def _casings(headings: list[_Candidate], chances: Chances, style: Style) -> list[Casing]:
    """The parts of one examination are written alike, so their chances are pooled."""
    shares = []
    for heading in headings:
        upper, mixed = chances.casings[heading.start : heading.end + 1, Casing.HEADING : Casing.ITEM].mean(0)
        usual = style.vocabulary.headings.get(heading.key, "A").isupper()
        shares.append(float(upper / (upper + mixed)) if upper + mixed > 0.3 else float(usual))
    subjects = [heading_subjects(heading.key, True, style.rules.headings) for heading in headings]
    parts = [share for share, (_, group) in zip(shares, subjects, strict=True) if group]
    casings = []
    for heading, share, (_, group) in zip(headings, shares, subjects, strict=True):
        upper = (sum(parts) / len(parts) if group else share) >= 0.5
        habit = style.doctor.form(Habit.CAPITALS, *heading_subjects(heading.key, upper, style.rules.headings))
        if habit or style.doctor.form(Habit.CAPITALS, "") == "mixed":
            upper = habit == "upper"
        casings.append(Casing.HEADING if upper or style.rules.heading_case == "upper" else Casing.SUBHEADING)
    return casings


def _make_heading(slots: list[Slot], heading: _Candidate, casing: Casing, style: Style) -> None:
    own = slots[heading.start : heading.end + 1]
    for slot, text in zip(own, _words(own, heading.key, casing, style), strict=True):
        slot.casing, slot.piece = casing, replace(slot.piece, text=text, spelled="", kind=PieceKind.FIXED)
        if slot.boundary >= Boundary.STOP:
            slot.boundary = Boundary.SPACE
    own[0].starts_heading = True
    own[-1].boundary = Boundary.COLON
    if wording := style.doctor.form(Habit.WORDING, heading.key):
        text = wording.upper() if style.rules.heading_case == "upper" else wording
        check = next((slot.piece.check for slot in own if slot.piece.check), None)
        own[0].piece = replace(own[0].piece, text=text, last=own[-1].piece.last, check=check)
        own[0].boundary, own[0].marks = Boundary.COLON, own[-1].marks
        for slot in own[1:]:
            slot.piece = replace(slot.piece, text="")
    if heading.start and slots[heading.start - 1].boundary < Boundary.STOP:
        slots[heading.start - 1].boundary = Boundary.STOP


def _words(slots: list[Slot], key: str, casing: Casing, style: Style) -> Iterator[str]:
    usual = style.vocabulary.headings.get(key, "")
    usual_words = {} if usual.isupper() else {word.lower(): word for word in re.findall(r"[\w']+", usual)}
    habit = style.doctor.form(Habit.MIXED_CASE, key, "", "part")
    for at, piece in enumerate(slot.piece for slot in slots):
        word = piece.spelled or piece.text
        cased = style.vocabulary.cased("", word, "") if piece.kind is PieceKind.WORD else word
        if piece.kind is PieceKind.UNIT:
            yield word
        elif casing is Casing.HEADING:
            yield piece.text.upper()
        elif not cased.islower():
            yield cased
        elif not at or habit == "start" or (habit == "title" and word not in MINOR_WORDS):
            yield word.capitalize()
        else:
            yield word if habit else usual_words.get(word, word)
