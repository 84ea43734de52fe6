"""Emphasis and structure in the editor, by its keys."""

import random

import pytest
from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QFont
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.document.serialization import loads
from engine.text.layout import LINE_WIDTH
from gui.common.report_view import ReportView


def shown(view, test):
    """The stretches on screen whose format passes `test`."""
    found, block = [], view.document().begin()
    while block.isValid():
        units = block.text().encode("utf-16-le")
        found += [
            units[2 * each.start : 2 * (each.start + each.length)].decode("utf-16-le")
            for each in block.textFormats()
            if test(each.format.font())
        ]
        block = block.next()
    return found


def bold(bench):
    return shown(bench.view, QFont.bold)


def left_of(bench, text):
    start = bench.text.index(text)
    return next(bench.screen.editor.painter.boxes(start, start + 1)).left()


@pytest.fixture
def page(bench):
    bench.open()

    def holding(text):
        bench.view.put(text, (0, len(bench.text)))
        return bench

    return holding


@pytest.mark.parametrize(
    ("key", "test"), [("Ctrl+B", QFont.bold), ("Ctrl+I", QFont.italic), ("Ctrl+U", QFont.underline)]
)
def test_a_key_sets_the_selection_as_one_step_and_is_saved(bench, key, test):
    number = bench.open()
    bench.select("no chest")
    bench.press(key)
    assert (shown(bench.view, test), bench.view.selected_text) == (["no chest"], "no chest")
    bench.press("Ctrl+Z")
    assert shown(bench.view, test) == []
    bench.press("Ctrl+Y")
    assert bench.screen.flush()
    assert loads(bench.workspace.edits.current(number).state).content.emphasis.any()
    bench.screen.navigation.open(number, again=True)
    bench.wait(lambda: bench.dictation is not None)
    assert shown(bench.view, test) == ["no chest"]


def test_with_no_selection_it_sets_the_word_or_what_is_typed_next(page):
    bench = page("😀 Left knee")
    bench.view.select(4, by_user=True)
    bench.press("Ctrl+B", "End")
    bench.type(" is ")
    bench.press("Ctrl+B")
    bench.type("very hot")
    bench.press("Ctrl+B")
    bench.type(" now")
    assert (bench.text, bold(bench)) == ("😀 Left knee is very hot now", ["Left", "very hot"])


def test_a_move_of_the_cursor_drops_the_choice(page):
    bench = page("Knee")
    bench.press("Ctrl+B", "Left", "Right")
    bench.type("s")
    assert bold(bench) == []


def test_a_heading_is_bold_until_that_is_taken_off(page):
    bench = page("")
    bench.type("PLAN: Rest")
    assert bold(bench) == ["PLAN:"]
    bench.select("PLAN:")
    bench.press("Ctrl+B")
    assert bold(bench) == []
    bench.press("Ctrl+B")
    assert bold(bench) == ["PLAN:"]
    bench.select(":")
    bench.press("Del")
    assert bold(bench) == []


def test_cut_and_paste_keep_emphasis_and_the_clipboard_has_html(page):
    bench = page("K <3 & falling. Rest.")
    bench.select("<3")
    bench.press("Ctrl+B")
    bench.select("K <3 & falling. ")
    bench.press("Ctrl+X", "End", "Ctrl+V")
    assert bold(bench) == ["<3"]
    data = QApplication.clipboard().mimeData()
    assert data.text() == "K <3 & falling. " and "K <b>&lt;3</b> &amp; falling. " in data.html()
    bench.open(bench.add(name="other"))
    bench.press("Ctrl+V")
    assert bold(bench) == ["<3"]


def test_pasted_html_brings_only_its_text(page):
    bench = page("")
    data = QMimeData()
    data.setText("Rest")
    data.setHtml("<h1><b>Other</b></h1>")
    bench.view.insertFromMimeData(data)
    assert (bench.text, bold(bench)) == ("Rest", [])


def test_enter_makes_empty_lines(page):
    bench = page("Rest.")
    bench.press("Return", "Return", "Return")
    assert bench.text == "Rest.\n\n\n"


def test_items_hang_and_columns_line_up(page):
    bench = page(f"9. First {'word ' * 60}\n10. Second\n\ta. Inner\nNa\t\t140\nBlood urea nitrogen\t17")
    start = bench.text.index("First")
    first, second, *_ = bench.screen.editor.painter.boxes(start, start + 300)
    assert first.left() == pytest.approx(second.left(), abs=1)
    assert left_of(bench, "Second") == pytest.approx(first.left(), abs=1)
    assert left_of(bench, "Inner") > first.left() + 20
    assert left_of(bench, "140") == pytest.approx(left_of(bench, "17"), abs=1)
    bench.view.select(bench.text.index("\t17"), by_user=True)
    before = left_of(bench, "140")
    bench.type(" today")
    assert left_of(bench, "140") == pytest.approx(left_of(bench, "17"), abs=1) != before


def test_marks_painted_while_typing_are_those_of_a_fresh_paint(page):
    bench = page("The knee is swollen. Xyzzy takes 5.0 mg. " * 16)
    bench.view.select(bench.text.index("knee", 300), by_user=True)
    for key in ("Q", "Z", "X", "Space", "Backspace", "Backspace"):
        bench.view.viewport().grab()
        QTest.keyClick(bench.view, getattr(Qt.Key, f"Key_{key}"))
        after_key = bench.view.viewport().grab().toImage()
        assert after_key == bench.view.viewport().grab().toImage()


def test_the_verbatim_view_is_plain(page):
    bench = page("PLAN: Rest.")
    bench.screen.editor.show_verbatim(bench.dictation, True)
    bench.press("Ctrl+A", "Ctrl+B")
    assert bold(bench) == [] and not bench.dictation.document.content.emphasis.any()


def test_lines_stay_short_on_a_wide_screen(qtbot):
    view = ReportView()
    qtbot.addWidget(view)
    view.show()
    view.show_report("word " * 200 + "\n" + "Potassium\t" * 20 + "4.1")
    for width in (2400, 900, 400, 1500):
        view.resize(width, 600)
        qtbot.wait(5)
        view.corner_of(view.document().begin())
        line = view.document().begin().layout().lineAt(0).width()
        assert line == pytest.approx(view.viewport().width() - 32, abs=2)
        assert line <= LINE_WIDTH * view.typesetter.em + 2 and line > min(width - 80, 500)


def test_after_any_edits_the_screen_is_as_if_set_afresh(page):
    def formats():
        blocks = map(bench.view.document().findBlockByNumber, range(bench.view.document().blockCount()))
        return [block.blockFormat().properties() for block in blocks if "\t" not in block.text()], [
            shown(bench.view, test) for test in (QFont.bold, QFont.italic)
        ]

    bench, chance = page("PLAN: Rest.\n1. One\na. Two\nNa\t140\nK\t4"), random.Random(0)
    for _ in range(80):
        start = chance.randrange(len(bench.text) + 1)
        bench.view.select(start, start + chance.choice((0, 0, 3, 9)), by_user=True)
        key = chance.choice(("Ctrl+B", "Ctrl+I", "Return", "Backspace", "Ctrl+Z", ":", "X", ""))
        bench.press(key) if key else bench.view.put(chance.choice(("\n2. ", "\nEXAM: ", "\n- ")))
        edited = formats()
        bench.view.show_page(bench.view.page)
        assert formats() == edited, (key, bench.text)
