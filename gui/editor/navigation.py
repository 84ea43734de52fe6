"""Opens and leaves dictations: one at a time, so that a window never finds its own claim in the way."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.errors import EarmarkError
from engine.office.editing import LoadedDictation, open_for_editing
from engine.workspace.records import Status
from gui.editor.autosave import Autosave
from gui.editor.context import EditorContext, OpenDictation

_PROBLEM = "editor.problem"


class Navigation(QObject):
    """Decides which dictation is open. `dictation_id` is set from the moment that one is asked for."""

    emptied = Signal(str)  # No dictation is open. The text, if any, says what is going on instead.
    arriving = Signal()  # Just before a dictation is shown.
    arrived = Signal()

    def __init__(self, editor: EditorContext, autosave: Autosave) -> None:
        super().__init__(editor)
        self.dictation_id: int | None = None
        self._editor, self._context, self._autosave = editor, editor.context, autosave
        self._wanted: tuple[int, bool] | None = None  # An id, and whether to take it from another window.
        self._reading = False
        self._if_taken: Callable[[], None] | None = None

    def open(self, dictation_id: int, again: bool = False, force: bool = False) -> None:
        """Stays with the open dictation if its edits cannot be saved."""
        if (dictation_id == self.dictation_id and not again) or not self._may_leave():
            return
        self.put_away("Opening…")
        self.dictation_id, self._wanted = dictation_id, (dictation_id, force)
        self._read_wanted()

    def open_next(self, none_left: Callable[[], object], after: int | None = None) -> None:
        """If another person takes it in the same instant, this goes on to the one after."""
        workspace, before, screen = self._context.workspace, self.dictation_id, self._context.current_screen

        def go(found: int | None) -> None:
            if found and (self.dictation_id, self._context.current_screen) == (before, screen):
                self._context.open_dictation(found)
                if self.dictation_id == found:
                    self._if_taken = partial(self.open_next, none_left, after)
            elif not found:
                none_left()

        self._context.background.run(
            workspace.worklist.next_open, after or before, workspace.author, done=go, owner=self
        )

    def move_on(self, said: str) -> None:
        """Leaves the dictation for the next one that waits."""

        def none_left() -> None:
            self._context.notices.status(f"{said} No dictations are left.")
            if self._editor.in_front and not self.dictation_id:
                self._context.show_screen("worklist")

        done = self.dictation_id
        if self._leave(said):
            self.open_next(none_left, done)

    def back_to_office(self, said: str) -> None:
        if self._leave(said):
            self._context.show_screen("office")

    def close(self) -> None:
        if self._may_leave():
            self.put_away()
            self._context.show_screen("worklist")

    def put_away(self, message: str = "") -> None:
        """Clears the screen without saving."""
        self.dictation_id = self._wanted = self._if_taken = None
        self._editor.hold(None)
        self._context.player.load(None)
        self._context.notices.dismiss(_PROBLEM)
        self.emptied.emit(message)

    def _may_leave(self) -> bool:
        self._context.player.stop()
        if not (saved := self._autosave.secure()):
            self._context.notices.status("This dictation stays open until its edits are saved.")
        return saved

    def _leave(self, said: str) -> bool:
        if left := self._may_leave():
            self.put_away()
            self._context.dictations_changed.emit()
            self._context.notices.status(said)
        return left

    def _read_wanted(self) -> None:
        if self._wanted and not self._reading:
            self._reading, landed = True, partial(self._landed, self._wanted)
            arguments = self._autosave.last_release, *self._wanted
            self._context.background.run(self._read, *arguments, done=landed, failed=landed, owner=self)

    def _read(self, release: Future | None, dictation_id: int, force: bool) -> LoadedDictation:
        wait([release] if release else [])
        return open_for_editing(self._context.workspace, dictation_id, force)

    def _landed(self, asked: tuple[int, bool], result: LoadedDictation | EarmarkError) -> None:
        self._reading = False
        if asked is not self._wanted:
            if isinstance(result, LoadedDictation):
                self._autosave.release(result.session)
            self._read_wanted()
        elif isinstance(result, LoadedDictation):
            self._wanted = None
            self._show(result)
        else:
            self.put_away()
            self._context.notices.error(result)

    def _show(self, loaded: LoadedDictation) -> None:
        taken = loaded.session.holder or loaded.dictation.status is Status.FINISHED
        if taken and (go_on := self._if_taken):
            self._autosave.release(loaded.session)
            self.put_away()
            go_on()
            return
        self.arriving.emit()
        self._editor.hold(OpenDictation(self._context.workspace, loaded, self))
        self.arrived.emit()
        if loaded.dictation.problem:
            self._context.notices.warn(loaded.dictation.problem, key=_PROBLEM)
