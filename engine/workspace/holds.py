"""The hold on a trainee's reports: from their Finish until a supervisor's review comes back."""

from datetime import datetime

from sqlalchemy import Connection, delete, insert, select

from engine.workspace.schema import referrals, staff

HOLD = "hold"  # A kind of referral that is always open: its review takes its place.

HELD = select(referrals.c.dictation_id).filter_by(kind=HOLD, returned_at=None)


def is_trainee(connection: Connection, name: str) -> bool:
    return bool(connection.scalar(select(staff.c.trainee).filter_by(name=name)))


def is_held(connection: Connection, dictation_id: int) -> bool:
    return connection.scalar(HELD.filter_by(dictation_id=dictation_id)) is not None


def hold_if_trainee(connection: Connection, dictation_id: int, author: str) -> bool:
    """Whether `author` is one. The caller has locked the dictation's row."""
    if (trainee := is_trainee(connection, author)) and not is_held(connection, dictation_id):
        held = {"dictation_id": dictation_id, "kind": HOLD, "author": author, "sent_at": datetime.now()}
        connection.execute(insert(referrals).values(held))
    return trainee


def lift_hold(connection: Connection, dictation_id: int) -> str | None:
    """Returns whose report was held, if anyone's."""
    lifted = delete(referrals).filter_by(dictation_id=dictation_id, kind=HOLD)
    return connection.scalar(lifted.returning(referrals.c.author))
