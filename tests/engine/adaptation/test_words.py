import io
import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from engine.acoustic.config import BUILT_IN
from engine.adaptation import jobs
from engine.adaptation.corrections import terms_and_mishearings
from engine.adaptation.presenting import profiles_result
from engine.draft import Draft, Term
from engine.errors import EarmarkError
from engine.office.models.choice import ModelChoice, decoding_config
from engine.recognition.config import SpeakerParams
from engine.recognition.mishearings import Corrections, corrections_of
from engine.recognition.recognizer import recognizer_for
from engine.workspace.profiles import ProfilePart, in_effect
from engine.workspace.records import Audio, Job, Snapshot, TruthKind
from tests.graded_office import MONDAY

AROUND = "the patient was seen in the clinic today and we will continue {} for the next two weeks"
WORDS_ONLY = jobs.LearningRequest(["Lee"], voice=False)


def words_in_use(office):
    return in_effect(office.workspace.profiles.history("Lee"), ProfilePart.WORDS)


@pytest.fixture
def correct(office, heard):
    """Finishes a dictation that was heard as one text and corrected to another, and learns from it."""
    workspace = office.workspace

    def finish(sounds, truth, report="", patient="", doctor="Lee"):
        file = io.BytesIO()
        soundfile.write(file, np.random.default_rng(len(office.said)).uniform(-1, 1, 800), 8000, format="WAV")
        number = workspace.dictations.add("visit", doctor, Audio(file.getvalue(), 10.0), job=Job(patient))
        office.said[number] = truth
        workspace.dictations.add_texts(number, Snapshot(None, report or truth, truth, TruthKind.VERIFIED))
        fingerprint = workspace.dictations.get(number).audio_fingerprint
        workspace.emissions.put(fingerprint, *BUILT_IN.key, heard(sounds).to_bytes())
        jobs.learn_from_report(workspace.location, number)
        return number

    return finish


@pytest.fixture
def drafted(office, heard):
    return lambda sounds, doctor="Lee": (
        recognizer_for(decoding_config(office.workspace, None, doctor)).draft(heard(sounds)).text
    )


@pytest.mark.parametrize(("sounds", "term"), [("zorveks", "xorvix"), ("bell tanner", "veltanor")])
def test_a_term_corrected_once_is_right_the_next_time_for_that_doctor(correct, drafted, office, sounds, term):
    later = f"she has done well on {sounds} and has no complaints at this time"
    assert term not in drafted(later)
    correct(AROUND.format(sounds), AROUND.format(term))
    office.workspace.doctors.add("Okafor")
    assert drafted(later) == later.replace(sounds, term)
    assert term not in drafted(later, "Okafor")


def test_a_term_heard_as_a_real_word_replaces_it_only_where_that_word_is_out_of_place(correct, drafted):
    given = "the patient was seen in the clinic today and was given two milligrams of {} for the pain"
    correct(given.format("dilated"), given.format("dilaudid"))
    later = "her pain was controlled with {} and she was discharged home in stable condition"
    assert "dilaudid" in drafted(later.format("dilated"))
    heart = "the left atrium is mildly dilated and the ejection fraction is normal"
    assert drafted(heart) == heart


@pytest.mark.parametrize(
    ("written", "field"),
    [("Mrs. Kowalczyk", ""), ("Kowalczyk", "KOWALCZYK, Anna"), ("Kowalczyk, a 60-year-old", "")],
)
def test_one_patients_name_is_not_written_for_another(correct, drafted, written, field):
    title = "missus " * written.startswith("Mrs")
    for _ in range(3):
        said = f"thank you for sending {title}{{}} " + AROUND.format("aspirin")
        correct(
            said.format("kovalchik"), said.format("kowalczyk"), f"Thank you for sending {written}.", field
        )
    for other in ("kowalski", "kovalchuk"):
        assert "kowalczyk" not in drafted(said.format(other))


@pytest.mark.parametrize(
    ("said", "written"),
    [("hyporeflexia", "hyperreflexia"), ("celexa", "celebrex"), ("sclerae", "sclera"), ("ileum", "ilium")],
)
def test_a_word_the_doctor_may_also_say_never_stands_for_another(said, written):
    wrong = AROUND.format(written).split()
    found = corrections_of(AROUND.format(said).split(), wrong, wrong)
    assert (found.missed, found.misheard) == ([], [])


def test_real_words_are_never_forced_into_a_term():
    found = Corrections(["reglan"], [("the gland", "reglan"), ("regland", "reglan")])
    terms, _ = terms_and_mishearings([found], (), "", Counter(reglan=1))
    assert terms == (Term("reglan", ("regland",)),)


def test_the_truth_of_another_recording_teaches_no_terms():
    heard = AROUND.format("aspirin").split()
    found = corrections_of(
        "xorvix veltanor then apirin by mouth every morning with food".split() * 2, heard, heard
    )
    assert (found.missed, found.misheard) == ([], [])


def test_the_doctors_model_is_used_only_where_it_wins(office, drafted):
    office.dictate(count=5)
    jobs.learn(office.workspace.location, WORDS_ONLY)
    words = words_in_use(office)
    assert words.won and words.trial.after < words.trial.before and words.trial.dictations == 5
    assert len(decoding_config(office.workspace, None, "Lee").models) == 1
    assert not decoding_config(office.workspace, ModelChoice("none"), "Lee").models


def test_words_that_lose_leave_the_offices_model_alone(office, correct):
    office.dictate(count=1)
    office.train("knows")
    for _ in range(4):
        text = " ".join(office.said.values()).replace("zorvex", "zarvex")
        correct(text[:400], text[:400])
    words = words_in_use(office)
    assert not words.won and len(decoding_config(office.workspace, None, "Lee").models) == 1


def test_losing_the_short_trial_leaves_the_supervisors_winner_in_use(office, correct, drafted, monkeypatch):
    workspace = office.workspace
    office.dictate(count=5)
    jobs.learn(workspace.location, WORDS_ONLY)
    winner, models = words_in_use(office), decoding_config(workspace, None, "Lee").models
    monkeypatch.setattr("engine.adaptation.words.helps", lambda *_: False)
    for sounds, term in (("zorveks", "xorvix"), ("bell tanner", "veltanor")):
        correct(AROUND.format(sounds), AROUND.format(term))
        assert decoding_config(workspace, None, "Lee").models == models != ()
        assert term in drafted(AROUND.format(sounds))
    used, won = (SpeakerParams.from_json(each.habits) for each in (words_in_use(office), winner))
    assert replace(used, terms=(), mishearings=()) == replace(won, terms=(), mishearings=())
    assert set(used.mishearings) > set(won.mishearings)
    outcomes = [row[-1] for row in profiles_result(workspace).tables[0].rows]
    assert outcomes == ["in use", "too little evidence: corrected terms only"]

    jobs.learn(workspace.location, WORDS_ONLY)
    assert not decoding_config(workspace, None, "Lee").models


@pytest.mark.parametrize("earlier", [0, 5], ids=["terms alone", "with a model"])
def test_drafts_are_requested_again_only_when_the_profile_changes(office, correct, earlier):
    workspace, waiting = office.workspace, office.record()
    office.dictate(count=earlier)

    def requested():
        dictation = workspace.dictations.get(waiting)
        workspace.drafts.add(dictation, "starter", Draft())
        return dictation.needs_draft

    requested()
    number = correct(AROUND.format("zorveks"), AROUND.format("xorvix"))
    assert requested() and words_in_use(office).won == bool(earlier)
    jobs.learn_from_report(workspace.location, number)
    assert not requested()


def test_a_report_that_teaches_nothing_requests_no_drafts(office, correct):
    workspace, waiting = office.workspace, office.record()
    workspace.drafts.add(workspace.dictations.get(waiting), "starter", Draft())
    correct(AROUND.format("aspirin"), AROUND.format("aspirin"))
    assert not workspace.dictations.get(waiting).needs_draft


def test_rolling_back_pauses_learning_until_someone_asks(correct, drafted, office):
    workspace, sounds = office.workspace, AROUND.format("zorveks")
    correct(sounds, AROUND.format("xorvix"))
    assert "no profile" in jobs.roll_back(workspace, "lee")
    correct(sounds, AROUND.format("xorvix"))
    assert "xorvix" not in drafted(sounds)
    with pytest.raises(EarmarkError, match="no profile to roll back"):
        jobs.roll_back(workspace, "Lee")
    jobs.learn(workspace.location, WORDS_ONLY)
    jobs.learn(workspace.location, WORDS_ONLY)
    assert "the profile before it" in jobs.roll_back(workspace, "Lee")
    assert "xorvix" in drafted(sounds)


def test_deleting_a_dictation_removes_the_words_that_quote_it(correct, drafted, office):
    sounds = AROUND.format("zorveks")
    numbers = [correct(sounds, AROUND.format("xorvix")) for _ in range(3)]
    assert "xorvix" in drafted(sounds)
    for number in numbers:
        office.workspace.dictations.delete(number)
    assert "xorvix" not in drafted(sounds)
    files = [file for file in office.workspace.folder.rglob("*") if file.is_file()]
    assert not [file.name for file in files if b"xorvix" in file.read_bytes()]


def test_removing_an_imported_report_removes_the_model_that_read_it(office):
    workspace = office.workspace
    office.dictate(count=5)
    workspace.reports.add("Lee", [("old", MONDAY, "She was given quorbatine for the rash on her arm.")])
    jobs.learn(workspace.location, WORDS_ONLY)
    (learned,) = decoding_config(workspace, None, "Lee").models
    assert b"quorbatine" in learned.read_bytes()
    workspace.reports.remove(workspace.reports.search("Lee", "quorbatine")[0].id)
    assert not decoding_config(workspace, None, "Lee").models
    assert "a report was removed: learn again" in profiles_result(workspace).tables[0].rows[0]
    files = [file for file in workspace.folder.rglob("*") if file.is_file()]
    assert not [file.name for file in files if b"quorbatine" in file.read_bytes()]


def test_the_command_shows_before_and_after_and_names_what_is_wrong(office, earmark):
    office.dictate("<b>", count=3, length=26)
    office.workspace.doctors.add("New")
    assert "no doctor named Nobody" in earmark("learn", "--doctor", "Nobody").stderr
    assert "New has no corrected dictation" in earmark("learn", "--doctor", "New").stderr
    learned = earmark("learn", "--doctor", "<B>", "--no-voice", "--json")
    [[doctor, part, *_, before, after, outcome]] = json.loads(learned.stdout)["results"][0]["tables"][0][
        "rows"
    ]
    assert (doctor, part, outcome) == ("<b>", "words", "in use") and after < before
    assert "rolled back" in earmark("learn", "--doctor", "<b>", "--roll-back").stdout
