"""What a doctor's corrected dictations say about how to draft their next one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Habits:
    pass
