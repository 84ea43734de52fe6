"""Kernels: hot loops that numba compiles, cached on disk and free of the GIL.

numba takes longer to load than the rest of Earmark, so it is imported when the first kernel is called.
"""

import threading
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_binding = threading.RLock()


class _Kernel:
    """A function that is handed to numba when it is first called."""

    def __init__(self, function: Callable[..., Any], allocates: bool, options: dict[str, Any]) -> None:
        self.function, self._allocates, self._options = function, allocates, options
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return (self._dispatcher or self.dispatcher())(*arguments)

    def dispatcher(self) -> Any:
        from engine.jit import compiler

        with _binding:
            if self._dispatcher is None:
                # numba looks a callee up among the globals, and knows only its own kind.
                namespace = self.function.__globals__
                for name in _names_in(self.function.__code__):
                    if isinstance(callee := namespace.get(name), _Kernel):
                        namespace[name] = callee.dispatcher()
                    elif callee is prefetch:
                        namespace[name] = compiler.prefetch
                callees = [namespace.get(name) for name in _names_in(self.function.__code__)]
                self._dispatcher = compiler.dispatcher(self.function, callees, self._allocates, self._options)
        return self._dispatcher


def kernel(*, allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Decorator. A kernel calls others by their bare names, and takes no keyword arguments.

    `@kernel(allocates=False)` promises that it makes no array, which spares it counting references to those
    that it is given. Other options are those of `numba.njit`.
    """

    def deferred(function: Function) -> Function:
        return cast(Function, _Kernel(function, allocates, options))

    return deferred


def prefetch(table: Any, place: int) -> None:
    """In a kernel, asks the processor for a cell ahead of its use. No address is a fault."""


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
