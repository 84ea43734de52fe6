"""Scores a recognizer on held-out dictations, and fits the few numbers that only those can teach."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.evaluation.pooling import Measured, expected_gains
from engine.evaluation.scoring import EvalRun, draft_decoder, evaluate
from engine.evaluation.statistics import measured
from engine.office.models.choice import NO_MODEL, STARTER, ModelChoice, choice_in_effect
from engine.progress import SILENT, Progress
from engine.recognition.config import SpeakerParams
from engine.recognition.recognizer import Recognizer
from engine.scoring.counts import Counts
from engine.workspace.evaluations import EvalItem
from engine.workspace.profiles import Trial
from engine.workspace.store import Workspace

HeldOutSet = Mapping[EvalItem, Emissions]
Folds = Sequence[tuple[Recognizer, HeldOutSet]]  # Each recognizer has learned nothing from its set.

# Over the whole office. One or two dictations say nothing of how the next will go.
LEAST_WORDS = 600
_STEPS = ((0.12, 0.0), (-0.12, 0.0), (0.0, 1.0), (0.0, -1.0))  # Of the model's weight and the word bonus.
_PRIOR_WORDS = 6.0  # The shipped calibration weighs as much as about this many wrong words.


@dataclass(frozen=True)
class HeldOutScore:
    """A recognizer's errors on a held-out set, with each written word's confidence and outcome."""

    counts: list[Counts]  # For each dictation.
    confidences: np.ndarray
    hits: np.ndarray

    @property
    def errors(self) -> int:
        return sum(each.errors for each in self.counts)


def base_choice(workspace: Workspace, model: str | None = None, doctor: str | None = None) -> ModelChoice:
    """A profile is always for the built-in speech model, with at least the starter model."""
    language_model = choice_in_effect(workspace, model, doctor).language_model
    return ModelChoice(STARTER if language_model == NO_MODEL else language_model)


def held_out_score(folds: Folds, progress: Progress = SILENT) -> HeldOutScore:
    runs = [EvalRun(partial(draft_decoder, by), list(own), own.__getitem__) for by, own in folds]
    transcripts = list(evaluate(runs, "Trying it on held-out dictations", progress))
    return HeldOutScore(
        [each.score.counts for each in transcripts],
        np.array([confidence for each in transcripts for confidence in each.confidences]),
        np.array([hit for each in transcripts for hit in each.hits], bool),
    )


def trial_of(minutes: float, before: HeldOutScore, after: HeldOutScore, others: int = 0) -> Trial:
    found = measured(after.counts, before.counts)
    return Trial(
        minutes, len(before.counts), found.words, before.errors, after.errors, found.variance, others
    )


def result_of(trial: Trial) -> Measured:
    return Measured(trial.before - trial.after, trial.variance, trial.words)


def helps(trial: Trial, others: Sequence[Measured], usual_gain: float = 0.0) -> bool:
    """By the rule that chooses models: whether a gain is expected, given what it did for `others` too."""
    results = [result_of(trial), *others]
    if sum(each.words for each in results) < LEAST_WORDS or sum(each.saved for each in results) <= 0:
        return False
    expected = expected_gains(dict(enumerate(results)), usual_gain)
    if not usual_gain:
        return expected[0].helps
    # Like the office's model, what surely helps the office has only to be expected to help this doctor.
    return expected[0].gains and 2 * sum(each.helps for each in expected.values()) >= len(results)


def fitted(folds: Folds, voiced: bool, usual: HeldOutScore, progress: Progress = SILENT) -> SpeakerParams:
    """The weights and the calibration. A weight moves only for more than luck would gain."""
    params, best, enough = SpeakerParams(), usual, usual.errors - max(3.0, usual.errors**0.5)
    for model_weight, word_bonus in _STEPS if enough > 0 else ():
        step = partial(replace, model_weight=model_weight, word_bonus=word_bonus)
        tried = [(Recognizer(by.lexicon, step(by.speaker), voiced=voiced), own) for by, own in folds]
        score = held_out_score(tried, progress)
        if score.errors <= enough and score.errors < best.errors:
            params, best = step(params), score
    return replace(params, confidence_bias=_log_odds_shift(best))


def _log_odds_shift(score: HeldOutScore) -> float:
    """The shift of the confidences that fits the outcomes best, by Newton's method."""
    confidence, shift = score.confidences.clip(1e-4, 1 - 1e-4), 0.0
    for _ in range(10):
        chance = 1 / (1 + (1 - confidence) / confidence * np.exp(-shift))
        slope = np.sum(score.hits - chance) - _PRIOR_WORDS * shift
        shift += float(np.clip(slope / (np.sum(chance * (1 - chance)) + _PRIOR_WORDS), -0.5, 0.5))
    return round(shift, 2)
