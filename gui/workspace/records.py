"""The log and the backup, as dialogs."""

from pathlib import Path

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit

from engine.errors import EarmarkError
from engine.office.export.tables import Table, log_table
from engine.workspace.backups import back_up
from engine.workspace.encryption import MIN_PASSPHRASE_LENGTH, check_passphrase
from engine.workspace.log import Action
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.fields import FolderField, choice, side_button
from gui.common.tables import Cells, RowTable, SearchField
from gui.common.widgets import label
from gui.export.dialog import save_table

MOST_SHOWN = 5000


class LogDialog(Dialog):
    """The workspace's log, narrowed by job, person and action."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Log", ok="Close", cancel=None)
        self._context = context
        self.cells = Cells(self)
        empty = "No entries match.\nThe log says who opened, changed, exported or deleted each job, and when."
        self.table = RowTable("Log", self.cells, empty)
        self.job = SearchField("Job number", self.table)
        self.job.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,9}"), self))
        self.person = choice("Person", [("Everyone", None)])
        self.action = choice("Action", [("Any action", None), *((a.capitalize(), a.value) for a in Action)])
        self.note = label(role="muted")
        top = QHBoxLayout()
        for field in (self.job, self.person, self.action):
            field.setMinimumWidth(160)
            top.addWidget(field)
        top.addStretch(1)
        for changed in (self.job.textChanged, self.person.activated, self.action.activated):
            changed.connect(self._load)
        self.body.addLayout(top)
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.note)
        save = side_button("&Save as CSV…")
        save.clicked.connect(self._save)
        self.buttons.addButton(save, self.buttons.ButtonRole.ResetRole)
        self.resize(860, 520)
        self.job.setFocus()
        context.background.run(context.workspace.log.authors, done=self._list, owner=self)
        self._load()

    def _save(self) -> None:
        if save_table(self, "log.csv", self.cells.table):
            log = self._context.workspace.log
            self._context.background.run(lambda: log.add(Action.EXPORTED, detail="the log"))

    def _list(self, authors: list[str]) -> None:
        for author in authors:
            self.person.addItem(author, author)

    def _asked(self) -> tuple[int | None, str | None, Action | None]:
        job = int(self.job.text()) if self.job.text() else None
        return job, self.person.currentData(), self.action.currentData()

    def _load(self) -> None:
        log, asked = self._context.workspace.log, self._asked()

        def show(table: Table) -> None:
            if asked == self._asked():
                self.cells.show(table)
                self.table.set_widths([20, 18, 11, 9])
                more = f" These are the newest {MOST_SHOWN:,}." if len(table) > MOST_SHOWN else ""
                self.note.setText(f"The log names jobs by number and holds no patient text.{more}")

        self._context.background.run(
            lambda: log_table(log.entries(*asked, limit=MOST_SHOWN)),
            done=show,
            failed=self.complain,
            owner=self,
        )


class BackupDialog(Dialog):
    """Asks for a folder and a passphrase, and starts a backup."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Back up", ok="Back up")
        self._context = context
        self.folder = FolderField("Backup folder", context.settings.get("backup.folder", ""))
        self.encrypted = QCheckBox("&Encrypt it")
        self.encrypted.setChecked(True)
        self.passphrase, self.again = (QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in range(2))
        self.passphrase.setPlaceholderText(f"{MIN_PASSPHRASE_LENGTH} characters or more")
        self.form.addRow(label("Writes the whole workspace to one file while work goes on.", wrap=True))
        self.form.addRow("&Folder", self.folder)
        self.form.addRow("", self.encrypted)
        for name, field in (("&Passphrase", self.passphrase), ("&Again", self.again)):
            self.form.addRow(name, field)
            self.encrypted.toggled.connect(field.setEnabled)
        warning = "Earmark does not keep the passphrase, and nobody can restore the backup without it."
        self.body.addWidget(label(warning, role="muted", wrap=True))
        self.setMinimumWidth(560)
        (self.passphrase if self.folder.text() else self.folder).setFocus()

    def accept(self) -> None:
        context, folder = self._context, Path(self.folder.text()).expanduser()
        passphrase = self.passphrase.text() if self.encrypted.isChecked() else None
        try:
            if not (folder.is_absolute() and folder.is_dir()):
                raise EarmarkError("Give the whole path of a folder that exists, or choose it with Browse.")
            if passphrase is not None:
                check_passphrase(passphrase)
                if passphrase != self.again.text():
                    raise EarmarkError("The two passphrases differ.")
        except EarmarkError as error:
            self.complain(error)
            return
        context.settings.set("backup.folder", str(folder))
        arguments = context.workspace.location, folder, False, passphrase
        context.engine.submit(back_up, *arguments, done=context.notices.info, label="Backing up")
        super().accept()
