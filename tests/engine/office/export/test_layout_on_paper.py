"""Headings, lists, tables and emphasis in PDF and DOCX, and reading an exported page back."""

import io
import re
import shutil
import subprocess
from datetime import date

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.document.document import Document
from engine.document.emphasis import toggle
from engine.office import settings as office
from engine.office.export.exporting import export_to_folder, render
from engine.office.export.formats import Format
from engine.office.export.letter import Letter
from engine.office.export.pdf import pdf_bytes
from engine.office.export.word import docx_bytes
from engine.office.importing.batch import Batch
from engine.office.review import review_report
from engine.text.emphasis import Emphasis
from engine.text.files import text_of
from engine.workspace.records import Audio, Job, Position, Snapshot
from engine.workspace.store import Workspace
from tests.engine.document.samples import dumps

JOB = Job("Doe, Jane", "0042", date(2026, 3, 4), "Consultation")
REPORT = """ALLERGIES: Penicillin\u200b gives hives.
LABORATORY DATA:
\tMonday\tTuesday
Blood urea nitrogen\t17\t22
K\t\t4.1

PLAN:
1. Rest.
\ta. In bed.
\tb. At home.
\t  - With help.
2. Fluids.
4. Return."""
CLEAN = REPORT.replace("\u200b", "")


def finished(workspace, report=REPORT, **emphasized):
    document = Document()
    document.replace(0, 0, report)
    document.state.complete = True
    for flag, words in emphasized.items():
        toggle(document, report.index(words), report.index(words) + len(words), Emphasis[flag.upper()])
    number = workspace.dictations.add("visit", "Dr. Lee", Audio(b"sound", 9.0), job=JOB)
    session = workspace.edits.open(number)
    session.finish(Snapshot(dumps(document), report, "words"), Position())
    session.close()
    return workspace.dictations.get(number)


def letter_of(text):
    return Letter(b"", ["Mill Lane Clinic"], "", [], [], text.split("\n"), ["Dr. Lee"], "Job 1", "A4")


def places(pdf):
    """The left edge of each word."""
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    boxes = subprocess.check_output(["pdftotext", "-bbox", "-", "-"], input=pdf).decode()
    return {word: round(float(left)) for left, word in re.findall(r'xMin="([\d.]+)"[^>]*>([^<]+)<', boxes)}


def test_docx_has_styles_numbering_a_table_and_emphasis(workspace):
    dictation = finished(workspace, bold="ALLERGIES:", italic="hives", underline="4.1")
    document = docx.Document(io.BytesIO(render(workspace, dictation, Format.DOCX)))
    paragraphs = {paragraph.text: paragraph for paragraph in document.paragraphs}
    styles = [paragraphs[text].style.name for text in ("PLAN:", "Rest.", "In bed.", "With help.")]
    assert styles == ["Heading 1", "List Number", "List Number 2", "List Bullet 3"]
    lists = [
        paragraphs[text].paragraph_format.element.pPr.numPr.numId.val
        for text in ("Rest.", "Fluids.", "Return.")
    ]
    assert lists[0] == lists[1] != lists[2]
    runs = paragraphs["ALLERGIES: Penicillin gives hives."].runs
    assert (runs[0].style.name, runs[0].bold) == ("Run-in Heading", False)
    assert [run.text for run in runs if run.italic] == ["hives"]
    last = document.tables[0].rows[2].cells
    assert [cell.text for cell in last] == ["K", "", "4.1"] and last[2].paragraphs[0].runs[0].underline


def test_text_exports_have_the_characters_alone(workspace):
    dictation = finished(workspace, bold="hives")
    assert render(workspace, dictation, Format.BODY).decode() == REPORT + "\n"
    assert CLEAN in render(workspace, dictation, Format.TEXT).decode()


def test_pdf_columns_line_up_and_items_hang():
    words = " ".join(f"w{number}" for number in range(60))
    left = places(pdf_bytes(letter_of(f"{CLEAN}\n10. First {words}")))
    assert left["Monday"] == left["17"] < left["Tuesday"] == left["22"] == left["4.1"]
    assert (
        left["Rest."]
        == left["First"]
        == min(left[word] for word in words.split())
        < left["In"]
        < left["With"]
    )


def test_a_row_with_no_value_yet_does_not_divide_its_table(workspace):
    dictation = finished(workspace, "Blood urea nitrogen\t17\nTroponin\t\nK\t4.1")
    left = places(render(workspace, dictation, Format.PDF))
    assert left["17"] == left["4.1"]
    assert b"\nTroponin\n" in render(workspace, dictation, Format.TEXT)


def test_a_table_far_too_wide_keeps_its_empty_columns():
    assert "".join(places(pdf_bytes(letter_of("7\t\t" + ("W" * 25 + "\t") * 9 + "\t8")))).count("8") == 1


def test_a_table_longer_than_a_page_loses_nothing():
    words = [f"w{number}" for number in range(1500)]
    rows = [f"r{number}\t{number}" for number in range(120)]
    left = places(pdf_bytes(letter_of("\n".join([f"Note\t{' '.join(words)}", *rows]))))
    assert {*words, "r0", "r119"} <= left.keys()


MARKERS = ("", "", "1. ", "2. ", "7. ", "2) ", "(3) ", "#1 ", "a. ", "b. ", "ii. ", "A. ", "B. ", "- ", "• ")
LINES = st.tuples(
    st.sampled_from(("", "", "  ")), st.sampled_from(MARKERS), st.sampled_from(("x", "PLAN: x", "x\ty"))
)


@settings(max_examples=25, deadline=None)
@given(st.lists(LINES.map("".join), min_size=1, max_size=12).map("\n".join))
def test_word_counts_to_the_numbers_that_the_text_has(text):
    assert text_of(docx_bytes(letter_of(text)), margins=False) == f"Mill Lane Clinic\n{text}\nDr. Lee"


def test_an_imported_page_has_the_report_and_one_letterhead(workspace, tmp_path):
    office.save_office_settings(workspace, office.OfficeSettings("Mill Lane Clinic\n12 Mill Lane"))
    (file,) = export_to_folder(workspace, [finished(workspace).id], Format.DOCX, tmp_path / "out").files
    assert Batch(workspace, "Dr. Lee").run([file]).known == 1  # A copy would outlive its dictation.
    with Workspace(tmp_path / "other") as other:
        assert Batch(other, "Dr. Lee").run([file]).reports == 1
        (report,) = other.reports.search(None, "hives")
    assert CLEAN in report.text and report.text.count("Mill Lane Clinic") == 1


@pytest.mark.parametrize("form", [Format.DOCX, Format.TEXT])
def test_a_reviewed_page_changes_only_what_was_corrected(workspace, form):
    office.save_office_settings(workspace, office.OfficeSettings("Mill Lane Clinic"))
    report = f"{CLEAN}\n5.  Spaced.\n\nNa\t\t140\nPotassium\t4.0\n\nTroponin\t\nCK\t90"
    dictation = finished(workspace, report, italic="hives")
    with Workspace(workspace.location, author="sue") as sue:
        review_report(sue, dictation.id, text_of(render(sue, dictation, form)).replace("Rest", "Walk"), "")
        assert sue.edits.current(dictation.id).report == report.replace("Rest", "Walk")
        document = docx.Document(io.BytesIO(render(sue, dictation, Format.DOCX)))
    assert [run.text for each in document.paragraphs for run in each.runs if run.italic] == ["hives"]
