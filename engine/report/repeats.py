"""Drops words that were said twice, and phrases and words that were begun again.

Unpunctuated prose repeats itself too ("down to the fascia the fascia was opened"), so the first of two
goes only if no sentence could end with it, or if it began one. Numbers and letters are left alone.
"""

from engine.report.cues import FUNCTION_WORDS, NUMBER_WORDS, WORDS, Aside
from engine.report.pieces import Piece, PieceKind
from engine.text.proper_nouns import proper_nouns, word_class
from engine.text.word_sets import NEGATIONS, SIDES

RESTARTED = "The doctor began this again. Check that the right words went."

_LONGEST = 6
_UNFINISHED = FUNCTION_WORDS - WORDS["particle"] - {"her", "you", "so", "do", "that"}
_OPENERS = WORDS["determiner"] | WORDS["subject"] | {"patient"}


def without_repeats(pieces: list[Piece]) -> tuple[list[Piece], list[Aside]]:
    """A plain repeat needs no mark, unless it holds a number, a negation or a side."""
    places = [at for at, piece in enumerate(pieces) if piece.text != ","]
    texts = [pieces[at].text if pieces[at].kind is not PieceKind.MARK else "" for at in places]
    kept: list[Piece] = []
    asides: list[Aside] = []
    at = copied = 0
    before = ""
    while at < len(texts):
        ahead = texts[at : at + 2 * _LONGEST]
        length = ahead[0] and (_repeat(before, ahead) or _restart(before, ahead) or _fragment(before, ahead))
        if not length:
            before, at = texts[at], at + 1
            continue
        start, end = places[at], places[at + length]
        run = ahead[:length]
        plain = run == ahead[length : 2 * length] and (length == 1 or not before or run[-1] in _UNFINISHED)
        if not plain or any(map(_matters, run)):
            asides.append(Aside(pieces[start].first, pieces[end - 1].last, RESTARTED))
        kept += pieces[copied:start]
        pieces[end].pause = pieces[start].pause
        copied, at = end, at + length
    return kept + pieces[copied:], asides


def _is_figure(word: str) -> bool:
    return word in NUMBER_WORDS or not word[:1].isalpha() or (len(word) == 1 and word not in "ai")


def _matters(word: str) -> bool:
    return word in NEGATIONS or word in SIDES or word.endswith("n't") or _is_figure(word)


def _opens(before: str, word: str) -> bool:
    """Whether a phrase that begins with `word` is the object of nothing."""
    if not before or word in WORDS["subject"] - {"it", "you", "there"}:
        return True
    governed = before in FUNCTION_WORDS or word_class(before) in ("VB", "IN", "TO", "RP", "RB", "")
    return word in _OPENERS and not governed and not before.endswith(("ed", "ing"))


def _repeat(before: str, ahead: list[str]) -> int:
    if ahead[0] not in ahead[1 : _LONGEST + 1] or _is_figure(ahead[0]):
        return 0
    if ahead[0] == ahead[1]:
        return int(_is_stutter(before, ahead[0], ahead[2] if len(ahead) > 2 else ""))
    for length in range(2, _LONGEST + 1):
        run = ahead[:length]
        if run == ahead[length : 2 * length] and all(run) and sum(len(word) == 1 for word in run) < 2:
            begun = run[0] in _OPENERS and _opens(before, run[0])
            leads_on = run[-1] in WORDS["preposition"] and (
                run[0] in FUNCTION_WORDS or word_class(run[0]) == "VB"
            )
            unfinished = (leads_on or run[-1] in _UNFINISHED) and not any(map(_is_figure, run))
            return length if begun or unfinished else 0
    return 0


def _is_stutter(before: str, word: str, after: str) -> bool:
    if len(word) == 1:  # "Vitamin A, a supplement"; "triple A" is said as letters.
        lettered = len(before) == 1 or len(after) <= 1
        return not lettered and (word == "i" or not before or before in FUNCTION_WORDS)
    if word in ("no", "not"):  # In "tobacco, no. No alcohol" the first is an answer.
        return not before or before in FUNCTION_WORDS
    if word in WORDS["doubled"]:
        return False
    if word in WORDS["particle"]:
        return before in WORDS["auxiliary"] or (word_class(before) != "VB" and before not in FUNCTION_WORDS)
    if word in FUNCTION_WORDS:
        return word != "will"
    if word_class(word) == "VB":
        return before in WORDS["subject"] | WORDS["auxiliary"] | {"patient"} and not word.endswith("ing")
    return word_class(word) == "JJ" and before in ("a", "an")


def _restart(before: str, ahead: list[str]) -> int:
    """As in "the incision was, the incision is": a phrase that breaks off, and the same opening again."""
    if ahead[0] not in _OPENERS:
        return 0
    for length in range(2, min(_LONGEST, len(ahead) - 2) + 1):
        run, again = ahead[:length], ahead[length:]
        if run[0] != again[0] or not all(run) or run[-1] not in _UNFINISHED - WORDS["conjunction"]:
            continue
        alike = run[1] == again[1] or (length == 2 and run[0] in WORDS["subject"])
        if alike and run[-1] not in WORDS["subject"] and before not in ("as", "than", "if", "what", "where"):
            return (
                length if _opens(before, run[0]) and not set(run) & (NEGATIONS | WORDS["conjunction"]) else 0
            )
    return 0


def _fragment(before: str, ahead: list[str]) -> int:
    """As in "hydro, hydrochlorothiazide"."""
    word, following = ahead[0], ahead[1] if len(ahead) > 1 else ""
    if not (following.startswith(word) and 2 < len(word) < len(following) - 2):
        return 0
    nouns = proper_nouns()
    named = before in WORDS["title"] or (word in nouns.listed and following in nouns.listed)
    return int(not named and word not in nouns.medical and word not in WORDS["prefix"] and not _matters(word))
