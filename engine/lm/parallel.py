"""What the kernels share: a cast, and spreading them over the processor's cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar, cast

import numpy as np

from engine.jobs.threads import THREADS

# numba makes a float of a signed and an unsigned integer together, and `int` keeps a cell unsigned.
signed = cast(Callable[[Any], int], np.int64)

Result = TypeVar("Result")

_WORTH_A_THREAD = 50_000


def each(function: Callable[..., Result], calls: Iterable[tuple[Any, ...]]) -> list[Result]:
    calls = list(calls)
    if len(calls) == 1:
        return [function(*calls[0])]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda arguments: function(*arguments), calls))


def spans(size: int, per_thread: int = 1) -> list[tuple[int, int]]:
    parts = max(1, min(THREADS * per_thread, size // _WORTH_A_THREAD))
    return list(pairwise(size * part // parts for part in range(parts + 1)))


def over_groups(function: Callable[..., Result], starts: np.ndarray, *arguments: Any) -> list[Result]:
    """Calls `function(first, stop, starts, *arguments)` on runs of groups with equally many members."""
    firsts = np.array([first for first, _ in spans(int(starts[-1]), 2)], starts.dtype)
    cuts = [*np.searchsorted(starts, firsts).tolist(), len(starts) - 1]
    return each(function, [(first, stop, starts, *arguments) for first, stop in pairwise(cuts)])


def gather(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`values[places]`, without numpy's 64-bit copy of all the places."""
    found = np.empty(len(places), values.dtype)

    def fill(first: int, stop: int) -> None:
        for at in range(first, stop, 1 << 16):
            block = slice(at, min(at + (1 << 16), stop))
            values.take(places[block], out=found[block], mode="clip")

    each(fill, spans(len(places)))
    return found
