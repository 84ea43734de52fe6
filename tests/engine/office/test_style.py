from datetime import date

import pytest

from engine.errors import EarmarkError
from engine.office import style
from tests.language import format_text

REPORT = "She was seen at Quillfeather clinic. We wrote to Quillfeather about visit {}."


def archive(workspace, numbers):
    workspace.reports.add("Dr. Lee", [("old", date.today(), REPORT.format(number)) for number in numbers])


def test_the_formatter_learns_once_from_reports_that_a_model_was_trained_on(workspace):
    assert not style.learning_due(workspace)
    style.remember_reports(workspace, [REPORT.format(number) for number in range(5)])
    assert "to Quillfeather" in format_text("she went to quillfeather today", style.office_style(workspace))
    style.remember_reports(workspace, [REPORT.format(1)])
    assert not style.learning_due(workspace)
    assert style.stored_style(workspace) is style.office_style(workspace)
    style.forget_reports(workspace)
    assert "to quillfeather" in format_text("she went to quillfeather today", style.office_style(workspace))


def test_learning_is_due_after_growth_or_a_deletion(workspace):
    archive(workspace, range(40))
    style.update_style(workspace.location)
    archive(workspace, [40])
    assert not style.learning_due(workspace)
    workspace.reports.remove(1)
    assert style.learning_due(workspace)
    style.update_style(workspace.location)
    archive(workspace, range(50, 55))
    assert style.learning_due(workspace)


def test_faulty_house_style_is_not_stored(workspace):
    with pytest.raises(EarmarkError):
        style.set_house_style(workspace, "this is not TOML")
    assert style.house_style_text(workspace) == ""


def test_growth_counts_the_reports_that_a_model_was_trained_on(workspace):
    style.remember_reports(workspace, [f"The wound is {size} cm long." for size in range(40)])
    style.update_style(workspace.location)
    archive(workspace, [1])
    assert not style.learning_due(workspace)
    archive(workspace, range(2, 5))
    assert style.learning_due(workspace)
