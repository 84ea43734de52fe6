"""What the database's errors mean to a user."""

from engine.workspace.records import WorkspaceError


class Offline(WorkspaceError):
    """The server cannot be reached. A commit that was under way may or may not have arrived."""


class Refused(WorkspaceError):
    """This person may not do that."""


class SignInNeeded(WorkspaceError):
    """The server wants a password, or another one."""
