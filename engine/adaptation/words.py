"""Learns a doctor's words: a language model of their own text, their terms and their habits."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.adaptation.corrections import Corrections, corrections_of, terms_and_mishearings
from engine.adaptation.dataset import AdaptationSet, Listener, minutes_of
from engine.adaptation.trials import fitted, score, trial_of
from engine.evaluation.dataset import EvalItem, texts_of
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
from engine.lm.recipe import fingerprint
from engine.lm.texts import TextForm, TrainingText
from engine.lm.training import train_documents
from engine.progress import SILENT, Progress
from engine.recognition.config import DecodingConfig, SpeakerParams
from engine.recognition.recognizer import Recognizer, recognizer_for, recognizer_of
from engine.scoring.counts import literal_words
from engine.search.lm_weights import spoken_rates
from engine.text.names import NameRemover
from engine.workspace.patients import patient_fields
from engine.workspace.profiles import ProfilePart, ProfileVersion, Trial
from engine.workspace.store import Workspace

MOST_REPORTS = 1000
_MOST_CHARACTERS = 4_000_000
_WELL_KNOWN = 100  # About how often a model has read it.
_SLOT = "corrections"


def learn_words(
    workspace: Workspace,
    material: AdaptationSet,
    base: DecodingConfig,
    listener: Listener,
    progress: Progress = SILENT,
) -> ProfileVersion:
    """On top of `base`. Corrected terms are always kept; the rest only if it wins its trial."""
    office = recognizer_for(base, progress)
    sources = _Sources(workspace, material, office, listener, progress)
    held_out = list(listener.cached(material.held, base.acoustic_config))
    won, trial, numbers = False, Trial(minutes_of(material.items)), SpeakerParams()
    model, habits = sources.learned(leaving_out=material.held) if held_out else (None, numbers)
    if model:
        habits = replace(habits, voiced=bool(base.acoustic_config.voice))
        candidate = recognizer_of([*map(load_model, base.models), model], base.terms, habits=habits)
        before, after = score(office, held_out, progress), score(candidate, held_out, progress)
        won, trial = after.beats(before), trial_of(minutes_of(material.training), held_out, before, after)
        numbers = fitted(habits, candidate, after, held_out, progress) if won else numbers

    model, habits = sources.learned()
    if won:
        habits = replace(numbers, terms=habits.terms, mishearings=habits.mishearings, rates=habits.rates)
    else:
        corrected = {term.text for term in habits.terms}
        habits = SpeakerParams(
            habits.terms, tuple(pair for pair in habits.mishearings if pair[1] in corrected)
        )
    data = _as_file(model, workspace.folder) if model and won else None
    return ProfileVersion(
        ProfilePart.WORDS, won, trial, [item.id for item in material.items], data, habits.to_json()
    )


def _as_file(model: LanguageModel, private_folder: Path) -> bytes:
    with TemporaryDirectory(".partial", "earmark-", private_folder) as folder:
        model.save(file := Path(folder, "model"))
        return file.read_bytes()


class _Sources:
    def __init__(
        self,
        workspace: Workspace,
        material: AdaptationSet,
        office: Recognizer,
        listener: Listener,
        progress: Progress,
    ) -> None:
        self._items = items = material.items
        self._corrections = _corrections(workspace, items, office, listener, progress)
        progress.update("Reading the doctor's reports")
        reports, room = [], _MOST_CHARACTERS
        for report in reversed(workspace.reports.texts(material.doctor, newest=MOST_REPORTS)):
            if (room := room - len(report)) >= 0:
                reports.append(report)
        documents = [
            *map(TrainingText, reports),
            *(TrainingText(item.truth, TextForm.TRUTH) for item in items),
        ]
        texts = [*(document.text for document in documents), *(item.report for item in items)]
        remover = NameRemover(texts, patient_fields(workspace))
        self._names = remover.names
        self._texts = [
            (fingerprint(document.text), _spoken(document.without_names(remover))) for document in documents
        ]

    def learned(self, leaving_out: Sequence[EvalItem] = ()) -> tuple[LanguageModel | None, SpeakerParams]:
        unseen = {fingerprint(text) for item in leaving_out for text in texts_of(item)}
        text = "".join(lines for source, lines in self._texts if source not in unseen)
        items = [item for item in self._items if item not in leaving_out]
        corrections = [self._corrections[item.id] for item in items if item.id in self._corrections]
        said = [word for item in items for word in literal_words(item.truth)]
        terms, mishearings = terms_and_mishearings(corrections, self._names, text, Counter(said))
        model = (
            train_documents([TrainingText(text, TextForm.TOKENS)])
            if len(set(text.split(maxsplit=50))) > 5
            else None
        )
        return model, SpeakerParams(terms, mishearings, spoken_rates(said) if said else None)


def _spoken(document: TrainingText) -> str:
    return "".join(f" {line} \n" for line in bytes(document.lines(stops=True)).decode().splitlines())


def _well_known(word: str, office: Recognizer) -> bool:
    """A model knows where such a word belongs. Favoured everywhere, it would swallow its neighbours."""
    return any(
        word in model.index
        and 10 ** model.unigrams[model.index[word]] * model.info.training_words >= _WELL_KNOWN
        for model in (office.lexicon.models if office.lexicon else ())
    )


def _corrections(
    workspace: Workspace,
    items: Sequence[EvalItem],
    office: Recognizer,
    listener: Listener,
    progress: Progress,
) -> dict[int, Corrections]:
    """Worked out once for each truth, since a voice that has learned from it no longer makes its mistakes."""
    keys = {item.id: fingerprint(item.truth) for item in items}
    found = {
        number: Corrections(**json.loads(kept))
        for number, kept in workspace.evaluations.kept(_SLOT, keys).items()
    }
    for item, emissions in listener.cached([item for item in items if item.id not in found]):
        progress.update("Finding what was corrected", len(found), len(items))
        stored = workspace.drafts.latest(item.id)
        drafted = stored.draft.words if stored else office.words(emissions)
        texts = ([word.text for word in words] for words in (drafted, Recognizer(None).words(emissions)))
        new = corrections_of(literal_words(item.truth), *texts)
        known = {word for word in new.missed if _well_known(word, office)}
        misheard = [pair for pair in new.misheard if pair[1] not in known]
        found[item.id] = Corrections([word for word in new.missed if word not in known], misheard)
        workspace.evaluations.keep(_SLOT, item, keys[item.id], json.dumps(asdict(found[item.id])).encode())
    return found
