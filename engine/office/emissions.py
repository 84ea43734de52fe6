"""Getting emissions: from the workspace where it has them, else from the speech model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, TypeVar

from engine.acoustic.config import BUILT_IN, AcousticConfig
from engine.acoustic.emissions import Emissions, UnreadableEmissions
from engine.acoustic.model import EmissionStream, require_speech_model
from engine.audio.recording import AudioError, Recording
from engine.errors import EarmarkError
from engine.jobs.workers import HERE, Result, Workers
from engine.progress import SILENT, Progress
from engine.workspace.records import Conflict, NotFound
from engine.workspace.store import Workspace

# One recording's fault, which does not stop the others: it is unreadable, deleted or split.
Failure = AudioError | NotFound | Conflict


class StoredAudio(Protocol):
    """A dictation as it was when it was read: a `Dictation` or an `EvalItem`."""

    @property
    def id(self) -> int: ...

    @property
    def name(self) -> str: ...

    @property
    def audio_fingerprint(self) -> str: ...


Speech = Recording | StoredAudio
SomeSpeech = TypeVar("SomeSpeech", bound=Speech)


@dataclass(frozen=True)
class EmissionRequest:
    """Whose emissions `EmissionStore.map` gives to its function, and that function's other arguments."""

    speech: Speech
    config: AcousticConfig
    arguments: tuple[Any, ...] = ()


class EmissionStore:
    """The emissions of recordings and dictations, each computed once.

    With `keep` false, nothing new goes into the workspace. With `accept_cut` false, a dictation that lacks
    its end is an error.
    """

    def __init__(
        self, workspace: Workspace, workers: Workers = HERE, *, keep: bool = True, accept_cut: bool = True
    ) -> None:
        self._workspace, self.workers = workspace, workers
        self.keep, self._accept_cut = keep, accept_cut
        self._require = cache(
            lambda source: workers.require(require_speech_model, AcousticConfig(source=source))
        )

    def stored(self, speech: Speech, config: AcousticConfig | None = None) -> Emissions | None:
        """Never runs the model. With no `config`, the latest by any model."""
        rows, fingerprint = self._workspace.emissions, _fingerprint(speech)
        return _decoded(rows.get(fingerprint, *config.key) if config else rows.latest(fingerprint))

    def get(
        self, speech: Speech, config: AcousticConfig = BUILT_IN, progress: Progress = SILENT
    ) -> Emissions:
        [(_, emissions)] = self.each([speech], config, progress)
        return emissions

    def each(
        self,
        speeches: Sequence[SomeSpeech],
        config: AcousticConfig | None = BUILT_IN,
        progress: Progress = SILENT,
        *,
        compute: bool = True,
    ) -> Iterator[tuple[SomeSpeech, Emissions]]:
        """Each with its emissions: first the stored ones, then, if `compute`, the others.

        With no `config`, those by any speaker adapter of the built-in model will do.
        """
        missing = []
        for speech in speeches:
            emissions = self.stored(speech, config)
            if emissions is None or (emissions.foreign and config is None):
                missing.append(speech)
            else:
                yield speech, emissions
        if missing and compute:
            requests = (EmissionRequest(speech, config or BUILT_IN) for speech in missing)
            outcomes = self.map(EmissionStream.whole, requests, "Listening", len(missing), progress)
            for speech, outcome in zip(missing, outcomes, strict=True):
                if isinstance(outcome, EarmarkError):
                    raise outcome
                yield speech, outcome

    def map(
        self,
        function: Callable[..., Result],
        requests: Iterable[EmissionRequest],
        stage: str,
        total: int,
        progress: Progress = SILENT,
    ) -> Iterator[Result | Failure]:
        """For each request in order, the workers' `function(stream, *arguments, progress=...)`.

        What was computed in this process before it was stopped is kept, and the next run goes on from there.
        """
        running: deque[tuple[EmissionRequest, EmissionStream | Failure]] = deque()
        shared = self.workers.sharing(lambda config: config)

        def calls() -> Iterator[tuple[Any, ...]]:
            for request in requests:
                running.append((request, stream := self._stream(request)))
                yield function, stream, shared(request.config), *request.arguments

        try:
            for outcome, computed in self.workers.map(_run, calls(), stage, total, progress):
                request, _ = running.popleft()
                try:
                    if computed is not None:  # By a cluster.
                        self.put(request.speech, request.config, computed)
                except (NotFound, Conflict) as error:
                    outcome = error
                yield outcome
        except BaseException:
            for request, stream in running:
                if isinstance(stream, EmissionStream) and (computed := stream.unsaved()) is not None:
                    with suppress(EarmarkError):  # It must not hide why the work stopped.
                        self.put(request.speech, request.config, computed, partial=not stream.complete)
            raise

    def put(
        self, speech: Speech, config: AcousticConfig, emissions: Emissions, *, partial: bool = False
    ) -> None:
        """Raises `NotFound` or `Conflict`, and keeps nothing, for a dictation since deleted or split."""
        if self.keep:
            owner = None if isinstance(speech, Recording) else speech.id
            self._workspace.emissions.put(
                _fingerprint(speech), *config.key, emissions.to_bytes(), dictation_id=owner, partial=partial
            )

    def recording(self, speech: Speech) -> Recording:
        if isinstance(speech, Recording):
            return speech
        return Recording(
            self._workspace.dictations.audio(speech.id), speech.name, accept_cut=self._accept_cut
        )

    def _stream(self, request: EmissionRequest) -> EmissionStream | Failure:
        speech, config = request.speech, request.config
        try:
            recording = self.recording(speech)  # First, since stored emissions do not show that it is whole.
        except (AudioError, NotFound) as error:
            return error
        if (emissions := self.stored(speech, config)) is not None:
            return EmissionStream(None, emissions)
        self._require(config.source)
        known = self._workspace.emissions.get(_fingerprint(speech), *config.key, partial=True)
        stream = EmissionStream(recording, _decoded(known))
        stream.save = lambda emissions: self.put(speech, config, emissions)
        return stream


def _run(
    function: Callable[..., Result],
    stream: EmissionStream | Failure,
    config: AcousticConfig,
    *arguments: Any,
    progress: Progress,
) -> tuple[Result | Failure, Emissions | None]:
    """The outcome, and the emissions where they are new and not yet stored."""
    if not isinstance(stream, EmissionStream):
        return stream, None
    stream.config = config  # It travels apart, since many recordings share one large speaker adapter.
    try:
        return function(stream, *arguments, progress=progress), stream.unsaved()
    except (AudioError, NotFound, Conflict) as error:
        return error, None


def _fingerprint(speech: Speech) -> str:
    return speech.fingerprint if isinstance(speech, Recording) else speech.audio_fingerprint


def _decoded(stored: bytes | None) -> Emissions | None:
    try:
        return Emissions.from_bytes(stored) if stored else None
    except UnreadableEmissions:
        return None
