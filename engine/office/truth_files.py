"""The truth files that the editor writes outside the workspace, and when one may be replaced or removed."""

import hashlib
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engine.document.document import Document
from engine.document.serialization import loads
from engine.errors import EarmarkError, in_words
from engine.files import write_private
from engine.office.importing.companions import stem_of
from engine.workspace.log import Action
from engine.workspace.records import NotFound, WorkspaceError
from engine.workspace.store import Workspace
from engine.workspace.truth_records import TruthRecord, TruthRecords


class InTheWay(EarmarkError):
    """Writing would replace something that the workspace has no copy of."""

    def __init__(self, message: str, file: Path) -> None:
        super().__init__(message)
        self.file = file


class TruthFiles:
    """One job's files. A file is the job's own while it holds what was written to it."""

    def __init__(self, workspace: Workspace, dictation_id: int, document: Document | None = None) -> None:
        """`document` saves reading the job's again."""
        self._workspace, self._id = workspace, dictation_id
        self._stored = TruthRecords(workspace.database)
        self._records = self._stored.of_job(dictation_id) or self._adopt(document or self._saved_document())
        self._unsent: list[tuple[TruthRecord, str]] = []  # With the truth that was written.

    @property
    def latest(self) -> Path | None:
        """The file that was written last, if it is still there."""
        with suppress(OSError):
            if self._records and (file := Path(self._records[-1].path)).is_file():
                return file
        return None

    def write(self, file: Path, truth: str, overwrite: bool = False) -> None:
        """Raises `InTheWay` unless `overwrite`. Another job's file is refused even then."""
        self._workspace.dictations.get(self._id)  # Nothing is written for a job that has been deleted.
        file = Path(os.path.realpath(file))
        if _is_file(file):
            if other := self._other_job(file):
                raise EarmarkError(f"{file} is the truth file of job {other}. Choose another name.")
            record = next((each for each in self._records if Path(each.path) == file), None)
            if not (overwrite or (record and self._unchanged(record))):
                how = "was changed outside Earmark" if record else "exists, and was not saved from this job"
                raise InTheWay(f"{file} {how}.", file)
        self._write(file, truth)
        self.send_records()

    def write_offline(self, truth: str) -> Path | None:
        """Rewrites the latest file, if unchanged, without the workspace. `send_records` has to follow."""
        if (file := self.latest) and _digest_of(file) == self._records[-1].digest:
            self._write(file, truth)
            return file
        return None

    def send_records(self) -> None:
        workspace = self._workspace
        while self._unsent:
            record, truth = self._unsent[0]
            self._stored.add(self._id, record)
            workspace.log.add(Action.EXPORTED, self._id, detail="truth")
            # So that `import` never gives it to a later recording of the same name.
            recording = workspace.dictations.get(self._id).audio_fingerprint
            workspace.provenance.note_text(stem_of(Path(record.path)), truth, recording)
            del self._unsent[0]

    def rewrite_all(self, truth: str) -> list[EarmarkError]:
        """After a split, when each copy holds two patients. Says which of them still do."""
        left = []
        for record in list(self._records):
            try:
                if self._is_here(record):
                    self.write(Path(record.path), truth)
            except EarmarkError as error:
                left.append(error)
        return left

    def remove_all(self) -> list[str]:
        """Removes those that are unchanged, and forgets them all. Says which are left."""
        left = []
        for record in self._records:
            try:
                if self._is_here(record) and self._unchanged(record):
                    Path(record.path).unlink()
                elif self._is_here(record):
                    left.append(f"{record.path} was changed outside Earmark.")
            except OSError as error:
                left.append(f"Cannot remove {record.path}: {error.strerror}.")
            except WorkspaceError:
                raise
            except EarmarkError as error:
                left.append(str(error))
        if self._records:
            self._stored.forget(self._id)
        return left

    def _write(self, file: Path, truth: str) -> None:
        try:
            write_private(file, truth.encode())
        except OSError as error:
            raise EarmarkError(f"Cannot write {file}: {error.strerror}.") from None
        record = TruthRecord(str(file), platform.node(), _digest(truth))
        self._records = [*(each for each in self._records if each.path != record.path), record]
        self._unsent.append((record, truth))

    def _other_job(self, file: Path) -> int | None:
        job = self._stored.job_of(str(file))
        return None if job == self._id else job

    def _is_here(self, record: TruthRecord) -> bool:
        """False if it is gone, or is another job's by now. Raises where this computer cannot tell."""
        file = Path(record.path)
        if _is_file(file):
            return not self._other_job(file)
        if record.host != platform.node():
            raise EarmarkError(f"{record.path} is on the computer {record.host}.")
        if not file.parent.is_dir():
            raise EarmarkError(f"The folder of {record.path} cannot be reached.")
        return False

    def _unchanged(self, record: TruthRecord) -> bool:
        """The record of a write can be lost with the connection. The version saved with it is not."""
        found = _digest_of(Path(record.path))
        return found == record.digest or self._was_saved(found)

    def _was_saved(self, digest: str | None) -> bool:
        edits = self._workspace.edits
        for version in edits.history(self._id):
            with suppress(NotFound):  # An autosave has taken its place.
                if _digest(edits.version(version.id).truth) == digest:
                    return True
        return False

    def _saved_document(self) -> Document:
        saved = self._workspace.edits.current(self._id)
        with suppress(EarmarkError):  # Damaged text must not stand in the way of deleting.
            if saved and saved.state:
                return loads(saved.state)
        return Document()

    def _adopt(self, document: Document) -> list[TruthRecord]:
        """Older documents name their truth file themselves, with no digest."""
        if not document.state.truth_file:
            return []
        file = Path(os.path.realpath(document.state.truth_file))
        if self._other_job(file):
            return []
        found = _digest_of(file)
        record = TruthRecord(str(file), platform.node(), found if found and self._was_saved(found) else "")
        self._stored.add(self._id, record)
        return [record]


def remove_truth_files(workspace: Workspace, ids: Sequence[int]) -> list[str]:
    """For jobs that are about to be deleted. Returns a sentence for each file that is left behind."""
    return [
        f"A truth file of job {each} was not removed: {reason}"
        for each in ids
        for reason in TruthFiles(workspace, each).remove_all()
    ]


def _digest(truth: str) -> str:
    return hashlib.sha256(truth.encode()).hexdigest()


def _digest_of(file: Path) -> str | None:
    """None for what cannot be read, which therefore counts as changed."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return None


def _is_file(file: Path) -> bool:
    try:
        return file.is_file()
    except OSError as error:
        raise EarmarkError(f"{in_words(error)}.") from None
