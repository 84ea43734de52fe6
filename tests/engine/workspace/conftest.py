"""Every storage test runs twice: in a folder, and on a PostgreSQL server started for the session."""

import sys

import pytest

from engine.workspace.records import Audio
from engine.workspace.store import Workspace
from tests.postgres import keyring_file, office, postgres, postgres_server  # noqa: F401


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path, monkeypatch):
    if request.param == "sqlite":
        return str(tmp_path / ("100% büro#" if sys.platform == "win32" else "100% büro?"))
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
