from datetime import date

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.draft import Risk
from engine.workspace.records import Status
from gui.editor.versions import VersionsDialog
from gui.job_dialog import JobDialog
from tests.engine.document.samples import draft_of
from tests.gui.editor.conftest import answering

MARKS = {
    "fifteen": {"risk": Risk.NUMBER, "risk_probability": 0.01},
    "left": {"risk": Risk.SIDE, "risk_probability": 0.3, "rival": "right"},
}


def finish(bench, answer, modifier=Qt.KeyboardModifier.NoModifier):
    """Gives the kinds that were listed, once `answer` has had its turn."""
    kinds = []

    def look(dialog):
        try:
            answer(dialog)
            kinds.extend(dialog.places.topLevelItem(row).text(0) for row in range(len(dialog.items)))
        finally:
            QTest.keyClick(dialog.places, Qt.Key.Key_Return, modifier)

    answering(look)
    bench.context.actions["editor.finish"].trigger()
    return kinds


def test_the_list_is_cleared_by_two_keys_and_then_ctrl_enter_finishes(bench, speaker):
    number = bench.open(bench.add(draft_of(**MARKS)))
    bench.wait(lambda: bench.context.player.sound is not None)

    def clear(dialog):
        for key in (Qt.Key.Key_Delete, Qt.Key.Key_Delete, Qt.Key.Key_Space):
            QTest.keyClick(dialog.places, key)
        for _ in MARKS:
            bench.wait(lambda: bench.context.player.playing)
            speaker.pull(3)
            bench.wait(lambda: not bench.context.player.playing)

    assert finish(bench, clear, Qt.KeyboardModifier.ControlModifier) == [
        "✓ Right",
        "✓ Right",
        "✓ Heard",
        "✓ Heard",
    ]
    assert bench.workspace.dictations.get(number).status is Status.FINISHED


def test_what_was_ticked_off_is_not_asked_again(bench):
    number = bench.open(bench.add(draft_of(**MARKS)))

    def tick_two(dialog):
        QTest.keyClick(dialog.places, Qt.Key.Key_Delete)
        QTest.keyClick(dialog.places, Qt.Key.Key_Delete)

    assert finish(bench, tick_two) == ["✓ Right", "✓ Right", "Loud mark", "Quiet mark"]
    assert bench.screen.selected_text() == "left"
    assert finish(bench, lambda _: None) == ["Loud mark", "Quiet mark"]
    assert bench.workspace.dictations.get(number).status is not Status.FINISHED


def test_finished_is_shown_only_of_the_finished_text(bench):
    number = bench.open()
    bench.press("Ctrl+End")
    bench.type(" Seen.")
    assert bench.screen.autosave.flush(keep=True)
    bench.type(" Well.")
    bench.review()
    bench.press("Ctrl+Return")
    bench.settle()
    bench.open(number)
    details = bench.screen.header.details
    assert details.text().startswith("Finished")
    bench.type("x")
    assert details.text().startswith("Changed since finished")
    bench.press("Ctrl+Z")
    assert details.text().startswith("Finished")
    dialog = VersionsDialog(bench.context, bench.workspace.edits.history(number), False)
    kinds = [dialog.list.item(row).text().partition("\n")[2] for row in range(dialog.list.count())]
    assert kinds[-2:] == ["finished", "saved"]
    bench.settle()
    dialog.deleteLater()


def test_the_line_count_is_that_of_pay_and_outlasts_the_panel(bench):
    bench.open()
    panel, header = bench.screen.panel, bench.screen.header
    assert panel.lines.isVisible() and not header.lines.isVisible()
    bench.press("Ctrl+F12", "Ctrl+End")
    assert not panel.isVisible() and bench.context.settings.get("editor.panel", True) is False
    bench.type(" She is well and will come back next week.")
    shown = header.lines.isVisible() and header.lines.text()
    bench.press("Ctrl+L")
    assert panel.isVisible() and panel.words.hasFocus()
    bench.review()
    bench.context.actions["editor.finish"].trigger()
    assert shown == f"{bench.workspace.productivity.total().lines:.1f} lines"


def test_the_panel_counts_at_first_and_never_shows_a_negative_accuracy(bench):
    bench.open()
    panel = bench.screen.panel
    bench.select("left")
    bench.type("right")
    bench.wait(lambda: panel.figures.counts.errors == 1)
    shown = [(panel.captions[name].text(), panel.values[name].text()) for name in ("accuracy", "correctness")]
    assert shown == [("Right", "0"), ("Errors", "1")]
    bench.press("Ctrl+Z", "Ctrl+Z")
    bench.review()
    bench.screen.editor.note_change()
    bench.wait(lambda: panel.values["accuracy"].text() == "100%")
    for shown in (*panel.values.values(), *panel.captions.values(), panel.reviewed, panel.truth):
        assert shown.fontMetrics().horizontalAdvance(shown.text()) < shown.width()


def test_job_details_reads_a_date_as_the_reports_write_it(bench):
    number = bench.open()
    dialog = JobDialog(bench.context, bench.workspace.dictations.get(number))
    dialog.service_date.setText("01/03/2027")
    dialog.accept()
    assert bench.workspace.dictations.get(number).job.service_date == date(2027, 1, 3)
    dialog.deleteLater()
