"""Messages that never take the focus from the text."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from engine.errors import EarmarkError

Button = tuple[str, Callable[[], object]]

MOST_KEPT = 20


class LostJob(EarmarkError):
    """The engine process died in a job. `again` starts it anew; `repeated` if it died in it before."""

    def __init__(self, message: str, again: Callable[[], object], repeated: bool) -> None:
        super().__init__(message)
        self.again, self.repeated = again, repeated


@dataclass(frozen=True)
class Notice:
    """A message in the bar above the screen, perhaps with a button."""

    level: str
    text: str
    key: str
    button: Button | None


class Notices(QObject):
    """The messages for the user. A notice stays until it is dismissed or replaced by one with its key."""

    changed = Signal()
    status_given = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.shown: list[Notice] = []

    def status(self, text: str) -> None:
        self.status_given.emit(text)

    def info(self, text: str, button: Button | None = None, key: str = "") -> None:
        self._show(Notice("info", text, key or text, button))

    def warn(self, text: str, button: Button | None = None, key: str = "") -> None:
        self._show(Notice("warning", text, key or text, button))

    def error(self, error: Exception | str, key: str = "", button: Button | None = None) -> None:
        if isinstance(error, LostJob):
            button = "Try again", error.again
        self._show(Notice("error", str(error), key or str(error), button))

    def dismiss(self, key: str) -> None:
        if any(notice.key == key for notice in self.shown):
            self.shown = [notice for notice in self.shown if notice.key != key]
            self.changed.emit()

    def press(self, notice: Notice) -> None:
        self.dismiss(notice.key)
        if notice.button:
            notice.button[1]()

    def _show(self, notice: Notice) -> None:
        self.shown = [*(other for other in self.shown if other.key != notice.key), notice][-MOST_KEPT:]
        self.changed.emit()
