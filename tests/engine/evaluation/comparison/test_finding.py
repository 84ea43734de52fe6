import json
from datetime import timedelta

import pytest

from engine.draft import Draft, Word
from engine.evaluation.comparison import jobs, presenting
from engine.evaluation.comparison.candidates import OWN_TEXT
from engine.evaluation.comparison.side_by_side import read_together
from engine.workspace.records import Conflict, NotFound, Position
from engine.workspace.store import Workspace
from tests.graded_office import MONDAY


def found_for(office):
    return jobs.find_best_models(office.workspace.location)


def names(workspace):
    return [model.name for model in workspace.models.all()]


@pytest.fixture
def untrained(office):
    for doctor in ("Lee", "Kim"):
        office.archive(doctor)
        office.dictate(doctor, count=3)
    return office


def test_from_reports_alone_to_the_offices_model_and_back(untrained):
    workspace = untrained.workspace
    found = found_for(untrained)
    assert found.models == ["starter", "office 4-gram", "office 3-gram", "office 5-gram", OWN_TEXT]
    assert presenting.recommendation(found.verdicts[0]) == (
        "Use office 4-gram in place of starter: about 7 corrections fewer in each report."
    )
    assert names(workspace) == [] and not list(workspace.folder.glob("models/*"))
    assert found_for(untrained).computed == 0
    drafts = read_together(workspace, found.verdicts[0].items[0], ["starter", OWN_TEXT])
    assert drafts.counts == [found.verdicts[0].cells[name].scores[0].counts for name in drafts.models]

    jobs.apply_advice(workspace.location, found)
    assert names(workspace) == ["office 4-gram"] and workspace.models.defaults() == {None: "office 4-gram"}
    again = found_for(untrained)
    assert presenting.overall(again.verdicts) == "Keep what you have: no change is known to help."
    assert again.verdicts[0].cells["office 4-gram"].rebuilt and len(again.models) == 5

    with Workspace(workspace.location) as restarted:
        assert jobs.can_undo_advice(restarted)
        jobs.undo_advice(restarted)
    assert names(workspace) == [] and workspace.models.defaults() == {}
    assert {"default models, as advised", "default models, advice undone"} <= {
        entry.detail for entry in workspace.log.entries()
    }
    with pytest.raises(NotFound, match="nothing to undo"):
        jobs.undo_advice(workspace)


def test_any_candidate_can_be_chosen_and_a_doctors_own_is_tried_for_no_other(untrained):
    workspace, doctor = untrained.workspace, "Dr. A/B.x"
    untrained.archive(doctor)
    untrained.dictate(doctor, count=3)
    found = found_for(untrained)
    for _ in range(2):
        jobs.use_model(workspace.location, found, doctor, OWN_TEXT)
    own = workspace.models.default(doctor)
    assert names(workspace) == [own]
    standings = {
        verdict.doctor: [presenting.standing(verdict.cells[name]) for name in (own, OWN_TEXT)]
        for verdict in found_for(untrained).verdicts
    }
    assert standings[doctor] == ["cross-validated", "not tried"] == standings["Lee"][::-1]


def test_neither_apply_nor_undo_overrules_a_later_choice(untrained):
    workspace = untrained.workspace
    workspace.models.set_default("starter")
    workspace.models.set_default("none", "Kim")
    found = found_for(untrained)
    workspace.models.set_default("none", "Lee")
    with pytest.raises(Conflict, match="Lee has changed"):
        jobs.apply_advice(workspace.location, found)
    assert names(workspace) == [] and workspace.models.default("Kim") == "none"

    workspace.models.set_default(None, "Lee")
    jobs.apply_advice(workspace.location, found)
    workspace.models.set_default("none", "Lee")
    assert jobs.undo_advice(workspace).endswith("back for Kim. A later choice stands for Lee.")
    assert workspace.models.defaults() == {None: "starter", "Kim": "none", "Lee": "none"}

    workspace.models.set_default(None, "Lee")
    jobs.apply_advice(workspace.location, found, ["Lee"])
    workspace.models.set_default("none", "Lee")
    assert not jobs.can_undo_advice(workspace) and workspace.models.default("Kim") == "none"
    with pytest.raises(Conflict, match="changed again"):
        jobs.undo_advice(workspace)


def test_minutes_a_week_come_from_the_editing_times(office, monkeypatch):
    workspace = office.workspace
    office.archive("Lee")
    for days in range(14):
        (job,) = office.dictate(day=MONDAY + timedelta(days))
    dictation = workspace.dictations.get(job)
    words = tuple(Word(text, 0, 0) for text in office.said[job].replace("zorvex", "zarvex").split())
    workspace.drafts.add(dictation, "starter", Draft(words))
    monkeypatch.setattr("engine.workspace.edits.monotonic", lambda: 0)
    session = workspace.edits.open(job)
    monkeypatch.setattr("engine.workspace.edits.monotonic", lambda: dictation.duration + 12)
    session.save(None, Position(1))
    (verdict,) = found_for(office).verdicts
    # Seven reports a week, and two seconds for a correction.
    assert verdict.advice.minutes == pytest.approx(verdict.advice.corrections * 7 * 2 / 60)
    assert presenting.recommendation(verdict).endswith("or 2 minutes a week.")


def test_the_command(untrained, earmark):
    models = untrained.workspace.models
    shown = earmark("compare", "--auto")
    assert "7 corrections fewer" in shown.stdout and "interval" not in shown.stdout
    assert models.default() is None
    applied = earmark("compare", "--auto", "--apply", "--json")
    assert json.loads(applied.stdout)["doctors"]["Lee"]["changes"] and models.default() == "office 4-gram"
    assert earmark("compare", "--undo").returncode == 0 and models.default() is None
