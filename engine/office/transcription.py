"""Drafting recordings and stored dictations, on any `Workers`."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.acoustic.config import AcousticConfig
from engine.acoustic.installation import CTC
from engine.acoustic.model import require_speech_model
from engine.acoustic.second_pass import WITHOUT_IT, ensure_second_model, second_pass_ready, second_pass_wanted
from engine.audio.recording import AudioError, Recording
from engine.draft import Draft
from engine.errors import EarmarkError, in_words
from engine.jobs.workers import HERE, Workers
from engine.office.emissions import EmissionRequest, EmissionStore, Failure, Speech
from engine.office.models.choice import ModelChoice, choice_in_effect, dictation_config
from engine.progress import SILENT, Progress, Staged
from engine.recognition.config import NO_PATIENTS, DecodingConfig
from engine.recognition.drafting import draft_stream
from engine.recognition.recognizer import ModelFile, lazy_recognizer
from engine.workspace.records import Conflict, Dictation, NoAudio, NotFound, StoredDraft
from engine.workspace.store import Workspace


class RecordingFile(Recording):
    """A recording that is read from its file here, and travels to a cluster as the file's bytes."""

    def __init__(self, path: Path, password: str | None = None) -> None:
        super().__init__(path, password=password)
        self.path, self._key = path, password

    def __reduce__(self) -> tuple[Any, ...]:
        return Recording, (self.path.read_bytes(), self.name, self._key)


def takes_second_pass(config: DecodingConfig) -> bool:
    return config.acoustic_config.built_in and not config.plain


def with_second_pass(config: DecodingConfig, available: bool = True) -> DecodingConfig:
    second_pass = available and takes_second_pass(config)
    return replace(config, acoustic_config=replace(config.acoustic_config, second_pass=second_pass))


def prepare_second_pass(workers: Workers, tell: Callable[[str], None], progress: Progress = SILENT) -> bool:
    """Whether `workers` can make one, once this machine has got what it lacks. If not, `tell` hears why."""
    if not second_pass_wanted():
        return False
    if not workers.remote and not CTC.ready:
        CTC.install(progress=progress)  # First, since nothing works without it.
    try:
        if workers.remote:
            workers.require(require_speech_model, AcousticConfig(second_pass=True))
        else:
            ensure_second_model(progress)
    except (EarmarkError, OSError) as error:
        if workers.remote and second_pass_ready():  # The cluster would draft worse than this machine.
            raise
        tell(f"{in_words(error) if isinstance(error, OSError) else error} {WITHOUT_IT}")
        return False
    return True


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
    """Stores the draft and never touches an edit. A model named here stays the dictation's choice.

    Nobody waits for the second speech model: unless it has heard the recording, the draft is provisional.
    """
    with Workspace(location) as workspace:
        dictation = workspace.dictations.get(dictation_id)
        dictation = replace(dictation, model=model or dictation.model)
        heard = second_pass_ready() and EmissionStore(workspace).has_encodings(dictation)
        [(_, outcome)] = _draft_and_store(workspace, [dictation], 1, HERE, heard, progress)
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


def improve_draft(location: str, dictation_id: int, *, progress: Progress = SILENT) -> StoredDraft | None:
    """The latest draft, after the second pass if it was provisional. None if it was deleted or split."""
    with Workspace(location) as workspace, suppress(NotFound, Conflict):
        dictation, stored = workspace.dictations.get(dictation_id), workspace.drafts.latest(dictation_id)
        if stored is None or not stored.provisional:
            return stored
        choice = choice_in_effect(workspace, stored.model)
        config = dictation_config(workspace, choice, dictation)
        draft = stored.draft
        if takes_second_pass(config):
            store = EmissionStore(workspace, accept_cut=False)
            [outcome] = draft_each(store, [(dictation, with_second_pass(config))], 1, Staged(progress))
            if isinstance(outcome, NotFound | Conflict):
                return None
            if isinstance(outcome, Draft):  # A recording that cannot be read keeps the draft that it has.
                draft = outcome
        workspace.drafts.settle(dictation, stored.model, draft)
        return StoredDraft(dictation_id, stored.model, draft)
    return None


def draft_dictations(
    workspace: Workspace,
    ids: Sequence[int] | None,
    workers: Workers = HERE,
    progress: Progress = SILENT,
    second_pass: bool = False,
) -> Iterator[StoredDraft | AudioError | NoAudio]:
    """With no `ids`, the most urgent until none is waiting. One deleted or split meanwhile is passed over.

    With a `second_pass`, those that lack only that come last.
    """
    taken: list[int] = []  # Under way, or failed.

    def waiting(limit: int | None = None) -> list[int]:
        found = workspace.worklist.to_draft(taken, limit)
        return [*found, *(workspace.worklist.to_improve(taken, limit) if second_pass else ())]

    numbers = iter(lambda: next(iter(waiting(1)), None), None) if ids is None else dict.fromkeys(ids)

    def dictations() -> Iterator[Dictation]:
        for number in numbers:
            taken.append(number)
            with suppress(NotFound):
                yield workspace.dictations.get(number)

    total = len(waiting() if ids is None else set(ids))
    for number, outcome in _draft_and_store(workspace, dictations(), total, workers, second_pass, progress):
        if isinstance(outcome, StoredDraft | Conflict):
            taken.remove(number)  # It may have been asked for again meanwhile.
        if isinstance(outcome, StoredDraft | AudioError | NoAudio):
            yield outcome


def _draft_and_store(
    workspace: Workspace,
    dictations: Iterable[Dictation],
    total: int,
    workers: Workers,
    second_pass: bool,
    progress: Progress,
) -> Iterator[tuple[int, StoredDraft | Failure]]:
    running: deque[tuple[Dictation, ModelChoice, bool]] = deque()

    def jobs() -> Iterator[tuple[Dictation, DecodingConfig]]:
        for dictation in dictations:
            choice = choice_in_effect(workspace, dictation.model, dictation.doctor)
            config = dictation_config(workspace, choice, dictation)
            running.append((dictation, choice, takes_second_pass(config) and not second_pass))
            yield dictation, with_second_pass(config, second_pass)

    for draft in draft_each(EmissionStore(workspace, workers, accept_cut=False), jobs(), total, progress):
        dictation, choice, provisional = running.popleft()
        yield dictation.id, _stored(workspace, dictation, choice, draft, provisional)


def _stored(
    workspace: Workspace, dictation: Dictation, choice: ModelChoice, draft: Draft | Failure, provisional: bool
) -> StoredDraft | Failure:
    if isinstance(draft, AudioError):
        workspace.drafts.fail(dictation.id, str(draft))
    if isinstance(draft, EarmarkError):
        return draft
    try:
        return workspace.drafts.add(dictation, str(choice), draft, provisional)
    except (NotFound, Conflict) as error:
        return error
