"""People's logins, and the grants and triggers by which the server itself enforces the tables' rights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, text

from engine.errors import EarmarkError
from engine.workspace.failures import only_supervisors
from engine.workspace.records import NotFound
from engine.workspace.schema import ANYONE, NOBODY, metadata, rights_of

MAX_LOGIN_BYTES = 63
MIN_PASSWORD_LENGTH = 8

_VERBS = ("insert", "update", "delete")
_UNRESTRAINED = text(
    "SELECT rolcreaterole OR pg_has_role(pg_roles.oid, relowner, 'MEMBER') FROM pg_roles, pg_class "
    "WHERE rolname = :login AND pg_class.oid = 'earmark_people'::regclass"
)


@dataclass(frozen=True)
class Standing:
    """Who is connected, and what they may do.

    `login` is None where logins tell nobody apart: in a folder, or on a server with only its owner.
    """

    login: str | None = None
    owner: bool = True
    supervisor: bool = True
    guarded: bool = False


def standing(connection: Connection) -> Standing:
    login, owner, guarded = connection.exec_driver_sql(
        "SELECT session_user, coalesce((SELECT pg_has_role(relowner, 'USAGE') FROM pg_class "
        "WHERE oid = to_regclass('alembic_version')), true), to_regclass('earmark_people') IS NOT NULL"
    ).one()
    supervisor = owner or not guarded or connection.scalar(text("SELECT earmark_supervises()"))
    return Standing(login if guarded or not owner else None, owner, bool(supervisor), guarded)


def guard(connection: Connection) -> None:
    """As the owner, at set-up and after each migration."""
    database, schema = _names(connection)
    # A temporary table must never stand in for one of ours.
    _run(connection, f"SET LOCAL search_path = {schema}, pg_temp")
    _run(connection, f"REVOKE ALL ON DATABASE {database} FROM PUBLIC")
    _run(connection, f"REVOKE CREATE ON SCHEMA {schema} FROM PUBLIC")
    earlier = text(
        "SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) FROM pg_trigger "
        "WHERE starts_with(tgname, 'earmark_') AND pg_table_is_visible(tgrelid)"
    )
    _run(connection, *connection.scalars(earlier), Path(__file__).with_suffix(".sql").read_text("utf-8"))
    _run(connection, _holds(), *(sql for table in metadata.sorted_tables for sql in _triggers(table)))
    staff = text("SELECT login FROM earmark_people JOIN pg_roles ON rolname = login")
    for login in connection.scalars(staff).all():
        _grant(connection, login)


def logins(connection: Connection) -> list[tuple[str, bool]]:
    """Each login that was added, and whether it is a supervisor's."""
    rows = connection.execute(text("SELECT login, supervisor FROM earmark_people ORDER BY login"))
    return [(row.login, row.supervisor) for row in rows]


def has_login(connection: Connection, login: str) -> bool:
    """On the server, whether or not it was added to this office."""
    return connection.scalar(_UNRESTRAINED, {"login": login}) is not None


def add_login(connection: Connection, login: str, supervisor: bool, password: str | None) -> None:
    if not (0 < len(login.encode(errors="replace")) <= MAX_LOGIN_BYTES and login.isprintable()):
        raise EarmarkError(f"A login has 1 to {MAX_LOGIN_BYTES} printable characters.")
    unrestrained = connection.scalar(_UNRESTRAINED, {"login": login})
    if unrestrained:
        raise EarmarkError(f"{login} administers the server, so no role would bind. Use another login.")
    if unrestrained is None:
        _run(connection, f"CREATE ROLE {_quoted(login)} LOGIN")
    if password is not None:
        set_password(connection, login, password)
    listed = text(
        "INSERT INTO earmark_people VALUES (:login, :supervisor) "
        "ON CONFLICT (login) DO UPDATE SET supervisor = excluded.supervisor"
    )
    connection.execute(listed, {"login": login, "supervisor": supervisor})
    _grant(connection, login)


def remove_login(connection: Connection, login: str) -> None:
    unlisted = text("DELETE FROM earmark_people WHERE login = :login")
    if not connection.execute(unlisted, {"login": login}).rowcount:
        raise NotFound(f"{login} is not one of this office's people.")
    if has_login(connection, login):
        _revoke(connection, login)


def set_password(connection: Connection, login: str, password: str) -> None:
    """Hashed here, so that it cannot reach the server's own log."""
    if len(password) < MIN_PASSWORD_LENGTH:
        raise EarmarkError(f"A password needs {MIN_PASSWORD_LENGTH} characters at least.")
    driver: Any = connection.connection.driver_connection
    hashed = driver.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256").decode()
    _run(connection, f"ALTER ROLE {_quoted(login)} PASSWORD '{hashed}'")


def _grant(connection: Connection, login: str) -> None:
    _revoke(connection, login)
    (database, schema), role = _names(connection), _quoted(login)
    grants = [f"CONNECT ON DATABASE {database}", f"USAGE ON SCHEMA {schema}"]
    grants += [f"USAGE ON ALL SEQUENCES IN SCHEMA {schema}", "SELECT ON alembic_version, earmark_people"]
    for table in metadata.sorted_tables:
        verbs = [verb for verb in _VERBS if getattr(rights_of(table), verb) is not NOBODY]
        grants.append(f"{', '.join(['select', *verbs])} ON {_quoted(table.name)}")
    _run(connection, *(f"GRANT {each} TO {role}" for each in grants))


def _revoke(connection: Connection, login: str) -> None:
    database, schema = _names(connection)
    tables = ", ".join(map(_quoted, [*metadata.tables, "alembic_version", "earmark_people"]))
    held = (tables, f"ALL SEQUENCES IN SCHEMA {schema}", f"SCHEMA {schema}", f"DATABASE {database}")
    _run(connection, *(f"REVOKE ALL ON {each} FROM {_quoted(login)}" for each in held))


def _run(connection: Connection, *statements: str) -> None:
    connection.exec_driver_sql(";\n".join(statements), execution_options={"no_parameters": True})


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _names(connection: Connection) -> Any:
    return map(_quoted, connection.exec_driver_sql("SELECT current_database(), current_schema()").one())


def _holds() -> str:
    """Whether a blob belongs to a row that not everyone may delete."""
    holders = " OR ".join(
        f"EXISTS (SELECT FROM {_quoted(table.name)} WHERE {_quoted(key.parent.name)} = $1)"
        for table in metadata.sorted_tables
        for key in table.foreign_keys
        if key.column.table.name == "blobs" and table.name != "blob_parts"
        if rights_of(table).delete != ANYONE
    )
    return (
        "CREATE OR REPLACE FUNCTION earmark_holds(integer) RETURNS boolean LANGUAGE sql "
        f"SET search_path FROM CURRENT AS $$ SELECT {holders} $$"
    )


def _triggers(table: Table) -> list[str]:
    rights, statements = rights_of(table), []
    refusal = only_supervisors(rights.what).replace("'", "''")
    for verb in _VERBS:
        rule, steps = getattr(rights, verb), []
        if rights.signed and verb != "delete":
            column = _quoted(rights.signed)
            steps.append(f"NEW.{column} := {'session_user' if verb == 'insert' else f'OLD.{column}'};")
        if rule not in (ANYONE, NOBODY):
            # Nested, because a rule can have effects.
            check = f"IF ({rule}) IS NOT TRUE THEN PERFORM earmark_refuse('{refusal}'); END IF;"
            steps.append(f"IF NOT earmark_supervises() THEN {check} END IF;")
        if steps:
            name = _quoted(f"earmark_{verb}_{table.name}")
            body = f"BEGIN {' '.join(steps)} RETURN {'OLD' if verb == 'delete' else 'NEW'}; END"
            statements += [
                f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
                f"SET search_path FROM CURRENT AS $$ {body} $$",
                f"CREATE TRIGGER {name} BEFORE {verb} ON {_quoted(table.name)} "
                f"FOR EACH ROW WHEN (NOT earmark_owns()) EXECUTE FUNCTION {name}()",
            ]
    return statements
