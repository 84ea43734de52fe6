"""The bar under the text: playback buttons, the time, a scrubber and the speed."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSlider, QWidget

from engine.draft import clock
from gui.common.context import Context
from gui.common.widgets import label

_STEPS_PER_SECOND = 10


class Scrubber(QSlider):
    """A slider that goes straight to where it is clicked."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setSliderPosition(round(self.maximum() * event.position().x() / self.width()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)


class Transport(QWidget):
    """The player's buttons, time and speed, in a row."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setAccessibleName("Playback")
        self._player = player = context.player
        self.elapsed, self.length, self.speed = label(), label(role="muted"), label()
        self.elapsed.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.speed.setAlignment(Qt.AlignmentFlag.AlignCenter)
        _reserve(self.speed, "0.0×")
        self.scrubber = Scrubber(Qt.Orientation.Horizontal)
        self.scrubber.setAccessibleName("Position in the recording")
        self.scrubber.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scrubber.actionTriggered.connect(self._scrub)

        def button(name: str, text: bool = False) -> QWidget:
            made = context.actions.button(f"playback.{name}", text)
            if name == "toggle":
                made.setIconSize(QSize(27, 27))
            return made

        row = QHBoxLayout(self)
        row.setContentsMargins(4, 2, 4, 2)
        row.setSpacing(4)
        for group in (
            (button("back"), button("toggle"), button("forward")),
            (self.elapsed, self.scrubber, self.length),
            (button("slower"), self.speed, button("faster")),
            (button("skip", True), button("level", True), button("sound")),
        ):
            row.addSpacing(10 if row.count() else 0)
            for widget in group:
                row.addWidget(widget, 1 if widget is self.scrubber else 0)
        player.loaded.connect(self._show_recording)
        player.moved.connect(self._show_position)
        player.manner_changed.connect(self._show_speed)
        self._show_recording()
        self._show_speed()

    def _scrub(self) -> None:
        self._player.seek(self.scrubber.sliderPosition() / _STEPS_PER_SECOND)

    def _show_recording(self) -> None:
        self.scrubber.setEnabled(self._player.sound is not None)
        self.scrubber.setMaximum(int(self._player.duration * _STEPS_PER_SECOND))
        self.length.setText(clock(self._player.duration))
        _reserve(self.elapsed, self.length.text())
        self._show_position(self._player.position)

    def _show_position(self, seconds: float) -> None:
        self.elapsed.setText(clock(seconds))
        if not self.scrubber.isSliderDown():
            self.scrubber.setValue(int(seconds * _STEPS_PER_SECOND))

    def _show_speed(self) -> None:
        self.speed.setText(f"{self._player.speed:.1f}×")


def _reserve(figure: QLabel, widest: str) -> None:
    """A fixed size, so that changing digits never move the bar or lay the screen out again."""
    metrics = figure.fontMetrics()
    figure.setFixedSize(metrics.horizontalAdvance(widest) + 8, metrics.height())
