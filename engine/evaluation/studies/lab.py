"""What every study works with: held-out dictations, training text, and trials of models on them."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate

from engine.acoustic.config import AcousticConfig
from engine.acoustic.emissions import Emissions
from engine.evaluation.dataset import load_items
from engine.evaluation.scoring import Decoder, EvalRun, Transcript, evaluate, in_seconds, words_decoder
from engine.evaluation.studies.texts import MOST_CHARACTERS, Copies, StudyText, shuffled, truth_of, words_in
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
from engine.recognition.recognizer import Recognizer, recognizer_of
from engine.scoring.counts import Counts, literal_words
from engine.text.wording import counted
from engine.workspace.evaluations import EvalItem
from engine.workspace.reports import newest_reports
from engine.workspace.store import Workspace

TRIGRAM = Recipe(3)
MINUTES_A_DOCTOR = 30  # As much as the first paper had of each talker.
FEWEST_DICTATIONS, FEWEST_TRAINING_WORDS = 6, 5_000

DRAFTED = (
    "Each model is trained for the study and decodes at the drafting beam, with the general word lists "
    "behind it but no starter model or office words."
)


class TooFew(Exception):
    """The data are too few for a study. The message says what it lacks."""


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
            *["A model only rescores an n-best list, so beams and word lists play no part."] * self.rescores,
        ]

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
        self, by: LanguageModel | Recognizer, items: Sequence[EvalItem] = (), _: bool = False
    ) -> Scores:
        """One step, on all the items unless some are given."""
        if isinstance(by, LanguageModel) and self.rescores:
            return self.score_decoder(partial(_rescoring_decoder, by), items)
        recognizer = by if isinstance(by, Recognizer) else alone(by)
        return self.score_decoder(partial(words_decoder, recognizer), items)

    def score_decoder(self, make_decoder: partial[Decoder], items: Sequence[EvalItem] = ()) -> Scores:
        items, emissions, transcripts = items or self.items, self.emissions, {}
        run = EvalRun(make_decoder, items, lambda item: emissions[item.id])
        for item, transcript in zip(items, evaluate([run]), strict=True):
            transcripts[item.id] = transcript
            self.tick(len(transcripts) / len(items))
        self._done += 1
        return Scores(transcripts)

    def trial(self, recipe: Recipe = TRIGRAM, texts: Sequence[StudyText] | None = None) -> ModelTrial:
        """Of all the reports unless `texts` are given. Studies that run together share their trials."""
        texts = self.texts if texts is None else texts
        if (key := (recipe, hash(tuple(texts)))) in self._trials:
            self._done += 1
        else:
            began = time.process_time()
            model = self.train(texts, recipe)
            costs = words_in(texts), model.size / 1e6, time.process_time() - began
            fit, fits = self.fit(model, self.items), self.fits(model)
            self._trials[key] = ModelTrial(self.score(model), fit, fits, *costs)
        return self._trials[key]


def alone(model: LanguageModel) -> Recognizer:
    """The starter model would blunt the differences that the studies look for."""
    return recognizer_of([model], starter=False)


def _rescoring_decoder(model: LanguageModel) -> Decoder:
    rescorer = Rescorer.of(model)
    return lambda emissions: in_seconds(rescorer.words(emissions), emissions)


def joined(parts: Sequence[Scores]) -> Scores:
    return Scores({number: each for part in parts for number, each in part.transcripts.items()})


def _held_out(items: list[EvalItem], reports: int) -> list[EvalItem]:
    """A doctor's latest dictations. At least half of their reports remain to train on."""
    latest = items[::-1][: (max(reports, len(items)) + 1) // 2]
    later_seconds = accumulate((item.duration for item in latest), initial=0.0)
    pairs = zip(latest, later_seconds, strict=False)
    return [item for item, seconds in pairs if seconds < 60 * MINUTES_A_DOCTOR][::-1]
