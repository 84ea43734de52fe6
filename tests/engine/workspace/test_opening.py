import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

from engine.errors import EarmarkError
from engine.workspace import database, migrating, schema
from engine.workspace.store import Workspace

ROOT = Path(__file__).parents[3]


def test_the_migrations_build_the_schema(workspace):
    with workspace.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == str(schema.REVISION)
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize(("revision", "message"), [("999", "newer Earmark"), ("ae10f", "another program")])
def test_an_unknown_schema_is_refused(workspace, location, revision, message):
    with workspace.database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = :new"), {"new": revision})
    with pytest.raises(EarmarkError, match=message):
        Workspace(location)


def test_an_interrupted_migration_leaves_nothing_behind(location, monkeypatch):
    def interrupted(connection):
        migrating.migrate(connection)
        raise KeyboardInterrupt

    def checked(connection):
        assert inspect(connection).get_table_names() == []
        migrating.migrate(connection)

    monkeypatch.setattr(database, "migrate", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Workspace(location)
    monkeypatch.setattr(database, "migrate", checked)
    with Workspace(location) as workspace:
        assert workspace.doctors.names() == []


def test_processes_that_open_a_new_workspace_together_share_it(location):
    script = """
import sys, alembic.command, filelock
from engine.workspace.store import Workspace
print(flush=True); input()
Workspace(sys.argv[1]).doctors.add(sys.argv[2])
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
    children = [subprocess.Popen([sys.executable, "-c", script, location, name], **pipes) for name in "ABA"]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.write(b"\n")
        child.stdin.flush()
    for child in children:
        child.communicate()
    assert [child.returncode for child in children] == [0, 0, 0]
    with Workspace(location) as workspace:
        assert workspace.doctors.names() == ["A", "B"]


def test_alembic_loads_only_when_a_migration_is_due(tmp_path):
    Workspace(tmp_path).close()
    script = "import sys; from engine.workspace.store import *; Workspace(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=ROOT, text=True).split()
    assert "sqlalchemy" in loaded
    assert not {"alembic", "numpy"} & set(loaded)


@pytest.mark.skipif(os.name == "nt", reason="Windows has access lists in place of modes")
def test_only_the_owner_can_read_it(workspace, dictation, tmp_path):
    (tmp_path / "model").write_bytes(b"model")
    workspace.models.add("general", tmp_path / "model")
    for path in (workspace.folder, *workspace.folder.rglob("*")):
        assert path.stat().st_mode & 0o077 == 0, path


def test_what_is_not_a_workspace_gets_one_line(tmp_path):
    (tmp_path / database.FILE_NAME).write_text("not a database, but long enough to have a header" * 9)
    for location in (tmp_path, tmp_path / database.FILE_NAME, "mysql://a/b", "sqlite://", "://"):
        with pytest.raises(EarmarkError) as caught:
            Workspace(location)
        assert "\n" not in str(caught.value)


def test_a_failure_to_connect_does_not_show_the_password(tmp_path, monkeypatch):
    pytest.importorskip("psycopg")
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path))
    with socket.socket() as deaf, pytest.raises(EarmarkError, match="cannot be reached") as caught:
        deaf.bind(("127.0.0.1", 0))
        Workspace(f"postgresql://pat:hunter2@127.0.0.1:{deaf.getsockname()[1]}/office")
    assert "hunter2" not in str(caught.value)
