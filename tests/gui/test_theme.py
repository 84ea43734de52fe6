import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor
from PySide6.QtSvg import QSvgRenderer

from gui.common.theme import COLORS, ICONS

INKS = ["text", "muted", "accent", "doubt", "must_check", "gap", "spelling", "good", "warning", "error"]
FILLS = [name for name in COLORS if name.endswith("_fill")] + ["selection", "hover", "raised", "alternate"]


def contrast(first, second, dark):
    """The ratio as WCAG 2 defines it."""

    def luminance(name):
        parts = QColor(COLORS[name][dark]).getRgbF()[:3]
        linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(luminance(first), luminance(second)) / min(luminance(first), luminance(second))


@pytest.mark.parametrize("dark", [False, True])
def test_all_text_has_a_contrast_of_four_and_a_half(dark):
    pairs = [(ink, ground) for ink in INKS for ground in ("base", "window")]
    pairs += [("text", fill) for fill in FILLS] + [("on_accent", "accent")]
    assert [pair for pair in pairs if contrast(*pair, dark) < 4.5] == []
    assert all(contrast(ink, "base", dark) >= 3 for ink in ("wave", "wave_heard", "playhead"))


def test_every_icon_is_valid():
    assert all(QSvgRenderer(str(path)).isValid() for path in ICONS.glob("*.svg"))


def test_an_icon_follows_the_theme_and_the_screens_density(context):
    icon = context.theme.icon("play")
    for mode in ("dark", "light"):
        context.theme.choose(mode)
        image = icon.pixmap(QSize(18, 18), 2.0).toImage()
        assert image.width() == 36
        assert image.pixelColor(18, 18) == QColor(COLORS["text"][mode == "dark"])
