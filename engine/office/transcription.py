"""Drafting stored dictations, here or on a cluster."""

from collections.abc import Iterator, Sequence

from engine.audio.recording import AudioError, Recording
from engine.jobs.workers import Workers
from engine.office.models.choice import choose_config, model_in_effect
from engine.progress import SILENT, Progress
from engine.recognition.config import DecodingConfig
from engine.recognition.drafting import draft_recording
from engine.recognition.remote import draft_remotely
from engine.workspace.records import Conflict, Dictation, NotFound, StoredDraft
from engine.workspace.store import Workspace


def draft_dictation(
    location: str, dictation_id: int, model: str | None = None, *, progress: Progress = SILENT
) -> StoredDraft:
    """Stores the draft and never touches an edit. A model named here stays the dictation's choice."""
    with Workspace(location) as workspace:
        dictation = workspace.dictations.get(dictation_id)
        chosen = model_in_effect(workspace, model or dictation.model, dictation.doctor)
        config = choose_config(workspace, chosen, dictation.doctor, patient=dictation.job.patient)
        audio = workspace.dictations.audio(dictation_id)
        try:
            recording = Recording(audio, dictation.name)
            draft = draft_recording(recording, config, workspace.emissions, progress=progress)
            stored = workspace.drafts.add(dictation, chosen, draft)
        except AudioError as error:
            workspace.drafts.fail(dictation_id, str(error))
            raise
        except (NotFound, Conflict):
            # It was deleted or split meanwhile, and what was just cached would outlive it.
            workspace.emissions.forget(dictation.audio_fingerprint)
            raise
        if model:
            workspace.dictations.choose_model(dictation_id, chosen)
        return stored


def draft_if_needed(location: str, dictation_id: int, *, progress: Progress = SILENT) -> None:
    """For the queue: by the time its turn comes, a dictation may have been opened, or deleted."""
    try:
        with Workspace(location) as workspace:
            needed = workspace.dictations.get(dictation_id).needs_draft
        if needed:
            draft_dictation(location, dictation_id, progress=_WithoutPartials(progress))
    except (NotFound, Conflict, AudioError):
        with Workspace(location) as workspace:
            if any(left.needs_draft for left in workspace.worklist.page([dictation_id]).values()):
                raise


class _WithoutPartials(Progress):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def update(self, stage: str, done: float = 0, total: float | None = None) -> None:
        self._progress.update(stage, done, total)


def draft_here(
    workspace: Workspace, ids: Sequence[int] | None, progress: Progress = SILENT
) -> Iterator[StoredDraft | AudioError]:
    failed: list[int] = []
    for number in iter(lambda: workspace.worklist.next_to_draft(failed), None) if ids is None else ids:
        try:
            yield draft_dictation(workspace.location, number, progress=progress)
        except AudioError as error:
            failed.append(number)
            yield error


def draft_on_cluster(
    workspace: Workspace, workers: Workers, ids: Sequence[int] | None, progress: Progress = SILENT
) -> Iterator[StoredDraft | AudioError]:
    """A dictation that is deleted or split meanwhile is passed over."""
    numbers = workspace.worklist.to_draft() if ids is None else list(dict.fromkeys(ids))
    unreadable: list[AudioError] = []

    def jobs() -> Iterator[tuple[tuple[Dictation, str], Recording, DecodingConfig]]:
        for number in numbers:
            try:
                dictation = workspace.dictations.get(number)
                recording = Recording(workspace.dictations.audio(number), dictation.name)
            except NotFound:
                continue
            except AudioError as error:
                workspace.drafts.fail(number, str(error))
                unreadable.append(error)
                continue
            chosen = model_in_effect(workspace, dictation.model, dictation.doctor)
            config = choose_config(workspace, chosen, dictation.doctor, patient=dictation.job.patient)
            yield (dictation, chosen), recording, config

    for (dictation, chosen), draft in draft_remotely(
        workers, jobs(), workspace.emissions, len(numbers), progress
    ):
        if isinstance(draft, AudioError):
            workspace.drafts.fail(dictation.id, str(draft))
            yield draft
            continue
        try:
            yield workspace.drafts.add(dictation, chosen, draft)
        except (NotFound, Conflict):
            workspace.emissions.forget(dictation.audio_fingerprint)
    yield from unreadable
