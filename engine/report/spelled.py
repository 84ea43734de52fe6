"""Writes a word that was said and then spelled once, as it was spelled."""

from difflib import SequenceMatcher
from typing import NamedTuple

from engine.report.cues import FUNCTION_WORDS, Aside, Speech
from engine.report.pieces import Piece, PieceKind, Row
from engine.text.full_names import capitalized
from engine.text.proper_nouns import proper_nouns

_SPELLED = "Written as it was spelled, which differs from what was said."
SPELLING = "The spelling of a word before it."
_ALIKE = 0.6
_MOST_LETTERS = 40
_LOOK_BACK = 5
_REPEATS = {"double": 2, "triple": 3}
_JOINTS = {"-": "-", "apostrophe": "'", "space": " "}


class _Letter(NamedTuple):
    """What has been spelled by the piece before `end`. `sure` is for "M as in Mary" and "double L"."""

    spelled: str
    end: int
    sure: bool


def with_spellings(pieces: list[Piece]) -> tuple[list[Piece], list[Aside]]:
    row, speech = Row(pieces), Speech(pieces)
    kept: list[Piece] = []
    asides: list[Aside] = []
    names: dict[str, str] = {}
    for hint in speech.all("partial_spelling"):
        if _may_be_a_name(speech, hint.start - 1):
            pieces[hint.start - 1].check = "The doctor says how this is spelled."
    at = copied = 0
    while at < len(pieces):
        letters = _letters(row, at)
        found = _spelling(row, speech, at, letters, copied) if len(letters) > 1 else None
        if not found:
            if (name := names.get(row.text(at))) and _may_be_a_name(speech, at):
                pieces[at].text, pieces[at].kind, pieces[at].check = name, PieceKind.FIXED, _SPELLED
            at = letters[-1].end if len(letters) == _MOST_LETTERS else at + 1
            continue
        start, said_end, cue, end, spelled, check = found
        is_name = _is_name(speech, start, spelled)
        text = _as_name(spelled) if is_name else spelled
        kind = PieceKind.FIXED if is_name else PieceKind.WORD
        if is_name and said_end == start + 1 and row.text(start) != spelled:
            names[row.text(start)] = text
        end = (speech.at("spelling_hint", end) or found).end
        given = row.text(start - 1)
        if (
            is_name
            and start > copied
            and given in proper_nouns().listed
            and given not in proper_nouns().plain
        ):
            pieces[start - 1].text, pieces[start - 1].kind = capitalized(given), PieceKind.FIXED
        kept += pieces[copied:start]
        if all(text == "," for text in row.texts(said_end, cue)):
            kept.append(row.merged(start, end, text, kind, check))
        else:
            kept += [row.merged(start, said_end, text, kind, check), *pieces[said_end:cue]]
            asides.append(Aside(pieces[cue].first, pieces[end - 1].last, SPELLING))
        at = copied = end
    return kept + pieces[copied:], asides


def _letters(row: Row, at: int) -> list[_Letter]:
    letters: list[_Letter] = []
    spelled, sure = "", False
    while len(letters) < _MOST_LETTERS:
        times = _REPEATS.get(row.text(at), 1)
        led = times > 1 or row.text(at) in ("capital", "small", "lowercase")
        letter, end = row.text(at + led), at + led + 1
        if len(letter) != 1 or not letter.isalpha():
            break
        for link in (["as", "in"], ["like"], ["for"]):
            example = row.text(end + len(link))
            if row.texts(end, end + len(link)) == link and len(example) > 2:
                within = len(row.text(end + 2)) == 1 or row.text(at - 2) == link[0]
                # B and V sound alike, and Boy and Victor do not.
                if len(link) == 2 or (example[0] == letter and within):
                    letter, end, sure = example[0], end + len(link) + 1, sure or len(link) == 2
        spelled, sure = spelled + letter * times, sure or times > 1
        letters.append(_Letter(spelled, end, sure))
        at = end + (row.text(end) in (",", *_JOINTS))
        if row.text(end) != "-" or (len(letters) > 1 and row.text(letters[-2].end) != "-"):
            spelled += _JOINTS.get(row.text(end), "")  # But not in "S-M-Y".
    return letters


class _Spelling(NamedTuple):
    """The word at `pieces[start:said_end]` is spelled by those from `cue` to `end`."""

    start: int
    said_end: int
    cue: int
    end: int
    spelled: str
    check: str | None


def _spelling(row: Row, speech: Speech, at: int, letters: list[_Letter], earliest: int) -> _Spelling | None:
    strong = speech.before("spelling_cue", at)
    cued = strong or speech.before("faint_spelling_cue", at)
    cue = cued.start if cued else at
    last = cue - (row.text(cue - 1) == ",")
    if cue < earliest or (len(row.text(last - 1)) == 1 and not cued):
        return None
    endings = [each for each in letters[1:-1] if speech.at("after_spelling", each.end)] + letters[-1:]
    starts = range(last - 1, max(last - _LOOK_BACK, earliest) - 1, -1)
    said = [(start, last) for start in starts[:3]] + [(start, start + 1) for start in starts[1:]]
    options = [
        (_likeness("".join(row.texts(start, end)), letter.spelled), end, start, letter)
        for start, end in said
        if all(row[place].kind is PieceKind.WORD and len(row.text(place)) > 1 for place in range(start, end))
        and (end == last or _may_be_a_name(speech, start))
        for letter in endings
    ]
    if options:
        likeness, end, start, letter = max(options)
        shortest = 2 if strong else 3 if cued or _may_be_a_name(speech, start) else 4
        exact = likeness == 1 and len(letter.spelled) > 2
        if exact or (likeness >= _ALIKE and len(letter.spelled) >= shortest and _is_sayable(letter.spelled)):
            word = row.text(start)
            known = proper_nouns().medical
            other_word = not exact and word in known and not _is_name(speech, start, letter.spelled)
            if cued or letter.sure or not other_word or likeness > 0.75:
                spelled = _divided(row.texts(start, end), letter.spelled)
                return _Spelling(start, end, cue, letter.end, spelled, _SPELLED if other_word else None)
    letter = letters[-1]
    short = next(
        (each for each in endings if len(each.spelled) > 3 and row.text(each.end) in ("a", "i")), None
    )
    if short and short.end + 1 == letter.end and _opens_a_phrase(row, short.end):
        letter = short
    plain_enough = strong or letter.sure or (len(letter.spelled) > 3 and _is_sayable(letter.spelled))
    if plain_enough and speech.before("before_a_name", cue):
        return _Spelling(cue, cue, cue, letter.end, letter.spelled, None)
    replaces = (
        last > earliest and row[last - 1].kind is PieceKind.WORD and row.text(last - 1) not in FUNCTION_WORDS
    )
    unknown = cued and row.text(last - 1) not in proper_nouns().words
    if (
        replaces
        and plain_enough
        and (strong or unknown or (cued and speech.before("before_a_name", last - 1)))
    ):
        return _Spelling(last - 1, last, cue, letter.end, letter.spelled, _SPELLED)
    if replaces and letter.sure and _may_be_a_name(speech, last - 1):
        return _Spelling(last - 1, last, cue, letter.end, letter.spelled, _SPELLED)
    return None


def _opens_a_phrase(row: Row, at: int) -> bool:
    """Whether a last "a" or "I" is a word: "... T H E, a forty year old"."""
    following = row.text(at + 1)
    return following.isalpha() and (following in FUNCTION_WORDS) == (row.text(at) == "i")


def _likeness(said: str, spelled: str) -> float:
    return SequenceMatcher(None, said, "".join(filter(str.isalpha, spelled))).ratio()


def _is_sayable(letters: str) -> bool:
    return not set("aeiouy").isdisjoint(letters)


def _divided(said: list[str], spelled: str) -> str:
    """A given name and a surname may be spelled in one breath."""
    if len(said) != 2 or not spelled.isalpha() or said[0] not in proper_nouns().listed or len(said[0]) < 3:
        return spelled
    cut = max(
        range(1, len(spelled)),
        key=lambda cut: _likeness(said[0], spelled[:cut]) + _likeness(said[1], spelled[cut:]),
    )
    return f"{spelled[:cut]} {spelled[cut:]}" if said[1] not in proper_nouns().plain else spelled


def _may_be_a_name(speech: Speech, at: int) -> bool:
    if at < 0 or speech.pieces[at].kind is not PieceKind.WORD:
        return False
    word = speech.pieces[at].text
    titled = speech.before("before_a_name", at) and word not in FUNCTION_WORDS
    return bool(titled) or (word not in proper_nouns().plain and word not in proper_nouns().medical)


def _is_name(speech: Speech, at: int, spelled: str) -> bool:
    nouns = proper_nouns()
    if speech.before("before_a_name", at) or " " in spelled:
        return True
    given = speech.pieces[at - 1].text if at else ""
    near = (spelled, speech.pieces[at].text, given)
    listed = any(word in nouns.listed and word not in nouns.plain for word in near)
    titled = speech.before("before_a_name", at - 1) and given not in nouns.plain
    return bool(titled or listed) and (spelled not in nouns.medical or spelled in nouns.also_names)


def _as_name(spelled: str) -> str:
    return " ".join("-".join(map(capitalized, part.split("-"))) for part in spelled.split())
