"""Lines, time and reviews outlive a split and a deletion, and hold nothing of the patient."""

from contextlib import closing

import pytest
from sqlalchemy import text

from engine.office.export.tables import work_table
from engine.workspace.failures import Refused
from engine.workspace.profiles import ProfilePart as Kind
from engine.workspace.profiles import ProfileVersion, Trial
from engine.workspace.records import Audio, Job, Position, Snapshot
from engine.workspace.schema import metadata
from engine.workspace.splitting import SplitPart, store_parts
from engine.workspace.store import Workspace

HERS, HIS = "Ann Quill has a sore knee.", "Bob Vance has a cough."


def said(report):
    return Snapshot(b"state", report, report.lower())


def typed_and_reviewed(typist, supervisor):
    job = typist.dictations.add("pt=Quill", "Dr. Lee", Audio(b"sound", 60.0), job=Job("Quill, Ann", "777"))
    typist.edits.open(job).finish(said(f"{HERS}\n{HIS}"), Position())
    supervisor.edits.open(job).finish(said(f"{HERS}\n{HIS}"), Position(), "Quill and Vance are two.")
    return job


def split(workspace, job):
    parts = (SplitPart(Audio(report.encode(), 30.0), None, said(report)) for report in (HERS, HIS))
    return store_parts(workspace.database, workspace.author, workspace.edits.open(job), *parts)


def earned(workspace):
    days = workspace.productivity.per_day()
    lines = {day.author: day.work.characters for day in days if day.work.characters}
    return lines, workspace.team.reviewed_authors(None, None)


@pytest.fixture
def sue(location, workspace):
    with Workspace(location, author="sue") as opened:
        yield opened


def test_they_outlive_a_deletion_without_the_patient(workspace, sue):
    job = typed_and_reviewed(workspace, sue)
    before = workspace.productivity.per_day()
    sue.dictations.delete(job)
    assert workspace.productivity.per_day() == before
    assert earned(workspace) == ({"pat": len(HERS + HIS)}, ["pat"])
    assert work_table(workspace, True, None, None)[1][1:5] == ("pat", job, "(deleted)", "Dr. Lee")
    with workspace.database.reading() as connection:
        stored = str([connection.execute(table.select()).all() for table in metadata.sorted_tables])
    assert "quill" not in stored.lower() and "vance" not in stored.lower()


def test_a_split_neither_loses_lines_nor_earns_them_again(workspace, sue):
    job = typed_and_reviewed(workspace, sue)
    second = split(sue, job)
    assert earned(workspace) == ({"pat": len(HERS + HIS)}, ["pat"])
    (review,) = workspace.team.about(job)
    assert (review.supervisor, review.comment, workspace.team.texts(review.id)) == ("sue", "", ("", ""))
    for part, report in ((job, HERS), (second, HIS)):
        sue.edits.open(part).finish(said(report), Position())
    assert earned(workspace) == ({"pat": len(HERS + HIS)}, ["pat"])


def test_a_server_lets_a_colleague_split_but_not_take_the_lines(office):
    tom, una, sue = map(office.open, ("tom", "una", "sue"))
    job = typed_and_reviewed(tom, sue)
    with closing(una.edits.open(split(una, job))) as editing:
        editing.finish(said(HIS), Position())
    assert earned(sue) == ({"tom": len(HERS + HIS)}, ["tom"])
    for statement in (
        "UPDATE line_counts SET author = 'una'",
        "INSERT INTO line_counts SELECT 99, doctor_id, author, day, 1, false FROM line_counts LIMIT 1",
        "DELETE FROM line_counts",
    ):
        with pytest.raises(Refused), una.database.writing() as connection:
            connection.execute(text(statement))


def test_words_learned_before_a_split_go_with_either_part(workspace, sue):
    job = typed_and_reviewed(workspace, sue)
    learned = [ProfileVersion(part, True, Trial(), [job], b"vance") for part in Kind]
    workspace.profiles.add("Dr. Lee", learned)
    second = split(workspace, job)
    workspace.dictations.update(second, Job(), "Dr. Kim")
    assert workspace.dictations.delete(second) == ["the voice profile of Dr. Lee"]
    assert [each.part for each in workspace.profiles.history("Dr. Lee")] == [Kind.VOICE]
