"""`earmark cluster`"""

from typing import Annotated

import typer

from engine.commands.terminal import tell
from engine.jobs.workers import need_dask

ClusterOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Do the work on the Dask cluster with this scheduler."),
]


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Lend this machine to `--cluster`.", no_args_is_help=True)
    group.command()(scheduler)
    group.command()(worker)
    app.add_typer(group, name="cluster")


def scheduler(
    address: Annotated[
        str, typer.Argument(help="Where to listen. Other machines need tls://HOST:PORT.")
    ] = "tcp://127.0.0.1:8786",
) -> None:
    """Run the cluster's scheduler, until Ctrl+C."""
    need_dask()
    from engine.jobs.serving import serve_scheduler

    serve_scheduler(address, lambda at: tell(f"The scheduler is at {at}"))


def worker(
    address: Annotated[str, typer.Argument(help="The scheduler's address.")],
    tasks: Annotated[int, typer.Option(min=1, help="How many at once. One keeps about four cores busy.")] = 1,
) -> None:
    """Work for a scheduler, until Ctrl+C. Run `earmark setup` on this machine first."""
    need_dask()
    from engine.jobs.serving import serve_worker

    serve_worker(address, tasks, lambda _: tell(f"Working for {address}"))
