"""A real PostgreSQL server for the session, with TLS from an authority made here."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from engine.workspace.store import Workspace

PASSWORDS = {"sue": "a supervisor's %s@/", "tom": "correct horse", "una": "battery staple"}

# The superuser and the owner of the offices are trusted. People need their passwords.
_ACCESS = "local all all trust\nhost all earmark,keeper all trust\nhost all all all scram-sha-256\n"
_numbers = itertools.count()


@dataclass
class Server:
    folder: Path
    port: int

    def url(self, login="earmark", database="postgres"):
        return f"postgresql://{login}@127.0.0.1:{self.port}/{database}"

    def execute(self, *statements, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database=database), autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def new_database(self):
        name = f"office{next(_numbers)}"
        self.execute(f"CREATE DATABASE {name} OWNER keeper")
        return name


def make_certificate(folder, name, *options):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = ["openssl", "req", "-x509", *key, "-out", f"{name}.crt", "-subj", f"/CN={name}", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return Path(folder, f"{name}.crt")


@pytest.fixture(scope="session")
def postgres_server():
    pytest.importorskip("psycopg")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb or not shutil.which("openssl"):
        pytest.skip("needs PostgreSQL's server programs and openssl")
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It refuses to run as root.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        make_certificate(folder, "root")
        signed = ["-CA", "root.crt", "-CAkey", "root.key", "-addext", "basicConstraints=CA:FALSE"]
        make_certificate(folder, "server", *signed, "-addext", "subjectAltName=DNS:office.test,IP:0.0.0.0")
        for path in (folder, Path(folder, "server.key")) if user else ():
            shutil.chown(path, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", Path(folder, "data"), *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=earmark", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        Path(folder, "data", "pg_hba.conf").write_text(_ACCESS)
        tls = f"-l -c ssl_cert_file={folder}/server.crt -c ssl_key_file={folder}/server.key"
        options = f"-p {port} -h 127.0.0.1 -k {folder} -F {tls}"
        run("pg_ctl", "start", "--wait", "--log", Path(folder, "log"), "--options", options)
        server = Server(Path(folder), port)
        server.execute("CREATE ROLE keeper LOGIN CREATEROLE")
        yield server
        run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(scope="session")
def postgres(postgres_server):
    return postgres_server.url()


@pytest.fixture
def keyring_file(tmp_path, monkeypatch):
    """In place of the system's keyring, here and in child processes."""
    import keyring

    from engine.workspace.postgres import server
    from tests.file_keyring import FileKeyring

    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.file_keyring.FileKeyring")
    monkeypatch.setenv("TEST_KEYRING", str(tmp_path / "keyring.json"))
    monkeypatch.setattr(keyring.core, "_keyring_backend", FileKeyring())
    monkeypatch.setattr(server, "_from_keyring", {})
    yield tmp_path / "keyring.json"
    for name in [name for name in os.environ if name.startswith("EARMARK_SIGN_IN_")]:
        del os.environ[name]


class Office:
    """A server that has been set up: sue supervises, tom and una transcribe, each at a PC of their own."""

    def __init__(self, server, tmp_path, monkeypatch):
        self.server, self.database = server, server.new_database()
        self._folder, self._monkeypatch, self.opened = tmp_path, monkeypatch, []
        self.owner = self.open("keeper")
        self.owner.people.set_up()
        for login, password in PASSWORDS.items():
            self.owner.people.add(login, login == "sue", password)

    def url(self, login):
        return self.server.url(login, self.database)

    def open(self, login):
        from engine.workspace.postgres.server import Server

        self._monkeypatch.setenv("EARMARK_DATA", str(self._folder / f"{login}'s PC"))
        if login in PASSWORDS:
            Server(self.url(login)).keep(PASSWORDS[login])
        self.opened.append(Workspace(self.url(login), author="not the login"))
        return self.opened[-1]


@pytest.fixture
def office(postgres_server, keyring_file, tmp_path, monkeypatch):
    made = Office(postgres_server, tmp_path, monkeypatch)
    yield made
    for workspace in made.opened:
        workspace.close()
