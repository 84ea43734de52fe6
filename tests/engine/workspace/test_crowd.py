"""Twenty clients at once, each with connections of its own."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from engine.workspace.records import Audio, Conflict, Status, VersionKind
from engine.workspace.store import Workspace
from tests.engine.workspace.test_edits import HERE, typed

CLIENTS = 20

pytestmark = pytest.mark.parametrize("location", ["postgresql"], indirect=True)


def at_once(location, work):
    start = threading.Barrier(CLIENTS)

    def client(number):
        with Workspace(location, f"typist{number}") as own:
            start.wait(120)
            return work(own, random.Random(number))

    with ThreadPoolExecutor(CLIENTS) as pool:
        return [each for found in pool.map(client, range(CLIENTS)) for each in found]


def add(workspace, count):
    return [workspace.dictations.add(str(each), "Dr. Lee", Audio(b"%d" % each, 5.0)) for each in range(count)]


def test_no_word_is_lost_when_everyone_fights_over_five_dictations(workspace, location):
    ids = add(workspace, 5)

    def fight(own, chance):
        """Each adds words to what it read: mostly by taking the claim by force, sometimes with none."""
        for turn in range(6):
            job, word = chance.choice(ids), f"{own.author}-{turn}"
            with closing(
                own.edits.open(job, claim=chance.random() < 0.8, force=chance.random() < 0.7)
            ) as session:
                try:
                    session.save(typed(f"{session.snapshot.report if session.snapshot else ''} {word}"), HERE)
                    yield job, word, True
                except Conflict:
                    yield job, word, False

    tried = at_once(location, lambda *client: list(fight(*client)))
    assert len(tried) == CLIENTS * 6 and {won for *_, won in tried} == {True, False}
    for job in ids:
        won, lost = (
            [word for at, word, ok in tried if (at, ok) == (job, wanted)] for wanted in (True, False)
        )
        assert sorted(workspace.edits.current(job).report.split()) == sorted(won)
        beside = [each for each in workspace.edits.history(job) if each.kind is VersionKind.CONFLICT]
        kept = [(each.author, workspace.edits.version(each.id).report.split()[-1]) for each in beside]
        assert sorted(kept) == sorted((word.partition("-")[0], word) for word in lost)


def test_a_backlog_is_finished_exactly_once(workspace, location):
    ids = add(workspace, 30)

    def work(own, _):
        while job := own.worklist.next_open(person=own.author):
            with closing(own.edits.open(job, claim=True)) as session:
                if session.claimed and own.dictations.get(job).status is not Status.FINISHED:
                    session.save(typed("Begun"), HERE)
                    session.finish(typed(f"By {own.author}"), HERE)
                    yield job, own.author

    done = at_once(location, lambda *client: list(work(*client)))
    assert sorted(job for job, _ in done) == ids
    for job, author in done:
        assert (workspace.reports.finisher(job)[0], workspace.edits.current(job).report) == (
            author,
            f"By {author}",
        )
