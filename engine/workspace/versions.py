"""Rows of saved text."""

import zlib
from datetime import datetime

from sqlalchemy import Connection, delete, insert, select, update

from engine.workspace.records import NotFound, Snapshot, Status, TruthKind, VersionKind
from engine.workspace.schema import dictations, versions

KEPT_AUTOSAVES = 12


def add_version(
    connection: Connection,
    dictation_id: int,
    author: str,
    snapshot: Snapshot,
    kind: VersionKind = VersionKind.SAVED,
) -> int:
    new = insert(versions).values(
        dictation_id=dictation_id,
        author=author,
        saved_at=datetime.now(),
        kind=kind,
        report=snapshot.report,
        truth=snapshot.truth,
        truth_kind=snapshot.truth_kind,
        state=None if snapshot.state is None else zlib.compress(snapshot.state, 1),
    )
    return connection.execute(new.returning(versions.c.id)).scalar_one()


def read_version(connection: Connection, version_id: int) -> Snapshot:
    row = connection.execute(select(versions).filter_by(id=version_id)).first()
    if row is None:
        raise NotFound("That version has been replaced by a later autosave.")
    state = None if row.state is None else zlib.decompress(row.state)
    return Snapshot(state, row.report, row.truth, row.truth_kind and TruthKind(row.truth_kind))


def make_current(connection: Connection, dictation_id: int, version_id: int, status: Status) -> None:
    change = {"version_id": version_id, "revision": dictations.c.revision + 1, "draft_requests": 0}
    connection.execute(update(dictations).filter_by(id=dictation_id).values(status=status, **change))


def thin_autosaves(connection: Connection, dictation_id: int) -> None:
    autosaves = select(versions.c.id).filter_by(dictation_id=dictation_id, kind=VersionKind.AUTOSAVE)
    older = connection.scalars(autosaves.order_by(versions.c.id.desc())).all()[KEPT_AUTOSAVES:]
    if older:
        connection.execute(delete(versions).where(versions.c.id.in_(older)))
