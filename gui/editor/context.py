"""What the editor's parts share: the text widget, the open dictation and news of both."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QAction
from shiboken6 import delete

from engine.document.capitals import UsualCase
from engine.document.live_score import LiveScorer
from engine.document.pages import Page, TimedReport
from engine.document.revision import Revision
from engine.document.truth import TruthBuilder
from engine.document.verbatim import VerbatimPage
from engine.errors import EarmarkError
from engine.office.editing import LoadedDictation, snapshot_of
from engine.office.style import job_style
from engine.office.suggestions import Suggester
from engine.workspace.records import Snapshot
from engine.workspace.store import Workspace
from gui.common.context import Context
from gui.editor.painting import Painter
from gui.editor.text_view import TextView

# Listening to this many passages means that work has begun, even with nothing to correct so far.
PLAYED_TO_BEGIN = 20

FRAME_SECONDS = 1 / 60


class OpenDictation(QObject):
    """The dictation in the editor. What is run with it as `owner` is dropped when it closes."""

    def __init__(self, workspace: Workspace, loaded: LoadedDictation, parent: QObject) -> None:
        super().__init__(parent)
        self.loaded, self.id, self.model = loaded, loaded.dictation.id, loaded.model
        self.record = loaded.dictation  # Read again whenever the workspace's dictations change.
        self.session, self.document = loaded.session, loaded.document
        self.truth_builder = TruthBuilder(self.document)
        self.scorer = LiveScorer(self.truth_builder)
        self.report = TimedReport(self.truth_builder)
        self.style = cache(partial(job_style, workspace, self.id))
        self.verbatim = VerbatimPage(self.truth_builder, self.style)
        self.suggester: Suggester | None = None
        self.ismp = False  # Of the house style, once that is loaded.
        self._usual_case = UsualCase()
        self.viewing = not self.session.claimed  # Another window had it first.
        self._played_before = int(self.document.timeline.played.sum())
        self.decided = False  # The person has saved, or done something that leaves no undo step.

    @property
    def begun(self) -> bool:
        """Whether there is work to keep. Merely looking at a dictation must not change it."""
        history = self.document.history
        if self.viewing:
            return False
        if self.decided or history.done or history.undone:
            return True
        played = int(self.document.timeline.played.sum()) - self._played_before
        enough = played > (0 if self.session.snapshot else PLAYED_TO_BEGIN)
        return enough and self.loaded.mine and not self.document.state.written_elsewhere

    @property
    def usual_case(self) -> UsualCase:
        """Its style and its vocabulary are filled in as they are loaded, so that no keystroke waits."""
        self._usual_case.people = self.record.doctor, self.record.job.patient
        return self._usual_case

    def snapshot(self) -> Snapshot:
        return snapshot_of(self.truth_builder, self.loaded.writer)


class EditorContext(QObject):
    """What every part of the editor is given."""

    opened = Signal()  # Another dictation is open, or none.
    closed = Signal(object)  # Just before that, with the session of the one that was open.
    page_shown = Signal()
    altered = Signal()  # At once, for each change to the text or to what has been heard.
    changed = Signal()  # Soon after, and once for changes that come together.
    corrected = Signal(bool)  # One key has made a whole correction; whether that settles a doubt.
    word_typed = Signal()  # A completion has finished one.

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self.context = context
        self.dictation: OpenDictation | None = None
        self.view = TextView()
        self.painter = Painter(self.view, context.theme)
        self.view.refused.connect(context.notices.error)
        self._actions: dict[QAction, bool] = {}  # Whether each changes the dictation.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._tell)
        self._waiting: list[Callable[[], object]] = []
        self._patience = QTimer(self, singleShot=True, interval=600)
        self._patience.timeout.connect(self._start_waiting)
        context.player.loaded.connect(self._start_waiting)

    @property
    def page(self) -> Page:
        assert self.view.page is not None
        return self.view.page

    @property
    def in_front(self) -> bool:
        return self.context.current_screen == "editor"

    @property
    def verbatim(self) -> bool:
        return self.dictation is not None and self.view.page is self.dictation.verbatim

    @property
    def report_cursor(self) -> int:
        """Where the cursor is in the report, or would be."""
        position = self.view.selection[0]
        if self.dictation and self.verbatim:
            place = self.dictation.report.range_at(self.page.time_at(position) or 0.0)
            return place[0] if place else 0
        return position

    def action(
        self,
        name: str,
        text: str,
        keys: Any,
        slot: Callable[..., object],
        menu: str,
        changes: bool = False,
        **options: Any,
    ) -> QAction:
        """Registers an action that needs an open dictation, which its slot is given first."""

        def run(*checked: bool) -> None:
            if self.dictation:
                slot(self.dictation, *checked)

        action = self.context.actions.add(
            f"editor.{name}", text, keys, run, menu=menu, screen="editor", **options
        )
        action.setEnabled(self.dictation is not None)
        self._actions[action] = changes
        return action

    def key(self, name: str) -> str:
        return self.context.actions.key_text(f"editor.{name}")

    def hold(self, dictation: OpenDictation | None) -> None:
        if self.dictation:
            self.closed.emit(self.dictation.session)
        earlier, self.dictation = self.dictation, dictation
        self.view.show_page(dictation.report if dictation else None)
        if earlier:
            delete(earlier)  # At once, so that no result that is already on its way can land.
        if dictation:
            dictation.document.listeners.append(lambda _edits: self.note_change())
            self.view.select(dictation.session.position.cursor)
        self.lock(dictation is not None and dictation.viewing)
        self.opened.emit()
        self.page_shown.emit()
        self._tell()

    def lock(self, locked: bool) -> None:
        """Makes the open dictation read-only, or not."""
        self.view.lock(locked)
        self._soon.start()
        for action, changes in self._actions.items():
            action.setEnabled(self.dictation is not None and not (locked and changes))

    def show_verbatim(self, dictation: OpenDictation, verbatim: bool) -> None:
        """The cursor keeps its place in the audio."""
        if verbatim != self.verbatim:
            time = self.page.time_at(self.view.selection[0])
            self.view.show_page(dictation.verbatim if verbatim else dictation.report)
            if place := self.page.range_at(time or 0.0):
                self.view.select(place[0])
            self.page_shown.emit()

    def revise(self, revision: Revision, joined: bool = False) -> bool:
        """Applies it to the report, as an undo step or as part of the last key's. True if that changed it."""
        if not (revision.splices and self.dictation) or self.view.locked:
            return False
        typed_to = self.view.typed_to
        try:
            revision.apply(self.dictation.document, joined)
        except EarmarkError as error:
            self.context.notices.error(error)
            return False
        self.view.select(*revision.selection)
        self.view.typed_to = revision.selection[1] if joined and typed_to is not None else None
        if not joined:
            self.view.taken_over.emit()
        return True

    def after_sound(self, start: Callable[[], object]) -> None:
        """For loading that can wait: it would compete with the decoding of the sound, which cannot."""
        self._waiting.append(start)
        if self.context.player.sound:
            self._start_waiting()
        elif not self._patience.isActive():
            self._patience.start()

    def _start_waiting(self) -> None:
        self._patience.stop()
        waiting, self._waiting = self._waiting, []
        for start in waiting:
            start()

    def note_change(self) -> None:
        self.altered.emit()
        if not self._soon.isActive():
            self._soon.start()

    def _tell(self) -> None:
        """In a report so long that the figures take over a frame, they give way to the typing."""
        began = time.thread_time()
        self.changed.emit()
        cost = time.thread_time() - began
        self._soon.setInterval(min(1000, round(4000 * cost)) if cost > 2 * FRAME_SECONDS else 0)
