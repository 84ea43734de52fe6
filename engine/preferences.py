"""One person's preferences: keys, pedal, theme, and which workspace to open. Never patient text."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any, TypeVar

from engine.errors import EarmarkError
from engine.files import JsonFormat, write_private
from engine.paths import own_workspace, settings_folder

VERSION = 1

Value = TypeVar("Value")


class Preferences:
    """A JSON file that is saved on every change. `problem` says why, if it could not be read or saved."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or settings_folder() / "settings.json"
        self.problem = ""
        self._format = JsonFormat(
            VERSION, f"{self.path} was written by a newer Earmark. Please update this one."
        )
        self._values = self._read()
        self._changed: dict[str, Any] = {}

    def get(self, name: str, default: Value) -> Value:
        """The stored value, or `default` where there is none of its type."""
        value = self._values.get(name)
        if type(default) is float and type(value) is int:
            value = float(value)
        stored: Any = value
        return stored if value is not None and (default is None or type(value) is type(default)) else default

    def set(self, name: str, value: Any) -> None:
        """A preference that cannot be saved still holds until the window closes."""
        value = json.loads(json.dumps(value))
        if name in self._values and self._values[name] == value:
            return
        self._values[name] = self._changed[name] = value
        try:
            # Another window may have saved other preferences since this one started.
            self._write(self._read() | self._changed)
            self._changed.clear()
        except (OSError, EarmarkError) as error:
            self.problem = f"Your preferences could not be saved: {error}"

    def _read(self) -> dict[str, Any]:
        try:
            return dict(self._format.loads(self.path.read_bytes())["values"])
        except FileNotFoundError:
            return {}
        except OSError as error:
            self.problem = f"Your preferences in {self.path} could not be read: {error.strerror}."
            return {}
        except (ValueError, KeyError, TypeError):
            kept = self.path.with_suffix(".damaged")
            with contextlib.suppress(OSError):
                self.path.replace(kept)
            self.problem = f"Your preferences were damaged and have been reset. The old file is {kept}."
            return {}

    def _write(self, values: dict[str, Any]) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(self.path, self._format.dumps({"values": values}, indent=1))


def workspace_location(named: str | None = None) -> str:
    """A folder or a database URL: the one named, else the environment's, the remembered or the user's own."""
    return named or os.environ.get("EARMARK_WORKSPACE") or _remembered_workspace() or own_workspace()


def remember_workspace(location: str) -> None:
    settings_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    write_private(settings_folder() / "workspace.txt", os.fsencode(location))


def _remembered_workspace() -> str:
    file = settings_folder() / "workspace.txt"
    return os.fsdecode(file.read_bytes()).strip() if file.exists() else ""
