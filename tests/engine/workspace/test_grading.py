import pytest

from engine.workspace.records import Audio, Position, Snapshot, TruthKind


@pytest.fixture
def case(workspace, dictation):
    workspace.dictations.add_texts(dictation, Snapshot(None, "No pain.", "no pain", TruthKind.VERIFIED))
    return workspace.grading.cases("dr. lee")[0]


def test_unfinished_derived_truth_is_not_graded_on(workspace, case):
    other = workspace.dictations.add("other", "Dr. Lee", Audio(b"other", 1.0))
    workspace.edits.open(other).save(Snapshot(b"", "Half.", "half"), Position())
    assert workspace.grading.counts() == {"Dr. Lee": 1}
    assert (case.truth, case.report, case.verified) == ("no pain", "No pain.", True)


def test_a_result_is_given_back_only_for_its_key(workspace, case):
    workspace.grading.keep("slot", case, "old", b"1")
    workspace.grading.keep("slot", case, "new", b"2")
    assert workspace.grading.kept("slot", {case.id: "old"}) == {}
    assert workspace.grading.kept("slot", {case.id: "new"}) == {case.id: b"2"}


def test_results_go_with_their_dictation_and_do_not_come_back(workspace, case):
    def keep():
        workspace.grading.keep("slot", case, "key", b"no pain")
        workspace.grading.keep_finding("errors", [case], "key", b"pain")

    keep()
    assert workspace.grading.finding("errors") == ("key", b"pain")
    workspace.dictations.delete(case.id)
    keep()
    assert workspace.grading.kept("slot", {case.id: "key"}) == {}
    assert workspace.grading.finding("errors") is None


def test_a_doctor_can_default_to_a_built_in_choice(workspace, case, tmp_path):
    (file := tmp_path / "office.elm").write_bytes(b"model")
    workspace.models.add("office", file)
    workspace.models.set_default("starter", "Dr. Lee")
    assert workspace.models.defaults() == {None: "office", "Dr. Lee": "starter"}
    assert workspace.models.default("Dr. Lee") == "starter"
