"""Judges a way of drafting on held-out dictations, and fits the few numbers that only those can teach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.evaluation.dataset import EvalItem
from engine.progress import SILENT, Progress
from engine.recognition.config import SpeakerParams
from engine.recognition.recognizer import Recognizer
from engine.scoring.alignment import align
from engine.scoring.counts import literal_words
from engine.workspace.profiles import Trial

HeldOutSet = Sequence[tuple[EvalItem, Emissions]]

_STEPS = ((0.12, 0.0), (-0.12, 0.0), (0.0, 1.0), (0.0, -1.0))  # Of the model's weight and the word bonus.
_PRIOR_WORDS = 6.0  # The shipped calibration weighs as much as about this many wrong words.


@dataclass(frozen=True)
class HeldOutScore:
    words: int
    errors: int
    confidence: np.ndarray
    right: np.ndarray

    def beats(self, other: "HeldOutScore") -> bool:
        """With fewer errors, or with as many and a confidence that tells right from wrong better."""
        return (self.errors, self._doubt) < (other.errors, other._doubt)

    @property
    def _doubt(self) -> float:
        return float(np.sum(np.abs(self.right - self.confidence)))


def score(recognizer: Recognizer, held_out: HeldOutSet, progress: Progress = SILENT) -> HeldOutScore:
    words, errors, confidence, right = 0, 0, [], []
    for done, (item, emissions) in enumerate(held_out):
        progress.update("Trying it on held-out dictations", done, len(held_out))
        said, drafted = literal_words(item.truth), recognizer.draft(emissions).words
        words += len(said)
        for at, written in align(said, [word.text for word in drafted]):
            hit = at is not None and written is not None and said[at] == drafted[written].text
            errors += not hit
            if written is not None:
                confidence.append(drafted[written].confidence)
                right.append(hit)
    return HeldOutScore(words, errors, np.array(confidence), np.array(right, bool))


def trial_of(minutes: float, held_out: HeldOutSet, before: HeldOutScore, after: HeldOutScore) -> Trial:
    return Trial(minutes, len(held_out), before.words, before.errors, after.errors)


def fitted(
    habits: SpeakerParams,
    recognizer: Recognizer,
    usual: HeldOutScore,
    held_out: HeldOutSet,
    progress: Progress = SILENT,
) -> SpeakerParams:
    """With the search's weights and the calibration. A weight moves only for more than luck would gain."""
    best, enough = usual, usual.errors - max(3.0, usual.errors**0.5)
    for model_weight, word_bonus in _STEPS if enough > 0 else ():
        tried = replace(habits, model_weight=model_weight, word_bonus=word_bonus)
        result = score(Recognizer(recognizer.lexicon, tried), held_out, progress)
        if result.errors <= enough and result.beats(best):
            habits, best = tried, result
    return replace(habits, sureness=_leaning(best))


def _leaning(result: HeldOutScore) -> float:
    """The shift of the log odds that fits best, by Newton's method."""
    confidence, shift = result.confidence.clip(1e-4, 1 - 1e-4), 0.0
    for _ in range(10):
        chance = 1 / (1 + (1 - confidence) / confidence * np.exp(-shift))
        slope = np.sum(result.right - chance) - _PRIOR_WORDS * shift
        shift += float(np.clip(slope / (np.sum(chance * (1 - chance)) + _PRIOR_WORDS), -0.5, 0.5))
    return round(shift, 2)
