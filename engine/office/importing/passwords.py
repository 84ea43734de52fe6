"""Asking for the passwords of encrypted recordings."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from engine.audio.errors import PasswordNeeded

Opened = TypeVar("Opened")


@dataclass
class Passwords:
    """The passwords of a run over several files. A recorder uses one, so the last that worked is tried first.

    `ask` gets the file and the refusal, and returns another password, or nothing to give the file up.
    """

    known: str | None = None
    ask: Callable[[Path, PasswordNeeded], str | None] = lambda path, error: None

    def unlock(self, path: Path, open_with: Callable[[str | None], Opened]) -> Opened:
        """Calls `open_with` until it accepts a password, which is then `known`. Raises `PasswordNeeded`."""
        password = self.known
        while True:
            try:
                opened = open_with(password)
            except PasswordNeeded as error:
                if not (password := self.ask(path, error)):
                    raise
            else:
                self.known = password
                return opened
