"""Runs the speech model over a recording."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from itertools import chain, islice

import numpy as np

from engine.acoustic.config import BUILT_IN, AcousticConfig
from engine.acoustic.emissions import IMPOSSIBLE, Emissions, spliced
from engine.acoustic.encoder import (
    SEGMENTS_AT_ONCE,
    EncodingStream,
    encoder_session,
    is_clip,
    segment_threads,
    transducer_encoder,
)
from engine.acoustic.features import log_mel
from engine.acoustic.foreign import foreign_model
from engine.acoustic.installation import CTC, TRANSDUCER
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.audio.conditioning import levelled
from engine.audio.recording import Recording
from engine.audio.segmentation import Segment, segments
from engine.errors import EarmarkError
from engine.progress import SILENT, Progress

_STAGE, _SECOND_STAGE = "Listening", "Listening again"


class AcousticModel:
    """The built-in speech model, run by onnxruntime."""

    for_clip = False

    def __init__(self, for_clip: bool = False) -> None:
        self._session, self.for_clip = encoder_session(CTC, for_clip), for_clip
        with CTC.loading():
            tokens = json.loads((CTC.folder / "tokens.json").read_bytes())
        self.tokens = tuple("" if token == "<unk>" else token.replace("▁", " ") for token in tokens)

    def scores(self, samples: np.ndarray, voice: SpeakerAdapter | None = None) -> np.ndarray:
        """Log probabilities by frame and token, with the blank last."""
        changes = voice.changes if voice else {}
        return self._session.run(None, {"features": log_mel(samples)[None, None], **changes})[0]

    def emissions(
        self,
        segments: Iterable[Segment],
        voice: SpeakerAdapter | None = None,
        threads: Executor | None = None,
    ) -> Iterator[tuple[Emissions, int]]:
        """Each segment's, with the number of frames that it shares with the next."""
        running: deque[Future[tuple[Emissions, int]]] = deque()
        with segment_threads(threads) as pool:
            for segment in segments:
                running.append(pool.submit(self._emissions_of, segment, voice))
                if len(running) > 2 * SEGMENTS_AT_ONCE:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()

    def _emissions_of(self, segment: Segment, voice: SpeakerAdapter | None) -> tuple[Emissions, int]:
        dense = np.full((len(segment.rise_db), len(self.tokens) + 1), IMPOSSIBLE, np.float32)
        dense[:, -1] = 0
        if len(segment.samples):
            dense[segment.sounding] = self.scores(segment.samples, voice)
        return Emissions.of(self.tokens, dense, segment.rise_db), segment.shared_with_next


_loaded: list[AcousticModel] = []


def acoustic_model(progress: Progress = SILENT, seconds: float = 0) -> AcousticModel:
    """Installed and loaded on first use, then kept. One that was loaded for a clip serves only that."""
    if not _loaded or _loaded[0].for_clip:
        CTC.install(progress=progress)
        progress.update("Loading the speech model")
        _loaded[:] = [AcousticModel(for_clip=not _loaded and is_clip(seconds))]
    return _loaded[0]


class EmissionStream:
    """A recording's emissions, computed segment by segment as they are read.

    `known` are those of its first segments, from an interrupted run, or all if it is `complete`. Where the
    `config` has a second pass, `encodings` are computed with them, and come with the `whole`.
    """

    def __init__(
        self,
        recording: Recording | None,
        known: Emissions | None = None,
        config: AcousticConfig = BUILT_IN,
        complete: bool = False,
    ) -> None:
        self.config, self.complete = config, complete or recording is None
        self.encodings = EncodingStream()
        self.save: Callable[[Emissions], None] | None = None  # Gets the whole, as soon as there is one.
        self._recording = recording
        self._segments = known.segments() if known else []
        self._unsaved = False

    @property
    def of_clip(self) -> bool:
        """Whether a speech model has yet to hear the recording, and that is about one segment."""
        return bool(self._recording and is_clip(self._recording.duration))

    def segments(self, progress: Progress = SILENT) -> Iterator[Emissions]:
        """From the start of the recording. They only touch, and together cover all of it."""
        ready, recording = list(self._segments), self._recording
        if self.complete or recording is None:
            yield from ready
            return
        seconds = 0.0
        with segment_threads() as threads:
            for segment in chain(ready, self._rest(recording, threads, progress)):
                seconds += segment.duration
                progress.update(_STAGE, seconds, max(seconds, recording.duration))
                yield segment
        self.complete = self._unsaved = True
        if self.encodings.complete:
            self.encodings.whole()  # First, since that frees memory.
        if self.save:
            self.save(Emissions.joined(self._segments))
            self._unsaved = False

    def whole(self, *, progress: Progress = SILENT) -> Emissions:
        emissions = Emissions.joined(list(self.segments(progress)))
        if not self.config.second_pass:
            return emissions
        if (recording := self._recording) and not self.encodings.complete:

            def report(seconds: float) -> None:
                progress.update(_SECOND_STAGE, seconds, max(seconds, recording.duration) or None)

            with segment_threads() as threads:
                encoder = transducer_encoder(progress, recording.duration)
                deque(self.encodings.alongside(segments(recording.blocks()), encoder, threads, report), 0)
        return self.encodings.whole().added_to(emissions)

    def unsaved(self) -> Emissions | None:
        """All that there is so far, or None if that is no more than was given or saved."""
        return Emissions.joined(self._segments) if self._unsaved else None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"save": None}  # A cluster's workers keep nothing.

    def _rest(self, recording: Recording, threads: Executor, progress: Progress) -> Iterator[Emissions]:
        """The known segments are cut again, which is quick, and only the others go through the model."""
        source = self.config.source
        run: Callable[[Iterable[Segment]], Iterator[tuple[Emissions, int]]]
        if source:
            source.fetch(progress)
            progress.update("Loading the speech model")
            run, cut = foreign_model(source).emissions, segments(recording.blocks(), levelled)
        else:
            model = acoustic_model(progress, recording.duration)
            run = partial(model.emissions, voice=self.config.voice, threads=threads)
            cut = segments(recording.blocks())
            if self.config.second_pass and not self.encodings.complete:
                encoder = transducer_encoder(progress, recording.duration)
                cut = self.encodings.alongside(cut, encoder, threads, lambda _: None)
        seconds = sum(segment.duration for segment in self._segments)
        progress.update(_STAGE, seconds, recording.duration or None)
        again: list[Segment] = []
        for segment in islice(cut, len(self._segments)):
            progress.update(_STAGE, seconds, recording.duration or None)
            # Where the last one overlaps the next, the splice needs its untrimmed end.
            again = [segment] if segment.shared_with_next else []
        for emissions in islice(spliced(run(chain(again, cut))), len(again), None):
            self._segments.append(emissions)
            self._unsaved = True
            yield emissions


def require_speech_model(config: AcousticConfig) -> None:
    """For a cluster's workers, which download nothing."""
    if config.source:
        config.source.files()
    elif not CTC.ready:
        raise EarmarkError("It has no speech model. Run `earmark setup` there.")
    elif config.second_pass and not TRANSDUCER.ready:
        raise EarmarkError("It has no second speech model. Run `earmark setup` there.")
