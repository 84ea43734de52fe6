"""Every table, whichever module declares it."""

from engine.workspace import profile_schema, team_schema
from engine.workspace.schema import metadata

__all__ = ["metadata", "profile_schema", "team_schema"]
