"""Shows the hub's downloads as our own progress."""

from typing import Any

from engine.progress import Progress


def reporter(stage: str, progress: Progress) -> Any:
    """For `tqdm_class`."""
    from tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress.update(stage, self.n, self.total)

    return Reporter
