"""Each setup's transcript of each dictation, computed once and kept in the workspace."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from engine.acoustic.config import AcousticConfig
from engine.acoustic.emissions import Emissions
from engine.draft import Term
from engine.evaluation.comparison.cross_validation import DeferredModel, Setup
from engine.evaluation.comparison.outcome import TextFit
from engine.evaluation.dataset import key_of
from engine.evaluation.scoring import Transcript, in_turns
from engine.jobs.threads import Threads
from engine.jobs.workers import HERE, Workers
from engine.lm.corpus import gather_documents
from engine.lm.measures import evaluate_text
from engine.lm.model import LanguageModel
from engine.lm.texts import TextForm, TrainingText
from engine.office.emissions import EmissionStore
from engine.progress import SILENT, Progress, Staged
from engine.recognition.config import SpeakerParams
from engine.recognition.recognizer import Recognizer, recognizer_of, share_work
from engine.workspace.evaluations import EvalItem
from engine.workspace.store import Workspace

_KEPT_AT_A_TIME = 25
_TOGETHER = 12  # The most models that are in memory for one dictation.


@dataclass(frozen=True)
class Grade:
    """A transcript, and how well the language model predicts its truth."""

    transcript: Transcript
    fit: list[Any] | None  # The tokens, their log probability, the words, the unknown ones, the hit rates.

    def to_bytes(self) -> bytes:
        return json.dumps(self.fit).encode() + b"\n" + self.transcript.to_bytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Grade":
        fit, _, transcript = stored.partition(b"\n")
        return cls(Transcript.from_bytes(transcript), json.loads(fit))


@dataclass
class _Drafter:
    """A setup with its models made. A lexicon is too large to travel, so it is built where it is used."""

    plain: bool
    models: list[LanguageModel | None]
    starter: bool
    terms: tuple[Term, ...]
    speaker: SpeakerParams
    voiced: bool

    @cached_property
    def recognizer(self) -> Recognizer:
        if self.plain:
            return Recognizer(None)
        models = list(filter(None, self.models))
        return recognizer_of(models, self.terms, self.starter, self.speaker, self.voiced)


class TranscriptStore:
    """Gives the stored grades and computes the others. `reused` and `computed` count them."""

    def __init__(self, workspace: Workspace, progress: Progress = SILENT, workers: Workers = HERE) -> None:
        self._evaluations, self._progress, self._workers = workspace.evaluations, progress, workers
        self._emissions = EmissionStore(workspace, workers)
        self._model = lru_cache(_TOGETHER + 1)(self._made)
        self._drafter = lru_cache(_TOGETHER)(self._ready)
        self.computed = self.reused = 0

    def get(self, wanted: Mapping[EvalItem, Sequence[Setup]], stage: str) -> dict[tuple[str, int], Grade]:
        """By the setup's name and the dictation."""
        keys: dict[str, dict[int, str]] = defaultdict(dict)
        for item, setups in wanted.items():
            for setup in setups:
                keys[setup.name][item.id] = key_of(setup.key, item.audio_fingerprint, item.truth)
        found = {
            (name, number): Grade.from_bytes(kept)
            for name, own in keys.items()
            for number, kept in self._evaluations.kept(_slot(name), own).items()
        }
        self.reused += len(found)
        missing = {
            item: [setup for setup in dict.fromkeys(setups) if (setup.name, item.id) not in found]
            for item, setups in wanted.items()
        }
        unkept = []
        try:
            for item, name, grade in self._graded(_batches(missing), stage):
                found[name, item.id] = grade
                self.computed += 1
                unkept.append((_slot(name), item, keys[name][item.id], grade.to_bytes()))
                if len(unkept) == _KEPT_AT_A_TIME:
                    self._evaluations.keep_all(unkept)
                    unkept.clear()
        finally:  # After a cancel too, so that the next run goes on from here.
            self._evaluations.keep_all(unkept)
        return found

    def _graded(
        self, batches: list[tuple[EvalItem, list[Setup]]], stage: str
    ) -> Iterator[tuple[EvalItem, str, Grade]]:
        for config in dict.fromkeys(setups[0].acoustic_config for _, setups in batches):
            distinct = {
                item.audio_fingerprint: item for item, by in batches if by[0].acoustic_config == config
            }
            self._listen(list(distinct.values()), config)
        calls = (
            (self._emissions.get(item, setups[0].acoustic_config), item.truth, *map(self._drafter, setups))
            for item, setups in batches
        )
        workers = self._workers if self._workers.remote else Threads()
        results = workers.map(_grades, calls, stage, len(batches), self._progress)
        for (item, setups), grades in zip(batches, results, strict=True):
            for setup, grade in zip(setups, grades, strict=True):
                yield item, setup.name, grade

    def _listen(self, items: list[EvalItem], config: AcousticConfig) -> None:
        """All at once, so that a cluster can compute the missing ones side by side."""
        prefix = "" if self._workers.remote else "Recording {:,} of {:,}: "  # A cluster counts them itself.
        progress = Staged(self._progress, prefix.format(1, len(items)))
        for following, _ in enumerate(self._emissions.each(items, config, progress), 2):
            progress.prefix = prefix.format(following, len(items))

    def _made(self, model: DeferredModel) -> LanguageModel | None:
        return model.make()

    def _ready(self, setup: Setup) -> Any:
        models, voiced = list(map(self._model, setup.models)), setup.acoustic_config.voice is not None
        drafter = _Drafter(not models, models, setup.starter, setup.terms, setup.speaker, voiced)
        if not self._workers.remote:
            _ = drafter.recognizer  # Once, before the threads ask for it.
        return self._workers.share(drafter)


def text_fit(grades: Sequence[Grade]) -> TextFit | None:
    if not (fits := [grade.fit for grade in grades if grade.fit]):
        return None
    tokens, log10, words, unknown, rates = zip(*fits, strict=True)
    hit_rates = []
    for of_order in zip(*rates, strict=False):
        known = [(rate, weight) for rate, weight in zip(of_order, tokens, strict=True) if rate is not None]
        total = sum(weight for _, weight in known)
        hit_rates.append(sum(rate * weight for rate, weight in known) / total if known else None)
    return TextFit(
        10 ** min(-sum(log10) / sum(tokens), 300), sum(unknown) / max(1, sum(words)), tuple(hit_rates)
    )


def _slot(name: str) -> str:
    return f"drafted by {name}"


def _batches(missing: Mapping[EvalItem, Sequence[Setup]]) -> list[tuple[EvalItem, list[Setup]]]:
    """Each dictation with the setups that share its emissions, in an order that makes each model once."""
    batches = []
    for item, setups in missing.items():
        by_sound = defaultdict(list)
        for setup in setups:
            by_sound[setup.acoustic_config].append(setup)
        for sound, same in enumerate(by_sound.values()):
            for first in range(0, len(same), _TOGETHER):
                some = same[first : first + _TOGETHER]
                fold = max((model.fold for setup in some for model in setup.models), default=-1)
                batches.append(((first, fold, item.doctor, sound), item, some))
    return [(item, some) for _, item, some in sorted(batches, key=lambda batch: batch[0])]


def _grades(emissions: Emissions, truth: str, *drafters: _Drafter, progress: Progress) -> list[Grade]:
    share_work(drafter.recognizer for drafter in drafters)
    transcripts = in_turns(emissions, truth, [drafter.recognizer.words_by_segment for drafter in drafters])
    text = lru_cache(lambda stops: gather_documents([TrainingText(truth, TextForm.TRUTH)], stops))
    grades = []
    for drafter, transcript in zip(drafters, transcripts, strict=True):
        model, fit = next(iter(drafter.models), None), None
        if model and text(model.spans_sentences).corpus.sentences:
            found = evaluate_text(model, text(model.spans_sentences))
            fit = [found.tokens, found.log10, found.words, found.oov_words, list(found.hit_rates)]
        grades.append(Grade(transcript, fit))
    return grades
