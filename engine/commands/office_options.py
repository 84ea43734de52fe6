"""What the commands about the day's work share."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import EarmarkError

if TYPE_CHECKING:
    from engine.workspace.store import Workspace

DAY = ["%Y-%m-%d"]
SinceOption = Annotated[datetime | None, typer.Option(formats=DAY, help="From this day on.")]
UntilOption = Annotated[datetime | None, typer.Option(formats=DAY, help="Up to and including this day.")]
DoctorFilter = Annotated[str | None, typer.Option("--doctor", help="Only this doctor's.")]
JobsArgument = Annotated[
    list[str] | None, typer.Argument(metavar="[JOB]...", help="Job numbers or recording names.")
]


def day_of(moment: datetime | None) -> date | None:
    return moment.date() if moment else None


def known_doctor(workspace: "Workspace", name: str | None) -> str | None:
    """The stored spelling of the name."""
    stored = None if name is None else workspace.doctors.find(name)
    if name is not None and not stored:
        known = ", ".join(workspace.doctors.names()) or "none yet"
        raise EarmarkError(f"There is no doctor named {name} in this workspace. Its doctors: {known}.")
    return stored


def job_ids(workspace: "Workspace", jobs: Sequence[str]) -> list[int]:
    """Recordings can have numbers for names, so a job that could be two is refused."""
    names, ids = workspace.worklist.names(), []
    for job in jobs:
        found = [number for number, name in names if job in (str(number), f"#{number}", name)]
        if not found:
            raise EarmarkError(
                f"There is no job {job} in this workspace. `earmark worklist --all` lists them."
            )
        if len(found) > 1:
            raise EarmarkError(f"{job} could be any of several jobs. Write '#{found[0]}' or '#{found[1]}'.")
        ids += found
    return ids


def print_table(table: Sequence[Sequence[object]], as_csv: bool = False) -> None:
    from engine.office.export.tables import csv_text

    if as_csv:
        print(csv_text(table), end="")
        return
    rows = [["" if cell is None else _printable(str(cell)) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)
