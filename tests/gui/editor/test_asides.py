from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.workspace.records import Job
from tests.engine.document.samples import draft_of
from tests.gui.editor.conftest import answering

SPOKEN = (
    "this is doctor roe dictating a consult on nora quill he takes ten sorry twenty milligrams period "
    "copy to doctor varga thank you"
)


def opened(bench, job=None):
    number = bench.add(draft_of(SPOKEN))
    if job:
        bench.workspace.dictations.update(number, job)
    bench.open(number)
    bench.wait(lambda: bool(bench.screen.header.offers.text()))
    return number


def test_one_key_brings_back_struck_words_and_undo_takes_them_out(bench):
    opened(bench)
    drafted = bench.text
    bench.select("20")
    bench.press("Ctrl+Shift+F4")
    assert "sorry 20 mg" in bench.text
    assert bench.dictation.truth_builder.truth.text.split() == SPOKEN.split()
    bench.press("Ctrl+Z")
    assert bench.text == drafted == "He takes 20 mg."


def test_dictated_details_are_offered_and_set_only_when_saved(bench):
    number = opened(bench)
    assert (
        "patient Nora Quill; work type Consultation; copy to Dr. Varga" in bench.screen.header.offers.text()
    )
    answering(lambda dialog: dialog.reject())
    bench.press("Ctrl+Shift+F5")
    assert not bench.workspace.dictations.get(number).job.patient
    answering(lambda dialog: QTest.mouseClick(dialog.ok_button, Qt.MouseButton.LeftButton))
    bench.screen.context.actions["editor.dictated_job"].trigger()
    bench.settle()
    job = bench.workspace.dictations.get(number).job
    assert (job.patient, job.work_type) == ("Nora Quill", "Consultation")
    assert job.copies == ("Dr. Varga",)
    bench.wait(lambda: not bench.screen.header.offers.text())


def test_another_patient_is_pointed_out_and_not_taken_unasked(bench):
    number = opened(bench, Job("Abbot, Lena"))
    assert bench.screen.header.offers.text().startswith(
        "Another patient? The doctor said: patient Nora Quill"
    )
    answering(lambda dialog: dialog.accept())
    bench.press("Ctrl+Shift+F5")
    assert bench.workspace.dictations.get(number).job.patient == "Abbot, Lena"
