"""Judges a way of drafting on held-out dictations, and fits the few numbers that only those can teach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.comparison.cases import Case
from engine.progress import SILENT, Progress
from engine.recognition.drafter import Drafter
from engine.recognition.habits import Habits
from engine.scoring.alignment import align
from engine.scoring.words import literal_words
from engine.workspace.profiles import Trial

Exam = Sequence[tuple[Case, Emissions]]

_STEPS = ((0.12, 0.0), (-0.12, 0.0), (0.0, 1.0), (0.0, -1.0))  # Of the model's weight and the word bonus.
_PRIOR_WORDS = 6.0  # The shipped calibration weighs as much as about this many wrong words.


@dataclass(frozen=True)
class Score:
    words: int
    errors: int
    confidence: np.ndarray
    right: np.ndarray

    def beats(self, other: "Score") -> bool:
        """With fewer errors, or with as many and a confidence that tells right from wrong better."""
        return (self.errors, self._doubt) < (other.errors, other._doubt)

    @property
    def _doubt(self) -> float:
        return float(np.sum(np.abs(self.right - self.confidence)))


def score(drafter: Drafter, exam: Exam, progress: Progress = SILENT) -> Score:
    words, errors, confidence, right = 0, 0, [], []
    for done, (case, emissions) in enumerate(exam):
        progress.update("Trying it on held-out dictations", done, len(exam))
        said, drafted = literal_words(case.truth), drafter.draft(emissions).words
        words += len(said)
        for at, written in align(said, [word.text for word in drafted]):
            hit = at is not None and written is not None and said[at] == drafted[written].text
            errors += not hit
            if written is not None:
                confidence.append(drafted[written].confidence)
                right.append(hit)
    return Score(words, errors, np.array(confidence), np.array(right, bool))


def trial_of(minutes: float, exam: Exam, before: Score, after: Score) -> Trial:
    return Trial(minutes, len(exam), before.words, before.errors, after.errors)


def fitted(habits: Habits, drafter: Drafter, usual: Score, exam: Exam, progress: Progress = SILENT) -> Habits:
    """With the search's weights and the calibration. A weight moves only for more than luck would gain."""
    best, enough = usual, usual.errors - max(3.0, usual.errors**0.5)
    for model_weight, word_bonus in _STEPS if enough > 0 else ():
        tried = replace(habits, model_weight=model_weight, word_bonus=word_bonus)
        result = score(Drafter(drafter.lexicon, tried), exam, progress)
        if result.errors <= enough and result.beats(best):
            habits, best = tried, result
    return replace(habits, sureness=_leaning(best))


def _leaning(result: Score) -> float:
    """The shift of the log odds that fits best, by Newton's method."""
    confidence, shift = result.confidence.clip(1e-4, 1 - 1e-4), 0.0
    for _ in range(10):
        chance = 1 / (1 + (1 - confidence) / confidence * np.exp(-shift))
        slope = np.sum(result.right - chance) - _PRIOR_WORDS * shift
        shift += float(np.clip(slope / (np.sum(chance * (1 - chance)) + _PRIOR_WORDS), -0.5, 0.5))
    return round(shift, 2)
