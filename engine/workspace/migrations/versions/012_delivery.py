"""Routes, the outbox, and the details that corrected jobs had."""

import sqlalchemy as sa
from alembic import op

revision = "12"
down_revision = "11"


def upgrade() -> None:
    texts = "name key work_type form folder pattern host authority certificate private_key"
    _create(
        "routes",
        dict.fromkeys(f"{texts} application facility office pc".split(), sa.Text)
        | {"port": sa.Integer, "paused": sa.Boolean, "made_on": sa.Date},
        sa.Column("doctor_id", sa.Integer),
        sa.UniqueConstraint("key", name="routes_key_uq"),
        sa.ForeignKeyConstraint(["doctor_id"], ["doctors.id"], name="routes_doctor_id_fk"),
    )
    _create(
        "deliveries",
        dict.fromkeys("route_id dictation_id sendings refusals".split(), sa.Integer)
        | dict.fromkeys("kind state reason document_id message_id file_key".split(), sa.Text)
        | {"changed_at": sa.DateTime, "not_before": sa.Float, "filing": sa.JSON},
        sa.Column("content", sa.LargeBinary),
        sa.ForeignKeyConstraint(["route_id"], ["routes.id"], "deliveries_route_id_fk", ondelete="CASCADE"),
    )
    for column in ("dictation_id", "state", "file_key"):
        op.create_index(f"deliveries_{column}_ix", "deliveries", [column])
    _create(
        "amendments",
        {"dictation_id": sa.Integer, "author": sa.Text, "at": sa.DateTime}
        | {"was": sa.JSON, "settled": sa.Boolean},
        sa.ForeignKeyConstraint(
            ["dictation_id"], ["dictations.id"], "amendments_dictation_id_fk", ondelete="CASCADE"
        ),
    )
    op.create_index("amendments_dictation_id_ix", "amendments", ["dictation_id"])


def _create(name: str, required: dict[str, type], *more: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer),
        *(sa.Column(column, kind, nullable=False) for column, kind in required.items()),
        *more,
        sa.PrimaryKeyConstraint("id", name=f"{name}_pk"),
        sqlite_autoincrement=True,
    )
