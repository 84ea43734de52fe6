"""Shows a dictation's saved versions, and brings the text of one back."""

from PySide6.QtWidgets import QHBoxLayout, QListWidget, QPlainTextEdit

from engine.document.merging import correct_to
from engine.workspace.records import Snapshot, Version, VersionKind
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.mirror import plain

_KINDS = {
    VersionKind.AUTOSAVE: "saved automatically",
    VersionKind.SAVED: "saved",
    VersionKind.CONFLICT: "typed while another window had it open",
}


class VersionsDialog(Dialog):
    def __init__(self, context: Context, versions: list[Version], locked: bool) -> None:
        super().__init__(context.window, "Earlier versions", ok="Restore this text")
        self._context, self._versions, self._locked = context, versions, locked
        self.report = ""
        self.list, self._preview = QListWidget(), QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.list.setAccessibleName("Versions")
        self._preview.setAccessibleName("Text of the version")
        for version in self._versions:
            self.list.addItem(f"{version.saved_at:%Y-%m-%d %H:%M}, {version.author}\n{_KINDS[version.kind]}")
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
                self.report = snapshot.report
                self._preview.setPlainText(self.report)
                self.ok_button.setEnabled(not self._locked)

        self.ok_button.setEnabled(False)
        self._preview.clear()
        read = self._context.workspace.edits.version
        self._context.background.run(
            read, self._versions[row].id, done=show, failed=self.complain, owner=self
        )


def restore_version(editor: EditorContext, work: OpenDictation) -> None:
    """As an edit, so that it can be undone and the words that agree stay tied to their audio."""

    def choose(versions: list[Version]) -> None:
        dialog = VersionsDialog(editor.context, versions, editor.view.locked)
        if dialog.ask() and editor.work is work and not editor.view.locked:
            correct_to(work.document, plain(dialog.report))

    editor.context.background.run(
        editor.context.workspace.edits.history, work.dictation.id, done=choose, owner=work
    )
