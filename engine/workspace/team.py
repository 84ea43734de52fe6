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
from engine.workspace.holds import HELD, HOLD, hold_if_trainee, is_held, is_trainee, lift_hold
from engine.workspace.log import Action, record
from engine.workspace.records import NotFound, Status
from engine.workspace.review_scores import ErrorClass, store_score
from engine.workspace.schema import (
    assignments,
    claims,
    dictations,
    line_counts,
    referrals,
    reports,
    staff,
    versions,
)
from engine.workspace.searching import within

MAX_NOTE_LENGTH = 2000

OPEN = referrals.c.returned_at.is_(None)

MOST_LISTED = 500


class ReferralKind(StrEnum):
    """Why a dictation went to a supervisor."""

    QUESTION = "question"
    REVIEW = "review"
    HOLD = HOLD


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
        if not self.returned_at:
            return "Held" if self.kind == ReferralKind.HOLD else "Waiting"
        return "Seen" if self.seen else "New"


@dataclass(frozen=True)
class Review:
    """What a supervisor says of a report: a comment, and unless it is not scored, each change's class."""

    comment: str = ""
    classes: Sequence[ErrorClass] | None = None


def find_referrals(
    connection: Connection, *wanted: ColumnElement[bool], limit: int | None = None
) -> list[Referral]:
    """Those held, then those waiting longest, then those that came back last."""
    query = select(*(referrals.c[field.name] for field in fields(Referral))).where(*wanted)
    order = referrals.c.kind != HOLD, referrals.c.returned_at.desc().nulls_first(), referrals.c.id
    query = query.order_by(*order).limit(limit)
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
    connection: Connection, dictation_id: int, finisher: str, text: str, review: Review | None
) -> str:
    """Returns who earns the lines: whoever sent the report up, if it never came back."""
    if hold_if_trainee(connection, dictation_id, finisher):
        review = None
    question = open_question(connection, dictation_id)
    if question and review is None:
        connection.execute(delete(referrals).filter_by(id=question.id))
    elif question and review:
        send_back(connection, question.id, finisher, review.comment, text)
    if review and (not question or is_held(connection, dictation_id)):
        _review(connection, dictation_id, finisher, review, text)
    return question.author if question else finisher


def clear_for_split(connection: Connection, dictation_id: int) -> None:
    """That it was reviewed stays. What was written, which may be about either patient, goes."""
    done = ~OPEN & (referrals.c.kind == ReferralKind.REVIEW)
    connection.execute(delete(referrals).filter_by(dictation_id=dictation_id).where(~done))
    emptied = update(referrals).values(comment="", sent_text="", returned_text="")
    connection.execute(emptied.filter_by(dictation_id=dictation_id))


def _review(connection: Connection, dictation_id: int, supervisor: str, review: Review, text: str) -> None:
    reviewed = update(line_counts).filter_by(dictation_id=dictation_id).values(reviewed=True)
    earner = connection.scalar(reviewed.returning(line_counts.c.author))
    if author := lift_hold(connection, dictation_id) or earner:
        sent = _report(connection, dictation_id) or text
        about = {"dictation_id": dictation_id, "kind": ReferralKind.REVIEW}
        connection.execute(delete(referrals).filter_by(**about).where(OPEN))
        new = insert(referrals).values(author=author, sent_at=datetime.now(), **about)
        made = connection.execute(new.values(sent_text=sent).returning(referrals.c.id)).scalar_one()
        send_back(connection, made, supervisor, review.comment, text)
        if review.classes is not None:
            store_score(connection, made, dictation_id, author, review.classes)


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

    def answer(self, dictation_id: int, answer: str) -> str | None:
        """Assigns the dictation to whoever asked, and returns their name. If they were removed, nobody."""
        if not note(answer):
            raise EarmarkError("Write the answer first.")
        with self._database.writing() as connection:
            row = dictation_row(connection, dictation_id, lock=True)
            if not (question := open_question(connection, row.id)):
                raise EarmarkError(f"Job {row.id} has no open question.")
            send_back(connection, question.id, self._author, answer, _text(connection, row))
            removed = connection.scalar(select(staff.c.removed).filter_by(name=question.author))
            self._assign(connection, row.id, asker := None if removed else question.author)
        return asker

    def is_held(self, dictation_id: int) -> bool:
        with self._database.reading() as connection:
            return is_held(connection, dictation_id)

    def held(self) -> set[int]:
        with self._database.reading() as connection:
            return set(connection.scalars(HELD))

    def awaits_review(self, dictation_id: int) -> bool:
        """It is held, or its text is a trainee's that they have not finished."""
        with self._database.reading() as connection:
            row = dictation_row(connection, dictation_id)
            author = connection.scalar(select(versions.c.author).filter_by(id=row.version_id))
            unfinished = row.status != Status.FINISHED or _text(connection, row) != _report(
                connection, row.id
            )
            return is_held(connection, row.id) or (unfinished and is_trainee(connection, author or ""))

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
                connection.scalars(
                    select(referrals.c.dictation_id).where(referrals.c.kind != ReferralKind.QUESTION)
                )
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
            return _report(connection, dictation_id)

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


def _report(connection: Connection, dictation_id: int) -> str:
    return connection.scalar(select(reports.c.text).filter_by(dictation_id=dictation_id)) or ""
