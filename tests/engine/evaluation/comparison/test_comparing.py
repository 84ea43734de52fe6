import json
from datetime import date, timedelta

import pytest

from engine.draft import Draft, Term, Word
from engine.errors import Cancelled, EarmarkError
from engine.evaluation import dataset
from engine.evaluation.comparison import presenting
from engine.evaluation.comparison.comparing import compare
from engine.evaluation.comparison.outcome import Certainty, ComparisonRequest, TruthChoice
from engine.evaluation.comparison.presenting import caveats, recommendation
from engine.evaluation.comparison.side_by_side import read_together
from engine.evaluation.scoring import pooled
from engine.lm.arpa import write_arpa
from engine.lm.loading import load_model
from engine.lm.mixing import mix
from engine.office.emissions import EmissionStore
from engine.progress import Progress
from engine.workspace.records import Position, Snapshot, TruthKind
from tests.graded_office import MONDAY


def verdict(office, *models, **options):
    return compare(office.workspace, ComparisonRequest(models=models, **options)).verdicts[0]


def test_recommends_the_model_that_knows_the_doctors_words(office):
    office.dictate(count=10)
    office.train("misspells", "zarvex", size=100)
    office.train("knows")
    found = verdict(office, "none", "misspells", "knows")
    assert (found.advice.model, found.advice.certainty) == ("knows", Certainty.CLEAR)
    assert found.advice.low > 0 and found.advice.p < 0.001
    figures = presenting.figures(found, found.cells["none"])
    assert (figures["words"], figures["substitutions"], figures["accuracy"]) == (480, 60, 7 / 8)
    assert figures["cer"] == 60 / sum(len(truth) + 1 for truth in office.said.values())
    assert (found.cells["knows"].fit.oov_rate, found.cells["misspells"].fit.oov_rate) == (0, 1 / 8)


def test_listening_says_which_recording_it_is_at(office, monkeypatch):
    office.dictate(count=3)
    each, stages = EmissionStore.each, []

    def slowly(store, items, config, progress):
        for found in each(store, items, config):
            progress.update("Listening", 1, 2)
            yield found

    class Watching(Progress):
        def update(self, stage, done=0, total=None):
            stages.append(stage)

    monkeypatch.setattr(EmissionStore, "each", slowly)
    compare(office.workspace, ComparisonRequest(models=("none",)), Watching())
    assert [stage for stage in stages if "Listening" in stage] == [
        f"Recording {number} of 3: Listening" for number in (1, 2, 3)
    ]


def test_a_wide_lead_on_one_dictation_is_only_likely(office):
    office.dictate(length=20)
    office.train("knows")
    office.workspace.models.set_default("none")
    found = verdict(office, "none", "knows")
    assert (found.advice.model, found.advice.certainty) == ("knows", Certainty.LIKELY)
    assert "one dictation gives no interval" in presenting.evidence(found)


def test_a_lead_that_may_be_luck_changes_nothing_and_is_not_denied(office):
    office.dictate(length=2)
    office.train("misspells", "zarvex")
    office.train("knows")
    found = verdict(office, "misspells", "knows")
    assert (
        recommendation(found) == "Keep misspells for now: knows may be better, but it is too soon to be sure."
    )
    assert presenting.evidence(found).endswith("The higher figure of knows may be luck.")


def test_a_tie_changes_nothing_whatever_the_sizes(office):
    office.dictate(count=3)
    for name, size in {"large": 900, "small": 60, "middling": 300}.items():
        office.train(name, size=size)
    found = verdict(office)
    assert (found.advice.model, found.advice.certainty) == ("large", Certainty.KEEP)
    assert recommendation(found) == "Keep large: no other model is expected to do better."
    assert {presenting.standing(cell) for cell in found.cells.values()} == {"graded"}
    assert "luck" not in presenting.evidence(found)


@pytest.mark.parametrize("way", ["report", "mixture", "earlier version", "inside a larger file"])
def test_training_text_is_left_out_for_every_model(office, way):
    seen, *unseen = office.dictate(count=3)
    text = office.said[seen]
    if way == "inside a larger file":
        office.train("leaky", also=[f"Valley Clinic letterhead. {text}. Signed."])
    else:
        # Single words recite nothing, so only the fingerprint can tell.
        model = office.train("leaky", also=[f"{text.upper()}."], order=1)
    if way == "mixture":
        office.add("leaky", mix([model, office.train("clean", order=1)], [0.5, 0.5]))
    if way == "earlier version":
        office.workspace.edits.open(seen).finish(Snapshot(b"", "Amended.", f"{text} amended"), Position())
    found = verdict(office, "leaky", "none")
    assert [item.id for item in found.items] == unseen
    assert [len(cell.scores) for cell in found.cells.values()] == [2, 2]
    assert caveats(found) == ["Left out for all models: 1 dictation in the training text of leaky."]


def test_a_model_that_saw_everything_and_cannot_be_rebuilt_is_set_aside(office):
    office.dictate(count=2)
    office.train("leaky", also=office.said.values())
    office.workspace.models.set_default("none")
    found = verdict(office, "leaky", "none")
    assert (found.advice.model, len(found.items), found.cells["leaky"].scores) == ("none", 2, [])
    assert "1 of its 3 texts are not in the workspace" in caveats(found)[0]
    assert verdict(office, "leaky").advice.model is None


def test_unknown_training_text_counts_only_on_later_dictations(office, tmp_path):
    office.dictate(count=2)
    write_arpa(office.train("ours"), arpa := tmp_path / "bought.arpa")
    office.add("bought", load_model(arpa))
    found = verdict(office, "bought", str(arpa), "none")
    assert found.advice.model == "none" and pooled(found.cells["bought"].scores).errors == 0
    assert "training text is unknown" in caveats(found)[0]
    office.dictate(count=2, day=(tomorrow := date.today() + timedelta(1)))
    assert verdict(office, "bought", "none", since=tomorrow).advice.model == "bought"


def test_derived_truth_is_told_apart_and_gives_way_to_verified(office):
    office.dictate(count=10, kind=TruthKind.DERIVED, source_model="knows")
    office.train("knows")
    office.workspace.models.set_default("none")
    found = verdict(office, "knows", "none")
    assert found.advice.certainty is Certainty.LIKELY
    assert "10 of 10 truths are derived" in caveats(found)[0] and "knows (10)" in caveats(found)[0]
    assert verdict(office, "knows", truth=TruthChoice.VERIFIED).advice.model is None
    verified = office.dictate(count=10)
    assert [item.id for item in verdict(office, "none").items] == verified
    assert len(verdict(office, "none", truth=TruthChoice.ALL).items) == 20


def test_only_new_or_changed_pairs_are_computed(office, monkeypatch):
    def computed():
        return compare(office.workspace, ComparisonRequest(models=("knows", "none"))).computed

    first, _ = office.dictate(count=2)
    office.dictate("Kim")
    office.train("knows")
    assert (computed(), computed()) == (6, 0)
    office.dictate("Kim")
    assert computed() == 2
    office.train("knows", size=100)
    assert computed() == 4
    office.workspace.words.add([Term("Zyntra")], "Kim")
    assert computed() == 2
    office.workspace.dictations.add_texts(first, Snapshot(None, "", "other words", TruthKind.VERIFIED))
    assert computed() == 2
    monkeypatch.setattr(dataset, "RESULTS_VERSION", dataset.RESULTS_VERSION + 1)
    assert computed() == 8


def test_a_cancelled_comparison_keeps_its_work(office):
    class Impatient(Progress):
        def update(self, stage, done=0, total=None):
            if done == 2:
                raise Cancelled

    office.dictate(count=5)
    with pytest.raises(Cancelled):
        compare(office.workspace, ComparisonRequest(models=("none",)), Impatient())
    assert compare(office.workspace, ComparisonRequest(models=("none",))).reused == 2


def test_weeks_have_the_drafts_accuracy_and_the_editing_time(office, monkeypatch):
    workspace = office.workspace
    for days, right in ((0, 24), (6, 48), (14, 12)):
        (job,) = office.dictate(day=MONDAY + timedelta(days))
        words = tuple(Word(text, 0, 0) for text in office.said[job].split()[:right])
        workspace.drafts.add(workspace.dictations.get(job), "starter", Draft(words))
    monkeypatch.setattr("engine.workspace.edits.monotonic", lambda: 0)
    session = workspace.edits.open(job)
    monkeypatch.setattr("engine.workspace.edits.monotonic", lambda: 50)
    session.save(None, Position(1))
    result = presenting.over_the_weeks(compare(workspace, ComparisonRequest(models=("none",))))
    assert result.tables[0].rows == [
        ["Lee", "2024-03-04", 2, 0.75, None, 7 / 8],
        ["Lee", "2024-03-18", 1, 0.25, 50 / workspace.dictations.get(job).duration, 7 / 8],
    ]
    assert result.plots[0].series[0].x == [0, 2]


def test_drafts_line_up_with_the_truth(office):
    (job,) = office.dictate(length=1)
    first, _, *rest = office.said[job].split()
    truth = " ".join([first, *rest, "twice"])
    office.workspace.dictations.add_texts(job, Snapshot(None, "", truth, TruthKind.VERIFIED))
    office.train("knows")
    (item,) = office.workspace.evaluations.items("Lee")
    ((said, plain, knowing),) = read_together(office.workspace, item, ["none", "knows"]).lines
    assert [token.mark for token in knowing if token.mark] == ["extra", "missing"]
    assert "zarvex" in [token.text for token in plain if token.mark == "wrong"]
    assert [token.start for token in said] == sorted(token.start for token in said) and said[-1].start > 3


def test_refuses_what_it_cannot_compare(office):
    with pytest.raises(EarmarkError, match="truth"):
        verdict(office)
    office.dictate()
    with pytest.raises(EarmarkError, match="no doctor named Kim"):
        verdict(office, doctors=("Kim",))
    with pytest.raises(EarmarkError, match="neither a model file"):
        verdict(office, "missing")


def test_the_command(office, earmark, tmp_path):
    office.dictate(count=3)
    office.train("knows")
    report = tmp_path / "report.html"
    done = earmark(
        "compare", "--doctor", "lee", "--model", "knows", "--model", "NONE", "--json", "--out", report
    )
    assert json.loads(done.stdout)["doctors"]["Lee"]["recommended"] == "knows"
    assert "Over the weeks" in report.read_text("utf-8")
    refused = earmark("compare", "--out", "report.docx")
    assert refused.returncode == 1 and refused.stderr.count("\n") == 1
