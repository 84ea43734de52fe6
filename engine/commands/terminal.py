"""What the commands share: options, messages and progress on standard error."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

import typer

from engine.errors import EarmarkError, lacks_memory, too_little_memory
from engine.progress import Progress

WorkspaceOption = Annotated[
    str | None,
    typer.Option("--workspace", help="Workspace folder or database URL. Also EARMARK_WORKSPACE."),
]
PasswordOption = Annotated[
    str | None, typer.Option(envvar="EARMARK_PASSWORD", help="For encrypted DS2. Asked for if left out.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def complain(error: Exception) -> None:
    if not isinstance(error, EarmarkError) and lacks_memory(error):
        error = too_little_memory("do that")
    if isinstance(error, OSError) and error.filename:
        tell(f"earmark: {error.filename}: {error.strerror}")
    else:
        tell(f"earmark: {error}")


def refuse_to_replace(files: Iterable[Path] | None, overwrite: bool) -> None:
    for file in () if overwrite or not files else files:
        if file.is_file() and file.stat().st_size:
            raise EarmarkError(f"{file} exists. Write elsewhere, or replace it with --overwrite.")


def ask_password(path: Path, error: Exception) -> str | None:
    if not sys.stdin.isatty():
        return None
    tell(str(error))
    prompt = f"Password for {path.name} (Enter skips it)"
    return str(typer.prompt(prompt, "", hide_input=True, show_default=False, err=True))


def read_password(prompt: str, twice: bool = False) -> str:
    """Never an option, since other users can see a command's arguments."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    if not (line := sys.stdin.readline().rstrip("\r\n")):
        raise EarmarkError(f"{prompt}: none was given on standard input.")
    return line


class ProgressBar(Progress):
    """A bar on a terminal; elsewhere, one line for each stage. Use it in a `with` block."""

    def __init__(self, subject: str = "") -> None:
        self._subject = subject
        self._stage = ""
        self._bar: Any = None
        self._task: Any = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich import console, progress

            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                *progress.Progress.get_default_columns()[1:],
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, stage: str, done: float = 0, total: float | None = None) -> None:
        stage = f"{self._subject}: {stage}" if self._subject else stage
        if not self._bar:
            if stage != self._stage:
                tell(stage)
        else:
            if stage != self._stage:
                if self._task is not None:
                    self._bar.remove_task(self._task)
                self._task = self._bar.add_task(stage, total=total)
            self._bar.update(self._task, completed=done, total=total)
        self._stage = stage
