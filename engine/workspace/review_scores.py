"""How each review classed its changes, and the score that follows, by AHDI's "error value from 100"."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from engine.workspace.database import Database
from engine.workspace.log import Action, record
from engine.workspace.schema import review_scores, rights_of
from engine.workspace.searching import within

PASSING_SCORE = 98  # So one critical error fails a report, however long.


class ErrorClass(StrEnum):
    """How much one of a reviewer's changes matters."""

    CRITICAL = "critical"
    NONCRITICAL = "noncritical"
    FEEDBACK = "feedback"


_POINTS = {ErrorClass.CRITICAL: 3, ErrorClass.NONCRITICAL: 1, ErrorClass.FEEDBACK: 0}


@dataclass(frozen=True)
class Quality:
    """One person's scored reviews in a period."""

    author: str
    reviews: int
    failed: int
    critical: int
    noncritical: int
    mean_score: float


def score_of(classes: Sequence[ErrorClass]) -> int:
    return max(0, 100 - sum(_POINTS[each] for each in classes))


def store_score(
    connection: Connection, referral_id: int, dictation_id: int, author: str, classes: Sequence[ErrorClass]
) -> None:
    about = {"referral_id": referral_id, "dictation_id": dictation_id, "author": author, "day": date.today()}
    connection.execute(insert(review_scores).values(about | _columns(classes)))


def _columns(classes: Sequence[ErrorClass]) -> dict[str, Any]:
    counts = {each.value: classes.count(each) for each in (ErrorClass.CRITICAL, ErrorClass.NONCRITICAL)}
    return {"classes": list(classes), "score": score_of(classes), **counts}


class ReviewScores:
    """The reviews' scores. They hold no text, and outlive their dictations."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def classes(self, referral_id: int) -> list[ErrorClass] | None:
        """One for each change, in the report's order. None for what was not scored."""
        with self._database.reading() as connection:
            stored = connection.scalar(select(review_scores.c.classes).filter_by(referral_id=referral_id))
        return None if stored is None else [ErrorClass(each) for each in stored]

    def reclass(self, referral_id: int, classes: Sequence[ErrorClass]) -> None:
        self._database.require_supervisor(rights_of(review_scores).what)
        changed = update(review_scores).filter_by(referral_id=referral_id).values(_columns(classes))
        with self._database.writing() as connection:
            if dictation_id := connection.scalar(changed.returning(review_scores.c.dictation_id)):
                record(connection, self._author, Action.CHANGED, dictation_id, "review's score")

    def per_author(self, since: date | None, until: date | None) -> list[Quality]:
        scored = review_scores.c
        query = (
            select(scored.author, func.count(), func.count().filter(scored.score < PASSING_SCORE))
            .add_columns(func.sum(scored.critical), func.sum(scored.noncritical), func.avg(scored.score))
            .where(within(scored.day, since, until))
            .group_by(scored.author)
        )
        with self._database.reading() as connection:
            return [
                Quality(author, reviews, failed, critical, noncritical, float(mean))
                for author, reviews, failed, critical, noncritical, mean in connection.execute(query)
            ]
