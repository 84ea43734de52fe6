"""Runs the speech model over a recording."""

import json
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from engine.acoustic.config import AcousticConfig
from engine.acoustic.emissions import IMPOSSIBLE, Emissions, spliced
from engine.acoustic.features import log_mel
from engine.acoustic.foreign import foreign_model
from engine.acoustic.installation import (
    install_speech_model,
    loading_speech_model,
    model_folder,
    speech_model_ready,
)
from engine.acoustic.sources import need_transformers
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.audio.segmentation import Segment, segments
from engine.errors import EarmarkError
from engine.progress import SILENT, Progress

# Two pieces side by side waste less time waiting than one piece on twice the threads. More cost memory.
_PIECES_AT_ONCE = 2


class AcousticModel:
    def __init__(self) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(8, max(1, (os.cpu_count() or 1) - _PIECES_AT_ONCE + 1))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # Every piece has another length.
        options.log_severity_level = 4
        folder = model_folder()
        with loading_speech_model():
            self._session = onnxruntime.InferenceSession(
                folder / "model.onnx", options, ["CPUExecutionProvider"]
            )
            tokens = json.loads((folder / "tokens.json").read_bytes())
        self.tokens = tuple("" if token == "<unk>" else token.replace("▁", " ") for token in tokens)

    def scores(self, samples: np.ndarray, voice: SpeakerAdapter | None = None) -> np.ndarray:
        """Log probabilities by frame and token, with the blank last."""
        changes = voice.changes if voice else {}
        return self._session.run(None, {"features": log_mel(samples)[None, None], **changes})[0]

    def listen(
        self, blocks: Iterable[np.ndarray], voice: SpeakerAdapter | None = None
    ) -> Iterator[Emissions]:
        """Consecutive pieces that cover the whole recording."""
        return spliced(self._overlapping(blocks, voice))

    def _overlapping(
        self, blocks: Iterable[np.ndarray], voice: SpeakerAdapter | None
    ) -> Iterator[tuple[Emissions, int]]:
        pool = ThreadPoolExecutor(_PIECES_AT_ONCE)
        running: deque[Future[tuple[Emissions, int]]] = deque()
        try:
            for piece in segments(blocks):
                running.append(pool.submit(self._hear, piece, voice))
                if len(running) > 2 * _PIECES_AT_ONCE:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _hear(self, piece: Segment, voice: SpeakerAdapter | None) -> tuple[Emissions, int]:
        dense = np.full((len(piece.rise_db), len(self.tokens) + 1), IMPOSSIBLE, np.float32)
        dense[:, -1] = 0
        if len(piece.samples):
            dense[piece.sounding] = self.scores(piece.samples, voice)
        return Emissions.of(self.tokens, dense, piece.rise_db), piece.shared_with_next


_loaded: list[AcousticModel] = []


def acoustic_model(progress: Progress = SILENT) -> AcousticModel:
    """Installed and loaded on first use, then kept."""
    if not _loaded:
        install_speech_model(progress=progress)
        progress.update("Loading the speech model")
        _loaded.append(AcousticModel())
    return _loaded[0]


def stream_emissions(
    acoustic_config: AcousticConfig, blocks: Iterable[np.ndarray], progress: Progress = SILENT
) -> Iterator[Emissions]:
    if acoustic_config.source is None:
        return acoustic_model(progress).listen(blocks, acoustic_config.voice)
    need_transformers()
    acoustic_config.source.fetch(progress)
    progress.update("Loading the speech model")
    return foreign_model(acoustic_config.source).listen(blocks)


def require_speech_model(acoustic_config: AcousticConfig) -> None:
    """For a cluster's workers, which download nothing."""
    if acoustic_config.source:
        need_transformers()
        acoustic_config.source.files()
    elif not speech_model_ready():
        raise EarmarkError("It has no speech model. Run `earmark setup` there.")
