"""How long work reports to whoever started it."""

from dataclasses import dataclass


class Progress:
    """Where long work says how far it is.

    Reports to nobody. The terminal and the engine process have subclasses.
    """

    wants_partials = False  # Whether it is worth preparing anything for `deliver`.

    def update(self, stage: str, done: float = 0, total: float | None = None) -> None:
        """Say how far the work is. Raises `Cancelled` once the user has asked to stop."""

    def deliver(self, partial: object) -> None:
        """Hand over part of the result ahead of the whole."""


SILENT = Progress()


@dataclass
class Staged(Progress):
    """Passes progress on under the name of a larger stage."""

    progress: Progress
    prefix: str = ""
    unnamed: str = ""  # For a stage that has no name of its own.

    def update(self, stage: str, done: float = 0, total: float | None = None) -> None:
        self.progress.update(self.prefix + (stage or self.unnamed), done, total)
