"""What the database's errors mean to a user."""

import errno
import re
import sqlite3

from engine.workspace.records import WorkspaceError

REFUSAL_STATE = "EM001"  # Raised by the server's guards, with a message for the user.

_FULL = "its disk is full. What was saved is safe; free some space and try again"
_READ_ONLY = "it is read-only. What was saved is safe; allow writing to it and try again"
_BUSY = "someone else has kept it locked for too long. Try again"
_DAMAGED = "its database is damaged. Keep it as it is, and restore a backup into a new workspace"
_NO_ACCESS = "this login has no right to do that. Ask whoever set up the server"

_CAUSES: dict[object, str] = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: "its disk is full or failing. What was saved is safe; check the disk and try again",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: "its folder is read-only or missing. Check it and its permissions",
    sqlite3.SQLITE_BUSY: _BUSY,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    "53100": _FULL,
    "25006": _READ_ONLY,
    "55P03": _BUSY,
    "40P01": _BUSY,
    "XX001": _DAMAGED,
    "XX002": _DAMAGED,
}
_FILE_CAUSES = {errno.ENOSPC: _FULL, errno.EDQUOT: _FULL, errno.EROFS: _READ_ONLY}

# A failure to connect has no code, only text.
_NOT_VERIFIED = re.compile(r"certificate|does not support SSL")
_TURNED_AWAY = re.compile(r"FATAL: +(?!the database system|terminating)(.*)")


class Offline(WorkspaceError):
    """The server cannot be reached. A commit that was under way may or may not have arrived."""


class Refused(WorkspaceError):
    """This person may not do that."""


class NoWorkspace(WorkspaceError):
    """The folder or database that was named holds no workspace."""


class Moved(WorkspaceError):
    """The workspace has gone elsewhere, and this old copy is read-only."""


class SignInNeeded(WorkspaceError):
    """The server wants a password, or another one."""


class PasswordMissing(SignInNeeded):
    """None has been given on this PC."""


def only_supervisors(what: str) -> str:
    return f"Only a supervisor can {what}."


def no_workspace(label: str) -> NoWorkspace:
    return NoWorkspace(
        f"There is no workspace in {label}. Check the name, and that its drive is connected. "
        "To start a new one there, name it to `earmark workspace use`."
    )


def not_local(label: str, place: str, has_data: bool) -> WorkspaceError:
    remedy = "Name a folder on this PC's own disk, or a server"
    if has_data:
        remedy = (
            "Close Earmark on every PC, and take it to this PC's own disk or to a server with "
            f'`earmark workspace move DESTINATION --workspace "{label}"`. `earmark backup` works too'
        )
    return WorkspaceError(_sentence(label, f"it is {place}, where its database can be corrupted. {remedy}"))


def moved(label: str, destination: str) -> Moved:
    return Moved(
        f"The workspace {label} was moved to {destination}, and is read-only. "
        "Switch to that one under File, Workspace, or with `earmark workspace use`. "
        "`earmark workspace reopen` allows work in this old copy again."
    )


def busy(label: str) -> WorkspaceError:
    return WorkspaceError(_sentence(label, _BUSY))


def file_failure(error: OSError, label: str) -> WorkspaceError:
    cause = _FILE_CAUSES.get(error.errno or 0) or f"{error.strerror}: {error.filename or 'its folder'}"
    if isinstance(error, PermissionError):
        cause = f"{error.filename} is read-only or someone else's. Check the permissions"
    return WorkspaceError(_sentence(label, cause))


def database_failure(error: BaseException, label: str) -> WorkspaceError:
    first_line = str(error).partition("\n")[0]  # Further lines can quote the data.
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return WorkspaceError(_sentence(label, _CAUSES.get(code, first_line)))
    state = getattr(error, "sqlstate", None) or ""
    if state == REFUSAL_STATE:
        return Refused(first_line)
    if state == "42501":
        return Refused(_sentence(label, _NO_ACCESS))
    if state.startswith(("08", "57P", "25P03")) or (not state and type(error).__name__ != "DataError"):
        return _connection_failure(str(error), label)
    return WorkspaceError(_sentence(label, _CAUSES.get(state, first_line)))


def _connection_failure(text: str, label: str) -> WorkspaceError:
    if turned_away := _TURNED_AWAY.search(text):
        return WorkspaceError(_sentence(label, f"the server says: {turned_away[1]}"))
    if line := next(filter(_NOT_VERIFIED.search, text.splitlines()), ""):
        cause = (
            f"the server's identity cannot be verified ({line.rpartition('failed: ')[2]}). "
            "It needs TLS, and this PC the certificate of the authority that signed for it (sslrootcert)"
        )
        return WorkspaceError(_sentence(label, cause))
    return Offline(_sentence(label, "its server cannot be reached"))


def _sentence(label: str, cause: str) -> str:
    return f"Cannot use the workspace {label}: {cause.rstrip('.')}."
