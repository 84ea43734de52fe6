"""What this PC keeps beside the database, and the purge that makes it follow deletions."""

import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, func, select

from engine.workspace import blobs
from engine.workspace.database import Database
from engine.workspace.log import Action
from engine.workspace.schema import dictations, emissions, log, models

KEPT_EMISSIONS = 500

# The time given to a model's copy once it is whole. A copy with any other has been written to since.
COPY_TIME = 1_000_000_000

_OUR_NAME = re.compile(r"[0-9a-f]{32}|\..+\.part$|earmark-\w+\.partial")


def purge_cache(database: Database) -> None:
    """Run on opening and after deleting, so it reaches every PC."""
    folder = database.folder
    with database.reading() as connection:
        _purge_derived(connection, folder / "derived")
        unwanted = _unsent(connection, folder)
        if database.on_server:
            unwanted += [*_emissions(connection, folder), *_models(connection, folder)]
            unwanted += _abandoned(folder.glob("emissions/.*"))
    _remove(unwanted)


def purge_leftovers(database: Database) -> None:
    """Models that no row names, and the work of processes that died."""
    with database.reading() as connection:
        _remove(_models(connection, database.folder))
    purge_partials(database.folder)


def purge_partials(folder: Path) -> None:
    _remove(list(_abandoned(folder.glob("earmark-*.partial"))))


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # Windows keeps a file that is still mapped; the next purge gets it.
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _unsent(connection: Connection, folder: Path) -> list[Path]:
    if not (files := _numbered(folder / "unsent")):
        return []
    there = set(connection.scalars(select(dictations.c.id).where(dictations.c.id.in_(files.values()))))
    # A database that is still waiting for its backup has not deleted the numbers that it never had.
    highest = connection.scalar(select(func.max(log.c.dictation_id))) or 0
    return [file for file, number in files.items() if number not in there and number <= highest]


def _purge_derived(connection: Connection, derived: Path) -> None:
    """Any of it may draw on a deleted dictation, and all of it can be made again."""
    deletions = connection.scalar(select(func.count()).select_from(log).filter_by(action=Action.DELETED))
    if deletions and not (mark := derived / f"after-{deletions}-deletions").exists():
        with suppress(OSError):
            derived.mkdir(mode=0o700, exist_ok=True)
            for file in derived.iterdir():
                file.unlink()
            mark.touch(mode=0o600)


def _emissions(connection: Connection, folder: Path) -> list[Path]:
    files = _numbered(folder / "emissions")
    newest = sorted(files.values())[-KEPT_EMISSIONS:]
    there = set(connection.scalars(select(emissions.c.blob_id).where(emissions.c.blob_id.in_(newest))))
    return [file for file, blob_id in files.items() if blob_id not in there]


def _models(connection: Connection, folder: Path) -> list[Path]:
    files = list(_abandoned(folder.glob("models/*")))
    there = set(connection.scalars(select(models.c.file_name)))
    return [file for file in files if file.name not in there]


def _abandoned(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        with suppress(OSError):
            if _OUR_NAME.match(path.name) and path.stat().st_mtime < time.time() - blobs.ABANDONED_SECONDS:
                yield path


def _numbered(folder: Path) -> dict[Path, int]:
    numbers = {file: file.name.partition(".")[0] for file in folder.glob("*.*")}
    return {file: int(number) for file, number in numbers.items() if number.isdecimal() and len(number) < 10}
