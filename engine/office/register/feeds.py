"""Taking in patients: from files, a watched folder and an MLLP listener. Those two are off until set up."""

import platform
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from time import monotonic, sleep
from typing import Any

from engine.errors import Cancelled, EarmarkError
from engine.files import JsonFormat
from engine.hl7.messages import BadMessage, Message, split_messages
from engine.hl7.mllp import Endpoint, Listener
from engine.office.importing.watching import PolledFolder
from engine.office.register.messages import statements
from engine.office.register.schedules import read_contacts, schedule_statements
from engine.progress import SILENT, Progress
from engine.text.tables import MAX_TABLE_BYTES, BadTable
from engine.text.wording import counted
from engine.workspace.log import Action
from engine.workspace.records import WorkspaceError
from engine.workspace.register import BadStatement, Register, Statement, take
from engine.workspace.store import Workspace

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".hl7", ".adt", ".siu", ".msg", ".dat")
DATE_ORDERS = {"": None, "month-first": False, "day-first": True}
MAX_DIGITS = 20

_KEY = "patients.feeds"
_FORMAT = JsonFormat(1, "The patient feeds were set up by a newer Earmark. Upgrade Earmark.")
_TURN_SECONDS = 0.1  # A long import lets others write this often.
_COUNTED = "new patient", "changed patient", "merge", "new visit", "changed visit"

_Entry = tuple[str, Statement | EarmarkError]  # A place in a file, and what stands there.


@dataclass(frozen=True)
class FeedSettings:
    """Where patients come from, and how their files and messages are read.

    The folder is watched, and the port listened on, only by `computer`. A port of 0 is no listener.
    """

    folder: str = ""
    port: int = 0
    host: str = "127.0.0.1"
    certificate: str = ""
    key: str = ""
    client_authority: str = ""
    computer: str = ""
    dates: str = ""
    digits: int = 0
    assigning_authority: str = ""

    @property
    def endpoint(self) -> Endpoint | None:
        files = self.client_authority, self.certificate, self.key
        return Endpoint(self.host, self.port, *files) if self.port else None


@dataclass
class Intake:
    """What some files or messages changed, and what was left out. No patient is named in it."""

    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        parts = [counted(self.counts[noun], noun) for noun in _COUNTED if self.counts[noun]]
        left = f" {counted(len(self.problems), 'problem')}." if self.problems else ""
        return f"{', '.join(parts) or 'Nothing new'}.{left}"

    def add(self, other: "Intake") -> None:
        self.counts += other.counts
        self.problems += other.problems


def feed_settings(workspace: Workspace) -> FeedSettings:
    stored = _FORMAT.loads(workspace.settings.get(_KEY))
    return FeedSettings(
        **{each.name: stored[each.name] for each in fields(FeedSettings) if each.name in stored}
    )


def save_feed_settings(workspace: Workspace, settings: FeedSettings) -> FeedSettings:
    """This computer will run them. On a server, only if the folder or the listener has changed."""
    workspace.database.require_supervisor("set up the patient feeds")
    if settings.dates not in DATE_ORDERS or not 0 <= settings.digits <= MAX_DIGITS:
        raise EarmarkError(
            f"Dates are month-first or day-first, and a number has {MAX_DIGITS} figures at most."
        )
    if not 0 <= settings.port <= 65535:
        raise EarmarkError("A port is a number from 1 to 65535.")
    was = feed_settings(workspace)
    if (settings.folder, settings.endpoint) != (was.folder, was.endpoint) or not workspace.database.on_server:
        paths = {
            name: getattr(settings, name) for name in ("folder", "certificate", "key", "client_authority")
        }
        whole: dict[str, Any] = {
            name: path and str(Path(path).expanduser().absolute()) for name, path in paths.items()
        }
        settings = replace(settings, computer=platform.node(), **whole)
        if settings.folder and not Path(settings.folder).is_dir():
            raise EarmarkError(f"The folder {settings.folder} does not exist.")
        if settings.endpoint:
            settings.endpoint.tls(server=True)
    workspace.settings.put(_KEY, _FORMAT.dumps(asdict(settings)))
    return settings


def import_patients(
    workspace: Workspace,
    files: Iterable[Path],
    settings: FeedSettings | None = None,
    *,
    progress: Progress = SILENT,
) -> Intake:
    """Schedules and files of messages. What cannot be read is named, and the rest goes in."""
    intake, settings = Intake(), settings or feed_settings(workspace)
    for file in files:
        try:
            intake.add(_import(workspace, file, settings, progress))
        except OSError as error:
            intake.problems.append(f"{file.name}: {error.strerror}.")
    return intake


def import_patients_at(location: str, files: list[Path], *, progress: Progress = SILENT) -> Intake:
    """As a job of the engine process."""
    with Workspace(location, create=False) as workspace:
        return import_patients(workspace, files, progress=progress)


def import_contacts(workspace: Workspace, file: Path) -> str:
    try:
        contacts = read_contacts(file)
    except BadTable as error:
        raise EarmarkError(f"{file.name}: {error}") from None
    workspace.address_book.put(contacts)
    return f"Imported {counted(len(contacts), 'contact')}."


def receive(workspace: Workspace, message: Message, settings: FeedSettings) -> Counter[str]:
    """Returns once all of it is committed, or raises with none of it stored."""
    said = statements(message, settings.assigning_authority)
    try:
        with Register(workspace.database, workspace.author).taking() as connection:
            counts = sum((take(connection, each) for each in said), Counter[str]())
    except BadStatement as error:
        raise BadMessage(str(error)) from None
    if counts["merge"]:
        workspace.log.add(Action.CHANGED, detail="two patients into one, by a message")
    return counts


class Feeds(Progress):
    """The watched folder and the listener, which follow the settings at each `poll`."""

    def __init__(self, workspace: Workspace) -> None:
        self.listener: Listener | None = None
        self._workspace, self._settings = workspace, FeedSettings()
        self._listening: Endpoint | None = None
        self._received: SimpleQueue[Intake] = SimpleQueue()
        self._files: PolledFolder | None = None
        self.failures: list[str] = []  # Why a feed that is set up did not run at the last poll.
        self._lock, self._closed = Lock(), False

    @property
    def activity(self) -> str:
        """What runs, in words."""
        doing = [f"Watching {self._settings.folder}"] * bool(self._files)
        return "; ".join(doing + [f"Listening on {self._listening}"] * bool(self._listening))

    def poll(self) -> Intake:
        """What has come since the last."""
        settings, intake, failures = feed_settings(self._workspace), Intake(), []
        if settings.computer != platform.node():
            if (settings.folder or settings.port) and not self._workspace.database.on_server:
                failures.append(
                    f"The patient feeds were set up on {settings.computer}. Save them again here."
                )
            settings = FeedSettings()
        elif (settings.folder or settings.port) and not self._workspace.is_supervisor:
            settings = FeedSettings()
            failures.append(
                "No patients arrive: the feeds run on this computer, under a supervisor's login only."
            )
        if settings != self._settings:  # A file that was refused may now be read.
            taken = self._workspace.watched_files.stamps()
            self._files = PolledFolder(Path(settings.folder), _is_feed, taken) if settings.folder else None
            self._settings = settings
        for step in (self._listen, self._scan):
            try:
                step(intake)
            except WorkspaceError:
                raise
            except EarmarkError as error:
                failures.append(str(error))
        self.failures = failures
        while not self._received.empty():
            intake.add(self._received.get())
        return intake

    def close(self) -> None:
        self._closed = True
        self._listen(Intake())

    def _listen(self, _: Intake) -> None:
        with self._lock:
            wanted = None if self._closed else self._settings.endpoint
            if wanted != self._listening:
                if self.listener:
                    self.listener.close()
                self.listener = self._listening = None
                if wanted:
                    self.listener, self._listening = Listener(wanted, self._receive), wanted

    def _receive(self, message: Message) -> None:
        try:
            self._received.put(Intake(receive(self._workspace, message, self._settings)))
        except BadMessage as error:
            self._received.put(Intake(problems=[f"Message {message.control_id[:20]!a} was refused. {error}"]))
            raise

    def _scan(self, intake: Intake) -> None:
        if not (files := self._files):
            return
        if not files.reachable:
            raise EarmarkError(
                f"The folder {self._settings.folder} cannot be reached. No schedules will arrive."
            )
        for file, key, stamp in files.settled():
            with suppress(OSError, Cancelled):  # It was moved away, or is locked by whatever writes it.
                intake.add(taken := _import(self._workspace, file, self._settings, self))
                files.taken[key] = stamp
                if taken.counts or not taken.problems:  # Else it is tried again at the next start.
                    self._workspace.watched_files.note(key, stamp, None)

    def update(self, stage: str, done: float = 0, total: float | None = None) -> None:
        """A long file does not keep the window from closing. It is taken again at the next start."""
        if self._closed:
            raise Cancelled


def _is_feed(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def _import(workspace: Workspace, file: Path, settings: FeedSettings, progress: Progress) -> Intake:
    intake, register = Intake(), Register(workspace.database, workspace.author)
    try:
        entries = list(_entries(file, settings))
    except EarmarkError as error:
        return Intake(problems=[f"{file.name}: {str(error).removeprefix(f'{file}: ')}"])
    done = 0
    while done < len(entries):
        progress.update("Importing patients", done, len(entries))
        with register.taking() as connection:
            deadline, first = monotonic() + _TURN_SECONDS, done
            while done < len(entries) and (done == first or monotonic() < deadline):
                place, said = entries[done]
                done += 1
                try:
                    if isinstance(said, EarmarkError):
                        raise said
                    intake.counts += take(connection, said)
                except (BadStatement, BadMessage) as error:
                    intake.problems.append(f"{file.name}, {place}: {error}")
        sleep(_TURN_SECONDS / 20)
    if intake.counts:
        workspace.log.add(Action.IMPORTED, detail=f"patients and visits: {Intake(intake.counts).summary}")
    return intake


def _entries(file: Path, settings: FeedSettings) -> Iterator[_Entry]:
    with file.open("rb") as stream:
        start = stream.read(4096)
        is_hl7 = (
            not start.startswith(b"PK") and split_messages(start) and file.stat().st_size <= MAX_TABLE_BYTES
        )
        messages = split_messages(start + stream.read()) if is_hl7 else []
    if not messages:
        yield from schedule_statements(file, DATE_ORDERS[settings.dates], settings.digits)
    for number, data in enumerate(messages, 1):
        try:
            yield from (
                (f"message {number}", each)
                for each in statements(Message(data), settings.assigning_authority)
            )
        except BadMessage as error:
            yield f"message {number}", error
