"""Where Earmark keeps things for the current user."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be rebuilt and holds no patient data: the speech model, word lists, compiled code."""
    return Path(os.environ.get("EARMARK_CACHE") or platformdirs.user_cache_path("earmark", appauthor=False))


def settings_folder() -> Path:
    """For one person's preferences: keys, pedal, theme."""
    if chosen := os.environ.get("EARMARK_SETTINGS"):
        return Path(chosen)
    released = platformdirs.user_config_path("earmark", appauthor=False)
    if any((released / name).exists() for name in ("settings.json", "workspace.txt")):
        return released
    return platformdirs.user_config_path("earmark", appauthor=False, roaming=True)


def data_folder() -> Path:
    """For patient data. On Windows it is not in AppData\\Local, which people clear to free space."""
    if chosen := os.environ.get("EARMARK_DATA"):
        return Path(chosen)
    return Path.home() / "Earmark Data" if sys.platform == "win32" else _released_data_folder()


def server_cache_folder() -> Path:
    """For shared workspaces, with the edits not yet sent. Those of 0.1.0 are moved here, or used in place."""
    folder = data_folder() / "servers"
    released = Path(os.environ.get("EARMARK_CACHE") or _released_data_folder()) / "servers"
    if not released.is_dir():
        return folder
    if not folder.exists():
        with suppress(OSError):  # It is in use, or on another disk.
            folder.parent.mkdir(parents=True, exist_ok=True)
            released.rename(folder)
    return released if released.is_dir() else folder


def own_workspace() -> str:
    """One that 0.1.0 made stays where it is, since scripts and settings may name it."""
    folder, released = data_folder() / "workspace", _released_data_folder() / "workspace"
    return str(released if released.is_dir() and not folder.is_dir() else folder)


def _released_data_folder() -> Path:
    return Path(os.environ.get("EARMARK_DATA") or platformdirs.user_data_path("earmark", appauthor=False))
