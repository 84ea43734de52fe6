"""Who works on which dictation."""

from engine.workspace.database import Database


class Team:
    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author
