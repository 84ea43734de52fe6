"""Believes the acoustic model more where it is sure, and less where it is guessing at a word."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.search.greedy import FrameWord
from engine.search.lexicon import Lexicon
from engine.search.lm_weights import UNWRITTEN

_AROUND_SECONDS = 0.24


class AcousticScale(NamedTuple):
    """Factors on the acoustic scores. Doubt runs from 0 to 1."""

    sure: float = 1.3
    token_doubt: float = 0.72  # Taken off at full doubt,
    blank_doubt: float = 0.3  # and less for the blank, so that a word is swapped sooner than dropped.
    keeping: float = 1.5  # What dropping a clearly heard token costs on top, as a log.
    hesitation: float = 1.1  # The doubt from the probability that nearby frames gave to other tokens.
    unseen: float = 0.8  # The doubt within a word that no language model knows.


def tempered(
    piece: Emissions, heard: list[FrameWord], lexicon: Lexicon, strength: float, trust: AcousticScale
) -> Emissions:
    scores, blank = piece.scores.astype(np.float32), piece.blank.astype(np.float32)
    hesitation = 1 - np.exp(np.maximum(scores[:, 0], blank))
    around = np.hanning(2 * piece.frames(_AROUND_SECONDS) + 1)
    doubt = trust.hesitation * np.convolve(hesitation, around)[len(around) // 2 :][: len(piece)]
    readings = lexicon.find([word.text for word in heard])
    for word, seen in zip(heard, lexicon.seen[readings].tolist(), strict=True):
        if not seen and word.text not in UNWRITTEN:
            doubt[word.start : word.end] += trust.unseen
    of_tokens, of_blank = (
        1 + strength * (trust.sure - 1 - loss * doubt.clip(0, 1).astype(np.float32))
        for loss in (trust.token_doubt, trust.blank_doubt)
    )
    keeping = strength * trust.keeping * np.exp(4 * scores[:, 0])
    return replace(piece, scores=scores * of_tokens[:, None], blank=blank * of_blank - keeping)
