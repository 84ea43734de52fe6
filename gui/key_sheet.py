"""Every action with its key, and the place to change one."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from engine.errors import EarmarkError
from gui.common.actions import MENUS, ActionEntry, Actions, objection, pressed_key, readable
from gui.common.dialogs import Dialog, confirm
from gui.common.tables import ROW_KEYS
from gui.common.widgets import label
from gui.screens import SCREENS

_ID = Qt.ItemDataRole.UserRole


class KeyCatcher(Dialog):
    """Waits for one key that an action may have."""

    catches_keys = True

    def __init__(self, parent: QWidget, entry: ActionEntry) -> None:
        super().__init__(parent, "Change a key", ok="Cancel", cancel=None)
        self.key = ""
        self.body.addWidget(label(f"Press the new key for “{entry.name}”, or Esc to leave it.", wrap=True))
        self.ok_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = pressed_key(event)
        if key == "Esc":
            self.reject()
        elif key and (reason := objection(key)):
            self.complain(reason)
        elif key:
            self.key = key
            self.accept()


class KeySheet(Dialog):
    """The searchable list of actions and their keys."""

    def __init__(self, parent: QWidget, actions: Actions) -> None:
        super().__init__(parent, "Keys", ok="Close", cancel=None)
        self._actions = actions
        self.search = QLineEdit(placeholderText="Search by action or key", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the keys")
        self.search.textChanged.connect(self._filter)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setItemsExpandable(False)
        self.table.setAccessibleName("Keys")
        self.table.setHeaderLabels(["Action", "Key", "Where"])
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.itemDoubleClicked.connect(self._change)
        self.body.addWidget(self.search)
        self.body.addWidget(self.table, 1)
        for text, slot in (
            ("&Change…", self._change),
            ("&Reset", self._reset),
            ("Reset &all", self._reset_all),
        ):
            button = self.buttons.addButton(text, QDialogButtonBox.ButtonRole.ResetRole)
            button.clicked.connect(slot)
        self.rows: dict[str, QTreeWidgetItem] = {}
        self._fill()
        self.search.setFocus()
        self.resize(720, min(680, self.screen().availableSize().height() - 90))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows and Enter work on the list while the search field keeps the focus."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._change()
        elif self.search.hasFocus() and event.key() in ROW_KEYS:
            self.table.keyPressEvent(QKeyEvent(QEvent.Type.KeyPress, event.key(), event.modifiers()))
        else:
            super().keyPressEvent(event)

    def _fill(self) -> None:
        bold = self.table.font()
        bold.setBold(True)
        for menu in MENUS:
            group = QTreeWidgetItem(self.table, [menu])
            group.setFont(0, bold)
            group.setFlags(Qt.ItemFlag.ItemIsEnabled)
            for entry in self._actions.in_menu(menu):
                where = SCREENS[entry.screen].title if entry.screen in SCREENS else "Everywhere"
                self.rows[entry.id] = QTreeWidgetItem(group, [entry.name, "", where])
                self.rows[entry.id].setData(0, _ID, entry.id)
        self.table.expandAll()
        self._show_keys()
        self._filter()

    def _show_keys(self) -> None:
        for id, row in self.rows.items():
            entry = self._actions.entries[id]
            changed = " (changed)" * (entry.keys != entry.defaults)
            row.setText(1, (" or ".join(map(readable, entry.keys)) or "No key") + changed)

    def _filter(self) -> None:
        words, found = self.search.text().lower().split(), []
        for id, row in self.rows.items():
            text = " ".join([self._actions.entries[id].menu, *map(row.text, range(3))]).lower()
            row.setHidden(not all(word in text for word in words))
            found += [row] * (not row.isHidden())
        for group in filter(None, map(self.table.topLevelItem, range(len(MENUS)))):
            group.setHidden(not any(row.parent() is group for row in found))
        self.complain("" if found else "No action or key matches. Try one word, such as play or Ctrl+T.")
        if found:
            self.table.setCurrentItem(found[0])

    def _current(self) -> ActionEntry | None:
        row = self.table.currentItem()
        return self._actions.entries.get(row.data(0, _ID)) if row and not row.isHidden() else None

    def _change(self) -> None:
        if not (entry := self._current()):
            return
        if entry.native:
            self.complain(f"The key for “{entry.name}” is the same in every program, and stays.")
            return
        catcher = KeyCatcher(self, entry)
        if catcher.ask() and catcher.key:
            self._remap(entry, catcher.key)

    def _reset(self) -> None:
        if entry := self._current():
            self._remap(entry, None)

    def _reset_all(self) -> None:
        if confirm(self, "Put every key back as it was at first?", "Reset"):
            self._actions.reset_keys()
            self._show_keys()

    def _remap(self, entry: ActionEntry, key: str | None) -> None:
        self.complain("")
        for wanted in (key,) if key else entry.defaults:
            names = " and ".join(f"“{holder.name}”" for holder in self._actions.holders(entry.id, wanted))
            question = f"{readable(wanted)} is the key for {names}. Give it to “{entry.name}” instead?"
            if names and not confirm(self, question, "Reassign"):
                return
        try:
            self._actions.remap(entry.id, key)
        except EarmarkError as error:
            self.complain(error)
        self._show_keys()
