"""Puts the commands together and turns failures into one line."""

import atexit
import gc
import glob
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from engine import commands
from engine.commands.terminal import WorkspaceOption, complain
from engine.errors import EarmarkError

OpenWindow = Callable[[str | None, Path | None], int]


def build(open_window: OpenWindow) -> typer.Typer:
    # Typer's own tracebacks print local variables, which hold patient text.
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback(invoke_without_command=True)
    def window(
        context: typer.Context,
        workspace: WorkspaceOption = None,
        recording: Annotated[Path | None, typer.Option("--open", help="Open this recording.")] = None,
    ) -> None:
        """Draft, correct and score medical dictations. With no command, opens the window."""
        if workspace:
            os.environ["EARMARK_WORKSPACE"] = workspace
        if context.invoked_subcommand is None:
            raise typer.Exit(open_window(workspace, recording))
        # Commands make many small objects and few cycles. Collecting would take a fifth of their time.
        gc.set_threshold(1_000_000)

    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        if hasattr(module, "register"):
            module.register(app)
    return app


def expanded(argument: str) -> list[str]:
    """What Windows' shells leave undone. Typer would also read [1], $a and %a%, which file names hold."""
    if argument.startswith(("~/", "~\\")):
        argument = str(Path.home() / argument[2:])
    if "*" in argument or "?" in argument:
        return sorted(glob.glob(argument.replace("[", "[[]"), recursive=True)) or [argument]  # noqa: PTH207
    return [argument]


def run(open_window: OpenWindow) -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    atexit.register(gc.freeze)  # Or Python walks every module once more, only to free it.
    try:
        arguments = sys.argv[1:]
        if sys.platform == "win32":
            arguments = [each for argument in arguments for each in expanded(argument)]
        build(open_window)(arguments, prog_name="earmark")
    except (EarmarkError, OSError, MemoryError) as error:
        complain(error)
        sys.exit(1)
    except ImportError as error:
        if "DLL load failed" not in str(error):
            raise
        sys.exit(f"earmark: {error} Install Microsoft's Visual C++ Redistributable (x64), and try again.")
