"""What runs on a worker. Dask logs a failed task's arguments and error, so it is shown neither."""

import hashlib
import math
import pickle
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from distributed import Worker, WorkerPlugin
from distributed.spill import SpillBuffer

import engine
from engine.errors import EarmarkError
from engine.progress import SILENT


class Sealed:
    """A value that the scheduler passes on unread, and that prints as nothing."""

    def __init__(self, value: Any) -> None:
        self._pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self._pickled)

    def __getstate__(self) -> dict[str, bytes]:
        return {"_pickled": self._pickled}

    def __sizeof__(self) -> int:
        return len(self._pickled)


class InMemoryOnly(WorkerPlugin):
    """However a worker was started, it writes nothing to its disk when memory runs short."""

    name = "earmark-in-memory-only"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        worker.memory_manager.memory_spill_fraction = False
        if isinstance(worker.data, SpillBuffer):
            worker.data.n = math.inf


@cache
def version() -> str:
    """Of the code itself, since two checkouts with one version number can draft differently."""
    sources = sorted(Path(engine.__file__).parent.rglob("*.py"), key=lambda file: file.parts)
    return hashlib.sha256("".join(file.read_text("utf-8") for file in sources).encode()).hexdigest()[:12]


def held(shared: Sealed) -> Sealed:
    return shared


def unfitness(wanted: str, checks: Sealed) -> str | None:
    if version() != wanted:
        return "It runs another version of Earmark. Install the same one on every machine, and restart it."
    try:
        for check, arguments in checks.value:
            check(*arguments)
    except EarmarkError as error:
        return str(error)
    return None


def run(wanted: str, checks: Sealed, function: Sealed, *arguments: Sealed) -> Sealed:
    """The result and the error, one of them None."""
    try:
        if reason := unfitness(wanted, checks):
            raise EarmarkError(f"A worker that has just joined cannot be used. {reason}")
        return Sealed((function.value(*(argument.value for argument in arguments), progress=SILENT), None))
    except EarmarkError as error:
        return Sealed((None, error))
    except Exception as error:
        return Sealed((None, EarmarkError(f"A worker failed with {type(error).__name__}: {error}")))
