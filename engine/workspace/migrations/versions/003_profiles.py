"""Doctors' profiles."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    required: dict[str, sa.types.TypeEngine] = {
        "part": sa.Text(),
        "made_at": sa.DateTime(),
        "author": sa.Text(),
        "automatic": sa.Boolean(),
        "won": sa.Boolean(),
        "rolled_back": sa.Boolean(),
        "trial": sa.JSON(),
        "dictation_ids": sa.JSON(),
        "habits": sa.Text(),
        "key": sa.Text(),
    }
    op.create_table(
        "profiles",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("doctor_id", sa.Integer()),
        *(sa.Column(name, kind, nullable=False) for name, kind in required.items()),
        sa.Column("data", sa.LargeBinary()),
        sa.ForeignKeyConstraint(
            ["doctor_id"], ["doctors.id"], name="profiles_doctor_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="profiles_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("profiles_doctor_id_ix", "profiles", ["doctor_id"])
