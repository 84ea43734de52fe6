"""Claims, assignments, questions and reviews."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    _of_dictation(
        "claims",
        "dictation_id",
        "until",
        *_required(author=sa.Text(), token=sa.Text(), revision=sa.Integer(), until=sa.Float()),
    )
    _of_dictation("assignments", "dictation_id", "assignee", *_required(assignee=sa.Text()))
    _of_dictation(
        "referrals",
        "id",
        "returned_at",
        *_required(id=sa.Integer(), kind=sa.Text(), author=sa.Text(), sent_at=sa.DateTime()),
        sa.Column("supervisor", sa.Text()),
        sa.Column("returned_at", sa.DateTime()),
        *_required(seen=sa.Boolean(), question=sa.Text(), comment=sa.Text()),
        *_required(sent_text=sa.Text(), returned_text=sa.Text()),
    )
    op.create_index("referrals_dictation_id_ix", "referrals", ["dictation_id"])


def _required(**kinds: sa.types.TypeEngine) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _of_dictation(name: str, key: str, indexed: str, *columns: sa.Column) -> None:
    op.create_table(
        name,
        *_required(dictation_id=sa.Integer()),
        *columns,
        sa.ForeignKeyConstraint(
            ["dictation_id"], ["dictations.id"], name=f"{name}_dictation_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(key, name=f"{name}_pk"),
        sqlite_autoincrement=key == "id",
    )
    op.create_index(f"{name}_{indexed}_ix", name, [indexed])
