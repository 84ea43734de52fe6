"""Short work on a thread, with the result handed back on the window's."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from engine.errors import EarmarkError
from gui.failures import explained

Failed = Callable[[EarmarkError], object]


def gone(owner: QObject | None) -> bool:
    return owner is not None and not isValid(owner)


class Background(QObject):
    """For reading files and the workspace. Long computing belongs in the engine process."""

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
