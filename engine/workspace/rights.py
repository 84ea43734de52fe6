"""How a table says who may write it. A server that has been set up enforces this; see `guards`."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Table

ANYONE = "true"
SUPERVISORS = "false"
NOBODY = None  # Not even a supervisor.


@dataclass(frozen=True)
class Rights:
    """Each rule is one of the above, or SQL about OLD and NEW that a transcriptionist's change must meet."""

    insert: str | None = ANYONE
    update: str | None = ANYONE
    delete: str | None = ANYONE
    signed: str | None = None  # A column that the server sets to the login, and that cannot be changed.
    what: str = "change this"  # Ends the sentence "Only a supervisor can".


def rights(**rules: Any) -> dict[str, Rights]:
    """For a table's `info`."""
    return {"rights": Rights(**rules)}


def supervised(what: str) -> dict[str, Rights]:
    return rights(insert=SUPERVISORS, update=SUPERVISORS, delete=SUPERVISORS, what=what)


def rights_of(table: Table) -> Rights:
    return table.info.get("rights", Rights())
