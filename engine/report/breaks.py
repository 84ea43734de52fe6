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
_ROW_OF_BOUNDARY = np.array([0, 0, 0, 1, 2, 3])
_WEIGHT_OF_USUAL = 6.0
_ROUNDS = 4
_TAGGER_WEIGHT = 0.8


def chances(pieces: Sequence[Piece], tagger: Tagger) -> tuple[Floats, Floats]:
    """For each piece, the probabilities of each `Boundary` after it and of each `Casing`."""
    boundaries, casings = tagger.predict(keys_of([piece.text for piece in pieces]))
    pauses = np.array([piece.pause for piece in pieces[1:]])
    if pauses.any():
        boundaries[:-1] = _with_pauses(boundaries[:-1], np.digitize(pauses, _PAUSE_EDGES))
    return boundaries, casings


def sentence_end_chances(pieces: Sequence[Piece], tagger: Tagger) -> Floats:
    return chances(pieces, tagger)[0][:, Boundary.STOP :].sum(1)


def _with_pauses(boundaries: Floats, classes: np.ndarray) -> Floats:
    """Some doctors pause at every period and some never do, so their pauses are fitted (by EM)."""
    # The tagger is surer of itself than it should be beside other evidence.
    boundaries = boundaries**_TAGGER_WEIGHT
    posterior = boundaries / boundaries.sum(1, keepdims=True)
    for _ in range(_ROUNDS):
        counts = _USUAL_PAUSES * _WEIGHT_OF_USUAL
        np.add.at(counts, (_ROW_OF_BOUNDARY[None, :], classes[:, None]), posterior)
        spread = counts / counts.sum(1, keepdims=True)
        posterior = boundaries * spread[_ROW_OF_BOUNDARY][:, classes].T
        posterior /= posterior.sum(1, keepdims=True)
    return posterior
