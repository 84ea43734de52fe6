"""Installing an extra, behind the work."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QRadioButton

from engine.extras import EXTRAS, Extra, install_extra
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.fields import side_button
from gui.common.widgets import label

_NOTICE = "extras"


class ExtrasDialog(Dialog):
    """Lists the extras. Once accepted, `chosen` is the one to install, from `folder` if there is one."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Extras", ok="&Install")
        self.folder: Path | None = None
        text = "An extra is a set of libraries, which are downloaded once. You can work meanwhile."
        self.body.addWidget(label(text, wrap=True))
        self.options: dict[Extra, QRadioButton] = {}
        for extra in EXTRAS.values():
            state = ": installed" * extra.installed
            self.options[extra] = option = QRadioButton(f"{extra.purpose} ({extra.name}){state}")
            option.setEnabled(not extra.installed)
            self.body.addWidget(option)
        self.folder_button = side_button("From a &folder…")
        self.folder_button.clicked.connect(self._browse)
        self.buttons.addButton(self.folder_button, self.buttons.ButtonRole.ResetRole)
        if first := next((option for option in self.options.values() if option.isEnabled()), None):
            first.setChecked(True)
            first.setFocus()
        for button in (self.ok_button, self.folder_button):
            button.setEnabled(first is not None)

    @property
    def chosen(self) -> Extra:
        return next(extra for extra, option in self.options.items() if option.isChecked())

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder with the wheels"):
            self.folder = Path(folder)
            self.accept()


class ExtrasInstaller:
    """Asks which extra is wanted, and installs one at a time."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._busy = False

    def ask(self) -> None:
        if self._busy:
            self._context.notices.status("An extra is being installed.")
        elif (dialog := ExtrasDialog(self._context)).ask():
            self.install(dialog.chosen, dialog.folder)

    def install(self, extra: Extra, folder: Path | None) -> None:
        notices = self._context.notices
        notices.dismiss(_NOTICE)
        self._busy = True

        def end(error: Exception | None = None, done: bool = False) -> None:
            self._busy = False
            if error:
                notices.error(error, _NOTICE, ("Extras…", self.ask))
            elif done:
                notices.info(f"The {extra.name} extra is installed.", key=_NOTICE)

        self._context.engine.submit(
            install_extra,
            extra.name,
            folder,
            apart=True,
            label=f"The {extra.name} extra",
            again=lambda: self.install(extra, folder),
            done=lambda _: end(done=True),
            failed=end,
            cancelled=end,
        )
