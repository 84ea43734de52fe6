"""What a workspace knows of who may be named in a dictation."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Patients:
    own: str = field(default="", repr=False)  # The job's patient field.
    all: frozenset[str] = field(default=frozenset(), repr=False)  # Keys of the words in every job's.


NO_PATIENTS = Patients()
