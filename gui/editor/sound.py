"""Loads the open dictation's sound, and keeps the waveform's marks up to date."""

import numpy as np
from PySide6.QtCore import QObject, QTimer

from engine.document.timeline import Timeline
from engine.listening.sound import Sound
from engine.workspace.records import Dictation
from engine.workspace.store import Workspace
from gui.editor.desk import EditorContext
from gui.playback.waveform import Waveform


class SoundLink(QObject):
    def __init__(self, editor: EditorContext, waveform: Waveform) -> None:
        super().__init__(editor)
        self._editor, self._waveform = editor, waveform
        self._marked: Timeline | None = None
        self._soon = QTimer(self, singleShot=True, interval=300)
        self._soon.timeout.connect(self._show_heard)
        editor.opened.connect(self._load)
        editor.changed.connect(self._show_marks)
        editor.context.player.heard.connect(lambda: self._soon.isActive() or self._soon.start())
        waveform.clicked.connect(lambda: editor.view.setFocus())

    def _load(self) -> None:
        work, context = self._editor.work, self._editor.context
        self._show_heard()
        if work:
            seconds = work.session.position.seconds

            def loaded(sound: Sound) -> None:
                context.player.load(sound, seconds)
                self._marked = None
                self._show_marks()
                self._show_heard()

            context.background.run(_read, context.workspace, work.dictation, done=loaded, owner=work)

    def _show_heard(self) -> None:
        self._waveform.set_heard(self._editor.work.document.state.heard if self._editor.work else [])

    def _show_marks(self) -> None:
        if not self._editor.work or self._editor.work.document.timeline is self._marked:
            return
        document = self._editor.work.document
        self._marked = timeline = document.timeline
        marked = (timeline[index] for index in np.flatnonzero(timeline.marked).tolist())
        risks = [(passage.start, passage.end) for passage in marked if passage.must_check]
        self._waveform.set_marks(risks, [(gap.start, gap.end) for gap in document.draft.gaps])
        self._waveform.set_drafted(None if document.state.complete else document.draft.duration)


def _read(workspace: Workspace, dictation: Dictation) -> Sound:
    from engine.audio.reading import Recording

    return Sound(
        Recording(workspace.dictations.audio(dictation.id), dictation.name, accept_cut=True).samples()
    )
