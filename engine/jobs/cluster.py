"""A Dask cluster as `Workers`: which addresses may be used, what runs there, and the client."""

import hashlib
import ipaddress
import logging
import math
import pickle
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import dask
from distributed import Client, Future, KilledWorker, Security, Worker, WorkerPlugin
from distributed.comm.core import CommClosedError, FatalCommClosedError
from distributed.spill import SpillBuffer

import engine
from engine.errors import EarmarkError
from engine.progress import SILENT, Progress

Result = TypeVar("Result")

PORT = 8786
ANSWER_SECONDS = JOIN_SECONDS = 10
RESTART_SECONDS = 60  # How long a run waits once its last worker is gone.
_AHEAD = 3  # Calls in flight for each of the cluster's threads.
_SHARED = 8  # Values of one kind, such as language models. Each doctor has their own.
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1 TB"}  # Recordings are meant to travel.


def full_address(address: str) -> str:
    """With its scheme and port. Refused, before any look-up or connection, unless it is private."""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        host, port = parts.hostname, PORT if parts.port is None else parts.port
        if not host or parts.scheme not in ("tcp", "tls"):
            raise ValueError
    except ValueError as error:
        raise EarmarkError(f"{address} is not a cluster's address, such as tls://HOST:{PORT}.") from error
    host = "127.0.0.1" if host == "localhost" else f"[{host}]" if ":" in host else host
    if not is_private(full := f"{parts.scheme}://{host}:{port}"):
        raise EarmarkError(f"A cluster beyond this machine needs TLS: use tls://{host}:{port}.")
    return full


def is_private(address: str) -> bool:
    parts = urlsplit(address)
    with suppress(ValueError):
        return parts.scheme == "tls" or ipaddress.ip_address(parts.hostname or "").is_loopback
    return False


def security_for(address: str, role: str) -> Security:
    """From Dask's own settings. Each end checks the other's certificate against the cluster's authority."""
    security = Security(require_encryption=address.startswith("tls:"))
    try:
        missing = security.require_encryption and not security.get_connection_args(role)["ssl_context"]
    except OSError as error:
        raise EarmarkError(f"Cannot read the cluster's TLS certificates or key: {error}") from error
    if missing:
        names = ", ".join(
            f"DASK_DISTRIBUTED__COMM__TLS__{name}"
            for name in ("CA_FILE", f"{role.upper()}__CERT", f"{role.upper()}__KEY")
        )
        raise EarmarkError(
            f"A cluster with TLS needs certificates. Set {names} (see docs/installing/cluster.md)."
        )
    return security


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


@contextmanager
def connected(address: str) -> Iterator["Cluster"]:
    address = full_address(address)
    security = security_for(address, "client")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Each failure gets one line of ours.
    with dask.config.set(_SETTINGS):
        try:
            client = Client(address, timeout=ANSWER_SECONDS, security=security, set_as_default=False)
        except (OSError, FatalCommClosedError) as error:
            remedy = " and that one authority signed both certificates" * security.require_encryption
            raise EarmarkError(f"No scheduler answers at {address}. Check that it runs{remedy}.") from error
        try:
            yield Cluster(client, address)
        finally:
            client.close()


class Cluster:
    """The `Workers` of one scheduler."""

    remote = True

    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address
        self._checks: list[tuple[Callable[..., None], tuple[Any, ...]]] = []
        # Without TLS, a worker that joins later from another machine is given nothing.
        self._hosts = None if address.startswith("tls:") else ["127.0.0.1", "::1"]
        with self._reaching():
            try:
                client.wait_for_workers(1, JOIN_SECONDS)
            except TimeoutError:
                raise self._no_workers() from None
            cluster = client.scheduler_info(-1)
            check_private([cluster["address"], *cluster["workers"]])
            self._inspect()
            client.register_plugin(InMemoryOnly())

    def map(
        self,
        function: Callable[..., Result],
        calls: Iterable[tuple[Any, ...]],
        stage: str = "Working",
        total: int | None = None,
        progress: Progress = SILENT,
    ) -> Iterator[Result]:
        running: deque[Future] = deque()
        common = version(), Sealed(self._checks), Sealed(function)
        done, threads = 0, self._threads()
        for arguments in calls:
            sealed = (each if isinstance(each, Future) else Sealed(each) for each in arguments)
            running.append(self._submit(run, *common, *sealed))
            while len(running) > _AHEAD * threads:
                yield self._result(running.popleft(), progress, stage, done, total)
                done, threads = done + 1, self._threads()
        while running:
            yield self._result(running.popleft(), progress, stage, done, total)
            done += 1

    def share(self, value: Any) -> Any:
        # As a task, which the scheduler can run again. Scattered data would die with its worker.
        return self._submit(held, Sealed(value))

    def sharing(self, make: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lru_cache(_SHARED)(lambda key: self.share(make(key)))

    def require(self, check: Callable[..., None], *arguments: Any) -> None:
        self._checks.append((check, arguments))
        try:
            with self._reaching():
                self._inspect()
        except EarmarkError:
            self._checks.pop()  # The caller may do without.
            raise

    def _inspect(self) -> None:
        answers = self._client.run(unfitness, version(), Sealed(self._checks), on_error="return")
        for worker, answer in answers.items():
            if answer and not isinstance(answer, OSError):  # One that has just died does not matter.
                reason = answer if isinstance(answer, str) else "It lacks this version of Earmark."
                raise EarmarkError(f"The worker at {worker} cannot be used. {reason}")

    def _submit(self, function: Callable[..., Sealed], *arguments: Any) -> Future:
        with self._reaching():
            return self._client.submit(
                function, *arguments, key=f"earmark-{uuid.uuid4()}", workers=self._hosts
            )

    def _threads(self) -> int:
        with self._reaching():
            return sum(count for worker, count in self._client.nthreads().items() if is_private(worker))

    def _result(self, future: Future, progress: Progress, stage: str, done: int, total: int | None) -> Any:
        staffed = time.monotonic()
        while True:
            progress.update(stage, done, total)
            with self._reaching():
                try:
                    result, error = future.result(1).value
                    break
                except TimeoutError:
                    staffed = time.monotonic() if self._threads() else staffed
            if time.monotonic() - staffed > RESTART_SECONDS:
                raise self._no_workers()
        if error:
            raise error
        return result

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise EarmarkError(
                "Worker after worker died on one task. They may be short of memory."
            ) from error
        except (OSError, CancelledError, CommClosedError, RuntimeError) as error:
            raise EarmarkError(f"The connection to the cluster at {self._address} was lost.") from error
        except ImportError as error:
            raise EarmarkError(f"The scheduler at {self._address} lacks this version of Earmark.") from error

    def _no_workers(self) -> EarmarkError:
        return EarmarkError(f"The cluster has no workers. Start one: earmark cluster worker {self._address}")


def check_private(addresses: Iterable[str]) -> None:
    for address in addresses:
        if not is_private(address):
            raise EarmarkError(
                f"Part of the cluster listens beyond this machine without TLS, at {address}."
                " Use TLS, or start it with `earmark cluster`."
            )
