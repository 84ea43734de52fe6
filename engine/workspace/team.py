"""Who works on which dictation: assignments, questions, reviews, and the sample for review."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from engine.errors import EarmarkError
from engine.workspace.claims import LIVE
from engine.workspace.database import Database
from engine.workspace.dictations import dictation_row
from engine.workspace.log import Action, record
from engine.workspace.records import NotFound, Status
from engine.workspace.schema import assignments, claims, dictations, line_counts, referrals, reports, versions
from engine.workspace.searching import within

MAX_NOTE_LENGTH = 2000

OPEN = referrals.c.returned_at.is_(None)

MOST_LISTED = 500


class ReferralKind(StrEnum):
    """Why a dictation went to a supervisor."""

    QUESTION = "question"
    REVIEW = "review"


@dataclass(frozen=True)
class Referral:
    """A question or a review that went to a supervisor, and what came back."""

    id: int
    dictation_id: int
    kind: str
    author: str
    sent_at: datetime
    question: str
    supervisor: str | None
    returned_at: datetime | None
    comment: str
    seen: bool

    @property
    def state(self) -> str:
        return "Waiting" if not self.returned_at else "Seen" if self.seen else "New"


def find_referrals(
    connection: Connection, *wanted: ColumnElement[bool], limit: int | None = None
) -> list[Referral]:
    """Those waiting longest first, then those that came back last."""
    query = select(*(referrals.c[field.name] for field in fields(Referral))).where(*wanted)
    query = query.order_by(referrals.c.returned_at.desc().nulls_first(), referrals.c.id).limit(limit)
    return [Referral(*row) for row in connection.execute(query)]


def open_question(connection: Connection, dictation_id: int) -> Referral | None:
    asked = OPEN, referrals.c.dictation_id == dictation_id, referrals.c.kind == ReferralKind.QUESTION
    return next(iter(find_referrals(connection, *asked)), None)


def note(text: str) -> str:
    if len(text) > MAX_NOTE_LENGTH:
        raise EarmarkError(
            f"A question, an answer or a comment can have {MAX_NOTE_LENGTH:,} characters at most."
        )
    return text.strip()


def send_back(connection: Connection, referral_id: int, supervisor: str, comment: str, text: str) -> None:
    back = {"supervisor": supervisor, "returned_at": datetime.now(), "comment": note(comment)}
    connection.execute(update(referrals).filter_by(id=referral_id).values(returned_text=text, **back))


def settle_on_finishing(
    connection: Connection, dictation_id: int, finisher: str, text: str, comment: str | None
) -> str:
    """Returns who earns the lines: whoever sent the report up, if it never came back."""
    question = open_question(connection, dictation_id)
    if question and comment is None:
        connection.execute(delete(referrals).filter_by(id=question.id))
    elif question and comment is not None:
        send_back(connection, question.id, finisher, comment, text)
    elif comment is not None:
        _review(connection, dictation_id, finisher, comment, text)
    return question.author if question else finisher


def clear_for_split(connection: Connection, dictation_id: int) -> None:
    """That it was reviewed stays. What was written, which may be about either patient, goes."""
    done = ~OPEN & (referrals.c.kind == ReferralKind.REVIEW)
    connection.execute(delete(referrals).filter_by(dictation_id=dictation_id).where(~done))
    emptied = update(referrals).values(comment="", sent_text="", returned_text="")
    connection.execute(emptied.filter_by(dictation_id=dictation_id))


def _review(connection: Connection, dictation_id: int, supervisor: str, comment: str, text: str) -> None:
    reviewed = update(line_counts).filter_by(dictation_id=dictation_id).values(reviewed=True)
    if author := connection.scalar(reviewed.returning(line_counts.c.author)):
        sent = connection.scalar(select(reports.c.text).filter_by(dictation_id=dictation_id)) or text
        review = {"dictation_id": dictation_id, "kind": ReferralKind.REVIEW}
        connection.execute(delete(referrals).filter_by(**review).where(OPEN))
        new = insert(referrals).values(author=author, sent_at=datetime.now(), **review)
        made = connection.execute(new.values(sent_text=sent).returning(referrals.c.id)).scalar_one()
        send_back(connection, made, supervisor, comment, text)


class Team:
    """Assignments and referrals."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def assign(self, dictation_ids: Sequence[int], assignee: str | None) -> None:
        with self._database.writing() as connection:
            for dictation_id in sorted(dictation_ids):  # In one order, so that two at once cannot deadlock.
                dictation_row(connection, dictation_id, lock=True)
                self._assign(connection, dictation_id, assignee)

    def holders(self) -> dict[int, str]:
        """Who has which dictation open."""
        with self._database.reading() as connection:
            return dict(connection.execute(select(*claims.c["dictation_id", "author"]).where(LIVE)).all())

    def ask(self, dictation_id: int, question: str) -> None:
        if not note(question):
            raise EarmarkError("Write the question first.")
        with self._database.writing() as connection:
            row = dictation_row(connection, dictation_id, lock=True)
            if earlier := open_question(connection, row.id):
                raise EarmarkError(
                    f"Job {row.id} is still waiting for the answer to {earlier.author}'s question."
                )
            asked = insert(referrals).values(
                dictation_id=row.id, kind=ReferralKind.QUESTION, question=note(question)
            )
            connection.execute(
                asked.values(author=self._author, sent_at=datetime.now(), sent_text=_text(connection, row))
            )
            if row.status == Status.FINISHED:
                connection.execute(update(dictations).filter_by(id=row.id).values(status=Status.EDITING))
            record(connection, self._author, Action.CHANGED, row.id, "question")

    def answer(self, dictation_id: int, answer: str) -> str:
        """Assigns the dictation to whoever asked, and returns their name."""
        if not note(answer):
            raise EarmarkError("Write the answer first.")
        with self._database.writing() as connection:
            row = dictation_row(connection, dictation_id, lock=True)
            if not (question := open_question(connection, row.id)):
                raise EarmarkError(f"Job {row.id} has no open question.")
            send_back(connection, question.id, self._author, answer, _text(connection, row))
            self._assign(connection, row.id, question.author)
        return question.author

    def draw_sample(self, percent: float, since: date | None = None, until: date | None = None) -> list[int]:
        """Brings each author's share of reports for review up to `percent`, and returns those added."""
        if not 0 < percent <= 100:
            raise EarmarkError("A sample is more than 0 and at most 100 percent of the reports.")
        finished = select(*line_counts.c["author", "dictation_id"]).where(
            within(line_counts.c.day, since, until),
            line_counts.c.dictation_id.in_(select(reports.c.dictation_id)),
        )
        by_author: dict[str, list[int]] = defaultdict(list)
        drawn: list[int] = []
        with self._database.writing(alone=True) as connection:
            for author, dictation_id in connection.execute(finished):
                by_author[author].append(dictation_id)
            earlier = set(
                connection.scalars(select(referrals.c.dictation_id).filter_by(kind=ReferralKind.REVIEW))
            )
            for author, ids in by_author.items():
                left = [each for each in ids if each not in earlier]
                wanted = math.ceil(len(ids) * percent / 100) - (len(ids) - len(left))
                if chosen := random.sample(left, max(0, wanted)):
                    new = insert(referrals).values(
                        kind=ReferralKind.REVIEW, author=author, sent_at=datetime.now()
                    )
                    connection.execute(new, [{"dictation_id": each} for each in chosen])
                    drawn += chosen
        return sorted(drawn)

    def waiting(self, author: str | None = None) -> list[Referral]:
        return self._find(OPEN, *_by(author))

    def returned(self, author: str | None = None) -> list[Referral]:
        return self._find(~OPEN, *_by(author))

    def unseen(self) -> list[Referral]:
        return self._find(~OPEN, ~referrals.c.seen, *_by(self._author))

    def about(self, dictation_id: int) -> list[Referral]:
        return self._find(referrals.c.dictation_id == dictation_id)

    def reviewed_authors(self, since: date | None, until: date | None) -> list[str]:
        """The author of each report of this period that has been reviewed."""
        query = select(line_counts.c.author).filter_by(reviewed=True)
        with self._database.reading() as connection:
            return list(connection.scalars(query.where(within(line_counts.c.day, since, until))))

    def texts(self, referral_id: int) -> tuple[str, str]:
        """The report as it went up, and as it came back."""
        query = select(*referrals.c["sent_text", "returned_text"]).filter_by(id=referral_id)
        with self._database.reading() as connection:
            if not (row := connection.execute(query).first()):
                raise NotFound("That dictation has been deleted or split.")
        return row.sent_text, row.returned_text

    def finished_text(self, dictation_id: int) -> str:
        with self._database.reading() as connection:
            return connection.scalar(select(reports.c.text).filter_by(dictation_id=dictation_id)) or ""

    def mark_seen(self, referral_id: int) -> None:
        """Only its author's look counts."""
        own = update(referrals).filter_by(id=referral_id, author=self._author).where(~OPEN)
        with self._database.writing() as connection:
            connection.execute(own.values(seen=True))

    def _find(self, *wanted: Any) -> list[Referral]:
        with self._database.reading() as connection:
            return find_referrals(connection, *wanted, limit=MOST_LISTED)

    def _assign(self, connection: Connection, dictation_id: int, assignee: str | None) -> None:
        connection.execute(delete(assignments).filter_by(dictation_id=dictation_id))
        if assignee:
            connection.execute(insert(assignments).values(dictation_id=dictation_id, assignee=assignee))
        record(connection, self._author, Action.CHANGED, dictation_id, "assignment")


def _by(author: str | None) -> list[Any]:
    return [] if author is None else [referrals.c.author == author]


def _text(connection: Connection, dictation: Row[Any]) -> str:
    return connection.scalar(select(versions.c.report).filter_by(id=dictation.version_id)) or ""
