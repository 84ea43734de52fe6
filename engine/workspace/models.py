"""Language models by name, and which one is the default for whom."""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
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
from engine.workspace.doctors import by_doctor, checked_name, doctor_id, owned_by, request_new_drafts
from engine.workspace.log import Action, record
from engine.workspace.records import Conflict, NotFound, StoredModel
from engine.workspace.schema import default_models, dictations, doctors, models, rights_of, settings
from engine.workspace.searching import tidy

NO_MODEL = "none"
STARTER = "starter"
_WITH = " + "
_SWITCH_KEY = "models.switch"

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

    def add(
        self,
        name: str,
        file: Path,
        details: dict[str, Any] | None = None,
        move: bool = False,
        first_is_default: bool = True,
    ) -> None:
        """Replaces a model of the same name. The workspace's first model can become the office's default."""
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
            if first and first_is_default and not ModelChoice.parse(office).speech_model:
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
        with self._database.reading() as connection:
            return _default(connection, doctor)

    def defaults(self) -> dict[str | None, str]:
        """By doctor; the office's is under None."""
        query = _DEFAULTS.add_columns(doctors.c.name).outerjoin(doctors)
        with self._database.reading() as connection:
            return {doctor: model for model, doctor in connection.execute(query)}

    def set_default(self, name: str | None, doctor: str | None = None) -> None:
        with self._database.writing(alone=True) as connection:
            _set_default(connection, name, doctor)
            record(connection, self._author, Action.CHANGED, detail="a default model")

    def switch(self, changes: Mapping[str | None, tuple[str, str]], added: Collection[str] = ()) -> None:
        """Changes each doctor's default, or under None the office's, from one model to another.

        It is all or nothing, and `switch_back` undoes it. `added` are the models that were made for it.
        """
        with self._database.writing(alone=True) as connection:
            for doctor, (old, _) in changes.items():
                if doctor and not connection.scalar(
                    select(doctors.c.id).where(by_doctor(doctors.c.id, doctor))
                ):
                    raise NotFound(f"There is no longer a doctor named {doctor}. Compare the models again.")
                if (_default(connection, doctor) or STARTER) != old:
                    raise Conflict(
                        f"The default for {doctor or 'the office'} has changed since the comparison, "
                        "so nothing was applied. Compare the models again."
                    )
            steps = []
            for doctor, (_, new) in changes.items():
                owner = None if doctor is None else doctor_id(connection, doctor)
                steps.append((owner, _own_default(connection, doctor), new))
                _set_default(connection, new, doctor)
            files = {name: _existing(connection, name).file_name for name in added}
            connection.execute(delete(settings).filter_by(key=_SWITCH_KEY))
            kept = json.dumps({"steps": steps, "added": files}).encode()
            connection.execute(insert(settings).values(key=_SWITCH_KEY, revision=1, value=kept))
            record(connection, self._author, Action.CHANGED, detail="default models, as advised")

    def switched(self) -> list[str | None]:
        """Those whose default `switch_back` would put back."""
        with self._database.reading() as connection:
            return list(_last_switch(connection)[0])

    def switch_back(self) -> tuple[list[str | None], list[str | None]]:
        """Undoes the last `switch`. Returns those who are back, and those for whom a later choice stands."""
        self._database.require_supervisor(rights_of(default_models).what)
        with self._database.writing(alone=True) as connection:
            back, later, added = _last_switch(connection)
            if later and not back:
                raise Conflict("The models have been changed again since, so there is nothing to undo.")
            if not back:
                raise NotFound("No advice has been applied, so there is nothing to undo.")
            for doctor, old in back.items():
                _set_default(connection, old, doctor)
            connection.execute(delete(settings).filter_by(key=_SWITCH_KEY))
            record(connection, self._author, Action.CHANGED, detail="default models, advice undone")
            chosen = {
                *connection.scalars(_DEFAULTS),
                *connection.scalars(select(dictations.c.model).distinct()),
            }
            used = {ModelChoice.parse(choice).language_model for choice in chosen if choice}
            rows = [_find(connection, name) for name in added.keys() - used]
        for row in rows:
            if row and row.file_name == added[row.name]:
                self.remove(row.name)
        return list(back), later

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


def _own_default(connection: Connection, doctor: str | None) -> str | None:
    return connection.scalar(_DEFAULTS.where(owned_by(default_models.c.doctor_id, doctor)))


def _default(connection: Connection, doctor: str | None) -> str | None:
    return _own_default(connection, doctor) or _own_default(connection, None)


def _is_built_in(name: str) -> bool:
    return name in (NO_MODEL, STARTER) or bool(ModelChoice.parse(name).speech_model)


def _last_switch(
    connection: Connection,
) -> tuple[dict[str | None, str | None], list[str | None], dict[str, str]]:
    """The defaults that can be put back, the doctors for whom things have moved on, and the added files."""
    stored = json.loads(connection.scalar(select(settings.c.value).filter_by(key=_SWITCH_KEY)) or b"{}")
    names: dict[int | None, str | None] = {
        None: None,
        **dict(connection.execute(select(*doctors.c["id", "name"])).all()),
    }
    back, later = {}, []
    for owner, old, new in stored.get("steps", ()):
        if owner in names:
            exists = old is None or _is_built_in(old) or _find(connection, old)
            if exists and _own_default(connection, names[owner]) == new:
                back[names[owner]] = old
            else:
                later.append(names[owner])
    return back, later, stored.get("added", {})


def _set_default(connection: Connection, name: str | None, doctor: str | None) -> None:
    connection.execute(delete(default_models).where(owned_by(default_models.c.doctor_id, doctor)))
    if name is not None:
        owner = None if doctor is None else doctor_id(connection, doctor)
        choice = {"built_in": name} if _is_built_in(name) else {"model_id": _existing(connection, name).id}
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
