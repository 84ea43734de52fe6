"""A doctor's corrected dictations: those to learn from, and those held out to judge by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.acoustic.ear import Ear
from engine.acoustic.emissions import Emissions
from engine.audio.reading import Recording
from engine.cluster.workers import Workers
from engine.comparison.cases import LATEST, Case, load_cases
from engine.progress import SILENT, Progress
from engine.recognition.drafting import cached_emissions, hear
from engine.workspace.profiles import Part, in_effect
from engine.workspace.records import NotFound, Status
from engine.workspace.store import Workspace
from engine.workspace.worklist import Listing

_HELD_EVERY = 5
_MOST_HELD_SECONDS = 20 * 60
LONGEST_SECONDS = 30 * 60  # A longer recording is a meeting or a batch, and would crowd out all the others.


@dataclass(frozen=True)
class Material:
    """Newest first."""

    doctor: str
    cases: list[Case]
    held: list[Case]

    @property
    def training(self) -> list[Case]:
        return [case for case in self.cases if case not in self.held]


def material_of(workspace: Workspace, doctor: str) -> Material:
    """No voice that is in use, or that a new one starts from, has learned from a held-out dictation."""
    [(doctor, cases)] = load_cases(workspace, [doctor]).items()
    cases = [case for case in reversed(cases) if case.duration <= LONGEST_SECONDS]
    voices = (in_effect(workspace.profiles.history(owner), Part.VOICE) for owner in (doctor, None))
    taught = {number for voice in voices if voice for number in voice.dictation_ids}
    fresh = [case for case in cases if case.id not in taught]
    wanted = max(1, round(len(cases) / _HELD_EVERY))
    held = fresh[:: -max(1, len(fresh) // wanted)][:wanted][::-1]
    return Material(doctor, cases, up_to(held, _MOST_HELD_SECONDS))


def uncorrected_of(workspace: Workspace, doctor: str) -> list[Case]:
    """Newest first, as cases with no truth."""
    untouched = Listing(doctor=doctor, statuses=(Status.WAITING, Status.READY))
    found = workspace.worklist.page(sorted(workspace.worklist.ids(untouched))[-LATEST:]).values()
    return [
        Case(
            each.id,
            each.name,
            doctor,
            each.dictated_on,
            each.duration,
            each.audio_fingerprint,
            "",
            False,
            "",
            None,
            None,
        )
        for each in sorted(found, key=lambda each: -each.id)
        if each.duration <= LONGEST_SECONDS
    ]


def up_to(cases: Sequence[Case], seconds: float) -> list[Case]:
    """The first ones, until they last that long."""
    chosen = []
    for case in cases:
        if seconds > 0:
            chosen.append(case)
        seconds -= case.duration
    return chosen


def minutes_of(cases: Sequence[Case]) -> float:
    return round(sum(case.duration for case in cases) / 60, 1)


class Listener:
    """Emissions from the workspace's cache. What it lacks is heard, unless there are no `workers`."""

    def __init__(self, workspace: Workspace, workers: Workers | None, progress: Progress = SILENT) -> None:
        self._workspace, self._workers, self._progress = workspace, workers, progress

    def cached(self, cases: Sequence[Case], ear: Ear | None = None) -> Iterator[tuple[Case, Emissions]]:
        """With no `ear`, by any voice of the built-in model."""
        missing = []
        for case in cases:
            emissions = cached_emissions(case.audio_fingerprint, self._workspace.emissions, ear)
            if emissions is None or emissions.foreign:
                missing.append(case)
            else:
                yield case, emissions
        for case, emissions in self.heard(missing, ear or Ear()):
            self.keep(case, ear or Ear(), emissions)
            yield case, emissions

    def heard(self, cases: Sequence[Case], ear: Ear) -> Iterator[tuple[Case, Emissions]]:
        if self._workers and cases:
            shared = self._workers.share(ear)
            calls = ((self.recording(case), shared) for case in cases)
            results = self._workers.map(hear, calls, "Listening", len(cases), self._progress)
            yield from zip(cases, results, strict=True)

    def recording(self, case: Case) -> Recording:
        return Recording(self._workspace.dictations.audio(case.id), f"Dictation {case.id}", accept_cut=True)

    def keep(self, case: Case, ear: Ear, emissions: Emissions) -> None:
        stored = self._workspace.emissions
        stored.put(case.audio_fingerprint, *ear.key, emissions.to_bytes())
        try:
            self._workspace.dictations.get(case.id)
        except NotFound:  # Deleted meanwhile, and this would outlive it.
            stored.forget(case.audio_fingerprint)
            raise
