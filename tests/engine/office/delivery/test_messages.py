"""Our MDM messages, as programs that we did not write read them."""

import shutil
import subprocess
from datetime import date

import pytest
from hl7apy.parser import parse_message

from engine.errors import EarmarkError
from engine.hl7.messages import Message
from engine.office.delivery.routes import save_route
from engine.office.export.exporting import render
from engine.office.export.formats import Format
from engine.workspace.records import Contact, Job
from engine.workspace.routes import Route
from tests.record_system import RecordSystem, finish, finished_job

JOB = Job("O'Neil|李, Zoë^Ann", "A~7&1", date(2027, 1, 2), "Consultation", copies=("Dr. Roy", "Ann Wu, MD"))
TEXT = "H&P: 10^9/L | ~5 \\.br\\ µg\n\nMSH|^~\\&|x\n患者无发热。\tمرحبا"


def exported(workspace, job, form=Format.HL7):
    return render(workspace, workspace.dictations.get(job), form)


def test_medplum_files_a_report_its_changes_and_its_cancellation(workspace, send, tmp_path):
    with RecordSystem(tmp_path).start() as system:
        save_route(workspace, Route("Chart", "hl7", host="127.0.0.1", port=system.port))
        job = finished_job(workspace, TEXT, JOB)
        for text in TEXT, f"{TEXT}\nMore.", "Other.":
            finish(workspace, job, text)
            send()
        workspace.dictations.delete(job, withdraw=True)
        send()
    first, *later = system.received()
    assert (first["event"], first["completion"], first["record"]) == ("T02", "PA", "A\\R\\7\\T\\1")
    assert first["name"][0] == "O'Neil\\F\\李"
    assert first["lines"] == [
        "H\\T\\P: 10\\S\\9/L \\F\\ \\R\\5 \\E\\.br\\E\\ µg",
        "",
        "MSH\\F\\\\S\\\\R\\\\E\\\\T\\\\F\\x",
        "患者无发热。\tمرحبا",
    ]
    parent = first["document"]
    assert [(each["event"], each["parent"]) for each in later] == [
        ("T06", parent),
        ("T10", parent),
        ("T11", parent),
        ("T11", parent),
        ("T11", ""),
    ]
    for each in first, *later:
        assert parse_message(each["raw"], validation_level=1).validate()


def test_an_export_is_the_delivered_document(workspace, chart, send):
    workspace.address_book.put([Contact("Roy", identifier="1234567893")])
    job = finished_job(workspace, TEXT, JOB, "Dr. Maria dos Santos")
    assert exported(workspace, job) == exported(workspace, job)
    send()
    message = Message(exported(workspace, job))
    assert (message.kind, message.event, message.get("MSH", 18)) == ("MDM", "T02", "UNICODE UTF-8")
    assert "\n".join(each.get(5) for each in message.all("OBX")) == TEXT
    (document,) = message.all("TXA")
    assert [document.get(place) for place in (2, 4, 12, 17)] == [
        "CN",
        "20270102",
        chart.messages[0].get("TXA", 12),
        "PA",
    ]
    assert [document.get(9, place) for place in (2, 3, 6)] == ["dos Santos", "Maria", "Dr"]
    copies = [[document.get(23, place, repetition=each) for place in (1, 2, 3)] for each in (1, 2)]
    assert copies == [["1234567893", "Roy", ""], ["", "Wu", "Ann"]]


@pytest.mark.parametrize(("job", "text"), [(Job(), "Fine."), (JOB, "Give ____.")])
def test_an_export_needs_a_patient_and_no_blank(workspace, job, text):
    with pytest.raises(EarmarkError, match=r"no patient|open blank"):
        exported(workspace, finished_job(workspace, text, job))


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_a_pdf_says_that_it_is_not_signed(workspace):
    pdf = exported(workspace, finished_job(workspace), Format.PDF)
    assert b"Not yet signed" in subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout
