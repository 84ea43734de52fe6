from datetime import date, datetime, timedelta

import pytest
from sqlalchemy import func, select, text, update

from engine.errors import Cancelled, EarmarkError
from engine.office.deleting import delete_dictations
from engine.office.retention import preview, read_policy, run_retention
from engine.progress import Progress
from engine.workspace import retention
from engine.workspace.backups import back_up, restore
from engine.workspace.log import Action
from engine.workspace.originals import originals_of
from engine.workspace.patients import add_patient
from engine.workspace.records import Audio, Job, NoAudio, Position, Snapshot
from engine.workspace.retention import Expiring, Policy, RetentionPaused
from engine.workspace.routes import Route
from engine.workspace.schema import blob_parts, deliveries, dictations, log, patients, referrals, visits
from engine.workspace.splitting import SplitPart, store_parts
from engine.workspace.store import Workspace

TODAY = date.today()


def finished(workspace, name, job=None):
    number = workspace.dictations.add(name, "Dr. Lee", Audio(f"sound of {name}".encode(), 9.0), job=job)
    session = workspace.edits.open(number, claim=True)
    session.finish(Snapshot(b"state", f"Report of {name}.", "report"), Position())
    session.close()
    return number


def pass_days(workspace, days):
    """Makes all that has happened so much older."""
    with workspace.database.writing() as connection:
        for column in (log.c.at, dictations.c.dictated_on):
            for number, when in connection.execute(select(column.table.c.id, column)).all():
                older = update(column.table).filter_by(id=number).values({column: when - timedelta(days)})
                connection.execute(older)


def run(workspace, policy):
    workspace.retention.set(policy, TODAY)
    return run_retention(workspace.location)


def jobs(workspace):
    return [name for _, name in workspace.worklist.names()]


def count(workspace, table):
    with workspace.database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_ages_are_read_as_people_write_them():
    assert read_policy(" 90 Days", "7y") == Policy(90, (date(2031, 1, 1) - date(2024, 1, 1)).days)
    assert str(read_policy("1,000d", "1 year")) == "audio after 1,000 days, everything after 1 year"
    assert not read_policy("never", "")
    for audio, everything in (("7", ""), ("", "7d"), ("0d", ""), ("-9d", ""), ("", "1,5y"), ("99y", "")):
        with pytest.raises(EarmarkError):
            read_policy(audio, everything)


def test_audio_goes_with_what_was_heard_in_it_and_the_report_stays(workspace, tmp_path):
    old = workspace.dictations.get(finished(workspace, "old"))
    workspace.emissions.put(old.audio_fingerprint, "model", "", b"emissions", dictation_id=old.id)
    pass_days(workspace, 91)
    new = finished(workspace, "new")
    assert run_retention(workspace.location) == "" and count(workspace, blob_parts) == 3
    assert "Due to go: the audio of 1 job." in str(preview(workspace, Policy(90)))
    assert run(workspace, Policy(92)) == ""
    assert run(workspace, Policy(90)) == "Removed by age: the audio of 1 job."
    assert run_retention(workspace.location) == "" and count(workspace, blob_parts) == 1
    assert workspace.log.entries(old.id)[0].detail == "its audio, by age"
    assert workspace.edits.current(old.id).report == "Report of old."
    assert [item.id for item in workspace.evaluations.items("Dr. Lee")] == [new]
    assert workspace.dictations.add("again", "Dr. Lee", Audio(b"sound of old", 9.0)) == old.id
    with pytest.raises(NoAudio):
        workspace.emissions.put(old.audio_fingerprint, "model", "", b"late", dictation_id=old.id)
    assert not any(b"sound of old" in file.read_bytes() for file in workspace.folder.glob("*.sqlite*"))

    back_up(workspace.location, tmp_path / "backup")
    restore(str(tmp_path / "restored"), tmp_path / "backup")
    with Workspace(tmp_path / "restored") as restored, pytest.raises(NoAudio, match=str(TODAY)):
        restored.dictations.audio(old.id)
    with pytest.raises(RetentionPaused, match="restored"):
        run_retention(restored.location)
    workspace.dictations.delete(old.id)
    assert workspace.dictations.audio(new) == b"sound of new"


def test_work_in_hand_and_held_jobs_stay_even_if_they_became_so_during_the_run(workspace):
    names = "plain", "held", "open", "referred", "held late"
    _, held, opened, referred, late = (finished(workspace, name) for name in names)
    workspace.dictations.add("waiting", "Dr. Lee", Audio(b"waiting", 1.0))
    workspace.retention.hold([held])
    session = workspace.edits.open(opened, claim=True)
    with workspace.database.writing() as connection:
        row = {"dictation_id": referred, "kind": "review", "author": "pat", "sent_at": datetime.now()}
        connection.execute(referrals.insert(), row)
    pass_days(workspace, 400)
    spared = preview(workspace, policy := Policy(7, 365)).spared
    assert spared == {"on legal hold": 1, "unfinished": 1, "open": 1, "with a supervisor": 1}

    class Meanwhile(Progress):
        def update(self, *_):
            workspace.retention.hold([late])

    workspace.retention.set(policy, TODAY)
    assert run_retention(workspace.location, progress=Meanwhile()) == "Removed by age: 1 job with everything."
    assert jobs(workspace) == [*names[1:], "waiting"] and count(workspace, blob_parts) == 5
    session.close()
    workspace.retention.hold([held], False)
    assert run_retention(workspace.location) == "Removed by age: 2 jobs with everything."


def test_an_undelivered_job_stays_and_a_delivered_one_goes_without_a_cancellation(workspace, tmp_path):
    workspace.routes.put(Route("Chart", folder=str(tmp_path)))
    finished(workspace, "visit", Job("Roe, Jane", "1"))
    pass_days(workspace, 100)
    assert run(workspace, Policy(7, 90)) == ""
    assert preview(workspace, Policy(7)).spared == {"undelivered": 1}
    with workspace.database.writing() as connection:
        connection.execute(update(deliveries).values(state="sent", sendings=1))
    assert run_retention(workspace.location) and count(workspace, deliveries) == 0


def test_everything_covers_imported_reports_and_the_register(workspace):
    finished(workspace, "gone", Job("Roe, Jane", "1"))
    held = finished(workspace, "held", Job("Poe, Ed", "2"))
    workspace.retention.hold([held])
    long_ago, lately = TODAY - timedelta(400), TODAY - timedelta(300)
    workspace.reports.add("Dr. Lee", [("old", long_ago, "Old."), ("recent", lately, "Recent.")])
    blank = dict.fromkeys(("number", "appointment", "time", "doctor", "facility", "referring_doctor"), "")
    with workspace.database.writing() as connection:

        def visit(patient, day):
            row = {"patient_id": patient, "day": day, "cancelled": False, "stated": {"day": str(long_ago)}}
            connection.execute(visits.insert(), blank | row)

        visit(workspace.dictations.get(held).patient_id, long_ago)
        for name, stated, day in (
            ("Old", long_ago, long_ago),
            ("Back", long_ago, lately),
            ("New", TODAY, None),
        ):
            row = {"family": name, "given": "", "record_number": name, "listed": True}
            visit(add_patient(connection, row | {"stated": {"family": f"{stated}T12:00:00"}}), day)
    pass_days(workspace, 400)
    listed = "1 job with everything, 1 imported report, 2 visits, 1 patient."
    assert listed in str(preview(workspace, Policy(None, 365)))
    assert run(workspace, Policy(None, 365)) == f"Removed by age: {listed}"
    assert workspace.reports.texts() == ["Report of held.", "Recent."]
    with workspace.database.reading() as connection:
        assert set(connection.scalars(select(patients.c.family))) == {"Poe", "Back", "New"}


def test_a_clock_that_jumps_ahead_pauses_it(workspace, monkeypatch):
    finished(workspace, "visit")
    workspace.retention.set(Policy(None, 365), TODAY)
    with monkeypatch.context() as patch:
        patch.setattr(retention, "database_time", lambda _: datetime.now() + timedelta(3650))
        for _ in range(2):
            with pytest.raises(RetentionPaused, match="clock"):
                run_retention(workspace.location)
    assert run_retention(workspace.location) == "" and jobs(workspace) == ["visit"]


def test_work_done_under_a_clock_that_was_behind_is_not_old(workspace):
    finished(workspace, "yesterday")
    job = finished(workspace, "flat battery")
    with workspace.database.writing() as connection:
        connection.execute(update(log).filter_by(dictation_id=job).values(at=datetime(2001, 1, 1)))
        connection.execute(update(dictations).filter_by(id=job).values(dictated_on=date(2001, 1, 1)))
    assert not any(preview(workspace, Policy(7, 30)).due.values())


def test_a_run_stops_when_it_is_cancelled_or_the_policy_changes(workspace):
    job = finished(workspace, "visit")
    pass_days(workspace, 100)

    class Stopping(Progress):
        def update(self, *_):
            raise Cancelled

    workspace.retention.set(Policy(90), TODAY)
    with pytest.raises(Cancelled):
        run_retention(workspace.location, progress=Stopping())
    workspace.retention.set(Policy(), TODAY)
    with pytest.raises(RetentionPaused):
        workspace.retention.remove(Expiring.AUDIO, [job], Policy(90), TODAY)
    assert workspace.dictations.audio(job)


def test_a_held_job_is_neither_deleted_nor_split(workspace):
    free, held = finished(workspace, "free"), finished(workspace, "held")
    session = workspace.edits.open(held, claim=True)
    workspace.retention.hold([held])
    part = SplitPart(Audio(b"half", 4.5), None, Snapshot(b"", "Half.", "half"))
    for attempt in (
        lambda: delete_dictations(workspace, [free, held]),
        lambda: workspace.dictations.delete(held),
        lambda: store_parts(workspace.database, "pat", session, part, part),
    ):
        with pytest.raises(EarmarkError, match="legal hold"):
            attempt()
    session.close()
    assert jobs(workspace) == ["free", "held"] and workspace.dictations.audio(held) == b"sound of held"
    assert [entry.detail for entry in workspace.log.entries(action=Action.LEGAL_HOLD)] == ["placed"]


def test_the_server_keeps_a_held_job_from_everyone_and_retention_from_typists(office):
    sue, tom = office.open("sue"), office.open("tom")
    held = finished(tom, "held")
    finished(tom, "free")
    sue.retention.hold([held])

    def refused(person, statement, message):
        with pytest.raises(EarmarkError, match=message), person.database.writing() as connection:
            connection.execute(text(statement))

    for person in (sue, office.owner):
        for table in ("dictations", "versions", "reports", "blob_parts"):
            refused(person, f"DELETE FROM {table}", "legal hold")
        refused(person, "UPDATE dictations SET audio_id = (SELECT max(id) FROM blobs)", "legal hold")
    refused(tom, "UPDATE dictations SET legal_hold = false", "supervisor")
    refused(tom, "UPDATE dictations SET audio_removed_on = now() WHERE NOT legal_hold", "supervisor")
    refused(tom, "INSERT INTO settings VALUES ('retention', 1, '')", "supervisor")
    pass_days(office.owner, 100)
    assert run(sue, Policy(90)) == "Removed by age: the audio of 1 job."
    with pytest.raises(EarmarkError, match="supervisor"):
        run_retention(tom.location)
    assert run(sue, Policy(90, 99)) == "Removed by age: 1 job with everything."


def test_what_a_split_replaced_goes_with_the_audio_unless_a_part_is_held(office):
    sue, tom = office.open("sue"), office.open("tom")
    session = tom.edits.open(first := finished(tom, "two patients"), claim=True)
    parts = (SplitPart(Audio(half, 4.5), None, Snapshot(b"", "Half.", "half")) for half in (b"one", b"two"))
    second = store_parts(tom.database, "tom", session, *parts)
    session.close()
    for job in (first, second):
        (session := sue.edits.open(job, claim=True)).finish(Snapshot(b"", "Done.", "done"), Position())
        session.close()
    pass_days(office.owner, 100)
    sue.retention.hold([second])
    assert run(sue, Policy(90)) and originals_of(sue.database, second)
    sue.retention.hold([second], False)
    assert run(sue, Policy(90)) and count(sue, blob_parts) == 0
