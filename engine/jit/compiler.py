"""numba's side of a kernel: compiling it, and keeping the machine code."""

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
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import caching, compiler, serialize
from numba.extending import intrinsic, is_jitted

from engine.paths import cache_folder

_source_files: dict[Callable[..., Any], set[str]] = {}  # Of each kernel and of all that it calls.


def dispatcher(function: Callable[..., Any], callees: list[Any], options: dict[str, Any]) -> Any:
    called = (_source_files[callee.py_func] for callee in callees if is_jitted(callee))
    _source_files[function] = {inspect.getfile(function)}.union(*called)
    made: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    made._cache = _CheckedCache(function)
    return made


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


class _CheckedCache(caching.NullCache):
    """numba's own cache runs whatever machine code a damaged file holds, and fails on a full disk.

    Here gzip's checksum guards each file, and one that cannot be read or written only costs time.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._sources = b"".join(Path(file).read_bytes() for file in sorted(_source_files[function]))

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
