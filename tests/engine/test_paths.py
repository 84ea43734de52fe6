"""Patient data is in no cache, and what 0.1.0 stored is still found."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from engine import paths
from engine.preferences import Preferences, workspace_location


@pytest.fixture
def local(tmp_path, monkeypatch):
    """A Windows profile. Returns the folder in which 0.1.0 kept everything."""

    def folder(*_, roaming=False, **__):
        return tmp_path / "AppData" / ("Roaming" if roaming else "Local") / "earmark"

    for name in ("WORKSPACE", "DATA", "SETTINGS", "CACHE"):
        monkeypatch.delenv(f"EARMARK_{name}", raising=False)
    monkeypatch.setattr(paths, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr("platformdirs.user_data_path", folder)
    monkeypatch.setattr("platformdirs.user_config_path", folder)
    return folder()


def put(file, text="edits"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def test_clearing_the_cache_and_its_parent_loses_nothing(monkeypatch):
    for name in ("DATA", "SETTINGS", "CACHE"):
        monkeypatch.delenv(f"EARMARK_{name}", raising=False)
    cleared = paths.cache_folder().parent
    assert not paths.data_folder().is_relative_to(cleared)
    assert sys.platform != "win32" or paths.data_folder() == Path.home() / "Earmark Data"


def test_a_newcomer_on_windows(local, tmp_path):
    put(local / "Cache" / "speech" / "model")
    assert workspace_location() == str(tmp_path / "Earmark Data" / "workspace")
    assert paths.server_cache_folder() == tmp_path / "Earmark Data" / "servers"
    assert paths.settings_folder() == tmp_path / "AppData" / "Roaming" / "earmark"


def test_the_released_workspace_and_settings_are_found(local):
    put(local / "workspace" / "earmark.sqlite")
    put(local / "settings.json", '{"version": 1, "values": {"theme": "dark"}}')
    assert workspace_location() == str(local / "workspace")
    assert Preferences().get("theme", "") == "dark"
    put(local / "workspace.txt", "D:\\office")
    assert workspace_location() == "D:\\office"


@pytest.mark.parametrize("in_cache", [False, True])
def test_released_unsent_edits_leave_the_cache(in_cache, local, tmp_path, monkeypatch):
    if in_cache:
        monkeypatch.setenv("EARMARK_CACHE", str(local := tmp_path / "cache"))
    put(local / "servers" / "office" / "unsent" / "7.a.edits")
    assert paths.server_cache_folder() == tmp_path / "Earmark Data" / "servers"
    assert (paths.server_cache_folder() / "office" / "unsent" / "7.a.edits").read_text() == "edits"
    assert not (local / "servers").exists()


def test_unsent_edits_that_cannot_be_moved_are_used_in_place(local, tmp_path):
    put(local / "servers" / "office" / "unsent" / "7.a.edits")
    put(tmp_path / "Earmark Data", "a file in the way")
    assert paths.server_cache_folder() == local / "servers"
