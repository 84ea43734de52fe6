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


def workspace_location(named: str | None = None) -> str:
    """A folder or a database URL: the one named, else the environment's, else the user's own."""
    default = platformdirs.user_data_path("earmark", appauthor=False) / "workspace"
    return named or os.environ.get("EARMARK_WORKSPACE") or str(default)
