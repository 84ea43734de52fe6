import pytest

from engine.audio.recording import AudioError
from engine.draft import Draft, Term, Word
from engine.office import transcription
from engine.office.importing.recordings import import_recording
from engine.office.models.choice import ModelChoice, choice_in_effect, decoding_config
from engine.office.transcription import draft_dictation, draft_if_needed
from engine.recognition.config import DecodingConfig
from engine.workspace.records import Audio, Status
from tests.recordings import write_noise

DRAFT = Draft((Word("well", 0.0, 0.5),), (), 1.0)


@pytest.fixture
def dictation(workspace, tmp_path):
    return import_recording(workspace, write_noise(tmp_path / "a.wav"), "Dr. Lee").dictation_id


def test_the_config_follows_the_doctor(workspace, tmp_path):
    file = tmp_path / "model.arpa"
    file.write_text("model")
    assert decoding_config(workspace) == DecodingConfig()
    for name in ("general", "heart"):
        workspace.models.add(name, file)
    workspace.models.set_default("heart", "Dr. Lee")
    workspace.words.add([Term("Xarelto")], "Dr. Lee")
    path = workspace.models.path
    assert decoding_config(workspace, None, "Dr. Lee") == DecodingConfig((path("heart"),), (Term("Xarelto"),))
    assert decoding_config(workspace, None, "Dr. New") == DecodingConfig((path("general"),))
    assert decoding_config(workspace, choice_in_effect(workspace, str(file))) == DecodingConfig((file,))
    assert decoding_config(workspace, ModelChoice()) == DecodingConfig()
    assert decoding_config(workspace, choice_in_effect(workspace, "NONE"), "Dr. Lee") == DecodingConfig(
        plain=True
    )


def test_the_queue_drafts_once_and_a_chosen_model_stays_chosen(workspace, dictation, monkeypatch):
    used = []
    monkeypatch.setattr(
        transcription, "draft_stream", lambda _, lazy, *__, progress: used.append(lazy) or DRAFT
    )
    draft_if_needed(workspace.location, dictation)
    draft_if_needed(workspace.location, dictation)
    assert workspace.dictations.get(dictation).status is Status.READY
    draft_dictation(workspace.location, dictation, "none")
    assert draft_dictation(workspace.location, dictation).model == "none"
    assert [lazy.plain for lazy in used] == [False, True, True]


def test_damaged_audio_leaves_the_queue_with_its_cause(workspace):
    damaged = workspace.dictations.add("noise", "Dr. Lee", Audio(b"not audio", 1.0))
    with pytest.raises(AudioError):
        draft_dictation(workspace.location, damaged)
    assert "Cannot read noise" in workspace.dictations.get(damaged).problem
    assert workspace.worklist.to_draft() == []


@pytest.mark.parametrize(
    ("stored", "language_model", "speech_model"),
    [
        ("office", "office", None),
        ("heart + lungs", "heart + lungs", None),
        ("owner/model", "none", "owner/model"),
        ("owner/model + heart + lungs", "heart + lungs", "owner/model"),
    ],
)
def test_a_choice_is_read_as_it_was_written(stored, language_model, speech_model):
    assert ModelChoice.parse(stored) == ModelChoice(language_model, speech_model)
    assert str(ModelChoice.parse(stored)) == stored
