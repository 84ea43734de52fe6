"""A recording to its draft. The acoustic model runs once; everything else reads its cached emissions."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from engine.acoustic.ear import PLAIN_EAR, Ear
from engine.acoustic.emissions import Emissions, UnreadableEmissions
from engine.audio.reading import Recording
from engine.draft import Draft, Term
from engine.progress import SILENT, Progress
from engine.recognition.habits import Habits
from engine.recognition.patients import NO_PATIENTS, Patients

if TYPE_CHECKING:
    from engine.recognition.drafter import Drafter

_GROWTH = 1.1  # A long draft is handed over only when it has grown by this much.


class EmissionCache(Protocol):
    def get(self, audio_fingerprint: str, acoustic_key: str, profile: str) -> bytes | None: ...

    def latest(self, audio_fingerprint: str) -> bytes | None: ...

    def put(self, audio_fingerprint: str, acoustic_key: str, profile: str, data: bytes) -> None: ...


@dataclass(frozen=True)
class Setup:
    """The starter model fills in behind `models`. `plain` is greedy decoding, with no model at all."""

    models: tuple[Path, ...] = ()
    terms: tuple[Term, ...] = ()
    plain: bool = False
    ear: Ear = PLAIN_EAR
    habits: Habits | None = None
    patients: Patients = NO_PATIENTS


def draft_recording(
    recording: Recording, setup: Setup, cache: EmissionCache | None = None, *, progress: Progress = SILENT
) -> Draft:
    """Delivers the draft as it grows. Its words can still change, since the weights follow all of it."""
    from engine.recognition.drafter import drafter_for

    drafter = drafter_for(setup, progress)
    emissions = cached_emissions(recording.fingerprint, cache, setup.ear)
    if emissions is None:
        pieces = listen(recording, progress, setup.ear)
        emissions = Emissions.joined(
            list(_previewed(pieces, drafter, setup.patients, progress) if progress.wants_partials else pieces)
        )
        if cache:
            cache.put(recording.fingerprint, *setup.ear.key, emissions.to_bytes())
    return drafter.draft(emissions, progress, setup.patients)


def cached_emissions(
    audio_fingerprint: str, cache: EmissionCache | None, ear: Ear | None = None
) -> Emissions | None:
    """With no `ear`, those of whichever heard the recording last."""
    if cache is None:
        return None
    stored = cache.get(audio_fingerprint, *ear.key) if ear else cache.latest(audio_fingerprint)
    try:
        return Emissions.from_bytes(stored) if stored else None
    except UnreadableEmissions:
        return None


def listen(recording: Recording, progress: Progress = SILENT, ear: Ear = PLAIN_EAR) -> Iterator[Emissions]:
    from engine.acoustic.model import heard_by

    pieces, seconds = heard_by(ear, recording.blocks(), progress), 0.0
    progress.update("Listening", 0, recording.duration or None)
    for piece in pieces:
        seconds += piece.duration
        progress.update("Listening", seconds, max(seconds, recording.duration))
        yield piece


def hear(recording: Recording, ear: Ear, *, progress: Progress = SILENT) -> Emissions:
    return Emissions.joined(list(listen(recording, progress, ear)))


def _previewed(
    pieces: Iterator[Emissions], drafter: "Drafter", patients: Patients, progress: Progress
) -> Iterator[Emissions]:
    delivered = 0.0
    for piece, draft in drafter.previews(pieces, patients):
        if draft.duration >= delivered * _GROWTH:
            progress.deliver(draft)
            delivered = draft.duration
        yield piece


def warm_up(*, progress: Progress = SILENT) -> None:
    """Installs, builds, compiles and loads everything, so that no dictation waits for it."""
    import numpy as np

    from engine.acoustic.model import acoustic_model
    from engine.recognition.drafter import drafter_for
    from engine.report.starter import starter_knowledge
    from engine.scoring.alignment import count
    from engine.search.fit import fit_scores

    tokens = acoustic_model(progress).tokens
    drafter = drafter_for(Setup(), progress)
    progress.update("Preparing the search")
    scores = np.full((4, len(tokens) + 1), -9.0)
    scores[:, tokens.index(" the")] = -1
    emissions = Emissions.of(tokens, scores, np.zeros(len(scores)))
    drafter.draft(emissions)
    fit_scores(emissions, 0, emissions.duration, [["the"]])
    count(["the"], ["the"])
    progress.update("Learning the starter reports' style")
    starter_knowledge()
