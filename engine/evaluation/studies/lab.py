"""What every study works with: held-out dictations, training text, and trials of models on them."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate

from engine.acoustic.config import AcousticConfig
from engine.acoustic.emissions import Emissions
from engine.evaluation.dataset import load_items
from engine.evaluation.scoring import Decoder, EvalRun, Transcript, evaluate, in_turns
from engine.evaluation.studies.texts import MOST_CHARACTERS, Copies, StudyText, shuffled, truth_of, words_in
from engine.jobs.threads import Threads
from engine.lm import measures
from engine.lm.measures import Measures
from engine.lm.model import LanguageModel
from engine.lm.recipe import Recipe
from engine.lm.texts import TextForm, TrainingText
from engine.lm.training import train_documents
from engine.office.emissions import EmissionStore
from engine.office.models.choice import choice_in_effect, named_source, speech_source
from engine.progress import SILENT, Progress
from engine.recognition.n_best import Rescorer
from engine.recognition.recognizer import Recognizer, recognizer_of, share_work
from engine.scoring.counts import Counts, literal_words
from engine.text.wording import counted
from engine.workspace.evaluations import EvalItem
from engine.workspace.reports import newest_reports
from engine.workspace.store import Workspace

TRIGRAM = Recipe(3)
MINUTES_A_DOCTOR = 30  # As much as the first paper had of each talker.
FEWEST_DICTATIONS, FEWEST_TRAINING_WORDS = 6, 5_000


IMPORT_REPORTS = "bring in more of the office's old reports with “Import finished reports”."
BARE = (
    "Each model is trained for the study, and not kept. A 3-word model, or 3-gram, weighs phrases of up to 3 "
    "words. The general word lists stand behind it, but not the starter model or the office's words, which "
    "would hide the differences. So drafts in the editor are more accurate."
)


class TooFew(Exception):
    """The data are too few for a study. The message says what it lacks, and `next_step` how to get it."""

    def __init__(self, lack: str, next_step: str = IMPORT_REPORTS) -> None:
        super().__init__(lack)
        self.next_step = next_step


@dataclass(frozen=True)
class Scores:
    """One decoder's transcripts, by dictation id."""

    transcripts: dict[int, Transcript]

    @property
    def seconds(self) -> float:
        """Of the processor, for all of them."""
        return sum(transcript.score.seconds for transcript in self.transcripts.values())

    def of(self, items: Iterable[EvalItem] | None = None) -> list[Counts]:
        numbers = self.transcripts if items is None else (item.id for item in items)
        return [self.transcripts[number].score.counts for number in numbers]

    def total(self, items: Iterable[EvalItem] | None = None) -> Counts:
        return sum(self.of(items), Counts())


@dataclass(frozen=True)
class ModelTrial:
    """All that is kept of a model that was scored on every dictation."""

    scores: Scores
    fit: Measures
    fits: dict[str, Measures]  # By doctor.
    training_words: int
    megabytes: float
    training_seconds: float

    @property
    def wer(self) -> float | None:
        return self.scores.total().wer


class Lab:
    """The held-out dictations and the training text of some doctors, with the progress of a study.

    The speech model is each doctor's default, unless `acoustic` names another.
    """

    def __init__(
        self,
        workspace: Workspace,
        doctors: Sequence[str],
        progress: Progress = SILENT,
        acoustic: str | None = None,
    ) -> None:
        self.workspace, self.progress = workspace, progress
        latest = {
            doctor: _held_out(items, workspace.reports.count(doctor))
            for doctor, items in load_items(workspace, doctors).items()
        }
        self.doctors = {doctor: items for doctor, items in latest.items() if items}
        named = named_source(workspace, acoustic, progress) if acoustic else None
        self.speech_models = {
            doctor: AcousticConfig(source=source).in_full()
            for doctor in self.doctors
            for source in [named or speech_source(workspace, choice_in_effect(workspace, None, doctor))]
        }
        self.items = [item for items in self.doctors.values() for item in items]
        self.said = {item.id: literal_words(item.truth) for item in self.items}
        self.reports = newest_reports(workspace.database, MOST_CHARACTERS)
        self._trials: dict[tuple[Recipe, int], ModelTrial] = {}
        self._stage, self._steps, self._done = "", 0, 0

    def begin(self, stage: str, steps: int) -> None:
        """A step is one pass over some dictations."""
        _ = self.emissions  # Loading has a stage of its own.
        self._stage, self._steps, self._done = stage, steps, 0

    def tick(self, steps: float = 0.0) -> None:
        self.progress.update(self._stage, min(self._done + steps, self._steps), self._steps)

    def check_size(self) -> None:
        if len(self.items) < FEWEST_DICTATIONS:
            raise TooFew(
                f"a study needs {FEWEST_DICTATIONS} dictations with a truth file, and as many other reports "
                f"by the same doctors to train on. There are {len(self.items)}",
                "finish more dictations, or import recordings with their truth files.",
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
        """Every report but those of the scored dictations, shuffled."""
        texts = []
        for done, report in enumerate(self.reports):
            self.progress.update("Reading the reports", done, len(self.reports))
            if report.dictation_id not in self.said:
                text = StudyText.of(TrainingText(report.text), report.doctor, report.written_on)
                texts += [text] if text.words and text not in self.copies else []
        return shuffled(texts)

    @cached_property
    def emissions(self) -> dict[int, Emissions]:
        store, found = EmissionStore(self.workspace), {}
        for done, item in enumerate(self.items):
            self.progress.update("Loading the dictations", done, len(self.items))
            found[item.id] = store.get(item, self.speech_models[item.doctor], self.progress)
        return found

    @property
    def rescores(self) -> bool:
        """Whether all the dictations have n-best lists in place of a search."""
        return all(emissions.n_best for emissions in self.emissions.values())

    def notes(self) -> list[str]:
        others = sorted({config.source.name for config in self.speech_models.values() if config.source})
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
            *(f"Heard by the speech model {name}." for name in others),
            *[self._method()] * (not self.rescores),
            *["A model only rescores an n-best list, so beams and word lists play no part."] * self.rescores,
        ]

    def _method(self) -> str:
        twice = sum(emissions.encodings is not None for emissions in self.emissions.values())
        passes = f"the second pass on {twice:,} of the {len(self.items):,}" if twice else "no second pass"
        return f"The dictations were decoded as drafts are, at the drafting beam, with {passes}."

    def train(self, texts: Iterable[StudyText], recipe: Recipe = TRIGRAM) -> LanguageModel:
        self.tick()
        return train_documents(
            [TrainingText("".join(text.spoken for text in texts), TextForm.TOKENS)], recipe
        )

    def fit(self, model: LanguageModel, items: Iterable[EvalItem]) -> Measures:
        return measures.evaluate(model, map(truth_of, items))

    def fits(self, model: LanguageModel) -> dict[str, Measures]:
        return {doctor: self.fit(model, items) for doctor, items in self.doctors.items()}

    def score(
        self, each_of: Sequence[LanguageModel | Recognizer], items: Sequence[EvalItem] = ()
    ) -> list[Scores]:
        """A step each, on all the items unless some are given."""
        if not each_of:
            return []
        drafters = list(map(self._drafter, each_of))
        share_work(each for each in drafters if isinstance(each, Recognizer))
        searches = [each.words_by_segment for each in drafters]
        items = items or self.items
        calls = ((self.emissions[item.id], item.truth, searches) for item in items)
        found = [Scores({}) for _ in searches]
        for done, (item, own) in enumerate(zip(items, Threads().map(in_turns, calls), strict=True), 1):
            for scores, transcript in zip(found, own, strict=True):
                scores.transcripts[item.id] = transcript
            self.tick(len(searches) * done / len(items))
        self._done += len(searches)
        return found

    def _drafter(self, by: LanguageModel | Recognizer) -> Recognizer | Rescorer:
        self.tick()
        if isinstance(by, Recognizer):
            return by
        return Rescorer.of(by) if self.rescores else alone(by)

    def score_decoder(self, make_decoder: partial[Decoder]) -> Scores:
        """One step."""
        emissions, transcripts = self.emissions, {}
        run = EvalRun(make_decoder, self.items, lambda item: emissions[item.id])
        for item, transcript in zip(self.items, evaluate([run]), strict=True):
            transcripts[item.id] = transcript
            self.tick(len(transcripts) / len(self.items))
        self._done += 1
        return Scores(transcripts)

    def trial(self) -> ModelTrial:
        """The trigram of all the reports."""
        return self.trials([(TRIGRAM, self.texts)])[0]

    def trials(self, wanted: Sequence[tuple[Recipe, Sequence[StudyText]]]) -> list[ModelTrial]:
        """Studies that run together share their trials."""
        keys = [(recipe, hash(tuple(texts))) for recipe, texts in wanted]
        new = {key: own for key, own in zip(keys, wanted, strict=True) if key not in self._trials}
        self._done += len(keys) - len(new)
        models, costs = [], []
        for recipe, texts in new.values():
            began = time.process_time()
            models.append(self.train(texts, recipe))
            costs.append((words_in(texts), models[-1].size / 1e6, time.process_time() - began))
        for key, model, scores, cost in zip(new, models, self.score(models), costs, strict=True):
            self._trials[key] = ModelTrial(scores, self.fit(model, self.items), self.fits(model), *cost)
        return [self._trials[key] for key in keys]


def alone(model: LanguageModel) -> Recognizer:
    """The starter model would blunt the differences that the studies look for."""
    return recognizer_of([model], starter=False)


def joined(parts: Sequence[Scores]) -> Scores:
    return Scores({number: each for part in parts for number, each in part.transcripts.items()})


def _held_out(items: list[EvalItem], reports: int) -> list[EvalItem]:
    """A doctor's latest dictations. At least half of their reports remain to train on."""
    latest = items[::-1][: (max(reports, len(items)) + 1) // 2]
    later_seconds = accumulate((item.duration for item in latest), initial=0.0)
    pairs = zip(latest, later_seconds, strict=False)
    return [item for item, seconds in pairs if seconds < 60 * MINUTES_A_DOCTOR][::-1]
