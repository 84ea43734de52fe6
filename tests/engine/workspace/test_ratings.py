from datetime import date

import pytest

from engine.errors import EarmarkError
from engine.workspace.reports import newest_reports
from engine.workspace.store import Workspace


def test_each_listener_has_one_rating(workspace, dictation):
    workspace.ratings.give(dictation, 3)
    workspace.ratings.give(dictation, 7)
    with Workspace(workspace.location, author="sam") as other:
        assert other.ratings.own(dictation) is None
        other.ratings.give(dictation, 10)
    assert sorted(workspace.ratings.by_doctor()["Dr. Lee"][dictation]) == [7, 10]
    for number, score in ((dictation, 0), (dictation, 11), (dictation + 1, 5)):
        with pytest.raises(EarmarkError):
            workspace.ratings.give(number, score)
    assert workspace.ratings.own(dictation) == 7
    workspace.ratings.give(dictation, None)
    assert workspace.ratings.by_doctor() == {"Dr. Lee": {dictation: [10]}}
    workspace.dictations.delete(dictation)
    assert workspace.ratings.by_doctor() == {}


def test_the_newest_reports_that_fit(workspace):
    workspace.reports.add(
        "Dr. Lee", [("note", date(2026, month, 1), f"Report {month}.") for month in (3, 1, 4, 2)]
    )
    assert [report.text for report in newest_reports(workspace.database, 15)] == ["Report 3.", "Report 4."]
