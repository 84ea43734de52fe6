"""A scheduler and a worker with safe settings: no web pages, nothing on disk, TLS beyond this machine."""

import asyncio
from collections.abc import Callable
from typing import Any

import dask
from distributed import Nanny, Scheduler

from engine.errors import EarmarkError
from engine.jobs.cluster import full_address, security_for

_SETTINGS = {
    # Dask always opens an HTTP port, so it gets one on loopback that serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-ttl": "1 minute",
    # Dask would hold each library to one thread, but a task here uses the whole machine.
    "distributed.nanny.pre-spawn-environ": {"MALLOC_TRIM_THRESHOLD_": 65536},
}
_NO_PAGES: dict[str, Any] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


def serve_scheduler(address: str, started: Callable[[str], None]) -> None:
    address = full_address(address)
    security = security_for(address, "scheduler")
    _serve(lambda: Scheduler(host=address, security=security, **_NO_PAGES), started)


def serve_worker(scheduler: str, tasks: int, started: Callable[[str], None]) -> None:
    """Its process is started again whenever it dies."""
    scheduler = full_address(scheduler)
    security = security_for(scheduler, "worker")
    options: dict[str, Any] = {"nthreads": tasks, "memory_limit": 0, "death_timeout": 60, **_NO_PAGES}
    _serve(lambda: Nanny(scheduler, security=security, **options), started)


def _serve(make: Callable[[], Scheduler | Nanny], started: Callable[[str], None]) -> None:
    async def serve() -> None:
        async with make() as server:
            started(server.address)
            await server.finished()

    with dask.config.set(_SETTINGS):
        try:
            asyncio.run(serve())
        except (RuntimeError, TimeoutError) as error:
            raise EarmarkError(f"Cannot start: {error.__cause__ or error}") from error
