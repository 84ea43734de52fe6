"""Nothing is created, replaced or left behind by mistake, and the database is kept from corruption."""

import sqlite3
import sys
import threading
from contextlib import closing
from datetime import date, timedelta
from types import SimpleNamespace

import psutil
import pytest
from alembic import command, config
from sqlalchemy import create_engine, event, func, select, update

from engine.errors import EarmarkError
from engine.progress import Progress
from engine.workspace import backups, schema
from engine.workspace.backups import back_up, move, restore
from engine.workspace.migrating import SCRIPTS
from engine.workspace.records import Audio, Position, Snapshot
from engine.workspace.store import Workspace

WORDS = b"the words of a recording that was never imported"


def add_visit(location):
    with Workspace(location) as workspace:
        return workspace.dictations.add("visit", "Dr. Lee", Audio(b"sound", 60.0))


def test_a_place_without_a_workspace_is_refused_and_left_empty(location, tmp_path):
    for _ in range(2):
        with pytest.raises(EarmarkError, match=r"no workspace in .*(büro|postgres)"):
            Workspace(location, create=False)
    assert not list(tmp_path.iterdir())
    add_visit(location)
    with Workspace(location, create=False) as workspace:
        assert workspace.doctors.names() == ["Dr. Lee"]


@pytest.mark.parametrize(
    "arguments",
    ["log", "team", "versions 1", "office", "lm list", "workspace show", "workspace move new", "compare"],
)
def test_commands_that_only_read_create_no_workspace(arguments, earmark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = earmark(*arguments.split(), "--workspace", tmp_path / "typo")
    assert ran.returncode == 1 and f"no workspace in {tmp_path / 'typo'}" in ran.stderr
    assert not list(tmp_path.iterdir())


def test_a_newcomer_has_a_workspace_but_nothing_to_back_up(tmp_path, monkeypatch):
    monkeypatch.delenv("EARMARK_WORKSPACE")
    with pytest.raises(EarmarkError, match="no workspace"):
        back_up(None, tmp_path)
    assert not list(tmp_path.iterdir())
    with Workspace(create=False) as own:
        assert own.folder == tmp_path / "data" / "workspace"


def test_a_backup_is_replaced_only_by_one_of_the_same_workspace(workspace, dictation, tmp_path):
    back_up(workspace.location, file := tmp_path / "100% good#.backup")
    good = file.read_bytes()
    Workspace(tmp_path / "empty").close()
    add_visit(tmp_path / "other")
    for wrong in ("typo", "empty", "other"):
        with pytest.raises(EarmarkError, match=r"no workspace|another workspace"):
            back_up(str(tmp_path / wrong), file, overwrite=True)
    assert file.read_bytes() == good and not (tmp_path / "typo").exists()
    restore(str(tmp_path / "restored"), file)
    for same in (workspace.location, str(tmp_path / "restored")):
        assert "1 dictation" in back_up(same, file, overwrite=True)
    assert file.read_bytes() != good


@pytest.mark.parametrize(
    "arguments",
    [
        "compare --out original-1.csv",
        "study errors --out original-1.csv",
        "lm copy starter --out original-1.arpa",
        "server original 1 --out .",
    ],
)
def test_out_replaces_no_file_unasked(arguments, earmark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in (files := [tmp_path / "original-1.csv", tmp_path / "original-1.arpa"]):
        file.write_text("mine")
    ran = earmark(*arguments.split())
    assert ran.returncode == 1 and "--overwrite" in ran.stderr
    assert [file.read_text() for file in files] == ["mine", "mine"]


@pytest.mark.parametrize("revision", range(5, schema.REVISION + 1))
def test_a_backup_of_each_released_schema_is_restored_into_this_one(revision, location, tmp_path):
    file = tmp_path / "old.backup"
    with (engine := create_engine(f"sqlite:///{file}")).begin() as connection:
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(SCRIPTS))
        command.upgrade(settings, str(revision))
        connection.exec_driver_sql("INSERT INTO settings VALUES ('letterhead', 3, x'4c6565')")
    engine.dispose()
    backups._seal(file)
    before = file.read_bytes()
    restore(location, file)
    with Workspace(location) as restored:
        assert restored.settings.get("letterhead") == b"Lee"
        assert restored.dictations.add("visit", "Dr. Lee", Audio(b"sound", 60.0))
    assert file.read_bytes() == before


def test_a_workspace_is_not_moved_from_under_an_editor(workspace, dictation, tmp_path):
    session = workspace.edits.open(dictation, claim=True)
    with pytest.raises(EarmarkError, match=f"pat has job {dictation} open"):
        move(workspace.location, str(tmp_path / "new"))
    assert not (tmp_path / "new").exists()
    session.save(Snapshot(b"", "No fever.", "no fever"), Position(0, 0))
    session.close()
    move(workspace.location, str(tmp_path / "new"))
    with Workspace(tmp_path / "new") as new:
        assert new.edits.current(dictation).report == "No fever."


def test_the_old_workspace_is_read_only_until_it_is_reopened(workspace, dictation, tmp_path, earmark):
    session, typed = workspace.edits.open(dictation), Snapshot(b"", "Later.", "later")
    move(workspace.location, str(tmp_path / "elsewhere"))
    for change in (
        lambda: session.save(typed, Position(0, 0)),
        lambda: workspace.edits.open(dictation, claim=True),
        lambda: workspace.dictations.add("late", "Dr. Lee", Audio(b"late", 1.0)),
        lambda: workspace.dictations.delete(dictation),
        lambda: workspace.settings.put("letterhead", b"Lee"),
        lambda: move(workspace.location, str(tmp_path / "third")),
    ):
        with pytest.raises(EarmarkError, match=r"moved to .*elsewhere"):
            change()
    assert workspace.edits.current(dictation) is None and workspace.dictations.audio(dictation) == b"sound"
    assert "elsewhere" in earmark("workspace", "use", workspace.location).stderr
    file = tmp_path / "old.backup"
    assert "old copy" in back_up(workspace.location, file)
    with pytest.raises(EarmarkError, match="moved to"):
        back_up(workspace.location, file, overwrite=True)
    restore(str(tmp_path / "restored"), file)
    assert earmark("workspace", "reopen", "--workspace", workspace.location).returncode == 0
    for location in (workspace.location, tmp_path / "elsewhere", tmp_path / "restored"):
        with Workspace(location) as writable:
            writable.edits.open(dictation).save(typed, Position(0, 0))
            assert writable.edits.current(dictation).report == "Later."


def test_a_change_during_a_move_is_refused_and_not_left_behind(workspace, dictation, tmp_path):
    refusals = []

    def change():
        try:
            workspace.doctors.add("Dr. Late")
        except EarmarkError as error:
            refusals.append(str(error))

    late = threading.Thread(target=change)

    class Meanwhile(Progress):
        def update(self, *_):
            if late.ident is None:
                late.start()
                late.join(0.3)

    move(workspace.location, str(tmp_path / "new"), progress=Meanwhile())
    late.join()
    assert "was moved" in "".join(refusals) and workspace.doctors.names() == ["Dr. Lee"]


def test_a_move_that_fails_leaves_the_workspace_in_use(workspace, dictation, tmp_path):
    class Stopped(Progress):
        def update(self, *_):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        move(workspace.location, str(tmp_path / "new"), progress=Stopped())
    workspace.doctors.add("Dr. Late")
    assert "1 dictation" in move(workspace.location, str(tmp_path / "new"))


def cache_emissions(workspace, dictation):
    owned = workspace.dictations.get(dictation).audio_fingerprint
    for fingerprint, days in ((owned, 400), ("recent", 29), ("stray", 30)):
        workspace.emissions.put(fingerprint, "m", "", WORDS if fingerprint == "stray" else b"kept")
        aged = update(schema.emissions).filter_by(audio_fingerprint=fingerprint)
        with workspace.database.writing() as connection:
            connection.execute(aged.values(cached_on=date.today() - timedelta(days)))
    assert workspace.emissions.get("stray", "m", "") == WORDS
    return owned, "recent", "stray"


@pytest.mark.parametrize("left_open", [False, True])
def test_emissions_without_a_dictation_expire_by_themselves(left_open, workspace, dictation):
    fingerprints = cache_emissions(workspace, dictation)
    workspace.purge() if left_open else Workspace(workspace.location).close()
    assert [workspace.emissions.get(each, "m", "") for each in fingerprints] == [b"kept", b"kept", None]
    with workspace.database.reading() as connection:
        assert not connection.scalar(
            select(func.count()).select_from(schema.blob_parts).filter_by(data=WORDS)
        )
    assert not any(WORDS in file.read_bytes() for file in workspace.folder.rglob("*") if file.is_file())


def test_expired_emissions_that_cannot_be_removed_enter_no_backup(
    workspace, dictation, tmp_path, monkeypatch
):
    cache_emissions(workspace, dictation)
    monkeypatch.setattr(Workspace, "purge", lambda _: None)
    back_up(workspace.location, file := tmp_path / "office.backup")
    assert WORDS not in file.read_bytes() and b"kept" in file.read_bytes()


@pytest.mark.parametrize("checkpoint", ["after a commit", "after a deletion"])
def test_sqlite_never_commits_while_another_connection_checkpoints(checkpoint, tmp_path):
    with Workspace(tmp_path) as first, Workspace(tmp_path) as second:
        engine, overlapped = first.database._engine, []
        writer = threading.Thread(target=second.doctors.add, args=["Dr. Roe"])

        def meanwhile(*_):
            writer.start()
            assert second.worklist.names() == []  # A reader does not wait.
            writer.join(0.3)
            overlapped.append(not writer.is_alive())

        # A connection is handed back just after its commit or checkpoint, when SQLite's own lock is free.
        event.listen(engine, "checkin", meanwhile, once=True)
        first.doctors.add("Dr. Lee") if checkpoint == "after a commit" else first.database.purge_log()
        writer.join()
        assert overlapped == [False] and "Dr. Roe" in first.doctors.names()
    with closing(sqlite3.connect(tmp_path / "earmark.sqlite")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize(
    ("folder", "mark", "service"),
    [
        ("OneDrive - Clinic/Documents", None, "OneDrive"),
        ("Dropbox (Clinic)", None, "Dropbox"),
        ("renamed", "renamed/.dropbox", "Dropbox"),
        ("My Drive", None, "Google Drive"),
        ("Meine Ablage", ".shortcut-targets-by-id", "Google Drive"),
        ("iCloudDrive", None, "iCloud"),
        ("Library/Mobile Documents/com~apple~CloudDocs", None, "iCloud"),
        ("Library/CloudStorage/Box-Box", None, "Box"),
        ("named by Windows", None, "OneDrive"),
    ],
)
def test_a_synced_folder_is_refused(folder, mark, service, tmp_path, monkeypatch):
    monkeypatch.setenv("OneDriveCommercial", str(tmp_path / "named by Windows"))
    (tmp_path / folder).mkdir(parents=True)
    if mark:
        (tmp_path / mark).touch()
    with pytest.raises(EarmarkError, match=f"{service} syncs"):
        Workspace(tmp_path / folder / "office")
    assert not (tmp_path / folder / "office").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows tells a share by its path")
@pytest.mark.parametrize("kind", ["nfs4", "cifs", "smbfs", "fuse.sshfs"])
def test_a_workspace_on_a_share_can_only_be_backed_up_or_moved_away(kind, tmp_path, monkeypatch):
    share = tmp_path / "share"
    add_visit(old := str(share / "office"))
    mounts = {"/": "ext4", share: kind, share / "disk": "xfs"}
    listed = [SimpleNamespace(mountpoint=str(folder), fstype=each) for folder, each in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)
    with pytest.raises(EarmarkError, match=r"network share.*earmark workspace move"):
        Workspace(old)
    back_up(old, file := share / "office.backup")
    for fill in (lambda target: restore(target, file), lambda target: move(old, target)):
        with pytest.raises(EarmarkError, match="network share"):
            fill(str(share / "again"))
    assert "1 dictation" in restore(str(share / "disk"), file)
    assert "1 dictation" in move(old, str(tmp_path / "share2"))
