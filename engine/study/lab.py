"""What every study works with: held-out dictations, training text, and trials of models on them."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

from engine.acoustic.emissions import Emissions
from engine.comparison.cases import Case, Hearing, load_cases
from engine.lm.documents import Document, Form
from engine.lm.measures import Measures, evaluate
from engine.lm.model import Model
from engine.lm.parallel import THREADS
from engine.lm.recipe import Recipe
from engine.lm.training import train_documents
from engine.office.batch import counted
from engine.progress import SILENT, Progress
from engine.recognition.drafter import Drafter, drafter_of
from engine.scoring.alignment import count
from engine.scoring.counts import Counts
from engine.scoring.words import literal_words
from engine.search.greedy import Heard
from engine.study.texts import MOST_CHARACTERS, Copies, Text, shuffled, truth_of, words_in
from engine.workspace.archive import newest_reports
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

    def of(self, cases: Iterable[Case] | None = None) -> list[Counts]:
        return list(self.counts.values()) if cases is None else [self.counts[case.id] for case in cases]

    def total(self, cases: Iterable[Case] | None = None) -> Counts:
        return sum(self.of(cases), Counts())


@dataclass(frozen=True)
class Trial:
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
            doctor: _held_out(cases, workspace.reports.count(doctor))
            for doctor, cases in load_cases(workspace, doctors).items()
        }
        self.doctors = {doctor: cases for doctor, cases in latest.items() if cases}
        self.cases = [case for cases in self.doctors.values() for case in cases]
        self.said = {case.id: literal_words(case.truth) for case in self.cases}
        self.reports = newest_reports(workspace.database, MOST_CHARACTERS)
        self._trials: dict[tuple[Recipe, bool, int], Trial] = {}
        self._stage, self._steps, self._done = "", 0, 0

    def begin(self, stage: str, steps: int) -> None:
        """A step is one pass over some dictations."""
        _ = self.emissions  # Loading has a stage of its own.
        self._stage, self._steps, self._done = stage, steps, 0

    def tick(self, share_of_step: float = 0.0) -> None:
        self.progress.update(self._stage, min(self._done + share_of_step, self._steps), self._steps)

    def check_size(self) -> None:
        if len(self.cases) < FEWEST_DICTATIONS:
            raise TooFew(
                f"a study needs {FEWEST_DICTATIONS} dictations with a truth file, and as many other reports "
                f"by the same doctors to train on. There are {len(self.cases)}"
            )
        if (words := words_in(self.texts)) < FEWEST_TRAINING_WORDS:
            raise TooFew(
                f"a study needs {FEWEST_TRAINING_WORDS:,} words of reports beside those of the dictations "
                f"that it grades. There are {words:,}"
            )

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.cases)

    @cached_property
    def texts(self) -> list[Text]:
        """Every report but those of the graded dictations, shuffled."""
        texts = []
        for done, report in enumerate(self.reports):
            self.progress.update("Reading the reports", done, len(self.reports))
            if report.dictation_id not in self.said:
                text = Text.of(Document(report.text), report.doctor, report.written_on)
                texts += [text] if text.words and text not in self.copies else []
        return shuffled(texts)

    @cached_property
    def emissions(self) -> dict[int, Emissions]:
        hearing, found = Hearing(self.workspace), {}
        for done, case in enumerate(self.cases):
            self.progress.update("Loading the dictations", done, len(self.cases))
            found[case.id] = hearing.emissions(case, self.progress)
        return found

    def notes(self) -> list[str]:
        derived = sum(not case.verified for case in self.cases)
        minutes = sum(case.duration for case in self.cases) / 60
        return [
            f"Graded on the latest {counted(len(self.cases), 'dictation')} of "
            f"{counted(len(self.doctors), 'doctor')}: {minutes:,.0f} minutes, "
            f"{sum(map(len, self.said.values())):,} words. Fillers and spoken punctuation count.",
            f"Training text: {counted(len(self.texts), 'report')}, {words_in(self.texts):,} words. Left out "
            f"as a graded dictation's own or much like it: {len(self.reports) - len(self.texts):,}.",
            *[f"The truth of {counted(derived, 'dictation')} is derived, and leans toward its first draft."]
            * bool(derived),
        ]

    def train(self, texts: Iterable[Text], recipe: Recipe = TRIGRAM) -> Model:
        self.tick()
        return train_documents([Document("".join(text.spoken for text in texts), Form.TOKENS)], recipe)

    def fit(self, model: Model, cases: Iterable[Case]) -> Measures:
        return evaluate(model, map(truth_of, cases))

    def fits(self, model: Model) -> dict[str, Measures]:
        return {doctor: self.fit(model, cases) for doctor, cases in self.doctors.items()}

    def each(
        self, work: Callable[[Emissions], Outcome], cases: Sequence[Case]
    ) -> list[tuple[Outcome, float]]:
        """One step. Gives what came of each dictation, with the processor time that it took."""
        emissions, outcomes = self.emissions, []

        def timed(case: Case) -> tuple[Outcome, float]:
            began = time.thread_time()
            return work(emissions[case.id]), time.thread_time() - began

        pool = ThreadPoolExecutor(THREADS)
        try:
            for outcome in pool.map(timed, cases):
                outcomes.append(outcome)
                self.tick(len(outcomes) / len(cases))
        finally:
            pool.shutdown(cancel_futures=True)
        self._done += 1
        return outcomes

    def scored(self, cases: Sequence[Case], drafts: Sequence[tuple[list[Heard], float]]) -> Grades:
        words = {
            case.id: literal_words(" ".join(word.text for word in heard))
            for case, (heard, _) in zip(cases, drafts, strict=True)
        }
        counts = {number: count(self.said[number], draft) for number, draft in words.items()}
        return Grades(words, counts, sum(seconds for _, seconds in drafts))

    def grade(self, by: Model | Drafter, cases: Sequence[Case] = (), screening: bool = True) -> Grades:
        drafter, cases = by if isinstance(by, Drafter) else alone(by), cases or self.cases
        return self.scored(cases, self.each(lambda emissions: drafter.words(emissions, screening), cases))

    def trial(
        self, recipe: Recipe = TRIGRAM, texts: Sequence[Text] | None = None, screening: bool = True
    ) -> Trial:
        """Of all the reports unless `texts` are given. Studies that run together share their trials."""
        texts = self.texts if texts is None else texts
        if (key := (recipe, screening, hash(tuple(texts)))) in self._trials:
            self._done += 1
        else:
            began = time.process_time()
            model = self.train(texts, recipe)
            costs = words_in(texts), model.size / 1e6, time.process_time() - began
            fit, fits = self.fit(model, self.cases), self.fits(model)
            self._trials[key] = Trial(self.grade(model, screening=screening), fit, fits, *costs)
        return self._trials[key]


def alone(model: Model) -> Drafter:
    """The starter model would blunt the differences that the studies look for."""
    return drafter_of([model], starter=False)


def joined(parts: Sequence[Grades]) -> Grades:
    return Grades(
        {number: draft for part in parts for number, draft in part.drafts.items()},
        {number: counts for part in parts for number, counts in part.counts.items()},
        sum(part.seconds for part in parts),
    )


def _held_out(cases: list[Case], reports: int) -> list[Case]:
    """A doctor's latest dictations. At least half of their reports remain to train on."""
    latest = cases[::-1][: (max(reports, len(cases)) + 1) // 2]
    later_seconds = accumulate((case.duration for case in latest), initial=0.0)
    pairs = zip(latest, later_seconds, strict=False)
    return [case for case, seconds in pairs if seconds < 60 * MINUTES_A_DOCTOR][::-1]
