"""Getting emissions: from the workspace where it has them, else from the speech model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Protocol, TypeVar

from engine.acoustic.config import BUILT_IN, ENCODINGS_KEY, NO_PROFILE, AcousticConfig
from engine.acoustic.emissions import Emissions, Encodings, UnreadableEmissions
from engine.acoustic.encoder import EncodingStream
from engine.acoustic.model import EmissionStream, require_speech_model
from engine.audio.recording import AudioError, Recording
from engine.errors import EarmarkError
from engine.jobs.workers import HERE, Result, Workers
from engine.progress import SILENT, Progress
from engine.workspace.emissions import ENCODINGS
from engine.workspace.records import Conflict, NotFound
from engine.workspace.store import Workspace

# One recording's fault, which does not stop the others: it is unreadable, deleted or split.
Failure = AudioError | NotFound | Conflict
Output = TypeVar("Output", Emissions, Encodings)
_ENCODINGS = ENCODINGS_KEY + ENCODINGS, NO_PROFILE  # The same whatever the voice.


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
    """The emissions of recordings and dictations, and their encodings for a second pass, each computed once.

    With `keep` false, nothing new goes into the workspace. With `accept_cut` false, a dictation that lacks
    its end is an error.
    """

    def __init__(
        self, workspace: Workspace, workers: Workers = HERE, *, keep: bool = True, accept_cut: bool = True
    ) -> None:
        self._workspace, self.workers = workspace, workers
        self.keep, self._accept_cut = keep, accept_cut
        self._required = cache(lambda config: workers.require(require_speech_model, config))

    def stored(self, speech: Speech, config: AcousticConfig | None = None) -> Emissions | None:
        """Never runs a model, so the encodings may be missing. With no `config`, the latest by any model."""
        if config is None:
            return _decoded(Emissions, self._workspace.emissions.latest(_fingerprint(speech)))
        emissions = self._read(Emissions, speech, config.key)
        if emissions is not None and config.second_pass:
            encodings = self._read(Encodings, speech, _ENCODINGS)
            return encodings.added_to(emissions) if encodings else emissions
        return emissions

    def has_encodings(self, speech: Speech) -> bool:
        return self._workspace.emissions.has(_fingerprint(speech), *_ENCODINGS)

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

        With no `config`, those by any speaker adapter of the built-in model will do. Unless it may `compute`,
        so will those that lack the second pass.
        """
        missing, in_full = [], bool(config and config.second_pass and compute)
        if config and in_full:  # The workers' search needs the model too, even if all is stored.
            self._require(config)
        for speech in speeches:
            emissions = self.stored(speech, config)
            if (
                emissions is None
                or (emissions.foreign and config is None)
                or (in_full and emissions.encodings is None)
            ):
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
                    for output in computed:  # By a cluster.
                        self.put(request.speech, request.config, output)
                except (NotFound, Conflict) as error:
                    outcome = error
                yield outcome
        except BaseException:
            for request, stream in running:
                for output, complete in _unsaved(stream) if isinstance(stream, EmissionStream) else ():
                    with suppress(EarmarkError):  # It must not hide why the work stopped.
                        self.put(request.speech, request.config, output, partial=not complete)
            raise

    def put(
        self, speech: Speech, config: AcousticConfig, output: Emissions | Encodings, *, partial: bool = False
    ) -> None:
        """Raises `NotFound` or `Conflict`, and keeps nothing, for a dictation since deleted or split."""
        if self.keep:
            owner = None if isinstance(speech, Recording) else speech.id
            key = _ENCODINGS if isinstance(output, Encodings) else config.key
            self._workspace.emissions.put(
                _fingerprint(speech), *key, output.to_bytes(), dictation_id=owner, partial=partial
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
        emissions, complete = self._known(Emissions, speech, config.key)
        encodings = EncodingStream(complete=True)
        if config.second_pass:
            encodings = EncodingStream(*self._known(Encodings, speech, _ENCODINGS))
        if config.second_pass or not complete:
            self._require(config)
        stream = EmissionStream(
            None if complete and encodings.complete else recording, emissions, complete=complete
        )
        stream.encodings = encodings
        stream.save = encodings.save = partial(self.put, speech, config)
        return stream

    def _known(self, kind: type[Output], speech: Speech, key: tuple[str, str]) -> tuple[Output | None, bool]:
        """The whole, or else what an interrupted run left, and whether it is the whole."""
        whole = self._read(kind, speech, key)
        return (self._read(kind, speech, key, partial=True), False) if whole is None else (whole, True)

    def _read(
        self, kind: type[Output], speech: Speech, key: tuple[str, str], partial: bool = False
    ) -> Output | None:
        return _decoded(kind, self._workspace.emissions.get(_fingerprint(speech), *key, partial=partial))

    def _require(self, config: AcousticConfig) -> None:
        self._required(replace(config, voice=None))


def _run(
    function: Callable[..., Result],
    stream: EmissionStream | Failure,
    config: AcousticConfig,
    *arguments: Any,
    progress: Progress,
) -> tuple[Result | Failure, list[Emissions | Encodings]]:
    """The outcome, and what is new and not yet stored."""
    if not isinstance(stream, EmissionStream):
        return stream, []
    stream.config = config  # It travels apart, since many recordings share one large speaker adapter.
    try:
        return function(stream, *arguments, progress=progress), [output for output, _ in _unsaved(stream)]
    except (AudioError, NotFound, Conflict) as error:
        return error, []


def _unsaved(stream: EmissionStream) -> list[tuple[Emissions | Encodings, bool]]:
    """What is new of each pass, and whether that is complete."""
    outputs = (stream.unsaved(), stream.complete), (stream.encodings.unsaved(), stream.encodings.complete)
    return [(output, complete) for output, complete in outputs if output is not None]


def _fingerprint(speech: Speech) -> str:
    return speech.fingerprint if isinstance(speech, Recording) else speech.audio_fingerprint


def _decoded(kind: type[Output], stored: bytes | None) -> Output | None:
    try:
        return kind.from_bytes(stored) if stored else None
    except UnreadableEmissions:
        return None
