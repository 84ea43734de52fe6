"""What every study works with: held-out dictations, training text, and trials of models on them."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

from engine.acoustic.emissions import Emissions
from engine.evaluation.dataset import EvalItem, Hearing, load_items
from engine.evaluation.studies.texts import MOST_CHARACTERS, Copies, StudyText, shuffled, truth_of, words_in
from engine.lm.measures import Measures, evaluate
from engine.lm.model import LanguageModel
from engine.lm.parallel import THREADS
from engine.lm.recipe import Recipe
from engine.lm.texts import TextForm, TrainingText
from engine.lm.training import train_documents
from engine.office.importing.batch import counted
from engine.progress import SILENT, Progress
from engine.recognition.recognizer import Recognizer, recognizer_of
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.search.greedy import FrameWord
from engine.workspace.reports import newest_reports
from engine.workspace.store import Workspace

Outcome = TypeVar("Outcome")

TRIGRAM = Recipe(3)
MINUTES_A_DOCTOR = 30  # As much as the first paper had of each talker.
FEWEST_DICTATIONS, FEWEST_TRAINING_WORDS = 6, 5_000

_METHOD = (
    "Each model is trained for the study and decodes at the {} beam, with the general word lists behind it "
    "but no starter model or office words."
)
DRAFTED = _METHOD.format("drafting")
SCREENED = _METHOD.format("screening") + " Drafts in the editor are more accurate."


class TooFew(Exception):
    """Says what a study lacks."""


@dataclass(frozen=True)
class Grades:
    """By dictation id."""

    drafts: dict[int, list[str]]
    counts: dict[int, Counts]
    seconds: float  # Of the processor, for all of them.

    def of(self, items: Iterable[EvalItem] | None = None) -> list[Counts]:
        return list(self.counts.values()) if items is None else [self.counts[item.id] for item in items]

    def total(self, items: Iterable[EvalItem] | None = None) -> Counts:
        return sum(self.of(items), Counts())


@dataclass(frozen=True)
class ModelTrial:
    """All that is kept of a model that was graded on every dictation."""

    grades: Grades
    fit: Measures
    fits: dict[str, Measures]  # By doctor.
    training_words: int
    megabytes: float
    training_seconds: float

    @property
    def wer(self) -> float | None:
        return self.grades.total().wer


class Lab:
    def __init__(self, workspace: Workspace, doctors: Sequence[str], progress: Progress = SILENT) -> None:
        self.workspace, self.progress = workspace, progress
        latest = {
            doctor: _held_out(items, workspace.reports.count(doctor))
            for doctor, items in load_items(workspace, doctors).items()
        }
        self.doctors = {doctor: items for doctor, items in latest.items() if items}
        self.items = [item for items in self.doctors.values() for item in items]
        self.said = {item.id: literal_words(item.truth) for item in self.items}
        self.reports = newest_reports(workspace.database, MOST_CHARACTERS)
        self._trials: dict[tuple[Recipe, bool, int], ModelTrial] = {}
        self._stage, self._steps, self._done = "", 0, 0

    def begin(self, stage: str, steps: int) -> None:
        """A step is one pass over some dictations."""
        _ = self.emissions  # Loading has a stage of its own.
        self._stage, self._steps, self._done = stage, steps, 0

    def tick(self, share_of_step: float = 0.0) -> None:
        self.progress.update(self._stage, min(self._done + share_of_step, self._steps), self._steps)

    def check_size(self) -> None:
        if len(self.items) < FEWEST_DICTATIONS:
            raise TooFew(
                f"a study needs {FEWEST_DICTATIONS} dictations with a truth file, and as many other reports "
                f"by the same doctors to train on. There are {len(self.items)}"
            )
        if (words := words_in(self.texts)) < FEWEST_TRAINING_WORDS:
            raise TooFew(
                f"a study needs {FEWEST_TRAINING_WORDS:,} words of reports beside those of the dictations "
                f"that it grades. There are {words:,}"
            )

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.items)

    @cached_property
    def texts(self) -> list[StudyText]:
        """Every report but those of the graded dictations, shuffled."""
        texts = []
        for done, report in enumerate(self.reports):
            self.progress.update("Reading the reports", done, len(self.reports))
            if report.dictation_id not in self.said:
                text = StudyText.of(TrainingText(report.text), report.doctor, report.written_on)
                texts += [text] if text.words and text not in self.copies else []
        return shuffled(texts)

    @cached_property
    def emissions(self) -> dict[int, Emissions]:
        hearing, found = Hearing(self.workspace), {}
        for done, item in enumerate(self.items):
            self.progress.update("Loading the dictations", done, len(self.items))
            found[item.id] = hearing.emissions(item, self.progress)
        return found

    def notes(self) -> list[str]:
        derived = sum(not item.verified for item in self.items)
        minutes = sum(item.duration for item in self.items) / 60
        return [
            f"Graded on the latest {counted(len(self.items), 'dictation')} of "
            f"{counted(len(self.doctors), 'doctor')}: {minutes:,.0f} minutes, "
            f"{sum(map(len, self.said.values())):,} words. Fillers and spoken punctuation count.",
            f"Training text: {counted(len(self.texts), 'report')}, {words_in(self.texts):,} words. Left out "
            f"as a graded dictation's own or much like it: {len(self.reports) - len(self.texts):,}.",
            *[f"The truth of {counted(derived, 'dictation')} is derived, and leans toward its first draft."]
            * bool(derived),
        ]

    def train(self, texts: Iterable[StudyText], recipe: Recipe = TRIGRAM) -> LanguageModel:
        self.tick()
        return train_documents(
            [TrainingText("".join(text.spoken for text in texts), TextForm.TOKENS)], recipe
        )

    def fit(self, model: LanguageModel, items: Iterable[EvalItem]) -> Measures:
        return evaluate(model, map(truth_of, items))

    def fits(self, model: LanguageModel) -> dict[str, Measures]:
        return {doctor: self.fit(model, items) for doctor, items in self.doctors.items()}

    def each(
        self, work: Callable[[Emissions], Outcome], items: Sequence[EvalItem]
    ) -> list[tuple[Outcome, float]]:
        """One step. Gives what came of each dictation, with the processor time that it took."""
        emissions, outcomes = self.emissions, []

        def timed(item: EvalItem) -> tuple[Outcome, float]:
            began = time.thread_time()
            return work(emissions[item.id]), time.thread_time() - began

        pool = ThreadPoolExecutor(THREADS)
        try:
            for outcome in pool.map(timed, items):
                outcomes.append(outcome)
                self.tick(len(outcomes) / len(items))
        finally:
            pool.shutdown(cancel_futures=True)
        self._done += 1
        return outcomes

    def scored(self, items: Sequence[EvalItem], drafts: Sequence[tuple[list[FrameWord], float]]) -> Grades:
        words = {
            item.id: literal_words(" ".join(word.text for word in heard))
            for item, (heard, _) in zip(items, drafts, strict=True)
        }
        counts = {number: count(self.said[number], draft) for number, draft in words.items()}
        return Grades(words, counts, sum(seconds for _, seconds in drafts))

    def grade(
        self, by: LanguageModel | Recognizer, items: Sequence[EvalItem] = (), screening: bool = True
    ) -> Grades:
        recognizer, items = by if isinstance(by, Recognizer) else alone(by), items or self.items
        return self.scored(items, self.each(lambda emissions: recognizer.words(emissions, screening), items))

    def trial(
        self, recipe: Recipe = TRIGRAM, texts: Sequence[StudyText] | None = None, screening: bool = True
    ) -> ModelTrial:
        """Of all the reports unless `texts` are given. Studies that run together share their trials."""
        texts = self.texts if texts is None else texts
        if (key := (recipe, screening, hash(tuple(texts)))) in self._trials:
            self._done += 1
        else:
            began = time.process_time()
            model = self.train(texts, recipe)
            costs = words_in(texts), model.size / 1e6, time.process_time() - began
            fit, fits = self.fit(model, self.items), self.fits(model)
            self._trials[key] = ModelTrial(self.grade(model, screening=screening), fit, fits, *costs)
        return self._trials[key]


def alone(model: LanguageModel) -> Recognizer:
    """The starter model would blunt the differences that the studies look for."""
    return recognizer_of([model], starter=False)


def joined(parts: Sequence[Grades]) -> Grades:
    return Grades(
        {number: draft for part in parts for number, draft in part.drafts.items()},
        {number: counts for part in parts for number, counts in part.counts.items()},
        sum(part.seconds for part in parts),
    )


def _held_out(items: list[EvalItem], reports: int) -> list[EvalItem]:
    """A doctor's latest dictations. At least half of their reports remain to train on."""
    latest = items[::-1][: (max(reports, len(items)) + 1) // 2]
    later_seconds = accumulate((item.duration for item in latest), initial=0.0)
    pairs = zip(latest, later_seconds, strict=False)
    return [item for item, seconds in pairs if seconds < 60 * MINUTES_A_DOCTOR][::-1]
