"""Where finished reports go."""

from dataclasses import asdict, dataclass, fields
from datetime import date

from sqlalchemy import Connection, delete, func, insert, select, update

from engine.errors import EarmarkError
from engine.workspace.database import Database
from engine.workspace.deliveries import PENDING
from engine.workspace.doctors import by_doctor, checked_name
from engine.workspace.log import Action, record
from engine.workspace.records import NotFound
from engine.workspace.schema import deliveries, doctors, rights_of, routes
from engine.workspace.searching import name_key


@dataclass(frozen=True)
class Route:
    """A destination for the reports of a doctor and a work type, where empty means all.

    It is a `folder`, or else the MLLP receiver at `host`. Messages are addressed to `application` and
    `facility`, from `office`. With a `pc`, only the PC of that name sends.
    """

    name: str
    form: str = "pdf"
    doctor: str = ""
    work_type: str = ""
    folder: str = ""
    pattern: str = ""
    host: str = ""
    port: int = 0
    authority: str = ""
    certificate: str = ""
    private_key: str = ""
    application: str = ""
    facility: str = ""
    office: str = ""
    pc: str = ""
    paused: bool = False
    id: int = 0


_DOCTOR = func.coalesce(doctors.c.name, "")
_ROUTES = select(*(routes.c.get(field.name, _DOCTOR) for field in fields(Route))).outerjoin_from(
    routes, doctors
)


class Routes:
    """The office's routes."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def all(self) -> list[Route]:
        with self._database.reading() as connection:
            return [Route(*row) for row in connection.execute(_ROUTES.order_by(routes.c.key))]

    def find(self, name: str) -> Route | None:
        return next((route for route in self.all() if name_key(route.name) == name_key(name)), None)

    def named(self, name: str) -> Route:
        if found := self.find(name):
            return found
        raise NotFound(f"There is no route named {name}. `earmark route list` shows them.")

    def put(self, route: Route) -> None:
        """Adds it, or replaces the one with its id."""
        self._database.require_supervisor(rights_of(routes).what)
        columns = asdict(route)
        route_id, doctor = columns.pop("id"), columns.pop("doctor")
        columns.update(name=checked_name(route.name, "route"), key=name_key(route.name))
        with self._database.writing(alone=True) as connection:
            if connection.scalar(select(routes.c.id).filter_by(key=columns["key"])) not in (None, route_id):
                raise EarmarkError(f"There is a route named {route.name} already.")
            owner = select(doctors.c.id).where(by_doctor(doctors.c.id, doctor))
            columns["doctor_id"] = connection.scalar(owner) if doctor else None
            if doctor and not columns["doctor_id"]:
                raise EarmarkError(f"There is no doctor named {doctor} in this workspace.")
            if route_id:
                _replace(connection, route_id, columns)
            else:
                new = insert(routes).values(made_on=date.today(), **columns)
                route_id = connection.scalar(new.returning(routes.c.id))
            record(connection, self._author, Action.CHANGED, detail=f"route {route_id}")

    def remove(self, route: Route) -> None:
        """With its record of what was delivered, which the access log keeps too."""
        self._database.require_supervisor(rights_of(routes).what)
        with self._database.writing() as connection:
            connection.execute(select(routes.c.id).filter_by(id=route.id).with_for_update())
            if connection.scalar(select(deliveries.c.id).filter_by(route_id=route.id).where(PENDING)):
                raise EarmarkError(f"Deliveries still wait for {route.name}. Send or stop them first.")
            connection.execute(delete(routes).filter_by(id=route.id))
            record(connection, self._author, Action.DELETED, detail=f"route {route.id}")
        self._database.purge_log()


def pause_routes(connection: Connection) -> int:
    """Returns how many there are."""
    return connection.execute(update(routes).values(paused=True)).rowcount


def _replace(connection: Connection, route_id: int, columns: dict[str, object]) -> None:
    if not (old := connection.execute(select(routes).filter_by(id=route_id)).first()):
        raise NotFound("That route has been removed.")
    own = deliveries.c.route_id == route_id
    used = select(deliveries.c.id).where(own, deliveries.c.sendings > 0).limit(1)
    if (old.form, bool(old.folder)) != (columns["form"], bool(columns["folder"])) and connection.scalar(used):
        raise EarmarkError("A route that has delivered keeps its format and its kind. Add another.")
    connection.execute(update(routes).filter_by(id=route_id).values(columns))
    connection.execute(update(deliveries).where(own, PENDING).values(not_before=0))
