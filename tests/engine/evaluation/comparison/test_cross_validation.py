import shutil

import pytest

from engine.adaptation import jobs as learning
from engine.evaluation.comparison import presenting
from engine.evaluation.comparison.comparing import compare
from engine.evaluation.comparison.cross_validation import CrossValidation
from engine.evaluation.comparison.outcome import Certainty, ComparisonRequest
from engine.evaluation.scoring import pooled
from engine.evaluation.systems import load_systems
from engine.lm.recipe import Recipe, Smoothing
from engine.lm.texts import TrainingText
from engine.lm.training import train_documents
from engine.office.models.language_models import TextSources, copy_model, mix_models, train_model
from engine.office.models.rebuilding import TextLibrary
from engine.workspace.records import Snapshot, TruthKind
from tests.graded_office import MONDAY, sentences

EVERYTHING = TextSources(reports=True, truth=True)
RARE = "quorbatine"


def verdict(office, *models):
    return compare(office.workspace, ComparisonRequest(models=models)).verdicts[0]


def with_a_rare_word(office):
    """The number and text of a dictation that alone has that word."""
    job = office.record(length=8)
    text = f"{office.said[job]} and {RARE} at night"
    office.workspace.dictations.add_texts(
        job, Snapshot(None, f"{text.capitalize()}.", text, TruthKind.VERIFIED)
    )
    return job, text


def model_that_grades(office, name, job, place=0):
    workspace = office.workspace
    (item,) = [item for item in workspace.evaluations.items("Lee") if item.id == job]
    return CrossValidation(workspace).setup(load_systems(workspace, [name])[0], item).models[place].make()


def test_the_offices_model_is_graded_though_it_read_every_dictation_and_wins(office, monkeypatch):
    workspace = office.workspace
    office.dictate(count=6)
    train_model(workspace.location, EVERYTHING, Recipe(), "office")
    workspace.models.set_default("starter")
    files = set(workspace.folder.glob("*/*"))
    found = verdict(office)
    assert (found.advice.model, found.advice.certainty, len(found.items)) == ("office", Certainty.CLEAR, 6)
    assert presenting.standing(found.cells["office"]) == "cross-validated"
    assert set(workspace.folder.glob("*/*")) == files
    monkeypatch.setattr(TextLibrary, "without", lambda *_: pytest.fail("rebuilt again"))
    assert verdict(office) == found


@pytest.mark.parametrize(
    "way", ["report", "near copy", "inside a file", "mixture", "pruned", "classes", "unrecorded"]
)
def test_nothing_of_a_dictation_is_in_the_model_that_grades_it(office, tmp_path, way):
    workspace, location = office.workspace, office.workspace.location
    office.archive()
    job, text = with_a_rare_word(office)
    recipe = Recipe(3, Smoothing.WITTEN_BELL, (0, 0, 1), class_tags=("ADJ",) * (way == "classes"))
    if way == "near copy":
        words = text.split()
        workspace.reports.add(
            "Kim", [("copy", MONDAY, " ".join(["seen", "today", *words[:20], *words[24:]]))]
        )
        train_model(location, TextSources(reports=True, doctors=("Kim",)), recipe, "kim")
        train_model(location, TextSources(reports=True), recipe, "model")
    elif way == "inside a file":
        others = [f"{sentences(f'other {number}', 1)} with vantrel." for number in range(80)]
        (file := tmp_path / "all.txt").write_text(" ".join([*others[:40], f"{text}.", *others[40:]]))
        train_model(location, TextSources((file,)), recipe, "model")
        assert "vantrel" in model_that_grades(office, "model", job).index
    elif way == "unrecorded":
        office.add("model", train_documents(map(TrainingText, [text, *workspace.reports.texts()]), Recipe(3)))
    else:
        train_model(location, EVERYTHING, recipe, "model")
    if way == "mixture":
        train_model(location, TextSources(reports=True), Recipe(2), "other")
        mix_models(location, ["model", "other"], [3, 1], TextSources(), "model")
        workspace.models.remove("other")
    if way == "pruned":
        copy_model(location, "model", "model", workspace.models.all()[0].size * 9 // 10)
    whole, rebuilt = load_systems(workspace, ["model"])[0].model, model_that_grades(office, "model", job)
    assert RARE in whole.index and RARE not in rebuilt.index and "zorvex" in rebuilt.index
    made = [(each.order, each.info.kind, each.info.smoothing, each.info.weights) for each in (whole, rebuilt)]
    assert made[0] == made[1]


def test_a_model_that_cannot_be_rebuilt_says_why_and_is_not_replaced(office, tmp_path):
    workspace = office.workspace
    office.dictate(count=3)
    (folder := tmp_path / "texts").mkdir()
    for number, text in enumerate([*office.said.values(), sentences("more", 50)]):
        (folder / f"{number}.txt").write_text(text)
    train_model(workspace.location, TextSources((folder,)), Recipe(), "office")
    assert verdict(office, "office").cells["office"].rebuilt
    shutil.rmtree(folder)
    found = verdict(office, "office", "starter")
    assert "1 of its 4 texts are neither in the workspace nor where they were" in found.cells["office"].aside
    assert (found.advice.model, found.advice.changes) == ("office", False)
    office.add("cut", train_documents(map(TrainingText, office.said.values()), Recipe(cutoffs=(0, 1))))
    assert "cutoffs or pruning are not recorded" in verdict(office, "cut").cells["cut"].aside


def test_a_cell_does_not_depend_on_who_else_is_compared(office):
    for doctor in ("Lee", "Kim"):
        office.dictate(doctor, count=3)
    train_model(office.workspace.location, EVERYTHING, Recipe(), "office")
    compare(office.workspace, ComparisonRequest(models=("office",)))
    assert compare(office.workspace, ComparisonRequest(("Lee",), ("office",))).computed == 0


def test_learned_words_are_rebuilt_for_what_they_read_and_used_whole_on_newer_dictations(office):
    office.dictate(count=14)
    old, _ = with_a_rare_word(office)
    assert pooled(verdict(office, "starter").cells["starter"].scores).errors > 80
    learning.learn(office.workspace.location, learning.LearningRequest(voice=False))
    (new,) = office.dictate()
    found = verdict(office, "starter")
    assert found.profiled and pooled(found.cells["starter"].scores).errors < 10
    assert RARE in model_that_grades(office, "starter", new, 1).index
    assert RARE not in model_that_grades(office, "starter", old, 1).index
