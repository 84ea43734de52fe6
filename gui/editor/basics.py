"""The Edit menu's standard entries, emphasis, and the size of the text."""

from functools import partial

from PySide6.QtGui import QFont

from engine.document.emphasis import toggle, toggled_for_typing, word_around
from engine.text.emphasis import Emphasis
from gui.editor.context import EditorContext, OpenDictation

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
    editor.context.actions.separator("Edit")
    for flag in (Emphasis.BOLD, Emphasis.ITALIC, Emphasis.UNDERLINE):
        name = str(flag.name).capitalize()
        editor.action(
            name.lower(), name, f"Ctrl+{name[0]}", partial(_emphasize, editor, flag), "Edit", changes=True
        )
    for name, text, keys, step in (
        ("larger", "&Larger text", ("Ctrl+=", "Ctrl++"), 1),
        ("smaller", "&Smaller text", "Ctrl+-", -1),
        ("normal", "&Normal text", "Ctrl+0", 0),
    ):
        editor.action(name, text, keys, lambda _dictation, step=step: _resize(editor, step), "View")
    _apply(editor, editor.context.settings.get(_SIZE, DEFAULT_POINTS))


def _emphasize(editor: EditorContext, flag: Emphasis, dictation: OpenDictation) -> None:
    """The selection, else the word that the cursor is inside, else what is typed next."""
    view, document, name = editor.view, dictation.document, str(flag.name).capitalize()
    start, end = view.selection
    if editor.verbatim:
        editor.context.notices.status(
            f"{name} belongs to the report. {editor.key('verbatim')} goes back to it."
        )
    elif span := (start, end) if start < end else word_around(document.text, start):
        view.typed_to = None
        toggle(document, *span, flag)
    else:
        view.next_emphasis, on = toggled_for_typing(document, start, view.next_emphasis, flag)
        editor.context.notices.status(f"{name} is {'on' if on else 'off'} for what you type next.")
    view.taken_over.emit()


def _resize(editor: EditorContext, step: int) -> None:
    _apply(editor, editor.view.font().pointSize() + step if step else DEFAULT_POINTS)
    editor.context.settings.set(_SIZE, editor.view.font().pointSize())
    editor.view.ensureCursorVisible()


def _apply(editor: EditorContext, points: int) -> None:
    font = QFont(editor.view.font())
    font.setPointSize(min(LARGEST_POINTS, max(SMALLEST_POINTS, points)))
    editor.view.set_text_font(font)
