"""What has been learned about each doctor, with the trial that it passed or failed."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, delete, func, insert, select, update

from engine.workspace.database import Database
from engine.workspace.doctors import doctor_id, owned_by, request_new_drafts
from engine.workspace.log import Action, record
from engine.workspace.records import Conflict, NotFound
from engine.workspace.schema import dictations, doctors, profiles

KEPT = 10  # Of each part for each doctor, and so how far back a supervisor can roll.


class ProfilePart(StrEnum):
    """The two halves of a profile, which are learned and tried apart."""

    VOICE = "voice"
    WORDS = "words"


@dataclass(frozen=True)
class Trial:
    """The held-out errors, without what was learned from `minutes` of speech and with it."""

    minutes: float = 0.0
    dictations: int = 0
    words: int = 0
    before: int = 0
    after: int = 0
    variance: float = 0.0  # Of the errors saved. Zero in a trial from before it was recorded.
    others: int = 0  # How many other doctors' results were weighed with it.


@dataclass(frozen=True)
class ProfileVersion:
    """One part of a profile as it was learned once.

    `data` is a voice or the doctor's language model, and `key` its digest. `history` leaves `data` out.
    """

    part: ProfilePart
    won: bool
    trial: Trial
    dictation_ids: Sequence[int]
    data: bytes | None = field(default=None, repr=False)
    habits: str = field(default="", repr=False)  # The words' `SpeakerParams` as JSON, named as its column is.
    automatic: bool = False
    rolled_back: bool = False
    made_at: datetime | None = None
    key: str = ""
    id: int = 0
    doctor_id: int | None = None


class Profiles:
    """The versions of each doctor's profile. With no doctor, those of the office's voice."""

    def __init__(self, database: Database, author: str) -> None:
        self._database, self._author = database, author

    def history(self, doctor: str | None) -> list[ProfileVersion]:
        """Newest first."""
        with self._database.reading() as connection:
            return _history(connection, doctor)

    def data(self, learned: ProfileVersion) -> bytes:
        with self._database.reading() as connection:
            data = connection.scalar(select(profiles.c.data).filter_by(id=learned.id))
        if data is None:
            raise NotFound("The doctor's profile changed just now. Try again.")
        return data

    def add(self, doctor: str | None, parts: Sequence[ProfileVersion]) -> None:
        """They come into effect together, and are rolled back together."""
        now = datetime.now()
        with self._database.writing(alone=True) as connection:
            owner = None if doctor is None else doctor_id(connection, doctor)
            history = _history(connection, doctor)
            for new in parts:
                if new.automatic and is_paused(history):
                    return
                _check_sources(connection, new)
                connection.execute(delete(profiles).where(profiles.c.id.in_(_replaced(history, new))))
                columns = {name: value for name, value in asdict(new).items() if name != "id"}
                key = hashlib.sha256(new.data).hexdigest()[:32] if new.data else ""
                columns.update(doctor_id=owner, made_at=now, author=self._author, key=key)
                connection.execute(insert(profiles).values(columns))
            if not all(new.automatic for new in parts):
                record(connection, self._author, Action.CHANGED, detail="a profile, learned")
            if doctor:
                _redraft_if_changed(connection, doctor, history)

    def roll_back(self, doctor: str) -> None:
        """Undoes the last learning that someone asked for, and all that was learned by itself since."""
        with self._database.writing(alone=True) as connection:
            history = _history(connection, doctor)
            standing = [each for each in history if not each.rolled_back]
            if not standing:
                raise NotFound(f"{doctor} has no profile to roll back.")
            asked = next((each for each in standing if not each.automatic), standing[-1])
            undone = [each.id for each in standing if each.id > asked.id or each.made_at == asked.made_at]
            emptied = update(profiles).values(rolled_back=True, data=None, habits="", dictation_ids=[])
            connection.execute(emptied.where(profiles.c.id.in_(undone)))
            record(connection, self._author, Action.CHANGED, detail="a profile, rolled back")
            _redraft_if_changed(connection, doctor, history)


def in_effect(history: Sequence[ProfileVersion], part: ProfilePart) -> ProfileVersion | None:
    """The version that drafts use.

    Words that lost their trial still hold the corrected terms. Those of automatic learning, whose trial is
    short, displace no `standing_winner`: it stays, and takes their parameters, which were built on its own.
    """
    usable = (each for each in history if not each.rolled_back and (each.won or part is ProfilePart.WORDS))
    newest = next((each for each in usable if each.part is part), None)
    if newest and newest.automatic and not newest.won and (winner := standing_winner(history)):
        return replace(winner, habits=newest.habits)
    return newest


def standing_winner(history: Sequence[ProfileVersion]) -> ProfileVersion | None:
    """The words that a supervisor last asked for, if they won their trial."""
    words = (each for each in history if each.part is ProfilePart.WORDS)
    asked = next((each for each in words if not (each.automatic or each.rolled_back)), None)
    return asked if asked and asked.won else None


def is_paused(history: Sequence[ProfileVersion]) -> bool:
    """After a roll-back, nothing is learned until a supervisor asks."""
    return bool(history) and history[0].rolled_back


def forget(connection: Connection, dictation_id: int) -> list[str]:
    """Words quote their dictations, so they go. Returns the voices that learned from it, which stay."""
    query = select(*profiles.c["id", "part", "won", "dictation_ids"], doctors.c.name).outerjoin(doctors)
    wholes = _with_wholes(connection, dictation_id)
    drawn = [row for row in connection.execute(query) if wholes.intersection(row.dictation_ids)]
    connection.execute(
        delete(profiles).where(profiles.c.id.in_([row.id for row in drawn if row.part == ProfilePart.WORDS]))
    )
    owners = (row.name or "the office" for row in drawn if row.part == ProfilePart.VOICE and row.won)
    return [f"the voice profile of {owner}" for owner in dict.fromkeys(owners)]


def forget_reports(connection: Connection, doctor: int) -> None:
    """A learned language model does not say which reports it read, so all the doctor's go. Terms stay."""
    learned = update(profiles).filter_by(doctor_id=doctor, part=ProfilePart.WORDS).where(profiles.c.key != "")
    if connection.execute(learned.values(data=None, key="")).rowcount:
        request_new_drafts(connection, connection.scalar(select(doctors.c.name).filter_by(id=doctor)))


def _with_wholes(connection: Connection, dictation_id: int) -> set[int]:
    """It and the dictations that it was split from, under whose numbers its speech may have been learned."""
    whole = connection.scalar(select(dictations.c.split_from).filter_by(id=dictation_id))
    return {dictation_id} | (_with_wholes(connection, whole) if whole else set())


def _history(connection: Connection, doctor: str | None) -> list[ProfileVersion]:
    columns = [column for column in profiles.c if column.name not in ("data", "author")]
    query = select(*columns).where(owned_by(profiles.c.doctor_id, doctor)).order_by(profiles.c.id.desc())
    return [
        replace(ProfileVersion(**row._asdict()), part=ProfilePart(row.part), trial=Trial(**row.trial))
        for row in connection.execute(query)
    ]


def _check_sources(connection: Connection, new: ProfileVersion) -> None:
    there = select(func.count()).where(dictations.c.id.in_(new.dictation_ids))
    if new.part is ProfilePart.WORDS and connection.scalar(there) != len(new.dictation_ids):
        raise Conflict("A dictation was deleted while its words were being learned. Try again.")


def _replaced(history: Sequence[ProfileVersion], new: ProfileVersion) -> list[int]:
    same = [each for each in history if each.part is new.part]
    if new.automatic:
        return [each.id for each in same[:1] if each.automatic]
    used = in_effect(history, new.part)
    return [each.id for each in same[KEPT - 1 :] if not (used and each.id == used.id)]


def _redraft_if_changed(connection: Connection, doctor: str, before: Sequence[ProfileVersion]) -> None:
    if _effect(_history(connection, doctor)) != _effect(before):
        request_new_drafts(connection, doctor)


def _effect(history: Sequence[ProfileVersion]) -> tuple[str, str, dict[str, object]]:
    """All of a profile that a draft depends on. A parameter that is empty or zero is as good as none."""
    voice, words = in_effect(history, ProfilePart.VOICE), in_effect(history, ProfilePart.WORDS)
    stored = json.loads(words.habits) if words and words.habits else {}
    params = {name: value for name, value in stored.items() if value and name != "format"}
    return voice.key if voice else "", words.key if words else "", params
