"""What leaves by MLLP, and when. The sample reports are model-written."""

import socket
import threading
from dataclasses import replace
from datetime import date

import pytest

from engine.errors import EarmarkError
from engine.hl7.messages import BadMessage, Message
from engine.hl7.mllp import Client, Unreachable
from engine.office.deleting import delete_dictations
from engine.office.delivery.presenting import delivery_word, moving_question
from engine.office.delivery.routes import save_route
from engine.office.delivery.sending import MOST_REFUSALS, Sender
from engine.office.export.mdm import exported_message
from engine.workspace.backups import back_up, move, restore
from engine.workspace.log import Action
from engine.workspace.records import Audio, Job, Position, Snapshot, Status, WorkspaceError
from engine.workspace.routes import Route
from engine.workspace.splitting import SplitPart, store_parts
from engine.workspace.store import Workspace
from tests.record_system import finish, finished_job

JANE, OMAR = Job("Doe, Jane", "123"), Job("Haddad, Omar", "456")


def standing(workspace, job):
    row = workspace.worklist.page([job])[job]
    return row.delivery, row.delivery_reason


def ids(chart, field=12):
    return [each.get("TXA", field) for each in chart.messages]


def refuse(error):
    def answer(_):
        raise error

    return answer


def lose_the_answer(monkeypatch, send):
    real = Client.send

    def unanswered(self, data):
        real(self, data)
        raise Unreachable("No answer.")

    with monkeypatch.context() as patch:
        patch.setattr(Client, "send", unanswered)
        assert send().outages


def test_without_a_route_nothing_is_queued_and_old_reports_stay_until_asked_for(workspace, request, send):
    job = finished_job(workspace)
    chart = request.getfixturevalue("chart")
    assert (send().sent, standing(workspace, job)) == (0, ("", ""))
    workspace.outbox.send_job(job)
    assert standing(workspace, job) == ("Waiting", "")
    assert (send().sent, send().sent, standing(workspace, job)) == (1, 0, ("Sent", ""))
    assert chart.filed() == [("T02", "123", ["BP 120/80."])]
    assert ids(chart)[0] in workspace.log.entries(job, action=Action.EXPORTED)[0].detail


def test_routes_go_by_doctor_and_work_type(workspace, chart, send):
    workspace.doctors.add("Dr. Lee")
    save_route(workspace, replace(workspace.routes.named("chart"), doctor="lee", work_type="LETTER"))
    finished_job(workspace, "One.", replace(JANE, work_type="Letter"))
    finished_job(workspace, "Two.", replace(JANE, work_type="Letter"), "Dr. Roy")
    third = finished_job(workspace, "Three.")
    assert send().sent == 1
    workspace.dictations.update(third, replace(JANE, work_type="Letter"))
    send()
    assert [lines for *_, lines in chart.filed()] == [["One."], ["Three."]]


@pytest.mark.parametrize(
    ("job", "text", "reason"),
    [
        (Job(), "Fine.", "no patient"),
        (Job("Doe, Jane"), "Fine.", "record number"),
        (JANE, "Give ____ mg.", "open blank"),
        (JANE, "Seen on [[date of service]].", "open blank"),
        (JANE, "Patient: Omar Haddad\nFine.", "its report names"),
    ],
)
def test_what_must_not_leave_waits_with_its_reason_and_holds_up_no_other(workspace, chart, job, text, reason):
    number, _ = finished_job(workspace, text, job), finished_job(workspace, "Other.", OMAR)
    assert Sender(workspace).send_due().sent == 1
    assert standing(workspace, number)[0] == "Waiting" and reason in standing(workspace, number)[1]
    workspace.dictations.update(number, JANE)
    if text != "Fine.":
        finish(workspace, number, "Fine.")
    Sender(workspace).send_due()
    assert chart.filed()[1:] == [("T02", "123", ["Fine."])]


def test_text_that_is_being_changed_does_not_leave(workspace, chart, send):
    job = finished_job(workspace)
    workspace.edits.open(job).save(Snapshot(None, "BP 1", "b p"), Position())
    assert send().sent == 0 and "reopened" in standing(workspace, job)[1]
    finish(workspace, job, "BP 130/80.")
    send()
    assert chart.filed() == [("T02", "123", ["BP 130/80."])]


def test_corrections_and_addenda_name_their_parent(workspace, chart, send):
    job = finished_job(workspace, "No pain.")
    for text in (
        "No pain.",
        "No pain.",
        "No pain.\n\nADDENDUM: K 4.1.",
        "No pain. At rest.",
        "No pain. At rest.\nCalled.",
    ):
        finish(workspace, job, text)
        send()
    assert chart.filed() == [
        ("T02", "123", ["No pain."]),
        ("T06", "123", ["ADDENDUM: K 4.1."]),
        ("T10", "123", ["No pain. At rest."]),
        ("T06", "123", ["Called."]),
    ]
    first, _, third, _ = ids(chart)
    assert ids(chart, 13) == ["", first, first, third] and len(set(ids(chart))) == 4
    with pytest.raises(EarmarkError, match="replaced"):
        workspace.outbox.resend(workspace.outbox.entries([job])[0])

    workspace.dictations.update(job, OMAR)
    send()
    assert [each.event for each in chart.messages[4:]] == ["T11"] * 4
    assert ids(chart)[4:] == ids(chart)[3::-1]


def test_moving_a_report_cancels_it_and_the_new_patient_gets_it_once_it_is_finished_again(
    workspace, chart, send
):
    job = finished_job(workspace)
    send()
    workspace.dictations.update(job, OMAR)
    workspace.edits.open(job).save(Snapshot(None, "BP 120/80.", "another truth"), Position())
    send()
    assert (workspace.dictations.get(job).status, standing(workspace, job)[0]) == (
        Status.EDITING,
        "Cancelled",
    )
    finish(workspace, job, "BP 120/80.")
    send()
    assert chart.filed() == [
        ("T02", "123", ["BP 120/80."]),
        ("T11", "123", []),
        ("T02", "456", ["BP 120/80."]),
    ]
    assert ids(chart)[0] == ids(chart)[1] != ids(chart)[2] and ids(chart, 13) == [""] * 3
    assert [each.get("PID", 5) for each in chart.messages] == ["Doe", "Doe", "Haddad"]


@pytest.mark.parametrize("change", [{"patient": "Doe, Jayne"}, {"service_date": date(2027, 1, 2)}])
def test_other_details_make_a_correction(workspace, chart, send, change):
    job = finished_job(workspace)
    send()
    workspace.dictations.update(job, replace(JANE, **change))
    finish(workspace, job, "BP 120/80.")
    send()
    assert [each.event for each in chart.messages] == ["T02", "T10"]


@pytest.mark.parametrize("release", ["export", "review", None])
def test_a_new_patient_on_a_released_report_is_a_correction_that_keeps_the_old_values(workspace, release):
    job = finished_job(workspace)
    if release == "export":
        workspace.log.add(Action.EXPORTED, job)
    elif release:
        finish(workspace, job, "BP 120/80.", "")
    workspace.dictations.update(job, replace(JANE, work_type="Letter"))
    assert workspace.dictations.get(job).status is Status.FINISHED
    workspace.dictations.update(job, replace(OMAR, work_type="Letter"))
    kept = [(each.author, each.was) for each in workspace.outbox.amendments(job)]
    assert kept == [("pat", {"Patient": "Doe, Jane", "Record number": "123"})] * bool(release)
    assert workspace.dictations.get(job).status is (Status.EDITING if release else Status.FINISHED)
    assert not any("Doe" in entry.detail for entry in workspace.log.entries())


def test_an_outage_loses_nothing_and_what_never_left_needs_no_cancelling(workspace, chart, send):
    route = workspace.routes.named("Chart")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        save_route(workspace, replace(route, port=closed.getsockname()[1]))
        job = finished_job(workspace)
        assert "refused" in send().outages["Chart"] and "refused" in standing(workspace, job)[1]
    workspace.dictations.update(job, OMAR)
    save_route(workspace, route)
    send()
    assert chart.filed() == [("T02", "456", ["BP 120/80."])]


def test_an_unanswered_message_leaves_again_as_it_was_and_before_its_correction(
    workspace, chart, send, monkeypatch
):
    job = finished_job(workspace)
    lose_the_answer(monkeypatch, send)
    finish(workspace, job, "BP 130/80.")
    send()
    assert [(event, lines) for event, _, lines in chart.filed()] == [("T02", ["BP 120/80."])] * 2 + [
        ("T10", ["BP 130/80."])
    ]
    assert chart.messages[0].control_id == chart.messages[1].control_id and ids(chart)[0] == ids(chart)[1]


def test_an_unanswered_message_for_the_wrong_patient_is_cancelled_and_not_repeated(
    workspace, chart, send, monkeypatch
):
    job = finished_job(workspace)
    lose_the_answer(monkeypatch, send)
    workspace.dictations.update(job, OMAR)
    send()
    assert [each.event for each in chart.messages] == ["T02", "T11"]


def test_a_change_while_a_message_is_being_made_stops_it(workspace, chart, send, monkeypatch):
    job, connect = finished_job(workspace), Client.connect
    with monkeypatch.context() as patch:
        patch.setattr(
            Client, "connect", lambda self: (workspace.dictations.update(job, OMAR), connect(self))[1]
        )
        assert send().sent == 0
    send()
    assert chart.filed() == [("T02", "456", ["BP 120/80."])]


def test_a_rejection_shows_its_reason_and_a_resend_keeps_the_document_id(workspace, chart, send):
    job, chart.answer = finished_job(workspace), refuse(BadMessage("No such visit"))
    assert (send().rejected, send().rejected) == (1, 0)
    assert standing(workspace, job) == ("Rejected", "Chart: The receiver answered AE: No such visit")
    (rejected,), chart.answer = workspace.outbox.resendable(job), lambda _: None
    for _ in range(2):
        workspace.outbox.resend(rejected)
        send()
    assert ids(chart) == [rejected.document_id] * 2 and standing(workspace, job) == ("Sent", "")


def test_a_busy_receiver_is_tried_again_but_not_for_ever(workspace, chart, send):
    job, chart.answer = finished_job(workspace), refuse(EarmarkError("Busy"))
    assert [send().rejected for _ in range(MOST_REFUSALS)] == [0] * (MOST_REFUSALS - 1) + [1]
    with pytest.raises(EarmarkError, match="still wait"):
        workspace.routes.remove(workspace.routes.named("Chart"))
    workspace.outbox.stop(workspace.outbox.entries()[0])
    assert standing(workspace, job)[0] == "Stopped" and workspace.outbox.counts() == (0, 0)


def test_a_split_cancels_the_whole(workspace, chart, send):
    job = finished_job(workspace, "Jane is well.\nOmar has gout.")
    send()
    parts = (
        SplitPart(Audio(text.encode(), 30), None, Snapshot(None, text, text))
        for text in ("Jane is well.", "Gout.")
    )
    store_parts(workspace.database, "pat", workspace.edits.open(job), *parts)
    finish(workspace, job, "Jane is well.")
    send()
    assert chart.filed()[1:] == [("T11", "123", []), ("T02", "123", ["Jane is well."])]
    assert b"Omar" not in b"".join(file.read_bytes() for file in workspace.folder.glob("*.sqlite*"))


@pytest.mark.parametrize("withdraw", [True, False])
def test_deleting_cancels_if_asked_and_leaves_nothing_of_the_patient(workspace, chart, send, withdraw):
    job = finished_job(workspace, job=Job("Zebulon, Jane", "123"))
    send()
    delete_dictations(workspace, [job], withdraw)
    send()
    assert chart.filed()[1:] == [("T11", "123", [])] * withdraw
    assert b"Zebulon" not in b"".join(file.read_bytes() for file in workspace.folder.glob("*.sqlite*"))


def test_a_restored_backup_sends_nothing_until_it_is_resumed(workspace, chart, send, tmp_path):
    finished_job(workspace)
    back_up(workspace.location, tmp_path / "b.backup")
    send()
    assert "paused" in restore(str(tmp_path / "copy"), tmp_path / "b.backup")
    with Workspace(tmp_path / "copy") as copy:
        assert Sender(copy).send_due().sent == 0 and "paused" in copy.outbox.entries()[0].reason
        copy.routes.put(replace(copy.routes.named("Chart"), paused=False))
        Sender(copy).send_due()
    assert len({(each.control_id, each.get("TXA", 12)) for each in chart.messages}) == 1 < len(chart.messages)


def test_only_the_new_place_of_a_moved_workspace_sends(workspace, chart, send, tmp_path):
    finished_job(workspace)
    move(workspace.location, str(tmp_path / "new"))
    with pytest.raises(WorkspaceError):
        send()
    with Workspace(tmp_path / "new") as moved:
        Sender(moved).send_due()
    assert len(chart.messages) == 1


def test_a_route_for_another_pc_waits_for_it(workspace, chart, send):
    save_route(workspace, replace(workspace.routes.named("Chart"), pc="front-desk-9"))
    job = finished_job(workspace)
    assert send().sent == 0 and "front-desk-9" in standing(workspace, job)[1]


@pytest.mark.parametrize("on_server", [False, True])
def test_two_pcs_never_both_send(workspace, chart, request, on_server):
    one, other = workspace, workspace
    if on_server:
        office = request.getfixturevalue("office")
        save_route(office.open("sue"), chart.route)
        one, other = office.open("tom"), office.open("una")
    for number in range(12):
        finished_job(one, f"Report {number}.")
    rivals = []
    chart.answer = lambda _: rivals.append(Sender(other).send_due(early=True).sent)
    threads = [threading.Thread(target=Sender(each).send_due) for each in (one, other)]
    for step in "start", "join":
        for thread in threads:
            getattr(thread, step)()
    assert len(set(ids(chart))) == len(chart.messages) == 12 and not any(rivals)


def test_on_a_server_typists_deliver_and_correct_but_a_trainees_report_is_held(office, chart):
    sue, tom, una = map(office.open, ("sue", "tom", "una"))
    with pytest.raises(EarmarkError, match="supervisor"):
        save_route(tom, chart.route)
    save_route(sue, chart.route)
    sue.people.set_trainee("una", True)
    job = finished_job(una)
    assert Sender(una).send_due().sent == 0
    with pytest.raises(EarmarkError, match="held"):
        una.outbox.send_job(job)
    finish(sue, job, "BP 130/80.", "")
    Sender(tom).send_due()
    finish(una, job, "BP 999/80.")
    assert Sender(tom).send_due().sent == 0
    una.dictations.update(job, OMAR)
    finish(sue, job, "BP 130/80.", "")
    Sender(una).send_due()
    delete_dictations(sue, [job], True)
    Sender(tom).send_due()
    lines = ["BP 130/80."]
    assert chart.filed() == [
        ("T02", "123", lines),
        ("T11", "123", []),
        ("T02", "456", lines),
        ("T11", "456", []),
    ]
    assert tom.outbox.entries(everything=True) == []


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({}, "either"),
        ({"host": "127.0.0.1"}, "HL7 only"),
        ({"folder": "no/such"}, "does not exist"),
        ({"folder": ".", "pattern": "../{last}"}, "cannot hold"),
        ({"folder": ".", "pattern": "{mrn}"}, "no field"),
        ({"folder": ".", "doctor": "Nobody"}, "no doctor"),
        ({"host": "127.0.0.1", "form": "hl7", "authority": __file__}, "Cannot use the certificate"),
    ],
)
def test_a_route_that_cannot_work_is_refused(workspace, wrong, said):
    with pytest.raises(EarmarkError, match=said):
        save_route(workspace, Route("Out", **wrong))
    assert workspace.routes.all() == []


def test_an_export_has_the_id_that_the_record_system_knows(workspace, chart, folder, send):
    for form in "pdf", "hl7":
        save_route(workspace, Route(form, form, folder=str(folder)))
    job = finished_job(workspace)
    assert send().sent == 3
    assert [Message(exported_message(workspace, workspace.dictations.get(job))).get("TXA", 12)] == ids(chart)


def test_a_report_is_delivered_only_once_every_route_has_it(workspace, chart, folder, send):
    save_route(workspace, Route("Letters", "text", folder=str(folder)))
    job = finished_job(workspace)
    assert delivery_word(workspace, job) == ""
    folder.rmdir()
    send()
    assert delivery_word(workspace, job) == "Partly delivered"
    folder.mkdir()
    send()
    assert delivery_word(workspace, job) == "Delivered"


def test_only_a_move_of_a_delivered_report_is_asked_about(workspace, chart, send):
    dictation = workspace.dictations.get(finished_job(workspace))
    assert not moving_question(workspace, dictation, OMAR)
    send()
    assert not moving_question(workspace, dictation, replace(JANE, patient="Doe, Jayne"))
    for job in OMAR, Job(), Job("Doe, Jane"):
        assert "Doe, Jane (record number 123)" in moving_question(workspace, dictation, job)
