"""How far an office has come on the way to choosing its models."""

from collections.abc import Collection
from dataclasses import dataclass, field

from engine.office.models.choice import choice_in_effect
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.store import Workspace

# With so many reports of its own making, an office has no need of its older archive.
ENOUGH_REPORTS = 200
_MUCH_MORE = 1.25


@dataclass(frozen=True)
class Readiness:
    """What there is to train and to grade on, and what drafts now."""

    reports: int = 0
    truths: dict[str, int] = field(default_factory=dict)  # Whole ones, by doctor.
    ungraded: tuple[str, ...] = ()  # Doctors at work who have none.
    in_use: dict[str, str] = field(default_factory=dict)  # Each doctor's model.
    can_undo: bool = False

    @property
    def has_archive(self) -> bool:
        """More reports than came with the dictations."""
        return self.reports > sum(self.truths.values()) or self.reports >= ENOUGH_REPORTS

    def outdates(self, earlier: "Readiness") -> bool:
        """Whether advice that was found then is about other doctors, or rests on much less."""
        return (
            self.truths.keys() != earlier.truths.keys()
            or self.reports > _MUCH_MORE * earlier.reports
            or sum(self.truths.values()) > _MUCH_MORE * sum(earlier.truths.values())
        )

    def uses_other_than(self, graded: Collection[str]) -> bool:
        """Whether a model outside these was chosen by hand. Applied advice may save one under a new name."""
        chosen = (
            model for doctor, model in self.in_use.items() if doctor in self.truths.keys() - {UNASSIGNED}
        )
        return not self.can_undo and any(model not in graded for model in chosen)


def readiness(workspace: Workspace) -> Readiness:
    truths, doctors = workspace.evaluations.counts(), workspace.doctors
    return Readiness(
        workspace.reports.count(),
        truths,
        tuple(name for name in doctors.active() if name not in truths and name != UNASSIGNED),
        {name: str(choice_in_effect(workspace, None, name)) for name in doctors.names()},
        bool(workspace.models.switched()),
    )
