"""The editor: builds its parts, connects them and lays them out."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedLayout, QVBoxLayout, QWidget

from engine.errors import EarmarkError
from engine.workspace.records import Dictation, NotFound
from gui.common.context import Context
from gui.common.screen import Screen
from gui.common.widgets import label
from gui.editor.alternatives import AlternativesMenu
from gui.editor.asides import Asides
from gui.editor.autosave import Autosave
from gui.editor.basics import add_basics
from gui.editor.completions import Completions
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.doubts import Doubts
from gui.editor.drafting import Drafting, FitLoader
from gui.editor.finding import FindBar
from gui.editor.finishing import Finishing
from gui.editor.following import Following, SoundLink
from gui.editor.header import Header
from gui.editor.hints import HintLine
from gui.editor.navigation import Navigation
from gui.editor.panel import Panel
from gui.editor.questions import Questions
from gui.editor.rating import add_rating
from gui.editor.sharing import Sharing
from gui.editor.smart_keys import SmartKeys
from gui.editor.snippets import Snippets
from gui.editor.spelling import SpellCheck
from gui.editor.terms import Terms
from gui.editor.truth_check import TruthCheck
from gui.editor.truth_file import TruthFile
from gui.editor.versions import add_versions
from gui.playback.transport import Transport
from gui.playback.waveform import Waveform

_TOOLS = (
    *("save", None, "verbatim", "checked", None, "next_doubt", "next_must_check", "alternatives", None),
    *("follow", "blank", "template", "find", "<->", "ask", "finish"),
)


class EditorScreen(Screen):
    """Builds the editor's parts in the order of their menu entries, and is the window's `Editor`."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._truth_wanted: int | None = None
        self.editor = editor = EditorContext(context, self)
        add_basics(editor)
        context.actions.separator("Edit")
        self.find_bar = FindBar(editor)
        self.autosave = Autosave(editor)
        self.doubts = Doubts(editor)
        self.spelling = SpellCheck(editor)
        self.alternatives = AlternativesMenu(editor, self.spelling)
        self.panel = Panel(editor, self.doubts)
        for menu in ("File", "Edit", "View", "Playback", "Review"):
            context.actions.separator(menu)
        self.following = Following(editor)
        self.snippets = Snippets(editor, self.doubts)
        SmartKeys(editor, self.doubts)
        self.completions = Completions(editor)
        self.truth_file = TruthFile(editor, self.autosave)
        TruthCheck(editor)
        self.navigation = navigation = Navigation(editor, self.autosave)
        Finishing(editor, self.autosave, navigation, self.doubts, self.truth_file)
        Questions(editor, self.autosave, navigation)
        self.sharing = Sharing(editor, self.autosave, navigation)
        add_versions(editor, self.autosave)
        editor.action(
            "close", "&Close the dictation", "Ctrl+W", lambda _: navigation.close(), "File", icon="close"
        )
        context.actions.separator("Review")
        self.drafting = Drafting(editor)
        self.header = Header(editor, self.drafting)
        Asides(editor, self.header, self.drafting)
        Terms(editor, self.drafting)
        add_rating(editor)
        self.hint_line = HintLine(editor, self.autosave, self.alternatives, self.completions)
        self._lay_out()
        self.drafting.changed.connect(self._explain_empty_page)
        self.drafting.complete.connect(partial(editor.after_sound, self.spelling.reload))
        self.drafting.complete.connect(partial(editor.after_sound, FitLoader(editor).load))
        self.drafting.complete.connect(partial(editor.after_sound, self.completions.load))
        self.drafting.reopening.connect(partial(navigation.open, again=True))
        navigation.emptied.connect(self._show_message)
        navigation.arriving.connect(partial(self._pages.setCurrentIndex, 0))
        navigation.arrived.connect(self._begin)
        context.dictations_changed.connect(self._reread)
        self.navigation.put_away()

    @property
    def dictation_id(self) -> int | None:
        return self.navigation.dictation_id

    def open_dictation(self, dictation_id: int) -> None:
        self._truth_wanted = None
        self.navigation.open(dictation_id)

    def show_truth(self, dictation_id: int | None) -> None:
        """Shows this dictation's verbatim text: now, or once it has opened."""
        dictation = self.editor.dictation
        self._truth_wanted = dictation_id
        if dictation and dictation.record.id == dictation_id:
            self.editor.show_verbatim(dictation, True)
            if dictation.document.state.complete:  # Imported text opens once more when its draft has come.
                self._truth_wanted = None

    def open_next(self, none_left: Callable[[], object]) -> None:
        self.navigation.open_next(none_left)

    def flush(self) -> bool:
        """Waits until what is on screen is stored, even an untouched draft."""
        dictation = self.editor.dictation
        saved = dictation.session.snapshot if dictation else None
        unsaved = (
            dictation is not None
            and not dictation.begun
            and (saved is None or saved.report != dictation.document.text)
        )
        return self.autosave.flush(keep=unsaved)

    def selected_text(self) -> str:
        return self.editor.view.selected_text

    def insert_text(self, text: str) -> None:
        if self.editor.dictation:
            self.editor.show_verbatim(self.editor.dictation, False)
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
        self.navigation.put_away()
        self.sharing.stop()
        self.autosave.close()

    def _entitle(self) -> None:
        if self.editor.in_front:
            self.context.set_title(f"Dictation {self.dictation_id}" if self.dictation_id else "")

    def _show_message(self, message: str) -> None:
        self._entitle()
        keys = self.context.actions
        open_key = f" ({keys.key_text('app.open')})" if "app.open" in keys.entries else ""
        self._message.setText(
            message or f"Open a recording{open_key}, drop one here, or pick one from the worklist."
        )
        self._pages.setCurrentWidget(self._message)

    def _begin(self) -> None:
        self.show_truth(self._truth_wanted)
        self.editor.view.centerCursor()
        self._entitle()
        if self.isVisible():
            self.editor.view.setFocus()

    def _reread(self) -> None:
        def show(dictation: OpenDictation, record: Dictation) -> None:
            earlier, dictation.record = dictation.record, record
            if record.job.patient != earlier.job.patient:
                dictation.suggester = None  # It would offer the other patient's name.
                self.completions.load()
            requested = record.draft_requests != earlier.draft_requests
            if requested and record.needs_draft:
                self.drafting.renew(dictation)
            self.editor.note_change()  # Fields such as [[patient]] follow the job's details.
            self.header.refresh()

        def failed(error: EarmarkError) -> None:
            if isinstance(error, NotFound):
                self.navigation.put_away()

        if dictation := self.editor.dictation:
            read = self.context.workspace.dictations.get
            self.context.background.run(
                read, dictation.id, done=partial(show, dictation), failed=failed, owner=dictation
            )

    def _explain_empty_page(self) -> None:
        waiting = "The draft is on its way. You can already listen and type."
        self.editor.view.setPlaceholderText(waiting if self.drafting.wanted else "")

    def _lay_out(self) -> None:
        self.waveform = Waveform(self.context)
        SoundLink(self.editor, self.waveform)
        text = _column(self.editor.view, self.find_bar, self.hint_line, stretched=0, margin=0)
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
