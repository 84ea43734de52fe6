"""start.py finds a Python or says which to get, and the lock covers pyproject.toml."""

import ast
import re
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

import start
from engine.extras import EXTRAS, LOCK

PROJECT = tomllib.loads((start.ROOT / "pyproject.toml").read_text("utf-8"))["project"]
SYSTEMS = {"linux": ("Linux", "x86_64"), "win32": ("Windows", "AMD64"), "darwin": ("Darwin", "arm64")}


def environment(system, python):
    name, machine = SYSTEMS[system]
    versions = {"python_version": python, "python_full_version": f"{python}.0", "extra": ""}
    kind = "nt" if system == "win32" else "posix"
    return versions | {
        "sys_platform": system,
        "platform_system": name,
        "platform_machine": machine,
        "os_name": kind,
    }


def applying(lines, where):
    found = map(Requirement, lines)
    return [each for each in found if not each.marker or each.marker.evaluate(where)]


def pins(where):
    found = applying(LOCK.read_text().splitlines()[1:], where)
    assert len({each.name for each in found}) == len(found)
    return {each.name: str(each.specifier).removeprefix("==") for each in found}


@pytest.mark.parametrize("python", start.VERSIONS)
@pytest.mark.parametrize("system", SYSTEMS)
def test_the_lock_pins_all_that_pyproject_asks_for(system, python):
    where = environment(system, python)
    pinned = pins(where)
    extras = [each for listed in PROJECT["optional-dependencies"].values() for each in listed]
    wanted = [each for each in applying(PROJECT["dependencies"] + extras, where) if each.name != "earmark"]
    for name, version in pinned.items():  # And what those ask for, as far as this PC can tell.
        for installed in metadata.distributions(name=name):
            wanted += applying(installed.requires or [], where) if installed.version == version else []
    unmet = [
        str(each)
        for each in wanted
        if not (version := pinned.get(canonicalize_name(each.name))) or version not in each.specifier
    ]
    assert not unmet, "run: bash .ci/lock"
    assert pinned["torch"].endswith("+cpu") == (system == "linux")


def test_the_lock_holds_only_names_versions_and_markers():
    for line in LOCK.read_text().splitlines()[1:]:
        assert re.fullmatch(r"[a-z0-9-]+==[\w.+]+( ; [^/\\:@]+)?", line)
        assert not line.startswith(("nvidia", "cuda", "triton"))


def test_every_list_of_pythons_and_extras_agrees():
    allowed = SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(30))
    assert tuple(allowed) == start.VERSIONS
    assert f"for python in {' '.join(start.VERSIONS)};" in (start.ROOT / ".ci" / "lock").read_text()
    assert set(EXTRAS) == set(PROJECT["optional-dependencies"]) - {"test"}


def test_an_old_python_can_read_start_py():
    tree = ast.parse(Path(start.__file__).read_text("utf-8"), feature_version=(3, 6))
    hints = [getattr(node, kind, None) for node in ast.walk(tree) for kind in ("annotation", "returns")]
    assert all(isinstance(hint, ast.Name | ast.Constant | None) for hint in hints)


def test_this_python_will_do():
    assert start.answer(sys.executable, "-c", start.PROBE) == "{}.{}".format(*sys.version_info)


@pytest.mark.parametrize("own", ["3.9", "3.15", ""])
def test_with_the_wrong_python_another_is_taken_or_named(own, monkeypatch):
    monkeypatch.setattr(start, "PYTHON", "missing")
    installed = {sys.executable: own}
    monkeypatch.setattr(start, "answer", lambda *command: installed.get(command[-3], ""))
    with pytest.raises(SystemExit, match=r"from 3.11 to 3.14.*Install Python 3.13"):
        start.find_python()
    installed |= {"python3.12": "3.12", "-3.12": "3.12"}
    assert start.find_python() in (["python3.12"], ["py", "-3.12"])


@pytest.mark.parametrize(
    ("system", "answers", "said"),
    [
        ("darwin", {"sw_vers": "13.6.1"}, "macOS 14"),
        ("darwin", {"sw_vers": "15.1"}, "Apple silicon"),
        ("linux", {"getconf": "glibc 2.31"}, "glibc 2.34"),
        ("win32", {}, r"Visual C\+\+"),
    ],
)
def test_a_system_that_will_not_do_is_told_so(system, answers, said, monkeypatch):
    def missing(name):
        raise FileNotFoundError(name)

    monkeypatch.setattr(start, "answer", lambda program, *_: answers.get(program, ""))
    monkeypatch.setattr(start.ctypes, "CDLL", missing)
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=said):
        patch.setattr(sys, "platform", system)
        start.check_system()
