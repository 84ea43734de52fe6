"""The client's side of a cluster."""

import logging
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import dask
from distributed import Client, Future, KilledWorker
from distributed.comm.core import CommClosedError, FatalCommClosedError

from engine.cluster import tasks
from engine.cluster.addresses import full_address, is_private, security_for
from engine.cluster.tasks import Sealed
from engine.cluster.workers import Result, Workers
from engine.errors import EarmarkError
from engine.progress import SILENT, Progress

ANSWER_SECONDS = JOIN_SECONDS = 10
RESTART_SECONDS = 60  # How long a run waits once its last worker is gone.
_AHEAD = 3  # Calls in flight for each of the cluster's threads.
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1 TB"}  # Recordings are meant to travel.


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


class Cluster(Workers):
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
            client.register_plugin(tasks.InMemoryOnly())

    def map(
        self,
        function: Callable[..., Result],
        calls: Iterable[tuple[Any, ...]],
        stage: str = "Working",
        total: int | None = None,
        progress: Progress = SILENT,
    ) -> Iterator[Result]:
        running: deque[Future] = deque()
        common = tasks.version(), Sealed(self._checks), Sealed(function)
        done, threads = 0, self._threads()
        for arguments in calls:
            sealed = (each if isinstance(each, Future) else Sealed(each) for each in arguments)
            running.append(self._submit(tasks.run, *common, *sealed))
            while len(running) > _AHEAD * threads:
                yield self._result(running.popleft(), progress, stage, done, total)
                done, threads = done + 1, self._threads()
        while running:
            yield self._result(running.popleft(), progress, stage, done, total)
            done += 1

    def share(self, value: Any) -> Any:
        # As a task, which the scheduler can run again. Scattered data would die with its worker.
        return self._submit(tasks.held, Sealed(value))

    def require(self, check: Callable[..., None], *arguments: Any) -> None:
        self._checks.append((check, arguments))
        with self._reaching():
            self._inspect()

    def _inspect(self) -> None:
        answers = self._client.run(tasks.unfitness, tasks.version(), Sealed(self._checks), on_error="return")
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
