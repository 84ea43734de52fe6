import io
import os
import shutil
import subprocess
from datetime import date

import docx
import pytest
from PIL import Image

from engine.draft import Draft, Word
from engine.errors import EarmarkError
from engine.office import settings
from engine.office.export.exporting import export_to_folder, render
from engine.office.export.formats import Format
from engine.office.export.letter import PRELIMINARY
from engine.office.export.tables import csv_text
from engine.text.files import text_of
from engine.workspace.records import Audio, Job, Position, Snapshot

JOB = Job("<b>Zoë</b> {doctor} &amp;", "0042", date(2026, 3, 4), "Consultation")
REPORT = 'PLAN: Give 0.5 mg if K <3.5 & pH >7.\n\n1. Keep at 37°C <img src="x"/>\x0b\x01ok.'


def add(workspace, name="visit", report=REPORT, finish=True):
    added = workspace.dictations.add(name, "Dr. Lee", Audio(os.urandom(9), 9.0), job=JOB)
    session = workspace.edits.open(added)
    (session.finish if finish else session.save)(Snapshot(b"", report, "words"), Position())
    return workspace.dictations.get(added)


def words_in(workspace, dictation, form):
    content = render(workspace, dictation, form)
    if form is Format.PDF:
        if not shutil.which("pdftotext"):
            pytest.skip("needs pdftotext")
        content = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=content)
    return " ".join(text_of(content).split())


@pytest.mark.parametrize("form", [Format.TEXT, Format.DOCX, Format.PDF])
def test_the_page_has_every_part_and_text_stays_text(workspace, form):
    office = settings.OfficeSettings(
        "Mill & <Lane> Clinic\n12 Mill Lane", "{doctor}\nTyped by {transcriptionist}"
    )
    settings.save_office_settings(workspace, office)
    assert words_in(workspace, add(workspace), form).startswith(
        ("<b>Zoë</b> {doctor} &amp; · 0042 · Job 1 Page 1 of 1 " if form is Format.PDF else "")
        + "Mill & <Lane> Clinic 12 Mill Lane CONSULTATION Patient: <b>Zoë</b> {doctor} &amp;"
        " Record number: 0042 Date of service: March 4, 2026 Doctor: Dr. Lee"
        + " Not yet signed by the doctor."
        * (form is Format.PDF)
        + " PLAN: Give 0.5 mg if K <3.5 & pH >7."
        ' 1. Keep at 37°C <img src="x"/> ok. Dr. Lee Typed by pat'
    )


def test_a_long_pdf_loses_no_word_and_names_the_patient_on_each_page(workspace):
    numbers = [f"n{number}x" for number in range(2000)]
    text = words_in(workspace, add(workspace, report=" ".join(numbers)), Format.PDF)
    assert [word for word in text.split() if word.endswith("x")] == numbers
    assert f"Page 2 of {text.count('· 0042 ·')}" in text


def test_a_character_that_pdf_cannot_draw_stops_the_export(workspace):
    with pytest.raises(EarmarkError, match="U\\+05D0"):
        render(workspace, add(workspace, report="Dose א"), Format.PDF)


def test_an_unfinished_report_says_so_and_a_bare_draft_is_refused(workspace):
    assert PRELIMINARY in words_in(workspace, add(workspace, finish=False), Format.TEXT)
    drafted = workspace.dictations.get(workspace.dictations.add("new", "Dr. Lee", Audio(b"x", 1.0)))
    workspace.drafts.add(drafted, "starter", Draft((Word("unchecked", 0, 1),)))
    for form in Format:
        with pytest.raises(EarmarkError, match=r"has no \w+ yet"):
            render(workspace, drafted, form)


def test_the_logo_is_on_the_page(workspace, tmp_path):
    Image.new("CMYK", (300, 100)).save(tmp_path / "logo.jpg")
    settings.set_logo(workspace, settings.read_logo(tmp_path / "logo.jpg"))
    dictation = add(workspace)
    (picture,) = docx.Document(io.BytesIO(render(workspace, dictation, Format.DOCX))).inline_shapes
    assert (picture.width.pt, picture.height.pt) == (162, 54)
    assert b"/Subtype /Image" in render(workspace, dictation, Format.PDF)


def test_files_stay_in_the_folder_and_never_replace_one_another(workspace, tmp_path):
    names = ("DS001", "ds001", "../up", "con")
    ids = [add(workspace, name, f"Report {number}.").id for number, name in enumerate(names)]
    folder = tmp_path / "out"
    export_to_folder(workspace, ids, Format.BODY, folder)
    stems = {file.name.removesuffix(".final.txt") for file in folder.iterdir()}
    assert stems == {"DS001", "ds001-2", "_._up", "_con"}
    (folder / "DS001.final.txt").write_text("Changed by the doctor.")
    assert export_to_folder(workspace, ids, Format.BODY, folder).existing == ids[:1]
    export_to_folder(workspace, ids[:1], Format.BODY, folder, overwrite=True)
    assert (folder / "DS001.final.txt").read_text() == "Report 0.\n"


def test_a_spreadsheet_cell_stays_text():
    assert csv_text([["=1+1", " @x", "-a", "plain", -2]]) == "'=1+1,' @x,'-a,plain,-2\n"


@pytest.mark.parametrize(
    "change", [{"signature": "{docter}"}, {"paper": "A0"}, {"watched_folder": "no/such"}]
)
def test_faulty_settings_are_refused(workspace, change):
    with pytest.raises(EarmarkError):
        settings.save_office_settings(workspace, settings.OfficeSettings(**change))
    assert settings.office_settings(workspace) == settings.OfficeSettings()
