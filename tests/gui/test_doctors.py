"""The Doctors screen."""

from datetime import date

import pytest

from engine.evaluation.doctors import accuracy_over_time
from engine.office.importing.batch import Batch
from engine.scoring.counts import Counts
from gui.doctors import roster, truths
from tests.recordings import write_noise


@pytest.fixture
def screen(window, qtbot, tmp_path, monkeypatch):
    for doctor in ("Katz", "Lee"):
        write_noise(tmp_path / "in" / doctor / f"{doctor}.wav").with_suffix(".truth.txt").write_text(
            "no edema"
        )
    Batch(window.context.workspace, None).run([tmp_path / "in"])
    monkeypatch.setattr(roster.RosterPane, "score", lambda _: None)
    window.context.show_screen("doctors")
    shown = window.screens.get("doctors")
    qtbot.waitUntil(lambda: bool(shown.roster.current and shown.truths.listed))
    return shown


def test_renaming_retiring_and_merging_show_at_once(screen, qtbot, monkeypatch):
    actions, pane = screen.context.actions, screen.roster
    monkeypatch.setattr(roster, "ask_text", lambda *_: "<b>Zed</b>")
    actions["doctors.rename"].trigger()
    qtbot.waitUntil(lambda: pane.current.entry.name == "<b>Zed</b>")
    actions["doctors.retire"].trigger()
    qtbot.waitUntil(lambda: actions["doctors.retire"].iconText() == "Bring back")
    monkeypatch.setattr(roster.MergeDialog, "ask", lambda dialog: dialog.into.setCurrentIndex(1) or True)
    actions["doctors.merge"].trigger()
    qtbot.waitUntil(lambda: list(pane.doctors) == ["Lee"])
    assert (pane.current.entry.dictations, pane.current.truths) == (2, 2)


def test_a_doctors_truth_opens_at_its_verbatim_text(screen, window, qtbot):
    screen.context.actions["doctors.truths"].trigger()
    qtbot.waitUntil(lambda: [truth.doctor for truth in screen.truths.listed] == ["Katz"])
    screen.context.actions["doctors.check"].trigger()
    qtbot.waitUntil(lambda: window.screens.editor.editor.verbatim, timeout=60_000)
    assert window.screens.editor.dictation_id == screen.truths.listed[0].id


def test_an_earlier_data_set_is_replaced_only_if_agreed(screen, tmp_path, monkeypatch):
    (tmp_path / "manifest.jsonl").write_text("{}")
    dialog = truths.DataSetDialog(screen, screen.truths.listed)
    dialog.folder.line.setText(str(tmp_path))
    for agreed in (False, True):
        monkeypatch.setattr(truths, "confirm", lambda *_, agreed=agreed: agreed)
        dialog.accept()
        assert bool(dialog.result()) is agreed


def test_accuracy_over_time_keeps_the_weeks_between():
    result = accuracy_over_time("Lee", {date(2026, 1, 5): Counts(9, 1), date(2026, 1, 26): Counts(19, 1)})
    assert result.finding.endswith("95.0% accurate in the week of 2026-01-26, and 90.0% 3 weeks before.")
    assert result.plots[0].series[0].x == [0, 3]
