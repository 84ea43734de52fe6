"""Ties the text to the sound: the word being played, the cursor that follows it, and click to play."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QPoint

from gui.editor.desk import EditorContext
from gui.editor.painting import Look, Mark
from gui.editor.work import OpenDictation

# The recognizer hears a word a little after it begins.
LEAD_SECONDS = 0.2


class Following(QObject):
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
        editor.painter.layers.append(self._marks)
        editor.opened.connect(self._begin)
        editor.page_shown.connect(self._locate)
        editor.changed.connect(self._locate)
        self._view.taken_over.connect(lambda: self._joined.setChecked(False))
        self._view.clicked.connect(self._play_clicked)
        self._player.moved.connect(self._moved)
        self._player.heard.connect(self._heard)

    def _begin(self) -> None:
        self._joined.setChecked(self._editor.work is not None)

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
        restoring = self._editor.work and self._player.position == self._editor.work.session.position.seconds
        if self._locate() and self._joined.isChecked() and (self._player.playing or not restoring):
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
        if self._editor.work and self._editor.work.document.hear(start, end):
            self._editor.note_change()

    def _join(self, work: OpenDictation, joined: bool) -> None:
        if joined:
            self._bring_cursor()

    def _play_here(self, work: OpenDictation) -> None:
        self._play_from(self._view.selection[0])
        self._joined.setChecked(True)

    def _play_clicked(self, point: QPoint) -> None:
        if self._editor.work is None:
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
