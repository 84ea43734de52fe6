"""Lasting file names, what belongs to which recording, line counts of their own, and due times in UTC."""

import re

import sqlalchemy as sa
from alembic import op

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
    *map(sa.column, ("patient", "record_number", "search_text")),
    sa.column("due", sa.DateTime),
)


def upgrade() -> None:
    op.add_column("dictations", sa.Column("file_stem", sa.Text, nullable=False, server_default=""))
    op.add_column("dictations", sa.Column("split_from", sa.Integer))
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
    _separate_pay_records()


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
