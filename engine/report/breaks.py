"""How likely each kind of break is after each word, from the words and the pauses."""

from collections.abc import Sequence

import numpy as np

from engine.report.pieces import Piece
from engine.report.tagger import Floats, Tagger
from engine.report.tokens import Boundary, keys_of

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
_ROW_OF_GAP = np.array([0, 0, 0, 1, 2, 3])
_WEIGHT_OF_USUAL = 6.0
_ROUNDS = 4
_TRUST_IN_WORDS = 0.8


def chances(pieces: Sequence[Piece], tagger: Tagger) -> tuple[Floats, Floats]:
    """For each piece, the probabilities of each `Boundary` after it and of each `Form`."""
    gaps, forms = tagger.predict(keys_of([piece.text for piece in pieces]))
    pauses = np.array([piece.pause for piece in pieces[1:]])
    if pauses.any():
        gaps[:-1] = _with_pauses(gaps[:-1], np.digitize(pauses, _PAUSE_EDGES))
    return gaps, forms


def sentence_end_chances(pieces: Sequence[Piece], tagger: Tagger) -> Floats:
    return chances(pieces, tagger)[0][:, Boundary.STOP :].sum(1)


def _with_pauses(gaps: Floats, classes: np.ndarray) -> Floats:
    """Some doctors pause at every period and some never do, so their habit is fitted (by EM)."""
    # The tagger is surer of itself than it should be beside other evidence.
    gaps = gaps**_TRUST_IN_WORDS
    posterior = gaps / gaps.sum(1, keepdims=True)
    for _ in range(_ROUNDS):
        counts = _USUAL_PAUSES * _WEIGHT_OF_USUAL
        np.add.at(counts, (_ROW_OF_GAP[None, :], classes[:, None]), posterior)
        spread = counts / counts.sum(1, keepdims=True)
        posterior = gaps * spread[_ROW_OF_GAP][:, classes].T
        posterior /= posterior.sum(1, keepdims=True)
    return posterior
