"""Language models by name, and which one is the default for whom."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from engine.errors import EarmarkError
from engine.files import private_file
from engine.workspace import blobs
from engine.workspace.cache import COPY_TIME, purge_leftovers
from engine.workspace.database import Database
from engine.workspace.doctors import checked_name, doctor_id, owned_by, request_new_drafts
from engine.workspace.log import Action, record
from engine.workspace.records import NotFound, StoredModel
from engine.workspace.schema import default_models, dictations, doctors, models, rights_of
from engine.workspace.searching import tidy

NO_MODEL = "none"
STARTER = "starter"
_WITH = " + "

_DEFAULTS = select(func.coalesce(models.c.name, default_models.c.built_in)).select_from(
    default_models.outerjoin(models)
)


@dataclass(frozen=True)
class ModelChoice:
    """The models that draft a dictation. As text: "office", "OWNER/MODEL" or "OWNER/MODEL + office"."""

    language_model: str = STARTER  # A name in the workspace, a file, `STARTER` or `NO_MODEL`.
    speech_model: str | None = None  # None is the built-in one.

    @classmethod
    def parse(
        cls, text: str, is_speech_model: Callable[[str], object] = lambda name: "/" in name
    ) -> "ModelChoice":
        """By default a slash marks a speech model, as it does among all that a workspace holds.

        For what a user typed, which can be a path, see `choice_in_effect`.
        """
        first, _, rest = text.partition(_WITH)
        if rest and is_speech_model(first):
            return cls(_language_model(rest), first)
        if is_speech_model(text):
            return cls(NO_MODEL, text)
        return cls(_language_model(text))

    def __str__(self) -> str:
        return _WITH.join(self.names)

    @property
    def names(self) -> tuple[str, ...]:
        """Those that its text shows."""
        if self.speech_model is None:
            return (self.language_model,)
        return (self.speech_model,) + (self.language_model,) * (self.language_model != NO_MODEL)


class Models:
    """The workspace's language models. A model is memory-mapped, so it is a file.

    A file is never changed: a new model gets a new one.
    """

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author
        self._blobs = blobs.Blobs(database)
        self._folder = database.folder / "models"

    def all(self) -> list[StoredModel]:
        query = select(*models.c["name", "created_at", "size", "details"]).order_by(models.c.name)
        with self._database.reading() as connection:
            return [StoredModel(*row) for row in connection.execute(query)]

    def add(self, name: str, file: Path, details: dict[str, Any] | None = None, move: bool = False) -> None:
        """Replaces a model of the same name. The workspace's first model becomes the office's default."""
        name = checked_model_name(name)
        self._database.require_supervisor(rights_of(models).what)
        kept = self._folder / f"{uuid.uuid4().hex}{''.join(file.suffixes[-1:])}"
        with file.open("rb") as source, self._writing(kept) as target:
            shutil.copyfileobj(source, target)
        if move:
            file.unlink()
        with self._uploading(kept) as blob_id, self._database.writing(alone=True) as connection:
            columns = {"file_name": kept.name, "blob_id": blob_id, "size": kept.stat().st_size}
            described = {"name": name, "created_at": datetime.now(), "details": details or {}}
            first = connection.scalar(select(models.c.id).limit(1)) is None
            old = _find(connection, name)
            write = update(models).filter_by(id=old.id) if old else insert(models)
            connection.execute(write.values(columns | described))
            if blob_id:
                blobs.attach(connection, blob_id)
            office = connection.scalar(_DEFAULTS.where(default_models.c.doctor_id.is_(None))) or ""
            if first and not ModelChoice.parse(office).speech_model:
                _set_default(connection, name, None)
            elif old:
                blobs.release(connection, [old.blob_id])
                request_new_drafts(connection, None)
            record(connection, self._author, Action.CHANGED, detail="a model")
        if blob_id:
            os.utime(kept, (COPY_TIME, COPY_TIME))
        self._discard(old.file_name if old else None)

    def path(self, name: str) -> Path | None:
        with self._database.reading() as connection:
            row = _find(connection, name)
        if row is None:
            return None
        file = self._folder / Path(row.file_name).name
        if row.blob_id is None:
            if not file.exists():
                raise NotFound(
                    f"The file of the model {name} is missing from {self._folder}. Train it again."
                )
        elif not file.exists() or (file.stat().st_size, file.stat().st_mtime) != (row.size, COPY_TIME):
            with self._writing(file) as target:
                self._blobs.copy(row.blob_id, target)
            os.utime(file, (COPY_TIME, COPY_TIME))
        return file

    def remove(self, name: str) -> None:
        with self._database.writing(alone=True) as connection:
            row = _existing(connection, name)
            connection.execute(delete(models).filter_by(id=row.id))
            _unchoose(
                connection, lambda choice: row.name in (choice, ModelChoice.parse(choice).language_model)
            )
            record(connection, self._author, Action.DELETED, detail="a model")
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
            record(connection, self._author, Action.CHANGED, detail="a default model")

    def unchoose(self, gone: Callable[[str], bool]) -> None:
        """Drops the defaults and the dictations' choices that name something that no longer exists."""
        with self._database.writing(alone=True) as connection:
            _unchoose(connection, gone)

    @contextmanager
    def _writing(self, file: Path) -> Iterator[BinaryIO]:
        with self._database.using_files():
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with private_file(file) as stream:
                yield stream

    @contextmanager
    def _uploading(self, file: Path) -> Iterator[int | None]:
        if self._database.on_server:
            with file.open("rb") as source, self._blobs.uploading(source) as blob_id:
                yield blob_id
        else:
            yield None

    def _discard(self, file_name: str | None) -> None:
        self._blobs.sweep()
        purge_leftovers(self._database)
        if file_name:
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
        built_in = name in (NO_MODEL, STARTER) or ModelChoice.parse(name).speech_model
        choice = {"built_in": name} if built_in else {"model_id": _existing(connection, name).id}
        connection.execute(insert(default_models).values(doctor_id=owner, **choice))
    request_new_drafts(connection, doctor)


def _language_model(name: str) -> str:
    return name.lower() if name.lower() in (NO_MODEL, STARTER) else name


def _unchoose(connection: Connection, gone: Callable[[str], bool]) -> None:
    defaults, chosen = (
        [choice for choice in connection.scalars(select(column).distinct()) if choice and gone(choice)]
        for column in (default_models.c.built_in, dictations.c.model)
    )
    connection.execute(delete(default_models).where(default_models.c.built_in.in_(defaults)))
    connection.execute(update(dictations).where(dictations.c.model.in_(chosen)).values(model=None))
