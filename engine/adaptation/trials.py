"""Scores a recognizer on held-out dictations, and fits the few numbers that only those can teach."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.evaluation.scoring import EvalRun, draft_decoder, evaluate, pooled
from engine.progress import SILENT, Progress
from engine.recognition.config import SpeakerParams
from engine.recognition.recognizer import Recognizer
from engine.workspace.evaluations import EvalItem
from engine.workspace.profiles import Trial

HeldOutSet = Mapping[EvalItem, Emissions]

_STEPS = ((0.12, 0.0), (-0.12, 0.0), (0.0, 1.0), (0.0, -1.0))  # Of the model's weight and the word bonus.
_PRIOR_WORDS = 6.0  # The shipped calibration weighs as much as about this many wrong words.


@dataclass(frozen=True)
class HeldOutScore:
    """A recognizer's errors on a held-out set, with each written word's confidence and outcome."""

    words: int
    errors: int
    confidences: np.ndarray
    hits: np.ndarray

    def beats(self, other: "HeldOutScore") -> bool:
        """With fewer errors, or with as many and a confidence that tells right from wrong better."""
        return (self.errors, self._confidence_error) < (other.errors, other._confidence_error)

    @property
    def _confidence_error(self) -> float:
        return float(np.sum(np.abs(self.hits - self.confidences)))


def held_out_score(recognizer: Recognizer, held_out: HeldOutSet, progress: Progress = SILENT) -> HeldOutScore:
    run = EvalRun(partial(draft_decoder, recognizer), list(held_out), held_out.__getitem__)
    transcripts = list(evaluate([run], "Trying it on held-out dictations", progress))
    counts = pooled(each.score for each in transcripts)
    return HeldOutScore(
        counts.words,
        counts.errors,
        np.array([confidence for each in transcripts for confidence in each.confidences]),
        np.array([hit for each in transcripts for hit in each.hits], bool),
    )


def trial_of(minutes: float, held_out: HeldOutSet, before: HeldOutScore, after: HeldOutScore) -> Trial:
    return Trial(minutes, len(held_out), before.words, before.errors, after.errors)


def fitted(
    params: SpeakerParams,
    recognizer: Recognizer,
    voiced: bool,
    usual: HeldOutScore,
    held_out: HeldOutSet,
    progress: Progress = SILENT,
) -> SpeakerParams:
    """`params` with fitted weights and calibration. A weight moves only for more than luck would gain."""
    best, enough = usual, usual.errors - max(3.0, usual.errors**0.5)
    for model_weight, word_bonus in _STEPS if enough > 0 else ():
        tried = replace(params, model_weight=model_weight, word_bonus=word_bonus)
        score = held_out_score(Recognizer(recognizer.lexicon, tried, voiced=voiced), held_out, progress)
        if score.errors <= enough and score.beats(best):
            params, best = tried, score
    return replace(params, confidence_bias=_log_odds_shift(best))


def _log_odds_shift(score: HeldOutScore) -> float:
    """The shift of the confidences that fits the outcomes best, by Newton's method."""
    confidence, shift = score.confidences.clip(1e-4, 1 - 1e-4), 0.0
    for _ in range(10):
        chance = 1 / (1 + (1 - confidence) / confidence * np.exp(-shift))
        slope = np.sum(score.hits - chance) - _PRIOR_WORDS * shift
        shift += float(np.clip(slope / (np.sum(chance * (1 - chance)) + _PRIOR_WORDS), -0.5, 0.5))
    return round(shift, 2)
