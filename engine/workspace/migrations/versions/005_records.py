"""The log of who did what, and what a split sets aside."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.create_table(
        "log",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False, index=True),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False, index=True),
        sa.Column("dictation_id", sa.Integer, index=True),
        sa.Column("detail", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "originals",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("dictation_id", sa.Integer, nullable=False, index=True),
        sa.Column("second_id", sa.Integer, index=True),
        sa.Column("audio_id", sa.Integer, sa.ForeignKey("blobs.id"), nullable=False, index=True),
        sa.Column("texts", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
