"""numba's side of a kernel: compiling it, and keeping the machine code.

numba has no public way to replace its cache or to stop counting references. Each use of its internals is
guarded: a numba without them compiles the same kernels, only on every start and to slower code.
"""

import gzip
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, is_jitted

from engine.files import write_private
from engine.paths import cache_folder

_source_files: dict[Callable[..., Any], set[str]] = {}  # Of each kernel and of all that it calls.


def dispatcher(
    function: Callable[..., Any], callees: list[Any], allocates: bool, options: dict[str, Any]
) -> Any:
    called = (_source_files[callee.py_func] for callee in callees if is_jitted(callee))
    _source_files[function] = {inspect.getfile(function)}.union(*called)
    if not allocates and _can_stop_counting():
        options = options | {"_nrt": False}
    made: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(AttributeError):
        made._cache = _CheckedCache(function, made._cache)
    return made


def _can_stop_counting() -> bool:
    try:
        return hasattr(numba.core.cpu.CPUTargetOptions, "_nrt")
    except AttributeError:
        return False


def _prefetch(_: Any, table: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cells = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        address = builder.bitcast(builder.gep(cells, [arguments[1]]), pointer)
        for_reading, keep_near, is_data = flag(0), flag(3), flag(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(function, [address, for_reading, keep_near, is_data])

    return types.void(table, types.int64), generate


prefetch: Any = intrinsic(_prefetch)


class _CheckedCache:
    """A kernel's machine code on disk, keyed by its source and that of all that it calls.

    numba's own cache misses a change to a callee in another file, runs whatever a damaged file holds, and
    fails on a full disk. Here gzip's checksum guards each file, and any failure only costs time.
    """

    def __init__(self, function: Callable[..., Any], no_cache: Any) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._sources = b"".join(Path(file).read_bytes() for file in sorted(_source_files[function]))
        self._no_cache = no_cache

    def __getattr__(self, name: str) -> Any:
        """Whatever else numba asks of a cache is answered as if there were none."""
        return getattr(self._no_cache, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            # Only what machine code links to. numba's `refresh` loads the whole compiler, and SciPy too.
            import_module("numba.cpython.hashing")
            numba.core.runtime.rtsys.initialize(context)
            parts = pickle.loads(gzip.decompress(self._file(signature, context).read_bytes()))
            return numba.core.compiler.CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            if not compiled.library.has_dynamic_globals:  # Addresses that are this process's alone.
                pickled = numba.core.serialize.dumps(compiled._reduce())
                write_private(self._file(signature, compiled.target_context), gzip.compress(pickled, 1))

    def _file(self, signature: Any, context: Any) -> Path:
        made_for = repr((signature, context.codegen().magic_tuple(), numba.__version__, sys.version))
        digest = hashlib.sha256(made_for.encode() + self._sources).hexdigest()[:20]
        return cache_folder() / "compiled" / f"{self._name}-{digest}.gz"
