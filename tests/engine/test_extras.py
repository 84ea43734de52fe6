"""Installing an extra, with the real pip, from wheels made here into a folder of the test's."""

import socket
import zipfile
from importlib.metadata import distributions

import pytest

from engine import extras
from engine.errors import Cancelled, EarmarkError
from engine.extras import ADAPT, install_extra
from engine.progress import Progress


def wheel(folder, name, version):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as file:
        info = f"{name}-{version}.dist-info"
        file.writestr(f"{name}.py", version)
        file.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        file.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        file.writestr(f"{info}/RECORD", "")


@pytest.fixture
def target(tmp_path, monkeypatch):
    """Here the adapt extra is one small library, locked at 1.0."""
    (tmp_path / "lock").write_text("earmark-sample==1.0\n")
    monkeypatch.setattr(extras, "LOCK", tmp_path / "lock")
    listed = ["numpy>=2", "earmark-sample>=1; extra == 'adapt'", "unwanted; extra == 'cluster'"]
    monkeypatch.setattr("importlib.metadata.requires", lambda _: listed)
    for name, value in {"NO_INDEX": "1", "TARGET": tmp_path / "target", "FIND_LINKS": tmp_path}.items():
        monkeypatch.setenv(f"PIP_{name}", str(value))
    return tmp_path / "target"


def test_the_locked_version_is_installed_from_a_folder(target, tmp_path):
    for version in ("1.0", "2.0"):
        wheel(tmp_path / "my wheels", "earmark_sample", version)
    install_extra("adapt", tmp_path / "my wheels")
    assert (target / "earmark_sample.py").read_text() == "1.0"


def test_a_failure_is_one_line_and_installs_nothing(target):
    with pytest.raises(EarmarkError, match=r"^The adapt extra was not installed\. .*earmark-sample.*\Z"):
        install_extra("adapt")
    assert not list(target.glob("*"))


def test_an_index_that_cannot_be_reached_is_named(target, monkeypatch):
    with socket.socket() as deaf, pytest.raises(EarmarkError, match="cannot be reached"):
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        for name, value in {
            "NO_INDEX": "0",
            "INDEX_URL": url,
            "EXTRA_INDEX_URL": url,
            "RETRIES": "1",
        }.items():
            monkeypatch.setenv(f"PIP_{name}", value)
        install_extra("adapt")


def test_it_can_be_stopped(target, tmp_path):
    class Stopping(Progress):
        calls = 0

        def update(self, *_):
            self.calls += 1
            if self.calls == 2:
                raise Cancelled

    wheel(tmp_path, "earmark_sample", "1.0")
    with pytest.raises(Cancelled):
        install_extra("adapt", progress=Stopping())
    assert not list(target.glob("*"))


def test_no_library_that_is_here_is_changed():
    assert "\nnumpy==" in extras.LOCK.read_text() and "\nnumpy==" not in extras._pins()


@pytest.mark.skipif(not list(distributions(name="earmark")), reason="needs Earmark installed")
def test_the_requirements_are_the_projects():
    assert {each.partition(">")[0] for each in extras._requirements("adapt")} >= set(ADAPT.modules)


def test_linux_is_told_where_the_cpu_build_is():
    output = "ERROR: Cannot install torch>=2.6\n    The user requested (constraint) torch<3,==2.13.0+cpu\n"
    assert "wheel of torch 2.13.0+cpu" in extras._cause(output)


def test_the_command_names_the_extras_and_wants_wheels(earmark, tmp_path):
    assert "adapt, postgres, cluster" in earmark("setup", "--extra", "voices").stderr
    assert "no wheels" in earmark("setup", "--extra", "adapt", "--from", tmp_path).stderr
