"""Drafts on a cluster. Workers get everything in memory and keep nothing; the client stores the results."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, TypeVar

from engine.acoustic.ear import Ear
from engine.acoustic.emissions import Emissions
from engine.acoustic.model import require_ear
from engine.audio.reading import AudioError, Recording
from engine.cluster.workers import Workers
from engine.draft import Draft
from engine.lm.loading import load_model
from engine.lm.model import Model
from engine.progress import SILENT, Progress
from engine.recognition.drafter import Drafter, drafter_of
from engine.recognition.drafting import EmissionCache, Setup, cached_emissions, hear
from engine.recognition.patients import NO_PATIENTS, Patients

Label = TypeVar("Label")

_KEPT = 8  # Setups and language models, on the cluster. Each doctor has their own.


@dataclass
class _Packed:
    """A setup without its language models, which many doctors share and which travel on their own."""

    setup: Setup
    _drafter: Drafter | None = None

    def drafter(self, models: Sequence[Model]) -> Drafter:
        if self._drafter is None:
            setup = self.setup
            self._drafter = (
                Drafter(None) if setup.plain else drafter_of(models, setup.terms, habits=setup.habits)
            )
        return self._drafter


def draft_remotely(
    workers: Workers,
    jobs: Iterable[tuple[Label, Recording, Setup]],
    stored: EmissionCache,
    total: int,
    progress: Progress = SILENT,
) -> Iterator[tuple[Label, Draft | AudioError]]:
    """Each job's label with its outcome, in order."""
    sent: deque[tuple[Label, str, Ear]] = deque()
    require = cache(lambda source: workers.require(require_ear, Ear(source=source)))

    packed = lru_cache(_KEPT)(lambda setup: workers.share(_Packed(replace(setup, models=()))))
    model = lru_cache(_KEPT)(lambda file: workers.share(load_model(file)))

    def calls() -> Iterator[tuple[Any, ...]]:
        for label, recording, setup in jobs:
            emissions = cached_emissions(recording.fingerprint, stored, setup.ear)
            if emissions is None:
                require(setup.ear.source)
            sent.append((label, recording.fingerprint, setup.ear))
            shared = packed(replace(setup, patients=NO_PATIENTS))
            yield (
                recording if emissions is None else emissions,
                shared,
                setup.patients,
                *map(model, setup.models),
            )

    for outcome, heard in workers.map(_drafted, calls(), "Drafting on the cluster", total, progress):
        label, fingerprint, ear = sent.popleft()
        if heard:
            stored.put(fingerprint, *ear.key, heard)
        yield label, outcome


def _drafted(
    speech: Recording | Emissions, packed: _Packed, patients: Patients, *models: Model, progress: Progress
) -> tuple[Draft | AudioError, bytes | None]:
    """With the emissions, where they are new."""
    if isinstance(speech, Emissions):
        return packed.drafter(models).draft(speech, patients=patients), None
    try:
        emissions = hear(speech, packed.setup.ear, progress=progress)
    except AudioError as error:
        return error, None
    return packed.drafter(models).draft(emissions, patients=patients), emissions.to_bytes()
