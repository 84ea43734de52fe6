"""The bars around the screens: menus, notices, and the engine's progress."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenuBar, QProgressBar, QPushButton, QSizePolicy, QWidget

from gui.common.actions import MENUS, ActionEntry, Actions
from gui.common.context import Context
from gui.common.widgets import label, set_role

_LONGEST_NOTICE = 600


class MenuBar(QMenuBar):
    """Shows the actions that are live on the current screen, and no empty menu."""

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions = actions
        self._menus = {name: self.addMenu(f"&{name}") for name in MENUS}
        self._first: dict[str, QAction] = {}  # For each entry, its separator or else its action.
        for entry in actions.entries.values():
            self._add(entry)
        actions.added.connect(self._add)

    def _add(self, entry: ActionEntry) -> None:
        menu, ids = self._menus[entry.menu], [each.id for each in self._actions.in_menu(entry.menu)]
        following = [self._first[id] for id in ids[ids.index(entry.id) :] if id in self._first]
        if following:
            menu.insertAction(following[0], entry.action)
        else:
            menu.addAction(entry.action)
        self._first[entry.id] = menu.insertSeparator(entry.action) if entry.starts_group else entry.action
        self.hide_empty()

    def hide_empty(self) -> None:
        live = {entry.menu for entry in self._actions.entries.values() if entry.action.isVisible()}
        for name, menu in self._menus.items():
            menu.menuAction().setVisible(name in live)


class NoticeBar(QFrame):
    """The newest notice. The others wait behind it."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setAccessibleName("Notice")
        self._context = context
        self.icon, self.text, self.more = label(), label(wrap=True), label(role="muted")
        self.button = QPushButton()
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._take = context.actions.add(
            "app.take_notice", "&Answer the notice", "Ctrl+Shift+Y", self._press, menu="View"
        )
        self._close = context.actions.add(
            "app.dismiss", "&Dismiss the notice", "Ctrl+Shift+X", self._dismiss, menu="View", icon="close"
        )
        self.button.clicked.connect(self._press)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 4, 6, 4)
        row.setSpacing(10)
        for widget in (self.icon, self.text, self.more, self.button):
            row.addWidget(widget, 1 if widget is self.text else 0)
        row.addWidget(context.actions.button("app.dismiss", label=False))
        context.notices.changed.connect(self._show)
        context.theme.changed.connect(self._show)
        self._show()

    def _press(self) -> None:
        self._context.notices.press(self._context.notices.shown[-1])

    def _dismiss(self) -> None:
        self._context.notices.dismiss(self._context.notices.shown[-1].key)

    def _show(self) -> None:
        shown = self._context.notices.shown
        self._close.setEnabled(bool(shown))
        self._take.setEnabled(bool(shown and shown[-1].button))
        if not shown:
            self.hide()
            return
        notice = shown[-1]
        set_role(self, f"notice-{notice.level}")
        name, color = ("info", "accent") if notice.level == "info" else ("warning", notice.level)
        self.icon.setPixmap(self._context.theme.icon(name, color).pixmap(18, 18))
        self.text.setText(notice.text[:_LONGEST_NOTICE] + "…" * (len(notice.text) > _LONGEST_NOTICE))
        self.more.setText(f"{len(shown) - 1} more" if len(shown) > 1 else "")
        self.button.setVisible(notice.button is not None)
        if notice.button:
            key = self._context.actions.key_text("app.take_notice")
            self.button.setText(notice.button[0].replace("&", "&&") + f"  ({key})" * bool(key))
        self.show()
        if QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, notice.text))


class JobProgress(QWidget):
    """What the engine is doing, with a way to stop it."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self._engine = context.engine
        self.text = label(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(140)
        self.bar.setAccessibleName("Progress")
        self._stop = context.actions.add(
            "app.stop_job", "Stop the running &job", "Ctrl+Shift+F12", self._cancel, menu="View", icon="close"
        )
        button = context.actions.button("app.stop_job", label=False)
        button.setFixedSize(22, 20)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 4, 0)
        self.text.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for widget in (self.text, self.bar, button):
            row.addWidget(widget)
        # Jobs can report hundreds of times a second.
        self._soon = QTimer(self, singleShot=True, interval=100)
        self._soon.timeout.connect(self._show)
        self._engine.jobs_changed.connect(self._show_soon)
        self._show()

    def _cancel(self) -> None:
        if job := self._engine.shown_job:
            self._engine.cancel(job.number)

    def _show_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _show(self) -> None:
        job = self._engine.shown_job
        self._stop.setEnabled(job is not None)
        self.setVisible(job is not None)
        if job:
            same = not job.stage or job.stage.startswith(job.label)
            self.text.setText(job.stage or job.label if same else f"{job.label}: {job.stage}")
            self.bar.setMaximum(0 if job.fraction is None else 1000)
            self.bar.setValue(round(1000 * (job.fraction or 0)))
