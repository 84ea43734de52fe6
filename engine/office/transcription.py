"""Drafting recordings and stored dictations, on any `Workers`."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.audio.recording import AudioError, Recording
from engine.draft import Draft
from engine.errors import EarmarkError
from engine.jobs.workers import HERE, Workers
from engine.office.emissions import EmissionRequest, EmissionStore, Failure, Speech
from engine.office.models.choice import ModelChoice, choice_in_effect, decoding_config
from engine.progress import SILENT, Progress, Staged
from engine.recognition.config import NO_PATIENTS, DecodingConfig
from engine.recognition.drafting import draft_stream
from engine.recognition.recognizer import ModelFile, lazy_recognizer
from engine.workspace.records import Conflict, Dictation, NotFound, StoredDraft
from engine.workspace.store import Workspace


class RecordingFile(Recording):
    """A recording that is read from its file here, and travels to a cluster as the file's bytes."""

    def __init__(self, path: Path, password: str | None = None) -> None:
        super().__init__(path, password=password)
        self.path, self._key = path, password

    def __reduce__(self) -> tuple[Any, ...]:
        return Recording, (self.path.read_bytes(), self.name, self._key)


def draft_each(
    store: EmissionStore,
    jobs: Iterable[tuple[Speech, DecodingConfig]],
    total: int,
    progress: Progress = SILENT,
) -> Iterator[Draft | Failure]:
    """In order, on the store's workers. Only the emissions are stored."""
    recognizer, model = store.workers.sharing(lazy_recognizer), store.workers.sharing(ModelFile)
    requests = (
        EmissionRequest(
            speech,
            config.acoustic_config,
            (recognizer(replace(config, patients=NO_PATIENTS)), config.patients, *map(model, config.models)),
        )
        for speech, config in jobs
    )
    return store.map(draft_stream, requests, "Drafting on the cluster", total, progress)


def draft_dictation(
    location: str, dictation_id: int, model: str | None = None, *, progress: Progress = SILENT
) -> StoredDraft:
    """Stores the draft and never touches an edit. A model named here stays the dictation's choice."""
    with Workspace(location) as workspace:
        dictation = workspace.dictations.get(dictation_id)
        dictation = replace(dictation, model=model or dictation.model)
        [(_, outcome)] = _draft_and_store(workspace, [dictation], 1, HERE, progress)
        if isinstance(outcome, EarmarkError):
            raise outcome
        if model:
            workspace.dictations.choose_model(dictation_id, outcome.model)
        return outcome


def draft_if_needed(location: str, dictation_id: int, *, progress: Progress = SILENT) -> None:
    """A job for the queue: by the time its turn comes, a dictation may have been opened, or deleted."""
    try:
        with Workspace(location) as workspace:
            needed = workspace.dictations.get(dictation_id).needs_draft
        if needed:
            draft_dictation(location, dictation_id, progress=Staged(progress))  # Which wants no previews.
    except (NotFound, Conflict, AudioError):
        with Workspace(location) as workspace:
            if any(left.needs_draft for left in workspace.worklist.page([dictation_id]).values()):
                raise


def draft_dictations(
    workspace: Workspace, ids: Sequence[int] | None, workers: Workers = HERE, progress: Progress = SILENT
) -> Iterator[StoredDraft | AudioError]:
    """With no `ids`, the most urgent until none is waiting. One deleted or split meanwhile is passed over."""
    taken: list[int] = []  # Under way, or failed.
    numbers = (
        iter(lambda: workspace.worklist.next_to_draft(taken), None) if ids is None else dict.fromkeys(ids)
    )

    def dictations() -> Iterator[Dictation]:
        for number in numbers:
            taken.append(number)
            with suppress(NotFound):
                yield workspace.dictations.get(number)

    total = len(workspace.worklist.to_draft() if ids is None else set(ids))
    for number, outcome in _draft_and_store(workspace, dictations(), total, workers, progress):
        if isinstance(outcome, StoredDraft | Conflict):
            taken.remove(number)  # It may have been asked for again meanwhile.
        if isinstance(outcome, StoredDraft | AudioError):
            yield outcome


def _draft_and_store(
    workspace: Workspace, dictations: Iterable[Dictation], total: int, workers: Workers, progress: Progress
) -> Iterator[tuple[int, StoredDraft | Failure]]:
    running: deque[tuple[Dictation, ModelChoice]] = deque()

    def jobs() -> Iterator[tuple[Dictation, DecodingConfig]]:
        for dictation in dictations:
            choice = choice_in_effect(workspace, dictation.model, dictation.doctor)
            running.append((dictation, choice))
            yield dictation, decoding_config(workspace, choice, dictation.doctor, dictation.job)

    for draft in draft_each(EmissionStore(workspace, workers, accept_cut=False), jobs(), total, progress):
        dictation, choice = running.popleft()
        yield dictation.id, _stored(workspace, dictation, choice, draft)


def _stored(
    workspace: Workspace, dictation: Dictation, choice: ModelChoice, draft: Draft | Failure
) -> StoredDraft | Failure:
    if isinstance(draft, AudioError):
        workspace.drafts.fail(dictation.id, str(draft))
    if isinstance(draft, EarmarkError):
        return draft
    try:
        return workspace.drafts.add(dictation, str(choice), draft)
    except (NotFound, Conflict) as error:
        return error
