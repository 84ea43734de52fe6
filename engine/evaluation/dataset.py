"""The dictations that models are graded on, and their words by any model."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache

from engine.acoustic.config import BUILT_IN, AcousticConfig
from engine.acoustic.emissions import Emissions
from engine.acoustic.model import require_speech_model
from engine.audio.recording import Recording
from engine.errors import EarmarkError
from engine.jobs.workers import Workers
from engine.progress import SILENT, Progress
from engine.recognition.drafting import cached_emissions, compute_emissions
from engine.recognition.starter import starter_model_path
from engine.scoring.counts import literal_words
from engine.workspace.evaluations import EvalItem as EvalItem
from engine.workspace.records import NotFound
from engine.workspace.store import Workspace

# Raise it with any change to decoding, scoring or a study, so that stored results are computed again.
RESULTS_VERSION = 1
LATEST = 200  # Per doctor. More would tell models little further apart, and older speech matters less.
_HELD_EMISSIONS = 64  # About 200 kB for each minute of speech.


def load_items(
    workspace: Workspace, doctors: Sequence[str] = (), since: date | None = None, latest: int = LATEST
) -> dict[str, list[EvalItem]]:
    """By doctor, oldest first. With no doctor named, all who have any."""
    names = [workspace.doctors.existing(name) for name in doctors]
    return {
        name: [item for item in workspace.evaluations.items(name, since, latest) if literal_words(item.truth)]
        for name in names or workspace.evaluations.counts()
    }


class Hearing:
    """Each case's emissions, from the workspace's cache. Safe to use from several threads."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._cached = lru_cache(_HELD_EMISSIONS)(self._read)

    def emissions(
        self, item: EvalItem, progress: Progress = SILENT, acoustic_config: AcousticConfig = BUILT_IN
    ) -> Emissions:
        """Runs the acoustic model, once, where it has never heard the recording."""
        try:
            return self._cached(item.audio_fingerprint, acoustic_config)
        except NotFound:
            return self._stored(
                item,
                acoustic_config,
                compute_emissions(self._recording(item), acoustic_config, progress=progress),
            )

    def prepare(
        self, items: Iterable[EvalItem], acoustic_config: AcousticConfig, workers: Workers, progress: Progress
    ) -> None:
        """Has the workers hear all that `acoustic_config` has not heard yet."""
        stored = self._workspace.emissions
        distinct = {item.audio_fingerprint: item for item in items}
        if unheard := [
            item for key, item in distinct.items() if cached_emissions(key, stored, acoustic_config) is None
        ]:
            workers.require(require_speech_model, acoustic_config)
            calls = ((self._recording(item), acoustic_config) for item in unheard)
            heard = workers.map(compute_emissions, calls, "Listening on the cluster", len(unheard), progress)
            for item, emissions in zip(unheard, heard, strict=True):
                self._stored(item, acoustic_config, emissions)

    def _read(self, audio_fingerprint: str, acoustic_config: AcousticConfig) -> Emissions:
        if (
            emissions := cached_emissions(audio_fingerprint, self._workspace.emissions, acoustic_config)
        ) is None:
            raise NotFound
        return emissions

    def _recording(self, item: EvalItem) -> Recording:
        return Recording(self._workspace.dictations.audio(item.id), item.name, accept_cut=True)

    def _stored(self, item: EvalItem, acoustic_config: AcousticConfig, emissions: Emissions) -> Emissions:
        if self._workspace.dictations.get(item.id).audio_fingerprint != item.audio_fingerprint:
            raise EarmarkError(f"Dictation {item.id} was split meanwhile. Run this again.")
        self._workspace.emissions.put(item.audio_fingerprint, *acoustic_config.key, emissions.to_bytes())
        return emissions


def texts_of(item: EvalItem) -> list[str]:
    """Every form in which a model may have been trained on it."""
    return [text for text in (item.truth, item.report, *item.earlier_texts) if text]


def key_of(*inputs: object) -> str:
    """The key of a stored result: a digest of what it is computed from, the recognizer included."""
    recognizer = RESULTS_VERSION, BUILT_IN.key[0], starter_model_path().parent.name
    return hashlib.sha256(repr((recognizer, inputs)).encode()).hexdigest()[:32]
