from datetime import date

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.document.job_details import filled_template, follow_details
from engine.office.job_values import job_values
from engine.workspace.records import Contact, Job, Patient, Visit
from engine.workspace.register import Register
from gui.job_dialog import JobDialog
from tests.engine.document.samples import draft_of
from tests.gui.editor.conftest import answering


@pytest.fixture
def nora(bench):
    register = Register(bench.workspace.database, "pat")
    register.save(Patient("Quinn", "Abe", "77"))
    nora = register.save(Patient("Quille", "Norah", "0042", date(1962, 3, 14), "F"))
    register.save_visit(nora, Visit("V1", date.today(), "09:30", "", "North Clinic", "Dr. Varga"))
    bench.workspace.address_book.save(Contact("Dr. Varga", "Hill Practice"))
    return nora


def test_the_form_completes_and_changes_nothing_until_it_is_saved(bench, nora):
    number = bench.add(draft_of())
    dialog = JobDialog(bench.context, bench.workspace.dictations.get(number))
    QTest.keyClicks(dialog.patient, "qui")
    bench.wait(lambda: dialog.picker.table.model().rowCount() == 2)
    QTest.keyClicks(dialog.record_number, "77")
    dialog.accept()
    assert "belongs to Quinn, Abe" in dialog.complaint.text()
    dialog.record_number.clear()
    QTest.keyClicks(dialog.patient, "ll")
    bench.wait(lambda: bench.context.background.idle)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(dialog.patient, key)
    assert not bench.workspace.dictations.get(number).job.patient
    dialog.accept()
    job, chart = bench.workspace.dictations.get(number).job, bench.workspace.patients.chart(number)
    assert (job.patient, job.record_number, job.service_date) == ("Quille, Norah", "0042", date.today())
    assert (chart.patient.id, chart.visit.number) == (nora, "V1")


def test_the_dictated_name_brings_an_offer_that_a_person_confirms(bench, nora):
    number = bench.add(draft_of("this is doctor roe dictating a consult on nora quill she is well period"))
    bench.open(number)
    bench.wait(lambda: "Quille, Norah · 0042 · born Mar 14, 1962" in bench.screen.header.offers.text())
    assert bench.workspace.dictations.get(number).patient_id is None

    def confirm(dialog):
        bench.wait(lambda: bool(dialog.picker.table.selected_rows()))
        QTest.keyClick(dialog.patient, Qt.Key.Key_Return)
        dialog.accept()

    answering(confirm)
    bench.press("Ctrl+Shift+F5")
    assert bench.workspace.dictations.get(number).patient_id == nora


def test_fields_follow_the_chart_and_never_keep_another_patients(bench, nora):
    number = bench.add(draft_of())
    dictations, (visit,) = bench.workspace.dictations, bench.workspace.patients.visits(nora)
    dictations.update(number, Job("Norah Quille", "42", visit_id=visit.id, copies=("Dr. Varga",)))
    bench.open(number)
    document = bench.dictation.document
    template = "[[date of birth]] [[sex]] [[visit number]] [[facility]] [[referring doctor]]. "
    values = job_values(dictations.get(number), False)
    bench.screen.editor.view.put(filled_template(template, values, 0), (0, 0))
    follow_details(document, values)
    assert document.text.startswith("03/14/1962 female V1 North Clinic Dr. Varga. ")
    dictations.update(number, Job("Abe Quinn", "77", copies=("Dr. Roe",)))
    follow_details(document, job_values(dictations.get(number), False))
    assert document.text.startswith(template.replace("doctor", "doctor or copies"))


def test_the_screen_adds_finds_and_corrects(bench, nora):
    bench.press("Ctrl+7")
    screen = bench.context.window.screens.get("patients")
    bench.wait(lambda: [each.number for each in screen.visits.records] == ["V1"])

    def fill(dialog, **texts):
        for name, text in texts.items():
            getattr(dialog, name).setText(text)
        dialog.accept()

    answering(lambda dialog: fill(dialog, family="Roe", given="Rcik", number="9", born="1/2/50"))
    screen.add()
    bench.wait(lambda: screen.patients.current.family == "Roe")
    answering(lambda dialog: fill(dialog, given="Rick"))
    screen.correct()
    bench.wait(lambda: screen.patients.current.given == "Rick")
    assert bench.workspace.patients.with_number("9").born == date(1950, 1, 2)
