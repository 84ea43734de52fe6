"""Sets edits aside on a thread of its own, since the saving thread may be stuck on a dead connection."""

from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import EarmarkError
from engine.workspace.records import Position, Snapshot
from engine.workspace.session import EditSession
from gui.failures import explained


class RecoveryWriter(QObject):
    changed = Signal()
    _written = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "spare")
        self._last: Future | None = None
        self._held: tuple[Snapshot, bool] | None = None
        self.problem: EarmarkError | None = None
        self._written.connect(self._note_result, Qt.ConnectionType.QueuedConnection)

    @property
    def used(self) -> bool:
        return self._held is not None

    def write(self, session: EditSession, snapshot: Snapshot, position: Position, keep: bool) -> None:
        if self.problem or self._held != (snapshot, keep):
            self._held = snapshot, keep
            self._last = self._thread.submit(session.set_aside, snapshot, position, keep)
            self._last.add_done_callback(lambda _: self._written.emit())

    def discard(self, session: EditSession) -> None:
        if self.used:
            self._held, self._last = None, self._thread.submit(session.file.discard)

    def wait(self) -> bool:
        """Whether the last write worked."""
        if self._last:
            self._last.exception()
            self._note_result()
        return self.used and not self.problem

    def forget(self) -> None:
        self._held = self._last = self.problem = None

    def close(self) -> None:
        self._thread.shutdown()

    def _note_result(self) -> None:
        if self._last and self._last.done():
            error = self._last.exception()
            self.problem = explained(error) if error else None
            self.changed.emit()
