"""Saves edits as they are made. What the workspace refuses, or is slow to take, is set aside on this PC."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.errors import EarmarkError
from engine.workspace.edits import EditSession
from engine.workspace.records import Conflict, NotFound, Position, Snapshot
from engine.workspace.team import Review
from gui.common.background import explained
from gui.common.dialogs import Dialog
from gui.common.notices import Notices
from gui.common.widgets import label
from gui.editor.context import EditorContext, OpenDictation

_NOTICE = "editor.saving"

DELAY_MILLISECONDS = 350
LATE_MILLISECONDS = 200
RETRY_MILLISECONDS = 1500
PATIENCE_SECONDS = 1.5


class RecoveryWriter(QObject):
    """Sets edits aside on this PC, on a thread that the workspace cannot hold up."""

    changed = Signal()
    _written = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "recovery")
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


class SavingState(QObject):
    """Says how saving stands, in the hint line and in a notice."""

    told = Signal(str, str)  # In a few words, and a role to show them in.

    def __init__(self, notices: Notices, take_over: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        self._notices, self._take_over = notices, take_over
        self._said = ""

    def show(
        self, begun: bool, problem: EarmarkError | None, slow: bool, unkept: EarmarkError | None
    ) -> None:
        """A notice that was dismissed comes back only when there is something new to say."""
        earlier, cause = self._said, problem or "The workspace is slow to answer."
        if isinstance(problem, Conflict):
            state, role, self._said = "Saved in the history only", "error", str(problem)
        elif not (problem or slow):
            state, role, self._said = "Saved" * begun, "muted", ""
        elif unkept:
            state, role = "Not saved", "error"
            self._said = f"Your latest edits are not saved; Earmark keeps trying. {cause} {unkept}"
        else:
            state, role = "Kept on this PC", "warning"
            self._said = (
                f"Go on typing: your edits are kept on this PC until the workspace takes them. {cause}"
            )
        self.told.emit(state, role)
        if not self._said:
            self._notices.dismiss(_NOTICE)
        elif self._said != earlier:
            button = ("Use my text", self._use_own_text) if isinstance(problem, Conflict) else None
            (self._notices.error if unkept else self._notices.warn)(self._said, key=_NOTICE, button=button)

    def _use_own_text(self) -> None:
        self._said = ""
        self._take_over()


@dataclass
class _Save:
    future: Future
    snapshot: Snapshot | None
    keep: bool
    finish: bool


class Autosave(QObject):
    """Saves the open dictation soon after each change, one save at a time."""

    settled = Signal()
    _finished = Signal(object)

    def __init__(self, editor: EditorContext) -> None:
        super().__init__(editor)
        self.problem: EarmarkError | None = None
        self.last_release: Future | None = None
        self._editor, self._recovery = editor, RecoveryWriter(self)
        self._thread = ThreadPoolExecutor(1, "autosave")
        self._running: _Save | None = None
        self._unsaved: Snapshot | None = None  # The newest text that is not known to be stored.
        self._text_changed = self._keep = self._slow = False
        self.state = SavingState(editor.context.notices, self._take_over, self)
        self._timer, self._late, self._retry = map(self._timer_for, (self._tick, self._set_aside, self._send))
        self._stuck = self._timer_for(self._note_slowness)
        self._finished.connect(self._settle, Qt.ConnectionType.QueuedConnection)
        self._recovery.changed.connect(self._tell)
        editor.opened.connect(self._start_afresh)
        editor.closed.connect(self.release)
        editor.altered.connect(self._note_text)
        editor.view.cursorPositionChanged.connect(self._schedule)
        editor.context.player.moved.connect(self._schedule)

    def flush(self, keep: bool = False, finish: bool = False, review: Review | None = None) -> bool:
        """Waits until the workspace has it. `keep` makes a lasting version, even of an untouched draft."""
        dictation = self._editor.dictation
        if dictation is None or dictation.viewing:
            return True
        self._take_text(keep or finish)
        if not (self._await(self._running) and self._editor.dictation is dictation):
            return False
        return (
            self._await(self._submit(dictation, finish, review))
            and self._editor.dictation is dictation
            and not self.problem
        )

    def secure(self, keep: bool = False) -> bool:
        """Whether it is safe to leave: the text is in the workspace, in its history, or set aside."""
        dictation = self._editor.dictation
        if dictation is None or dictation.viewing:
            return True
        self._take_text(keep)
        if not self.held_up and self._arrives(self._running):
            self._arrives(self._submit(dictation))
        self._set_aside()
        self._send_later()
        return self._unsaved is None or not (self._running or self._refused) or self._recovery.wait()

    def in_turn(self, function: Callable[[], object]) -> Future:
        """On the saving thread, where no other work of the window can hold it up."""
        return self._thread.submit(function)

    def release(self, session: EditSession) -> None:
        self._recovery.wait()
        self.last_release = self.in_turn(session.close)

    def retry(self) -> None:
        self._retry.start(0)

    def close(self) -> None:
        self._recovery.close()
        if self.last_release and not self.held_up:
            wait([self.last_release], PATIENCE_SECONDS)
        self._thread.shutdown(wait=False)

    @property
    def held_up(self) -> bool:
        return self._slow or self._refused

    @property
    def sending(self) -> bool:
        return self._running is not None

    @property
    def _refused(self) -> bool:
        return self.problem is not None and not isinstance(self.problem, Conflict | NotFound)

    def _timer_for(self, slot: Callable[[], None]) -> QTimer:
        timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(slot)
        return timer

    def _start_afresh(self) -> None:
        for timer in (self._timer, self._late, self._retry, self._stuck):
            timer.stop()
        self._running = self._unsaved = self.problem = None
        self._text_changed = self._keep = self._slow = False
        self._recovery.forget()
        self._tell()

    def _note_text(self) -> None:
        self._text_changed = True
        self._schedule()

    def _schedule(self) -> None:
        if self._editor.dictation and not self._editor.dictation.viewing and not self._timer.isActive():
            self._timer.start(DELAY_MILLISECONDS)

    def _take_text(self, keep: bool = False) -> None:
        dictation = self._editor.dictation
        if dictation and keep:
            dictation.decided = self._text_changed = self._keep = True
        if dictation and self._text_changed and dictation.begun:
            self._unsaved = dictation.snapshot()
        self._text_changed = False

    def _position(self, dictation: OpenDictation) -> Position:
        player = self._editor.context.player
        return Position(
            self._editor.report_cursor,
            player.position if player.sound else dictation.session.position.seconds,
        )

    def _tick(self) -> None:
        self._take_text()
        if self._running or self._refused or self._recovery.used:
            self._set_aside()
        if self._running or self._refused:
            self._send_later()
        else:
            self._send()

    def _send_later(self) -> None:
        if (self._running or self._refused or self._unsaved) and not self._retry.isActive():
            self._retry.start(RETRY_MILLISECONDS if self._refused else 50)

    def _send(self) -> None:
        if self._running:
            self._send_later()
        elif self._editor.dictation:
            self._submit(self._editor.dictation)

    def _set_aside(self) -> None:
        dictation = self._editor.dictation
        if dictation and self._unsaved and (self._running or self._refused or self._recovery.used):
            self._recovery.write(dictation.session, self._unsaved, self._position(dictation), self._keep)

    def _submit(self, dictation: OpenDictation, finish: bool = False, review: Review | None = None) -> _Save:
        session, keep = dictation.session, self._keep
        store = (
            partial(session.finish, **vars(review) if review else {})
            if finish
            else partial(session.save, keep=keep)
        )
        snapshot = dictation.snapshot() if finish and not self._unsaved else self._unsaved
        future = self.in_turn(partial(store, snapshot, self._position(dictation)))
        self._running = save = _Save(future, snapshot, keep, finish)
        self._retry.stop()
        self._late.start(LATE_MILLISECONDS)
        self._stuck.start(round(2000 * PATIENCE_SECONDS))
        future.add_done_callback(lambda _: self._finished.emit(save))
        return save

    def _arrives(self, save: _Save | None) -> bool:
        """Whether it ends, well or badly, within a short wait."""
        if save and not wait([save.future], LATE_MILLISECONDS / 1000).done:
            self._set_aside()
            wait([save.future], 0 if self.held_up else PATIENCE_SECONDS)
        if save and save.future.done():
            self._settle(save)
        return self._running is None

    def _await(self, save: _Save | None) -> bool:
        if not self._arrives(save):
            dialog = Dialog(self._editor.context.window, "Saving", ok="Stop waiting", cancel=None)
            dialog.body.addWidget(label("Waiting for the workspace to answer…"))
            self.settled.connect(dialog.accept)
            dialog.ask()
            self.settled.disconnect(dialog.accept)
        return save is None or save.future.done()

    def _settle(self, save: _Save) -> None:
        dictation = self._editor.dictation
        if save is not self._running or dictation is None:
            return
        error = save.future.exception()
        self._running, self._slow, self.problem = None, False, explained(error) if error else None
        self._late.stop()
        self._stuck.stop()
        if self._refused:
            self._set_aside()
            self._send_later()
        elif save.snapshot is self._unsaved:
            self._recovery.discard(dictation.session)
            self._unsaved, self._keep = self._unsaved if error else None, False
        elif save.keep:
            self._keep = False
        if save.finish and not error:
            self._editor.context.report_finished.emit(dictation.id)
        self._tell()
        self.settled.emit()

    def _note_slowness(self) -> None:
        self._slow = True
        self._tell()

    def _tell(self) -> None:
        dictation = self._editor.dictation
        self.state.show(bool(dictation and dictation.begun), self.problem, self._slow, self._recovery.problem)

    def _take_over(self) -> None:
        if self._editor.dictation:
            self._editor.dictation.session.take_over()
            self.secure(keep=True)
