"""A word's language model score: the models, interpolated, against everyday English.

The acoustic model already favours everyday words, so a word is rewarded for being likelier here than
in general, and a model that knows no better than that changes nothing. This is a density ratio, with
word frequencies standing in for the acoustic model's internal language model.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.jit import kernel
from engine.lm.kernel import score
from engine.search.aliases import BREAK, FILLER, SILENT_MARK, SPOKEN_MARK, TERM
from engine.search.lexicon import MODELS, NO_ID, UNKNOWN, Lexicon, Readings

AFTER_MARK = MODELS  # A context is each model's state, and then whether punctuation came last.
_MARK_RATE = 0.06  # Of one kind of punctuation among words, where nothing else is known.
_TYPICAL = 7.0  # Minus the log probability of a typical word, which the weights pivot on.
_UNLISTED = 3e-11  # The probability of a word that is in no list.
_UNSEEN = 0.25  # How much a model trusts each word list for a word that it has never seen.
_LN10 = math.log(10)


class LmWeights(NamedTuple):
    """The weights of shallow fusion, with defaults for a model that fits well.

    Bonuses and costs are natural logs, like the acoustic scores.
    """

    model: float = 0.71  # The language model weight.
    general: float = 0.39  # How much of a word's everyday probability is taken back.
    word: float = -3.0  # The insertion bonus of a word, a spoken mark and a filler.
    mark: float = 1.5
    filler: float = 1.5
    pause: float = 2.0  # The bonus of unspoken punctuation, for each `PAUSE_SECONDS` of pause.
    blank: float = -0.2
    blank_scale: float = 1.2  # The acoustic model never rules a blank out, which makes a word cheap to drop.
    lookahead: float = 0.4
    unlisted_letter: float = -0.5
    join: float = -5.0  # The tokens have a space inside a word,
    join_letters: float = -0.5  # or between the letters of an abbreviation,
    split: float = -5.0  # or none between two words.
    term: float = 2.0  # The least that a word on the office's list scores.
    filler_rate: float = 0.01
    mark_rate: float = 0.01  # 1 for a doctor who speaks all punctuation.


# For speech that no model fits: a slight liking for real words, and little else.
UNFITTED = LmWeights(
    model=0.25, general=0.1, word=-0.9, mark=-1.0, filler=0.0, pause=0.0, blank=0.0, blank_scale=1.0,
    lookahead=0.1, unlisted_letter=0.0, join=-9.0, join_letters=-2.0, split=-9.0,
)  # fmt: skip


class Mixture(NamedTuple):
    """A linear interpolation of the language models and the word lists, as arrays for the kernels."""

    tables: tuple[np.ndarray, ...]  # Always `MODELS` of them, so that the kernels compile once.
    shares: np.ndarray  # Interpolation weights: each model, then everyday English, then the medical lists.
    special_ids: np.ndarray  # [model]: ids of <unk> and </s>, and the state at the start of a text.
    unknown_log10: np.ndarray  # [model]: the unigram of <unk>.

    @classmethod
    def of(cls, lexicon: Lexicon, shares: np.ndarray) -> "Mixture":
        models = [*lexicon.models, *[lexicon.models[0]] * MODELS][:MODELS]
        special_ids = [(model.unknown, model.sentence_end, model.begin_state) for model in models]
        unknown = np.array([model.unigrams[model.unknown] for model in models], np.float64)
        return cls(tuple(model.table for model in models), shares, np.array(special_ids, np.int64), unknown)


UNKNOWN_ID, END_ID, BEGIN_STATE = range(3)


@kernel(allocates=False)
def model_probability(
    mixture: Mixture, readings: Readings, model: int, state: int, reading: int
) -> tuple[float, int]:
    """One model's probability of a reading, and its next state. It backs off to the word lists."""
    if readings.words[reading, model, 0] == NO_ID:
        return _MARK_RATE, state
    probability = 1.0
    for word in readings.words[reading, model]:
        if word != NO_ID:
            log10, state = score(mixture.tables[model], state, np.int64(word).item())
            if word == mixture.special_ids[model, UNKNOWN_ID]:
                probability *= _UNSEEN * (readings.general[reading] + readings.medical[reading])
                log10 -= mixture.unknown_log10[model]
            elif word == mixture.special_ids[model, END_ID]:
                state = mixture.special_ids[model, BEGIN_STATE]
            probability *= math.exp(_LN10 * log10)
    return probability, state


@kernel(allocates=False)
def lm_score(
    mixture: Mixture, readings: Readings, weights: LmWeights, context: Any, reading: int, after: Any
) -> float:
    """The score that a reading adds in `context`. Writes the next context to `after`."""
    kind, general = readings.kind[reading], readings.general[reading]
    for at in range(len(context)):
        after[at] = context[at]
    if kind == FILLER:
        return weights.model * (math.log(weights.filler_rate * general) + 4) + weights.filler
    if kind == BREAK and context[AFTER_MARK]:
        return weights.model * (math.log(weights.mark_rate * general) + 3) + weights.mark

    after[AFTER_MARK] = is_mark = kind in (SPOKEN_MARK, SILENT_MARK, BREAK)
    probability = mixture.shares[MODELS] * (_MARK_RATE if is_mark else general)
    probability += mixture.shares[MODELS + 1] * (_MARK_RATE if is_mark else readings.medical[reading])
    for model in range(MODELS):
        if mixture.shares[model]:
            own, after[model] = model_probability(
                mixture, readings, model, np.int64(context[model]).item(), reading
            )
            probability += mixture.shares[model] * own

    if kind == SILENT_MARK:
        return weights.model * math.log(probability * (1.1 - weights.mark_rate))
    if is_mark:
        return weights.model * (math.log(probability * weights.mark_rate * general) + 3) + weights.mark
    bonus = weights.word + weights.model * _TYPICAL - weights.general * (math.log(general) + _TYPICAL)
    if reading == UNKNOWN:
        probability *= _UNLISTED / general
    value = weights.model * math.log(probability) + bonus
    return max(value, weights.term) if kind == TERM else value
