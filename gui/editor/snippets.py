"""The text expander and the normals, and the blanks and fields that are left to fill."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeyEvent

from engine.document.anchors import Origin
from engine.document.job_details import filled_template, follow_details
from engine.document.snippets import typed_abbreviation
from engine.document.unresolved_items import FIELD, blank, blanks
from engine.office.job_values import job_values
from engine.office.snippets import SnippetIndex, current_index
from engine.workspace.snippets import SnippetKind
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.doubts import Doubts
from gui.editor.mirror import plain
from gui.settings.snippets import SnippetDialog

_ENDS_A_WORD = (" ", "\r", ".", ",", ";", ":", "?", "!", ")")

# A person presses the key a moment after the words that they could not make out.
REACTION_SECONDS = 1.0


class Snippets(QObject):
    """Expands abbreviations, inserts normals and blanks, and goes to the open ones."""

    def __init__(self, editor: EditorContext, doubts: Doubts) -> None:
        super().__init__(editor)
        # Read ahead, so that they are there while the workspace is not.
        self.indexes = {kind: SnippetIndex() for kind in SnippetKind}
        self._editor, self._view, self._doubts = editor, editor.view, doubts
        editor.view.key_handlers += [self._expand, self._tab]
        editor.opened.connect(self._load)
        editor.changed.connect(self._follow_details)
        editor.action(
            "blank",
            "Leave a &blank",
            ("Ctrl+[", "Shift+F8"),
            self._leave_blank,
            "Edit",
            icon="blank",
            changes=True,
        ).setIconText("Blank")
        editor.action("next_blank", "Next blank or field", "F11", partial(self._go, 1), "Edit")
        editor.action("previous_blank", "Previous blank or field", "Shift+F11", partial(self._go, -1), "Edit")
        editor.action(
            "template",
            "Nor&mals…",
            "Ctrl+T",
            lambda _: self._choose(SnippetKind.NORMAL),
            "Edit",
            icon="template",
            changes=True,
        )
        abbreviations = partial(self._choose, SnippetKind.ABBREVIATION)
        editor.context.actions.add(
            "editor.abbreviations", "Abbreviat&ions…", "Ctrl+Shift+T", abbreviations, menu="Settings"
        )

    def insert(self, dictation: OpenDictation, text: str, origin: Origin = Origin.TEMPLATE) -> None:
        self._editor.show_verbatim(dictation, False)
        self._put(dictation, text, origin, self._view.selection)

    def _put(
        self, dictation: OpenDictation, text: str, origin: Origin, span: tuple[int, int], key: str = ""
    ) -> None:
        """One undo step, with the `key` that ended an abbreviation. The first open field is selected."""
        document, start = dictation.document, span[0]
        near, before = document.passage_near(*span), document.revision
        new = filled_template(
            plain(text + key), job_values(dictation.record, dictation.loaded.day_first), near, origin
        )
        self._view.put(document.content.fitted(*span, new) if key else new, span)
        if document.revision == before:
            return
        self._follow_details()
        if field := FIELD.search(document.text, start, start + len(new)):
            self._view.select(*field.span())
        elif key:
            self._view.typed.emit(start + len(new) - 1, "", plain(key))  # A full stop still does its work.

    def _load(self) -> None:
        context, known = self._editor.context, dict(self.indexes)
        if dictation := self._editor.dictation:
            context.background.run(
                lambda: {kind: current_index(context.workspace, kind, known[kind]) for kind in known},
                done=self.indexes.update,
                failed=lambda _: None,
                owner=dictation,
            )

    def _follow_details(self) -> None:
        dictation = self._editor.dictation
        if not dictation or self._view.locked:
            return
        if follow_details(dictation.document, job_values(dictation.record, dictation.loaded.day_first)):
            dictation.decided = True
            self._editor.note_change()
            self._editor.context.notices.status("The report's fields now have the job's details.")

    def _expand(self, event: QKeyEvent) -> bool:
        """Only a word that was just typed. Undo brings the abbreviation back."""
        end, dictation = self._view.typed_to, self._editor.dictation
        if end is None or not dictation or event.text() not in _ENDS_A_WORD or self._editor.verbatim:
            return False
        if self._view.selection != (end, end):  # A draft or the job's details have moved the text.
            return False
        lists = self.indexes[SnippetKind.ABBREVIATION].lists
        if found := typed_abbreviation(dictation.document.text, end, lists):
            self._put(dictation, found[1], Origin.TYPED, (found[0], end), event.text())
        return found is not None

    def _tab(self, event: QKeyEvent) -> bool:
        direction = {Qt.Key.Key_Tab: 1, Qt.Key.Key_Backtab: -1}.get(Qt.Key(event.key()))
        dictation = self._editor.dictation
        if not (
            direction and dictation and not self._editor.verbatim and FIELD.search(dictation.document.text)
        ):
            return False
        self._go(direction, dictation)
        return True

    def _leave_blank(self, dictation: OpenDictation) -> None:
        self._editor.show_verbatim(dictation, False)
        player, (start, end) = self._editor.context.player, self._view.selection
        time = dictation.report.time_at(start) if start < end else None
        if time is None:
            time = max(0.0, player.position - REACTION_SECONDS * player.playing)
        self._view.put(blank(time))

    def _go(self, direction: int, dictation: OpenDictation) -> None:
        self._editor.show_verbatim(dictation, False)
        if place := self._doubts.neighbour(list(blanks(dictation.document)), direction):
            self._doubts.visit(place.start, place.end, place.time, place.time and place.time + 2)

    def _choose(self, kind: SnippetKind) -> None:
        editor = self._editor
        dictation = editor.dictation if editor.in_front and not self._view.locked else None
        job, selected = (dictation.record, self._view.selected_text) if dictation else (None, "")
        dialog = SnippetDialog(editor.context, kind, self.indexes[kind], job, selected)
        dialog.reloaded.connect(partial(self.indexes.__setitem__, kind))
        if dialog.ask() and dialog.chosen and dictation and editor.dictation is dictation:
            # An abbreviation is typing, and so counts as said.
            origin = Origin.TEMPLATE if kind is SnippetKind.NORMAL else Origin.TYPED
            self.insert(dictation, dialog.chosen.text, origin)
        self._load()
