"""Brings a workspace's tables up to this release's."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from engine.workspace import schema
from engine.workspace.records import WorkspaceError

SCRIPTS = Path(__file__).parent / "migrations"


def migration_due(connection: Connection) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return True
    stored = connection.scalar(text("SELECT version_num FROM alembic_version")) or "0"
    if not stored.isdecimal():
        raise WorkspaceError("This database belongs to another program. Name an empty one.")
    if int(stored) > schema.REVISION:
        raise WorkspaceError("This workspace was made by a newer Earmark. Upgrade Earmark to open it.")
    return int(stored) < schema.REVISION


def migrate(connection: Connection, revision: str = "head") -> None:
    """All or nothing, within the caller's transaction."""
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(settings, revision)


def start_again_at(connection: Connection, revision: int) -> None:
    """Replaces an empty workspace's tables by an older revision's, to take that revision's rows."""
    schema.metadata.drop_all(connection)
    connection.execute(text("DELETE FROM alembic_version"))
    migrate(connection, str(revision))
