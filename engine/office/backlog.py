"""Drafting many stored dictations, here or on a cluster. No ids means all that are waiting."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from engine.audio.reading import AudioError, Recording
from engine.cluster.workers import Workers
from engine.office.drafting import draft_dictation
from engine.office.setups import choose_config, model_in_effect
from engine.progress import SILENT, Progress
from engine.workspace.records import Conflict, Dictation, NotFound, StoredDraft
from engine.workspace.store import Workspace

if TYPE_CHECKING:
    from engine.recognition.drafting import DecodingConfig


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
    from engine.recognition.remote import draft_remotely

    numbers = workspace.worklist.to_draft() if ids is None else list(dict.fromkeys(ids))
    unreadable: list[AudioError] = []

    def jobs() -> Iterator[tuple[tuple[Dictation, str], Recording, "DecodingConfig"]]:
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
