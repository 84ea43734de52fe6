import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QToolTip

from engine.evaluation.results import Column, Plot, Series
from engine.preferences import Preferences
from gui.common.theme import Theme
from gui.supervisor.plots import PlotView


@pytest.fixture
def view(qtbot, tmp_path):
    series = [Series("<b>Lee", [10, 1000], [0.1, 0.2]), Series("Wu", [100], [0.15], "points")]
    plot = Plot("Size", Column("Words", ","), Column("WER", ".1%"), series, log_x=True)
    qtbot.addWidget(view := PlotView(plot, Theme(Preferences(tmp_path / "settings.json"))))
    view.show()
    view.draw()
    return view


def place(view, pixel):
    return QPoint(round(pixel[0]), round(view.height() - pixel[1]))


def test_a_mark_is_read_by_pointing_until_the_legend_hides_it(qtbot, view, monkeypatch):
    tips = []
    monkeypatch.setattr(QToolTip, "showText", lambda _, text, __: tips.append(text))
    mark = place(view, view.figure.axes[0].transData.transform((1000, 0.2)))
    qtbot.mouseMove(view, mark)
    qtbot.waitUntil(lambda: bool(tips) and "&lt;b&gt;Lee\nWords: 1,000\nWER: 20.0%" in tips[-1])
    name = view.figure.legends[0].get_texts()[0].get_window_extent().get_points().mean(axis=0)
    qtbot.mouseClick(view, Qt.MouseButton.LeftButton, pos=place(view, name))
    tips.clear()
    qtbot.mouseMove(view, mark + QPoint(1, 0))
    qtbot.waitUntil(lambda: tips[-1:] == [""])


@pytest.mark.parametrize("key", [Qt.Key.Key_Plus, Qt.Key.Key_Minus, Qt.Key.Key_Left])
def test_home_shows_it_all_again_after_a_key_was_held(qtbot, view, key):
    whole = view.figure.axes[0].axis()
    for _ in range(300):
        qtbot.keyClick(view, key)
    view.draw()
    assert view.figure.axes[0].axis() != whole
    qtbot.keyClick(view, Qt.Key.Key_Home)
    assert view.figure.axes[0].axis() == whole
