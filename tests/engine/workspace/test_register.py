from contextlib import closing
from dataclasses import replace
from datetime import date
from itertools import permutations

import pytest
from sqlalchemy import delete, func, select

from engine.errors import EarmarkError
from engine.hl7.messages import BadMessage, Message
from engine.office.register.feeds import FeedSettings, receive
from engine.office.register.offers import look_up
from engine.workspace import migrating, schema
from engine.workspace.database import Database
from engine.workspace.dictations import NUMBER_REFUSED
from engine.workspace.failures import Refused
from engine.workspace.patients import NumberTaken
from engine.workspace.records import Audio, Contact, Job, Patient, Snapshot, Visit
from engine.workspace.register import Register
from engine.workspace.store import Workspace
from tests.messages import adt, pv1, siu


def send(workspace, *messages, **settings):
    for text in messages:
        counts = receive(workspace, Message(text.encode()), FeedSettings(**settings))
    return counts


def job(workspace, *details, name="a"):
    return workspace.dictations.add(name, "Dr. Lee", Audio(name.encode(), 1.0), job=Job(*details))


def rows(workspace, *tables):
    with workspace.database.reading() as connection:
        return [connection.scalar(select(func.count()).select_from(table)) for table in tables]


def held(workspace, number):
    patient = workspace.patients.with_number(number)
    return replace(patient, id=0), [replace(each, id=0) for each in workspace.patients.visits(patient.id)]


def in_every_order(workspace, messages):
    for order in permutations(messages):
        with workspace.database.writing() as connection:
            connection.execute(delete(schema.patients))
        send(workspace, *order)
        assert not any(send(workspace, each) for each in order), "a repeat changed something"
        yield order


def test_a_number_is_refused_for_another_name_on_every_path(workspace):
    first, second = job(workspace, "Doe, Jane", "000123"), job(workspace, "Roe, Rick", "123", name="b")
    stored = workspace.dictations.get(second)
    assert (stored.job.record_number, stored.patient_id, stored.problem) == ("", None, NUMBER_REFUSED)
    with pytest.raises(NumberTaken, match="belongs to Doe, Jane"):
        workspace.dictations.update(second, Job("Doe, John", "0-123"))
    with pytest.raises(NumberTaken):
        Register(workspace.database, "pat").save(Patient("Roe", "Rick", "123"))
    send(workspace, adt("A04", 1))
    with pytest.raises(BadMessage, match="another name"):
        send(workspace, adt("A08", 2, name="Roe^Rick", born="19700101"))
    with pytest.raises(BadMessage, match="another name"):
        send(workspace, adt("A08", 2, name="Roe^Rick", sex="M"))
    workspace.dictations.update(second, Job("Jane Doe", "123"))
    assert workspace.patients.chart(second).patient == workspace.patients.chart(first).patient
    assert not workspace.dictations.get(second).problem


def test_a_number_or_a_name_alone_confirms_nobody(workspace):
    send(workspace, adt("A04", 1))
    jobs = job(workspace, "", "123"), job(workspace, "Doe, Jane", name="b")
    assert [workspace.patients.chart(each).patient for each in jobs] == [None, None]


def test_a_patient_whom_only_jobs_brought_in_goes_with_the_last(workspace):
    tables = schema.patients, schema.patient_numbers, schema.patient_words
    first, second = (job(workspace, "Zed Quackenbush", "7", name=name) for name in "ab")
    workspace.dictations.delete(first)
    was = workspace.dictations.get(second).patient_id
    workspace.dictations.update(second, Job("Zed Quackenbusch", "7"))
    assert workspace.patients.get(was).family == "Quackenbusch"
    workspace.dictations.update(second, Job("Roe, Rick", "7"))
    assert workspace.dictations.get(second).patient_id != was and rows(workspace, *tables) == [1, 1, 2]
    workspace.dictations.delete(second)
    assert rows(workspace, *tables) == [0, 0, 0]
    third = job(workspace, "Doe, Jane", "123", name="c")
    send(workspace, adt("A04", 1))
    workspace.dictations.delete(third)
    assert workspace.patients.count() == 1


@pytest.mark.parametrize("message", [adt("A04", 1), adt("A40", 1, number="9", more=["MRG|123"])])
def test_a_job_with_a_mistyped_number_does_not_follow_its_real_owner(workspace, message):
    mistyped = job(workspace, "Roe, Rick", "123")
    send(workspace, message)
    stored = workspace.dictations.get(mistyped)
    assert (stored.job.patient, stored.patient_id, stored.problem) == ("Roe, Rick", None, NUMBER_REFUSED)
    assert workspace.patients.with_number("123").family == "Doe"


def test_updates_and_cancellations_end_the_same_in_any_order(workspace):
    messages = (
        adt("A04", 1, sex="", more=[pv1("V1")]),
        adt("A08", 2, name="Doe-Ray^Jane^M", born="", more=[pv1("V1", "202603021000")]),
        adt("A11", 3, name="Doe-Ray^Jane^M", born="", sex="", more=[pv1("V1", "")]),
    )
    visit = Visit("V1", date(2026, 3, 2), "10:00", "Lee, Ann", "North Clinic", "Varga, Imre", True)
    for _ in in_every_order(workspace, messages):
        assert held(workspace, "123") == (
            Patient("Doe-Ray", "Jane M", "000123", date(1962, 3, 14), "F"),
            [visit],
        )


def test_merges_and_new_numbers_end_the_same_in_any_order(workspace):
    messages = (
        adt("A01", 1, "T1", "Trauma^Alpha", "19000101", "U", [pv1("V1")]),
        adt("A04", 2, more=[pv1("V2", "202603010800")]),
        adt("A40", 3, more=["MRG|T1"]),
        adt("A47", 4, "777", more=["MRG|000123"]),
    )
    for _ in in_every_order(workspace, messages):
        patient, visits = held(workspace, "T1")
        assert patient == Patient("Doe", "Jane", "777", date(1962, 3, 14), "F") == held(workspace, "123")[0]
        assert [each.number for each in visits] == ["V1", "V2"] and workspace.patients.count() == 1


def test_appointments_move_and_are_cancelled_in_any_order(workspace):
    messages = (
        siu("S12", 1, "202603050900"),
        siu("S13", 2, "202603061415"),
        siu("S15", 3, "202603061415", "Cancelled"),
    )
    for _ in in_every_order(workspace, messages):
        assert held(workspace, "123")[1] == [
            Visit("", date(2026, 3, 6), "14:15", "Lee, Ann", "South Clinic", "", True)
        ]


def test_a_merge_moves_jobs_and_leaves_finished_reports_as_written(workspace):
    send(workspace, adt("A04", 1, "55", "Doe^J", more=[pv1("V1")]), adt("A04", 2))
    waiting, finished = (job(workspace, "Doe, J", "55", name=name) for name in "ab")
    workspace.dictations.add_texts(finished, Snapshot(None, "A report.", ""))
    send(workspace, adt("A40", 3, more=["MRG|55"]))
    jobs = [workspace.dictations.get(each) for each in (waiting, finished)]
    assert [(each.job.patient, each.job.record_number) for each in jobs] == [
        ("Doe, Jane", "000123"),
        ("Doe, J", "55"),
    ]
    assert {each.chart.patient.record_number for each in jobs} == {"000123"}


def test_a_job_follows_its_visit_to_a_new_number(workspace):
    send(workspace, adt("A04", 1, more=[pv1("V1")]))
    number = job(workspace, "Doe, Jane", "123")
    (visit,) = workspace.patients.visits(workspace.dictations.get(number).patient_id)
    workspace.dictations.update(number, Job("Doe, Jane", "123", visit_id=visit.id))
    send(workspace, adt("A50", 2, more=["MRG|000123||||V1", pv1("V9", "")]))
    assert workspace.patients.chart(number).visit == replace(visit, number="V9", id=visit.id + 1)
    workspace.dictations.update(number, Job("Roe, Rick", "8", visit_id=visit.id))
    assert workspace.patients.chart(number).visit is None


def test_the_record_number_is_chosen_among_identifiers(workspace):
    send(workspace, adt("A28", 1, "078051120^^^USA^SS~41^^^NORTH^MR"))
    both = adt("A28", 2, "42^^^NORTH^MR~43^^^SOUTH^MR")
    with pytest.raises(BadMessage, match="several authorities"):
        send(workspace, both)
    send(workspace, both, assigning_authority="south")
    assert sorted(each.record_number for each in workspace.patients.search("doe")) == ["41", "43"]


def test_a_refused_message_stores_none_of_its_patients(workspace):
    with pytest.raises(BadMessage, match="no record number"):
        send(workspace, adt("A17", 1, more=["PID|2||||Roe^Rick"]))
    assert workspace.patients.count() == 0


def test_looking_up(workspace):
    send(workspace, adt("A04", 1, more=[pv1("V1")]), adt("A28", 2, "A-9", "Muñoz O'Neil^José", "19800102"))
    wanted = {"ja do": ["Doe"], "12": ["Doe"], "V1": ["Doe"], "3/14/62": ["Doe"], "doe 1962-03-14": ["Doe"]}
    wanted |= {"oneil, jose": ["Muñoz O'Neil"], "a9": ["Muñoz O'Neil"], "j": ["Doe", "Muñoz O'Neil"], "%": []}
    assert {typed: [each.family for each in look_up(workspace, typed, False)] for typed in wanted} == wanted


def test_correcting_and_removing_by_hand(workspace):
    register = Register(workspace.database, "pat")
    added = register.save(Patient("Doe", "Jnae", "12"))
    number = job(workspace, "Doe", "12")
    register.save(Patient("Doe", "Jane", "21", id=added))
    assert workspace.dictations.get(number).job == Job("Doe, Jane", "21")
    assert workspace.patients.with_number("12") is None and not workspace.patients.search("jnae")
    with pytest.raises(EarmarkError, match="has jobs"):
        register.remove(added)
    workspace.dictations.delete(number)
    register.remove(added)
    assert workspace.patients.count() == 0


def test_copies_come_from_the_address_book(workspace):
    varga = Contact("Imre Varga, MD", "Hill Practice", "1 Hill St", "555-0100")
    workspace.address_book.save(varga)
    with pytest.raises(EarmarkError, match="already"):
        workspace.address_book.save(Contact("Dr. Imre Varga"))
    number = job(workspace)
    workspace.dictations.update(number, Job(copies=("Dr. Imre Varga", "the patient")))
    assert workspace.patients.chart(number).copies == (varga, Contact("the patient"))


def test_on_a_server_only_supervisors_change_listed_patients(office):
    tom, sue = office.open("tom"), office.open("sue")
    send(sue, adt("A04", 1, more=[pv1("V1")]))
    own, listed = job(tom, "Roe, Rick", "8"), job(tom, "Doe, Jane", "123", name="b")
    for details in (Job("Rowe, Rick", "8"), Job("Poe, Al", "8"), Job("Poe, Al", "9")):
        tom.dictations.update(own, details)
    register = Register(tom.database, "tom")
    register.save(replace(tom.patients.chart(own).patient, born=date(1970, 1, 1), record_number="10"))
    assert tom.patients.count() == 2
    with pytest.raises(Refused):
        register.save(replace(tom.patients.chart(listed).patient, family="Roe"))
    with pytest.raises(Refused), tom.database.writing() as connection:
        connection.execute(delete(schema.patient_numbers))
    send(sue, adt("A40", 2, more=["MRG|10||||||Poe^Al"]))
    assert tom.patients.chart(own).patient.family == "Doe"


def test_jobs_from_before_the_register_get_their_patients(tmp_path):
    named = [("J. Doe", "123"), ("Doe, Jane", "00123"), ("Roe, Al", "7"), ("Poe, Bo", "7"), ("Moe, Cy", "")]
    with closing(Database(str(tmp_path / "old"))) as old, old.writing() as connection:
        migrating.start_again_at(connection, 9)
        connection.exec_driver_sql("INSERT INTO doctors (name, key) VALUES ('Dr. Lee', 'dr. lee')")
        connection.exec_driver_sql("INSERT INTO blobs VALUES (1, NULL)")
        connection.exec_driver_sql(
            "INSERT INTO dictations (patient, record_number, doctor_id, name, audio_fingerprint, audio_id, "
            "duration, dictated_on, work_type, priority, search_text, status, problem, draft_requests, "
            "revision, cursor, audio_seconds) "
            "VALUES (?, ?, 1, 'a', 'f', 1, 1, '2026-01-01', '', 2, '', 'ready', '', 0, 0, 0, 0)",
            named,
        )
    with Workspace(tmp_path / "old") as workspace:
        jobs = [workspace.dictations.get(at + 1) for at in range(len(named))]
        assert [(each.job.patient, each.job.record_number) for each in jobs] == named
        jane = Patient("Doe", "Jane", "00123", id=1)
        assert [each.chart.patient for each in jobs] == [jane, jane, None, None, None]
        assert workspace.patients.search("jan") == [jane]
