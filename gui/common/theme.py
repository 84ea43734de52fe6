"""Light and dark looks, with their colours and icons, following the system unless the user chooses one."""

from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from engine.preferences import Preferences
from resources import FOLDER

COLORS = {
    "window": ("#f2f4f7", "#22262d"),
    "base": ("#ffffff", "#181b20"),
    "alternate": ("#f7f8fa", "#1d2127"),
    "raised": ("#ffffff", "#2f353e"),
    "hover": ("#e2e7ed", "#363d48"),
    "text": ("#1b2129", "#e5e9ef"),
    "muted": ("#586372", "#9fa9b7"),
    "disabled": ("#9aa3af", "#66707e"),
    "border": ("#d0d6de", "#3a424d"),
    "accent": ("#0f64b8", "#6cb2f7"),
    "on_accent": ("#ffffff", "#0c1a29"),
    "selection": ("#c6defa", "#27496f"),
    "doubt": ("#8a5a00", "#e8b95a"),
    "doubt_fill": ("#fff2cc", "#3d3318"),
    "must_check": ("#bd1e2d", "#ff8f8f"),
    "must_check_fill": ("#ffdcdc", "#552429"),
    "fact": ("#4f7396", "#86a8c9"),
    "checked": ("#c3cad4", "#47505d"),
    "playing_fill": ("#b5ecdf", "#14564d"),
    "gap": ("#7040b8", "#c3a3f7"),
    "gap_fill": ("#ebe0fb", "#3b2d57"),
    "blank_fill": ("#e1e6ec", "#39414c"),
    "found_fill": ("#ffe27a", "#66530a"),
    "spelling": ("#b3267f", "#f490cd"),
    "good": ("#17703c", "#6fd394"),
    "warning": ("#8a5a00", "#e8b95a"),
    "error": ("#bd1e2d", "#ff8f8f"),
    "info_fill": ("#e1eefc", "#1d3450"),
    "wave": ("#7f8b9c", "#738093"),
    "wave_heard": ("#2b7fd0", "#5aa5ee"),
    "playhead": ("#00796b", "#4fdcc4"),
}

ICONS = FOLDER / "icons"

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


class ThemedIcon(QIconEngine):
    """An SVG icon in the theme's ink. `colors` is the theme's own table, which changes in place."""

    def __init__(self, path: Path, colors: dict[str, QColor], color: str) -> None:
        super().__init__()
        self._path, self._colors, self._color = path, colors, color
        self._drawing = path.read_bytes()
        self._drawn: dict[tuple[int, int, str], QPixmap] = {}

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        drawing = self._drawing.replace(b"currentColor", self._ink(mode, state).encode())
        renderer = QSvgRenderer(drawing)
        renderer.setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
        renderer.render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        key = size.width(), size.height(), self._ink(mode, state)
        if key not in self._drawn:
            pixmap = self._drawn[key] = QPixmap(size)
            if not pixmap.isNull():
                pixmap.fill(Qt.GlobalColor.transparent)
                with QPainter(pixmap) as painter:
                    self.paint(painter, QRect(QPoint(), size), mode, state)
        return self._drawn[key]

    def clone(self) -> QIconEngine:
        return ThemedIcon(self._path, self._colors, self._color)

    def _ink(self, mode: QIcon.Mode, state: QIcon.State) -> str:
        if mode == QIcon.Mode.Disabled:
            return self._colors["disabled"].name()
        return self._colors["accent" if state == QIcon.State.On else self._color].name()


class Theme(QObject):
    """The application's current look, and the source of its colours and icons."""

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
