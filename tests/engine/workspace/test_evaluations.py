import pytest

from engine.workspace.records import Audio, Position, Snapshot, TruthKind


@pytest.fixture
def item(workspace, dictation):
    workspace.dictations.add_texts(dictation, Snapshot(None, "No pain.", "no pain", TruthKind.VERIFIED))
    return workspace.evaluations.items("dr. lee")[0]


def test_unfinished_derived_truth_is_not_graded_on(workspace, item):
    other = workspace.dictations.add("other", "Dr. Lee", Audio(b"other", 1.0))
    workspace.edits.open(other).save(Snapshot(b"", "Half.", "half"), Position())
    assert workspace.evaluations.counts() == {"Dr. Lee": 1}
    assert (item.truth, item.report, item.verified) == ("no pain", "No pain.", True)


def test_a_result_is_given_back_only_for_its_key(workspace, item):
    workspace.evaluations.keep("slot", item, "old", b"1")
    workspace.evaluations.keep("slot", item, "new", b"2")
    assert workspace.evaluations.kept("slot", {item.id: "old"}) == {}
    assert workspace.evaluations.kept("slot", {item.id: "new"}) == {item.id: b"2"}


def test_results_go_with_their_dictation_and_do_not_come_back(workspace, item):
    def keep():
        workspace.evaluations.keep("slot", item, "key", b"no pain")
        workspace.evaluations.keep_finding("errors", [item], "key", b"pain")

    keep()
    assert workspace.evaluations.finding("errors") == ("key", b"pain")
    workspace.dictations.delete(item.id)
    keep()
    assert workspace.evaluations.kept("slot", {item.id: "key"}) == {}
    assert workspace.evaluations.finding("errors") is None


def test_a_doctor_can_default_to_a_built_in_choice(workspace, item, tmp_path):
    (file := tmp_path / "office.elm").write_bytes(b"model")
    workspace.models.add("office", file)
    workspace.models.set_default("starter", "Dr. Lee")
    assert workspace.models.defaults() == {None: "office", "Dr. Lee": "starter"}
    assert workspace.models.default("Dr. Lee") == "starter"
