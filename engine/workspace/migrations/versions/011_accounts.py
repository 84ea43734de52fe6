"""Trainees, scored reviews, and each job's turnaround. The log tells when older jobs came and went."""

import sqlalchemy as sa
from alembic import op

revision = "11"
down_revision = "10"

_FIRST = (
    "(SELECT min(at) FROM log WHERE log.dictation_id = {} AND log.action || '' = '{}')"  # By the job's index.
)
_OF_JOB = "(SELECT {} FROM dictations WHERE dictations.id = line_counts.dictation_id)"


def upgrade() -> None:
    op.create_table(
        "staff",
        sa.Column("name", sa.Text),
        sa.Column("trainee", sa.Boolean, nullable=False),
        sa.Column("removed", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("name", name="staff_pk"),
    )
    op.create_table(
        "review_scores",
        sa.Column("referral_id", sa.Integer, autoincrement=False),
        sa.Column("dictation_id", sa.Integer, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("classes", sa.JSON, nullable=False),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("critical", "noncritical", "score")),
        sa.PrimaryKeyConstraint("referral_id", name="review_scores_pk"),
    )
    op.create_index("review_scores_day_ix", "review_scores", ["day"])
    op.add_column("dictations", sa.Column("arrived_at", sa.DateTime))
    op.add_column("line_counts", sa.Column("work_type", sa.Text, nullable=False, server_default=""))
    for name in ("arrived_at", "due", "finished_at"):
        op.add_column("line_counts", sa.Column(name, sa.DateTime))

    op.execute(f"UPDATE dictations SET arrived_at = {_FIRST.format('dictations.id', 'imported')}")
    op.execute(
        f"UPDATE line_counts SET work_type = coalesce({_OF_JOB.format('work_type')}, ''), "
        f"due = {_OF_JOB.format('due')}, "
        f"arrived_at = {_FIRST.format('line_counts.dictation_id', 'imported')}, "
        f"finished_at = {_FIRST.format('line_counts.dictation_id', 'finished')}"
    )
    # Or finishing one again would count as its first time.
    op.execute("UPDATE line_counts SET due = NULL, arrived_at = NULL WHERE finished_at IS NULL")
    if sa.inspect(op.get_bind()).has_table("earmark_people"):  # Removing a person left their jobs to them.
        op.execute("DELETE FROM assignments WHERE assignee NOT IN (SELECT login FROM earmark_people)")
