"""What a truth covers and whose draft it was, from the editor to comparing and learning."""

from engine.adaptation import jobs
from engine.adaptation.dataset import adaptation_set
from engine.document.merging import take_draft
from engine.document.truth import TruthBuilder
from engine.draft import Draft, Word
from engine.evaluation.comparison.comparing import compare
from engine.evaluation.comparison.outcome import Certainty, ComparisonRequest
from engine.evaluation.comparison.presenting import caveats
from engine.evaluation.studies.lab import Lab
from engine.office.editing import formatted, open_for_editing, snapshot_of
from engine.recognition.config import SpeakerParams
from engine.workspace.profiles import ProfilePart, in_effect
from engine.workspace.records import Position, TruthKind


def draft_of(text):
    words = tuple(Word(word, at / 2, at / 2 + 0.4) for at, word in enumerate(text.split()))
    return Draft(words, (), len(words) / 2)


def finish_on_a_partial_draft(office):
    workspace, job = office.workspace, office.record()
    loaded = open_for_editing(workspace, job)
    take_draft(loaded.document, formatted(workspace, draft_of("she takes xorvix daily"), job))
    loaded.session.finish(snapshot_of(TruthBuilder(loaded.document), loaded.writer), Position())
    loaded.session.close()
    return job


def corrected_from_one_then_drafted_by_another(office, first, second):
    """The draft by `first` has "zorveks" for each "zorvex". That by `second` is right."""
    workspace = office.workspace
    (job,) = office.dictate(kind=TruthKind.DERIVED, source_model=first)
    for model, drug in ((first, "zorveks"), (second, "zorvex")):
        draft = draft_of(office.said[job].replace("zorvex", drug))
        workspace.drafts.add(workspace.dictations.get(job), model, draft)
    return job


def test_a_partial_truth_is_not_that_of_the_whole_recording(office):
    workspace, whole = office.workspace, office.dictate(count=2)
    finish_on_a_partial_draft(office)
    assert workspace.evaluations.counts() == {"Lee": 2}
    (verdict,) = compare(workspace, ComparisonRequest(models=("none",))).verdicts
    assert [item.id for item in verdict.items] == whole and verdict.weeks[0].dictations == 2
    assert caveats(verdict) == ["Left out, as the truth covers only part of the recording: 1 dictation."]
    assert {item.id for item in Lab(workspace, ()).items} <= set(whole)
    assert [item.id for item in adaptation_set(workspace, "Lee").items] == whole[::-1]


def test_words_that_quote_a_partial_report_go_when_it_is_deleted(office, monkeypatch):
    monkeypatch.setattr("engine.adaptation.trials.LEAST_WORDS", 40)
    workspace = office.workspace
    office.dictate(count=5)
    job = finish_on_a_partial_draft(office)
    jobs.learn_from_report(workspace.location, job)
    assert b"xorvix" in workspace.profiles.data(
        in_effect(workspace.profiles.history("Lee"), ProfilePart.WORDS)
    )
    workspace.dictations.delete(job)
    assert not workspace.profiles.history("Lee")


def test_a_truth_leans_toward_the_draft_that_was_corrected_and_not_the_latest(office):
    office.train("knows")
    for _ in range(10):
        corrected_from_one_then_drafted_by_another(office, "knows", "starter")
    office.workspace.models.set_default("none")
    (verdict,) = compare(office.workspace, ComparisonRequest(models=("knows", "none"))).verdicts
    assert verdict.advice.certainty is Certainty.LIKELY and "knows (10)" in caveats(verdict)[0]
    assert verdict.weeks[0].as_drafted.accuracy == 7 / 8


def test_terms_are_learned_from_the_draft_that_was_corrected(office):
    job = corrected_from_one_then_drafted_by_another(office, "starter", "none")
    jobs.learn_from_report(office.workspace.location, job)
    words = in_effect(office.workspace.profiles.history("Lee"), ProfilePart.WORDS)
    assert [term.text for term in SpeakerParams.from_json(words.habits).terms] == ["zorvex"]
