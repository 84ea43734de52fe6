"""Shows a dictation's saved versions, and brings the text of one back."""

from PySide6.QtWidgets import QHBoxLayout, QListWidget, QPlainTextEdit

from engine.workspace.records import VersionKind
from gui.context import Context
from gui.dialogs import Dialog
from gui.editor.desk import Desk
from gui.editor.mirror import plain
from gui.editor.work import Work

_KINDS = {
    VersionKind.AUTOSAVE: "saved automatically",
    VersionKind.SAVED: "saved",
    VersionKind.CONFLICT: "typed while another window had it open",
}


class VersionsDialog(Dialog):
    def __init__(self, context: Context, dictation_id: int) -> None:
        super().__init__(context.window, "Earlier versions", ok="Restore this text")
        self._edits = context.workspace.edits
        self._versions = self._edits.history(dictation_id)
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
        self.ok_button.setEnabled(bool(self._versions))
        self.resize(860, 480)

    def _show(self, row: int) -> None:
        self.report = self._edits.version(self._versions[row].id).report
        self._preview.setPlainText(self.report)


def restore_version(desk: Desk, work: Work) -> None:
    """As an edit, so that it can be undone and the words that agree stay tied to their audio."""
    from engine.document.adopting import correct_to

    dialog = VersionsDialog(desk.context, work.dictation.id)
    if dialog.ask() and desk.work is work:
        correct_to(work.document, plain(dialog.report))
