"""The editor while its workspace cannot be written."""

import sqlite3
from contextlib import closing

import pytest

from engine.errors import EarmarkError
from engine.workspace.records import Position, Snapshot, Status, WorkspaceError
from engine.workspace.store import Workspace
from engine.workspace.unsent import unsent_files
from tests.cable import Cable
from tests.engine.document.samples import draft_of
from tests.postgres import postgres_server  # noqa: F401


@pytest.fixture
def cable(postgres_server, private_folders, monkeypatch, tmp_path):  # noqa: F811
    """Comes before `bench`, whose workspace is then at its other end."""
    with closing(Cable(postgres_server.port)) as made:
        made.direct = postgres_server.url("keeper", postgres_server.new_database())
        monkeypatch.setenv(
            "EARMARK_WORKSPACE", made.direct.replace(str(postgres_server.port), str(made.port))
        )
        monkeypatch.setattr("engine.workspace.database.server_cache_folder", lambda: tmp_path)
        yield made


def set_aside(bench):
    return [edits.snapshot.report for file in unsent_files(bench.workspace.folder) if (edits := file.read())]


def type_and_see_it_kept(bench, *words):
    for word in words:
        bench.type(word)
        bench.wait(lambda: set_aside(bench) == [bench.text])


@pytest.mark.parametrize("silently", [False, True])
def test_typing_and_playback_go_on_and_are_saved_when_the_connection_returns(cable, bench, speaker, silently):
    number = bench.open()
    cable.stalled = silently
    if not silently:
        cable.cut()
    type_and_see_it_kept(bench, "Typed ", "alone ")
    bench.wait(lambda: "kept on this PC" in bench.notices)
    bench.press("F9")
    assert speaker.pull(1).any()
    bench.press("F9", "Ctrl+2", "Ctrl+1", "Ctrl+Home")
    type_and_see_it_kept(bench, "Still ")
    cable.mend()
    bench.wait(lambda: not set_aside(bench) and "kept on this PC" not in bench.notices)
    assert bench.workspace.edits.current(number).report == bench.text
    assert bench.text.startswith("Still typed alone ")


def test_edits_outlast_closing_and_go_beside_a_colleagues(cable, bench):
    number = bench.open()
    cable.cut()
    type_and_see_it_kept(bench, "Mine ")
    bench.review()
    bench.press("Ctrl+Return")
    assert bench.screen.dictation_id == number
    bench.screen.shut_down = bench.screen.shut_down() or (lambda: None)
    bench.screen.autosave.last_release.result()
    with Workspace(cable.direct, "sam") as sam:
        assert sam.dictations.get(number).status is Status.READY
        sam.edits.open(number, claim=True, force=True).save(Snapshot(b"", "Sam's", ""), Position())
        cable.mend()
        bench.settle()
        bench.screen.sharing.beat()
        bench.wait(lambda: "Someone else went on" in bench.notices)
        mine, sams = (sam.edits.version(each.id).report for each in sam.edits.history(number))
        assert mine.startswith("Mine ") and sams == sam.edits.current(number).report == "Sam's"


def test_a_locked_database_holds_up_neither_typing_nor_leaving(bench):
    number = bench.open()
    with closing(sqlite3.connect(bench.workspace.folder / "earmark.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        type_and_see_it_kept(bench, "Kept ", "too ")
        bench.press("Ctrl+W")
        assert bench.dictation is None
    bench.open(number)
    assert bench.text.startswith("Kept too ") and not (bench.dictation.viewing or set_aside(bench))


def test_with_nowhere_to_write_the_dictation_stays_open(bench, monkeypatch):
    number, other = bench.open(), bench.add(draft_of(), "other")

    def full(*_, **__):
        raise WorkspaceError("The disk is full.")

    with monkeypatch.context() as broken:
        broken.setattr(bench.dictation.session, "save", full)
        broken.setattr(bench.dictation.session.file, "write", full)
        bench.type("Kept ")
        bench.wait(lambda: "not saved" in bench.notices and "disk is full" in bench.notices)
        bench.context.open_dictation(other)
        assert bench.screen.dictation_id == number
        with pytest.raises(EarmarkError, match="not saved"):
            bench.screen.shut_down()
    bench.wait(lambda: not bench.notices)
    assert bench.workspace.edits.current(number).report.startswith("Kept ")
