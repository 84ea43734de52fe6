"""Lets the audio have its say in the truth, once the recording's emissions are at hand."""

from functools import partial

from PySide6.QtCore import QObject

from engine.document.speaking import Fit
from engine.office.editing import acoustic_fit, cache_emissions
from gui.editor.desk import EditorContext
from gui.editor.work import OpenDictation


class Acoustics(QObject):
    def __init__(self, editor: EditorContext) -> None:
        super().__init__(editor)
        self._editor, self._context = editor, editor.context
        self._asked_for: OpenDictation | None = None
        editor.context.speech_model_ready.connect(self.load)

    def load(self) -> None:
        work, context = self._editor.work, self._context
        if work and work.document.state.complete and not work.truth_builder.listening:
            done = partial(self._loaded, work)
            context.background.run(acoustic_fit, context.workspace, work.dictation, done=done, owner=work)

    def _loaded(self, work: OpenDictation, fit: Fit | None) -> None:
        context = self._context
        if fit:
            work.truth_builder.listen_with(fit)
        elif context.speech_ready and work.opened.mine and self._asked_for is not work:
            self._asked_for = work
            job = cache_emissions, context.workspace.location, work.dictation.id
            name = f"Matching job {work.dictation.id} to its audio"
            context.engine.submit(*job, done=lambda _: self.load(), background=True, owner=work, name=name)
