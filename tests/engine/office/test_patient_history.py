from datetime import date
from itertools import count

import pytest

from engine.office.models.choice import ModelChoice, dictation_config
from engine.office.patients import earlier_reports
from engine.workspace.records import Audio, Job, Snapshot

ANN = Job("Smith, Ann", "MRN-0471")
_recordings = count()


@pytest.fixture
def visit(workspace):
    def add(job, day, report="", doctor="Dr. Lee"):
        audio = Audio(b"%d" % next(_recordings), 1.0)
        number = workspace.dictations.add("DS", doctor, audio, job=job, dictated_on=date(2026, 3, day))
        if report:
            workspace.dictations.add_texts(number, Snapshot(None, report, ""))
        return workspace.dictations.get(number)

    return add


def test_only_the_same_patients_reports_count(workspace, visit):
    visit(Job("Ann Smith", "mrn 0471"), 1, "Hers.", "Dr. Roe")
    visit(Job("Smith, Ann", "MRN-04711"), 2, "A namesake's.")
    visit(Job("Smith, Ann"), 3, "Perhaps a namesake's, at 471 mg.")
    visit(Job("Jones, Bob", "MRN-0471"), 4, "A mistyped number.")
    visit(ANN, 5, "Patient: Robert Jones\nFiled under the wrong job.")
    assert earlier_reports(workspace, visit(ANN, 9)) == ["Hers."]
    assert earlier_reports(workspace, visit(Job("Smith, Ann"), 9)) == []


def test_neither_its_own_report_nor_a_later_one_counts(workspace, visit):
    visit(ANN, 5, "That morning.")
    job = visit(ANN, 5, "Its own.")
    visit(ANN, 5, "That evening.")
    visit(ANN, 6, "The next day.")
    assert earlier_reports(workspace, job) == ["That morning."]


def test_an_imported_report_is_known_by_its_head(workspace, visit):
    hers, his = (
        f"Patient: {who}\nMRN: {mrn}\nSeen 471 times." for who, mrn in (("Ann Smith", 471), ("Al Doe", 9))
    )
    archive = [
        ("a", date(2026, 1, 1), hers),
        ("b", date(2026, 1, 1), his),
        ("c", date(2026, 3, 9), f"{hers} Now."),
    ]
    workspace.reports.add("Dr. Lee", archive)
    assert earlier_reports(workspace, visit(Job("Smith, Ann", "000471"), 9)) == [hers]


def test_the_history_goes_with_the_job_alone(workspace, visit):
    visit(ANN, 1, "She takes Lasix 40 mg.")
    hers, his = (dictation_config(workspace, ModelChoice(), visit(job, 9)) for job in (ANN, Job("Doe", "5")))
    assert hers.patients.history.doses == {"lasix forty"}
    assert not his.patients.history.terms
