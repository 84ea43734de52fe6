import pytest

from engine.audio.recording import AudioError
from engine.draft import Draft, Term, Word
from engine.office.importing.recordings import import_recording
from engine.office.models.choice import choose_config
from engine.office.transcription import draft_dictation, draft_if_needed
from engine.recognition import drafting
from engine.recognition.config import DecodingConfig
from engine.workspace.records import Audio, Status
from tests.recordings import write_noise

DRAFT = Draft((Word("well", 0.0, 0.5),), (), 1.0)


@pytest.fixture
def dictation(workspace, tmp_path):
    return import_recording(workspace, write_noise(tmp_path / "a.wav"), "Dr. Lee").dictation_id


def test_the_setup_follows_the_doctor(workspace, tmp_path):
    file = tmp_path / "model.arpa"
    file.write_text("model")
    assert choose_config(workspace) == DecodingConfig()
    for name in ("general", "heart"):
        workspace.models.add(name, file)
    workspace.models.set_default("heart", "Dr. Lee")
    workspace.words.add([Term("Xarelto")], "Dr. Lee")
    path = workspace.models.path
    assert choose_config(workspace, None, "Dr. Lee") == DecodingConfig((path("heart"),), (Term("Xarelto"),))
    assert choose_config(workspace, None, "Dr. New") == DecodingConfig((path("general"),))
    assert choose_config(workspace, str(file)) == DecodingConfig((file,))
    assert choose_config(workspace, "starter") == DecodingConfig()
    assert choose_config(workspace, "NONE", "Dr. Lee") == DecodingConfig(plain=True)


def test_the_queue_drafts_once_and_a_chosen_model_stays_chosen(workspace, dictation, monkeypatch):
    setups = []
    monkeypatch.setattr(
        drafting, "draft_recording", lambda _, config, *__, progress: setups.append(config) or DRAFT
    )
    draft_if_needed(workspace.location, dictation)
    draft_if_needed(workspace.location, dictation)
    assert workspace.dictations.get(dictation).status is Status.READY
    draft_dictation(workspace.location, dictation, "none")
    assert draft_dictation(workspace.location, dictation).model == "none"
    assert [config.plain for config in setups] == [False, True, True]


def test_deleting_during_drafting_leaves_no_cache(workspace, dictation, monkeypatch):
    def overtaken(recording, config, cache, progress):
        workspace.dictations.delete(dictation)
        cache.put(recording.fingerprint, "model", "", b"speech")
        return DRAFT

    fingerprint = workspace.dictations.get(dictation).audio_fingerprint
    monkeypatch.setattr(drafting, "draft_recording", overtaken)
    draft_if_needed(workspace.location, dictation)
    assert workspace.emissions.get(fingerprint, "model", "") is None


def test_damaged_audio_leaves_the_queue_with_its_cause(workspace):
    damaged = workspace.dictations.add("noise", "Dr. Lee", Audio(b"not audio", 1.0))
    with pytest.raises(AudioError):
        draft_dictation(workspace.location, damaged)
    assert "Cannot read noise" in workspace.dictations.get(damaged).problem
    assert workspace.worklist.next_to_draft() is None
