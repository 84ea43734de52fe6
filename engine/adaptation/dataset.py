"""A doctor's corrected dictations: those to learn from, and those held out to judge by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.acoustic.config import AcousticConfig
from engine.acoustic.emissions import Emissions
from engine.audio.recording import Recording
from engine.evaluation.dataset import LATEST, EvalItem, load_items
from engine.jobs.workers import Workers
from engine.progress import SILENT, Progress
from engine.recognition.drafting import cached_emissions, compute_emissions
from engine.workspace.profiles import ProfilePart, in_effect
from engine.workspace.records import NotFound, Status
from engine.workspace.store import Workspace
from engine.workspace.worklist import Listing

_HELD_EVERY = 5
_MOST_HELD_SECONDS = 20 * 60
LONGEST_SECONDS = 30 * 60  # A longer recording is a meeting or a batch, and would crowd out all the others.


@dataclass(frozen=True)
class AdaptationSet:
    """Newest first."""

    doctor: str
    items: list[EvalItem]
    held: list[EvalItem]

    @property
    def training(self) -> list[EvalItem]:
        return [item for item in self.items if item not in self.held]


def material_of(workspace: Workspace, doctor: str) -> AdaptationSet:
    """No voice that is in use, or that a new one starts from, has learned from a held-out dictation."""
    [(doctor, items)] = load_items(workspace, [doctor]).items()
    items = [item for item in reversed(items) if item.duration <= LONGEST_SECONDS]
    voices = (in_effect(workspace.profiles.history(owner), ProfilePart.VOICE) for owner in (doctor, None))
    taught = {number for voice in voices if voice for number in voice.dictation_ids}
    fresh = [item for item in items if item.id not in taught]
    wanted = max(1, round(len(items) / _HELD_EVERY))
    held = fresh[:: -max(1, len(fresh) // wanted)][:wanted][::-1]
    return AdaptationSet(doctor, items, up_to(held, _MOST_HELD_SECONDS))


def uncorrected_of(workspace: Workspace, doctor: str) -> list[EvalItem]:
    """Newest first, as cases with no truth."""
    untouched = Listing(doctor=doctor, statuses=(Status.WAITING, Status.READY))
    found = workspace.worklist.page(sorted(workspace.worklist.ids(untouched))[-LATEST:]).values()
    return [
        EvalItem(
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


def up_to(items: Sequence[EvalItem], seconds: float) -> list[EvalItem]:
    """The first ones, until they last that long."""
    chosen = []
    for item in items:
        if seconds > 0:
            chosen.append(item)
        seconds -= item.duration
    return chosen


def minutes_of(items: Sequence[EvalItem]) -> float:
    return round(sum(item.duration for item in items) / 60, 1)


class Listener:
    """Emissions from the workspace's cache. What it lacks is heard, unless there are no `workers`."""

    def __init__(self, workspace: Workspace, workers: Workers | None, progress: Progress = SILENT) -> None:
        self._workspace, self._workers, self._progress = workspace, workers, progress

    def cached(
        self, items: Sequence[EvalItem], acoustic_config: AcousticConfig | None = None
    ) -> Iterator[tuple[EvalItem, Emissions]]:
        """With no `acoustic_config`, by any voice of the built-in model."""
        missing = []
        for item in items:
            emissions = cached_emissions(item.audio_fingerprint, self._workspace.emissions, acoustic_config)
            if emissions is None or emissions.foreign:
                missing.append(item)
            else:
                yield item, emissions
        for item, emissions in self.heard(missing, acoustic_config or AcousticConfig()):
            self.keep(item, acoustic_config or AcousticConfig(), emissions)
            yield item, emissions

    def heard(
        self, items: Sequence[EvalItem], acoustic_config: AcousticConfig
    ) -> Iterator[tuple[EvalItem, Emissions]]:
        if self._workers and items:
            shared = self._workers.share(acoustic_config)
            calls = ((self.recording(item), shared) for item in items)
            results = self._workers.map(compute_emissions, calls, "Listening", len(items), self._progress)
            yield from zip(items, results, strict=True)

    def recording(self, item: EvalItem) -> Recording:
        return Recording(self._workspace.dictations.audio(item.id), f"Dictation {item.id}", accept_cut=True)

    def keep(self, item: EvalItem, acoustic_config: AcousticConfig, emissions: Emissions) -> None:
        stored = self._workspace.emissions
        stored.put(item.audio_fingerprint, *acoustic_config.key, emissions.to_bytes())
        try:
            self._workspace.dictations.get(item.id)
        except NotFound:  # Deleted meanwhile, and this would outlive it.
            stored.forget(item.audio_fingerprint)
            raise
