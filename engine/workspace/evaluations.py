"""Dictations that have a truth, and the results computed from them."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlalchemy import Connection, delete, func, select

from engine.workspace.database import Database
from engine.workspace.doctors import by_doctor
from engine.workspace.records import Status, TruthKind, VersionKind
from engine.workspace.schema import (
    dictations,
    doctors,
    drafts,
    editing_time,
    findings,
    reports,
    results,
    versions,
)
from engine.workspace.searching import within

_GRADABLE = (
    select(dictations.c.id)
    .join(versions, dictations.c.version_id == versions.c.id)
    .where((versions.c.truth_kind == TruthKind.VERIFIED) | (dictations.c.status == Status.FINISHED))
    .where(versions.c.truth != "")
)


@dataclass(frozen=True)
class EvalItem:
    """A dictation that models can be graded on."""

    id: int
    name: str
    doctor: str
    dictated_on: date
    duration: float
    audio_fingerprint: str
    truth: str
    verified: bool
    report: str
    drafted_by: str | None  # The model of its latest draft.
    editing_seconds: float | None
    earlier_texts: tuple[str, ...] = ()  # Saved reports and truths, which a model may have been trained on.


class Evaluations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def counts(self) -> dict[str, int]:
        """How many cases each doctor has, for those who have any."""
        query = _GRADABLE.with_only_columns(doctors.c.name, func.count()).join(doctors)
        with self._database.reading() as connection:
            rows = connection.execute(query.group_by(doctors.c.name, doctors.c.key).order_by(doctors.c.key))
            return dict(rows.all())

    def items(self, doctor: str, since: date | None = None, latest: int | None = None) -> list[EvalItem]:
        """Oldest first."""
        own = dictations.c.id
        drafted_by = select(drafts.c.model).filter_by(dictation_id=own).order_by(drafts.c.id.desc()).limit(1)
        seconds = select(func.sum(editing_time.c.seconds)).where(editing_time.c.dictation_id == own)
        query = (
            _GRADABLE.join(doctors)
            .add_columns(dictations.c.name, doctors.c.name)
            .add_columns(*dictations.c["dictated_on", "duration", "audio_fingerprint"])
            .add_columns(versions.c.truth, versions.c.truth_kind == TruthKind.VERIFIED, versions.c.report)
            .add_columns(*(part.scalar_subquery() for part in (drafted_by, seconds)))
            .where(by_doctor(dictations.c.doctor_id, doctor), within(dictations.c.dictated_on, since, None))
            .order_by(dictations.c.dictated_on.desc(), own.desc())
            .limit(latest)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()[::-1]
            earlier = _saved_texts(connection, [row.id for row in rows])
        return [
            replace(
                EvalItem(*row), earlier_texts=tuple(sorted(earlier[row.id] - {row.truth, row.report, ""}))
            )
            for row in rows
        ]

    def texts(self, dictation_id: int) -> EvalItem | None:
        """As a case, finished or not, with every text that it has been saved with."""
        query = select(*dictations.c["id", "name", "dictated_on", "duration", "audio_fingerprint"])
        query = query.add_columns(versions.c.truth, versions.c.report)
        query = query.join(versions, dictations.c.version_id == versions.c.id)
        with self._database.reading() as connection:
            row = connection.execute(query.where(dictations.c.id == dictation_id)).first()
            earlier = tuple(sorted(_saved_texts(connection, [dictation_id])[dictation_id] - {""}))
        rest: dict[str, Any] = {"doctor": "", "verified": False, "drafted_by": None, "editing_seconds": None}
        return None if row is None else EvalItem(**row._asdict() | rest, earlier_texts=earlier)

    def kept(self, slot: str, keys: Mapping[int, str]) -> dict[int, bytes]:
        """By dictation: what is in its `slot`, where that was computed from the inputs that its key names."""
        query = select(results).filter_by(slot=slot).where(results.c.dictation_id.in_(keys))
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return {
            row.dictation_id: zlib.decompress(row.data) for row in rows if row.key == keys[row.dictation_id]
        }

    def keep(self, slot: str, item: EvalItem, key: str, data: bytes) -> None:
        self.keep_all([(slot, item, key, data)])

    def keep_all(self, entries: Sequence[tuple[str, EvalItem, str, bytes]]) -> None:
        """Nothing is kept of a recording that has been deleted or split meanwhile."""
        if not entries:
            return
        first = self._database.upsert(results)
        newer = {"key": first.excluded.key, "data": first.excluded.data}
        with self._database.writing() as connection:
            held = _held(connection, {item.id for _, item, _, _ in entries})
            if rows := [
                {"dictation_id": item.id, "slot": slot, "key": key, "data": zlib.compress(data, 1)}
                for slot, item, key, data in entries
                if held.get(item.id) == item.audio_fingerprint
            ]:
                connection.execute(
                    first.on_conflict_do_update(index_elements=["dictation_id", "slot"], set_=newer), rows
                )

    def finding(self, name: str) -> tuple[str, bytes] | None:
        """The key and the data of a result that draws on many dictations."""
        with self._database.reading() as connection:
            row = connection.execute(select(findings).filter_by(name=name)).first()
        return None if row is None else (row.key, row.data)

    def keep_finding(self, name: str, items: Iterable[EvalItem], key: str, data: bytes) -> None:
        """It may quote its dictations, so it goes when any of them does."""
        sources = {item.id: item.audio_fingerprint for item in items}
        values = {"key": key, "data": data, "dictation_ids": list(sources)}
        first = self._database.upsert(findings).values(name=name, **values)
        with self._database.writing() as connection:
            if _held(connection, sources) == sources:
                connection.execute(first.on_conflict_do_update(index_elements=["name"], set_=values))


def forget_results(connection: Connection, dictation_id: int) -> None:
    connection.execute(delete(results).filter_by(dictation_id=dictation_id))
    for name, sources in connection.execute(select(findings.c.name, findings.c.dictation_ids)).all():
        if dictation_id in sources:
            connection.execute(delete(findings).filter_by(name=name))


def _held(connection: Connection, ids: Iterable[int]) -> dict[int, str]:
    """Their audio's fingerprints. They cannot be deleted before the transaction ends."""
    query = select(*dictations.c["id", "audio_fingerprint"]).where(dictations.c.id.in_(list(ids)))
    return dict(connection.execute(query.with_for_update(read=True)).all())


def _saved_texts(connection: Connection, ids: list[int]) -> dict[int, set[str]]:
    saved = select(*versions.c["dictation_id", "report", "truth"]).filter_by(kind=VersionKind.SAVED)
    finished = select(*reports.c["dictation_id", "text"])
    texts = defaultdict(set)
    for query in (saved, finished):
        for dictation_id, *found in connection.execute(query.where(query.selected_columns[0].in_(ids))):
            texts[dictation_id].update(found)
    return texts
