"""Passwords, TLS and dead connections. Every address here leads to this test run's own server."""

import json
import os
import queue
import signal
import socket
import sys
from urllib.parse import quote

import pytest
from sqlalchemy import text

from engine.errors import EarmarkError
from engine.jobs.process import EngineProcess
from engine.office.style import update_style
from engine.workspace.failures import Offline, SignInNeeded
from engine.workspace.postgres import server
from engine.workspace.postgres.server import NoKeyring, Server, server_url
from engine.workspace.store import Workspace
from tests.postgres import PASSWORDS, make_certificate

# No loopback address, so it counts as another machine, yet Linux connects it to this one.
ELSEWHERE = "0.0.0.0"
linux = pytest.mark.skipif(sys.platform != "linux", reason=f"connects to {ELSEWHERE}")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))


def ask(workspace, query):
    with workspace.database.reading() as connection:
        return connection.scalar(text(query))


def in_the_engine_process(location):
    events = queue.Queue()
    process = EngineProcess(lambda event: event.final and events.put(event))
    try:
        process.submit(update_style, location)
        return events.get(timeout=120)
    finally:
        process.close()


def test_signing_in_on_the_command_line(office, earmark, keyring_file, tmp_path, monkeypatch):
    monkeypatch.delenv("EARMARK_WORKSPACE")
    with pytest.raises(SignInNeeded, match="needs a password"):
        Workspace(office.url("tom"))
    with pytest.raises(SignInNeeded, match="did not accept") as caught:
        Server(office.url("tom")).sign_in("hunter2")
    assert "hunter2" not in str(caught.value) and not keyring_file.exists()
    used = earmark("workspace", "use", office.url("tom"), stdin=f"{PASSWORDS['tom']}\n")
    assert used.returncode == 0, used.stderr
    with Workspace() as workspace:
        assert workspace.author == "tom"
    holding = [path for path in tmp_path.rglob("*") if path.is_file() and b"horse" in path.read_bytes()]
    assert holding == [keyring_file]
    assert Server(office.url("tom")).sign_out()
    with pytest.raises(SignInNeeded):
        Workspace()


def test_a_changed_password_is_kept_and_never_reaches_the_servers_log(office):
    office.server.execute(f"ALTER DATABASE {office.database} SET log_statement = 'all'")
    office.open("una").people.change_own_password("something new")
    Workspace(office.url("una")).close()
    logged = (office.server.folder / "log").read_text()
    assert 'ALTER ROLE "una"' in logged and "something new" not in logged


def test_without_a_keyring_the_password_lasts_for_this_run(office, monkeypatch):
    import keyring.backends.fail

    monkeypatch.setattr(keyring.core, "_keyring_backend", keyring.backends.fail.Keyring())
    with pytest.raises(NoKeyring, match="no unlocked keyring"):
        Workspace(office.url("sue"))
    with pytest.raises(NoKeyring):
        Server(office.url("sue")).sign_in(PASSWORDS["sue"])
    assert in_the_engine_process(office.url("sue")).kind.name == "DONE"


@pytest.mark.parametrize("form", ["sue:{}@127.0.0.1/db", "sue@127.0.0.1/db?password={}"])
def test_a_password_in_the_url_is_taken_out(keyring_file, form):
    address = Server(f"postgresql://{form.format(quote(PASSWORDS['sue'], ''))}")
    assert address.location == address.label == "postgresql://sue@127.0.0.1/db"
    address.keep_held()
    assert PASSWORDS["sue"] in json.loads(keyring_file.read_text()).values()


@pytest.mark.parametrize("password", ["hun@ter2", "hun/ter2", "12/ter2", "%ter2"])
def test_a_password_that_breaks_the_url_is_not_quoted(password):
    pytest.importorskip("psycopg")
    with pytest.raises(EarmarkError, match="should read") as caught:
        Server(f"postgresql://sue:{password}@127.0.0.1/db")
    assert "ter2" not in str(caught.value)


def test_an_owner_needs_no_set_up_keyring_or_tls_on_this_machine(postgres_server):
    name, port = postgres_server.new_database(), postgres_server.port
    for url in (
        f"postgresql://keeper@localhost:{port}/{name}?sslmode=disable",
        f"postgresql:///{name}?host={postgres_server.folder}&port={port}&user=keeper",
        server_url(f"{postgres_server.folder}:{port}", name, "keeper"),
    ):
        with Workspace(url, author="pat") as workspace:
            assert (workspace.author, workspace.is_supervisor, workspace.location) == ("pat", True, url)


@linux
def test_another_machine_must_prove_itself_however_it_is_named(postgres_server, tmp_path, monkeypatch):
    name, port = postgres_server.new_database(), postgres_server.port
    services = tmp_path / "services"
    services.write_text(f"[office]\nhost={ELSEWHERE}\nport={port}\nsslmode=disable\n")
    hostless = f"postgresql://keeper@/{name}?port={port}"
    ways = [
        (f"postgresql://keeper@{ELSEWHERE}:{port}/{name}?sslmode=disable", {}),
        (f"{hostless}&host={ELSEWHERE}&sslmode=require", {}),
        (f"{hostless}&host=office.test&hostaddr={ELSEWHERE}", {}),
        (f"postgresql://keeper@{quote(str(tmp_path), '')}:{port},{ELSEWHERE}:{port}/{name}", {}),
        (hostless, {"PGHOST": ELSEWHERE, "PGSSLMODE": "disable"}),
        (f"{hostless}&host=office.test", {"PGHOSTADDR": ELSEWHERE}),
        (f"postgresql://keeper@/{name}", {"PGSERVICE": "office"}),
        (f"postgresql://keeper@/{name}?service=office", {}),
    ]
    stranger = make_certificate(tmp_path, "stranger")
    for url, environment in ways:
        with monkeypatch.context() as patch:
            for variable, value in (environment | {"PGSERVICEFILE": str(services)}).items():
                patch.setenv(variable, value)
            for authority in (tmp_path / "none", stranger):
                patch.setenv("PGSSLROOTCERT", str(authority))
                with pytest.raises(EarmarkError, match="cannot be verified"):
                    Workspace(url)
            patch.setenv("PGSSLROOTCERT", str(postgres_server.folder / "root.crt"))
            with Workspace(url) as workspace:
                assert ask(workspace, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"), url
    wrong_name = (
        f"{hostless}&host=localhost&hostaddr={ELSEWHERE}&sslrootcert={postgres_server.folder}/root.crt"
    )
    with pytest.raises(EarmarkError, match="does not match"):
        Workspace(wrong_name)


@linux
def test_a_connection_that_dies_or_freezes_is_noticed_and_replaced(postgres_server, monkeypatch):
    with Workspace(postgres_server.url("keeper", postgres_server.new_database())) as workspace:
        with pytest.raises(Offline), workspace.database.writing() as connection:
            with socket.socket(fileno=os.dup(connection.connection.pgconn.socket)) as wire:
                assert wire.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 5000
                assert wire.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            connection.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))
        frozen = ask(workspace, "SELECT pg_backend_pid()")
        monkeypatch.setattr(server, "PATIENCE_SECONDS", 0.5)
        os.kill(frozen, signal.SIGSTOP)
        try:
            assert ask(workspace, "SELECT pg_backend_pid()") != frozen
        finally:
            os.kill(frozen, signal.SIGCONT)
