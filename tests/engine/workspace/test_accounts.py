"""Turnaround, billing, quality and the rate of lines, against figures worked out apart."""

from datetime import date, datetime, timedelta

import pytest
from sqlalchemy import insert, update

from engine.office.accounts import Grouping, account_table
from engine.office.export.tables import csv_text, work_table
from engine.office.team import people_table
from engine.workspace.failures import Refused
from engine.workspace.records import Audio, Job, Position
from engine.workspace.review_scores import ErrorClass
from engine.workspace.schema import dictations, editing_time
from engine.workspace.store import Workspace
from tests.engine.workspace.test_roles import finished, said


def job(workspace, doctor, work_type, arrived, due, lines=None):
    """`arrived` and `due` are hours from now."""
    now = datetime.now()
    details = Job("Quill, Ann", work_type=work_type, due=due and now + timedelta(hours=due))
    number = workspace.dictations.add("visit", doctor, Audio(f"{arrived}".encode(), 9.0), job=details)
    with workspace.database.writing() as connection:
        arrival = now.astimezone() + timedelta(hours=arrived)
        connection.execute(update(dictations).filter_by(id=number).values(arrived_at=arrival))
    if lines:
        workspace.edits.open(number).finish(said("x" * 65 * lines), Position())
    return number


def rows(workspace, name, by=Grouping.DOCTOR, since=None):
    return account_table(workspace, name, since, None, by)[1:]


def test_turnaround_and_billing_outlive_their_jobs(workspace):
    late = job(workspace, "Dr. Lee", "Consult", -30, -6, lines=2)
    reopened = job(workspace, "Dr. Lee", "consult", -10, 14, lines=3)
    workspace.edits.open(reopened).save(said("Again."), Position())
    workspace.dictations.update(reopened, Job(work_type="consult", due=datetime(2020, 1, 1)))
    job(workspace, "Dr. Lee", "consult", -8, 14, lines=3)
    job(workspace, "=Kim()", "", -2, None, lines=4)
    waiting = job(workspace, "Dr. Lee", "Letter", -4, -2)
    workspace.dictations.update(
        late, Job("Quill, Ann", work_type="Consult")
    )  # Too late to drop the due time.
    workspace.dictations.delete(late)
    assert rows(workspace, "turnaround", Grouping.BOTH) == [
        ("=Kim()", "(none)", 1, 2.0, 2.0, 0, None, 0),
        ("Dr. Lee", "consult", 3, 16.0, 30.0, 1, 66.6, 0),
        ("Dr. Lee", "Letter", 0, None, None, 0, None, 1),
        ("(all)", None, 4, 12.5, 30.0, 1, 66.6, 1),
    ]
    assert [(row[0], row[-1]) for row in rows(workspace, "late jobs")] == [(waiting, 2.0), (late, 6.0)]
    assert csv_text(rows(workspace, "billing")) == "'=Kim(),1,260,4.0\nDr. Lee,3,520,8.0\n(all),4,780,12.0\n"
    assert rows(workspace, "billing", since=date.today() + timedelta(1)) == []
    assert people_table(workspace, None, None)[1][-1] == 1


def test_every_table_gives_one_rate(workspace):
    done, other = job(workspace, "Dr. Lee", "", -1, None, lines=100), job(workspace, "Dr. Lee", "", -2, None)
    today, before = date.today(), date.today() - timedelta(1)
    spent = [
        (done, "pat", before, 1200),
        (done, "pat", today, 600),
        (done, "sue", today, 500),
        (other, "pat", today, 700),
    ]
    with workspace.database.writing() as connection:
        connection.execute(editing_time.delete())
        connection.execute(insert(editing_time).values(spent))
    (per_day,) = (row for row in work_table(workspace, False, today, None) if row[1] == "pat")
    per_report, person = work_table(workspace, True, today, None)[1], people_table(workspace, today, None)[1]
    assert (per_day[-1], per_report[-1], person[6]) == (200, 200, 200)


def test_scores_outlive_their_jobs(workspace, location):
    first, second = (job(workspace, "Dr. Lee", "", hours, None, lines=1) for hours in (-1, -2))
    with Workspace(location, author="sue") as sue:
        sue.edits.open(first).finish(said("a"), Position(), "", [ErrorClass.CRITICAL, ErrorClass.NONCRITICAL])
        sue.edits.open(second).finish(said("b"), Position(), "", [ErrorClass.FEEDBACK])
        sue.dictations.delete(first)
    assert rows(workspace, "quality") == [("pat", 2, 98.0, 1, 1, 1)]


def test_a_transcriptionist_sees_only_their_own(office):
    sue, tom, una = map(office.open, ("sue", "tom", "una"))
    sue.edits.open(finished(tom)).finish(said("a"), Position(), "", [])
    assert [len(rows(each, "quality")) for each in (sue, tom, una)] == [1, 1, 0]
    assert [len(work_table(each, True, None, None)) for each in (sue, tom, una)] == [2, 2, 1]
    for name in ("turnaround", "late jobs", "billing"):
        with pytest.raises(Refused):
            rows(tom, name)
