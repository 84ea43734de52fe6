"""The Edit menu's standard entries, and the size of the text."""

from functools import partial

from PySide6.QtGui import QFont

from gui.editor.desk import Desk

DEFAULT_POINTS, SMALLEST_POINTS, LARGEST_POINTS = 12, 8, 36
_SIZE = "editor.text_size"


def add_basics(desk: Desk) -> None:
    view = desk.view
    for name, text, key, slot in (
        ("undo", "&Undo", "Ctrl+Z", view.step_back),
        ("redo", "&Redo", "Ctrl+Y", partial(view.step_back, True)),
        ("cut", "Cu&t", "Ctrl+X", partial(view.to_clipboard, True)),
        ("copy", "&Copy", "Ctrl+C", view.to_clipboard),
        ("paste", "&Paste", "Ctrl+V", view.paste),
        ("select_all", "Select &all", "Ctrl+A", view.selectAll),
    ):
        desk.action(name, text, key, lambda _work, slot=slot: slot(), "Edit", native=True)
    for name, text, keys, step in (
        ("larger", "&Larger text", ("Ctrl+=", "Ctrl++"), 1),
        ("smaller", "&Smaller text", "Ctrl+-", -1),
        ("normal", "&Normal text", "Ctrl+0", 0),
    ):
        desk.action(name, text, keys, lambda _work, step=step: _resize(desk, step), "View")
    _apply(desk, desk.context.settings.get(_SIZE, DEFAULT_POINTS))


def _resize(desk: Desk, step: int) -> None:
    _apply(desk, desk.view.font().pointSize() + step if step else DEFAULT_POINTS)
    desk.context.settings.set(_SIZE, desk.view.font().pointSize())
    desk.view.ensureCursorVisible()


def _apply(desk: Desk, points: int) -> None:
    font = QFont(desk.view.font())
    font.setPointSize(min(LARGEST_POINTS, max(SMALLEST_POINTS, points)))
    desk.view.setFont(font)
