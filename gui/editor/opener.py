"""Opens one dictation at a time, so that a window never finds its own claim in the way."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial

from PySide6.QtCore import QObject

from engine.errors import EarmarkError
from engine.office.editing import LoadedDictation, open_for_editing
from gui.common.background import Failed
from gui.common.context import Context
from gui.editor.autosave import Autosave


class Opener(QObject):
    def __init__(
        self, context: Context, autosave: Autosave, show: Callable[[LoadedDictation], None], failed: Failed
    ):
        super().__init__(autosave)
        self._context, self._autosave, self._show, self._failed = context, autosave, show, failed
        self._wanted: tuple[int, bool] | None = None
        self._busy = False

    def want(self, dictation_id: int | None, force: bool = False) -> None:
        self._wanted = None if dictation_id is None else (dictation_id, force)
        self._start()

    def _start(self) -> None:
        if self._wanted and not self._busy:
            self._busy, landed = True, partial(self._landed, self._wanted)
            arguments = self._autosave.last_release, *self._wanted
            self._context.background.run(self._open, *arguments, done=landed, failed=landed, owner=self)

    def _open(self, release: Future | None, dictation_id: int, force: bool) -> LoadedDictation:
        wait([release] if release else [])
        return open_for_editing(self._context.workspace, dictation_id, force)

    def _landed(self, asked: tuple[int, bool], result: LoadedDictation | EarmarkError) -> None:
        self._busy = False
        if asked is not self._wanted:
            if isinstance(result, LoadedDictation):
                self._autosave.release(result.session)
            self._start()
        elif isinstance(result, LoadedDictation):
            self._wanted = None
            self._show(result)
        else:
            self._failed(result)
