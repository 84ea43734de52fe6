"""The Edit menu's standard entries, and the size of the text."""

from functools import partial

from PySide6.QtGui import QFont

from gui.editor.context import EditorContext

DEFAULT_POINTS, SMALLEST_POINTS, LARGEST_POINTS = 12, 8, 36
_SIZE = "editor.text_size"


def add_basics(editor: EditorContext) -> None:
    view = editor.view
    for name, text, key, slot in (
        ("undo", "&Undo", "Ctrl+Z", view.step_back),
        ("redo", "&Redo", "Ctrl+Y", partial(view.step_back, True)),
        ("cut", "Cu&t", "Ctrl+X", partial(view.to_clipboard, True)),
        ("copy", "&Copy", "Ctrl+C", view.to_clipboard),
        ("paste", "&Paste", "Ctrl+V", view.paste),
        ("select_all", "Select &all", "Ctrl+A", view.selectAll),
    ):
        editor.action(name, text, key, lambda _dictation, slot=slot: slot(), "Edit", native=True)
    for name, text, keys, step in (
        ("larger", "&Larger text", ("Ctrl+=", "Ctrl++"), 1),
        ("smaller", "&Smaller text", "Ctrl+-", -1),
        ("normal", "&Normal text", "Ctrl+0", 0),
    ):
        editor.action(name, text, keys, lambda _dictation, step=step: _resize(editor, step), "View")
    _apply(editor, editor.context.settings.get(_SIZE, DEFAULT_POINTS))


def _resize(editor: EditorContext, step: int) -> None:
    _apply(editor, editor.view.font().pointSize() + step if step else DEFAULT_POINTS)
    editor.context.settings.set(_SIZE, editor.view.font().pointSize())
    editor.view.ensureCursorVisible()


def _apply(editor: EditorContext, points: int) -> None:
    font = QFont(editor.view.font())
    font.setPointSize(min(LARGEST_POINTS, max(SMALLEST_POINTS, points)))
    editor.view.setFont(font)
