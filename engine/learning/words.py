"""Learns a doctor's words: a language model of their own text, their terms and their habits."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.comparison.cases import Case, texts_of
from engine.learning.corrections import Corrections, corrections_of, terms_and_mishearings
from engine.learning.material import Listener, Material, minutes_of
from engine.learning.trials import fitted, score, trial_of
from engine.lm.documents import Document, Form
from engine.lm.info import fingerprint
from engine.lm.loading import load_model
from engine.lm.model import Model
from engine.lm.training import train_documents
from engine.progress import SILENT, Progress
from engine.recognition.drafter import Drafter, drafter_for, drafter_of
from engine.recognition.drafting import Setup
from engine.recognition.habits import Habits
from engine.scoring.words import literal_words
from engine.search.weighing import spoken_rates
from engine.text.names import NameRemover
from engine.workspace.patients import patient_fields
from engine.workspace.profiles import Learned, Part, Trial
from engine.workspace.store import Workspace

MOST_REPORTS = 1000
_MOST_CHARACTERS = 4_000_000
_WELL_KNOWN = 100  # About how often a model has read it.
_SLOT = "corrections"


def learn_words(
    workspace: Workspace, material: Material, base: Setup, listener: Listener, progress: Progress = SILENT
) -> Learned:
    """On top of `base`. Corrected terms are always kept; the rest only if it wins its trial."""
    office = drafter_for(base, progress)
    sources = _Sources(workspace, material, office, listener, progress)
    exam = list(listener.cached(material.held, base.ear))
    won, trial, numbers = False, Trial(minutes_of(material.cases)), Habits()
    model, habits = sources.learned(leaving_out=material.held) if exam else (None, numbers)
    if model:
        habits = replace(habits, voiced=bool(base.ear.voice))
        candidate = drafter_of([*map(load_model, base.models), model], base.terms, habits=habits)
        before, after = score(office, exam, progress), score(candidate, exam, progress)
        won, trial = after.beats(before), trial_of(minutes_of(material.training), exam, before, after)
        numbers = fitted(habits, candidate, after, exam, progress) if won else numbers

    model, habits = sources.learned()
    if won:
        habits = replace(numbers, terms=habits.terms, mishearings=habits.mishearings, rates=habits.rates)
    else:
        corrected = {term.text for term in habits.terms}
        habits = Habits(habits.terms, tuple(pair for pair in habits.mishearings if pair[1] in corrected))
    data = _as_file(model, workspace.folder) if model and won else None
    return Learned(Part.WORDS, won, trial, [case.id for case in material.cases], data, habits.to_json())


def _as_file(model: Model, private_folder: Path) -> bytes:
    with TemporaryDirectory(".partial", "earmark-", private_folder) as folder:
        model.save(file := Path(folder, "model"))
        return file.read_bytes()


class _Sources:
    def __init__(
        self,
        workspace: Workspace,
        material: Material,
        office: Drafter,
        listener: Listener,
        progress: Progress,
    ) -> None:
        self._cases = cases = material.cases
        self._corrections = _corrections(workspace, cases, office, listener, progress)
        progress.update("Reading the doctor's reports")
        reports, room = [], _MOST_CHARACTERS
        for report in reversed(workspace.reports.texts(material.doctor, newest=MOST_REPORTS)):
            if (room := room - len(report)) >= 0:
                reports.append(report)
        documents = [*map(Document, reports), *(Document(case.truth, Form.TRUTH) for case in cases)]
        texts = [*(document.text for document in documents), *(case.report for case in cases)]
        remover = NameRemover(texts, patient_fields(workspace))
        self._names = remover.names
        self._texts = [
            (fingerprint(document.text), _spoken(document.without_names(remover))) for document in documents
        ]

    def learned(self, leaving_out: Sequence[Case] = ()) -> tuple[Model | None, Habits]:
        unseen = {fingerprint(text) for case in leaving_out for text in texts_of(case)}
        text = "".join(lines for source, lines in self._texts if source not in unseen)
        cases = [case for case in self._cases if case not in leaving_out]
        corrections = [self._corrections[case.id] for case in cases if case.id in self._corrections]
        said = [word for case in cases for word in literal_words(case.truth)]
        terms, mishearings = terms_and_mishearings(corrections, self._names, text, Counter(said))
        model = (
            train_documents([Document(text, Form.TOKENS)]) if len(set(text.split(maxsplit=50))) > 5 else None
        )
        return model, Habits(terms, mishearings, spoken_rates(said) if said else None)


def _spoken(document: Document) -> str:
    return "".join(f" {line} \n" for line in bytes(document.lines(stops=True)).decode().splitlines())


def _well_known(word: str, office: Drafter) -> bool:
    """A model knows where such a word belongs. Favoured everywhere, it would swallow its neighbours."""
    return any(
        word in model.index
        and 10 ** model.unigrams[model.index[word]] * model.info.training_words >= _WELL_KNOWN
        for model in (office.lexicon.models if office.lexicon else ())
    )


def _corrections(
    workspace: Workspace, cases: Sequence[Case], office: Drafter, listener: Listener, progress: Progress
) -> dict[int, Corrections]:
    """Worked out once for each truth, since a voice that has learned from it no longer makes its mistakes."""
    keys = {case.id: fingerprint(case.truth) for case in cases}
    found = {
        number: Corrections(**json.loads(kept))
        for number, kept in workspace.grading.kept(_SLOT, keys).items()
    }
    for case, emissions in listener.cached([case for case in cases if case.id not in found]):
        progress.update("Finding what was corrected", len(found), len(cases))
        stored = workspace.drafts.latest(case.id)
        drafted = stored.draft.words if stored else office.words(emissions)
        texts = ([word.text for word in words] for words in (drafted, Drafter(None).words(emissions)))
        new = corrections_of(literal_words(case.truth), *texts)
        known = {word for word in new.missed if _well_known(word, office)}
        misheard = [pair for pair in new.misheard if pair[1] not in known]
        found[case.id] = Corrections([word for word in new.missed if word not in known], misheard)
        workspace.grading.keep(_SLOT, case, keys[case.id], json.dumps(asdict(found[case.id])).encode())
    return found
