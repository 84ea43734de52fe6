"""A doctor's corrected dictations: those to learn from, and those held out to judge by."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.evaluation.dataset import LATEST, load_items, up_to
from engine.workspace.evaluations import EvalItem
from engine.workspace.profiles import ProfilePart, in_effect
from engine.workspace.records import Status
from engine.workspace.store import Workspace
from engine.workspace.worklist import Listing

_HELD_EVERY = 5
_MOST_HELD_SECONDS = 20 * 60
_LONGEST_SECONDS = 30 * 60  # A longer recording is a meeting or a batch, and would crowd out all the others.


@dataclass(frozen=True)
class AdaptationSet:
    """One doctor's corrected dictations, newest first. `held_out` are among `items`."""

    doctor: str
    items: list[EvalItem]
    held_out: list[EvalItem]
    # Their truth covers only part of the recording, so only their reports are learned from.
    partial: list[EvalItem]
    unheard: list[EvalItem]  # Those that the doctor's voice in use, if any, has not learned from.

    @property
    def training(self) -> list[EvalItem]:
        return [item for item in self.items if item not in self.held_out]


def adaptation_set(workspace: Workspace, doctor: str) -> AdaptationSet:
    """The doctor's set. No voice in use, or that a new one starts from, has learned from a held-out item."""
    [(doctor, items)] = load_items(workspace, [doctor]).items()
    items = [item for item in reversed(items) if item.duration <= _LONGEST_SECONDS]
    voices = [in_effect(workspace.profiles.history(owner), ProfilePart.VOICE) for owner in (doctor, None)]
    learned_from = {number for voice in voices if voice for number in voice.dictation_ids}
    fresh = [item for item in items if item.id not in learned_from]
    wanted = max(1, round(len(items) / _HELD_EVERY))
    held_out = fresh[:: -max(1, len(fresh) // wanted)][:wanted][::-1]
    partial = workspace.evaluations.items(doctor, latest=LATEST, partial=True)
    unheard = [item for item in items if not (voices[0] and item.id in voices[0].dictation_ids)]
    return AdaptationSet(doctor, items, up_to(held_out, _MOST_HELD_SECONDS), partial, unheard)


def uncorrected_of(workspace: Workspace, doctor: str) -> list[EvalItem]:
    """The dictations that nobody has edited, newest first, as items with no truth."""
    untouched = Listing(doctor=doctor, statuses=(Status.WAITING, Status.READY))
    found = workspace.worklist.page(sorted(workspace.worklist.ids(untouched))[-LATEST:]).values()
    return [
        EvalItem(each.id, each.name, doctor, each.dictated_on, each.duration, each.audio_fingerprint)
        for each in sorted(found, key=lambda each: -each.id)
        if each.duration <= _LONGEST_SECONDS
    ]


def minutes_of(items: Sequence[EvalItem]) -> float:
    return round(sum(item.duration for item in items) / 60, 1)
