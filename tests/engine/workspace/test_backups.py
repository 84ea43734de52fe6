import hashlib
import os
import random
from datetime import date

import pytest
from sqlalchemy import Engine, event, select, text

from engine.draft import Draft, Term, Word
from engine.errors import EarmarkError
from engine.progress import Progress
from engine.workspace.backups import back_up, move, restore
from engine.workspace.copying import copy_workspace, pieces_of
from engine.workspace.database import MOVED_KEY
from engine.workspace.profiles import ProfilePart, ProfileVersion, Trial
from engine.workspace.records import Audio, Job, Position, Snapshot
from engine.workspace.schema import metadata, provenance
from engine.workspace.store import Workspace

SOUND = random.Random(1).randbytes(2_500_000)


def fill(workspace, folder):
    job = workspace.dictations.add("visit", "Dr. Müller", Audio(SOUND, 60.1), job=Job("Roe 😀"))
    workspace.drafts.add(workspace.dictations.get(job), "starter", Draft((Word("no", 0, 0.2),), (), 60.1))
    session = workspace.edits.open(job, claim=True)
    session.finish(Snapshot(b"\0state", "Report.", "report"), Position(3, 1 / 3))
    workspace.team.draw_sample(100)
    session.close()
    workspace.words.add([Term("Lamictal", ("la mictal",))])
    workspace.reports.add("dr. able", [("old", date(2020, 1, 1), "Earlier.")])
    (folder / "model").write_bytes(SOUND[::-1])
    workspace.models.add("general", folder / "model", {"from_reports": True})
    workspace.profiles.add(None, [ProfileVersion(ProfilePart.VOICE, True, Trial(1.5), [job], b"voice")])
    last = workspace.dictations.add("mistake", "Dr. Müller", Audio(b"other", 1.0))
    workspace.dictations.delete(last)
    return job, last


def contents(workspace):
    """But for the log and people, which grow, and where the models' files are and the workspace went."""
    apart = "log", "staff", "models", "blobs", "blob_parts"
    tables = [table for table in metadata.sorted_tables if table.name not in apart]
    with workspace.database.reading() as connection:
        rows = {table.name: connection.execute(select(table)).all() for table in tables}
    return {name: sorted(repr(row) for row in found if row[0] != MOVED_KEY) for name, found in rows.items()}


def check_copy(original, location, job, last):
    with Workspace(location) as copy:
        assert contents(copy) == contents(original)
        assert copy.log.entries(job) == original.log.entries(job) != []
        assert copy.dictations.audio(job) == SOUND
        assert copy.models.all() == original.models.all()
        assert copy.models.path("general").read_bytes() == SOUND[::-1]
        return copy.dictations.add("next", "Dr. New", Audio(b"next", 1.0)) == last + 1


def test_moving_to_a_server_and_back(office, tmp_path):
    with Workspace(tmp_path / "first", author="pat") as first:
        jobs = fill(first, tmp_path)
        office.owner.people.set_trainee("una", True)
        office.open("sue")
        with pytest.raises(EarmarkError, match="Only the login that owns"):
            move(first.location, office.url("sue"))
        assert "1 dictation, 2 reports and 1 model" in move(first.location, office.url("keeper"))
        move(office.url("sue"), str(tmp_path / "back"))
        office.open("sue").database.reopen()
        assert office.open("una").people.is_trainee()
        assert "people: una is a trainee" in [entry.detail for entry in office.owner.log.entries()]
        assert check_copy(first, office.url("sue"), *jobs)
        assert check_copy(first, tmp_path / "back", *jobs)
        first.database.reopen()
        with pytest.raises(EarmarkError, match="not empty"):
            move(first.location, office.url("keeper"))


def test_a_backup_is_one_private_file_of_one_moment(workspace, tmp_path):
    jobs = fill(workspace, tmp_path)

    class Meanwhile(Progress):
        added = None

        def update(self, *_):
            self.added = self.added or workspace.dictations.add("late", "Dr. Müller", Audio(b"late", 1.0))

    (folder := tmp_path / "backups").mkdir()
    back_up(workspace.location, folder, progress=(meanwhile := Meanwhile()))
    workspace.dictations.delete(meanwhile.added)
    with workspace.database.writing() as connection:  # Its name would stay reserved.
        late = hashlib.sha256(b"late").hexdigest()
        connection.execute(provenance.delete().filter_by(audio_fingerprint=late))
    (file,) = folder.iterdir()
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600
    restore(str(tmp_path / "restored"), file)
    with Workspace(tmp_path / "restored") as restored:
        assert restored.worklist.names() == [(jobs[0], "visit")]
    check_copy(workspace, tmp_path / "restored", *jobs)


def test_restoring_takes_only_a_sound_backup_into_an_empty_workspace(location, tmp_path):
    file, bad = tmp_path / "office.backup", tmp_path / "bad"
    with Workspace(tmp_path / "first") as first:
        jobs = fill(first, tmp_path)
        back_up(first.location, file)
        whole = file.read_bytes()
        for damaged in (b"", whole[:-9], whole[:2_000_000] + b"rot" + whole[2_000_003:]):
            bad.write_bytes(damaged)
            with pytest.raises(EarmarkError, match=r"cut short|damaged"):
                restore(location, bad)
        restore(location, file)
        assert check_copy(first, location, *jobs)
        with pytest.raises(EarmarkError, match="not empty"):
            restore(location, file)
        for taken, overwrite in ((file, False), (tmp_path / "model", True)):
            with pytest.raises(EarmarkError, match="exists"):
                back_up(first.location, taken, overwrite)
    assert file.read_bytes() == whole


def test_a_copy_that_differs_is_not_kept(tmp_path):
    with Workspace(tmp_path / "first") as first, Workspace(tmp_path / "second") as second:
        fill(first, tmp_path)
        with second.database.writing() as connection:
            spoil = "CREATE TRIGGER spoil AFTER INSERT ON versions BEGIN UPDATE versions SET truth = ''; END"
            connection.execute(text(spoil))
        with pytest.raises(EarmarkError, match="versions differs"):
            copy_workspace(first.database, second.database)
        assert not any(contents(second).values())


def test_a_fault_of_the_source_is_not_laid_on_the_backup(tmp_path):
    with Workspace(tmp_path / "source") as source, source.database.writing() as connection:
        connection.execute(text("DROP TABLE ratings"))
    with pytest.raises(EarmarkError, match="source: no such table"):
        back_up(source.location, tmp_path / "office.backup")
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_sqlite_reads_no_table_into_memory_to_sort_it(tmp_path):
    plans = []

    def explain(_connection, cursor, statement, parameters, *_):
        if "ORDER BY" in statement:
            plans.extend(row[-1] for row in cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters))

    with Workspace(tmp_path) as workspace:
        event.listen(Engine, "before_cursor_execute", explain)
        try:
            list(pieces_of(workspace.database))
        finally:
            event.remove(Engine, "before_cursor_execute", explain)
    assert "SCAN blob_parts" in plans and not [step for step in plans if "ORDER BY" in step]
