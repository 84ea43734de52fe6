"""Compiles hot loops with numba, cached on disk and free of the GIL."""

import gzip
import hashlib
import inspect
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize

from engine.paths import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*calls: Any, **options: Any) -> Callable[[Function], Function]:
    """Decorator. `calls` names the kernels of other files that this one calls, whose source counts too."""

    def compiled(function: Function) -> Function:
        dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
        dispatcher._cache = _CheckedCache(function, calls)
        return cast(Function, dispatcher)

    return compiled


class _CheckedCache(caching.NullCache):
    """numba's own cache runs whatever machine code a damaged file holds, and fails on a full disk.

    Here gzip's checksum guards each file, and one that cannot be read or written only costs time.
    """

    def __init__(self, function: Callable[..., Any], calls: tuple[Any, ...]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        files = (Path(inspect.getfile(inspect.unwrap(each))) for each in (function, *calls))
        self._sources = b"".join(file.read_bytes() for file in files)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            parts = pickle.loads(gzip.decompress(self._file(sig, target_context).read_bytes()))
        except (OSError, EOFError, zlib.error):
            return None
        return compiler.CompileResult._rebuild(target_context, *parts)

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # It holds addresses that are this process's alone.
            return
        file = self._file(sig, cres.target_context)
        unfinished = file.with_name(uuid.uuid4().hex)
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                unfinished.write_bytes(gzip.compress(serialize.dumps(cres._reduce()), 1))
                unfinished.replace(file)
            finally:
                unfinished.unlink(missing_ok=True)

    def _file(self, signature: Any, context: Any) -> Path:
        made_for = repr((signature, context.codegen().magic_tuple(), numba.__version__, sys.version))
        digest = hashlib.sha256(made_for.encode() + self._sources).hexdigest()[:20]
        return cache_folder() / "compiled" / f"{self._name}-{digest}.gz"
