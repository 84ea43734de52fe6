"""Which drafts still lack the second pass: so far, all."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    op.add_column("drafts", sa.Column("provisional", sa.Boolean, nullable=False, server_default=sa.true()))
