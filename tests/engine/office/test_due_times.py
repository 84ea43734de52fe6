from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from engine.office.due_times import rescheduled, with_due_time
from engine.office.settings import OfficeSettings
from engine.workspace.records import Audio, Job, Priority

STAT, HIGH, ROUTINE = Priority


@pytest.mark.parametrize(
    ("was", "due", "now", "typed", "hours"),
    [
        (ROUTINE, None, STAT, None, 2),
        (ROUTINE, 1, STAT, None, 1),
        (ROUTINE, -3, STAT, None, -3),
        (ROUTINE, None, STAT, 5, 5),
        (ROUTINE, None, HIGH, None, 24),
        (STAT, None, ROUTINE, None, 24),
        (STAT, 1, ROUTINE, None, 1),
    ],
)
def test_a_change_of_priority_moves_the_due_time(workspace, was, due, now, typed, hours):
    def after(hours):
        return hours and datetime.fromtimestamp(
            (datetime.now().astimezone() + timedelta(hours=hours)).timestamp()
        )

    job = with_due_time(Job(due=after(due), priority=was), OfficeSettings())
    stored = workspace.dictations.get(workspace.dictations.add("visit", "Dr. Lee", Audio(b"a", 9.0), job=job))
    changed = rescheduled(
        workspace, stored, replace(stored.job, priority=now, due=after(typed) or stored.job.due)
    )
    assert abs(changed.due - after(hours)) < timedelta(minutes=5)
