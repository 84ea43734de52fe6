"""Abbreviations and normals get a row each, and an owner. Those that are stored become the office's."""

import json

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"

_KINDS = {"editor.abbreviations": "abbreviation", "editor.templates": "normal"}


def upgrade() -> None:
    snippets = op.create_table(
        "snippets",
        sa.Column("id", sa.Integer),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("doctor_id", sa.Integer),
        sa.Column("work_type", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="snippets_pk"),
        sa.ForeignKeyConstraint(
            ["doctor_id"], ["doctors.id"], name="snippets_doctor_id_fk", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("snippets_owner_ix", "snippets", ["owner", "kind"])
    settings = sa.table("settings", sa.column("key", sa.Text), sa.column("value", sa.LargeBinary))
    for key, kind in _KINDS.items():
        stored = op.get_bind().scalar(sa.select(settings.c.value).where(settings.c.key == key))
        try:
            texts = json.loads(stored)["snippets"]
        except (TypeError, ValueError, KeyError):  # None, or damaged: that must not lock the office out.
            continue
        rows = [
            {"kind": kind, "owner": "", "work_type": "", "name": _storable(name), "text": _storable(text)}
            for name, text in texts.items()
        ]
        op.bulk_insert(snippets, rows)
        op.execute(settings.delete().where(settings.c.key == key))


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
