"""Tells the person where their edits are."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from engine.errors import EarmarkError
from engine.workspace.records import Conflict
from gui.notices import Notices

_NOTICE = "editor.saving"


class SavingState(QObject):
    told = Signal(str, str)  # In a few words, and a role to show them in.

    def __init__(self, notices: Notices, take_over: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        self._notices, self._take_over = notices, take_over
        self._said = ""

    def show(
        self, begun: bool, problem: EarmarkError | None, slow: bool, unkept: EarmarkError | None
    ) -> None:
        """A notice that was dismissed comes back only when there is something new to say."""
        earlier, cause = self._said, problem or "The workspace is slow to answer."
        if isinstance(problem, Conflict):
            state, role, self._said = "Saved in the history only", "error", str(problem)
        elif not (problem or slow):
            state, role, self._said = "Saved" * begun, "muted", ""
        elif unkept:
            state, role = "Not saved", "error"
            self._said = f"Your latest edits are not saved; Earmark keeps trying. {cause} {unkept}"
        else:
            state, role = "Kept on this PC", "warning"
            self._said = (
                f"Go on typing: your edits are kept on this PC until the workspace takes them. {cause}"
            )
        self.told.emit(state, role)
        if not self._said:
            self._notices.dismiss(_NOTICE)
        elif self._said != earlier:
            button = ("Use my text", self._use_own_text) if isinstance(problem, Conflict) else None
            (self._notices.error if unkept else self._notices.warn)(self._said, key=_NOTICE, button=button)

    def _use_own_text(self) -> None:
        self._said = ""
        self._take_over()
