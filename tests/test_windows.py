"""What differs on Windows and macOS. Each test runs on any system where it can, and the rest on Windows."""

import ctypes
import os
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from engine.commands.app import expanded, run
from engine.files import write_private
from engine.jobs.process import _give_way
from engine.office.export.exporting import export_to_folder
from engine.office.export.formats import Format
from engine.workspace.failures import SignInNeeded
from engine.workspace.log import Action
from engine.workspace.postgres import server
from engine.workspace.records import WorkspaceError
from engine.workspace.store import Workspace
from tests.engine.office.export.test_reports import add

windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
ROOT = Path(__file__).parents[1]


def test_only_stars_and_question_marks_are_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("visit [1].wav", "visit 1.wav"):
        Path(name).touch()
    for literal in ("visit [1].wav", "a$$b", "%PATH%", "$HOME", "~$visit.docx", "who?"):
        assert expanded(literal) == [literal]
    assert expanded("*.wav") == ["visit 1.wav", "visit [1].wav"]
    assert expanded("visit [1].*") == ["visit [1].wav"]
    assert expanded("~/office") == [str(Path.home() / "office")]


def test_the_command_reads_the_file_that_was_named(earmark, tmp_path):
    for name, text in {"a [1] $$.txt": "one two three", "a 1 $.txt": "another"}.items():
        (tmp_path / name).write_text(text)
    assert '"words": 3' in earmark("score", *[tmp_path / "a [1] $$.txt"] * 2, "--json").stdout


def test_a_report_that_cannot_be_replaced_stops_no_other_and_is_not_logged(tmp_path):
    with Workspace() as workspace:
        jobs = [add(workspace, name) for name in "abc"]
        (folder := tmp_path / "out").mkdir()
        blocked = folder / f"{jobs[1].file_stem}.txt"
        # Windows replaces no open file. Elsewhere, a folder stands in its way.
        blocked.mkdir() if sys.platform != "win32" else blocked.touch()
        with blocked.open("rb") if sys.platform == "win32" else open(os.devnull):  # noqa: PTH123
            outcome = export_to_folder(workspace, [job.id for job in jobs], Format.TEXT, folder, True)
        assert len(outcome.files) == 2 and len(list(folder.iterdir())) == 3
        assert len(outcome.problems) == 1 and blocked.name in outcome.problems[0]
        logged = {each.dictation_id for each in workspace.log.entries() if each.action == Action.EXPORTED}
        assert logged - {None} == {jobs[0].id, jobs[2].id}


def test_a_model_that_is_in_use_can_be_deleted(earmark, tmp_path):
    from engine.lm.storage import read_parts

    (tmp_path / "text.txt").write_text("no chest pain today\n" * 20)
    model = tmp_path / "office.elm"
    assert earmark("lm", "train", tmp_path / "text.txt", "--out", model).returncode == 0
    _, words, table = read_parts(model)
    model.unlink()
    assert "chest" in words and table.any() and not model.exists()


def test_a_missing_runtime_is_named(monkeypatch):
    def open_window(*_):
        raise ImportError("DLL load failed while importing QtCore: Module not found.")

    monkeypatch.setattr(sys, "argv", ["earmark"])
    with pytest.raises(SystemExit, match=r"QtCore.*Visual C\+\+"):
        run(open_window)


def test_a_process_without_a_console_can_print():
    script = "import sys; sys.stdout = sys.stderr = None; import engine, tqdm; list(tqdm.tqdm('ab'))"
    subprocess.run([sys.executable, "-c", f"{script}; assert not sys.stderr.isatty()"], cwd=ROOT, check=True)


@windows
def test_the_engine_gives_way():
    try:
        _give_way(10)
        assert psutil.Process().nice() == psutil.BELOW_NORMAL_PRIORITY_CLASS
    finally:
        psutil.Process().nice(psutil.NORMAL_PRIORITY_CLASS)


@windows
def test_a_private_file_is_not_for_everyone(tmp_path):
    write_private(file := tmp_path / "report", b"text")
    api, stored, text = ctypes.windll.advapi32, ctypes.create_string_buffer(4096), ctypes.c_wchar_p()
    assert api.GetFileSecurityW(str(file), 4, stored, 4096, ctypes.byref(ctypes.c_ulong()))
    assert api.ConvertSecurityDescriptorToStringSecurityDescriptorW(stored, 1, 4, ctypes.byref(text), None)
    assert not {f";;;{group})" in text.value for group in ("WD", "BU", "AU")} - {False}
    assert file.read_bytes() == b"text"


@pytest.fixture
def refusing(request):
    """The URL of a server that asks for a password, and then says what the test's parameter says."""
    pytest.importorskip("psycopg")

    def serve():
        with listener.accept()[0] as wire:
            wire.recv(1024)
            wire.sendall(b"R" + struct.pack("!II", 8, 3))
            wire.recv(1024)
            fields = b"SFATAL\0M" + request.param + b"\0\0"
            wire.sendall(b"E" + struct.pack("!I", len(fields) + 4) + fields)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        port = listener.getsockname()[1]
        yield f"postgresql://tom@127.0.0.1:{port}/tomography?sslmode=disable&gssencmode=disable"


@pytest.mark.parametrize(
    ("refusing", "wrong"),
    [
        ("Passwort-Authentifizierung für Benutzer »tom« fehlgeschlagen".encode("cp1252"), True),
        ("authentification par mot de passe échouée pour l'utilisateur « tom »".encode(), True),
        ('ユーザー"tom"のパスワード認証に失敗しました'.encode(), True),
        ("Datenbank »tomography« existiert nicht".encode(), False),
        (b'too many connections for role "tom"', False),
    ],
    indirect=["refusing"],
    ids=["German", "French", "Japanese", "no database", "too many"],
)
def test_a_wrong_password_is_known_in_any_language(refusing, wrong):
    with pytest.raises(WorkspaceError) as caught:
        server.Server(refusing).sign_in("secret")
    assert isinstance(caught.value, SignInNeeded) == wrong


def test_the_systems_authorities_are_handed_to_libpq_on_windows(tmp_path, monkeypatch):
    pytest.importorskip("psycopg")
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path))
    monkeypatch.setattr(server, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("ssl.SSLContext.get_ca_certs", lambda *_: [b"one", b"two"])
    server._system_authorities.cache_clear()
    options = server.Server("postgresql://tom@localhost/office?sslrootcert=system").options
    server._system_authorities.cache_clear()
    assert options["sslmode"] == "verify-full"
    assert Path(options["sslrootcert"]).read_text().count("BEGIN CERTIFICATE") == 2


@windows
def test_a_connection_outlasts_the_setting_of_its_limits():
    with socket.create_server(("127.0.0.1", 0)) as far, socket.create_connection(far.getsockname()) as near:
        server._limit_waiting(near.fileno())
        near.sendall(b"x")
        with far.accept()[0] as wire:
            assert wire.recv(1) == b"x"
