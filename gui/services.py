"""The work that goes on whichever screen is shown."""

from collections import deque
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer

from engine.acoustic.second_pass import second_pass_ready
from engine.adaptation.jobs import learn_from_report
from engine.errors import EarmarkError
from engine.jobs.process import Rank
from engine.office.importing.watching import Arrivals, FolderWatch
from engine.office.register.feeds import Feeds, Intake
from engine.office.settings import office_settings
from engine.office.style import learning_due, update_style
from engine.office.transcription import draft_if_needed, improve_draft
from engine.workspace.failures import Offline
from engine.workspace.records import Priority, Status
from gui.common.context import Context
from gui.common.notices import LostJob
from gui.delivery.service import DeliveryService
from gui.speech_setup import SpeechSetup
from gui.workspace.retention import DailyRetention

# The first look at the queue and the folder waits until the screens are built.
START_MILLISECONDS = 1000
SCAN_MILLISECONDS = 1500
QUEUE_MILLISECONDS = 5000
PURGE_MILLISECONDS = 60_000

# After a failure or a cancellation, a dictation is passed over for this long.
RETRY_SECONDS = 300


def start_services(context: Context) -> None:
    """They run until the window closes."""
    SpeechSetup(context).begin()
    DraftQueue(context)
    StyleLearning(context)
    Watcher(context)
    PatientFeeds(context)
    DeliveryService(context)
    learn_after_reports(context)
    _follow_deletions(context)
    DailyRetention(context)


class _Task(NamedTuple):
    """One step of the queue."""

    rank: Rank
    job: int

    @property
    def title(self) -> str:
        return f"Second pass of job {self.job}" if self.rank is Rank.LAST else f"Drafting job {self.job}"

    def call(self, location: str) -> tuple[Any, ...]:
        return improve_draft if self.rank is Rank.LAST else draft_if_needed, location, self.job


class _Repeating(QObject):
    """A service that works in rounds, one at a time, and rests between them unless it is poked."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self._busy = self._stopped = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.poke)
        self._timer.start(START_MILLISECONDS)
        context.closing.connect(self._stop)

    def poke(self) -> None:
        if not self._busy and not self._stopped:
            self._busy = True
            self._begin()

    def _stop(self) -> None:
        self._stopped = True
        self._timer.stop()

    def _begin(self) -> None:
        raise NotImplementedError

    def _rest(self, milliseconds: float) -> None:
        self._busy = False
        if not self._stopped:
            self._timer.start(round(milliseconds))


class DraftQueue(_Repeating):
    """Drafts the waiting dictations, and then gives each its second pass.

    It keeps choosing while the engine works, so that what is more urgent goes ahead at once.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._passed_over: dict[int, float] = {}
        self._in_hand: set[_Task] = set()
        self._not_before = 0.0
        for changed in (context.dictations_changed, context.models_changed, context.speech_model_ready):
            changed.connect(self.poke)

    def _begin(self) -> None:
        but = [job for job, since in self._passed_over.items() if monotonic() - since < RETRY_SECONDS]
        self._context.background.run(
            self._choose, but, done=self._submit, failed=lambda _: self._rest(QUEUE_MILLISECONDS), owner=self
        )

    def _choose(self, but: list[int]) -> _Task | None:
        workspace, ready = self._context.workspace, self._context.speech_ready
        first = workspace.worklist.to_draft(but, 1) if ready else []
        if waiting := next(iter(workspace.worklist.page(first).values()), None):
            stat = waiting.job.priority is Priority.STAT and waiting.status is Status.WAITING
            return _Task(Rank.STAT if stat else Rank.USUAL, waiting.id)
        provisional = workspace.worklist.to_improve(but, 1) if ready and second_pass_ready() else []
        return _Task(Rank.LAST, provisional[0]) if provisional else None

    def _submit(self, task: _Task | None) -> None:
        self._rest(QUEUE_MILLISECONDS)
        if task is None or self._stopped or monotonic() < self._not_before:
            return
        if any(other.rank <= task.rank for other in self._in_hand):
            return
        self._in_hand.add(task)
        self._context.notices.dismiss(task.title)
        self._context.engine.submit(
            *task.call(self._context.workspace.location),
            done=lambda _: self._done(task),
            failed=lambda error: self._pass_over(task, error),
            cancelled=lambda: self._pass_over(task),
            background=True,
            rank=task.rank,
            owner=self,
            label=task.title,
        )

    def _done(self, task: _Task) -> None:
        self._in_hand.remove(task)
        self._context.dictations_changed.emit()

    def _pass_over(self, task: _Task, error: EarmarkError | None = None) -> None:
        self._passed_over[task.job] = monotonic()
        if isinstance(error, LostJob):
            if error.repeated:  # It kills the engine each time, so from now on it waits to be asked for.
                self._passed_over[task.job] = inf
            self._context.notices.error(str(error), task.title, ("Try again", partial(self._retry, task.job)))
        elif error:
            self._context.notices.error(f"{task.title} failed. {error}", key="queue")
        self._not_before = monotonic() + QUEUE_MILLISECONDS / 1000  # The next one may well fail the same way.
        self._done(task)

    def _retry(self, job: int) -> None:
        self._passed_over.pop(job, None)
        self._not_before = 0.0
        self.poke()


class StyleLearning(_Repeating):
    """Learns the office's style from its reports. It runs apart: no draft waits for it, and none stops it."""

    _TITLE = "Updating the formatter"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._not_before = 0.0
        for changed in (context.dictations_changed, context.models_changed):
            changed.connect(self.poke)

    def _begin(self) -> None:
        self._context.background.run(
            learning_due,
            self._context.workspace,
            done=self._submit,
            failed=lambda _: self._rest(QUEUE_MILLISECONDS),
            owner=self,
        )

    def _submit(self, due: bool) -> None:
        if not due or self._stopped or monotonic() < self._not_before:
            self._rest(QUEUE_MILLISECONDS)
            return
        self._context.notices.dismiss(self._TITLE)
        self._context.engine.submit(
            update_style,
            self._context.workspace.location,
            done=lambda _: self._done(),
            failed=self._put_off,
            cancelled=self._put_off,
            apart=True,
            owner=self,
            label=self._TITLE,
            again=self._retry,
        )

    def _done(self) -> None:
        self._rest(QUEUE_MILLISECONDS)
        self._context.dictations_changed.emit()

    def _put_off(self, error: EarmarkError | None = None) -> None:
        self._not_before = monotonic() + RETRY_SECONDS
        if isinstance(error, LostJob):
            self._not_before = inf if error.repeated else self._not_before
            self._context.notices.error(error, self._TITLE)
        elif error:
            self._context.notices.error(f"{self._TITLE} failed. {error}", self._TITLE)
        self._rest(QUEUE_MILLISECONDS)

    def _retry(self) -> None:
        self._not_before = 0.0
        self.poke()


class Watcher(_Repeating):
    """Imports what arrives in the office's watched folder."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._watch: FolderWatch | None = None
        self._failure = ""
        context.office_settings_changed.connect(self.poke)

    def _begin(self) -> None:
        self._context.background.run(self._scan, done=self._scanned, failed=self._failed, owner=self)

    def _scan(self) -> Arrivals | None:
        if not (folder := office_settings(self._context.workspace).watched_folder):
            self._watch = None
            return None
        if not self._watch or self._watch.folder != Path(folder):
            self._watch = FolderWatch(self._context.workspace, Path(folder))
        return self._watch.scan()

    def _scanned(self, arrivals: Arrivals | None) -> None:
        notices = self._context.notices
        folder = self._watch and self._watch.folder
        self._context.folder_scanned.emit(f"Watching {folder.name or folder}" if folder else "")
        if self._failure:
            notices.dismiss("watch")
            self._failure = ""
        if arrivals and arrivals.problems:
            first, *others = arrivals.problems
            many = f"{len(arrivals.problems):,} files in the watched folder could not be added."
            notices.warn(many if others else first, details=arrivals.problems if others else ())
        if arrivals and arrivals.imported:
            notices.status(f"New in the watched folder: {len(arrivals.imported)}")
            self._context.dictations_changed.emit()
        # A folder of many thousand files is looked at less often, to leave the window its time.
        pause = max(SCAN_MILLISECONDS, arrivals.listing_seconds * 20_000 if arrivals else 0)
        self._rest(0 if arrivals and arrivals.more else pause)

    def _failed(self, error: EarmarkError) -> None:
        if not isinstance(error, Offline) and str(error) != self._failure:
            self._context.folder_scanned.emit("The watched folder cannot be read")
            self._failure = str(error)
            self._context.notices.warn(self._failure, key="watch")
        self._rest(QUEUE_MILLISECONDS)


class PatientFeeds(_Repeating):
    """Runs the folder and the listener that bring patients, where they are set up."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.feeds = Feeds(context.workspace)
        self._failures: list[str] = []
        self._problems: deque[str] = deque(maxlen=1000)
        context.office_settings_changed.connect(self.poke)
        context.closing.connect(self.feeds.close)

    def _begin(self) -> None:
        self._context.background.run(self.feeds.poll, done=self._polled, failed=self._failed, owner=self)

    def _failed(self, error: EarmarkError) -> None:
        if not isinstance(error, Offline):
            self._warn([f"No patients arrive. {error}"])
        self._rest(QUEUE_MILLISECONDS)

    def _warn(self, failures: list[str]) -> None:
        if failures != self._failures:
            self._failures = failures
            self._context.notices.dismiss("feeds")
            if failures:
                self._context.notices.warn(" ".join(failures), key="feeds")

    def _polled(self, intake: Intake) -> None:
        context = self._context
        self._warn(self.feeds.failures)
        if intake.problems:
            self._problems += intake.problems
            said = f"Some patients were not taken in. {intake.problems[-1]}"
            context.notices.warn(said, key="feeds.problems", details=list(self._problems))
        if intake.counts:
            context.patients_changed.emit()
            if intake.counts["merge"] or intake.counts["changed patient"] or intake.counts["changed visit"]:
                context.dictations_changed.emit()
        self._rest(SCAN_MILLISECONDS)


def learn_after_reports(context: Context) -> None:
    """Not as a background job: the next dictation's draft must come after it."""

    def learn(dictation_id: int) -> None:
        context.engine.submit(
            learn_from_report,
            context.workspace.location,
            dictation_id,
            done=lambda _: context.dictations_changed.emit(),
            label="Learning from the report",
            name=f"Learning from the report of job {dictation_id}",
        )

    context.report_finished.connect(learn)


def _follow_deletions(context: Context) -> None:
    """A window can stay open for days, while others delete and emissions expire."""
    timer = QTimer(context, interval=PURGE_MILLISECONDS)
    timer.timeout.connect(lambda: context.background.run(context.workspace.purge, failed=lambda _: None))
    timer.start()
