"""Setting up a route: what can be wrong with one, and how it is shown."""

import re
import socket
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from engine.errors import EarmarkError
from engine.hl7.mllp import Endpoint
from engine.office.delivery.folders import NAME_FIELDS, PATTERN_MARKS
from engine.office.export.formats import Format
from engine.text.placeholders import PLACEHOLDER, check_placeholders
from engine.workspace.routes import Route
from engine.workspace.store import Workspace

FORMS = Format.PDF, Format.DOCX, Format.TEXT, Format.HL7, Format.TRUTH
MAX_FIELD_LENGTH = 1000


def save_route(workspace: Workspace, route: Route) -> None:
    """Nothing is connected to, and nothing written, until there is something to deliver."""
    was = next((each for each in workspace.routes.all() if each.id == route.id), Route(""))
    if bool(route.folder) == bool(route.host):
        raise EarmarkError("A route goes either to a folder or to an MLLP address.")
    if route.form not in FORMS:
        raise EarmarkError(f"A route's format is one of {', '.join(FORMS)}.")
    if route.host and route.form != Format.HL7:
        raise EarmarkError("MLLP carries HL7 only. Other formats need a folder.")
    if max(len(str(each)) for each in astuple(route)) > MAX_FIELD_LENGTH:
        raise EarmarkError(f"A route's fields can have {MAX_FIELD_LENGTH:,} characters each at most.")
    check_placeholders(route.pattern, NAME_FIELDS, "file name")
    if PATTERN_MARKS.search(PLACEHOLDER.sub("", route.pattern)):
        raise EarmarkError('A file name cannot hold any of < > : " / \\ | ? *, nor a brace without its pair.')
    if sends_here(route):  # Another PC's paths cannot be checked, and stand as they are typed.
        files = ("folder", "authority", "certificate", "private_key")
        changed = {name: path for name in files if (path := getattr(route, name)) != getattr(was, name)}
        route = replace(route, **{name: _absolute(path) for name, path in changed.items()})
        if changed.get("folder") and not Path(route.folder).is_dir():
            raise EarmarkError(f"The folder {route.folder} does not exist.")
        if route.host and changed:
            endpoint_of(route).tls()
    workspace.routes.put(route)


def sends_here(route: Route) -> bool:
    return route.pc.partition(".")[0].casefold() in ("", this_pc().casefold())


def this_pc() -> str:
    return socket.gethostname().partition(".")[0]


def endpoint_of(route: Route) -> Endpoint:
    return Endpoint(route.host, route.port, route.authority, route.certificate, route.private_key)


def read_address(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:mllps?://)?(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})", text.strip(), re.I)
    if not (found and 0 < int(found[3]) < 1 << 16):
        raise EarmarkError("An MLLP address is a host and a port, such as records.example:2575.")
    return found[1] or found[2], int(found[3])


def routes_table(routes: list[Route]) -> list[tuple[str, ...]]:
    table: list[tuple[str, ...]] = [("Route", "Doctor", "Work type", "Format", "State", "Goes to")]
    for route in routes:
        endpoint = endpoint_of(route)
        place = route.folder or f"{endpoint} (MLLP{' in TLS' * endpoint.needs_tls})"
        place += f", from {route.pc}" * bool(route.pc)
        state = "Paused" if route.paused else "On"
        table.append((route.name, route.doctor or "All", route.work_type or "All", route.form, state, place))
    return table


def _absolute(path: str) -> Any:
    return path and str(Path(path).expanduser().absolute())
