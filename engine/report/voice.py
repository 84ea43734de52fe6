"""Weighs the marks and capitals that the transducer heard against the tagger and the pauses.

The tagger knows reports and is lost in conversation, so there is a logistic model for each, and a
recording's own words set their shares. tests/benchmarks/fit_punctuation.py fits both.
"""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

import resources
from engine.draft import FILLERS, Word
from engine.report.pieces import Piece
from engine.report.tagger import Floats
from engine.report.tokens import Boundary
from engine.text.word_sets import word_set

COEFFICIENTS = resources.FOLDER / "punctuation.json"
MARKS = (Boundary.COMMA, Boundary.STOP, Boundary.COLON)
SETTINGS = ("report", "conversation")

_SUREST = 1e-3
_CONVERSATIONAL = word_set(
    "you your you're you've yeah yes ok okay oh so like just really know think do don't it's that's i'm i've "
    "what how"
)
# Their share of the words in the chattiest report, and in plain conversation.
_SHARE_IN_REPORTS, _SHARE_IN_CONVERSATION = 0.03, 0.12
_WORDS_ASSUMED = 20  # Of a report, so that a few words do not make a conversation.


class Voice:
    """What the transducer heard after each piece. Its rows mean nothing where it had no opinion."""

    def __init__(self, pieces: Sequence[Piece], words: Sequence[Word]) -> None:
        starts = [piece.first for piece in pieces[1:]] + [len(words)]
        rows = [_heard(words, piece.last, start) for piece, start in zip(pieces, starts, strict=True)]
        self.has_opinion = np.array([row is not None for row in rows])
        columns = np.array([row or (0.0,) * 6 for row in rows], np.float32).T
        self.comma, self.stop, self.question, self._capital, self._cut, self._filler = columns
        conversational = sum(word.text in _CONVERSATIONAL for word in words) / (len(words) + _WORDS_ASSUMED)
        self.conversation = float(
            np.interp(conversational, (_SHARE_IN_REPORTS, _SHARE_IN_CONVERSATION), (0, 1))
        )

    def evidence(self, tagged: Floats, paused: Floats) -> dict[str, NDArray[np.floating]]:
        """By name, a value for each piece and each of the `MARKS`.

        `tagged` is the tagger's probabilities of each `Boundary`, and `paused` those after the pauses.
        """
        none = np.maximum(1 - self.comma - self.stop - self.question, 0) + _SUREST
        comma, end = (np.log((share + _SUREST) / none) for share in (self.comma, self.stop + self.question))
        capital = np.log((self._capital + _SUREST) / (1 - self._capital + _SUREST))
        shared = {
            "one": np.ones(len(none)),
            "voice_comma": comma,
            "voice_end": end,
            "voice_capital": capital * (1 - self._cut),
            "voice_end_of_segment": end * self._cut,
            "filler": self._filler,
        }
        own = {"words": _log_odds(tagged), "pause": _log_odds(paused) - _log_odds(tagged)}
        return own | {name: np.repeat(value[:, None], len(MARKS), 1) for name, value in shared.items()}

    def weighed(self, tagged: Floats, paused: Floats) -> Floats:
        """The probabilities of each `Boundary`. Where the transducer has no opinion they are `paused`."""
        shares = 1 - self.conversation, self.conversation
        scores = sum(
            share * np.array(_coefficients()[setting][name]) * value
            for setting, share in zip(SETTINGS, shares, strict=True)
            for name, value in self.evidence(tagged, paused).items()
        )
        unmarked = paused[:, : Boundary.COMMA]
        odds = np.hstack([unmarked / unmarked.sum(1, keepdims=True), np.exp(scores)])
        weighed = odds / odds.sum(1, keepdims=True)
        return np.where(self.has_opinion[:, None], weighed, paused).astype(np.float32)


def _heard(words: Sequence[Word], last: int, following: int) -> tuple[float, ...] | None:
    """A sentence may end on a filler that follows the piece, and the next may begin with one."""
    own = words[last - 1].punctuation
    if own is None:
        return None
    fillers = [word for word in words[last:following] if word.text in FILLERS]
    ends = [own, *(word.punctuation for word in fillers if word.punctuation)]
    end = max(ends, key=lambda each: each.stop + each.question)
    after = [word.punctuation for word in (*fillers, *words[following : following + 1])]
    capital = max((each.capital for each in after if each), default=0.5)
    comma = min(own.comma, 1 - end.stop - end.question)
    return (
        max(comma, 0),
        end.stop,
        end.question,
        capital,
        any(each.segment_end for each in ends),
        bool(fillers),
    )


def _log_odds(boundaries: Floats) -> Floats:
    """Of each of the `MARKS`, against no mark."""
    unmarked = boundaries[:, : Boundary.COMMA].sum(1, keepdims=True)
    odds: Floats = np.log((boundaries[:, Boundary.COMMA :] + 1e-6) / (unmarked + 1e-6))
    return odds


@cache
def _coefficients() -> dict[str, dict[str, list[float]]]:
    coefficients: dict[str, dict[str, list[float]]] = json.loads(COEFFICIENTS.read_bytes())
    return coefficients
