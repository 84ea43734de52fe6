import subprocess
import sys

import pytest

from engine.workspace import claims, versions
from engine.workspace.failures import Offline
from engine.workspace.records import Conflict, VersionKind, WorkspaceError
from engine.workspace.store import Workspace
from tests.cable import Cable
from tests.conftest import ROOT
from tests.engine.workspace.test_edits import HERE, history, typed


@pytest.fixture
def sam(location):
    with Workspace(location, author="sam") as opened:
        yield opened


def left_on_this_pc(workspace):
    return [file for file in (workspace.folder / "unsent").iterdir() if file.suffix != ".lock"]


def test_whoever_opens_it_first_has_it_until_they_close_it(workspace, sam, dictation):
    first = workspace.edits.open(dictation, claim=True)
    second, own_other = sam.edits.open(dictation, claim=True), workspace.edits.open(dictation, claim=True)
    assert (first.holder, second.holder, own_other.holder) == (None, "pat", "pat")
    assert sam.worklist.page([dictation])[dictation].hands.holder == "pat"
    assert sam.worklist.next_open(person="sam") is None
    with pytest.raises(Conflict, match="pat has this dictation open"):
        second.finish(typed("Sam's"), HERE)
    assert workspace.edits.current(dictation) is None
    second.close()
    assert own_other.renew() == "pat"
    first.close()
    assert sam.worklist.next_open(person="sam") == dictation
    assert sam.edits.open(dictation, claim=True).claimed
    assert [entry.author for entry in sam.log.entries(action="opened")] == ["sam", "pat", "sam", "pat"]


def test_a_claim_lapses_unless_renewed_and_its_late_text_goes_to_the_history(
    workspace, sam, dictation, monkeypatch
):
    with monkeypatch.context() as brief:
        brief.setattr(claims, "LAPSE_SECONDS", -1)
        gone = workspace.edits.open(dictation, claim=True)
        assert sam.team.holders() == {}
    assert (gone.renew(), sam.team.holders()) == (None, {dictation: "pat"})
    with monkeypatch.context() as brief:
        brief.setattr(claims, "LAPSE_SECONDS", -1)
        gone.renew()
    looking = sam.edits.open(dictation, claim=True)
    assert (looking.claimed, gone.renew()) == (True, "sam")
    with pytest.raises(Conflict):
        gone.save(typed("late"), HERE)
    assert history(workspace, dictation) == [(VersionKind.CONFLICT, "late")]
    looking.close()
    gone.save(typed("late"), HERE)
    assert workspace.edits.current(dictation) == typed("late")


def test_after_a_kill_its_owner_gets_it_back_at_once_with_the_unsent_edits(
    workspace, sam, location, dictation
):
    script = """
import sys
from engine.workspace.records import Position, Snapshot
from engine.workspace.store import Workspace
session = Workspace(sys.argv[1], "pat").edits.open(int(sys.argv[2]), claim=True)
session.set_aside(Snapshot(b"a\\nb", "Unsent é", "unsent"), Position(4, 2.0))
session.save(Snapshot(b"", "Under way meanwhile", ""), Position())
print(flush=True)
input()
"""
    command = [sys.executable, "-c", script, location, str(dictation)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT) as child:
        child.stdout.readline()
        assert (workspace.edits.send_unsent(), workspace.edits.open(dictation, claim=True).holder) == (
            {},
            "pat",
        )
        child.kill()
    (file,) = left_on_this_pc(workspace)
    assert sys.platform == "win32" or not (file.stat().st_mode | file.parent.stat().st_mode) & 0o077
    assert (sam.edits.send_unsent(), sam.edits.open(dictation, claim=True).holder) == ({}, "pat")
    assert workspace.edits.send_unsent() == {dictation: True}
    again = workspace.edits.open(dictation, claim=True)
    assert (again.claimed, again.snapshot.state, again.snapshot.report, again.position.cursor) == (
        True,
        b"a\nb",
        "Unsent é",
        4,
    )
    again.file.let_go()  # As when it dies with everything saved.
    assert workspace.edits.open(dictation, claim=True).claimed and not left_on_this_pc(workspace)


def test_unsent_edits_never_replace_what_another_typed_meanwhile(workspace, sam, dictation):
    away = workspace.edits.open(dictation, claim=True)
    away.set_aside(typed("Pat's"), HERE)
    away.close()
    other = sam.edits.open(dictation, claim=True, force=True)
    other.save(typed("Sam's"), HERE)
    other.close()
    assert workspace.edits.send_unsent() == {dictation: False}
    assert history(sam, dictation) == [(VersionKind.CONFLICT, "Pat's"), (VersionKind.AUTOSAVE, "Sam's")]
    assert sam.edits.current(dictation) == typed("Sam's") and not left_on_this_pc(workspace)


def test_damaged_unsent_edits_are_reported_once_and_a_deleted_dictations_are_dropped(workspace, dictation):
    session = workspace.edits.open(dictation)
    session.file.hold()
    session.close()
    session.file.path.write_bytes(b"half a file")
    with pytest.raises(WorkspaceError, match="damaged"):
        workspace.edits.send_unsent()
    assert workspace.edits.send_unsent() == {}
    workspace.dictations.delete(dictation)
    session.set_aside(typed("late"), HERE)
    assert workspace.edits.send_unsent() == {} and not left_on_this_pc(workspace)


def test_thinning_spares_other_people_handovers_and_deliberate_saves(workspace, sam, dictation):
    workspace.edits.open(dictation).save(typed("pat's handover"), HERE)
    behind = workspace.edits.open(dictation)
    sam.edits.open(dictation).save(typed("sam's last"), HERE)
    for text, keep in (("saved in conflict", True), ("typed on", False)):
        with pytest.raises(Conflict):
            behind.save(typed(text), HERE, keep)
    for number in range(versions.KEPT_AUTOSAVES + 3):
        workspace.edits.open(dictation).save(typed(str(number)), HERE)
    kept = [text for _, text in history(workspace, dictation)[versions.KEPT_AUTOSAVES :]]
    assert kept == ["typed on", "saved in conflict", "sam's last", "pat's handover"]


@pytest.mark.parametrize("location", ["postgresql"], indirect=True)
def test_a_save_whose_answer_was_lost_is_no_conflict(postgres_server, location, dictation):
    cable = Cable(postgres_server.port)
    with Workspace(
        location.replace(str(postgres_server.port), str(cable.port)) + "?sslmode=disable"
    ) as remote:
        session = remote.edits.open(dictation, claim=True)
        cable.cut_after_commit = True
        with pytest.raises(Offline):
            session.save(typed("one"), HERE)
        cable.mend()
        assert remote.edits.current(dictation) == typed("one")
        session.save(typed("one two"), HERE)
        assert remote.edits.current(dictation) == typed("one two")
    cable.close()
