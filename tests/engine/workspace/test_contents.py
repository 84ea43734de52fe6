import random
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from sqlalchemy import func, select, update

from engine.draft import Draft, Term, Word
from engine.errors import EarmarkError
from engine.workspace import blobs, schema
from engine.workspace.records import Audio, Conflict, Job, Position, Snapshot, Status, TruthKind

DRAFT = Draft((Word("no", 0.0, 0.2, 0.5),), (), 60.0)


def rows(workspace, table):
    with workspace.database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_audio_of_several_parts_comes_back_and_is_stored_once(workspace):
    audio = Audio(random.Random(1).randbytes(2 * blobs.PART_BYTES + 5), 9.0)
    first = workspace.dictations.add("a", "Dr. Lee", audio)
    assert workspace.dictations.add("copy", "Dr. Roe", audio) == first
    assert workspace.dictations.audio(first) == audio.data
    assert (rows(workspace, schema.blob_parts), workspace.doctors.names()) == (3, ["Dr. Lee"])


def test_any_name_can_be_stored(workspace):
    added = workspace.dictations.add("bad\udcff\0", " Dr.  MÜLLER'; --", Audio(b"x", 1.0))
    assert workspace.dictations.get(added).name == "bad?"
    assert workspace.doctors.add("dr. müller'; --") == "Dr. MÜLLER'; --"
    with pytest.raises(EarmarkError, match="needs a name"):
        workspace.doctors.add("  ")


def test_deleting_leaves_no_trace(workspace):
    secret = "Zebulon Quackenbush"
    added = workspace.dictations.add(secret, "Dr. Lee", Audio(secret.encode() * 9999, 1.0), job=Job(secret))
    dictation = workspace.dictations.get(added)
    workspace.drafts.add(dictation, "starter", DRAFT)
    workspace.emissions.put(dictation.audio_fingerprint, "model", "", secret.encode())
    session = workspace.edits.open(added)
    session.save(Snapshot(b"1", secret * 999, secret), Position())
    session.finish(Snapshot(b"2", secret, secret), Position())
    workspace.dictations.delete(added)
    left = [name for name, table in schema.metadata.tables.items() if rows(workspace, table)]
    assert sorted(left) == ["doctor_names", "doctors", "editing_time", "line_counts", "log", "provenance"]
    for file in filter(Path.is_file, workspace.folder.rglob("*")):
        assert b"quackenbush" not in file.read_bytes().lower(), file


def test_an_upload_whose_process_died_is_swept(workspace, dictation):
    store = blobs.Blobs(workspace.database)
    with store.uploading(b"half") as blob_id:
        store.sweep()
        assert rows(workspace, schema.blobs) == 2
        with workspace.database.writing() as connection:
            connection.execute(update(schema.blobs).filter_by(id=blob_id).values(loose_since=1.0))
        store.sweep()
        assert rows(workspace, schema.blobs) == 1
    assert workspace.dictations.audio(dictation) == b"sound"


def test_emissions_are_keyed_by_audio_model_and_profile(workspace):
    keys = [("a", "m", ""), ("b", "m", ""), ("a", "n", ""), ("a", "m", "lee")]
    for key in keys * 2:
        workspace.emissions.put(*key, repr(key).encode())
    assert [workspace.emissions.get(*key) for key in keys] == [repr(key).encode() for key in keys]
    assert workspace.emissions.get("b", "n", "") is None
    assert rows(workspace, schema.blobs) == 4


def test_only_emissions_without_a_dictation_expire(workspace, dictation):
    owned = workspace.dictations.get(dictation).audio_fingerprint
    for fingerprint in (owned, "stray"):
        workspace.emissions.put(fingerprint, "m", "", b"data")
    with workspace.database.writing() as connection:
        connection.execute(update(schema.emissions).values(cached_on=date(2020, 1, 1)))
    workspace.emissions.put("new", "m", "", b"data")
    assert [workspace.emissions.get(each, "m", "") for each in (owned, "stray")] == [b"data", None]


def test_a_draft_never_touches_an_edit(workspace, dictation):
    before = workspace.dictations.get(dictation)
    workspace.edits.open(dictation).save(Snapshot(b"", "Typed.", "typed"), Position())
    workspace.drafts.add(before, "starter", Draft())
    workspace.drafts.add(before, "general", DRAFT)
    assert (workspace.drafts.latest(dictation).model, workspace.drafts.latest(dictation).draft) == (
        "general",
        DRAFT,
    )
    assert workspace.edits.current(dictation).report == "Typed."
    assert workspace.dictations.get(dictation).status is Status.EDITING


def test_a_word_added_during_drafting_asks_for_another_draft(workspace, dictation):
    before = workspace.dictations.get(dictation)
    workspace.words.add([Term("Xarelto")], "Dr. Lee")
    workspace.drafts.add(before, "starter", DRAFT)
    assert workspace.worklist.to_draft(limit=1) == [dictation]
    workspace.drafts.add(workspace.dictations.get(dictation), "starter", DRAFT)
    workspace.words.add([Term("Eliquis")], "Dr. Roe")
    assert workspace.worklist.to_draft() == []


def test_word_lists_of_the_office_and_a_doctor(workspace):
    words = workspace.words
    words.add([Term("xarelto", ("Za Rel Toe",)), Term("Eliquis")])
    words.add([Term("Xarelto", ("zuh relto",)), Term("Nguyen", ("win",))], "Dr. Lee")
    words.add([Term("NGUYEN", ("noo yen", "win"))], "dr. lee")
    words.remove(["eliquis"])
    assert words.in_effect("Dr. Roe") == words.in_effect(None) == (Term("xarelto", ("za rel toe",)),)
    assert set(words.in_effect("Dr. Lee")) == {
        Term("Xarelto", ("za rel toe", "zuh relto")),
        Term("NGUYEN", ("win", "noo yen")),
    }


def test_models_and_their_defaults(workspace, dictation, tmp_path):
    models, file = workspace.models, tmp_path / "model.elm"
    for name, content in (("general", b"1"), ("heart", b"2"), ("general", b"33")):
        file.write_bytes(content)
        models.add(name, file, {"order": 4})
    models.set_default("heart", "Dr. Lee")
    workspace.dictations.choose_model(dictation, "heart")
    assert [(model.name, model.size) for model in models.all()] == [("general", 2), ("heart", 1)]
    assert models.all()[0].details == {"order": 4}
    assert models.defaults() == {None: "general", "Dr. Lee": "heart"}
    assert [models.default(doctor) for doctor in ("dr. lee", "Dr. Roe", None)] == [
        "heart",
        "general",
        "general",
    ]
    models.remove("heart")
    assert (models.default("Dr. Lee"), models.path("heart")) == ("general", None)
    assert workspace.dictations.get(dictation).model is None
    assert list(models.path("general").parent.iterdir()) == [models.path("general")]
    if workspace.database.on_server:  # As on another PC.
        shutil.rmtree(workspace.folder / "models")
    assert models.path("general").read_bytes() == b"33"
    with pytest.raises(EarmarkError, match="built-in"):
        models.add("None", file)


def test_reports_are_stored_once_and_searched_newest_first(workspace):
    old, new = (
        ("a", date(2020, 1, 1), "Señor has\n100% occlusion."),
        ("Muñoz", date(2021, 1, 1), "No occlusion."),
    )
    assert workspace.reports.add("Dr. Lee", [new, old, old]) == [True, True, False]
    assert workspace.reports.add("Dr. Roe", [old]) == [True]

    def found(query, doctor="Dr. Lee"):
        return [report.name for report in workspace.reports.search(doctor, query)]

    assert found("OCCLUSION") == found("") == ["Muñoz", "a"]
    assert found("senor occl") == found("%") == found('"has 100%"') == ["a"]
    assert found("munoz occlusion") == found("MUÑOZ") == ["Muñoz"]
    assert found('"occlusion no"') == found("_") == found("", "Dr. Nobody") == []
    assert workspace.reports.texts(since=date(2021, 1, 1)) == ["No occlusion."]


def test_a_finished_report_follows_its_job(workspace, dictation):
    workspace.edits.open(dictation).finish(Snapshot(b"", "Well.", ""), Position())
    workspace.dictations.update(dictation, Job("Muñoz"), "Dr. Roe")
    assert [report.text for report in workspace.reports.search("Dr. Roe", "munoz")] == ["Well."]
    assert workspace.reports.search("Dr. Lee", "") == []


def test_job_fields_changed_elsewhere_are_not_overwritten(workspace, dictation):
    shown = workspace.dictations.get(dictation).job
    workspace.dictations.update(dictation, replace(shown, patient="Doe"), was=shown)
    with pytest.raises(Conflict):
        workspace.dictations.update(dictation, replace(shown, work_type="Letter"), was=shown)
    assert workspace.dictations.get(dictation).job == Job("Doe")


def test_imported_texts_never_replace_an_edit(workspace, dictation):
    assert workspace.dictations.add_texts(dictation, Snapshot(None, "", "well", TruthKind.VERIFIED))
    assert workspace.dictations.add_texts(dictation, Snapshot(None, "Well.", "", None))
    assert workspace.edits.current(dictation) == Snapshot(None, "Well.", "well", TruthKind.VERIFIED)
    assert workspace.productivity.per_day() == []
    workspace.edits.open(dictation).save(Snapshot(b"", "Unwell.", "unwell"), Position())
    assert not workspace.dictations.add_texts(dictation, Snapshot(None, "Other.", "", None))
    assert workspace.edits.current(dictation).report == "Unwell."
