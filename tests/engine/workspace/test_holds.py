"""A trainee's reports wait for a review, in a folder and on a server."""

from datetime import datetime, timedelta

import pytest

from engine.errors import EarmarkError
from engine.workspace.failures import Refused
from engine.workspace.log import Action
from engine.workspace.records import Audio, Job, Position, Snapshot
from engine.workspace.review_scores import ErrorClass
from engine.workspace.store import Workspace
from engine.workspace.worklist import Listing
from tests.engine.workspace.test_roles import finished, said, split, sql


@pytest.fixture
def tia(location, workspace):
    workspace.people.set_trainee("tia", True)
    with Workspace(location, author="tia") as opened:
        yield opened


def review(supervisor, job, text="Checked.", classes=None):
    supervisor.edits.open(job).finish(said(text), Position(), "", classes)


def test_only_a_supervisors_review_lifts_a_hold(workspace, tia):
    job = finished(tia)
    assert workspace.worklist.page([job])[job].stage == "Held" and not tia.is_supervisor
    review(tia, job)
    workspace.edits.open(job).finish(said("Finished, not reviewed."), Position())
    workspace.people.set_trainee("tia", False)
    assert workspace.team.is_held(job) and len(workspace.team.about(job)) == 1
    review(workspace, job)
    assert not workspace.team.awaits_review(job)
    assert [(each.kind, each.author) for each in tia.team.unseen()] == [("review", "tia")]


def test_what_a_trainee_types_or_imports_later_waits_too(workspace, tia):
    review(workspace, job := finished(tia))
    tia.edits.open(job).save(said("Changed."), Position())
    assert workspace.team.awaits_review(job)
    imported = tia.dictations.add("other", "Dr. Lee", Audio(b"other", 9.0))
    tia.dictations.add_texts(imported, Snapshot(None, "Typed elsewhere.", ""))
    assert workspace.team.held() == {imported}
    review(workspace, imported)
    assert workspace.team.held() == set()


def test_one_review_settles_a_hold_and_a_question(workspace, tia):
    tia.team.ask(job := finished(tia), "Which side?")
    workspace.team.answer(job, "Left.")
    assert tia.worklist.next_open(person="tia") == job
    tia.team.ask(job, "Sure?")
    review(workspace, job)
    assert workspace.team.waiting() == []


def test_a_held_report_is_overdue_and_its_turnaround_ends_with_the_review(workspace, tia):
    due = datetime.now() - timedelta(hours=6)
    job = tia.dictations.add("visit", "Dr. Lee", Audio(b"sound", 9.0), job=Job(due=due))
    tia.edits.open(job).finish(said("Done."), Position())
    assert (workspace.worklist.ids(Listing(overdue=True)), workspace.productivity.total().late) == ([job], 0)
    assert workspace.worklist.loads() == {None: (0, 1)}
    review(workspace, job)
    assert (workspace.worklist.ids(Listing(overdue=True)), workspace.productivity.total().late) == ([], 1)


def test_a_trainee_cannot_promote_themselves_and_nobody_locks_themselves_out(workspace, tia):
    with pytest.raises(Refused):
        tia.people.set_trainee("tia", False)
    with pytest.raises(EarmarkError, match="yourself"):
        workspace.people.set_trainee("pat", True)
    workspace.people.remove("tia")
    assert workspace.people.names() == ["pat"] and workspace.team.is_held(finished(tia))


def test_the_server_keeps_the_hold_against_plain_sql(office):
    sue, tom, una = map(office.open, ("sue", "tom", "una"))
    sue.people.set_trainee("tom", True)
    office.owner.people.add("tom")  # As for a new password.
    job = finished(tom)
    for statement in (
        "DELETE FROM referrals",
        "UPDATE referrals SET returned_at = now()",
        "UPDATE referrals SET kind = 'question'",
        "UPDATE staff SET trainee = false",
        "DELETE FROM staff",
        "UPDATE line_counts SET finished_at = now()",
        "UPDATE line_counts SET due = now()",
        "UPDATE dictations SET arrived_at = now() + interval '1 day'",
        "INSERT INTO review_scores VALUES (1, 1, 'tom', now(), '[]', 0, 0, 100)",
    ):
        for typist in (tom, una):
            with pytest.raises(Refused):
                sql(typist, statement)
                pytest.fail(statement)
    with pytest.raises(Refused):
        tom.log.add(Action.EXPORTED, job, detail="pdf")
    review(sue, job, classes=[ErrorClass.CRITICAL])
    tom.log.add(Action.EXPORTED, job, detail="pdf")
    assert not sue.team.is_held(job)
    sql(tom, "UPDATE reports SET text = 'Both patients.'")
    assert sue.team.is_held(job)
    second = split(tom, job)
    assert sue.team.awaits_review(job) and sue.team.awaits_review(second)


def test_the_server_refuses_a_demoted_supervisors_settings_and_bulk_export(office):
    sue = office.open("sue")
    sue.settings.put("office", b"24")
    sue.log.add_bulk_export("everything")
    office.owner.people.add("sue", supervisor=False)
    assert sue.is_supervisor  # Her open window does not know.
    for attempt in (
        lambda: sue.settings.put("office", b"700"),
        lambda: sue.settings.put("style.rules", b""),
        lambda: sue.settings.put("anything new", b""),
        lambda: sue.log.add_bulk_export("everything"),
    ):
        with pytest.raises(Refused):
            attempt()
    sue.settings.put("open_folder/sue", b"here")
    assert [each.detail for each in sue.log.entries(limit=3)] == [
        "people: sue is a transcriptionist",
        "in bulk: everything",
        "setting office",
    ]


def test_a_removed_persons_jobs_go_back_to_the_pool(office):
    sue, tom = office.open("sue"), office.open("tom")
    assigned, opened, asked = (
        tom.dictations.add(name, "Dr. Lee", Audio(name.encode(), 9.0)) for name in "abc"
    )
    sue.team.assign([assigned], "tom")
    tom.edits.open(opened, claim=True)
    tom.team.ask(asked, "Which?")
    assert sue.worklist.next_open(person="una") is None
    assert office.owner.people.remove("tom") == 1
    assert sue.team.answer(asked, "That.") is None
    assert sue.worklist.loads() == {None: (3, 0)} and sue.team.holders() == {}
    assert sue.log.entries(limit=2)[1].detail == "people: tom is removed"
