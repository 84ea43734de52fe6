"""Scales the acoustic scores up where the model is sure, and down where it is guessing at a word."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.search.greedy import FrameWord
from engine.search.lexicon import Lexicon
from engine.search.lm_weights import UNWRITTEN

_AROUND_SECONDS = 0.24


class AcousticScale(NamedTuple):
    """The factor on a frame's acoustic scores, as a function of its uncertainty, which runs from 0 to 1."""

    sure: float = 1.3  # The factor where there is no uncertainty.
    token_doubt: float = 0.72  # Taken off at full uncertainty,
    blank_doubt: float = 0.3  # and less for the blank, so that a word is swapped sooner than dropped.
    keeping: float = 1.5  # What dropping a clear token costs on top, as a log.
    hesitation: float = 1.1  # The uncertainty from the probability that nearby frames gave to other tokens.
    unseen: float = 0.8  # The uncertainty within a word that no language model knows.


def scaled(
    segment: Emissions, greedy: list[FrameWord], lexicon: Lexicon, strength: float, scale: AcousticScale
) -> Emissions:
    """The segment with its scores scaled. `strength`, the language models' fit, fades the effect out."""
    scores, blank = segment.scores.astype(np.float32), segment.blank.astype(np.float32)
    hesitation = 1 - np.exp(np.maximum(scores[:, 0], blank))
    around = np.hanning(2 * segment.frames(_AROUND_SECONDS) + 1)
    uncertainty = scale.hesitation * np.convolve(hesitation, around)[len(around) // 2 :][: len(segment)]
    readings = lexicon.find([word.text for word in greedy])
    for word, seen in zip(greedy, lexicon.seen[readings].tolist(), strict=True):
        if not seen and word.text not in UNWRITTEN:
            uncertainty[word.start : word.end] += scale.unseen
    of_tokens, of_blank = (
        1 + strength * (scale.sure - 1 - loss * uncertainty.clip(0, 1).astype(np.float32))
        for loss in (scale.token_doubt, scale.blank_doubt)
    )
    keeping = strength * scale.keeping * np.exp(4 * scores[:, 0])
    return replace(segment, scores=scores * of_tokens[:, None], blank=blank * of_blank - keeping)
