"""Runs the transducer's encoder over a recording: the slow half of the second pass."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from engine.acoustic.emissions import ENCODING_CHANNELS, EncodedSegment, Encodings
from engine.acoustic.features import TRANSDUCER_BANDS, log_mel
from engine.acoustic.installation import TRANSDUCER, BuiltInModel
from engine.audio.activity import FRAME_SECONDS
from engine.audio.segmentation import MAX_PIECE_FRAMES, Segment
from engine.files import built_once
from engine.progress import SILENT, Progress

# Two segments side by side waste less time waiting than one on twice the threads. More cost memory.
SEGMENTS_AT_ONCE = 2
_REPORT_SECONDS = 0.1  # A second pass gives way to a first draft at its next report.
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
_LONG_FRAMES = 7500  # Ten minutes. From here on, storing and searching need the encoder's memory.


@contextmanager
def segment_threads(shared: Executor | None = None) -> Iterator[Executor]:
    """Threads to run segments on: new ones, unless the other model's are `shared`."""
    pool = ThreadPoolExecutor(SEGMENTS_AT_ONCE)
    try:
        yield shared or pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@cache
def _share_working_memory() -> None:
    """One arena serves both models, which saves 0.2 GB."""
    import onnxruntime as ort

    place = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(place, ort.OrtArenaCfg({}))


def is_clip(seconds: float) -> bool:
    """Whether a recording is about one segment. An unknown length is zero."""
    return 0 < seconds <= MAX_PIECE_FRAMES * FRAME_SECONDS


def encoder_session(model: BuiltInModel, for_clip: bool = False) -> Any:
    """Either model's graph in onnxruntime. One `for_clip` gives the same results, and the first sooner.

    It leaves the weights as they lie in their file. Packing them takes as long as it saves on seven segments.
    """
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    _share_working_memory()
    options = onnxruntime.SessionOptions()
    at_once = 1 if for_clip else SEGMENTS_AT_ONCE
    options.intra_op_num_threads = min(8, max(1, (os.cpu_count() or 1) - at_once + 1))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = False  # Every segment has another length.
    options.log_severity_level = 4
    with model.loading():
        graph: Path | bytes = (file := model.folder / "model.onnx")
        if for_clip:
            with suppress(OSError):  # A cache that cannot be written only costs time.
                graph = built_once("unpacked.onnx", [file], partial(_unpack, file), version=1).read_bytes()
                options.add_session_config_entry(_WEIGHTS_FOLDER, str(model.folder))
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _unpack(source: Path, target: Path) -> None:
    from engine.acoustic.graph import unpacked

    unpacked(source, target)


class TransducerEncoder:
    """The second speech model's encoder. It takes no speaker adapter."""

    for_clip = False

    def __init__(self, for_clip: bool = False) -> None:
        self._session, self.for_clip = encoder_session(TRANSDUCER, for_clip), for_clip

    def encode(self, samples: np.ndarray, options: Any = None) -> np.ndarray:
        """int8 [frame, channel]. `options` are onnxruntime's for one run."""
        features = log_mel(samples, TRANSDUCER_BANDS)[None, None]
        return self._session.run(None, {"features": features}, options)[0]

    def encoded(self, segment: Segment, options: Any = None) -> EncodedSegment:
        frames = np.zeros((len(segment.rise_db), ENCODING_CHANNELS), np.int8)
        if len(segment.samples):
            frames[segment.sounding] = self.encode(segment.samples, options)
        return EncodedSegment(frames, segment.shared_with_next)


_loaded: list[TransducerEncoder] = []
_loading = threading.Lock()


def transducer_encoder(progress: Progress = SILENT, seconds: float = 0) -> TransducerEncoder:
    """Loaded as `acoustic_model` is, but kept only until it has heard a long recording."""
    with _loading:
        if not _loaded or _loaded[0].for_clip:
            TRANSDUCER.install(progress=progress)
            progress.update("Loading the second speech model")
            _loaded[:] = [TransducerEncoder(for_clip=not _loaded and is_clip(seconds))]
    return _loaded[0]


class EncodingStream:
    """A recording's encodings, computed as its segments go by. `known` are those of the first, or of all."""

    def __init__(self, known: Encodings | None = None, complete: bool = False) -> None:
        self.complete = complete
        self.save: Callable[[Encodings], None] | None = None  # Gets the whole, as soon as there is one.
        self._segments = list(known.segments) if known else []
        self._unsaved = False

    @property
    def so_far(self) -> Encodings:
        return Encodings(tuple(self._segments))

    def unsaved(self) -> Encodings | None:
        """All that there is so far, or None if that is no more than was given or saved."""
        return self.so_far if self._unsaved else None

    def alongside(
        self,
        segments: Iterable[Segment],
        encoder: TransducerEncoder,
        pool: Executor,
        report: Callable[[float], None],
    ) -> Iterator[Segment]:
        """Hands each segment on, so that one reading of the audio serves both models.

        `report` is called often, with the seconds that are done, and may raise.
        """
        import onnxruntime

        options = onnxruntime.RunOptions()
        running: deque[Future[EncodedSegment]] = deque()

        def collect(leaving: int) -> None:
            while len(running) > leaving or (running and running[0].done()):
                if wait([running[0]], _REPORT_SECONDS).done:
                    self._segments.append(running.popleft().result())
                    self._unsaved = True
                report(self.so_far.frames * FRAME_SECONDS)

        try:
            for at, segment in enumerate(segments):
                if at >= len(self._segments):
                    running.append(pool.submit(encoder.encoded, segment, options))
                report(self.so_far.frames * FRAME_SECONDS)
                yield segment
                collect(2 * SEGMENTS_AT_ONCE)
            collect(0)
        finally:
            options.terminate = True  # What it gives way to needs the processor at once.
        self.complete = self._unsaved = True

    def whole(self) -> Encodings:
        """Once it is complete."""
        encodings = self.so_far
        if self._unsaved and encodings.frames > _LONG_FRAMES:
            _loaded.clear()
        if self._unsaved and self.save:
            self.save(encodings)
            self._unsaved = False
        return encodings

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"save": None}  # A cluster's workers keep nothing.
