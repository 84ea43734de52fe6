"""Drafting a stored dictation, as a job for the engine process."""

from engine.audio.reading import AudioError, Recording
from engine.office.setups import choose_config, model_in_effect
from engine.progress import SILENT, Progress
from engine.workspace.records import Conflict, NotFound, StoredDraft
from engine.workspace.store import Workspace


def draft_dictation(
    location: str, dictation_id: int, model: str | None = None, *, progress: Progress = SILENT
) -> StoredDraft:
    """Stores the draft and never touches an edit. A model named here stays the dictation's choice."""
    from engine.recognition.drafting import draft_recording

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
