"""This machine's cores as `Workers`, for work that releases the GIL and has no threads of its own."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from engine.jobs.workers import LocalWorkers, Result
from engine.progress import SILENT, Progress

THREADS = min(os.cpu_count() or 1, 8)
_AHEAD = 4  # Calls in flight for each thread.


class Threads(LocalWorkers):
    """Runs calls side by side in this process. Like a cluster, it reports how many are done."""

    def map(
        self,
        function: Callable[..., Result],
        calls: Iterable[tuple[Any, ...]],
        stage: str = "Working",
        total: int | None = None,
        progress: Progress = SILENT,
    ) -> Iterator[Result]:
        pool = ThreadPoolExecutor(THREADS)
        waiting = (pool.submit(function, *arguments, progress=SILENT) for arguments in calls)
        try:
            done, running = 0, deque(islice(waiting, _AHEAD * THREADS))
            while running:
                progress.update(stage, done, total)
                yield running.popleft().result()
                running.extend(islice(waiting, 1))
                done += 1
        finally:
            pool.shutdown(cancel_futures=True)
