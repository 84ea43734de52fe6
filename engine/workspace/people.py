"""Who works in the office."""

from dataclasses import dataclass

from sqlalchemy import select

from engine.workspace.database import Database
from engine.workspace.schema import log


@dataclass(frozen=True)
class Person:
    name: str
    supervisor: bool


class People:
    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def all(self) -> list[Person]:
        """Those who were given a login. Without logins, everyone who has worked here."""
        with self._database.reading() as connection:
            names = {self._author, *connection.scalars(select(log.c.author).distinct())}
        return [Person(name, True) for name in sorted(names)]

    def names(self) -> list[str]:
        return [person.name for person in self.all()]
