"""Says whose profile, and which part of it, a step of learning belongs to."""

from dataclasses import dataclass

from engine.progress import Progress


@dataclass
class Staged(Progress):
    progress: Progress
    prefix: str = ""
    unnamed: str = ""  # For a stage that has no name of its own.

    def update(self, stage: str, done: float = 0, total: float | None = None) -> None:
        self.progress.update(self.prefix + (stage or self.unnamed), done, total)
