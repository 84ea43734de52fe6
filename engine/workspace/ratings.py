"""How easy listeners found a dictation to understand: one score for each listener."""

from collections import defaultdict

from sqlalchemy import delete, insert, select

from engine.workspace.database import Database
from engine.workspace.dictations import dictation_row
from engine.workspace.records import WorkspaceError
from engine.workspace.schema import dictations, doctors, ratings

HARDEST, EASIEST = 1, 10


class Ratings:
    """Listeners' ratings, given as `author`."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def give(self, dictation_id: int, score: int | None) -> None:
        """Replaces this listener's earlier rating. None withdraws it."""
        if score is not None and not HARDEST <= score <= EASIEST:
            raise WorkspaceError(f"A rating is from {HARDEST} (hardest) to {EASIEST} (easiest).")
        own = {"dictation_id": dictation_id, "author": self._author}
        with self._database.writing() as connection:
            dictation_row(connection, dictation_id, lock=True)
            connection.execute(delete(ratings).filter_by(**own))
            if score is not None:
                connection.execute(insert(ratings).values(score=score, **own))

    def own(self, dictation_id: int) -> int | None:
        query = select(ratings.c.score).filter_by(dictation_id=dictation_id, author=self._author)
        with self._database.reading() as connection:
            return connection.scalar(query)

    def by_doctor(self) -> dict[str, dict[int, list[int]]]:
        """For each doctor, the scores of each rated dictation."""
        query = select(doctors.c.name, *ratings.c["dictation_id", "score"])
        found: dict[str, dict[int, list[int]]] = defaultdict(dict)
        with self._database.reading() as connection:
            for doctor, dictation_id, score in connection.execute(
                query.select_from(ratings.join(dictations).join(doctors))
            ):
                found[doctor].setdefault(dictation_id, []).append(score)
        return dict(found)
