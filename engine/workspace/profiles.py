"""What has been learned about each doctor."""

from engine.workspace.database import Database


class Profiles:
    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author
