"""Two models' drafts beside the truth, with the sound."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QShortcut,
    QTextCharFormat,
    QTextCursor,
    QTextLength,
    QTextTableFormat,
)
from PySide6.QtWidgets import QComboBox, QGridLayout, QPushButton, QTextEdit

from engine.audio.playback import Sound
from engine.audio.recording import Recording
from engine.draft import clock
from engine.errors import EarmarkError
from engine.evaluation.comparison.jobs import read_drafts
from engine.evaluation.comparison.outcome import AlignedDrafts
from engine.workspace.evaluations import EvalItem
from engine.workspace.log import Action
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.notices import LostJob
from gui.common.theme import Theme
from gui.common.widgets import label
from gui.playback.controls import SKIP_SECONDS
from gui.sound.outlet import Rerouted
from gui.sound.output import NoSound
from gui.sound.player import Player

_LEAD_IN = 0.15  # A word's first frame comes a little after its first sound.
_HINT = (
    "Wrong and +extra words are underlined, missing ones struck out. Click a word to hear it. "
    "Up and Down choose a line, N the next with an error, and Enter plays it."
)


class SideBySide(QTextEdit):
    """The truth and the drafts in aligned columns, with their errors marked."""

    chosen = Signal(float)

    def __init__(self, theme: Theme) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName("The truth and two drafts")
        self._theme = theme
        self.reading = AlignedDrafts([], [], [])
        self._places: list[int] = []  # In the text, of every word in turn,
        self._starts: list[float] = []  # and in the sound.
        self._truth: list[tuple[float, int, int, int]] = []  # Start, first and last place, line.
        self._line = 0

    def present(self, reading: AlignedDrafts) -> None:
        self.reading, self._places, self._starts, self._truth = reading, [], [], []
        self.clear()
        looks = {mark: self._look(mark) for mark in ("", "wrong", "extra", "missing")}
        columns, shape, cursor = 1 + len(reading.models), QTextTableFormat(), self.textCursor()
        shape.setBorder(0)
        shape.setCellPadding(5)
        shape.setColumnWidthConstraints(
            [QTextLength(QTextLength.Type.PercentageLength, 100 / columns)] * columns
        )
        cursor.beginEditBlock()
        table = cursor.insertTable(len(reading.lines), columns, shape)
        for row, line in enumerate(reading.lines):
            for column, tokens in enumerate(line):
                cell = table.cellAt(row, column).firstCursorPosition()
                for token in tokens:
                    self._places.append(cell.position())
                    self._starts.append(token.start)
                    cell.insertText("+" * (token.mark == "extra") + token.text, looks[token.mark])
                    if not column:
                        self._truth.append((token.start, self._places[-1], cell.position(), row))
                    cell.insertText(" ", looks[""])
        cursor.endEditBlock()
        self._go_to(self._line)

    def follow(self, seconds: float) -> None:
        if self._truth:
            self._mark(self._truth[max(0, bisect_right(self._truth, (seconds + _LEAD_IN, 1 << 60)) - 1)])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._places and not self.textCursor().hasSelection():
            self.chosen.emit(
                self._starts[max(0, bisect_right(self._places, self.textCursor().position()) - 1)]
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        lines, key = self.reading.lines, event.key()
        if lines and key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._go_to(self._line + (1 if key == Qt.Key.Key_Down else -1))
        elif lines and key == Qt.Key.Key_N:
            wrong = [
                at for at, line in enumerate(lines) if any(token.mark for side in line for token in side)
            ]
            self._go_to(min(wrong, key=lambda at: (at <= self._line, at), default=self._line))
        elif lines and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit(lines[self._line][0][0].start)
        else:
            super().keyPressEvent(event)

    def _go_to(self, line: int) -> None:
        line = min(max(line, 0), len(self.reading.lines) - 1)
        words = [word for word in self._truth if word[3] == line]
        self._mark((0.0, words[0][1], words[-1][2], line))

    def _mark(self, span: tuple[float, int, int, int]) -> None:
        _, first, last, self._line = span
        cursor, marked = self.textCursor(), QTextEdit.ExtraSelection()
        cursor.setPosition(last)
        self.setTextCursor(cursor)
        cursor.setPosition(first, QTextCursor.MoveMode.KeepAnchor)
        marked.cursor = cursor
        marked.format.setBackground(self._theme.color("playing_fill"))
        self.setExtraSelections([marked])

    def _look(self, mark: str) -> QTextCharFormat:
        look = QTextCharFormat()
        if mark:
            look.setBackground(self._theme.color("gap_fill" if mark == "missing" else "must_check_fill"))
            look.setFontStrikeOut(mark == "missing")
            look.setFontUnderline(mark != "missing")
        return look


class DraftReader(Dialog):
    """A dialog that plays a dictation beside two models' drafts of it."""

    def __init__(self, context: Context, item: EvalItem, models: Sequence[str], pair: Sequence[str]) -> None:
        super().__init__(context.window, f"Job {item.id} side by side", ok="Close", cancel=None)
        self._context, self._item, self._job = context, item, 0
        # Its own player, or the editor would count this listening as a review of its dictation.
        context.player.stop()
        self.player = Player(context.player.outlet.system, context.settings, self)
        self.player.outlet.agree_with(context.player.outlet)
        self.text, self.play_button = SideBySide(context.theme), QPushButton("Play", autoDefault=False)
        self.pickers, self.scores = [QComboBox(), QComboBox()], [label(role="muted"), label(role="muted")]
        heads = QGridLayout()
        heads.addWidget(label(f"Truth ({'verified' if item.verified else 'derived'})", "heading"), 0, 0)
        heads.addWidget(self.play_button, 1, 0, Qt.AlignmentFlag.AlignLeft)
        for column, (picker, score, name) in enumerate(zip(self.pickers, self.scores, pair, strict=True), 1):
            picker.setAccessibleName(f"Model {column}")
            picker.addItems(list(models))
            picker.setCurrentText(name)
            picker.currentIndexChanged.connect(self._read)
            heads.addWidget(picker, 0, column)
            heads.addWidget(score, 1, column)
        for column in range(3):
            heads.setColumnStretch(column, 1)
        self.body.addLayout(heads)
        self.body.addWidget(self.text, 1)
        self.body.addWidget(label(_HINT, "muted", wrap=True))
        self.resize(context.window.size() * 0.9)
        self.text.setFocus()
        context.background.run(lambda: context.workspace.log.add(Action.READ, item.id, detail="side by side"))
        self._connect_sound()
        self._read()

    def done(self, result: int) -> None:
        self._context.engine.cancel(self._job)
        self.player.load(None)
        self.player.outlet.close()
        super().done(result)

    def _connect_sound(self) -> None:
        context, player, item = self._context, self.player, self._item
        step = context.settings.get("playback.skip", SKIP_SECONDS)
        keys: dict[str, Callable[[], None]] = {
            "playback.toggle": player.toggle,
            "playback.back": lambda: player.skip(-step),
            "playback.forward": lambda: player.skip(step),
        }
        for action, slot in keys.items():
            shortcut = QShortcut(self)
            shortcut.setKeys(context.actions[action].shortcuts())
            shortcut.activated.connect(slot)
        self.play_button.clicked.connect(player.toggle)
        self.text.chosen.connect(lambda start: player.play(start - _LEAD_IN))
        player.moved.connect(self._moved)
        player.playing_changed.connect(lambda: self._moved(player.position))
        # Queued, so that the outlet has closed before the question is asked.
        player.failed.connect(self._explain_silence, Qt.ConnectionType.QueuedConnection)

        def sound() -> Sound:
            return Sound(
                Recording(context.workspace.dictations.audio(item.id), item.name, accept_cut=True).samples()
            )

        context.background.run(sound, done=player.load, failed=self.complain, owner=self)

    def _explain_silence(self, problem: NoSound) -> None:
        self.complain(problem)
        output = problem.now if isinstance(problem, Rerouted) else None
        if output and confirm(self, str(problem), "Play there"):
            self.complain("")
            self.player.outlet.agree(output)
            self.player.play()

    def _moved(self, seconds: float) -> None:
        self.play_button.setText(f"{'Pause' if self.player.playing else 'Play'}  {clock(seconds)}")
        if self.player.playing:
            self.text.follow(seconds)

    def _read(self) -> None:
        engine, names = self._context.engine, [picker.currentText() for picker in self.pickers]
        engine.cancel(self._job)
        for score in self.scores:
            score.setText("Drafting…")
        location = self._context.workspace.location
        self._job = engine.submit(
            read_drafts,
            *(location, self._item, names),
            done=self._show,
            failed=self._failed,
            owner=self,
            name=f"Drafting job {self._item.id} side by side",
            again=self._read,
        )

    def _failed(self, error: EarmarkError) -> None:
        self.complain(error)
        for score in self.scores:
            score.clear()
        if isinstance(error, LostJob) and confirm(self, str(error), "Try again"):
            self.complain("")
            error.again()

    def _show(self, reading: AlignedDrafts) -> None:
        self.text.present(reading)
        for score, counts in zip(self.scores, reading.counts, strict=True):
            errors = f"{counts.substitutions} wrong, {counts.deletions} missing, {counts.insertions} extra"
            score.setText(f"{counts.accuracy:.1%}: {errors}")
