"""A job can lose its audio by age, and be put on legal hold."""

import sqlalchemy as sa
from alembic import op

revision = "13"
down_revision = "12"


def upgrade() -> None:
    op.add_column("dictations", sa.Column("audio_removed_on", sa.Date))
    op.add_column(
        "dictations", sa.Column("legal_hold", sa.Boolean, nullable=False, server_default=sa.false())
    )
