"""Brings the engine process's events to the window's thread, each to the job it belongs to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from engine.jobs.process import EngineProcess, Event, Kind
from gui.background import Failed, gone


@dataclass
class Job:
    number: int
    label: str
    owner: QObject | None
    callbacks: dict[Kind, Callable[..., object] | None]
    stage: str = ""
    fraction: float | None = None


class EngineBridge(QObject):
    jobs_changed = Signal()
    _arrived = Signal(object)

    def __init__(self, report: Failed, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._report = report
        self._jobs: dict[int, Job] = {}
        self._running = 0
        self._closed = False
        self._arrived.connect(self._hand_over, Qt.ConnectionType.QueuedConnection)
        self._process = EngineProcess(self._arrived.emit)

    @property
    def idle(self) -> bool:
        return not self._jobs

    @property
    def shown_job(self) -> Job | None:
        """The job for the status bar: of those with a label, the one that is running, else the next."""
        labelled = [job for job in self._jobs.values() if job.label]
        return min(labelled, key=lambda job: job.number != self._running, default=None)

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
        owner: QObject | None = None,
        label: str = "",
    ) -> int:
        """Runs `function(*arguments, progress=...)` in the engine process and returns the job's number."""
        number = self._process.submit(function, *arguments, background=background)
        callbacks: dict[Kind, Callable[..., object] | None] = {
            Kind.DONE: done,
            Kind.FAILED: failed or self._report,
            Kind.PROGRESS: progress,
            Kind.PARTIAL: partial,
            Kind.CANCELLED: cancelled,
        }
        self._jobs[number] = Job(number, label, owner, callbacks)
        self.jobs_changed.emit()
        return number

    def cancel(self, job: int) -> None:
        self._process.cancel(job)

    def cancel_from(self, first: int) -> None:
        """That job and all later ones, the latest first so that none of them starts."""
        for number in sorted(self._jobs, reverse=True):
            if number >= first:
                self.cancel(number)

    def close(self) -> None:
        self._closed = True
        self._process.close()
        self._jobs.clear()

    def _hand_over(self, event: Event) -> None:
        if self._closed:
            return
        job = self._jobs.pop(event.job) if event.final else self._jobs[event.job]
        arguments = () if event.kind is Kind.CANCELLED else (event.value,)
        if event.kind is Kind.PROGRESS:
            arguments = job.stage, done, total = event.value
            job.fraction = done / total if total else None
            self._running = job.number
        self.jobs_changed.emit()
        if (callback := job.callbacks[event.kind]) and not gone(job.owner):
            callback(*arguments)
