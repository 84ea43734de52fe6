"""Each doctor's style, through the functions that the editor and the commands call."""

from datetime import date
from itertools import count

import pytest

from engine.document.merging import correct_to
from engine.document.truth import TruthBuilder
from engine.draft import Draft, Word
from engine.office import editing, style
from engine.office.deleting import delete_dictations, delete_report
from engine.workspace.records import Audio, Job, Position
from tests.language import format_text

_numbers = count()


def dictate(workspace, spoken, corrected=None, doctor="Dr. Lee", patient=""):
    """Drafts the words as a new job, finishes it if it is `corrected`, and gives the draft's text."""
    words = tuple(Word(text, at / 2, (at + 1) / 2) for at, text in enumerate(spoken.split()))
    audio = Audio(b"sound %d" % next(_numbers), words[-1].end + 1)
    job = workspace.dictations.get(workspace.dictations.add("visit", doctor, audio, job=Job(patient=patient)))
    workspace.drafts.add(job, "starter", Draft(words, duration=audio.duration))
    opened = editing.open_for_editing(workspace, job.id)
    drafted = opened.document.text
    if corrected:
        correct_to(opened.document, corrected)
        opened.session.finish(editing.snapshot_of(TruthBuilder(opened.document), opened.writer), Position())
    opened.session.close()
    return drafted


def archive(workspace, report, copies=8, doctor="Dr. Lee"):
    texts = [f"{report} The pulse is {60 + copy}." for copy in range(copies)]
    workspace.reports.add(doctor, [("old", date.today(), text) for text in texts])


AILMENTS = ("gout", "asthma", "anemia")
SECTIONS = "chief complaint colon {} period family history colon none period plan colon rest period"
LIST = "assessment colon number one {} period number two obesity period number three migraine period"
USUAL = "CHIEF COMPLAINT: Cough.\nFAMILY HISTORY: None.\nASSESSMENT:\n1. Cough.\n2. Fever.\nPLAN: Rest."


@pytest.mark.parametrize(
    ("spoken", "wanted"),
    [
        (SECTIONS, "Chief Complaint: {A}.\nFamily History: None.\nPlan: Rest."),
        (SECTIONS, "Chief complaint:\n{A}.\n\nFamily history:\nNone.\n\nPlan:\nRest."),
        (SECTIONS, "CHIEF COMPLAINT\n{A}.\n\nFAMILY HISTORY\nNone.\n\nPLAN\nRest."),
        (SECTIONS, "Chief Complaint\n\n{A}.\n\nFamily History\n\nNone.\n\nPlan\n\nRest."),
        (SECTIONS, "CHIEF COMPLAINT: {A}. FAMILY HISTORY: None. PLAN: Rest."),
        (SECTIONS, "CC: {A}.\nFH: None.\nTREATMENT PLAN: Rest."),
        (LIST, "ASSESSMENT:\n1) {A}.\n2) Obesity.\n3) Migraine."),
        (LIST, "ASSESSMENT:\n#1 {A}\n#2 Obesity\n#3 Migraine"),
        (LIST, "ASSESSMENT:\n- {A}.\n- Obesity.\n- Migraine."),
        (LIST, "ASSESSMENT: (1) {A}. (2) Obesity. (3) Migraine."),
        (LIST, "ASSESSMENT:\n1. {A}.\n\n2. Obesity.\n\n3. Migraine."),
        ("she has had {} for three weeks", "She has had {a} for 3 weeks."),
        ("she has had {} for three weeks", "She has had {a} for three weeks."),
        ("she went to the emergency room for {}", "She went to the Emergency Room for {a}."),
        ("she takes lisinopril and has {}", "She takes Lisinopril and has {a}."),
        ("she needs a work up for {}", "She needs a work-up for {a}."),
        ("she needs a work up for {}", "She needs a workup for {a}."),
        ("she is a well developed woman with {}", "She is a well developed woman with {a}."),
        ("she denies fever chills or {}", "She denies fever, chills or {a}."),
    ],
)
def test_what_is_corrected_twice_is_drafted_right_the_third_time(workspace, spoken, wanted):
    archive(workspace, USUAL)
    said = [spoken.format(ailment) for ailment in AILMENTS]
    reports = [wanted.format(a=ailment, A=ailment.title()) for ailment in AILMENTS]
    usual = dictate(workspace, said[2], doctor="Dr. Roe")
    dictate(workspace, said[0], reports[0])
    assert dictate(workspace, said[2]) == usual
    dictate(workspace, said[1], reports[1])
    assert dictate(workspace, said[2]) == reports[2]
    assert dictate(workspace, said[2], doctor="Dr. Roe") == usual


def test_a_corrected_layout_holds_for_other_headings_and_can_be_corrected_back(workspace):
    archive(workspace, "ALLERGIES: None.\nSOCIAL HISTORY: Married.\nPLAN: Rest.")
    other = "allergies colon none period social history colon married period"
    for layout, wanted in (
        (
            "Chief Complaint:\n{}.\n\nFamily History:\nNone.\n\nPlan:\nRest.",
            "Allergies:\nNone.\n\nSocial History:\n",
        ),
        ("CHIEF COMPLAINT: {}.\nFAMILY HISTORY: None.\nPLAN: Rest.", "ALLERGIES: None.\nSOCIAL HISTORY: "),
    ):
        for ailment in AILMENTS[:2]:
            dictate(workspace, SECTIONS.format(ailment), layout.format(ailment.title()))
        assert dictate(workspace, other) == wanted + "Married."


def test_imported_reports_count_at_once_and_go_when_deleted(workspace):
    spoken = "she is doing well hoof review there is a small crack plan colon rest"
    usual = dictate(workspace, spoken)
    archive(workspace, "He is well.\n\nHoof Review: There is no crack.\n\nPlan: Walk.", copies=2)
    assert (
        dictate(workspace, spoken)
        == "She is doing well.\n\nHoof Review: There is a small crack.\n\nPlan: Rest."
    )
    for report in workspace.reports.search("Dr. Lee", ""):
        delete_report(workspace, report)
    assert dictate(workspace, spoken) == usual


def test_corrections_go_with_their_jobs(workspace):
    usual = dictate(workspace, SECTIONS.format("gout"))
    for ailment in AILMENTS:
        dictate(workspace, SECTIONS.format(ailment), f"CC:\n{ailment.title()}.\nFH:\nNone.\nPLAN:\nRest.")
    delete_dictations(workspace, [report.dictation_id for report in workspace.reports.search("Dr. Lee", "")])
    assert dictate(workspace, SECTIONS.format("gout")) == usual


def test_a_heading_that_is_taken_out_twice_is_not_supplied_again(workspace):
    spoken = "she has {} plan continue antibiotics"
    assert "PLAN:" in dictate(workspace, spoken.format("a cough"))
    for ailment in AILMENTS[:2]:
        dictate(workspace, spoken.format(ailment), f"She has {ailment}. Plan continue antibiotics.")
    assert "PLAN:" not in dictate(workspace, spoken.format("a cough"))


def test_no_patients_name_is_learned(workspace):
    for ailment in AILMENTS:
        spoken = f"chief complaint colon {ailment} period we saw rose zarnecki today period"
        report = f"ROSE ZARNECKI COMPLAINT: {ailment.title()}. We saw Rose Zarnecki today."
        dictate(workspace, spoken, report, patient="Zarnecki, Rose")
    learned = str(style.stored_style(workspace, "Dr. Lee").doctor.forms).lower()
    assert "today" in learned and "zarnecki" not in learned and "rose" not in learned


def test_the_house_style_comes_before_the_doctors(workspace):
    archive(workspace, "Chief Complaint: Pain for 3 days.\n\nPlan:\n1) Rest.\n2) Ice.")
    rules = 'heading_case = "upper"\nblank_line_before_heading = "never"\nlist_item = "(N)"'
    style.set_house_style(workspace, f'[layout]\n{rules}\n[numbers]\nsmall = "words"')
    spoken = "chief complaint colon pain for two days period plan colon number one rest period"
    written = format_text(spoken, style.stored_style(workspace, "Dr. Lee"))
    assert written == "CHIEF COMPLAINT: Pain for two days.\nPLAN:\n(1) Rest."
