"""Choosing a folder or a server to work in, and signing in. It needs no open workspace."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QWidget

from engine.errors import EarmarkError
from engine.paths import own_workspace
from engine.workspace.backups import SUFFIX, is_encrypted, restore
from engine.workspace.postgres.server import NoKeyring, Server, names_a_server, server_url
from engine.workspace.store import Workspace
from gui.common.background import Background
from gui.common.dialogs import Dialog, ask_text
from gui.common.fields import FolderField, choice, side_button
from gui.common.widgets import label


class WorkspaceDialog(Dialog):
    """Asks for a workspace. Once accepted, `location` has been opened, and `remark` is for the user."""

    def __init__(self, parent: QWidget | None, location: str, problem: str = "") -> None:
        super().__init__(parent, "Workspace", ok="Open")
        self.location, self.remark = location, ""
        self._background = Background(self._failed, self)
        self.finished.connect(self._background.close)
        shared = names_a_server(location)
        self.kind = choice("Where", [("A folder on this PC", False), ("The office's server", True)], shared)
        self.folder = FolderField("Workspace folder", own_workspace() if "://" in location else location)
        self.host = QLineEdit(placeholderText="Its name, or NAME:PORT")
        self.database, self.login = QLineEdit("earmark"), QLineEdit()
        self.password = QLineEdit(placeholderText="Kept in the system's keyring")
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        self.authority = QLineEdit(placeholderText="The office's root.crt, for a server on another PC")
        self.working = label(role="muted")
        self._lay_out()
        with suppress(EarmarkError):
            server = Server(location)
            self.location = server.location
            known = (server.host, server.database, server.login, server.given.get("sslrootcert", ""))
            for field, text in zip(self._address_fields, known, strict=True):
                field.setText(text)
        self._shown = self._address()
        self._failed_to_open = self.location if problem else None
        self.complain(problem)
        (self.password if self.host.text() else self.kind).setFocus()

    def accept(self) -> None:
        self._open(None)

    def reject(self) -> None:
        if self._background.idle:
            super().reject()

    def complain(self, text: object) -> None:
        """A remedy can take several lines, which must not squeeze the fields."""
        super().complain(text)
        if layout := self.layout():
            layout.activate()
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    @property
    def _address_fields(self) -> tuple[QLineEdit, ...]:
        return self.host, self.database, self.login, self.authority

    def _address(self) -> list[str]:
        return [field.text().strip().strip('"') for field in self._address_fields]

    def _lay_out(self) -> None:
        browse, certificate = side_button("&Browse…"), QWidget()
        browse.clicked.connect(self._browse)
        row = QHBoxLayout(certificate)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.authority, 1)
        row.addWidget(browse)
        certificate.setFocusPolicy(self.authority.focusPolicy())
        certificate.setFocusProxy(self.authority)
        rows = {"&Where": self.kind, "&Folder": self.folder, "&Server": self.host, "&Database": self.database}
        rows |= {"&Login": self.login, "&Password": self.password, "Cer&tificate": certificate}
        for name, field in rows.items():
            self.form.addRow(name, field)
        self.body.addWidget(self.working)
        self.body.addStretch()
        self.restore_button = side_button("&Restore a backup into it…")
        self.restore_button.clicked.connect(self._restore)
        self.buttons.addButton(self.restore_button, self.buttons.ButtonRole.ResetRole)
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.setMinimumWidth(600)
        self._show_kind()

    def _show_kind(self) -> None:
        for row in range(1, self.form.rowCount()):
            self.form.setRowVisible(row, (row > 1) == self.kind.currentData())
        self.complain("")
        self.adjustSize()

    def _browse(self) -> None:
        kinds = "Certificates (*.crt *.pem *.cer);;All files (*)"
        if file := QFileDialog.getOpenFileName(self, "The office's certificate", "", kinds)[0]:
            self.authority.setText(file)

    def _restore(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Restore", "", f"Backups (*{SUFFIX});;All files (*)")[0]:
            self._background.run(is_encrypted, Path(file), done=partial(self._unlock, Path(file)))

    def _unlock(self, backup: Path, encrypted: bool) -> None:
        prompt = f"The passphrase of {backup.name}"
        if (passphrase := ask_text(self, "Restore", prompt, password=True) if encrypted else "") is not None:
            self._open(backup, passphrase)

    def _chosen(self) -> str:
        if not self.kind.currentData():
            if not Path(self.folder.text()).expanduser().is_absolute():
                raise EarmarkError("Give the folder's whole path, or choose it with Browse.")
            return self.folder.text()
        host, database, login, authority = address = self._address()
        if host and address == self._shown:
            return self.location  # With whatever else its URL says.
        if names_a_server(host):
            return host
        if not (host and database and login):
            raise EarmarkError("Give the server, the database and your login.")
        return server_url(host, database, login, authority and str(Path(authority).expanduser().absolute()))

    def _open(self, backup: Path | None, passphrase: str = "") -> None:
        if not self._background.idle:
            return
        try:
            location = self._chosen()
        except EarmarkError as error:
            self.complain(error)
            return
        self.complain("")
        self.working.setText("Restoring…" if backup else "Opening…")
        # Trying again must not put an empty workspace in the place of one whose drive is unplugged.
        create = location != self._failed_to_open
        self._background.run(
            _try, location, self.password.text(), backup, passphrase, create, done=self._opened
        )

    def _opened(self, outcome: tuple[str, str]) -> None:
        self.location, self.remark = outcome
        super().accept()

    def _failed(self, error: EarmarkError) -> None:
        self.working.clear()
        self.complain(error)
        self.password.selectAll()


def _try(location: str, password: str, backup: Path | None, passphrase: str, create: bool) -> tuple[str, str]:
    remarks = []
    if password and names_a_server(location):
        try:
            Server(location).sign_in(password)
        except NoKeyring as error:
            remarks.append(f"You are signed in until Earmark closes. {error}")
    if backup:
        remarks.append(restore(location, backup, passphrase))
    with Workspace(location, create=create) as workspace:
        workspace.database.require_unmoved()
        return workspace.location, " ".join(remarks)
