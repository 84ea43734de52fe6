from datetime import date, datetime

import pytest

from engine.workspace.records import Audio, Job, Position, Priority, Snapshot, Status
from engine.workspace.worklist import UNFINISHED, Listing, Order


@pytest.fixture
def listed(workspace):
    jobs = {
        "undated": ("Dr. Lee", Job()),
        "later": ("dr. abbott", Job("muñoz, Ana", "A_1", due=datetime(2030, 1, 2))),
        "sooner": ("Dr. Lee", Job("Zhou, Wei", "AB1", due=datetime(2030, 1, 1))),
        "stat": ("Dr. Lee", Job("Adams, Lee", due=datetime(2031, 1, 1), priority=Priority.STAT)),
        "done": ("Dr. Lee", Job(priority=Priority.STAT)),
    }
    names = {
        workspace.dictations.add(name, doctor, Audio(name.encode(), 1.0), job=job): name
        for name, (doctor, job) in jobs.items()
    }
    workspace.edits.open(max(names)).finish(Snapshot(b"", "Done.", "done"), Position())
    return lambda **options: [names[each] for each in workspace.worklist.ids(Listing(**options))]


def test_orders_put_blanks_last(listed):
    assert listed() == ["stat", "sooner", "later", "undated", "done"]
    assert listed(order=Order.PATIENT)[:3] == ["stat", "later", "sooner"]
    assert listed(order=Order.PATIENT, descending=True)[:3] == ["sooner", "later", "stat"]
    assert listed(order=Order.DOCTOR)[0] == "later"
    assert listed(order=Order.STATUS)[-1] == "done"
    assert all(len(listed(order=order)) == 5 for order in Order)


def test_search_and_filters(listed):
    assert listed(search="Ana MUNOZ") == listed(search="abbott") == listed(search="a_1") == ["later"]
    assert listed(search="lee, zhou") == ["sooner"]
    assert listed(search="%") == listed(doctor="nobody") == []
    assert listed(doctor="DR. LEE", statuses=(Status.FINISHED,)) == ["done"]
    assert "done" not in listed(statuses=UNFINISHED, also_finished_on=date(2020, 1, 1))
    assert listed(statuses=UNFINISHED, also_finished_on=date.today()) == listed()


def test_what_comes_next(workspace, listed):
    worklist = workspace.worklist
    stat, sooner, later = worklist.ids(Listing())[:3]
    assert (worklist.next_open(), worklist.next_open(after=stat)) == (stat, sooner)
    workspace.drafts.fail(stat, "It is damaged.")
    assert (worklist.to_draft(limit=1), worklist.to_draft([sooner], 1)) == ([sooner], [later])
    assert worklist.counts() == {Status.FAILED: 1, Status.WAITING: 3, Status.FINISHED: 1}
    assert worklist.page([stat, 999])[stat].problem == "It is damaged."
