"""Light and dark looks, following the system unless the user chooses one."""

from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from engine.settings import Preferences
from gui.colors import COLORS
from gui.icons import ICONS, ThemedIcon
from resources import FOLDER

MODES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}

_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window,),
    "base": (_Role.Base,),
    "alternate": (_Role.AlternateBase,),
    "raised": (_Role.Button, _Role.ToolTipBase, _Role.Light, _Role.Midlight),
    "border": (_Role.Mid, _Role.Dark, _Role.Shadow),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText, _Role.HighlightedText),
    "muted": (_Role.PlaceholderText,),
    "selection": (_Role.Highlight,),
    "accent": (_Role.Accent, _Role.Link, _Role.LinkVisited),
}


class Theme(QObject):
    changed = Signal()

    def __init__(self, settings: Preferences, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._settings = settings
        self._icons: dict[str, QIcon] = {}
        self._colors: dict[str, QColor] = {}
        self.dark = False
        self._apply()
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)

    @property
    def mode(self) -> str:
        mode = self._settings.get("theme", "system")
        return mode if mode in MODES else "system"

    @property
    def system_dark(self) -> bool:
        return QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark

    def choose(self, mode: str) -> None:
        self._settings.set("theme", mode)
        self._apply()

    def color(self, name: str) -> QColor:
        return QColor(self._colors[name])

    def icon(self, name: str, color: str = "text") -> QIcon:
        key = f"{name} {color}"
        if key not in self._icons:
            self._icons[key] = QIcon(ThemedIcon(ICONS / f"{name}.svg", self._colors, color))
        return self._icons[key]

    def _apply(self) -> None:
        self.dark = self.system_dark if self.mode == "system" else self.mode == "dark"
        names = {name: pair[self.dark] for name, pair in COLORS.items()}
        self._colors.update({name: QColor(value) for name, value in names.items()})
        template = Template((FOLDER / "theme.qss").read_text(encoding="utf-8"))
        sheet = template.substitute(names, icons=ICONS.as_posix())
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        if application.styleSheet() != sheet:
            if not application.styleSheet():
                application.setStyle("Fusion")
            application.setPalette(self._palette())
            application.setStyleSheet(sheet)
        self.changed.emit()

    def _palette(self) -> QPalette:
        palette = QPalette()
        for name, roles in _ROLES.items():
            for role in roles:
                palette.setColor(role, self._colors[name])
        for role in _ROLES["text"]:
            palette.setColor(QPalette.ColorGroup.Disabled, role, self._colors["disabled"])
        return palette
