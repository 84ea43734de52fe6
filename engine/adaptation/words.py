"""Learns a doctor's words: a language model of their own text, their terms and their `SpeakerParams`."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.adaptation.corrections import corrections_by_dictation, terms_and_mishearings
from engine.adaptation.dataset import AdaptationSet, minutes_of
from engine.adaptation.trials import Folds, HeldOutSet, fitted, held_out_score, helps, result_of, trial_of
from engine.evaluation.dataset import FOLDS, up_to
from engine.evaluation.pooling import Measured
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
from engine.lm.near_copies import NearCopies
from engine.lm.recipe import fingerprint
from engine.lm.texts import TextForm, TrainingText
from engine.lm.training import train_documents
from engine.office.emissions import EmissionStore
from engine.progress import SILENT, Progress
from engine.recognition.config import DecodingConfig, SpeakerParams
from engine.recognition.mishearings import Corrections
from engine.recognition.recognizer import recognizer_for, recognizer_of
from engine.scoring.counts import literal_words
from engine.search.lm_weights import spoken_rates
from engine.text.name_removal import NameRemover
from engine.text.spoken import literal_lines
from engine.workspace.evaluations import EvalItem
from engine.workspace.profiles import ProfilePart, ProfileVersion, Trial, standing_winner
from engine.workspace.store import Workspace

_TRIAL_SECONDS, _QUICK_TRIAL_SECONDS = 20 * 60, 6 * 60  # The next draft waits for automatic learning.
_MOST_REPORTS = 1000
_MOST_CHARACTERS = 4_000_000


def learn_words(
    workspace: Workspace,
    dataset: AdaptationSet,
    base: DecodingConfig,
    emission_store: EmissionStore,
    progress: Progress = SILENT,
    *,
    automatic: bool = False,
) -> ProfileVersion:
    """A new version of the doctor's words, cross-validated against `base`.

    If it loses, only its corrected terms are kept. `automatic` learning never runs the speech model, and if
    it loses, it adds those terms to the words that won the supervisor's trial.
    """
    office = recognizer_for(base, progress)
    compute = not automatic
    corrections = corrections_by_dictation(
        workspace, dataset.items, office, emission_store, progress, compute
    )
    progress.update("Reading the doctor's reports")
    corpus = _DoctorCorpus(workspace, dataset, corrections)
    items = up_to(dataset.unheard, _QUICK_TRIAL_SECONDS if automatic else _TRIAL_SECONDS)
    held_out = dict(emission_store.each(items, base.acoustic_config, progress, compute=compute))

    trial, winning = Trial(minutes_of(dataset.items)), None
    if folds := _folds(corpus, base, held_out, len(dataset.items), progress):
        before = held_out_score([(office, own) for _, own in folds], progress)
        after, others = held_out_score(folds, progress), _others_results(workspace, dataset.doctor)
        trial = trial_of(trial.minutes, before, after, len(others))
        # One doctor's words are not another's, so their own dictations must show a gain too.
        if trial.after < trial.before and helps(trial, others):
            winning = fitted(folds, base.voiced, after, progress)

    model, learned = corpus.learned()
    if winning:
        params = replace(winning, terms=learned.terms, mishearings=learned.mishearings, rates=learned.rates)
    else:
        standing = standing_winner(workspace.profiles.history(dataset.doctor)) if automatic else None
        kept = SpeakerParams.from_json(standing.habits) if standing else SpeakerParams()
        params = _with_corrected_terms(kept, learned)
    data = _as_file(model, workspace.folder) if model and winning else None
    quoted = [item.id for item in (*dataset.items, *dataset.partial)]
    return ProfileVersion(ProfilePart.WORDS, bool(winning), trial, quoted, data, params.to_json(), automatic)


def _folds(
    corpus: "_DoctorCorpus", base: DecodingConfig, held_out: HeldOutSet, dictations: int, progress: Progress
) -> Folds:
    """As few as leave each one most of the doctor's dictations to learn from."""
    items, folds = sorted(held_out, key=lambda item: item.id), []
    number = min(len(items), math.ceil(FOLDS * len(items) / max(1, dictations)))
    models = list(map(load_model, base.models))
    for fold in range(number):
        progress.update("Learning the doctor's words", fold, number)
        model, params = corpus.learned(leaving_out=(own := items[fold::number]))
        if model:
            recognizer = recognizer_of([*models, model], base.terms, speaker=params, voiced=base.voiced)
            folds.append((recognizer, {item: held_out[item] for item in own}))
    return folds


def _others_results(workspace: Workspace, doctor: str) -> list[Measured]:
    """What their own words did for the other doctors, in each one's latest trial, won or lost."""
    results = []
    for other in workspace.evaluations.counts().keys() - {doctor}:
        trials = (each.trial for each in workspace.profiles.history(other) if each.part is ProfilePart.WORDS)
        if trial := next((each for each in trials if each.variance), None):
            results.append(result_of(trial))
    return results


class _DoctorCorpus:
    """A doctor's reports and truths in spoken form, without patients' names, and the truths' corrections."""

    def __init__(
        self, workspace: Workspace, dataset: AdaptationSet, corrections: Mapping[int, Corrections]
    ) -> None:
        self._items, self._corrections = dataset.items, corrections
        reports, room = [], _MOST_CHARACTERS
        for report in reversed(workspace.reports.texts(dataset.doctor, newest=_MOST_REPORTS)):
            if (room := room - len(report)) >= 0:
                reports.append(report)
        documents = [
            *map(TrainingText, reports),
            *(TrainingText(item.truth, TextForm.TRUTH) for item in self._items),
        ]
        texts = [*(document.text for document in documents), *(item.report for item in self._items)]
        remover = NameRemover(texts, workspace.worklist.patients())
        self._names = remover.names
        self._texts = [
            (fingerprint(document.text), _spoken(document.without_names(remover))) for document in documents
        ]

    @cached_property
    def _copies(self) -> NearCopies:
        return NearCopies([lines for _, lines in self._texts])

    def learned(self, leaving_out: Sequence[EvalItem] = ()) -> tuple[LanguageModel | None, SpeakerParams]:
        """The language model, where there is text enough, and the terms, mishearings and rates."""
        unseen = {fingerprint(text) for item in leaving_out for text in item.texts}
        said_there = (literal_lines(item.truth) for item in leaving_out)
        left = self._copies.without(said_there) if leaving_out else {}
        text = "".join(
            left.get(place, lines)
            for place, (source, lines) in enumerate(self._texts)
            if source not in unseen
        )
        items = [item for item in self._items if item not in leaving_out]
        corrections = [self._corrections[item.id] for item in items if item.id in self._corrections]
        said = [word for item in items for word in literal_words(item.truth)]
        terms, mishearings = terms_and_mishearings(corrections, self._names, text, Counter(said))
        enough = len(set(text.split(maxsplit=50))) > 5
        model = train_documents([TrainingText(text, TextForm.TOKENS)]) if enough else None
        return model, SpeakerParams(terms, mishearings, spoken_rates(said) if said else None)


def _with_corrected_terms(kept: SpeakerParams, learned: SpeakerParams) -> SpeakerParams:
    """A mishearing of any other word needs a language model to judge it, so only those of `kept` stay."""
    corrected, tried = {term.text for term in learned.terms}, set(kept.mishearings)
    mishearings = tuple(pair for pair in learned.mishearings if pair[1] in corrected or pair in tried)
    return replace(kept, terms=learned.terms, mishearings=mishearings)


def _spoken(document: TrainingText) -> str:
    return "".join(f" {line} \n" for line in bytes(document.lines(stops=True)).decode().splitlines())


def _as_file(model: LanguageModel, private_folder: Path) -> bytes:
    """The same text gives the same bytes, by which a profile is known to be unchanged."""
    model.info = replace(model.info, build_seconds=0.0)
    with TemporaryDirectory(".partial", "earmark-", private_folder) as folder:
        model.save(file := Path(folder, "model"))
        return file.read_bytes()
