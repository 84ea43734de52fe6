"""The patients that a workspace's jobs name."""

from sqlalchemy import select

from engine.workspace.schema import dictations
from engine.workspace.store import Workspace


def patient_fields(workspace: Workspace) -> list[str]:
    query = select(dictations.c.patient).where(dictations.c.patient != "").distinct()
    with workspace.database.reading() as connection:
        return list(connection.scalars(query))
