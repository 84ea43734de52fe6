import numpy as np
import pytest

from engine.audio.recording import Recording
from engine.draft import Alternative, Draft, Gap, Word
from engine.errors import EarmarkError
from engine.office.importing.recordings import import_recording
from engine.office.splitting import split_dictation
from engine.workspace.records import Conflict, Position, Snapshot
from tests.recordings import write_noise

SECOND = Word("two", 1.75, 2.5, 0.5, (Alternative("to", 2.0, 2.5, 0.25),))
DRAFT = Draft((Word("one", 0.5, 1.0), SECOND), (Gap(2.5, 3.0),), 3.0)
HALVES = Snapshot(b"1", "One.", "one"), Snapshot(b"2", "Two.", "two")


@pytest.fixture
def session(workspace, tmp_path):
    added = import_recording(workspace, write_noise(tmp_path / "pt=Doe_MRN1_letter.wav", 3), "Dr. Lee")
    workspace.drafts.add(workspace.dictations.get(added.dictation_id), "starter", DRAFT)
    session = workspace.edits.open(added.dictation_id)
    session.save(Snapshot(b"", "One. Two.", "one two"), Position(), keep=True)
    return session


def test_each_part_has_its_own_sound_words_and_text(workspace, session, tmp_path):
    (file,) = tmp_path.glob("*.wav")
    ids = session.dictation_id, split_dictation(workspace, session, 2.0, *HALVES)
    sounds = [Recording(workspace.dictations.audio(each)).samples() for each in ids]
    assert len(sounds[0]) == 32000
    assert np.array_equal(np.concatenate(sounds), Recording(file).samples())
    assert [workspace.drafts.latest(each).draft for each in ids] == [
        Draft(DRAFT.words[:1], (), 2.0),
        Draft((Word("two", 0, 0.5, 0.5, (Alternative("to", 0, 0.5, 0.25),)),), (Gap(0.5, 1.0),), 1.0),
    ]
    assert tuple(workspace.edits.current(each) for each in ids) == HALVES
    assert len(workspace.edits.history(ids[0])) == 1
    jobs = [workspace.dictations.get(each).job for each in ids]
    assert [(job.patient, job.record_number, job.work_type) for job in jobs] == [
        ("Doe", "1", "Letter"),
        ("", "", "Letter"),
    ]
    assert not import_recording(workspace, file, "Dr. Lee").new


def test_work_begun_before_the_split_does_not_land_on_a_part(workspace, session):
    before, other = workspace.dictations.get(session.dictation_id), workspace.edits.open(session.dictation_id)
    split_dictation(workspace, session, 2.0, *HALVES)
    with pytest.raises(Conflict):
        workspace.drafts.add(before, "starter", DRAFT)
    other.take_over()
    with pytest.raises(Conflict, match="split"):
        other.save(Snapshot(b"", "One. Two. Three.", ""), Position())
    assert workspace.edits.current(before.id) == HALVES[0]


def test_a_split_that_would_lose_something_changes_nothing(workspace, session):
    for arguments in ((0.1, *HALVES), (2.9, *HALVES), (2.0, None, None)):
        with pytest.raises(EarmarkError):
            split_dictation(workspace, session, *arguments)
    workspace.edits.open(session.dictation_id).save(Snapshot(b"", "Newer.", ""), Position())
    with pytest.raises(Conflict):
        split_dictation(workspace, session, 2.0, *HALVES)
    assert len(workspace.worklist.names()) == 1
    assert workspace.dictations.get(session.dictation_id).duration == 3
