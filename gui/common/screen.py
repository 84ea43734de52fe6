"""What a screen is, and what the rest of the window may ask of one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from PySide6.QtWidgets import QWidget

from gui.common.context import Context

# How often a list is read again, since other windows and commands change the workspace too.
REFRESH_MILLISECONDS = 5000


class Screen(QWidget):
    """One page of the window. It registers its actions as it is built, and knows no other screen."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context

    def activated(self) -> None:
        """The screen has come to the front."""

    def deactivated(self) -> None:
        """Another screen is coming to the front."""

    def shut_down(self) -> None:
        """The window is closing. Raises `EarmarkError`, and keeps working, if edits cannot be saved."""


class Editor(Protocol):
    """The editor screen, as the window and its dialogs see it."""

    @property
    def dictation_id(self) -> int | None: ...

    def open_dictation(self, dictation_id: int) -> None: ...

    def open_next(self, none_left: Callable[[], object]) -> None: ...

    def flush(self) -> bool:
        """Waits until what is on screen is stored, and says whether it is."""

    def selected_text(self) -> str: ...

    def insert_text(self, text: str) -> None: ...


@dataclass(frozen=True)
class Selection:
    """What an office-wide action applies to: the editor's dictation, or the worklist's selected rows."""

    ids: list[int]
    editor: Editor | None = None  # If the dictation is the editor's.
    doctor: str | None = None  # The one that the worklist is narrowed to.
    title: str = ""  # The first row's patient, or else its recording.
