"""The editor: lays out the parts, and opens and closes dictations."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedLayout, QVBoxLayout, QWidget

from engine.errors import EarmarkError
from engine.office.editing import LoadedDictation
from engine.workspace.records import Dictation, NotFound, Status
from gui.common.context import Context
from gui.common.screen import Screen
from gui.common.widgets import label
from gui.editor.alternatives import AlternativesMenu
from gui.editor.autosave import Autosave
from gui.editor.basics import add_basics
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.doubts import Doubts
from gui.editor.drafting import Acoustics, Drafting
from gui.editor.finding import FindBar
from gui.editor.finishing import Finishing
from gui.editor.following import Following, SoundLink
from gui.editor.header import Header
from gui.editor.hints import HintLine
from gui.editor.opener import Opener
from gui.editor.panel import Panel
from gui.editor.questions import Questions
from gui.editor.rating import add_rating
from gui.editor.sharing import Sharing
from gui.editor.snippets import Snippets
from gui.editor.spelling import SpellCheck
from gui.editor.terms import Terms
from gui.editor.truth_file import TruthFile
from gui.editor.versions import restore_version
from gui.playback.transport import Transport
from gui.playback.waveform import Waveform

_TOOLS = (
    *("save", None, "verbatim", "checked", None, "next_doubt", "next_must_check", "alternatives", None),
    *("follow", "blank", "template", "find", "<->", "ask", "finish"),
)
_PROBLEM = "editor.problem"


class EditorScreen(Screen):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.dictation_id: int | None = None
        self._if_taken: Callable[[], None] | None = None
        self.editor = editor = EditorContext(context, self)
        add_basics(editor)
        context.actions.separator("Edit")
        self.find_bar = FindBar(editor)
        self.autosave = Autosave(editor)
        self.doubts = Doubts(editor)
        self.spelling = SpellCheck(editor)
        self.choices = AlternativesMenu(editor, self.spelling)
        self.panel = Panel(editor, self.doubts)
        for menu in ("File", "Edit", "View", "Playback", "Review"):
            context.actions.separator(menu)
        self.following = Following(editor)
        self.snippets = Snippets(editor, self.doubts)
        self.truth_file = TruthFile(editor, self.autosave)
        Finishing(self)
        Questions(self)
        self.sharing = Sharing(self)
        self._opener = Opener(context, self.autosave, self._show, self._failed)
        editor.action(
            "versions", "Earlier &versions…", "Ctrl+Shift+H", partial(restore_version, editor), "File"
        )
        editor.action("close", "&Close the dictation", "Ctrl+W", self._close, "File", icon="close")
        context.actions.separator("Review")
        self.drafting = Drafting(editor)
        self.header = Header(editor, self.drafting)
        Terms(editor, self.drafting)
        add_rating(editor)
        self.hints = HintLine(editor, self.autosave)
        self._lay_out()
        self.drafting.changed.connect(self._explain_empty_page)
        self.drafting.complete.connect(partial(editor.after_sound, self.spelling.reload))
        self.drafting.complete.connect(partial(editor.after_sound, Acoustics(editor).load))
        self.drafting.reopening.connect(partial(self.open_dictation, again=True))
        context.dictations_changed.connect(self._reread)
        self.put_away()

    def open_dictation(self, dictation_id: int, again: bool = False, force: bool = False) -> None:
        """Stays with the open dictation if its edits cannot be saved."""
        if (dictation_id == self.dictation_id and not again) or not self._may_leave():
            return
        self.put_away("Opening…")
        self.dictation_id = dictation_id
        self._opener.want(dictation_id, force)

    def open_next(self, none_left: Callable[[], object], after: int | None = None) -> None:
        """If another person takes it in the same instant, this goes on to the one after."""
        workspace, before, screen = self.context.workspace, self.dictation_id, self.context.screens.current

        def go(found: int | None) -> None:
            if found and (self.dictation_id, self.context.screens.current) == (before, screen):
                self.context.open_dictation(found)
                if self.dictation_id == found:
                    self._if_taken = partial(self.open_next, none_left, after)
            elif not found:
                none_left()

        self.context.background.run(
            workspace.worklist.next_open, after or before, workspace.author, done=go, owner=self
        )

    def move_on(self, said: str) -> None:
        def none_left() -> None:
            self.context.notices.status(f"{said} No dictations are left.")
            if self.isVisible() and not self.dictation_id:
                self.context.show_screen("worklist")

        done = self.dictation_id
        if self._leave(said):
            self.open_next(none_left, done)

    def back_to_office(self, said: str) -> None:
        if self._leave(said):
            self.context.show_screen("office")

    def put_away(self, message: str = "") -> None:
        """Clears the screen without saving."""
        self._opener.want(None)
        self._if_taken = None
        self.dictation_id = None
        self.editor.hold(None)
        self.context.player.load(None)
        self.context.notices.dismiss(_PROBLEM)
        self._entitle()
        keys = self.context.actions
        open_key = f" ({keys.key_text('app.open')})" if "app.open" in keys.entries else ""
        self._message.setText(
            message or f"Open a recording{open_key}, drop one here, or pick one from the worklist."
        )
        self._pages.setCurrentWidget(self._message)

    def flush(self) -> bool:
        """Waits until what is on screen is stored, even an untouched draft."""
        work = self.editor.work
        saved = work.session.snapshot if work else None
        unsaved = (
            work is not None and not work.begun and (saved is None or saved.report != work.document.text)
        )
        return self.autosave.flush(keep=unsaved)

    def selected_text(self) -> str:
        return self.editor.view.mirror.text[slice(*self.editor.view.selection)]

    def insert_text(self, text: str) -> None:
        if self.editor.work:
            self.editor.show_verbatim(self.editor.work, False)
            self.editor.view.put(text)

    def activated(self) -> None:
        self.editor.view.setFocus()
        self.header.refresh()
        self._entitle()

    def deactivated(self) -> None:
        self.context.player.stop()
        self.autosave.secure()

    def shut_down(self) -> None:
        if not self.autosave.secure():
            raise EarmarkError(f"Your latest edits are not saved. {self.autosave.problem or ''}")
        self.put_away()
        self.sharing.stop()
        self.autosave.close()

    def _entitle(self) -> None:
        if self.context.screens.currentWidget() is self:
            self.context.set_title(f"Dictation {self.dictation_id}" if self.dictation_id else "")

    def _may_leave(self) -> bool:
        self.context.player.stop()
        if not (saved := self.autosave.secure()):
            self.context.notices.status("This dictation stays open until its edits are saved.")
        return saved

    def _leave(self, said: str) -> bool:
        if left := self._may_leave():
            self.put_away()
            self.context.dictations_changed.emit()
            self.context.notices.status(said)
        return left

    def _close(self, work: OpenDictation) -> None:
        if self._may_leave():
            self.put_away()
            self.context.show_screen("worklist")

    def _show(self, opened: LoadedDictation) -> None:
        taken = opened.session.holder or opened.dictation.status is Status.FINISHED
        if taken and (go_on := self._if_taken):
            self.autosave.release(opened.session)
            self.put_away()
            go_on()
            return
        self._pages.setCurrentIndex(0)
        self.editor.hold(OpenDictation(self.context.workspace, opened, self))
        self.editor.view.centerCursor()
        self._entitle()
        if self.isVisible():
            self.editor.view.setFocus()
        if opened.dictation.problem:
            self.context.notices.warn(opened.dictation.problem, key=_PROBLEM)

    def _failed(self, error: EarmarkError) -> None:
        self.put_away()
        self.context.notices.error(error)

    def _reread(self) -> None:
        def show(work: OpenDictation, dictation: Dictation) -> None:
            requested, work.dictation = dictation.draft_requests != work.dictation.draft_requests, dictation
            if requested and dictation.needs_draft:
                self.drafting.renew(work)
            self.header.refresh()

        def failed(error: EarmarkError) -> None:
            if isinstance(error, NotFound):
                self.put_away()

        if work := self.editor.work:
            read = self.context.workspace.dictations.get
            self.context.background.run(
                read, work.dictation.id, done=partial(show, work), failed=failed, owner=work
            )

    def _explain_empty_page(self) -> None:
        waiting = "The draft is on its way. You can already listen and type."
        self.editor.view.setPlaceholderText(waiting if self.drafting.wanted else "")

    def _lay_out(self) -> None:
        self.waveform = Waveform(self.context)
        SoundLink(self.editor, self.waveform)
        text = _column(self.editor.view, self.find_bar, self.hints, stretched=0, margin=0)
        sides = QSplitter(childrenCollapsible=False, handleWidth=8)
        for stretch, side in enumerate((self.waveform, text, self.panel)):
            sides.addWidget(side)
            sides.setStretchFactor(stretch, stretch % 2)
        sides.setSizes([150, 880, 310])
        ids = (name if name in (None, "<->") else f"editor.{name}" for name in _TOOLS)
        tools = self.context.actions.toolbar(*ids)
        self._message = label(role="muted", wrap=True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            _column(self.header, tools, sides, Transport(self.context), stretched=2, margin=8)
        )
        self._pages.addWidget(self._message)


def _column(*widgets: QWidget, stretched: int, margin: int) -> QWidget:
    holder = QWidget()
    column = QVBoxLayout(holder)
    column.setContentsMargins(margin, margin, margin, 0)
    column.setSpacing(4)
    for at, widget in enumerate(widgets):
        column.addWidget(widget, at == stretched)
    return holder
