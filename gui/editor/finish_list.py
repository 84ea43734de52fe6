"""The list that Finish shows, and the keys that clear it."""

import re

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from engine.document.document import Document
from engine.document.unresolved_items import Concern, UnresolvedItem
from engine.draft import clock
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.widgets import label
from gui.editor.doubts import CONTEXT_SECONDS

_KINDS = {
    Concern.PATIENT: "Job",
    Concern.UNPLAYED: "Audio",
    Concern.TYPED: "Typed",
    Concern.OPEN: "Open",
    Concern.LOUD: "Loud mark",
    Concern.QUIET: "Quiet mark",
}
_CONTEXT = 24  # Characters on either side.
_LONGEST_SHOWN = 40
_BREATH_MILLISECONDS = 300  # Between two marks that are played in a row.


class _Rows(QTreeWidget):
    play = Signal()
    tick = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.play.emit()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.tick.emit()
        else:
            super().keyPressEvent(event)


class FinishList(Dialog):
    """Enter always goes to the `chosen` item, as the last one heard may be wrong. `passed` were ticked."""

    def __init__(self, context: Context, document: Document, items: list[UnresolvedItem]) -> None:
        super().__init__(context.window, "Before you finish", ok="Go there")
        self.items, self.anyway = items, False
        self.passed: list[UnresolvedItem] = []
        self._context, self._document, self._open = context, document, list(range(len(items)))
        self._playing: int | None = None
        self.summary, self.reason = label(role="heading"), label(wrap=True)
        self.reason.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.places = self._list()
        keys = "Space plays the marks one after another. Delete ticks a point off as right. Enter goes to it."
        for widget in (self.summary, self.places, self.reason, label(keys, "muted", wrap=True)):
            self.body.addWidget(widget, widget is self.places)
        action = self.buttons.ButtonRole.ActionRole
        self.play_button = self.buttons.addButton("&Play", action)
        self.tick_button = self.buttons.addButton("It is &right", action)
        self.finish_button = self.buttons.addButton("&Finish anyway", action)
        self.finish_button.clicked.connect(self._finish)
        for signal in (self.play_button.clicked, self.places.play):
            signal.connect(self._toggle)
        for signal in (self.tick_button.clicked, self.places.tick):
            signal.connect(self._pass)
        self._breath = QTimer(self, singleShot=True, interval=_BREATH_MILLISECONDS)
        self._breath.timeout.connect(self._play_next)
        context.player.heard.connect(self._tick_heard)
        context.player.playing_changed.connect(self._played)
        self.places.itemDoubleClicked.connect(self.accept)
        self.places.currentItemChanged.connect(self._explain)
        self._select(0)
        self._count()
        self.places.setFocus()
        room, rows = context.window.size() * 0.9, self.places.sizeHintForRow(0) * max(4, len(items))
        self.resize(
            min(room.width(), 130 * self.fontMetrics().averageCharWidth() + 120),
            min(room.height(), rows + 230),
        )

    @property
    def chosen(self) -> UnresolvedItem:
        return self.items[self._row]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and event.modifiers() & Qt.KeyboardModifier.ControlModifier and not self._open:
            self._finish()
        else:
            super().keyPressEvent(event)

    def done(self, result: int) -> None:
        self._stop()
        super().done(result)

    @property
    def _row(self) -> int:
        return max(0, self.places.currentIndex().row())

    def _list(self) -> _Rows:
        rows = _Rows()
        rows.setRootIsDecorated(False)
        rows.setAlternatingRowColors(True)
        rows.setAccessibleName("Open points")
        rows.setHeaderLabels(["Kind", "Time", "Text", "Why"])
        for item in self.items:
            time = "" if item.time is None else clock(item.time)
            row = QTreeWidgetItem(
                rows, [_KINDS[item.concern], time, _excerpt(self._document.text, item), item.why]
            )
            if item.concern is not Concern.QUIET:
                for column in (0, 3):
                    row.setForeground(column, self._context.theme.color("error"))
        for column in range(2):
            rows.resizeColumnToContents(column)
            rows.setColumnWidth(column, rows.columnWidth(column) + 12)
        rows.header().setStretchLastSection(False)
        rows.header().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        rows.setColumnWidth(3, 46 * self.fontMetrics().averageCharWidth())
        return rows

    def _select(self, row: int) -> None:
        self.places.setCurrentIndex(self.places.model().index(row, 0))

    def _explain(self) -> None:
        self.reason.setText(self.chosen.why)

    def _count(self) -> None:
        left = len(self._open)
        quiet = sum(self.items[row].concern is Concern.QUIET for row in self._open)
        told = f"{left} {'point is' if left == 1 else 'points are'} still open"
        told += f", {quiet} of them quiet marks." if 1 < quiet < left else "."
        self.summary.setText(told if left else "Nothing is left open. Ctrl+Enter finishes.")
        if not left:
            self.finish_button.setText("&Finish")

    def _tick(self, row: int, how: str) -> None:
        self._open.remove(row)
        if shown := self.places.topLevelItem(row):
            shown.setText(0, f"✓ {how}")
            for column in range(self.places.columnCount()):
                shown.setForeground(column, self._context.theme.color("muted"))
        self._count()

    def _pass(self) -> None:
        self._stop()
        if (row := self._row) in self._open:
            self.passed.append(self.chosen)
            self._tick(row, "Right")
        self._select(min(self._open, key=lambda other: (other < row, other), default=row))
        self.places.setFocus()

    def _tick_heard(self) -> None:
        for row in self._open.copy():
            item = self.items[row]
            middle = ((item.time or 0.0) + (item.until or 0.0)) / 2
            if item.concern.settled_by_hearing and self._document.was_heard(middle):
                self._tick(row, "Heard")

    def _toggle(self) -> None:
        self.places.setFocus()
        if self._playing is None:
            self._play()
        else:
            self._stop()

    def _play(self) -> None:
        if (item := self.chosen).time is not None:
            player = self._context.player
            player.play_span(item.time - CONTEXT_SECONDS, (item.until or item.time + 1) + CONTEXT_SECONDS)
            if player.playing:
                self._playing = self._row
                self.play_button.setText("Sto&p")

    def _stop(self) -> None:
        self._playing = None
        self._breath.stop()
        self._context.player.stop()
        self.play_button.setText("&Play")

    def _played(self, playing: bool) -> None:
        if not playing and self._playing is not None:
            self._breath.start()

    def _play_next(self) -> None:
        """It stays at a point that hearing does not settle, and where the person has moved to."""
        row = self._playing
        self._stop()
        if row is not None and row == self._row and row not in self._open and self._open:
            self._select(min(self._open, key=lambda other: (other < row, other)))
            if self.chosen.concern.settled_by_hearing:
                self._play()

    def _finish(self) -> None:
        self.anyway = True
        self.accept()


def _excerpt(text: str, item: UnresolvedItem) -> str:
    """In brackets, between a few whole words."""
    if item.concern <= Concern.UNPLAYED:
        return ""
    first, last, own = item.start - _CONTEXT, item.end + _CONTEXT, text[item.start : item.end]
    before = re.sub(r"^\S*\s+", "…", text[first : item.start]) if first > 0 else text[: item.start]
    after = re.sub(r"\s+\S*$", "…", text[item.end : last]) if last < len(text) else text[item.end :]
    own = own if len(own) <= _LONGEST_SHOWN else f"{own[:_LONGEST_SHOWN]}…"
    return " ".join(f"{before}[{own}]{after}".split())
