"""Every storage test runs twice: in a folder, and on a PostgreSQL server started for the session."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from engine.workspace.records import Audio
from engine.workspace.store import Workspace


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("needs PostgreSQL's server programs")
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It refuses to run as root.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", Path(folder, "data"), *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=earmark", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-p {port} -h 127.0.0.1 -k {folder} -F"
        run("pg_ctl", "start", "--wait", "--log", Path(folder, "log"), "--options", options)
        yield f"postgresql://earmark@127.0.0.1:{port}/postgres"
        run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path, monkeypatch):
    if request.param == "sqlite":
        return str(tmp_path / "100% büro?")
    url = request.getfixturevalue("postgres")
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    with pytest.importorskip("psycopg").connect(url, autocommit=True) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return url


@pytest.fixture
def workspace(location):
    with Workspace(location, author="pat") as opened:
        yield opened


@pytest.fixture
def dictation(workspace):
    return workspace.dictations.add("visit", "Dr. Lee", Audio(b"sound", 60.0))
