"""What a server that has been set up lets each person do, with Earmark or with plain SQL."""

import os
from datetime import date

import pytest
from sqlalchemy import text

from engine.draft import Draft, Term, Word
from engine.errors import EarmarkError
from engine.office import style
from engine.office.deleting import delete_dictations
from engine.office.export.exporting import export_originals
from engine.workspace import edits
from engine.workspace.backups import back_up
from engine.workspace.failures import Refused
from engine.workspace.log import Action
from engine.workspace.profiles import ProfilePart as Kind
from engine.workspace.profiles import ProfileVersion, Trial
from engine.workspace.records import Audio, Job, Position, Snapshot, Status, WorkspaceError
from engine.workspace.snippets import OFFICE, Snippet, SnippetKind
from engine.workspace.splitting import SplitPart, store_parts
from engine.workspace.versions import KEPT_AUTOSAVES

DRAFT = Draft((Word("no", 0.0, 0.2, 0.5),), (), 60.0)


def said(words):
    return Snapshot(b"state", words, words)


def finished(workspace, audio=b"sound"):
    job = workspace.dictations.add("visit", "Dr. Lee", Audio(audio, 60.0))
    workspace.edits.open(job).finish(said("Both patients."), Position())
    return job


def split(workspace, job):
    parts = (
        SplitPart(Audio(f"{name} of {job}".encode(), 30.0), None, said(name)) for name in ("first", "second")
    )
    return store_parts(workspace.database, workspace.author, workspace.edits.open(job), *parts)


def sql(workspace, statement):
    with workspace.database.writing() as connection:
        result = connection.execute(text(statement))
        return result.all() if result.returns_rows else None


def test_a_transcriptionist_can_do_a_whole_day(office, monkeypatch):
    tom = office.open("tom")
    assert (tom.author, tom.is_supervisor) == ("tom", False)
    job = tom.dictations.add("visit", "Dr. New", Audio(b"sound", 60.0))
    assert tom.dictations.add("again", "Dr. New", Audio(b"sound", 60.0)) == job
    tom.reports.add("Dr. New", [("old", date(2020, 1, 1), "HISTORY: An earlier report.")])
    for _ in range(2):
        tom.emissions.put(tom.dictations.get(job).audio_fingerprint, "model", "", b"heard")
        tom.drafts.add(tom.dictations.get(job), "starter", DRAFT)
    office.open("una").edits.open(job).save(said("una began"), Position())
    monkeypatch.setattr(edits, "AUTOSAVE_SPAN_SECONDS", 0)
    editing = tom.edits.open(job, claim=True)
    for number in range(KEPT_AUTOSAVES + 3):
        editing.save(said(f"text {number}"), Position())
    assert len(tom.edits.history(job)) == KEPT_AUTOSAVES + 1
    tom.team.ask(job, "Which drug?")
    editing.save(editing.snapshot, Position(), keep=True)
    editing.finish(said("Done."), Position())
    editing.finish(said("Done again."), Position())
    editing.close()
    tom.dictations.update(job, Job("Roe"), "Dr. Other")
    tom.ratings.give(job, 4)
    tom.words.add([Term("Lamictal")], "Dr. Other")
    tom.words.remove(["Lamictal"], "Dr. Other")
    style.office_style(tom)
    for _ in range(2):
        tom.profiles.add(
            "Dr. Other", [ProfileVersion(Kind.WORDS, True, Trial(), [job], b"words", automatic=True)]
        )
    second = split(tom, job)
    tom.edits.open(second).finish(said("The rest."), Position())
    assert tom.dictations.get(second).status is Status.FINISHED
    assert tom.dictations.audio(job) == f"first of {job}".encode()
    assert {version.author for version in tom.edits.history(second)} == {"tom"}
    assert len(tom.log.entries(action=Action.SPLIT)) == 1


def test_the_server_refuses_a_transcriptionist_every_way_of_deleting(office, tmp_path):
    sue, tom = office.open("sue"), office.open("tom")
    job = finished(tom)
    tom.reports.add("Dr. Lee", [("old", date(2020, 1, 1), "Earlier.")])
    (tmp_path / "model").write_bytes(b"model")
    sue.models.add("general", tmp_path / "model")
    tom.edits.open(job).save(said("Typed since."), Position())
    for attempt in (
        lambda: tom.dictations.delete(job),
        lambda: delete_dictations(tom, [job]),
        lambda: tom.models.remove("general"),
        lambda: tom.models.add("other", tmp_path / "model"),
        lambda: tom.models.set_default("none"),
        lambda: tom.profiles.add("Dr. Lee", [ProfileVersion(Kind.VOICE, True, Trial(), [job], b"voice")]),
        lambda: tom.settings.put("models.speech", b""),
        lambda: back_up(tom.location, tmp_path),
    ):
        with pytest.raises(Refused, match=r"^Only a supervisor can [^\n]+\.$"):
            attempt()
    for statement in (
        "DELETE FROM dictations",
        "TRUNCATE dictations CASCADE",
        "DELETE FROM doctors",
        "DELETE FROM versions WHERE kind = 'saved'",
        "DELETE FROM versions WHERE kind = 'autosave'",
        "UPDATE versions SET report = ''",
        "UPDATE versions SET kind = 'autosave'",
        "DELETE FROM reports WHERE dictation_id IS NULL",
        "DELETE FROM reports WHERE dictation_id IS NOT NULL",
        "UPDATE reports SET text = ''",
        "DELETE FROM blob_parts",
        "UPDATE blob_parts SET data = ''",
        "INSERT INTO blob_parts (blob_id, data) SELECT audio_id, 'noise' FROM dictations",
        "UPDATE dictations SET audio_id = (SELECT blob_id FROM models)",
        "UPDATE dictations SET version_id = NULL",
        "UPDATE models SET name = 'mine'",
        "UPDATE earmark_people SET supervisor = true",
        "CREATE TEMP TABLE earmark_people (login text, supervisor boolean)",
        "ALTER TABLE dictations DISABLE TRIGGER USER",
        "UPDATE alembic_version SET version_num = '1'",
    ):
        with pytest.raises(Refused):
            sql(tom, statement)
            pytest.fail(statement)
    with pytest.raises(WorkspaceError):
        sql(tom, "DELETE FROM blobs")
    sql(tom, "UPDATE blobs SET loose_since = 0")
    sue.emissions.expire()  # It sweeps.
    assert sue.dictations.audio(job) == b"sound"
    assert tom.models.path("general").read_bytes() == b"model"
    assert len(sue.edits.history(job)) == 2


def test_nobody_alters_the_log_or_signs_for_another(office):
    sue = office.open("sue")
    job = finished(sue)
    for statement in ("DELETE FROM log", "UPDATE log SET author = 'tom'", "TRUNCATE log"):
        with pytest.raises(Refused):
            sql(sue, statement)
    sql(sue, "INSERT INTO log (at, author, action, detail) VALUES ('2001-01-01', 'tom', 'opened', '')")
    sql(
        sue,
        "INSERT INTO versions (dictation_id, author, saved_at, kind, report, truth) "
        f"VALUES ({job}, 'tom', now(), 'saved', '', '')",
    )
    assert {version.author for version in sue.edits.history(job)} == {"sue"}
    sql(sue, "DELETE FROM dictations")
    deleted, forged = sue.log.entries(limit=2)
    assert (deleted.author, deleted.action, deleted.dictation_id) == ("sue", "deleted", job)
    assert (forged.author, forged.at.year) == ("sue", deleted.at.year)


def test_a_split_destroys_nothing_until_a_supervisor_deletes_a_part(office, tmp_path):
    sue, tom = office.open("sue"), office.open("tom")
    job = finished(tom)
    third = split(tom, second := split(tom, job))
    export_originals(sue, second, tmp_path / "out")[0].write_bytes(b"changed")
    with pytest.raises(EarmarkError, match="exists"):
        export_originals(sue, second, tmp_path / "out")
    files = export_originals(sue, second, tmp_path / "out", overwrite=True)
    contents = {file.read_bytes() for file in files}
    assert contents == {b"sound", b"Both patients.", f"second of {job}".encode(), b"second"}
    sue.dictations.delete(third)
    assert sql(sue, "SELECT * FROM originals") == []
    assert len(sql(sue, "SELECT * FROM blob_parts")) == 2


def test_deleting_purges_the_other_pcs_when_they_next_connect(office, tmp_path):
    sue, tom = office.open("sue"), office.open("tom")
    (tmp_path / "model").write_bytes(b"model")
    sue.models.add("general", tmp_path / "model")
    copy = tom.models.path("general")
    copy.write_bytes(b"rot!!")
    assert tom.models.path("general").read_bytes() == b"model"
    (tom.folder / "derived").mkdir(mode=0o700)
    (tom.folder / "derived" / "mixture").touch(mode=0o600)
    for sound in (b"gone", b"kept"):
        job = finished(tom, sound)
        key = tom.dictations.get(job).audio_fingerprint, "model", ""
        tom.emissions.put(*key, sound * 9)
        assert tom.emissions.get(*key) == sound * 9
        tom.edits.open(job, claim=True).set_aside(said("Unsent."), Position())
    if os.name != "nt":
        assert not any(path.stat().st_mode & 0o077 for path in (tom.folder, *tom.folder.rglob("*")))
    sue.dictations.delete(job - 1)
    sue.models.remove("general")
    office.open("tom")
    assert not copy.exists() and not (tom.folder / "derived" / "mixture").exists()
    assert {file.name.partition(".")[0] for file in tom.folder.glob("unsent/*")} == {str(job)}
    (heard,) = tom.folder.glob("emissions/*")
    heard.write_bytes(heard.read_bytes()[:-1] + b"?")
    assert tom.emissions.get(*key) == b"kept" * 9


def test_the_owner_manages_people(office):
    people, tom = office.owner.people, office.open("tom")
    assert [(each.name, each.role) for each in tom.people.all()][:2] == [
        ("sue", "supervisor"),
        ("tom", "transcriptionist"),
    ]
    with pytest.raises(Refused, match="owns the database"):
        office.open("sue").people.add("tom", supervisor=True)
    with pytest.raises(EarmarkError, match="administers"):
        people.add("earmark")
    people.add(odd := 'O\'Neil "100%": x', password="long enough")
    assert odd in people.names()
    people.add("tom", supervisor=True)
    tom.dictations.delete(finished(tom))
    people.remove("tom")
    with pytest.raises(Refused):
        tom.doctors.names()
    with pytest.raises(WorkspaceError, match="permission denied for database"):
        office.open("tom")


def test_only_the_owner_migrates(office):
    sql(office.owner, "UPDATE alembic_version SET version_num = '5'")
    with pytest.raises(Refused, match="older Earmark"):
        office.open("sue")


def test_a_transcriptionist_changes_their_own_and_the_offices_abbreviations_only(office):
    tom, una, kind = office.open("tom"), office.open("una"), SnippetKind.ABBREVIATION
    own, shared = Snippet("pt", "patient", "tom"), Snippet("pt", "physical therapy", OFFICE)
    tom.snippets.change(kind, [own, shared])
    una.snippets.change(kind, [shared._replace(text="prothrombin time")])
    for change in ({"put": [own._replace(name="x")]}, {"remove": [own]}):
        with pytest.raises(Refused, match="another person's abbreviations"):
            una.snippets.change(kind, **change)
    assert [each.text for each in tom.snippets.of(kind, "tom", OFFICE)] == ["patient", "prothrombin time"]
