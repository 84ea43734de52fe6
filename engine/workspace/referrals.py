"""Reports that go before a supervisor, with a question or for review, and what comes back."""

from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from engine.errors import EarmarkError
from engine.workspace.schema import line_counts, reports
from engine.workspace.team_schema import referrals

MAX_NOTE_LENGTH = 2000

OPEN = referrals.c.returned_at.is_(None)


class ReferralKind(StrEnum):
    QUESTION = "question"
    REVIEW = "review"


@dataclass(frozen=True)
class Referral:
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
