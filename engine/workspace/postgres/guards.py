"""Turns the tables' rights into grants and triggers, so that the server itself enforces them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, text

from engine.workspace.failures import only_supervisors
from engine.workspace.schema import ANYONE, NOBODY, metadata, rights_of

_VERBS = ("insert", "update", "delete")


@dataclass(frozen=True)
class Standing:
    """`login` is None where logins tell nobody apart: in a folder, or on a server with only its owner."""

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
    run(connection, f"SET LOCAL search_path = {schema}, pg_temp")
    run(connection, f"REVOKE ALL ON DATABASE {database} FROM PUBLIC")
    run(connection, f"REVOKE CREATE ON SCHEMA {schema} FROM PUBLIC")
    earlier = text(
        "SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) FROM pg_trigger "
        "WHERE starts_with(tgname, 'earmark_') AND pg_table_is_visible(tgrelid)"
    )
    run(connection, *connection.scalars(earlier), Path(__file__).with_suffix(".sql").read_text("utf-8"))
    run(connection, _holds(), *(sql for table in metadata.sorted_tables for sql in _triggers(table)))
    staff = text("SELECT login FROM earmark_people JOIN pg_roles ON rolname = login")
    for login in connection.scalars(staff).all():
        grant(connection, login)


def grant(connection: Connection, login: str) -> None:
    revoke(connection, login)
    (database, schema), role = _names(connection), quoted(login)
    grants = [f"CONNECT ON DATABASE {database}", f"USAGE ON SCHEMA {schema}"]
    grants += [f"USAGE ON ALL SEQUENCES IN SCHEMA {schema}", "SELECT ON alembic_version, earmark_people"]
    for table in metadata.sorted_tables:
        verbs = [verb for verb in _VERBS if getattr(rights_of(table), verb) is not NOBODY]
        grants.append(f"{', '.join(['select', *verbs])} ON {quoted(table.name)}")
    run(connection, *(f"GRANT {each} TO {role}" for each in grants))


def revoke(connection: Connection, login: str) -> None:
    database, schema = _names(connection)
    tables = ", ".join(map(quoted, [*metadata.tables, "alembic_version", "earmark_people"]))
    held = (tables, f"ALL SEQUENCES IN SCHEMA {schema}", f"SCHEMA {schema}", f"DATABASE {database}")
    run(connection, *(f"REVOKE ALL ON {each} FROM {quoted(login)}" for each in held))


def run(connection: Connection, *statements: str) -> None:
    connection.exec_driver_sql(";\n".join(statements), execution_options={"no_parameters": True})


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _names(connection: Connection) -> Any:
    return map(quoted, connection.exec_driver_sql("SELECT current_database(), current_schema()").one())


def _holds() -> str:
    """Whether a blob belongs to a row that not everyone may delete."""
    holders = " OR ".join(
        f"EXISTS (SELECT FROM {quoted(table.name)} WHERE {quoted(key.parent.name)} = $1)"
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
            column = quoted(rights.signed)
            steps.append(f"NEW.{column} := {'session_user' if verb == 'insert' else f'OLD.{column}'};")
        if rule not in (ANYONE, NOBODY):
            # Nested, because a rule can have effects.
            check = f"IF ({rule}) IS NOT TRUE THEN PERFORM earmark_refuse('{refusal}'); END IF;"
            steps.append(f"IF NOT earmark_supervises() THEN {check} END IF;")
        if steps:
            name = quoted(f"earmark_{verb}_{table.name}")
            body = f"BEGIN {' '.join(steps)} RETURN {'OLD' if verb == 'delete' else 'NEW'}; END"
            statements += [
                f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
                f"SET search_path FROM CURRENT AS $$ {body} $$",
                f"CREATE TRIGGER {name} BEFORE {verb} ON {quoted(table.name)} "
                f"FOR EACH ROW WHEN (NOT earmark_owns()) EXECUTE FUNCTION {name}()",
            ]
    return statements
