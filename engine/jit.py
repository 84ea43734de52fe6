"""Compiles hot loops with numba, cached on disk and free of the GIL."""

import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from engine.paths import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*calls: Any, **options: Any) -> Callable[[Function], Function]:
    """Decorator. `calls` names the kernels of other files that this one calls.

    numba notices a change in the kernel's own file only, so the others' source picks the cache folder.
    """
    sources = b"".join(Path(inspect.getfile(inspect.unwrap(called))).read_bytes() for called in calls)

    def compiled(function: Function) -> Function:
        config: Any = numba.config
        config.CACHE_DIR = str(cache_folder() / "compiled" / hashlib.sha256(sources).hexdigest()[:12])
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))

    return compiled
