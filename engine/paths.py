"""Where Earmark keeps things for the current user."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be rebuilt and holds no patient data: the speech model, word lists, compiled code."""
    return Path(os.environ.get("EARMARK_CACHE") or platformdirs.user_cache_path("earmark", appauthor=False))


def settings_folder() -> Path:
    """For one person's preferences: keys, pedal, theme."""
    chosen = os.environ.get("EARMARK_SETTINGS")
    return Path(chosen or platformdirs.user_config_path("earmark", appauthor=False))


def server_cache_folder() -> Path:
    """For shared workspaces. It holds edits not yet sent, so it is not where disk cleaners look."""
    return Path(os.environ.get("EARMARK_CACHE") or _data_folder()) / "servers"


def own_workspace() -> str:
    return str(_data_folder() / "workspace")


def workspace_location(named: str | None = None) -> str:
    """A folder or a database URL: the one named, else the environment's, the remembered or the user's own."""
    return named or os.environ.get("EARMARK_WORKSPACE") or _remembered_workspace() or own_workspace()


def remember_workspace(location: str) -> None:
    settings_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    unfinished = settings_folder() / "workspace.new"
    unfinished.write_bytes(os.fsencode(location))
    unfinished.replace(settings_folder() / "workspace.txt")


def _remembered_workspace() -> str:
    file = settings_folder() / "workspace.txt"
    return os.fsdecode(file.read_bytes()).strip() if file.exists() else ""


def _data_folder() -> Path:
    return platformdirs.user_data_path("earmark", appauthor=False)
