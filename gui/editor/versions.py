"""Shows a dictation's saved versions, and brings one back."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QListWidget

from engine.document.serialization import stored_emphasis
from engine.office.editing import restore_version
from engine.workspace.records import Snapshot, Version, VersionKind
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.report_view import ReportView
from gui.editor.autosave import Autosave
from gui.editor.context import EditorContext, OpenDictation

_KINDS = {
    VersionKind.AUTOSAVE: "saved automatically",
    VersionKind.SAVED: "saved",
    VersionKind.CONFLICT: "typed while another window had it open",
}


class VersionsDialog(Dialog):
    """Lists the versions, with the report of the `chosen` one."""

    def __init__(self, context: Context, versions: list[Version], locked: bool) -> None:
        super().__init__(context.window, "Earlier versions", ok="Restore this text")
        self._context, self._versions, self._locked = context, versions, locked
        self.chosen: Snapshot | None = None
        self.list, self._preview = QListWidget(), ReportView()
        self.list.setAccessibleName("Versions")
        self.list.setSpacing(4)
        self._preview.setAccessibleName("Text of the version")
        for version in self._versions:
            kind = "finished" if version.finished else _KINDS[version.kind]
            self.list.addItem(f"{version.saved_at:%Y-%m-%d %H:%M}, {version.author}\n{kind}")
        if not versions:
            self._preview.setPlaceholderText(
                "Nothing has been saved yet. Each save and each Finish is kept here."
            )
        both = QHBoxLayout()
        both.addWidget(self.list, 1)
        both.addWidget(self._preview, 2)
        self.body.addLayout(both)
        self.list.currentRowChanged.connect(self._show)
        self.list.setCurrentRow(0)
        self.list.setFocus()
        self.ok_button.setEnabled(False)
        self.resize(860, 480)

    def _show(self, row: int) -> None:
        def show(snapshot: Snapshot) -> None:
            if row == self.list.currentRow():
                self.chosen = snapshot
                self._preview.show_report(snapshot.report, stored_emphasis(snapshot.state, snapshot.report))
                self.ok_button.setEnabled(not self._locked)

        self.ok_button.setEnabled(False)
        self._preview.clear()
        read = self._context.workspace.edits.version
        self._context.background.run(
            read, self._versions[row].id, done=show, failed=self.complain, owner=self
        )


def add_versions(editor: EditorContext, autosave: Autosave) -> None:
    editor.action(
        "versions", "Earlier &versions…", "Ctrl+Shift+H", partial(_look_up, editor, autosave), "File"
    )


def _look_up(editor: EditorContext, autosave: Autosave, dictation: OpenDictation) -> None:
    def choose(versions: list[Version]) -> None:
        dialog = VersionsDialog(editor.context, versions, editor.view.locked)
        if dialog.ask() and dialog.chosen and editor.dictation is dictation and not editor.view.locked:
            autosave.secure(
                keep=dictation.begun
            )  # What is replaced stays a version, since undo does not last.
            editor.view.typed_to = None
            restore_version(dictation.document, dialog.chosen, dictation.style())

    editor.context.background.run(
        editor.context.workspace.edits.history, dictation.id, done=choose, owner=dictation
    )
