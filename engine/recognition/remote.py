"""Drafts on a cluster. Workers get everything in memory and keep nothing; the client stores the results."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, TypeVar

from engine.acoustic.config import AcousticConfig
from engine.acoustic.emissions import Emissions
from engine.acoustic.model import require_speech_model
from engine.audio.recording import AudioError, Recording
from engine.draft import Draft
from engine.jobs.workers import Workers
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
from engine.progress import SILENT, Progress
from engine.recognition.config import NO_PATIENTS, DecodingConfig, Patients
from engine.recognition.drafting import EmissionCache, cached_emissions, compute_emissions
from engine.recognition.recognizer import Recognizer, recognizer_of

Label = TypeVar("Label")

_KEPT = 8  # Setups and language models, on the cluster. Each doctor has their own.


@dataclass
class _Packed:
    """A setup without its language models, which many doctors share and which travel on their own."""

    config: DecodingConfig
    _recognizer: Recognizer | None = None

    def recognizer(self, models: Sequence[LanguageModel]) -> Recognizer:
        if self._recognizer is None:
            config = self.config
            self._recognizer = (
                Recognizer(None)
                if config.plain
                else recognizer_of(models, config.terms, habits=config.habits, voiced=config.voiced)
            )
        return self._recognizer


def draft_remotely(
    workers: Workers,
    jobs: Iterable[tuple[Label, Recording, DecodingConfig]],
    stored: EmissionCache,
    total: int,
    progress: Progress = SILENT,
) -> Iterator[tuple[Label, Draft | AudioError]]:
    """Each job's label with its outcome, in order."""
    sent: deque[tuple[Label, str, AcousticConfig]] = deque()
    require = cache(lambda source: workers.require(require_speech_model, AcousticConfig(source=source)))

    packed = lru_cache(_KEPT)(lambda config: workers.share(_Packed(replace(config, models=()))))
    model = lru_cache(_KEPT)(lambda file: workers.share(load_model(file)))

    def calls() -> Iterator[tuple[Any, ...]]:
        for label, recording, config in jobs:
            emissions = cached_emissions(recording.fingerprint, stored, config.acoustic_config)
            if emissions is None:
                require(config.acoustic_config.source)
            sent.append((label, recording.fingerprint, config.acoustic_config))
            shared = packed(replace(config, patients=NO_PATIENTS))
            yield (
                recording if emissions is None else emissions,
                shared,
                config.patients,
                *map(model, config.models),
            )

    for outcome, heard in workers.map(_drafted, calls(), "Drafting on the cluster", total, progress):
        label, fingerprint, acoustic_config = sent.popleft()
        if heard:
            stored.put(fingerprint, *acoustic_config.key, heard)
        yield label, outcome


def _drafted(
    speech: Recording | Emissions,
    packed: _Packed,
    patients: Patients,
    *models: LanguageModel,
    progress: Progress,
) -> tuple[Draft | AudioError, bytes | None]:
    """With the emissions, where they are new."""
    if isinstance(speech, Emissions):
        return packed.recognizer(models).draft(speech, patients=patients), None
    try:
        emissions = compute_emissions(speech, packed.config.acoustic_config, progress=progress)
    except AudioError as error:
        return error, None
    return packed.recognizer(models).draft(emissions, patients=patients), emissions.to_bytes()
