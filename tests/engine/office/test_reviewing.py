"""Reviewing from a page that Earmark exported."""

from dataclasses import replace
from pathlib import Path

import pytest

from engine.document.truth import TruthBuilder
from engine.errors import EarmarkError
from engine.office.editing import open_for_editing, snapshot_of
from engine.office.export.exporting import export_to_folder
from engine.office.export.formats import Format
from engine.office.review import review_report
from engine.office.settings import office_settings, save_office_settings
from engine.text.files import read_text
from engine.workspace.records import Audio, Job
from engine.workspace.store import Workspace
from tests.engine.document.samples import draft_of


@pytest.fixture
def sue():
    """A supervisor, with two reports of one patient that Tom has finished."""
    with Workspace(author="tom") as tom:
        save_office_settings(tom, replace(office_settings(tom), letterhead="Valley Clinic\n1 Elm St"))
        for sound in (b"one", b"two"):
            job = tom.dictations.add("visit", "Dr. Lee", Audio(sound, 17.0))
            tom.dictations.update(
                job, job=Job(patient="Adams, Alice", record_number="111", work_type="Consult")
            )
            tom.drafts.add(tom.dictations.get(job), "starter", draft_of())
            opened = open_for_editing(tom, job)
            opened.session.finish(
                snapshot_of(TruthBuilder(opened.document), opened.writer), opened.session.position
            )
            opened.session.close()
    with Workspace(author="sue") as workspace:
        yield workspace


def exported(workspace, job, form):
    folder = Path(workspace.location).with_name("exported")
    return read_text(export_to_folder(workspace, [job], form, folder).files[0])


@pytest.mark.parametrize("form", [Format.DOCX, Format.TEXT, Format.BODY])
def test_only_the_report_is_taken_from_its_page(sue, form):
    report = sue.edits.current(1).report
    review_report(sue, 1, exported(sue, 1, form).replace("left", "right").rstrip(), "")
    assert sue.edits.current(1).report.strip() == report.replace("left", "right").strip() != report.strip()


def test_page_numbers_that_came_with_copied_text_are_left_out(sue):
    report = sue.edits.current(1).report
    page = exported(sue, 1, Format.TEXT) + "Adams, Alice · 111 · Job 1\nPage 1 of 1"
    review_report(sue, 1, page, "")
    assert sue.edits.current(1).report.strip() == report.strip()


def test_another_jobs_page_is_refused(sue):
    with pytest.raises(EarmarkError, match="from job 2, not job 1"):
        review_report(sue, 1, exported(sue, 2, Format.DOCX), "")


@pytest.mark.parametrize("form", [Format.DOCX, Format.TEXT])
@pytest.mark.parametrize(
    ("old", "new"), [("Adams, Alice", "Brown, Bo"), ("1 Elm St", "2 Oak St"), ("Transcribed:", "Typed:")]
)
def test_a_page_with_other_details_is_refused(sue, form, old, new):
    before = sue.edits.current(1).report
    with pytest.raises(EarmarkError, match="differs from job 1's page"):
        review_report(sue, 1, exported(sue, 1, form).replace(old, new), "")
    assert sue.edits.current(1).report == before
