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


def _data_folder() -> Path:
    return platformdirs.user_data_path("earmark", appauthor=False)
