"""A job whose audio retention has removed."""

import pytest

from engine.adaptation.jobs import learn_from_report
from engine.evaluation.dataset import load_items
from engine.office.data_sets import export_data_set
from engine.office.editing import cache_emissions, open_for_editing
from engine.office.export.exporting import export_to_folder
from engine.office.export.formats import Format
from engine.office.importing import watching
from engine.office.importing.recordings import Imported, import_recording
from engine.office.transcription import draft_dictations
from engine.workspace.records import NoAudio, Snapshot, TruthKind
from engine.workspace.retention import Policy
from engine.workspace.truths import list_truths
from tests.engine.recognition.conftest import heard  # noqa: F401
from tests.engine.workspace.test_retention import pass_days, run
from tests.graded_office import office  # noqa: F401
from tests.recordings import write_noise


def expire(workspace, policy):
    pass_days(workspace, 100)
    assert run(workspace, policy).startswith("Removed")


@pytest.mark.parametrize("newer", [0, 2])
def test_it_opens_and_exports_and_is_left_out_wherever_sound_is_needed(office, tmp_path, newer):  # noqa: F811
    workspace, (job,) = office.workspace, office.dictate()
    expire(workspace, Policy(90))
    others = office.dictate(count=newer)
    loaded = open_for_editing(workspace, job)
    assert loaded.document.text.lower().startswith(office.said[job]) and not loaded.needs_draft
    loaded.session.close()
    for form in (Format.PDF, Format.TRUTH):
        assert export_to_folder(workspace, [job], form, tmp_path / "out", False).files
    made = export_data_set(workspace.location, list_truths(workspace.database), tmp_path / "set")
    assert (made.jobs, made.without_audio, made.problems) == (newer, 1, [])
    assert [item.id for items in load_items(workspace).values() for item in items] == others
    learn_from_report(workspace.location, job)
    assert workspace.profiles.history("Lee")[0].dictation_ids == others[::-1]
    cache_emissions(workspace.location, job)
    assert [type(outcome) for outcome in draft_dictations(workspace, [job])] == [NoAudio]


@pytest.mark.parametrize("policy", [Policy(90), Policy(None, 90)])
def test_the_watched_folder_does_not_bring_it_back(workspace, tmp_path, monkeypatch, policy):
    def arrivals():
        watch = watching.FolderWatch(workspace, file.parent)
        return watch.scan().imported + watch.scan().imported

    monkeypatch.setattr(watching, "SETTLE_SECONDS", 0)
    file = write_noise(tmp_path / "inbox" / "a.wav")
    (job,) = arrivals()
    workspace.dictations.add_texts(job, Snapshot(None, "One.", "one", TruthKind.VERIFIED))
    expire(workspace, policy)
    assert arrivals() == []
    again = Imported(job, new=False) if policy.audio_days else Imported(job + 1, new=True)
    assert import_recording(workspace, file, "Lee") == again
