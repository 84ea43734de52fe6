"""Saves edits as they are made, on a thread of its own, and keeps trying when that fails."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.errors import EarmarkError
from engine.workspace.records import Conflict, Position
from gui.editor.desk import Desk
from gui.editor.work import Work
from gui.failures import explained

DELAY_MILLISECONDS = 350
RETRY_MILLISECONDS = 1500
_NOTICE = "editor.saving"


class Autosave(QObject):
    told = Signal(str, str)  # How saving stands, and a role to show that in.
    _finished = Signal(object)

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.problem: EarmarkError | None = None
        self._desk = desk
        self._thread = ThreadPoolExecutor(1, "autosave")
        self._running: Future | None = None
        self._text_changed = False
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._save_soon)
        self._finished.connect(self._settle, Qt.ConnectionType.QueuedConnection)
        desk.opened.connect(self._start_afresh)
        desk.altered.connect(self._note_text)
        desk.view.cursorPositionChanged.connect(self._schedule)
        desk.context.player.moved.connect(self._schedule)

    def flush(self, keep: bool = False, finish: bool = False) -> bool:
        """Waits until all is stored. `keep` makes a lasting version, even of an untouched draft."""
        work = self._desk.work
        if work is None:
            return True
        if keep or finish:
            work.claimed = self._text_changed = True
        self._timer.stop()
        if self._running:
            self._settle(self._running)
        self._settle(self._submit(work, keep, finish))
        return self.problem is None

    def flush_to_leave(self) -> bool:
        """After a conflict the text is in the dictation's history, so nothing is lost by leaving."""
        return self.flush() or isinstance(self.problem, Conflict)

    def close(self) -> None:
        self._timer.stop()
        self._thread.shutdown()

    def _start_afresh(self) -> None:
        self._timer.stop()
        self._running, self._text_changed, self.problem = None, False, None
        self._desk.context.notices.dismiss(_NOTICE)
        self.told.emit("", "muted")

    def _note_text(self) -> None:
        self._text_changed = True
        self._schedule()

    def _schedule(self) -> None:
        if self._desk.work and not self._timer.isActive():
            self._timer.start(DELAY_MILLISECONDS)

    def _save_soon(self) -> None:
        if self._running:
            self._timer.start(50)
        elif self._desk.work:
            self._submit(self._desk.work).add_done_callback(self._finished.emit)

    def _submit(self, work: Work, keep: bool = False, finish: bool = False) -> Future:
        player = self._desk.context.player
        seconds = player.position if player.sound else work.session.position.seconds
        snapshot = work.snapshot() if self._text_changed and work.begun else None
        self._text_changed = False
        store = work.session.finish if finish else partial(work.session.save, keep=keep)
        self._running = self._thread.submit(store, snapshot, Position(self._desk.report_cursor, seconds))
        return self._running

    def _settle(self, save: Future) -> None:
        work, notices = self._desk.work, self._desk.context.notices
        if save is not self._running or work is None:
            return
        error, earlier = save.exception(), self.problem
        self._running, self.problem = None, explained(error) if error else None
        if self.problem is None:
            notices.dismiss(_NOTICE)
            self.told.emit("Saved" if work.begun else "", "muted")
            return
        self._text_changed = True
        self.told.emit("Not saved", "error")
        if isinstance(self.problem, Conflict):
            if not isinstance(earlier, Conflict):
                notices.warn(str(self.problem), ("Use my text", self._take_over), _NOTICE)
            return
        self._timer.start(RETRY_MILLISECONDS)
        if str(earlier) != str(self.problem):
            notices.error(f"Your latest edits are not saved; Earmark keeps trying. {self.problem}", _NOTICE)

    def _take_over(self) -> None:
        if self._desk.work:
            self._desk.work.session.take_over()
            self.problem = None
            self.flush(keep=True)
