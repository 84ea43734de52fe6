"""Learns a doctor's words: a language model of their own text, their terms and their `SpeakerParams`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.adaptation.corrections import corrections_by_dictation, terms_and_mishearings
from engine.adaptation.dataset import AdaptationSet, minutes_of
from engine.adaptation.trials import fitted, held_out_score, trial_of
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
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
from engine.workspace.evaluations import EvalItem
from engine.workspace.profiles import ProfilePart, ProfileVersion, Trial, standing_winner
from engine.workspace.store import Workspace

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
    """A new version of the doctor's words, tried against `base` on the held-out dictations.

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
    held_out = dict(emission_store.each(dataset.held_out, base.acoustic_config, progress, compute=compute))

    trial, winning = Trial(minutes_of(dataset.items)), None
    model, params = corpus.learned(leaving_out=dataset.held_out) if held_out else (None, SpeakerParams())
    if model:
        models = [*map(load_model, base.models), model]
        candidate = recognizer_of(models, base.terms, speaker=params, voiced=base.voiced)
        before, after = (held_out_score(each, held_out, progress) for each in (office, candidate))
        trial = trial_of(minutes_of(dataset.training), held_out, before, after)
        if after.beats(before):
            winning = fitted(params, candidate, base.voiced, after, held_out, progress)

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

    def learned(self, leaving_out: Sequence[EvalItem] = ()) -> tuple[LanguageModel | None, SpeakerParams]:
        """The language model, where there is text enough, and the terms, mishearings and rates."""
        unseen = {fingerprint(text) for item in leaving_out for text in item.texts}
        text = "".join(lines for source, lines in self._texts if source not in unseen)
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
