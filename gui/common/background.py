"""Short work on a thread, with its result or its failure handed back on the window's."""

import sys
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from engine.errors import EarmarkError, in_words

Failed = Callable[[EarmarkError], object]


def explained(error: BaseException) -> EarmarkError:
    """The failure as one line for the window."""
    if isinstance(error, EarmarkError):
        return error
    if isinstance(error, OSError) and error.strerror:
        return EarmarkError(in_words(error))
    log_without_text(error)
    first_line = str(error).partition("\n")[0]
    return EarmarkError(f"Something went wrong ({type(error).__name__}: {first_line}).")


def log_without_text(error: BaseException) -> None:
    """Says where it happened. The exception's message is left out, since it may quote a report."""
    if sys.stderr:
        frames = "".join(traceback.format_tb(error.__traceback__))
        sys.stderr.write(f"Traceback (most recent call last):\n{frames}{type(error).__name__}\n")


def gone(owner: QObject | None) -> bool:
    return owner is not None and not isValid(owner)


class Background(QObject):
    """A pool of threads for reading files and the workspace. Long computing belongs in the engine process."""

    _finished = Signal(object)

    def __init__(self, report: Failed, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._report = report
        self._pool = ThreadPoolExecutor(4, "background")
        self._waiting: dict[Future, tuple[Callable[[Any], object] | None, Failed, QObject | None]] = {}
        self._closed = False
        self._finished.connect(self._hand_over, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._waiting

    def run(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        done: Callable[[Any], object] | None = None,
        failed: Failed | None = None,
        owner: QObject | None = None,
    ) -> None:
        """Calls `done` or `failed` afterwards, unless `owner` has been deleted by then."""
        if self._closed:
            return
        future = self._pool.submit(function, *arguments)
        self._waiting[future] = (done, failed or self._report, owner)
        future.add_done_callback(self._finished.emit)

    def close(self) -> None:
        """Finishes all work, which may be saving something, and drops the results."""
        self._closed = True
        self._pool.shutdown()
        self._waiting.clear()

    def _hand_over(self, future: Future) -> None:
        if self._closed:
            return
        done, failed, owner = self._waiting.pop(future)
        if gone(owner):
            return
        if error := future.exception():
            failed(explained(error))
        elif done:
            done(future.result())
