"""The one way to run work, wherever it runs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from engine.errors import EarmarkError
from engine.extras import CLUSTER
from engine.progress import SILENT, Progress

Result = TypeVar("Result")


class Workers(Protocol):
    """This process or a cluster. It calls module-level functions as `function(*arguments, progress=...)`.

    On a cluster they may run twice and have no workspace, so they return their result and store nothing.
    """

    remote: bool

    def map(
        self,
        function: Callable[..., Result],
        calls: Iterable[tuple[Any, ...]],
        stage: str = ...,
        total: int | None = ...,
        progress: Progress = ...,
    ) -> Iterator[Result]:
        """One result for each tuple of arguments, in order. `calls` is read only a little ahead.

        Here, the function reports to `progress` itself. A cluster counts the finished calls under `stage`.
        """

    def share(self, value: Any) -> Any:
        """Stands for `value` as an argument of many calls. It travels once, and lasts while it is held."""

    def sharing(self, make: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """`share(make(key))` as a function. A cluster holds on to the values of the latest keys."""

    def require(self, check: Callable[..., None], *arguments: Any) -> None:
        """`check` raises an `EarmarkError` on a machine of the cluster that cannot do the coming work."""


class LocalWorkers:
    """`Workers` that make each call on the caller's thread, when its result is asked for."""

    remote = False

    def map(
        self,
        function: Callable[..., Result],
        calls: Iterable[tuple[Any, ...]],
        stage: str = "Working",
        total: int | None = None,
        progress: Progress = SILENT,
    ) -> Iterator[Result]:
        return (function(*arguments, progress=progress) for arguments in calls)

    def share(self, value: Any) -> Any:
        return value

    def sharing(self, make: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return make

    def require(self, check: Callable[..., None], *arguments: Any) -> None:
        """This machine installs what it lacks as it goes."""


HERE: Workers = LocalWorkers()


@contextmanager
def workers_at(address: str | None) -> Iterator[Workers]:
    if address is None:
        yield HERE
        return
    need_dask()
    from engine.jobs.cluster import connected

    with connected(address) as workers:
        yield workers


def need_dask() -> None:
    try:
        import distributed  # noqa: F401
    except ImportError as error:
        raise EarmarkError(CLUSTER.advice("Working on more machines")) from error
