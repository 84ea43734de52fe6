"""Each action is registered once. Menus, toolbars, keys and the key sheet all come from that."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from PySide6.QtCore import QEvent, QKeyCombination, QObject, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QSizePolicy, QToolBar, QToolButton, QWidget

from engine.errors import EarmarkError
from engine.preferences import Preferences
from gui.common.theme import Theme

Modifier = Qt.KeyboardModifier

_MOVES = ("Left", "Right", "Home", "End")
_EDITING = frozenset(
    [f"Ctrl+{key}" for key in ("A", "C", "V", "X", "Y", "Z", "Shift+Z", "Backspace", "Del", "Ins", *_MOVES)]
    + [f"Ctrl+Shift+{key}" for key in _MOVES]
    + ["Alt+Backspace"]
)
_SYSTEM = frozenset({"Alt+F4", "Alt+Tab", "Alt+Space", "Shift+F10"})
# On a Mac, Qt's Ctrl is Command and its Meta is Control. The system has these keys, so others stand in.
_MAC_KEYS = {
    "Ctrl+Space": "Meta+Shift+Space",  # Spotlight
    "Ctrl+H": "Meta+Shift+H",  # Hide
    "Ctrl+M": "Meta+Shift+M",  # Minimize
    "Ctrl+Shift+Q": "Meta+Shift+Q",  # Log Out
    "Ctrl+?": "Meta+?",  # Help
    "Ctrl+Tab": "Meta+Tab",  # The next application
    "Ctrl+Shift+Tab": "Meta+Shift+Tab",
    "Alt+Left": "Meta+Alt+Left",  # A word back
    "Alt+Right": "Meta+Alt+Right",
}
_NOT_KEYS = {0, *(Qt.Key[f"Key_{name}"] for name in ("Control", "Shift", "Alt", "AltGr", "Meta", "unknown"))}
_MEDIA = frozenset(key for key in Qt.Key if key.name.startswith(("Key_Media", "Key_Audio", "Key_Pause")))

MENUS = ("File", "Edit", "Text", "View", "Playback", "Review", "Worklist", "Models", "Settings", "Help")
STRETCH = "<->"


def portable(key: str | QKeySequence) -> str:
    """One spelling for each key, the same on every system."""
    return QKeySequence(key).toString(QKeySequence.SequenceFormat.PortableText)


def on_this_system(key: str) -> str:
    """A default key, or the one that stands in for it here."""
    return _MAC_KEYS.get(portable(key), portable(key)) if sys.platform == "darwin" else portable(key)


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
    if portable(key) in _SYSTEM or on_this_system(key) != portable(key):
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


@dataclass
class ActionEntry:
    """A registered action, with its place in the menus and its keys."""

    id: str
    text: str
    menu: str
    screen: str | None
    defaults: tuple[str, ...]
    native: bool
    action: QAction
    starts_group: bool
    keys: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.text.replace("&", "").removesuffix("…")

    def meets(self, other: "ActionEntry") -> bool:
        """Whether both can be live at once."""
        return other is not self and (self.screen == other.screen or None in (self.screen, other.screen))


class Actions(QObject):
    """All the window's actions, and the keys that the user has chosen for them."""

    keys_changed = Signal()
    added = Signal(object)

    def __init__(self, window: QWidget, settings: Preferences, theme: Theme) -> None:
        super().__init__(window)
        self.entries: dict[str, ActionEntry] = {}
        self._window, self._settings, self._theme = window, settings, theme
        self._screen: str | None = None
        self._new_groups: set[str] = set()
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._follow_focus)

    def __getitem__(self, id: str) -> QAction:
        return self.entries[id].action

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """On some desktops a field claims Ctrl+E and the like for Emacs-style editing. Actions win."""
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.ShortcutOverride:
            return False
        key = pressed_key(event)
        return any(
            key in each.keys and self._live(each) and not each.native for each in self.entries.values()
        )

    def add(
        self,
        id: str,
        text: str,
        keys: str | tuple[str, ...],
        slot: Callable[..., object],
        *,
        menu: str,
        screen: str | None = None,
        icon: str = "",
        checkable: bool = False,
        checked: bool = False,
        native: bool = False,
    ) -> QAction:
        """With a `screen`, it is live only there. A `native` key is listed, but its widget handles it."""
        defaults = tuple(map(on_this_system, (keys,) if isinstance(keys, str) else keys))
        action = QAction(text, self)
        entry = ActionEntry(id, text, menu, screen, defaults, native, action, menu in self._new_groups)
        self._check_defaults(entry)
        self._new_groups.discard(menu)
        self.entries[id] = entry
        action.setIconText(entry.name)
        if icon:
            action.setIcon(self._theme.icon(icon))
        if checkable:
            action.setCheckable(True)
            action.setChecked(checked)
            action.setIconVisibleInMenu(False)
            action.triggered.connect(lambda on: slot(on))
        else:
            action.triggered.connect(lambda: slot())
        action.setVisible(self._live(entry))
        self._window.addAction(action)
        self._bind()
        self.added.emit(entry)
        return action

    def separator(self, menu: str) -> None:
        """The next action in `menu` starts a new group."""
        self._new_groups.add(menu)

    def in_menu(self, menu: str) -> list[ActionEntry]:
        """In one order, whichever screen was built first: the window's own, the screens', then Quit."""

        def rank(entry: ActionEntry) -> tuple[bool, str]:
            part = entry.id.partition(".")[0]
            return entry.id == "app.quit", "" if part in ("app", "playback") else part

        return sorted((entry for entry in self.entries.values() if entry.menu == menu), key=rank)

    def key_text(self, id: str) -> str:
        return next(map(readable, self.entries[id].keys), "")

    def enter_screen(self, screen: str) -> None:
        self._screen = screen
        for entry in self.entries.values():
            entry.action.setVisible(self._live(entry))

    def holders(self, id: str, key: str) -> list[ActionEntry]:
        """The actions that would lose `key` if action `id` took it."""
        entry, key = self.entries[id], portable(key)
        return [other for other in self.entries.values() if other.meets(entry) and key in other.keys]

    def remap(self, id: str, key: str | None) -> None:
        """Gives the action this key alone, or with None its default keys, taking them from any holder."""
        entry, chosen = self.entries[id], self._chosen()
        if key is not None and (reason := objection(key)):
            raise EarmarkError(reason)
        wanted = entry.defaults if key is None else (portable(key),)
        holders = [holder for each in wanted for holder in self.holders(id, each)]
        if fixed := next((other for other in (entry, *holders) if other.native), None):
            raise EarmarkError(f"The key for “{fixed.name}” cannot be changed.")
        for stale in (entry, *holders):
            chosen.pop(stale.id, None)
        self._store(chosen if key is None else chosen | {id: wanted[0]})

    def reset_keys(self) -> None:
        self._store({})

    def button(self, id: str, label: bool = True) -> QToolButton:
        button = QToolButton()
        button.setDefaultAction(self[id])
        button.setAccessibleName(self.entries[id].name)
        button.setToolButtonStyle(_button_style(label))
        button.setIconSize(_icon_size(label))
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return button

    def toolbar(self, *ids: str | None, labels: bool = True) -> QToolBar:
        """None is a separator, and `STRETCH` pushes the rest to the right."""
        bar = QToolBar()
        bar.setAccessibleName("Toolbar")
        bar.setToolButtonStyle(_button_style(labels))
        bar.setIconSize(_icon_size(labels))
        for id in ids:
            if id is None:
                bar.addSeparator()
            elif id == STRETCH:
                space = QWidget()
                space.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
                bar.addWidget(space)
            else:
                bar.addAction(self[id])
        return bar

    def _follow_focus(self, _left: QWidget | None, focused: QWidget | None) -> None:
        """A dialog hides the window's keys, so it is given those of playback, unless it asks for a key."""
        window = focused.window() if focused else None
        if isinstance(focused, QLineEdit) and window is self._window:
            focused.installEventFilter(self)
        if isinstance(window, QDialog) and not getattr(window, "catches_keys", False):
            window.addActions([each.action for each in self.in_menu("Playback") if each.screen is None])

    def _live(self, entry: ActionEntry) -> bool:
        return self._screen is None or entry.screen in (None, self._screen)

    def _check_defaults(self, entry: ActionEntry) -> None:
        if entry.id in self.entries or entry.menu not in MENUS or not entry.defaults:
            raise ValueError(f"{entry.id} needs an id of its own, a key and one of the menus {MENUS}")
        for key in entry.defaults:
            if not entry.native and (reason := objection(key)):
                raise ValueError(f"{entry.id}: {reason}")
            for other in self.entries.values():
                if other.meets(entry) and key in other.defaults and not (entry.native and other.native):
                    raise ValueError(f"{entry.id}: {key} is the key of {other.id}")

    def _chosen(self) -> dict[str, str]:
        stored: dict[str, object] = self._settings.get("keys", {})
        return {
            id: portable(key) for id, key in stored.items() if isinstance(key, str) and not objection(key)
        }

    def _store(self, chosen: dict[str, str]) -> None:
        self._settings.set("keys", chosen)
        self._bind()
        self.keys_changed.emit()

    def _bind(self) -> None:
        """A key that the user chose wins over any default, also one that a later release adds."""
        chosen = self._chosen()
        remapped = [entry for entry in self.entries.values() if entry.id in chosen and not entry.native]
        for entry in self.entries.values():
            taken = {chosen[other.id] for other in remapped if other.meets(entry)}
            keys = tuple(key for key in entry.defaults if key not in taken)
            if entry.id in chosen and not entry.native:
                keys = (chosen[entry.id],)
            if keys != entry.keys:
                entry.keys = keys
                shown = self.key_text(entry.id)
                entry.action.setToolTip(f"{entry.name} ({shown})" if shown else entry.name)
                if entry.native:
                    entry.action.setText(f"{entry.text}\t{shown}")
                else:
                    entry.action.setShortcuts([QKeySequence(key) for key in keys])


def _icon_size(label: bool) -> QSize:
    return QSize(22 if label else 18, 18)  # The extra width keeps the label off the drawing.


def _button_style(label: bool) -> Qt.ToolButtonStyle:
    return Qt.ToolButtonStyle.ToolButtonTextBesideIcon if label else Qt.ToolButtonStyle.ToolButtonIconOnly
