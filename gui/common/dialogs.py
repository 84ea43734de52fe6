"""The common shape of a dialog, and small questions."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from gui.common.widgets import label, set_role


class Dialog(QDialog):
    """A `form`, more widgets in `body`, a line for complaints, and buttons. `cancel=None` leaves one."""

    def __init__(self, parent: QWidget | None, title: str, ok: str = "OK", cancel: str | None = "Cancel"):
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(440)
        self.body = QVBoxLayout()
        self.form = QFormLayout()
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.form.setSpacing(10)
        self.body.addLayout(self.form)
        self.complaint = label(role="error", wrap=True)
        self.buttons = QDialogButtonBox()
        self.ok_button = self.buttons.addButton(QDialogButtonBox.StandardButton.Ok)
        self.ok_button.setText(ok)
        set_role(self.ok_button, "primary")
        if cancel:
            self.buttons.addButton(QDialogButtonBox.StandardButton.Cancel).setText(cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 18, 18, 16)
        layout.setSpacing(12)
        layout.addLayout(self.body, 1)
        layout.addWidget(self.complaint)
        layout.addWidget(self.buttons)
        self.complaint.hide()

    def complain(self, text: object) -> None:
        self.complaint.setText(str(text))
        self.complaint.setVisible(bool(str(text)))

    def ask(self) -> bool:
        """Waits for the answer. The fields can be read until control returns to the event loop."""
        accepted = self.exec() == QDialog.DialogCode.Accepted
        self.deleteLater()
        return accepted


def confirm(
    parent: QWidget | None, question: str, yes: str = "Delete", option: QWidget | None = None
) -> bool:
    """Cancel has the focus, so that a stray Enter does no harm. Alt and the first letter says yes."""
    dialog = Dialog(parent, "Earmark", ok=yes if "&" in yes else f"&{yes}")
    dialog.body.addWidget(label(question, wrap=True))
    if option:
        dialog.body.addWidget(option)
    cancel = dialog.buttons.button(QDialogButtonBox.StandardButton.Cancel)
    cancel.setDefault(True)
    cancel.setFocus()
    return dialog.ask()


def show_lines(parent: QWidget | None, title: str, summary: str, lines: Sequence[str]) -> None:
    """An outcome, with a line for each thing that it is about. They can be copied."""
    dialog = Dialog(parent, title, ok="Close", cancel=None)
    dialog.body.addWidget(label(summary, "heading", wrap=True))
    if lines:
        text = QPlainTextEdit("\n".join(lines), readOnly=True, tabChangesFocus=True)
        text.setAccessibleName(title)
        dialog.body.addWidget(text, 1)
        dialog.resize(820, 420)
    dialog.ok_button.setFocus()
    dialog.ask()


def ask_save_file(parent: QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    """A file that is new or that the user agrees to replace. `kinds` gives each filter's suffix."""
    typed, kind = QFileDialog.getSaveFileName(parent, title, name, ";;".join(kinds))
    if not typed:
        return None
    if typed.lower().endswith(tuple(kinds.values())):
        return Path(typed)
    if re.search(r"\.([a-z][a-z0-9]{1,4}|[A-Z]{2,4})$", typed):  # Another kind's suffix; not "Dr.Lee".
        suffixes = ", ".join(dict.fromkeys(kinds.values()))
        show_lines(parent, title, f"{Path(typed).name} cannot be written. End the name in {suffixes}.", ())
        return ask_save_file(parent, title, typed, kinds)
    # The dialog asked about the name as it was typed, which is another file.
    file = Path(typed + kinds.get(kind, next(iter(kinds.values()))))
    return file if not file.exists() or confirm(parent, f"{file} exists. Replace it?", "Replace") else None


def ask_text(
    parent: QWidget | None, title: str, prompt: str, text: str = "", password: bool = False
) -> str | None:
    dialog = Dialog(parent, title)
    field = QLineEdit(text)
    field.setAccessibleName(prompt)
    field.selectAll()
    if password:
        field.setEchoMode(QLineEdit.EchoMode.Password)
    dialog.body.addWidget(label(prompt, wrap=True))
    dialog.body.addWidget(field)
    field.setFocus()
    return field.text() if dialog.ask() else None
