"""Kept results, listeners' ratings, and a built-in choice as a doctor's default model."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _per_dictation(
        "results",
        "slot",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    _per_dictation("ratings", "author", sa.Column("score", sa.Integer(), nullable=False))
    op.create_table(
        "findings",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("dictation_ids", sa.JSON(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="findings_pk"),
    )
    with op.batch_alter_table("default_models", table_kwargs={"sqlite_autoincrement": True}) as defaults:
        defaults.add_column(sa.Column("built_in", sa.Text(), nullable=True))
        defaults.alter_column("model_id", existing_type=sa.Integer(), nullable=True)


def _per_dictation(name: str, told_apart_by: str, *columns: sa.Column) -> None:
    op.create_table(
        name,
        sa.Column("dictation_id", sa.Integer(), nullable=False),
        sa.Column(told_apart_by, sa.Text(), nullable=False),
        *columns,
        sa.ForeignKeyConstraint(
            ["dictation_id"], ["dictations.id"], name=f"{name}_dictation_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dictation_id", told_apart_by, name=f"{name}_pk"),
    )
