from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from engine.workspace.backups import back_up, is_encrypted
from engine.workspace.log import Action
from engine.workspace.records import Audio
from engine.workspace.store import Workspace
from gui.workspace import choosing
from gui.workspace.choosing import WorkspaceDialog
from gui.workspace.records import BackupDialog, LogDialog
from tests.postgres import PASSWORDS, keyring_file, office, postgres_server  # noqa: F401

PATIENCE = 120_000
PHRASE = "four unrelated words here"


def test_signing_in_to_a_server(qtbot, office, tmp_path):  # noqa: F811
    qtbot.addWidget(dialog := WorkspaceDialog(None, str(tmp_path)))
    dialog.kind.setCurrentIndex(1)
    dialog.host.setText(f"127.0.0.1:{office.server.port}")
    dialog.database.setText(office.database)
    dialog.login.setText("sue")
    dialog.password.setText("a wrong one")
    dialog.accept()
    qtbot.waitUntil(lambda: "did not accept" in dialog.complaint.text(), timeout=PATIENCE)
    dialog.password.setText(PASSWORDS["sue"])
    with qtbot.waitSignal(dialog.accepted, timeout=PATIENCE):
        dialog.accept()
    assert dialog.location == office.url("sue")
    with Workspace(dialog.location) as workspace:
        assert workspace.author == "sue"


def test_a_backup_is_made_and_restored(qtbot, context, tmp_path, monkeypatch):
    def at_once(job, *arguments, done, label):
        assert job is back_up
        done(job(*arguments))

    job = context.workspace.dictations.add("visit", "Dr. Lee", Audio(b"sound", 1.0))
    monkeypatch.setattr(context.engine, "submit", at_once)
    backup = BackupDialog(context)
    backup.folder.line.setText(str(tmp_path))
    for first, second, complaint in (("", "", "12 characters"), (PHRASE, PHRASE[1:], "differ")):
        backup.passphrase.setText(first)
        backup.again.setText(second)
        backup.accept()
        assert complaint in backup.complaint.text()
    backup.again.setText(PHRASE)
    backup.accept()
    assert is_encrypted(*tmp_path.glob("*.backup"))
    monkeypatch.setattr(choosing, "ask_text", lambda *_, password: PHRASE)
    assert "Backed up 1 dictation" in context.notices.shown[-1].text
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(*tmp_path.glob("*.backup")), ""))
    dialog = WorkspaceDialog(context.window, str(tmp_path / "new"))
    with qtbot.waitSignal(dialog.accepted, timeout=PATIENCE):
        qtbot.mouseClick(dialog.restore_button, Qt.MouseButton.LeftButton)
    with Workspace(dialog.location) as restored:
        assert restored.dictations.audio(job) == b"sound"


def test_trying_again_makes_no_workspace_in_place_of_a_missing_one(qtbot, tmp_path):
    qtbot.addWidget(dialog := WorkspaceDialog(None, str(tmp_path / "unplugged"), "It did not open."))
    dialog.accept()
    qtbot.waitUntil(lambda: "no workspace" in dialog.complaint.text(), timeout=PATIENCE)
    assert not (tmp_path / "unplugged").exists()
    dialog.folder.line.setText(str(tmp_path / "new"))
    with qtbot.waitSignal(dialog.accepted, timeout=PATIENCE):
        dialog.accept()
    Workspace(tmp_path / "new", create=False).close()


def test_the_log_is_narrowed_by_job_and_action(qtbot, context):
    context.workspace.log.add(Action.OPENED, 1, 2)
    context.workspace.log.add(Action.PRINTED, 2)
    dialog = LogDialog(context)

    def shows(*rows):
        qtbot.waitUntil(lambda: [row[2:4] for row in dialog.cells.table[1:]] == list(rows), timeout=PATIENCE)

    shows(("printed", 2), ("opened", 2), ("opened", 1))
    qtbot.keyClicks(dialog.job, "x2")
    shows(("printed", 2), ("opened", 2))
    qtbot.keyClicks(dialog.action, "O")
    shows(("opened", 2))
