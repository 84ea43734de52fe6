"""How the search treats another speech model than the built-in one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from engine.search.greedy import FrameWord
from engine.search.lexicon import Lexicon
from engine.search.mixture import LmWeights
from engine.search.tempering import AcousticScale
from engine.search.weighing import ModelFit
from engine.unspaced import begins_unspaced

# Tuned on wav2vec2. A model with letters has less liking for everyday words, so less is taken back.
LETTER_WEIGHTS = LmWeights(general=0.2, word=-3.5, unlisted_letter=-1.0)
LETTER_TRUST = AcousticScale(sure=1.05, keeping=0.0)

_EVERYDAY = 1e-5
# Another language has more than this share of unfamiliar words, and the language models gain less than this.
_UNFAMILIAR, _GAIN = 0.45, 0.5
_GAIN_HIDDEN = 5.0  # How many times over, where every word is unfamiliar.


@cache
def has_letters(tokens: tuple[str, ...]) -> bool:
    return sum(len(token.strip()) <= 1 for token in tokens) > 0.9 * len(tokens)


def refitted(fit: ModelFit, heard: Sequence[FrameWord], lexicon: Lexicon) -> ModelFit | None:
    """A model that misspells much hides how well the language models fit. None in another language."""
    if 2 * sum(begins_unspaced(word.text) for word in heard) > len(heard):
        # Single characters say nothing of how a model of words fits, so it is enough that it knows them.
        known = set("".join(lexicon.models[0].words))
        if 2 * sum(word.text in known for word in heard) < len(heard):
            return None
        return replace(fit, shares=np.eye(len(fit.shares))[0], gain=np.inf)
    readings = lexicon.find([word.text for word in heard])
    familiar = lexicon.seen[readings] | (lexicon.readings.general[readings] > _EVERYDAY)
    unfamiliar = 1 - familiar.mean() if heard else 0.0
    if unfamiliar > _UNFAMILIAR and fit.gain < _GAIN:
        return None
    return replace(fit, gain=fit.gain * (1 + _GAIN_HIDDEN * unfamiliar))
