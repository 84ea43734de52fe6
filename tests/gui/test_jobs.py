import threading
import time

from PySide6.QtCore import QObject
from shiboken6 import delete

from engine.errors import EarmarkError


def count_to(last, *, progress):
    for number in range(last):
        progress.update("Counting", number, last)
        progress.deliver(number)
    return last


def until_cancelled(*, progress):
    while True:
        progress.update("Waiting", 1, 4)
        time.sleep(0.01)


def refuse(*, progress):
    raise EarmarkError("No.")


def test_each_job_gets_its_own_events_on_the_windows_thread(window, qtbot):
    context, seen = window.context, []

    def note(name):
        return lambda *values: seen.append((name, *values, threading.current_thread().name))

    owner = QObject()
    endless = context.engine.submit(until_cancelled, cancelled=note("cancelled"), label="Test")
    context.engine.submit(count_to, 1, partial=note("part"), done=note("first"))
    context.engine.submit(count_to, 5, done=note("orphan"), owner=owner)
    context.engine.submit(count_to, 2, done=note("second"))
    context.engine.submit(refuse)
    delete(owner)
    qtbot.waitUntil(lambda: window.progress.text.text() == "Test: Waiting", timeout=60_000)
    assert (context.engine.shown_job.number, window.progress.bar.value()) == (endless, 250)
    context.actions["app.stop_job"].trigger()
    qtbot.waitUntil(lambda: context.engine.idle and not window.progress.isVisible(), timeout=60_000)
    assert [event[:-1] for event in seen] == [("cancelled",), ("part", 0), ("first", 1), ("second", 2)]
    assert {event[-1] for event in seen} == {"MainThread"}
    assert [notice.text for notice in context.notices.shown] == ["No."]


def test_background_work_hands_back_its_result(context, qtbot):
    results = []
    context.background.run(threading.current_thread, done=results.append)
    assert not results
    qtbot.waitUntil(lambda: context.background.idle)
    assert results[0] is not threading.current_thread()


def test_a_bug_is_shown_in_the_window_but_its_text_stays_off_the_terminal(context, qtbot, capfd):
    def fail(report):
        raise ValueError(report)

    context.background.run(fail, "Mrs Smith has gout")
    qtbot.waitUntil(lambda: context.background.idle)
    assert "gout" in context.notices.shown[0].text
    logged = capfd.readouterr().err
    assert "ValueError" in logged
    assert "Smith" not in logged


def test_closing_finishes_work_that_may_be_saving(context):
    saved = []
    for number in range(8):
        context.background.run(lambda number: (time.sleep(0.01), saved.append(number)), number)
    context.close()
    assert len(saved) == 8
