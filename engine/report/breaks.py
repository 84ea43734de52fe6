"""How likely each kind of break is after each word, from the words, the voice and the marks said."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.draft import Word
from engine.report.pieces import Piece, Slot
from engine.report.tagger import Floats, Tagger
from engine.report.tokens import Boundary, keys_of
from engine.report.voice import Voice
from engine.text.marks import LINE_BREAKS, SENTENCE_MARKS

# Pauses fall into classes at these lengths, in seconds.
_PAUSE_EDGES = (0.05, 0.14, 0.28, 0.52)

# How pauses are spread over the classes, before anything is known of the speaker: inside a phrase,
# at a comma, at a sentence's end and after a heading.
_USUAL_PAUSES = np.array(
    [
        [0.86, 0.07, 0.035, 0.02, 0.015],
        [0.40, 0.22, 0.18, 0.12, 0.08],
        [0.07, 0.14, 0.22, 0.28, 0.29],
        [0.35, 0.20, 0.20, 0.15, 0.10],
    ]
)
_ROW_OF_BOUNDARY = np.array([0, 0, 0, 1, 2, 3])
_WEIGHT_OF_USUAL = 6.0
_ROUNDS = 4
_TAGGER_WEIGHT = 0.8
_SOUNDED_FROM = 0.2

# The shares of a kind of mark that a doctor may say aloud, and how many doctors say each share.
_SHARES_SAID = np.array([0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.998])
_DOCTORS = np.array([0.4, 0.2, 0.08, 0.04, 0.04, 0.04, 0.2])
_SUREST = 0.9  # Even a mark that seems certain may not belong.
_CERTAIN = np.eye(len(Boundary))


@dataclass(frozen=True)
class Chances:
    """For each slot, the probabilities of each `Boundary` after it and of each `Casing`.

    `sounded` is whether the voice made a break there. Typed words have no voice, and it is true of all.
    """

    boundaries: Floats
    casings: Floats
    sounded: NDArray[np.bool_]
    asks: NDArray[np.bool_]  # Whether a sentence that ends there is a question.
    conversation: bool  # Whether the words are more like talk than like a report.

    @property
    def ends(self) -> Floats:
        return self.boundaries[:, Boundary.STOP] + self.boundaries[:, Boundary.COLON]

    def settle(self, at: int, boundary: Boundary) -> None:
        self.boundaries[at] = _CERTAIN[boundary]


def chances_of(slots: Sequence[Slot], words: Sequence[Word], tagger: Tagger) -> Chances:
    pieces = [slot.piece for slot in slots]
    tagged, casings = tagger.predict(keys_of([piece.text for piece in pieces]))
    boundaries, voice = with_pauses(tagged, pieces), Voice(pieces, words)
    pauses = np.array([*(piece.pause for piece in pieces[1:]), 0.0])
    sounded = (pauses >= _PAUSE_EDGES[0]) | (not pauses.any())
    sounded |= np.where(
        voice.has_opinion,
        voice.comma + voice.stop + voice.question > _SOUNDED_FROM,
        boundaries[:, Boundary.COLON] > _SUREST,
    )
    if voice.has_opinion.any():
        boundaries = voice.weighed(tagged, boundaries)
    _apply_spoken_marks(slots, boundaries)
    return Chances(boundaries, casings, sounded, voice.question > voice.stop, voice.conversation > 0.5)


def sentence_end_chances(pieces: Sequence[Piece], tagger: Tagger) -> Floats:
    """From the words and the pauses alone."""
    tagged, _ = tagger.predict(keys_of([piece.text for piece in pieces]))
    return with_pauses(tagged, pieces)[:, Boundary.STOP :].sum(1)


def with_pauses(tagged: Floats, pieces: Sequence[Piece]) -> Floats:
    """Some doctors pause at every period and some never do, so their pauses are fitted (by EM)."""
    pauses = np.array([piece.pause for piece in pieces[1:]])
    if not pauses.any():
        return tagged.copy()
    classes = np.digitize(pauses, _PAUSE_EDGES)
    # The tagger is surer of itself than it should be beside other evidence.
    boundaries = tagged[:-1] ** _TAGGER_WEIGHT
    posterior = boundaries / boundaries.sum(1, keepdims=True)
    for _ in range(_ROUNDS):
        counts = _USUAL_PAUSES * _WEIGHT_OF_USUAL
        np.add.at(counts, (_ROW_OF_BOUNDARY[None, :], classes[:, None]), posterior)
        spread = counts / counts.sum(1, keepdims=True)
        posterior = boundaries * spread[_ROW_OF_BOUNDARY][:, classes].T
        posterior /= posterior.sum(1, keepdims=True)
    return np.vstack([posterior, tagged[-1:]]).astype(np.float32)


def _apply_spoken_marks(slots: Sequence[Slot], boundaries: Floats) -> None:
    """Makes spoken marks certain. An unspoken one is as unlikely as the doctor is to leave one out."""
    said = np.array([_said(slot, row) for slot, row in zip(slots, boundaries, strict=True)])
    open_places = said < 0
    open_places[-1] = False
    doctors = _DOCTORS.copy()
    for boundary, mark in ((Boundary.STOP, "."), (Boundary.COLON, ":"), (Boundary.COMMA, ",")):
        if count := sum(slot.said((mark,)) for slot in slots):
            missed = np.minimum(boundaries[open_places, boundary], _SUREST)
            fit = count * np.log(_SHARES_SAID + 1e-9) + np.log1p(-np.outer(_SHARES_SAID, missed)).sum(1)
            belief = doctors * np.exp(fit - fit.max())
            belief /= belief.sum()
            boundaries[:, boundary] *= belief @ (1 - _SHARES_SAID)
            doctors[-1] += belief[-1]  # Who says every period is likelier to say every comma.
    boundaries /= boundaries.sum(1, keepdims=True)
    boundaries[said >= 0] = _CERTAIN[said[said >= 0]]


def _said(slot: Slot, row: Floats) -> int:
    """The `Boundary` that the doctor or a rule has put after it, or -1."""
    if not slot.marks:
        return -1 if slot.piece.tie is None else Boundary.SPACE
    bare_break = slot.said(LINE_BREAKS) and not slot.said((".", ","))
    if slot.said((":",)) or (bare_break and row[Boundary.COLON] > 0.5):
        return Boundary.COLON
    if slot.said(SENTENCE_MARKS):
        return Boundary.STOP
    if slot.said(("-", "/")):
        return Boundary.SPACE
    return Boundary.COMMA if slot.said((",", ";")) else -1
