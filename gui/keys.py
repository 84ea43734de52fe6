"""Which keys an action may have."""

from PySide6.QtCore import QKeyCombination, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

Modifier = Qt.KeyboardModifier

_MOVES = ("Left", "Right", "Home", "End")
_EDITING = frozenset(
    [f"Ctrl+{key}" for key in ("A", "C", "V", "X", "Y", "Z", "Shift+Z", "Backspace", "Del", "Ins", *_MOVES)]
    + [f"Ctrl+Shift+{key}" for key in _MOVES]
    + ["Alt+Backspace"]
)
_SYSTEM = frozenset({"Alt+F4", "Alt+Tab", "Alt+Space", "Shift+F10"})
_NOT_KEYS = {0, *(Qt.Key[f"Key_{name}"] for name in ("Control", "Shift", "Alt", "AltGr", "Meta", "unknown"))}
_MEDIA = frozenset(key for key in Qt.Key if key.name.startswith(("Key_Media", "Key_Audio", "Key_Pause")))


def portable(key: str | QKeySequence) -> str:
    """One spelling for each key, the same on every system."""
    return QKeySequence(key).toString(QKeySequence.SequenceFormat.PortableText)


def readable(key: str) -> str:
    """The key as this system writes it."""
    return QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)


def pressed_key(event: QKeyEvent) -> str:
    """The key of this event, or "" for a modifier by itself."""
    if event.key() in _NOT_KEYS:
        return ""
    held = event.modifiers() & ~(Modifier.KeypadModifier | Modifier.GroupSwitchModifier)
    if Qt.Key.Key_Space < event.key() < Qt.Key.Key_Escape and not chr(event.key()).isalpha():
        held &= ~Modifier.ShiftModifier  # Shift is already part of a sign such as "(".
    return portable(QKeySequence(QKeyCombination(held, Qt.Key(event.key()))))


def objection(key: str) -> str | None:
    """Why no action may have this key, if there is a reason."""
    sequence = QKeySequence(key)
    if sequence.count() != 1 or not portable(key):
        return f"“{key}” is not a key."
    pressed = sequence[0]  # type: ignore[index]
    held, code = pressed.keyboardModifiers(), pressed.key()
    if portable(key) in _SYSTEM:
        return f"{readable(key)} belongs to the system."
    if Qt.Key.Key_F1 <= code <= Qt.Key.Key_F35 or code in _MEDIA:
        return None
    control, alt = (
        bool(held & (Modifier.ControlModifier | Modifier.MetaModifier)),
        held & Modifier.AltModifier,
    )
    if portable(key) in _EDITING or not (control or alt):
        return f"{readable(key)} is needed for typing and editing."
    if alt and code < Qt.Key.Key_Escape:  # Every key that types a character comes before Escape.
        return f"{readable(key)} opens a menu or types a character on some keyboards."
    return None
