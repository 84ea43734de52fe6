"""Messages that never take the focus from the text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import EarmarkError

Button = tuple[str, Callable[[], object]]

MOST_KEPT = 20
PASSING_SECONDS = 20

_LEVELS = ("info", "warning", "error")
_PASSING = "passing"  # The key of news that asks for nothing.


class LostJob(EarmarkError):
    """The engine process died in a job. `again` starts it anew; `repeated` if it died in it before."""

    def __init__(self, message: str, again: Callable[[], object], repeated: bool) -> None:
        super().__init__(message)
        self.again, self.repeated = again, repeated


@dataclass(frozen=True)
class Notice:
    """A message in the status bar, perhaps with a button, or with a line for each thing that it is about."""

    level: str
    text: str
    key: str
    button: Button | None
    details: tuple[str, ...] = ()


class Notices(QObject):
    """The messages for the user. A notice stays until it is dismissed or replaced by one with its key.

    News with no key, button or details gives way to the next such, and goes by itself.
    """

    changed = Signal()
    status_given = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.shown: list[Notice] = []  # The oldest first.
        self._passing = QTimer(self, singleShot=True, interval=PASSING_SECONDS * 1000)
        self._passing.timeout.connect(lambda: self.dismiss(_PASSING))

    @property
    def by_urgency(self) -> list[Notice]:
        """Errors first, and then the newest. A standing warning must not hide all later news."""
        return sorted(self.shown, key=lambda notice: notice.level == "error")[::-1]

    def status(self, text: str) -> None:
        self.status_given.emit(text)

    def info(
        self, text: str, button: Button | None = None, key: str = "", details: Sequence[str] = ()
    ) -> None:
        if not (key or button or details):
            key = _PASSING
            self._passing.start()
        self._show(Notice("info", text, key, button, tuple(details)))

    def warn(
        self, text: str, button: Button | None = None, key: str = "", details: Sequence[str] = ()
    ) -> None:
        self._show(Notice("warning", text, key, button, tuple(details)))

    def error(
        self, error: Exception | str, key: str = "", button: Button | None = None, details: Sequence[str] = ()
    ) -> None:
        if isinstance(error, LostJob):
            button = "Try again", error.again
        self._show(Notice("error", str(error), key, button, tuple(details)))

    def failures(self, problems: Sequence[str], what: str) -> None:
        """One notice for them all. `what` follows their number, as in "files could not be added"."""
        if len(problems) == 1:
            self.error(problems[0])
        elif problems:
            self.error(f"{len(problems):,} {what}.", details=problems)

    def dismiss(self, key: str) -> None:
        if any(notice.key == key for notice in self.shown):
            self.shown = [notice for notice in self.shown if notice.key != key]
            self.changed.emit()

    def press(self, notice: Notice) -> None:
        self.dismiss(notice.key)
        if notice.button:
            notice.button[1]()

    def _show(self, notice: Notice) -> None:
        notice = replace(notice, key=notice.key or "\n".join((notice.text, *notice.details)))
        self.shown = [*(other for other in self.shown if other.key != notice.key), notice]
        if len(self.shown) > MOST_KEPT:
            self.shown.remove(min(self.shown[:-1], key=lambda other: _LEVELS.index(other.level)))
        self.changed.emit()
        if self.by_urgency[0] is not notice:  # It waits behind an error, but must be seen to come.
            self.status(notice.text)
