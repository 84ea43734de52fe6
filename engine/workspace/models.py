"""Language models by name, and which one is the default for whom."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from engine.errors import EarmarkError
from engine.workspace import blobs
from engine.workspace.database import Database
from engine.workspace.doctors import checked_name, doctor_id, owned_by
from engine.workspace.drafts import request_new_drafts
from engine.workspace.records import Model, NotFound
from engine.workspace.schema import default_models, dictations, doctors, models
from engine.workspace.searching import tidy

NO_MODEL = "none"
STARTER = "starter"

_DEFAULTS = select(func.coalesce(models.c.name, default_models.c.built_in)).select_from(
    default_models.outerjoin(models)
)


class Models:
    """A model is memory-mapped, so it is a file. A file is never changed: a new model gets a new one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._blobs = blobs.Blobs(database)
        self._folder = database.folder / "models"

    def all(self) -> list[Model]:
        query = select(*models.c["name", "created_at", "size", "details"]).order_by(models.c.name)
        with self._database.reading() as connection:
            return [Model(*row) for row in connection.execute(query)]

    def add(self, name: str, file: Path, details: dict[str, Any] | None = None, move: bool = False) -> None:
        """Replaces a model of the same name. The workspace's first model becomes the office's default."""
        name = checked_model_name(name)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        kept = self._folder / f"{uuid.uuid4().hex}{''.join(file.suffixes[-1:])}"
        (shutil.move if move else shutil.copyfile)(file, kept)
        kept.chmod(0o600)
        with self._uploading(kept) as blob_id, self._database.writing(alone=True) as connection:
            columns = {"file_name": kept.name, "blob_id": blob_id, "size": kept.stat().st_size}
            described = {"name": name, "created_at": datetime.now(), "details": details or {}}
            first = connection.scalar(select(models.c.id).limit(1)) is None
            old = _find(connection, name)
            write = update(models).filter_by(id=old.id) if old else insert(models)
            connection.execute(write.values(columns | described))
            if blob_id:
                blobs.attach(connection, blob_id)
            if first:
                _set_default(connection, name, None)
            elif old:
                blobs.release(connection, [old.blob_id])
                request_new_drafts(connection, None)
        if old:
            self._discard(old.file_name)

    def path(self, name: str) -> Path | None:
        with self._database.reading() as connection:
            row = _find(connection, name)
        if row is None:
            return None
        file = self._folder / Path(row.file_name).name
        if not file.exists():
            if row.blob_id is None:
                raise NotFound(
                    f"The file of the model {name} is missing from {self._folder}. Train it again."
                )
            self._folder.mkdir(mode=0o700, exist_ok=True)
            partial = self._folder / f"{uuid.uuid4().hex}.partial"
            partial.touch(mode=0o600)
            with partial.open("wb") as target:
                self._blobs.copy(row.blob_id, target)
            partial.replace(file)
        return file

    def remove(self, name: str) -> None:
        with self._database.writing(alone=True) as connection:
            row = _existing(connection, name)
            connection.execute(delete(models).filter_by(id=row.id))
            connection.execute(update(dictations).filter_by(model=row.name).values(model=None))
            blobs.release(connection, [row.blob_id])
        self._discard(row.file_name)

    def default(self, doctor: str | None = None) -> str | None:
        """The doctor's default, else the office's."""
        owner = default_models.c.doctor_id
        query = _DEFAULTS.where(owned_by(owner, doctor) | owner.is_(None))
        with self._database.reading() as connection:
            return connection.scalar(query.order_by(owner.is_(None)).limit(1))

    def defaults(self) -> dict[str | None, str]:
        """By doctor; the office's is under None."""
        query = _DEFAULTS.add_columns(doctors.c.name).outerjoin(doctors)
        with self._database.reading() as connection:
            return {doctor: model for model, doctor in connection.execute(query)}

    def set_default(self, name: str | None, doctor: str | None = None) -> None:
        with self._database.writing(alone=True) as connection:
            _set_default(connection, name, doctor)

    @contextmanager
    def _uploading(self, file: Path) -> Iterator[int | None]:
        if self._database.on_server:
            with file.open("rb") as source, self._blobs.uploading(source) as blob_id:
                yield blob_id
        else:
            yield None

    def _discard(self, file_name: str) -> None:
        self._blobs.sweep()
        with suppress(OSError):  # Windows keeps a file that is still mapped.
            (self._folder / Path(file_name).name).unlink()


def checked_model_name(name: str) -> str:
    if tidy(name).lower() in (NO_MODEL, STARTER):
        raise EarmarkError(f'"{name}" is the name of a built-in choice. Give the model another name.')
    return checked_name(name, "model")


def _find(connection: Connection, name: str) -> Row[Any] | None:
    return connection.execute(select(models).filter_by(name=tidy(name))).first()


def _existing(connection: Connection, name: str) -> Row[Any]:
    if (row := _find(connection, name)) is None:
        raise NotFound(f"There is no model named {name} in this workspace.")
    return row


def _set_default(connection: Connection, name: str | None, doctor: str | None) -> None:
    connection.execute(delete(default_models).where(owned_by(default_models.c.doctor_id, doctor)))
    if name is not None:
        owner = None if doctor is None else doctor_id(connection, doctor)
        built_in = name in (NO_MODEL, STARTER)
        choice = {"built_in": name} if built_in else {"model_id": _existing(connection, name).id}
        connection.execute(insert(default_models).values(doctor_id=owner, **choice))
    request_new_drafts(connection, doctor)
