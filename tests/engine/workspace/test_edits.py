import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from pathlib import Path

import pytest

from engine.workspace import versions
from engine.workspace.records import (
    Audio,
    Conflict,
    NotFound,
    Position,
    Snapshot,
    Status,
    TruthKind,
    VersionKind,
)
from engine.workspace.store import Workspace

HERE = Position(3, 1.5)


def typed(text):
    return Snapshot(text.encode(), text, text.lower())


def history(workspace, dictation):
    return [
        (each.kind, workspace.edits.version(each.id).report) for each in workspace.edits.history(dictation)
    ]


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("engine.workspace.edits.monotonic", lambda: now[0])
    return now


def test_text_and_position_come_back(workspace, dictation):
    workspace.edits.open(dictation).save(typed("No edema."), HERE)
    reopened = workspace.edits.open(dictation)
    assert (reopened.snapshot, reopened.position) == (typed("No edema."), HERE)
    assert workspace.edits.history(dictation)[0].author == "pat"
    assert workspace.dictations.get(dictation).status is Status.EDITING


def test_listening_is_not_an_edit(workspace, dictation):
    typist, listener = workspace.edits.open(dictation), workspace.edits.open(dictation)
    listener.save(None, HERE)
    assert workspace.dictations.get(dictation).status is Status.WAITING
    typist.save(typed("A"), Position())
    listener.save(None, Position(9, 9.0))
    typist.save(typed("AB"), Position())
    assert history(workspace, dictation) == [(VersionKind.AUTOSAVE, "AB")]


def test_autosaves_do_not_pile_up_and_saves_stay(workspace, dictation, clock):
    session = workspace.edits.open(dictation)
    session.save(typed("kept"), HERE)
    session.save(typed("kept"), HERE, keep=True)
    for number in range(100):
        clock[0] += 100
        session.save(typed(str(number)), HERE)
    saved = history(workspace, dictation)
    assert saved[-1] == (VersionKind.SAVED, "kept")
    assert [text for _, text in saved[:3]] == ["99", "98", "95"]
    assert len(saved) == versions.KEPT_AUTOSAVES + 1


def test_a_window_that_fell_behind_overwrites_nothing_and_loses_nothing(workspace, dictation):
    first, second = workspace.edits.open(dictation), workspace.edits.open(dictation)
    first.save(typed("first"), HERE)
    for text in ("sec", "second"):
        with pytest.raises(Conflict):
            second.save(typed(text), HERE)
    assert workspace.edits.current(dictation) == typed("first")
    assert history(workspace, dictation) == [
        (VersionKind.CONFLICT, "second"),
        (VersionKind.AUTOSAVE, "first"),
    ]

    second.take_over()
    second.save(typed("second"), HERE)
    assert history(workspace, dictation) == [(VersionKind.AUTOSAVE, "second"), (VersionKind.SAVED, "first")]
    with pytest.raises(Conflict):
        first.finish(typed("first"), HERE)
    assert workspace.dictations.get(dictation).status is Status.EDITING
    assert workspace.reports.count() == 0


def test_a_window_that_fell_behind_keeps_its_earlier_autosave_out_of_the_way(workspace, dictation):
    first = workspace.edits.open(dictation)
    first.save(typed("one"), HERE)
    workspace.edits.open(dictation).save(typed("one two"), HERE)
    with pytest.raises(Conflict):
        first.save(typed("one three"), HERE)
    assert [text for _, text in history(workspace, dictation)] == ["one three", "one two", "one"]


def test_no_update_is_lost_among_racing_windows(workspace, location, dictation):
    def append(letter):
        with Workspace(location) as own:
            done = 0
            while done < 8:
                session = own.edits.open(dictation)
                with suppress(Conflict):
                    session.save(typed((session.snapshot.report if session.snapshot else "") + letter), HERE)
                    done += 1

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(append, "abc"))
    assert sorted(workspace.edits.current(dictation).report) == sorted("abc" * 8)


def test_every_save_that_returned_survives_a_kill(workspace, location, dictation):
    script = """
import itertools, sys
from engine.workspace.records import Position, Snapshot
from engine.workspace.store import Workspace
session = Workspace(sys.argv[1]).edits.open(int(sys.argv[2]))
for number in itertools.count():
    session.save(Snapshot(b"state" * 20_000, str(number), ""), Position(number, 0.0))
    print(number, flush=True)
"""
    command = [sys.executable, "-c", script, location, str(dictation)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[3]) as child:
        confirmed = [child.stdout.readline() for _ in range(20)]
        child.kill()
        confirmed += child.stdout.readlines()
    session = workspace.edits.open(dictation)
    assert int(session.snapshot.report) == session.position.cursor >= int(confirmed[-1])


def test_saving_a_deleted_dictation_fails_and_lands_nowhere_else(workspace, dictation):
    session = workspace.edits.open(dictation)
    workspace.dictations.delete(dictation)
    later = workspace.dictations.add("later", "Dr. Lee", Audio(b"other", 1.0))
    with pytest.raises(NotFound):
        session.save(typed("late"), HERE)
    assert workspace.edits.current(later) is None


def test_a_finished_report_that_is_changed_is_unfinished_again(workspace, dictation):
    session = workspace.edits.open(dictation)
    session.finish(typed("Done."), HERE)
    session.save(Snapshot(b"checked", "Done.", "done period", TruthKind.VERIFIED), HERE)
    assert workspace.dictations.get(dictation).status is Status.FINISHED
    assert workspace.edits.truths("dr. lee", verified_only=True) == ["done period"]
    session.save(typed("Not done."), HERE)
    assert workspace.dictations.get(dictation).status is Status.EDITING
    assert workspace.edits.truths() == []
    session.finish(typed("Not done."), HERE)
    assert workspace.reports.texts() == ["Not done."]
    assert workspace.edits.truths(verified_only=True) == []


def test_lines_and_time_leave_out_breaks(workspace, dictation, clock):
    session = workspace.edits.open(dictation)
    for number, pause in enumerate((30, 30, 3600, 60)):
        clock[0] += pause
        session.save(None, Position(0, number + 1.0))
    session.finish(typed(f"{'x' * 60} four\n\n  {'y' * 65}  \n"), HERE)
    (day,), (report,) = workspace.productivity.per_day(), workspace.productivity.per_report()
    assert (day.day, day.author, report.dictation_id) == (date.today(), "pat", dictation)
    assert day.work == report.work == workspace.productivity.total()
    assert (day.work.lines, day.work.seconds, day.work.lines_per_hour) == (2, 120, 60)
    assert workspace.productivity.per_day(until=date(2000, 1, 1)) == []
