import pytest

from engine.workspace.records import Audio, Conflict, NotFound


def test_on_a_server_a_transcriptionist_stores_them_only_while_the_recording_lasts(office):
    tom = office.open("tom")
    job = tom.dictations.add("visit", "Dr. Lee", Audio(b"sound", 60.0))
    key = tom.dictations.get(job).audio_fingerprint, "model", ""
    tom.emissions.put(*key, b"half", dictation_id=job, partial=True)
    assert (tom.emissions.get(*key, partial=True), tom.emissions.latest(key[0])) == (b"half", None)
    tom.emissions.put(*key, b"whole", dictation_id=job)
    assert (tom.emissions.get(*key, partial=True), tom.emissions.latest(key[0])) == (None, b"whole")
    with pytest.raises(Conflict):
        tom.emissions.put("before a split", "model", "", b"late", dictation_id=job)
    office.open("sue").dictations.delete(job)
    with pytest.raises(NotFound):
        tom.emissions.put(*key, b"late", dictation_id=job)
    assert tom.emissions.latest(key[0]) is None and tom.emissions.latest("before a split") is None
