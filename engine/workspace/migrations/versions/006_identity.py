"""Lasting file names, what belongs to which recording, line counts of their own, and due times in UTC.

Each version also gets the source and the coverage of its truth.
"""

import json
import re
import zlib

import sqlalchemy as sa
from alembic import op

from engine.document.coverage import covered_seconds
from engine.document.serialization import loads
from engine.document.truth import TruthBuilder
from engine.errors import EarmarkError
from engine.workspace.identity import names_another_patient
from engine.workspace.provenance import reserve_stem, text_digest
from engine.workspace.records import Job
from engine.workspace.schema import Moment
from engine.workspace.searching import fold

revision = "6"
down_revision = "5"

_jobs = sa.table(
    "dictations",
    *map(sa.column, ("id", "name", "file_stem", "split_from", "audio_fingerprint", "version_id")),
    *map(sa.column, ("patient", "record_number", "search_text", "duration")),
    sa.column("due", sa.DateTime),
)

_versions = sa.table(
    "versions",
    *map(sa.column, ("id", "dictation_id", "kind", "truth", "source_model", "covered_seconds")),
    sa.column("state", sa.LargeBinary),
)


def upgrade() -> None:
    op.add_column("dictations", sa.Column("file_stem", sa.Text, nullable=False, server_default=""))
    op.add_column("dictations", sa.Column("split_from", sa.Integer))
    op.add_column("versions", sa.Column("source_model", sa.Text))
    op.add_column("versions", sa.Column("covered_seconds", sa.Float))
    provenance = op.create_table(
        "provenance",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("audio_fingerprint", sa.Text, primary_key=True),
    )
    connection = op.get_bind()
    _trace_splits(connection)
    for job in connection.execute(sa.select(_jobs).order_by(_jobs.c.id)).all():
        stem = reserve_stem(connection, job.name, job.id, job.audio_fingerprint)
        due = sa.literal(job.due, Moment)
        connection.execute(sa.update(_jobs).filter_by(id=job.id).values(file_stem=stem, due=due))
        texts = sa.text("SELECT report, truth FROM versions WHERE dictation_id = :id AND kind = 'saved'")
        saved = {text for row in connection.execute(texts, {"id": job.id}) for text in row if text}
        if digests := {text_digest(name, text) for name in (job.name, stem) for text in saved}:
            new = sa.insert(provenance).values(audio_fingerprint=job.audio_fingerprint)
            known = sa.select(provenance.c.digest).filter_by(audio_fingerprint=job.audio_fingerprint)
            digests -= set(connection.scalars(known.where(provenance.c.digest.in_(digests))))
            for digest in digests:
                connection.execute(new.values(digest=digest))
        _trace_truths(connection, job.id, job.duration)
    _separate_pay_records()


def _trace_truths(connection: sa.Connection, job_id: int, duration: float) -> None:
    """A document named only its latest draft, so the source is that of the first corrected version."""
    own = sa.select(_versions).filter_by(dictation_id=job_id).order_by(_versions.c.id)
    first_draft = sa.text("SELECT model FROM drafts WHERE dictation_id = :id ORDER BY id LIMIT 1")
    source, settled = None, False
    for version in connection.execute(own).all():
        if version.state is None:
            settled |= bool(version.truth)
            continue
        try:
            stored = zlib.decompress(version.state)
            header = json.loads(stored.partition(b"\n")[0])  # Reading all of each would take hours.
            covered = None
            if not header["state"]["complete"]:
                document = loads(stored)
                document.recording_seconds = duration
                covered = covered_seconds(TruthBuilder(document))
            if not settled:
                source = header["state"]["model"] or connection.scalar(first_draft, {"id": job_id})
                worked_on = header["state"]["checked"] or header["touched"].strip("0")
                settled = bool(source and worked_on) and version.kind != "conflict"
        except (zlib.error, ValueError, KeyError, TypeError, EarmarkError):
            continue  # A damaged version must not keep the workspace from opening.
        change = {"source_model": source, "covered_seconds": covered}
        connection.execute(sa.update(_versions).filter_by(id=version.id).values(change))


def _trace_splits(connection: sa.Connection) -> None:
    """A second part was named after the first, whose name can be its patient's."""
    entries = sa.text("SELECT dictation_id, detail FROM log WHERE action = 'split' AND detail <> ''")
    for first_id, detail in connection.execute(entries).all():
        second_id = int(detail.split()[-1])
        first, second = (
            connection.execute(sa.select(_jobs).filter_by(id=each)).first() for each in (first_id, second_id)
        )
        if second is None:
            continue
        change = {"split_from": first_id}
        was = Job(first.patient, first.record_number) if first else Job()
        labelled = re.search(r"(?:patient|pt) ?[:=]|mrn|mr#", second.name, re.IGNORECASE)
        if labelled or names_another_patient(second.name, was, Job(second.patient, second.record_number)):
            name = f"Split from job {first_id}"
            searched = second.search_text.replace(fold(second.name), fold(name), 1)
            change |= {"name": name, "search_text": searched}
            renamed = sa.text(
                "UPDATE reports SET name = replace(name, :old, :new), "
                "search_name = replace(search_name, :old_key, :new_key) WHERE dictation_id = :id"
            )
            names = {"old": second.name, "new": name, "old_key": fold(second.name), "new_key": fold(name)}
            connection.execute(renamed, names | {"id": second_id})
        connection.execute(sa.update(_jobs).filter_by(id=second_id).values(change))


def _separate_pay_records() -> None:
    op.create_table(
        "line_counts",
        sa.Column("dictation_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("doctor_id", sa.Integer, sa.ForeignKey("doctors.id"), nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("day", sa.Date, nullable=False, index=True),
        sa.Column("characters", sa.Integer, nullable=False),
        sa.Column("reviewed", sa.Boolean, nullable=False),
    )
    op.execute(
        """INSERT INTO line_counts
        SELECT dictation_id, doctor_id, finished_by, finished_on, characters, EXISTS (
            SELECT 1 FROM referrals WHERE referrals.dictation_id = reports.dictation_id
            AND kind = 'review' AND returned_at IS NOT NULL
        ) FROM reports WHERE finished_by IS NOT NULL"""
    )
    op.drop_index("reports_finished_on_ix", "reports")
    op.drop_column("reports", "finished_by")
    op.drop_column("reports", "finished_on")
    with op.batch_alter_table("editing_time") as editing_time:
        editing_time.drop_constraint("editing_time_dictation_id_fk", type_="foreignkey")
