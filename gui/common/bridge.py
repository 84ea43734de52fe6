"""Brings the engine process's events to the window's thread, each to the job it belongs to."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from engine.jobs.process import EngineLost, EngineProcess, Event, EventKind, Rank
from gui.common.background import Failed, gone
from gui.common.notices import LostJob

_APART_NICENESS = 19  # Drafts come first.


@dataclass
class EngineJob:
    """A job that is waiting or running in the engine process, with what to call when it reports."""

    number: int
    label: str
    owner: QObject | None
    callbacks: dict[EventKind, Callable[..., object] | None]
    name: str
    again: Callable[[], object]
    resubmit: Callable[..., int]
    stage: str = ""
    fraction: float | None = None


class EngineBridge(QObject):
    """The window's end of the engine process."""

    jobs_changed = Signal()
    _arrived = Signal(object)

    def __init__(self, report: Failed, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._report = report
        self._jobs: dict[int, EngineJob] = {}
        self._lost: set[str] = set()  # The names of the jobs whose last run ended with the engine's death.
        self._running = 0
        self._closed = False
        self._arrived.connect(self._hand_over, Qt.ConnectionType.QueuedConnection)
        self._numbers = itertools.count(1)
        self._process = EngineProcess(self._arrived.emit, self._numbers)
        self._apart: dict[int, EngineProcess] = {}

    @property
    def idle(self) -> bool:
        return not self._jobs

    @property
    def shown_job(self) -> EngineJob | None:
        """The job for the status bar: of those with a label, the one that is running, else the next."""
        labelled = [job for job in self._jobs.values() if job.label]
        return min(
            labelled, key=lambda job: (job.number in self._apart, job.number != self._running), default=None
        )

    def submit(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        done: Callable[[Any], object] | None = None,
        failed: Failed | None = None,
        progress: Callable[[str, float, float | None], object] | None = None,
        partial: Callable[[Any], object] | None = None,
        cancelled: Callable[[], object] | None = None,
        background: bool = False,
        rank: Rank | None = None,
        apart: bool = False,
        owner: QObject | None = None,
        label: str = "",
        name: str = "",
        again: Callable[[], object] | None = None,
    ) -> int:
        """Runs `function(*arguments, progress=...)` in the engine process and returns the job's number.

        If the process dies in it, `failed` gets a `LostJob`, which calls it `name`, or else `label`, and
        offers it again. An owner that keeps track of the job passes `again`, its own way to start it.
        A job that is run `apart` has a process to itself, so it neither waits nor holds anything up.
        """
        process = (
            EngineProcess(self._arrived.emit, self._numbers, _APART_NICENESS) if apart else self._process
        )
        number = process.submit(function, *arguments, background=background, rank=rank)
        if apart:
            self._apart[number] = process
        callbacks: dict[EventKind, Callable[..., object] | None] = {
            EventKind.DONE: done,
            EventKind.FAILED: failed or self._report,
            EventKind.PROGRESS: progress,
            EventKind.PARTIAL: partial,
            EventKind.CANCELLED: cancelled,
        }
        name = name or label or "Background work"
        resubmit = functools.partial(
            self.submit,
            function,
            *arguments,
            background=background,
            rank=rank,
            apart=apart,
            label=label,
            name=name,
        )
        again = again or functools.partial(
            resubmit,
            done=done,
            failed=failed,
            progress=progress,
            partial=partial,
            cancelled=cancelled,
            owner=owner,
        )
        self._jobs[number] = EngineJob(number, label, owner, callbacks, name, again, resubmit)
        self.jobs_changed.emit()
        return number

    def cancel(self, job: int) -> None:
        self._apart.get(job, self._process).cancel(job)

    def cancel_from(self, first: int) -> None:
        """That job and all later ones, the latest first so that none of them starts."""
        for number in sorted(self._jobs, reverse=True):
            if number >= first:
                self.cancel(number)

    def close(self) -> None:
        self._closed = True
        for process in (self._process, *self._apart.values()):
            process.close()
        self._jobs.clear()

    def _hand_over(self, event: Event) -> None:
        if self._closed:
            return
        job = self._jobs.pop(event.job) if event.final else self._jobs[event.job]
        if event.final and event.job in self._apart:
            self._apart.pop(event.job).close()
        arguments = () if event.kind is EventKind.CANCELLED else (event.value,)
        if event.kind is EventKind.PROGRESS:
            arguments = job.stage, done, total = event.value
            job.fraction = done / total if total else None
            self._running = self._running if job.number in self._apart else job.number
        elif event.kind is EventKind.DONE:
            self._lost.discard(job.name)
        self.jobs_changed.emit()
        if isinstance(event.value, EngineLost):
            self._lose(job, event.value)
        elif (callback := job.callbacks[event.kind]) and not gone(job.owner):
            callback(*arguments)

    def _lose(self, job: EngineJob, cause: EngineLost) -> None:
        """Said even if its owner has gone, since what a job stores outlasts the screen that began it."""
        repeated = job.name in self._lost
        self._lost.add(job.name)
        message = f"“{job.name}” was lost{' again' * repeated}. {cause} Your edits are safe."
        lost = LostJob(message, lambda: job.resubmit() if gone(job.owner) else job.again(), repeated)
        failed = None if gone(job.owner) else job.callbacks[EventKind.FAILED]
        (failed or self._report)(lost)
