"""The released office, reached by each way that an upgrade can take."""

import json
import shutil
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from engine.workspace import backups, database
from engine.workspace.store import Workspace
from tests.postgres import postgres_server  # noqa: F401

PASSWORD = "invented password"
PEOPLE = "sue, tom, una"

WAYS = (
    "folder as it was",
    "folder restored to sqlite",
    "folder restored to postgresql",
    "server as it was",
    "server restored to sqlite",
    "server restored to postgresql",
)


class Office:
    """`expected` is what the released code read from it. Its unsent edits are where tom's PC keeps them."""

    def __init__(self, way, released, folder, request):
        self.kind = way.split()[0]
        source, self._opened, self._server = released / self.kind, ExitStack(), None
        self.expected = json.loads((source / "expected.json").read_bytes())
        self.location, self.guarded = str(folder / "workspace"), way == "server as it was"
        if self.guarded or way.endswith("postgresql"):
            self._server = request.getfixturevalue("server")
            self._database = self._server.new_database()
            self.location = self._server.url("keeper", self._database)
        if way == "folder as it was":
            shutil.copytree(source / "workspace", self.location)
        elif self.guarded:
            # A dump leaves out the rights to the database itself.
            rights = (
                f"REVOKE ALL ON DATABASE {self._database} FROM PUBLIC",
                f"GRANT CONNECT ON DATABASE {self._database} TO {PEOPLE}",
            )
            dump = (source / "database.sql").read_text("utf-8")
            self._server.execute("SET ROLE keeper", *rights, dump, database=self._database)
            Workspace(self.location).close()  # The owner opens it first, which migrates it.
        else:
            backups.restore(self.location, source / "office.backup")
        self.sue = self.open("sue")
        if way != "folder as it was":
            shutil.copytree(next(source.rglob("unsent")), self.open("tom").folder / "unsent")

    def open(self, person):
        location = self.location
        if self.guarded:
            location = self._server.url(f"{person}:{PASSWORD.replace(' ', '%20')}", self._database)
        return self._opened.enter_context(Workspace(location, author=person))

    def close(self):
        self._opened.close()


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("9677981.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def server(postgres_server):  # noqa: F811
    logins = (f"CREATE ROLE {person} LOGIN PASSWORD '{PASSWORD}'" for person in PEOPLE.split(", "))
    postgres_server.execute("SET ROLE keeper", *logins)
    return postgres_server


def _office(request, released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    with pytest.MonkeyPatch.context() as patch:
        # Not by EARMARK_CACHE, which would have everything compiled again.
        patch.setattr(database, "server_cache_folder", lambda: folder / "servers")
        office = Office(request.param, released, folder, request)
        yield office
        office.close()
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module", params=WAYS)
def office(request, released, tmp_path_factory):
    """Shared by the tests that only read."""
    yield from _office(request, released, tmp_path_factory)


@pytest.fixture(params=[way for way in WAYS if way.endswith("as it was")] + [WAYS[-1]])
def working_office(request, released, tmp_path_factory):
    yield from _office(request, released, tmp_path_factory)
