"""What is logged, and what a trainee or a transcriptionist cannot take out."""

from dataclasses import replace

import pytest

from engine.draft import Term
from engine.office import style
from engine.office.export.exporting import export_to_folder, render
from engine.office.export.formats import Format
from engine.office.models.language_models import copy_model
from engine.office.review import read_referral
from engine.office.settings import OfficeSettings, save_office_settings, set_logo
from engine.workspace.failures import Refused
from engine.workspace.records import Audio, Position, Snapshot
from engine.workspace.snippets import Snippet, SnippetKind
from engine.workspace.store import Workspace

REPORT = Snapshot(None, "The knee is well.", "the knee is well")


def finished(workspace, snapshot=REPORT):
    job = workspace.dictations.add("visit", "Dr. Lee", Audio(workspace.author.encode(), 600.0))
    workspace.edits.open(job).finish(snapshot, Position())
    return job


@pytest.fixture
def tia(workspace):
    workspace.people.set_trainee("tia", True)
    with Workspace(author="tia") as opened:
        yield opened


def test_reads_and_changes_are_logged_without_their_text(workspace):
    workspace.team.ask(job := finished(workspace), "Which knee?")
    before = len(workspace.log.entries())
    for _ in range(2):
        workspace.reports.note_read(workspace.reports.search(None, "knee")[0])
    read_referral(workspace, workspace.team.waiting()[0])
    workspace.words.add([Term("Quill")])
    workspace.snippets.change(SnippetKind.ABBREVIATION, [Snippet("q", "Quill")])
    for _ in range(2):
        save_office_settings(workspace, OfficeSettings(routine_hours=700))
        set_logo(workspace, b"")
    assert [
        (each.action, each.dictation_id, each.detail) for each in workspace.log.entries()[::-1][before:]
    ] == [
        ("read", job, "its report"),
        ("read", job, "question or review"),
        ("changed", None, "the office's word list"),
        ("changed", None, "the office's abbreviations"),
        ("changed", None, "setting office"),
    ]


def test_what_only_a_supervisor_may(workspace, tia, tmp_path, monkeypatch):
    jobs = [finished(workspace), finished(tia)]
    monkeypatch.setenv("LOGNAME", "tia")
    for attempt in (
        lambda: save_office_settings(tia, OfficeSettings(routine_hours=700)),
        lambda: style.set_house_style(tia, ""),
        lambda: export_to_folder(tia, jobs, Format.TEXT, tmp_path / "out"),
        lambda: copy_model(tia.location, "office", str(tmp_path / "out" / "office.arpa")),
    ):
        with pytest.raises(Refused, match="Only a supervisor"):
            attempt()
    assert not list(tmp_path.glob("out/*"))
    assert export_to_folder(tia, jobs[:1], Format.TEXT, tmp_path / "out").files


@pytest.mark.parametrize("form", Format)
def test_a_held_report_leaves_in_no_format(workspace, tia, tmp_path, form):
    outcome = export_to_folder(workspace, [finished(tia)], form, tmp_path)
    assert not outcome.files and "until it has been reviewed" in outcome.problems[0]


def test_a_report_finished_part_way_says_so_on_its_page(workspace):
    dictation = workspace.dictations.get(finished(workspace, replace(REPORT, covered_seconds=65.0)))
    assert (
        "INCOMPLETE: this report covers only the first 1:05 of a dictation of 10:00."
        in render(workspace, dictation, Format.TEXT).decode()
    )
