import json
import subprocess
import sys
import time

from engine.workspace.records import Status, TruthKind
from tests.conftest import ROOT
from tests.engine.document.samples import SPOKEN, document_of, draft_of
from tests.gui.editor.conftest import answering

TYPIST = """
import sys, time
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from engine.preferences import Preferences
from engine.workspace.store import Workspace
from gui.window import MainWindow
from tests.gui.conftest import Speaker

application = QApplication([])
window = MainWindow(Workspace(), Preferences(), Speaker())
window.show()
window.context.open_dictation(int(sys.argv[1]))
screen = window.screens.get("editor")

def key():
    if window.context.player.sound and window.context.background.idle:
        QTest.keyClicks(screen.editor.view, "x")
        window.context.player.seek(5.0)
        print(time.time(), flush=True)

timer = QTimer(interval=40, timeout=key)
timer.start()
application.exec()
"""


def test_a_killed_window_loses_at_most_its_last_second(bench):
    number = bench.add(draft_of())
    with subprocess.Popen(
        [sys.executable, "-c", TYPIST, str(number)], stdout=subprocess.PIPE, cwd=ROOT
    ) as typist:
        try:
            typed_at = [float(typist.stdout.readline()) for _ in range(60)]
        finally:
            typist.kill()
            killed_at = time.time()
    bench.open(number)
    kept = bench.text.index("The")
    assert kept >= sum(moment < killed_at - 1 for moment in typed_at) > 20
    assert (bench.view.selection[0], bench.context.player.position) == (kept, 5.0)


def test_save_writes_a_truth_file_that_scores_as_the_panel_does(bench, speaker, earmark, monkeypatch):
    bench.open()
    file, draft = bench.folder / "note.truth.txt", bench.folder / "draft.txt"
    asked = []
    monkeypatch.setattr(
        "gui.editor.truth_file.QFileDialog.getSaveFileName", lambda *_: asked.append(1) or (str(file), "")
    )
    bench.press("F9")
    speaker.pull(17)
    for old, new in (("left", "right"), ("chest ", "new chest wall "), ("daily", "and")):
        bench.select(old)
        bench.type(new)
        bench.press("Ctrl+S")
    draft.write_text(SPOKEN)
    scored = json.loads(earmark("score", file, draft, "--json").stdout)
    assert scored == bench.screen.panel.figures.counts.as_dict() and scored["deletions"] == 2
    assert len(asked) == 1


def test_looking_at_a_dictation_does_not_count_as_editing(bench):
    number = bench.open()
    bench.press("End", "Ctrl+Shift+V", "Ctrl+W")
    assert bench.workspace.edits.current(number) is None


def test_the_truth_is_derived_until_checked_in_the_verbatim_view(bench):
    number = bench.open()
    bench.press("Ctrl+K")
    assert bench.text.split() == SPOKEN.split() and not bench.dictation.truth_builder.checked
    bench.select("fifteen")
    bench.type("fifty")
    bench.press("Ctrl+K", "Ctrl+Shift+V")
    assert bench.text == document_of().text.replace("15", "50")
    assert bench.screen.flush() and bench.workspace.edits.current(number).truth_kind is TruthKind.VERIFIED
    bench.select("left")
    bench.type("right")
    assert bench.screen.flush() and bench.workspace.edits.current(number).truth_kind is TruthKind.DERIVED


def test_finishing_lists_what_is_open_and_then_moves_on(bench):
    first, second = bench.open(), bench.add(draft_of(), "next")
    bench.review()
    bench.select("knee")
    bench.press("Shift+F8", "Ctrl+Home")
    answering(lambda dialog: dialog.accept())
    bench.press("Ctrl+Return")
    assert bench.screen.selected_text() == "____"
    answering(lambda dialog: dialog.finish_button.click())
    bench.screen.context.actions["editor.finish"].trigger()
    assert bench.workspace.dictations.get(first).status is Status.FINISHED
    bench.wait(lambda: bench.screen.dictation_id == second)


def test_splitting_at_the_cursor_makes_two_dictations(bench, monkeypatch):
    first, second = bench.open(), []
    monkeypatch.setattr("gui.editor.finishing.edit_job", lambda _, number: second.append(number))
    whole = bench.text
    bench.select("She")
    answering(lambda dialog: dialog.accept())
    bench.press("Ctrl+Shift+K")
    bench.wait(lambda: bool(second and bench.dictation))
    assert (bench.screen.dictation_id, bench.text) == (first, whole[: whole.index("She")].rstrip())
    bench.open(second[0])
    assert bench.text == whole[whole.index("She") :]


def test_a_deleted_dictation_is_closed(bench):
    bench.workspace.dictations.delete(bench.open())
    bench.context.dictations_changed.emit()
    bench.wait(lambda: bench.dictation is None)
