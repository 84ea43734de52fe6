"""A child process that runs jobs one at a time and keeps its models loaded between them."""

import itertools
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any

from engine.errors import Cancelled, EarmarkError, in_words
from engine.progress import Progress

_DYING_SECONDS = 5
_LOWEST_NICENESS = 19


class EngineLost(EarmarkError):
    """The process ended, or could not be started, with a job in hand."""


class EventKind(Enum):
    """What a job can report. The last three end it."""

    PROGRESS = auto()  # value: (stage, done, total)
    PARTIAL = auto()  # value: what the job delivered
    DONE = auto()  # value: what the job returned
    FAILED = auto()  # value: an EarmarkError
    CANCELLED = auto()


@dataclass(frozen=True)
class Event:
    """One report from a job to the listener."""

    job: int
    kind: EventKind
    value: Any = None

    @property
    def final(self) -> bool:
        return self.kind not in (EventKind.PROGRESS, EventKind.PARTIAL)


class Rank(IntEnum):
    """The order of background jobs. One with a rank gives way to those before it, too."""

    STAT = auto()  # A STAT job's first draft.
    OPEN = auto()  # The open dictation's second pass.
    USUAL = auto()
    LAST = auto()  # Waiting jobs' second passes.


@dataclass(frozen=True)
class _Job:
    number: int
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    background: bool
    rank: Rank | None

    @property
    def order(self) -> int:
        return self.background * (self.rank or Rank.USUAL)

    def gives_way_to(self, other: "_Job") -> bool:
        return other.order < self.order and bool(self.rank or not other.background)


class EngineProcess:
    """The child process and its queue. A job is a module-level `function(*arguments, progress=...)`.

    `listener` is called from any thread and gets exactly one final event per job. A background job
    gives way to any other: it is stopped at its next progress report and run again afterwards, so it
    should keep what it has done, as `EmissionStore` does. Processes with one listener share their `numbers`.
    """

    def __init__(
        self, listener: Callable[[Event], None], numbers: Iterator[int] | None = None, niceness: int = 10
    ) -> None:
        self._listener, self._niceness = listener, niceness
        self._context = multiprocessing.get_context("spawn")
        self._stop = self._context.RawValue("q", 0)
        self._numbers = numbers or itertools.count(1)
        self._changed = threading.Condition()
        self._waiting: deque[_Job] = deque()
        self._running: _Job | None = None
        self._giving_way = False
        self._closed = False
        self._child: Any = None
        self._pipe: Any = None
        self._thread = threading.Thread(target=self._dispatch, name="engine", daemon=True)
        self._thread.start()

    def submit(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        background: bool = False,
        rank: Rank | None = None,
    ) -> int:
        job = _Job(next(self._numbers), function, arguments, background, rank)
        with self._changed:
            self._waiting.append(job)
            running = self._running
            if running and running.gives_way_to(job) and self._stop.value != running.number:
                self._stop.value, self._giving_way = running.number, True
            self._changed.notify()
        return job.number

    def cancel(self, number: int) -> None:
        with self._changed:
            if self._running and self._running.number == number:
                self._stop.value, self._giving_way = number, False
                return
            job = next((job for job in self._waiting if job.number == number), None)
            if job is None:
                return
            self._waiting.remove(job)
        self._listener(Event(number, EventKind.CANCELLED))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
            if self._child:
                self._child.kill()
        self._thread.join()

    def _dispatch(self) -> None:
        while job := self._next_job():
            event = self._run(job)
            with self._changed:
                again = self._giving_way and event.kind is EventKind.CANCELLED
                self._running, self._giving_way, self._stop.value = None, False, 0
                if again:
                    self._waiting.appendleft(job)
            if not again and not self._closed:
                self._listener(event)
        if self._child:
            self._child.join()
            self._pipe.close()

    def _next_job(self) -> _Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            if self._closed:
                return None
            self._running = min(self._waiting, key=lambda job: job.order)
            self._waiting.remove(self._running)
            return self._running

    def _start_child(self) -> None:
        with self._changed:
            if self._closed:
                raise EOFError
            if self._child and self._child.is_alive():
                return
            self._child = None
            self._pipe, far_end = self._context.Pipe()
            with far_end:
                given = far_end, self._stop, self._niceness
                child = self._context.Process(target=_serve, args=given, daemon=True)
                child.start()
            self._child = child

    def _run(self, job: _Job) -> Event:
        try:
            self._start_child()
            self._pipe.send(job)
            while not (event := self._pipe.recv()).final:
                self._listener(event)
        except (EOFError, OSError) as error:
            if self._child is None:
                return Event(
                    job.number, EventKind.FAILED, EngineLost(f"The engine could not start: {error}.")
                )
            self._child.join(_DYING_SECONDS)
            cause = _cause(self._child.exitcode)
        except Exception as error:  # From pickle. It must not end this thread, which all later jobs need.
            cause = type(error).__name__
        else:
            return event
        self._child.kill()
        self._child.join()
        return Event(job.number, EventKind.FAILED, EngineLost(f"The engine stopped unexpectedly ({cause})."))


def _cause(exit_code: int | None) -> str:
    if exit_code is None:
        return "it no longer answered"
    if exit_code == -9:  # SIGKILL, which Windows has no name for.
        return "it was killed, perhaps for lack of memory"
    return f"signal {-exit_code}" if exit_code < 0 else f"exit status {exit_code}"


class _PipeProgress(Progress):
    wants_partials = True

    def __init__(self, job: int, pipe: Any, stop: Any) -> None:
        self._job, self._pipe, self._stop = job, pipe, stop

    def update(self, stage: str, done: float = 0, total: float | None = None) -> None:
        if self._stop.value == self._job:
            raise Cancelled
        self._pipe.send(Event(self._job, EventKind.PROGRESS, (stage, done, total)))

    def deliver(self, partial: object) -> None:
        self._pipe.send(Event(self._job, EventKind.PARTIAL, partial))


def _serve(pipe: Any, stop: Any, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _give_way(niceness)
    threading.Thread(target=_end_with_the_window, daemon=True).start()
    try:
        while True:
            job = pipe.recv()
            pipe.send(_outcome(job, _PipeProgress(job.number, pipe, stop)))
    except (EOFError, OSError):
        return  # The window is gone.


def _give_way(niceness: int) -> None:
    """Typing and playback come first."""
    if sys.platform != "win32":
        os.nice(niceness)
    elif niceness:
        import psutil

        lowest = niceness >= _LOWEST_NICENESS
        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS if lowest else psutil.BELOW_NORMAL_PRIORITY_CLASS)


def _end_with_the_window() -> None:
    """Even a killed one. Whatever a job stores is stored whole or not at all."""
    if window := multiprocessing.parent_process():
        window.join()
        os._exit(0)


def _outcome(job: _Job, progress: Progress) -> Event:
    try:
        return Event(job.number, EventKind.DONE, job.function(*job.arguments, progress=progress))
    except Cancelled:
        return Event(job.number, EventKind.CANCELLED)
    except EarmarkError as error:
        return Event(job.number, EventKind.FAILED, error)
    except OSError as error:
        return Event(job.number, EventKind.FAILED, EarmarkError(in_words(error)))
    except Exception as error:
        return Event(job.number, EventKind.FAILED, EarmarkError(f"{type(error).__name__}: {error}"))
