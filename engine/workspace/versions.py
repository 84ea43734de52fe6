"""Rows of saved text."""

import zlib
from datetime import datetime
from itertools import pairwise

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
        source_model=snapshot.source_model,
        covered_seconds=snapshot.covered_seconds,
    )
    return connection.execute(new.returning(versions.c.id)).scalar_one()


def read_version(connection: Connection, version_id: int) -> Snapshot:
    row = connection.execute(select(versions).filter_by(id=version_id)).first()
    if row is None:
        raise NotFound("That version has been replaced by a later autosave.")
    state = None if row.state is None else zlib.decompress(row.state)
    kind = row.truth_kind and TruthKind(row.truth_kind)
    return Snapshot(state, row.report, row.truth, kind, row.source_model, row.covered_seconds)


def make_current(connection: Connection, dictation_id: int, version_id: int, status: Status) -> None:
    change = {"version_id": version_id, "revision": dictations.c.revision + 1, "draft_requests": 0}
    connection.execute(update(dictations).filter_by(id=dictation_id).values(status=status, **change))


def keep_version(connection: Connection, version_id: int | None) -> None:
    connection.execute(update(versions).filter_by(id=version_id).values(kind=VersionKind.SAVED))


def thin_autosaves(connection: Connection, dictation_id: int, author: str) -> None:
    """Drops this author's older autosaves, but none that another person went on from."""
    query = select(*versions.c["id", "author", "kind"]).filter_by(dictation_id=dictation_id)
    rows = connection.execute(
        query.where(versions.c.kind != VersionKind.CONFLICT).order_by(versions.c.id)
    ).all()
    own = [row.id for row in rows if (row.author, row.kind) == (author, VersionKind.AUTOSAVE)]
    handed_over = {row.id for row, following in pairwise(rows) if following.author != author}
    if older := set(own[:-KEPT_AUTOSAVES]) - handed_over:
        connection.execute(delete(versions).where(versions.c.id.in_(older)))
