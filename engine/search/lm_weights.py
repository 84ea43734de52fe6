"""Sets the search's weights by how well the language models fit the greedy words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.draft import FILLERS
from engine.jit import kernel
from engine.search.greedy import FrameWord
from engine.search.lexicon import MODELS, UNKNOWN, Lexicon, Readings
from engine.search.mixture import BEGIN_STATE, UNFITTED, LmWeights, Mixture, model_probability

_SURE_MARKS = frozenset({"period", "comma", "paragraph"})
UNWRITTEN = FILLERS | _SURE_MARKS | {"colon"}
_NO_FIT, _FULL_FIT = 0.7, 1.7  # Gains, in nats a word. Medical dictation is nearly always above 1.5.
_PRIOR_WORDS = 10  # A few words are weak evidence of a fit,
_RECORDING_WORDS = 60  # and a segment's own words count beside this many like the whole recording's.
_STRANGER = (0.004, 0.05), (50, 20)  # The rates of an unknown speaker, and how many words they count for.
# Misrecognized words look like everyday English, and hide the medical words that were said.
_SHARE_CORRECTION = np.array([1.0] * MODELS + [0.35, 7.0])


@dataclass(frozen=True)
class ModelFit:
    """How well the language models predict one segment, and the mixture that predicts it best."""

    shares: np.ndarray  # As in `Mixture`.
    gain: float  # By how much the mixture predicts a greedy word better than everyday English does.
    filler_rate: float  # These two as in `LmWeights`.
    mark_rate: float

    @property
    def strength(self) -> float:
        """The fit, from 0 for speech that no model expects to 1 for medical dictation."""
        return min(1.0, max(0.0, (self.gain - _NO_FIT) / (_FULL_FIT - _NO_FIT)))

    def weights(self, full: LmWeights) -> LmWeights:
        """The weights for this fit, between `UNFITTED` and `full`."""
        between = (low + self.strength * (high - low) for low, high in zip(UNFITTED, full, strict=True))
        return LmWeights(*between)._replace(filler_rate=self.filler_rate, mark_rate=self.mark_rate)


def measure_fits(
    lexicon: Lexicon, segments: Sequence[Sequence[FrameWord]], usual_rates: tuple[float, float] | None = None
) -> list[ModelFit]:
    """The fit of each segment of a recording, from the greedy words of all of them."""
    greedy = [word.text for segment in segments for word in segment]
    readings = lexicon.find(greedy)
    scored = (readings != UNKNOWN) & np.array([word not in UNWRITTEN for word in greedy], bool)
    used = np.array([model < len(lexicon.models) for model in range(MODELS)] + [True, True], float)
    by_source = _probabilities(
        Mixture.of(lexicon, used), lexicon.readings, readings[scored], lexicon.silent_marks
    )
    shares = _likeliest_shares(by_source, used)

    gains = np.log((by_source * shares).sum(axis=1) / by_source[:, MODELS])
    segment_of = np.repeat(np.arange(len(segments)), [len(segment) for segment in segments])[scored]
    overall = gains.sum() / (len(gains) + _PRIOR_WORDS)
    totals, counts = (np.bincount(segment_of, values, len(segments)) for values in (gains, None))
    by_segment = (totals + _RECORDING_WORDS * overall) / (counts + _RECORDING_WORDS)

    rates = spoken_rates(greedy, usual_rates)
    return [ModelFit(_faded(shares, gain), gain, *rates) for gain in by_segment.tolist()]


def log_probability(lexicon: Lexicon, words: Sequence[str]) -> float:
    """Of these words as the start of a text, by the models in equal shares."""
    used = np.array([model < len(lexicon.models) for model in range(MODELS)] + [False, False], float)
    written = (part for word in words for part in word.split() if part not in UNWRITTEN)
    readings = lexicon.find(list(written))
    by_source = _probabilities(Mixture.of(lexicon, used), lexicon.readings, readings, lexicon.silent_marks)
    return float(np.log(by_source @ used / used.sum()).sum())


def spoken_rates(words: Sequence[str], usual: tuple[float, float] | None = None) -> tuple[float, float]:
    """The rates of fillers and of spoken punctuation. A doctor's `usual` ones count as a minute."""
    fillers, marks = (sum(word in kind for word in words) for kind in (FILLERS, _SURE_MARKS))
    (filler_rate, mark_rate), (filler_words, mark_words) = (usual, (150, 150)) if usual else _STRANGER
    return (
        (fillers + filler_rate * filler_words) / (len(words) + filler_words),
        min(1.0, (10 * marks + mark_rate * mark_words) / (len(words) + mark_words)),
    )


def _faded(shares: np.ndarray, gain: float) -> np.ndarray:
    """Where the models gain nothing, everyday English takes their whole share."""
    corrected = shares * _SHARE_CORRECTION
    kept = min(1.0, max(0.0, gain / _FULL_FIT))
    faded = kept * corrected / corrected.sum()
    faded[MODELS] += 1 - kept
    return faded


def _likeliest_shares(by_source: np.ndarray, used: np.ndarray) -> np.ndarray:
    """The interpolation weights, by EM."""
    shares = used / used.sum()
    for _ in range(20):
        credit = by_source * shares
        shares = (credit / credit.sum(axis=1, keepdims=True)).sum(axis=0) + used
        shares /= shares.sum()
    return shares


@kernel()
def _probabilities(mixture: Mixture, readings: Readings, words: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Each source's probability of each word. Punctuation may come before any of them."""
    result = np.zeros((len(words), MODELS + 2))
    result[:, MODELS], result[:, MODELS + 1] = readings.general[words], readings.medical[words]
    for model in range(MODELS):
        state = mixture.special_ids[model, BEGIN_STATE]
        for at in range(len(words) if mixture.shares[model] else 0):
            best, best_state = model_probability(mixture, readings, model, state, words[at])
            result[at, model] = best
            for mark in marks:
                of_mark, marked = model_probability(mixture, readings, model, state, mark)
                of_word, after = model_probability(mixture, readings, model, marked, words[at])
                result[at, model] += of_mark * of_word
                if of_mark * of_word > best:
                    best, best_state = of_mark * of_word, after
            state = best_state
    return result
