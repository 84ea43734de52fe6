import os
import queue
import time

import pytest

from engine.errors import EarmarkError
from engine.jobs.process import EngineProcess, EventKind, Rank
from engine.progress import SILENT


def doubled(value, *, progress=SILENT):
    progress.deliver(value)
    return 2 * value


def waiting_for(path, *, progress=SILENT):
    while not path.exists():
        progress.update("Waiting")
        time.sleep(0.01)
    return "seen"


def refusing(*, progress=SILENT):
    raise EarmarkError("No.")


def dying(*, progress=SILENT):
    os._exit(1)


class Awkward(EarmarkError):
    def __init__(self, first, second):
        super().__init__(first + second)


def failing_awkwardly(*, progress=SILENT):
    raise Awkward("No", ".")


@pytest.fixture
def engine():
    events = queue.Queue()
    process = EngineProcess(events.put)
    process.next = lambda: events.get(timeout=60)
    process.outcome = lambda: next(event for event in iter(process.next, None) if event.final)
    yield process
    process.close()


def test_a_job_delivers_parts_and_then_its_result(engine):
    job = engine.submit(doubled, 4)
    events = engine.next(), engine.next()
    assert [(event.job, event.kind, event.value) for event in events] == [
        (job, EventKind.PARTIAL, 4),
        (job, EventKind.DONE, 8),
    ]


def test_work_goes_on_after_a_failure_and_after_the_engine_dies(engine):
    for function, *arguments in [(refusing,), (dying,), (doubled, 1)]:
        engine.submit(function, *arguments)
    assert str(engine.outcome().value) == "No."
    assert "stopped unexpectedly" in str(engine.outcome().value)
    assert engine.outcome().value == 2


def test_running_and_waiting_jobs_can_be_cancelled(engine, tmp_path):
    running, waiting = (engine.submit(waiting_for, tmp_path / "never") for _ in range(2))
    engine.next()
    for job in (waiting, running):
        engine.cancel(job)
        event = engine.outcome()
        assert (event.job, event.kind) == (job, EventKind.CANCELLED)


def test_a_background_job_gives_way_and_runs_again(engine, tmp_path):
    engine.submit(waiting_for, tmp_path / "go", background=True)
    engine.next()
    engine.submit(doubled, 2)
    assert engine.outcome().value == 4
    (tmp_path / "go").touch()
    assert engine.outcome().value == "seen"


def test_what_cannot_cross_between_the_processes_fails_that_job_alone(engine):
    for function, *arguments in [(failing_awkwardly,), (doubled, lambda: 0), (doubled, 1)]:
        engine.submit(function, *arguments)
    assert [engine.outcome().kind for _ in range(3)] == [EventKind.FAILED, EventKind.FAILED, EventKind.DONE]


def test_an_engine_that_cannot_start_fails_the_job_and_is_tried_for_the_next(engine, monkeypatch):
    def refuse(_process):
        raise OSError(12, "Cannot allocate memory")

    with monkeypatch.context() as patch:
        patch.setattr("multiprocessing.process.BaseProcess.start", refuse)
        engine.submit(doubled, 1)
        assert "Cannot allocate memory" in str(engine.outcome().value)
    engine.submit(doubled, 1)
    assert engine.outcome().value == 2


@pytest.mark.parametrize(
    ("running", "new", "gives_way"),
    [
        (Rank.LAST, None, True),
        (Rank.OPEN, Rank.STAT, True),
        (Rank.OPEN, Rank.USUAL, False),
        (None, Rank.STAT, False),
    ],
)
def test_only_a_ranked_job_gives_way_to_other_background_work(engine, tmp_path, running, new, gives_way):
    first = engine.submit(waiting_for, tmp_path / "go", background=True, rank=running)
    engine.next()
    second = engine.submit(doubled, 2, background=True, rank=new)
    if not gives_way:
        time.sleep(0.1)
        (tmp_path / "go").touch()
    assert engine.outcome().job == (second if gives_way else first)
