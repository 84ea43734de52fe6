from datetime import date

import pytest

from engine.office.finish_checks import finish_checks
from engine.office.style import set_house_style
from gui.job_dialog import JobDialog


@pytest.mark.parametrize(("order", "day"), [("month", date(2027, 1, 3)), ("day", date(2027, 3, 1))])
def test_typed_dates_and_fields_follow_the_offices_order(bench, order, day):
    set_house_style(bench.workspace, f'[numbers]\ndate_order = "{order} first"')
    number = bench.open()
    for typed in ("1/3/27", None):  # Saving the form again must not swap them.
        dialog = JobDialog(bench.context, bench.workspace.dictations.get(number))
        if typed:
            dialog.service_date.setText(typed)
            dialog.due.setText(f"{typed} 9:00")
        dialog.accept()
        dialog.deleteLater()
        job = bench.workspace.dictations.get(number).job
        assert (job.service_date, job.due.date()) == (day, day)
    bench.settle()
    bench.screen.snippets.insert(bench.dictation, "Seen [[date of service]]. ")
    assert "Seen 01/03/2027." in bench.text


@pytest.mark.parametrize(
    ("text", "checked"),
    [("The patient is in the warrd.", True), ("Le patient est dans la salle avec une warrd.", False)],
)
def test_only_english_is_spell_checked(bench, text, checked):
    bench.open()
    bench.view.put(text, (0, len(bench.text)))
    spelling, dictation = bench.screen.spelling, bench.dictation
    spelling._loaded(dictation, known := {"the", "patient", "ward"})
    bench.select("warrd")
    listed = finish_checks(dictation.truth_builder, dictation.record.job, known)
    assert bool(list(spelling.suggestions())) == checked
    assert any("Misspelled" in str(item) for item in listed) == checked
