"""200 times `kill -9`. A kill counts only if it lands before the work is done."""

import itertools
import os
import random
import shutil
import signal
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest
from alembic import command, config
from sqlalchemy import Engine, create_engine, event

from engine.workspace.migrating import SCRIPTS
from tests.proofs import office as offices
from tests.proofs.forks import EFFORT, PATIENCE, Fork, forked, succeed
from tests.proofs.office import DOCTOR, DRAFTED, an_hour_passes, contents, half_made, strays
from tests.proofs.typist import Typist

pytestmark = pytest.mark.speech

KILLS = {"drafting": 36, "listening": 4, "import": 40, "training": 40, "creation": 10, "migration": 30}
WINDOWS, KILLS_A_WINDOW = 4, 10
KEYS_A_SECOND = 20  # At most: a busy machine slows the typist along with the window.


@pytest.fixture(autouse=True)
def nothing_is_left_outside(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    assert not list(folder.iterdir())


def doomed(tell, arguments, location, fatal_step=None):
    """A step is a statement that writes, a commit, or a file being opened to write, renamed or removed."""
    steps = itertools.count()

    def step(*_):
        if next(steps) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_statement(_connection, _cursor, statement, *_):
        if not statement.lstrip().startswith(("SELECT", "PRAGMA")):
            step()

    def on_file(name, details):
        changes = name in ("os.rename", "os.remove") or (name == "open" and details[2] & os.O_CREAT)
        if changes and str(details[0]).startswith(str(location)):
            step()

    event.listen(Engine, "before_cursor_execute", on_statement)
    event.listen(Engine, "commit", step)
    sys.addaudithook(on_file)
    tell(began := time.monotonic())
    succeed(*arguments, "--workspace", location)
    tell((time.monotonic() - began, next(steps)))


def recover(arguments, location):
    found = contents(location)
    an_hour_passes()
    succeed(*arguments, "--workspace", location)
    return found, contents(location), strays(location)


def as_first_released(location):
    """Puts the workspace's rows into the first schema."""
    file, old = location / "earmark.sqlite", location / "old.sqlite"
    with create_engine(f"sqlite:///{old}").begin() as connection:
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(SCRIPTS))
        command.upgrade(settings, "1")
    with closing(sqlite3.connect(old, isolation_level=None)) as database:
        database.execute("ATTACH ? AS new", [str(file)])
        tables = (
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
            " AND name != 'alembic_version'"
        )
        for (table,) in database.execute(tables).fetchall():
            columns = ", ".join(f'"{row[1]}"' for row in database.execute(f"PRAGMA table_info({table})"))
            database.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM new.{table}")
    old.replace(file)


def prepare(kind, office, location):
    """The command to kill, and the workspace's contents before it."""
    if kind == "creation":
        shutil.rmtree(location)
        return ("office", "--paper", "A4"), {}
    if kind == "listening":
        succeed("import", office / "clip.wav", *DOCTOR, "--model", "starter")
    before = contents(location)
    if kind == "migration":
        as_first_released(location)
    return (offices.work(office) | {"listening": ("draft", "clip")}).get(kind, ("worklist",)), before


@pytest.mark.parametrize("kind", KILLS)
def test_killed_work_leaves_nothing_half_made_and_can_be_done_again(kind, office, location):
    arguments, before = forked(prepare, kind, office, location)

    def copy(name):
        target = location.with_name(name)
        shutil.rmtree(target, ignore_errors=True)
        return shutil.copytree(location, target) if location.exists() else target

    with Fork(doomed, arguments, undisturbed := copy("undisturbed")) as fork:
        fork.receive()
        seconds, steps = fork.receive()
    after = forked(contents, undisturbed)
    assert (after != before) == (kind not in ("creation", "migration"))

    def kill(seed):
        """Even seeds pick a step, which finds every gap between writes. Odd ones pick a moment."""
        choice = random.Random(f"{kind} {seed}")
        step, delay = (None, choice.uniform(0, seconds)) if seed % 2 else (choice.randrange(steps), PATIENCE)
        while True:
            with Fork(doomed, arguments, target := copy(str(seed)), step) as fork:
                began = fork.receive()
                try:
                    done = fork.receive(max(0, began + delay - time.monotonic()))
                except (TimeoutError, EOFError):
                    done = fork.kill()
            if not done:
                break
            assert step is None
            delay *= 0.8
        found, redone, left = forked(recover, arguments, target)
        assert not half_made(found, before, after), seed
        assert redone == after, seed
        assert not left, seed
        shutil.rmtree(target)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(kill, range(KILLS[kind] * EFFORT)))


def typing(tell, location, seed):
    """Tells the report as it opens, and again after each key."""
    typist, choice = Typist.at(location), random.Random(seed)
    typist.open(DRAFTED)
    while not typist.problems:
        tell(typist.text)
        typist.pause(1 / KEYS_A_SECOND)
        typist.type(choice.choice("0123456789 "))
    raise AssertionError(typist.problems)


def test_a_killed_window_loses_no_edit_older_than_a_second(location):
    def kill_again_and_again(window):
        """Each new window must open what the last one had."""
        target = shutil.copytree(location, location.with_name(str(window)))
        choice, recent = random.Random(window), None
        for seed in range(KILLS_A_WINDOW * EFFORT + 1):
            with Fork(typing, target, f"{window} {seed}") as fork:
                texts = [fork.receive()]
                assert recent is None or texts[0] in recent, (window, seed)
                if seed < KILLS_A_WINDOW * EFFORT:
                    texts += [fork.receive() for _ in range(KEYS_A_SECOND + choice.randrange(10))]
                    time.sleep(choice.random() / KEYS_A_SECOND)
                recent = (texts + fork.kill())[-KEYS_A_SECOND:]
        now = forked(contents, target)
        assert now.pop(("text", "sayings"))[0] == texts[0]
        assert now == before

    before = forked(contents, location)
    with ThreadPoolExecutor(WINDOWS) as pool:
        list(pool.map(kill_again_and_again, range(WINDOWS)))


def test_there_are_200():
    assert sum(KILLS.values()) + WINDOWS * KILLS_A_WINDOW == 200


def endless_job(*, progress):
    progress.deliver(os.getpid())
    time.sleep(PATIENCE)


def busy_window(tell, location):
    typist = Typist.at(location)
    typist.context.engine.submit(endless_job, partial=tell)
    typist.pause(PATIENCE)


def test_the_engine_ends_with_a_killed_window(location):
    with Fork(busy_window, location) as window:
        engine = psutil.Process(window.receive())
    with suppress(psutil.NoSuchProcess):
        try:
            deadline = time.monotonic() + 60
            while engine.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.05)
        finally:
            engine.kill()
