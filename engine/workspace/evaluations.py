"""Dictations that have a truth, and the results computed from them."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection, Select, delete, func, select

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

# Each dictation with its doctor and its current version.
_CURRENT = dictations.join(doctors).join(versions, dictations.c.version_id == versions.c.id)
_VERIFIED = versions.c.truth_kind == TruthKind.VERIFIED
_HAS_TRUTH = (versions.c.truth != "") & (_VERIFIED | (dictations.c.status == Status.FINISHED))
_HAS_AUDIO = dictations.c.audio_removed_on.is_(None)
_EDITING = select(func.sum(editing_time.c.seconds)).where(editing_time.c.dictation_id == dictations.c.id)
_ITEMS = select(
    *dictations.c["id", "name", "dictated_on", "duration", "audio_fingerprint"],
    *versions.c["truth", "report", "source_model", "covered_seconds"],
    doctors.c.name.label("doctor"),
    _VERIFIED.label("verified"),
    _EDITING.scalar_subquery().label("editing_seconds"),
).select_from(_CURRENT)


@dataclass(frozen=True)
class EvalItem:
    """A dictation with its truth, which a recognizer can be scored on or adapted to."""

    id: int
    name: str
    doctor: str
    dictated_on: date
    duration: float
    audio_fingerprint: str
    truth: str = ""
    report: str = ""
    verified: bool = False
    source_model: str | None = None  # Whose draft was corrected into the truth. None if it was imported.
    covered_seconds: float | None = None  # How far into the recording the truth goes. None for all of it.
    editing_seconds: float | None = None
    earlier_texts: tuple[str, ...] = ()  # Saved reports and truths, which a model may have been trained on.

    @property
    def texts(self) -> list[str]:
        """Every form in which a model may have been trained on it."""
        return [text for text in (self.truth, self.report, *self.earlier_texts) if text]


class Evaluations:
    """The workspace's evaluation items, and the stored results of each and of many."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def counts(self) -> dict[str, int]:
        """How many dictations with audio and a whole truth each doctor has, unless none or retired."""
        query = (
            select(doctors.c.name, func.count())
            .select_from(_CURRENT)
            .where(_HAS_TRUTH, _HAS_AUDIO, versions.c.covered_seconds.is_(None), ~doctors.c.retired)
            .group_by(doctors.c.name, doctors.c.key)
            .order_by(doctors.c.key)
        )
        with self._database.reading() as connection:
            return dict(connection.execute(query).all())

    def items(
        self, doctor: str, since: date | None = None, latest: int | None = None, *, partial: bool = False
    ) -> list[EvalItem]:
        """The doctor's dictations with a whole truth, or else those with a `partial` one. Oldest first."""
        covered = versions.c.covered_seconds
        query = (
            _ITEMS.where(_HAS_TRUTH, _HAS_AUDIO, covered.is_not(None) if partial else covered.is_(None))
            .where(by_doctor(dictations.c.doctor_id, doctor), within(dictations.c.dictated_on, since, None))
            .order_by(dictations.c.dictated_on.desc(), dictations.c.id.desc())
            .limit(latest)
        )
        return self._read(query)[::-1]

    def unreported_truths(self, doctor: str | None) -> list[str]:
        """The truths, of one doctor or all, of the dictations that have no finished report."""
        reported = select(reports.c.id).where(reports.c.dictation_id == dictations.c.id).exists()
        query = select(versions.c.truth).select_from(_CURRENT).where(_HAS_TRUTH, ~reported)
        with self._database.reading() as connection:
            return list(connection.scalars(query.where(by_doctor(dictations.c.doctor_id, doctor))))

    def texts(self, dictation_id: int) -> EvalItem | None:
        """As an item, finished or not, with every text that it has been saved with."""
        return next(iter(self._read(_ITEMS.where(dictations.c.id == dictation_id))), None)

    def packed_source_draft(self, item: EvalItem) -> bytes | None:
        """The draft by the item's source model. With none on record, the latest."""
        query = select(drafts.c.data).filter_by(dictation_id=item.id).order_by(drafts.c.id.desc()).limit(1)
        if item.source_model is not None:
            query = query.filter_by(model=item.source_model)
        with self._database.reading() as connection:
            return connection.scalar(query)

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

    def _read(self, query: Select) -> list[EvalItem]:
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
            saved = _saved_texts(connection, [row.id for row in rows])
        return [
            EvalItem(
                **row._asdict(), earlier_texts=tuple(sorted(saved[row.id] - {row.truth, row.report, ""}))
            )
            for row in rows
        ]


def forget_results(connection: Connection, dictation_id: int) -> None:
    connection.execute(delete(results).filter_by(dictation_id=dictation_id))
    for name, sources in connection.execute(select(findings.c.name, findings.c.dictation_ids)).all():
        if dictation_id in sources:
            connection.execute(delete(findings).filter_by(name=name))


def _held(connection: Connection, ids: Iterable[int]) -> dict[int, str]:
    """Their audio's fingerprints. They cannot be deleted before the transaction ends."""
    query = select(*dictations.c["id", "audio_fingerprint"]).where(dictations.c.id.in_(list(ids)))
    return dict(connection.execute(query.where(_HAS_AUDIO).with_for_update(read=True)).all())


def _saved_texts(connection: Connection, ids: list[int]) -> dict[int, set[str]]:
    saved = select(*versions.c["dictation_id", "report", "truth"]).filter_by(kind=VersionKind.SAVED)
    finished = select(*reports.c["dictation_id", "text"])
    texts = defaultdict(set)
    for query in (saved, finished):
        for dictation_id, *found in connection.execute(query.where(query.selected_columns[0].in_(ids))):
            texts[dictation_id].update(found)
    return texts
