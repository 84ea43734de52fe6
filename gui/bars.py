"""The bars around the screens: menus, notices, and the engine's progress."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QRect, Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QAction
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMenuBar,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from gui.common.actions import MENUS, ActionEntry, Actions
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.fields import side_button
from gui.common.notices import Notice
from gui.common.widgets import label, plain_tip, set_role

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
    """The most urgent notice, in two lines of the status bar. Its room is always there, so nothing moves."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setAccessibleName("Notice")
        self._context, self._notices = context, context.notices
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.icon, self.text = label(), label(wrap=True)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.text.installEventFilter(self)
        self.button, self.more = QPushButton(), QPushButton()
        add = partial(context.actions.add, menu="View")
        self._take = add("app.take_notice", "&Answer the notice", "Ctrl+Shift+Y", self._press)
        self._close = add("app.dismiss", "&Dismiss the notice", "Ctrl+Shift+X", self._dismiss, icon="close")
        self._all = add("app.notices", "All &notices…", "Ctrl+Shift+F1", self._list)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 0, 4, 0)
        row.setSpacing(8)
        row.addWidget(self.icon)
        row.addWidget(self.text, 1)
        for button, slot in ((self.button, self._press), (self.more, self._list)):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(slot)
            row.addWidget(button)
        row.addWidget(context.actions.button("app.dismiss", label=False))
        context.notices.changed.connect(self._show)
        context.theme.changed.connect(self._show)
        self._show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        return False

    def _press(self) -> None:
        if (notice := self._notices.by_urgency[0]).button:
            self._notices.press(notice)
        else:
            self._list()

    def _dismiss(self) -> None:
        self._notices.dismiss(self._notices.by_urgency[0].key)

    def _list(self) -> None:
        NoticesDialog(self._context).ask()

    def _show(self) -> None:
        shown = self._notices.by_urgency
        for action in (self._take, self._close, self._all):
            action.setEnabled(bool(shown))
        if not shown:
            self.hide()
            return
        notice, key = shown[0], self._context.actions.key_text("app.take_notice")
        set_role(self, f"notice-{notice.level}")
        name, color = ("info", "accent") if notice.level == "info" else ("warning", notice.level)
        self.icon.setPixmap(self._context.theme.icon(name, color).pixmap(18, 18))
        self.more.setText(f"{len(shown) - 1} more")
        self.more.setVisible(len(shown) > 1)
        self.button.setVisible(bool(notice.button or notice.details))
        answer = notice.button[0] if notice.button else "Details"
        self.button.setText(answer.replace("&", "&&") + f"  ({key})" * bool(key))
        self.text.setToolTip(plain_tip(notice.text[:_LONGEST_NOTICE]))
        self.show()
        self._fit()
        if QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, notice.text))

    def _fit(self) -> None:
        """What two lines cannot hold is cut at a word, with the key that shows the rest."""
        metrics, room = self.text.fontMetrics(), QRect(0, 0, self.text.width(), self.height())
        words = " ".join(notice.text for notice in self._notices.by_urgency[:1]).split()
        text, words = " ".join(words), " ".join(words)[:_LONGEST_NOTICE].split()
        rest = f"… ({self._context.actions.key_text('app.notices')} shows all)"
        while words and metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, text).height() > room.height():
            words.pop()
            text = " ".join(words) + rest
        self.text.setText(text)


class NoticesDialog(Dialog):
    """Every notice in full, with its button."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Notices", ok="Close", cancel=None)
        self._notices, self._listed = context.notices, context.notices.by_urgency
        parts = ("\n".join([each.text, *(f"•  {line}" for line in each.details)]) for each in self._listed)
        self.text = QPlainTextEdit("\n\n".join(parts), readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("Notices")
        self.body.addWidget(self.text, 1)
        names = [notice.button[0] for notice in self._listed if notice.button]
        answers = {"&Dismiss all": self._dismiss} | {
            notice.button[0].replace("&", "&&"): partial(self._press, notice)
            for notice in self._listed
            if notice.button and names.count(notice.button[0]) == 1  # Or it could be either's.
        }
        for text, slot in answers.items():
            self.buttons.addButton(button := side_button(text), self.buttons.ButtonRole.ActionRole)
            button.clicked.connect(slot)
        self.ok_button.setFocus()
        self.resize(820, 420)

    def _dismiss(self) -> None:
        for notice in self._listed:
            self._notices.dismiss(notice.key)
        self.accept()

    def _press(self, notice: Notice) -> None:
        self.accept()
        if notice in self._notices.shown:
            self._notices.press(notice)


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
