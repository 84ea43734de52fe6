"""Which truth files were written for which job. A path can name a patient, so it goes with the job."""

import hashlib
import os
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, select

from engine.files import JsonFormat
from engine.workspace.database import Database
from engine.workspace.dictations import dictation_row
from engine.workspace.schema import settings

_FORMAT = JsonFormat(1, "This job's truth files were written by a newer Earmark. Upgrade Earmark.")


@dataclass(frozen=True)
class TruthRecord:
    """One file, the computer that wrote it, and the SHA-256 of what was written, or "" if that is unknown."""

    path: str
    host: str
    digest: str


class TruthRecords:
    """The records, kept among the settings: a row for each job's files, and one for each file's job."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_job(self, dictation_id: int) -> list[TruthRecord]:
        """The latest comes last."""
        with self._database.reading() as connection:
            return _records(connection, dictation_id)

    def job_of(self, path: str) -> int | None:
        """The job that last wrote there."""
        with self._database.reading() as connection:
            stored = connection.scalar(select(settings.c.value).filter_by(key=_file_key(path)))
        return int(stored) if stored else None

    def add(self, dictation_id: int, record: TruthRecord) -> None:
        """It becomes the latest, in place of any other with its path."""
        with self._database.writing() as connection:
            dictation_row(connection, dictation_id, lock=True)  # None may outlive its job.
            kept = [each for each in _records(connection, dictation_id) if each.path != record.path]
            stored = _FORMAT.dumps({"files": [*map(asdict, [*kept, record])]})
            self._put(connection, _job_key(dictation_id), stored)
            if record.digest:
                self._put(connection, _file_key(record.path), str(dictation_id).encode())

    def forget(self, dictation_id: int) -> None:
        with self._database.writing() as connection:
            for record in _records(connection, dictation_id):
                own = {"key": _file_key(record.path), "value": str(dictation_id).encode()}
                connection.execute(delete(settings).filter_by(**own))
            connection.execute(delete(settings).filter_by(key=_job_key(dictation_id)))

    def _put(self, connection: Connection, key: str, value: bytes) -> None:
        row = self._database.upsert(settings).values(key=key, revision=1, value=value)
        connection.execute(row.on_conflict_do_update(index_elements=["key"], set_={"value": value}))


def _records(connection: Connection, dictation_id: int) -> list[TruthRecord]:
    value = connection.scalar(select(settings.c.value).filter_by(key=_job_key(dictation_id)))
    return [TruthRecord(**fields) for fields in _FORMAT.loads(value).get("files", ())]


def _job_key(dictation_id: int) -> str:
    return f"truth_files.job.{dictation_id}"


def _file_key(path: str) -> str:
    return f"truth_files.file.{hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()}"
