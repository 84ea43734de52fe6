import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from engine.draft import Term
from engine.evaluation.results import Column, Plot, Result, Series, Table
from gui.supervisor.plots import PlotView
from gui.supervisor.reader import DraftReader


@pytest.fixture
def settle(qtbot, window):
    context = window.context
    return lambda: qtbot.waitUntil(lambda: context.engine.idle and context.background.idle, timeout=180_000)


@pytest.fixture
def screen(window, office, settle):
    office.dictate("<b>", count=3)
    office.train("misspells", "zarvex")
    office.train("knows")
    window.context.show_screen("supervisor")
    settle()
    return window.screens.get("supervisor")


def test_from_comparing_to_a_new_default_by_keys(qtbot, screen, settle, speaker, monkeypatch, tmp_path):
    context = screen.context
    qtbot.keySequence(screen, "Ctrl+R")
    qtbot.keySequence(screen, "Ctrl+K")
    settle()
    assert screen.grid.comparison is None
    qtbot.keySequence(screen, "Ctrl+R")
    settle()
    assert screen.grid.cells.currentItem().text() == "✓ 100.0%"
    assert screen.grid.advice.text().startswith("<b> now drafts with misspells. Use knows")
    qtbot.keySequence(screen, "Ctrl+D")
    settle()
    assert context.workspace.models.default("<b>") == "knows" and not screen.grid.adopt.isVisible()

    heard_by_editor = []
    context.player.heard.connect(lambda *span: heard_by_editor.append(span))

    def read(reader):
        reader.show()
        reader.pickers[1].setCurrentText("misspells")
        settle()
        speaker.player = reader.player
        assert reader.text.reading.models == ["knows", "misspells"] and "zarvex" in reader.text.toPlainText()
        qtbot.keyClick(reader.text, Qt.Key.Key_Down)
        qtbot.keyClick(reader.text, Qt.Key.Key_Return)
        assert reader.player.position == pytest.approx(reader.text.reading.lines[1][0][0].start, abs=0.2)
        assert speaker.pull(0.5).any()
        reader.reject()
        read.done = not reader.player.playing

    monkeypatch.setattr(DraftReader, "ask", read)
    screen.read()
    assert read.done and not heard_by_editor

    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "all"), "Web page (*.html)")
    )
    screen.export()
    settle()
    assert "&lt;b&gt;: Use knows" in (tmp_path / "all.html").read_text("utf-8")


def test_nothing_ticked_is_not_everything(screen):
    screen.choices.doctors.item(0).setCheckState(Qt.CheckState.Unchecked)
    screen.compare()
    assert screen.context.engine.idle and screen.context.notices.shown[-1].text == "Tick at least one doctor."


def test_a_kept_study_is_shown_and_offers_its_words(qtbot, screen, settle):
    context, studies = screen.context, screen.studies
    confusions = Table(
        "Confusions", [Column("Doctor"), Column("Said")], [["<b>", "zorvex"], ["<b>", "abc"]], (0, 1)
    )
    series = [Series(kind, [1, 10], [0.1, 0.2], kind, low=[0, 0], high=[1, 1]) for kind in ("line", "bars")]
    plot = Plot("Errors", Column("Rank"), Column("WER", ".1%"), series, log_x=True, x_marks=[5])
    result = Result("Errors", "Found it.", [confusions], [plot])
    context.workspace.evaluations.keep_finding("errors", [], "key", result.to_bytes())
    screen.tabs.setCurrentWidget(studies)
    studies.chooser.setCurrentIndex(studies.chooser.findData("errors"))
    settle()
    assert studies.view.finding.text() == "Found it."

    view = studies.view.findChild(PlotView)
    whole = view.figure.axes[0].viewLim.width
    qtbot.keyClick(view, Qt.Key.Key_Plus)
    assert view.figure.axes[0].viewLim.width < whole
    for mode in ("dark", "light"):
        context.theme.choose(mode)
        assert view.grab().toImage().pixelColor(3, 3) == context.theme.color("base")

    table = studies.view.tables.currentWidget()
    table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    table.setCurrentIndex(table.model().index(1, 0))
    studies.view.add_button.click()
    settle()
    assert context.workspace.words.terms("<b>") == [Term("zorvex")]
