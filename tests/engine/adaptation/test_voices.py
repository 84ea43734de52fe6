from pathlib import Path

import numpy as np
import pytest

from engine.acoustic.config import AcousticConfig
from engine.acoustic.model import EmissionStream
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.adaptation import dataset, jobs, trials, voices
from engine.adaptation.presenting import profiles_result
from engine.adaptation.segments import TrainingSegment, segments_of
from engine.audio.recording import Recording
from engine.office.emissions import EmissionStore
from engine.office.models.choice import decoding_config
from engine.scoring.alignment import count
from engine.search.greedy import greedy_words
from engine.workspace.profiles import ProfilePart, in_effect

SAYINGS = Path(__file__).parents[2] / "speech" / "sayings"


class Pupil:
    """Stands in for torch and the speech model. Its voices hear `drug` where "zorvex" was said."""

    def __init__(self, office, heard, monkeypatch):
        self.drug, self.taught = "zorvex", []
        self._office, self._heard = office, heard
        monkeypatch.setattr(jobs, "can_learn_voices", lambda: True)
        monkeypatch.setattr(
            voices, "segments_of", lambda _, __, said: [TrainingSegment(np.zeros(0), " ".join(said))]
        )
        monkeypatch.setattr(voices, "train_adapter", self._train)
        monkeypatch.setattr(EmissionStream, "_rest", lambda stream, *_: self._emissions(stream))

    def _train(self, segments, passes, start, progress):
        self.taught.append(({segment.text for segment in segments}, start))
        return SpeakerAdapter(f"{self.drug} {len(self.taught)}".encode())

    def _emissions(self, stream):
        said = list(self._office.said.values())[int(stream._recording.name.removeprefix("visit"))]
        drug = stream.config.voice.data.decode().split()[0].replace("-", " ")
        stream._computed, stream.complete = [self._heard(said.replace("zorvex", drug))], True
        return stream._computed


@pytest.fixture
def pupil(office, heard, monkeypatch):
    return Pupil(office, heard, monkeypatch)


def learn(office, doctor="Lee"):
    jobs.learn(office.workspace.location, jobs.LearningRequest([doctor]))
    return decoding_config(office.workspace, None, doctor).acoustic_config


def test_a_voice_is_adopted_only_if_it_wins_and_can_be_rolled_back(office, pupil):
    workspace = office.workspace
    office.dictate(count=10)
    pupil.drug = "two-words"
    assert learn(office).voice is None
    assert "no better: not used" in profiles_result(workspace).tables[0].rows[0]

    pupil.drug = "zorvex"
    acoustic_config = learn(office)
    held, _ = dataset.adaptation_set(workspace, "Lee").held_out
    assert acoustic_config.voice and EmissionStore(workspace).stored(held, acoustic_config)
    assert acoustic_config.key != AcousticConfig().key

    pupil.drug = "zebra"
    assert learn(office) == acoustic_config
    for _ in range(2):
        jobs.roll_back(workspace, "Lee")
    assert decoding_config(workspace, None, "Lee").acoustic_config == AcousticConfig()


def test_one_doctors_few_words_adopt_no_voice_but_the_whole_offices_do(office, pupil, monkeypatch):
    monkeypatch.setattr(trials, "LEAST_WORDS", 120)
    office.dictate("Lee", count=3)
    assert learn(office).voice is None
    assert "too little evidence: not used" in profiles_result(office.workspace).tables[0].rows[0]
    for doctor in ("Kim", "Okafor"):
        office.dictate(doctor, count=3)
    assert learn(office).voice
    assert in_effect(office.workspace.profiles.history("Lee"), ProfilePart.VOICE).trial.others == 2


def test_the_office_comes_first_and_no_voice_learns_from_what_judges_it(office, pupil):
    office.dictate("Lee", count=6)
    office.dictate("Okafor", count=6)
    for grown_by in (0, 1, 9):
        office.dictate("Okafor", count=grown_by)
        for doctor in ("Lee", "Okafor"):
            held = {item.truth for item in dataset.adaptation_set(office.workspace, doctor).held_out}
            learn(office, doctor)
            assert held and not any(held & texts for texts, _ in pupil.taught)
    from_scratch = [texts for texts, start in pupil.taught if start is None]
    assert len(from_scratch) == 2 and len(from_scratch[0]) > 6
    assert in_effect(office.workspace.profiles.history(None), ProfilePart.VOICE)
    assert decoding_config(office.workspace).acoustic_config == AcousticConfig()


def test_learning_again_forgets_a_deleted_dictation(office, pupil):
    office.dictate("Lee", count=3)
    office.dictate("Okafor", count=3)
    first = learn(office)
    assert learn(office) == first
    gone = in_effect(office.workspace.profiles.history("Lee"), ProfilePart.VOICE).dictation_ids[-1]
    assert "the voice profile of Lee" in office.workspace.dictations.delete(gone)
    assert learn(office) != first and office.said[gone] not in pupil.taught[-1][0]


def test_without_the_extra_the_words_are_learned_and_the_way_to_voices_is_named(office, monkeypatch):
    office.dictate(count=3)
    monkeypatch.setattr("importlib.util.find_spec", lambda name, *_: None)
    assert learn(office).voice is None
    assert in_effect(office.workspace.profiles.history("Lee"), ProfilePart.WORDS)
    assert "earmark setup --extra adapt" in profiles_result(office.workspace).finding


@pytest.fixture(scope="module")
def sayings():
    recording = Recording(SAYINGS.with_suffix(".opus"))
    return (
        recording,
        EmissionStream(recording).whole(),
        SAYINGS.with_suffix(".truth.txt").read_text().split(),
    )


@pytest.mark.speech
def test_segments_hold_the_words_of_their_sound_and_no_others(sayings):
    recording, emissions, said = sayings

    def taught(truth):
        return " ".join(
            segment.text for segment in segments_of(recording.samples(), emissions, truth)
        ).split()

    assert taught(said) == said
    padded = taught(
        [*said[:40], *"this sentence came from a template and was never said".split(), *said[40:]]
    )
    assert "template" not in padded and len(padded) > len(said) / 2
    assert "72" not in taught([word.replace("seventy", "72") for word in said])


@pytest.mark.speech
def test_what_torch_learns_is_heard_by_the_int8_model(sayings):
    pytest.importorskip("transformers", reason="needs the adapt extra")
    recording, emissions, said = sayings
    voice = voices.train_adapter(list(segments_of(recording.samples(), emissions, said)), 4, None)
    before, after = (
        count(said, [word.text for word in greedy_words(each[:])]).errors
        for each in (emissions, EmissionStream(recording, config=AcousticConfig(voice)).whole())
    )
    assert after < 0.75 * before and len(voice.data) < 4_000_000
