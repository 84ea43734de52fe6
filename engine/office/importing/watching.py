"""Importing the recordings that arrive in a folder. Its files are never changed or removed."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic, thread_time

import numpy as np

from engine.audio.recording import SAMPLE_RATE, AudioError, PasswordNeeded, Recording
from engine.errors import EarmarkError
from engine.office.importing.recordings import PatientConflict, files_under, import_recording, is_recording
from engine.workspace.records import NotFound, WorkspaceError
from engine.workspace.store import Workspace

# A file counts as copied once its size and time have stood still for this long.
SETTLE_SECONDS = 4.0

# One scan imports for this long at most, so that a backlog starts drafting and the window can close.
IMPORTING_SECONDS = 1.0

# The end of a cut recording decodes differently from the same place in the whole one.
_RAGGED_SAMPLES = SAMPLE_RATE // 4


@dataclass
class Arrivals:
    """What one scan of the watched folder brought."""

    imported: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    more: bool = False  # Settled files are still waiting.
    listing_seconds: float = 0.0  # Processor time spent looking through the folder.


class PolledFolder:
    """The files of a folder that are wholly copied and not yet taken. `taken` has the stamp of each key.

    It is polled, since change notices are unreliable on network shares.
    """

    def __init__(self, folder: Path, wanted: Callable[[Path], bool], taken: dict[str, str]) -> None:
        self.taken = taken
        self._folder, self._wanted = folder, wanted
        self._settling: dict[str, tuple[str, float]] = {}

    @property
    def reachable(self) -> bool:
        return os.access(self._folder, os.R_OK) and self._folder.is_dir()

    def settled(self) -> list[tuple[Path, str, str]]:
        """Each with its key and its stamp."""
        now, earlier, settled = monotonic(), self._settling, []
        self._settling = {}
        for file in filter(self._wanted, files_under(self._folder)):
            with suppress(OSError):  # It was moved away just now.
                status = file.stat()
                key = hashlib.sha256(os.fsencode(file)).hexdigest()
                stamp = f"{status.st_size} {status.st_mtime_ns}"
                if self.taken.get(key) != stamp and status.st_size:
                    seen, since = earlier.get(key, (stamp, now))
                    self._settling[key] = stamp, since if seen == stamp else now
                    if key in earlier and seen == stamp and now - since >= SETTLE_SECONDS:
                        settled.append((file, key, stamp))
        return sorted(settled)


class FolderWatch:
    """The watched folder, in which a subfolder's name is its doctor's."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.folder = folder
        self._workspace = workspace
        self._files = PolledFolder(folder, is_recording, workspace.watched_files.stamps())
        self._reported: set[tuple[str, str]] = set()

    def scan(self) -> Arrivals:
        if not self._files.reachable:
            raise EarmarkError(
                f"The watched folder {self.folder} cannot be reached. No new work will arrive."
            )
        began = thread_time()
        settled = self._files.settled()
        arrivals = Arrivals(listing_seconds=thread_time() - began)
        deadline = monotonic() + IMPORTING_SECONDS
        for file, key, stamp in settled:
            if monotonic() > deadline:
                arrivals.more = True
                break
            try:
                self._take(file, key, stamp, arrivals)
            except WorkspaceError:
                raise
            except (EarmarkError, OSError) as error:
                self._refuse(key, stamp, error, arrivals)
        return arrivals

    def _take(self, file: Path, key: str, stamp: str, arrivals: Arrivals) -> None:
        *folders, _ = file.relative_to(self.folder).parts
        earlier = self._workspace.watched_files.dictation(key)
        imported = import_recording(self._workspace, file, folders[0] if folders else None)
        if imported.new:
            arrivals.imported.append(imported.dictation_id)
            if earlier:
                with suppress(NotFound):
                    self._retire_if_incomplete(earlier, imported.dictation_id, arrivals)
        self._workspace.watched_files.note(key, stamp, imported.dictation_id)
        self._files.taken[key] = stamp

    def _retire_if_incomplete(self, earlier: int, whole: int, arrivals: Arrivals) -> None:
        """A copy can stall for longer than `SETTLE_SECONDS`, and some formats do not state their length."""
        workspace, dictations = self._workspace, self._workspace.dictations
        cut, complete = dictations.get(earlier), dictations.get(whole)
        if cut.duration > complete.duration or not _is_start_of(*map(dictations.audio, (earlier, whole))):
            return  # The recorder has used the name again.
        untouched = workspace.edits.current(earlier) is None and earlier not in workspace.team.holders()
        may_delete = workspace.is_supervisor and not cut.legal_hold
        if untouched and may_delete and cut.job == replace(complete.job, due=cut.job.due):
            dictations.delete(earlier)
        else:
            problem = f"This recording is incomplete. The whole of it arrived later, as job {whole}."
            dictations.note_problem(earlier, problem)
            arrivals.problems.append(f"{cut.name}: {problem}")

    def _refuse(self, key: str, stamp: str, error: Exception, arrivals: Arrivals) -> None:
        if (key, stamp) not in self._reported:
            remedy = " Add it from the worklist to give the password." * isinstance(error, PasswordNeeded)
            arrivals.problems.append(f"{error}{remedy}")
        self._reported.add((key, stamp))
        if isinstance(error, AudioError | PatientConflict) and not _locked(error):
            self._files.taken[key] = stamp  # Until it changes, or Earmark starts again.


def _is_start_of(part: bytes, whole: bytes) -> bool:
    """By their sound, since recorders rewrite a header on closing. Too little sound proves nothing."""
    try:
        start = np.trim_zeros(Recording(part, accept_cut=True).samples(), "b")[:-_RAGGED_SAMPLES]
    except AudioError:
        return False
    if len(start) < _RAGGED_SAMPLES or np.ptp(start.astype(int)) < 64:
        return False
    return np.array_equal(start, Recording(whole).samples()[: len(start)])


def _locked(error: BaseException | None) -> bool:
    """Windows locks a file while copying it, and a share can drop out: both pass by themselves."""
    return error is not None and (isinstance(error, OSError) or _locked(error.__cause__))
