"""Ties the text to the sound: loading it, the word being played, and the cursor that follows."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QObject, QPoint, QTimer
from PySide6.QtGui import QKeyEvent, QTextCursor

from engine.audio.playback import Sound
from engine.audio.recording import Recording
from engine.document.punctuation import is_at_rest
from engine.document.revision import REACH
from engine.document.timeline import Timeline
from engine.workspace.records import Dictation, NoAudio
from engine.workspace.store import Workspace
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.painting import Look, Mark
from gui.playback.waveform import Waveform

# The recognizer times a word a little after it begins.
LEAD_SECONDS = 0.2

# Typing counts as done after this pause. Playback then goes on from this far before the next word.
REST_MILLISECONDS = 1000
RUN_UP_SECONDS = 1.0
# For this much sound after that, typing that goes on after all still lands where it stopped.
AFTERTHOUGHT_SECONDS = 5.0

_RESUMING, _NO_AUDIO = "editor.resume", "editor.no_audio"


class SoundLink(QObject):
    """Loads the open dictation's sound, and keeps the waveform's marks up to date."""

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
        dictation, context = self._editor.dictation, self._editor.context
        self._show_heard()
        context.notices.dismiss(_NO_AUDIO)
        if dictation and not dictation.record.has_audio:
            context.player.load(None)
            context.notices.info(str(NoAudio()), key=_NO_AUDIO)
        elif dictation:
            seconds = dictation.session.position.seconds

            def loaded(sound: Sound) -> None:
                context.player.load(sound, seconds)
                self._marked = None
                self._show_marks()
                self._show_heard()

            context.background.run(_read, context.workspace, dictation.record, done=loaded, owner=dictation)

    def _show_heard(self) -> None:
        self._waveform.set_heard(
            self._editor.dictation.document.state.heard if self._editor.dictation else []
        )

    def _show_marks(self) -> None:
        if not self._editor.dictation or self._editor.dictation.document.timeline is self._marked:
            return
        document = self._editor.dictation.document
        self._marked = timeline = document.timeline
        marked = (timeline[index] for index in np.flatnonzero(timeline.marked).tolist())
        risks = [(passage.start, passage.end) for passage in marked if passage.loud]
        self._waveform.set_marks(risks, [(gap.start, gap.end) for gap in document.draft.gaps])
        self._waveform.set_drafted(None if document.state.complete else document.draft.duration)


def _read(workspace: Workspace, dictation: Dictation) -> Sound:
    return Sound(
        Recording(workspace.dictations.audio(dictation.id), dictation.name, accept_cut=True).samples()
    )


class Following(QObject):
    """Marks the word being played, moves the cursor with it, and notes what has been heard."""

    def __init__(self, editor: EditorContext) -> None:
        super().__init__(editor)
        self._editor, self._view, self._player = editor, editor.view, editor.context.player
        self.played: tuple[int, int] | None = None
        self._joined = editor.action(
            "follow",
            "Cursor follows the a&udio",
            "Ctrl+J",
            self._join,
            "Playback",
            checkable=True,
            icon="headset",
        )
        self._joined.setIconText("Follow")
        editor.action("play_here", "Play from the &cursor", "Ctrl+Shift+J", self._play_here, "Playback")
        self._resuming = editor.action(
            "resume",
            "Play on after a co&rrection",
            "Ctrl+Shift+F9",
            lambda _dictation, on: editor.context.settings.set(_RESUMING, on),
            "Playback",
            checkable=True,
            checked=editor.context.settings.get(_RESUMING, True),
        )
        self._follows = True  # Unless the person has turned it off, as against moving the cursor.
        self.rejoining = False
        self._typing_stopped: tuple[QTextCursor, float] | None = None  # Where, and at what time in the sound.
        self.rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self.rest.timeout.connect(self._typing_done)
        self._view.typed.connect(lambda *_: self.rest.start())
        self._view.key_handlers.insert(0, self._type_on)
        editor.word_typed.connect(self._typing_done)
        editor.corrected.connect(self._move_on)
        editor.page_shown.connect(self._stand_by)
        editor.painter.layers.append(self._marks)
        editor.opened.connect(self._begin)
        editor.page_shown.connect(self._locate)
        editor.changed.connect(self._locate)
        self._view.taken_over.connect(self._leave)
        self._view.clicked.connect(self._play_clicked)
        self._player.moved.connect(self._moved)
        self._player.heard.connect(self._heard)

    def _begin(self) -> None:
        self._follows = True
        self._joined.setChecked(self._editor.dictation is not None)

    def _leave(self) -> None:
        self._joined.setChecked(False)
        self._stand_by()

    def _stand_by(self) -> None:
        self.rejoining, self._typing_stopped = False, None
        self.rest.stop()

    def _typing_done(self) -> None:
        dictation, cursor = self._editor.dictation, self._view.selection[1]
        if not dictation or self._editor.verbatim or not self._view.hasFocus():
            return
        document = dictation.document
        if is_at_rest(document.text, cursor, dictation.usual_case.known):
            index = document.passage_near(cursor, cursor)
            over_a_mark = document.timeline.marked[index] and dictation.truth_builder.truth.edited[index]
            if (time := self._move_on(bool(over_a_mark))) is not None:
                self._typing_stopped = self._view.textCursor(), time

    def _move_on(self, settled: bool) -> float | None:
        """Plays on if a word was `settled`, or if the sound ran on during the correction. Gives the place."""
        page, cursor = self._editor.page, self._view.selection[1]
        ahead = (
            spot for spot in page.spots(cursor, cursor + REACH) if spot.end > cursor and spot.passage.words
        )
        if not (self._resuming.isChecked() and (following := next(ahead, None))):
            return None
        time = following.passage.start
        if settled or (self._follows and self._player.playing):
            self._player.play(min(time - RUN_UP_SECONDS, (page.time_at(cursor) or time) - LEAD_SECONDS))
        self.rejoining = self._follows
        return time

    def _type_on(self, event: QKeyEvent) -> bool:
        if self._typing_stopped and (event.text().isalnum() or event.text() == " "):
            cursor, time = self._typing_stopped
            if self._player.position < time + AFTERTHOUGHT_SECONDS:
                self._view.setTextCursor(cursor)
        return False

    def _marks(self, start: int, end: int) -> Iterator[Mark]:
        if self.played:
            yield Mark(*self.played, Look.PLAYING)

    def _locate(self) -> bool:
        page, earlier = self._view.page, self.played
        self.played = page.range_at(self._player.position) if page and self._player.sound else None
        if self.played != earlier:
            self._view.viewport().update()
        return self.played != earlier

    def _moved(self) -> None:
        restoring = (
            self._editor.dictation
            and self._player.position == self._editor.dictation.session.position.seconds
        )
        moved = self._locate()
        if (
            self.rejoining
            and self._player.playing
            and self.played
            and self.played[0] >= self._view.selection[1]
        ):
            self.rejoining, moved = False, True
            self._joined.setChecked(True)
        if moved and self._joined.isChecked() and (self._player.playing or not restoring):
            self._bring_cursor()

    def _bring_cursor(self) -> None:
        if self.played:
            self._view.select(self.played[0])
            if (
                self._view.cursorRect().bottom()
                > self._view.viewport().height() - 2 * self._view.fontMetrics().height()
            ):
                self._view.centerCursor()  # Keeps the words that are about to be played in sight.

    def _heard(self, start: float, end: float) -> None:
        if self._editor.dictation and self._editor.dictation.document.hear(start, end):
            self._editor.note_change()

    def _join(self, dictation: OpenDictation, joined: bool) -> None:
        self._follows = joined
        self._stand_by()
        if joined:
            self._bring_cursor()

    def _play_here(self, dictation: OpenDictation) -> None:
        self._play_from(self._view.selection[0])
        self._stand_by()
        self._follows = True
        self._joined.setChecked(True)

    def _play_clicked(self, point: QPoint) -> None:
        if self._editor.dictation is None:
            return
        position = self._view.position_at(point)
        gap = next((mark for mark in self._editor.painter.marks_at(point) if mark.look is Look.GAP), None)
        near = self._editor.painter.boxes(
            max(0, position - 1), min(position + 1, len(self._view.mirror.text))
        )
        if gap and gap.time is not None:
            self._player.play(gap.time - LEAD_SECONDS)
        elif any(box.contains(point) for box in near):
            self._play_from(position)

    def _play_from(self, position: int) -> None:
        if (time := self._editor.page.time_at(position)) is not None:
            self._player.play(time - LEAD_SECONDS)
