"""A doctor can retire, and keeps every name that they have had. Doctors who look alike stay apart."""

import sqlalchemy as sa
from alembic import op

from engine.workspace.doctor_names import person_key

revision = "9"
down_revision = "8"


def upgrade() -> None:
    op.add_column("doctors", sa.Column("retired", sa.Boolean, nullable=False, server_default=sa.false()))
    names = op.create_table(
        "doctor_names",
        sa.Column("id", sa.Integer),
        sa.Column("doctor_id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="doctor_names_pk"),
        sa.UniqueConstraint("key", name="doctor_names_key_uq"),
        sa.ForeignKeyConstraint(
            ["doctor_id"], ["doctors.id"], name="doctor_names_doctor_id_fk", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    for column in ("doctor_id", "person"):
        op.create_index(f"doctor_names_{column}_ix", "doctor_names", [column])
    stored = op.get_bind().execute(sa.text("SELECT id, name, key FROM doctors ORDER BY id")).all()
    rows = [
        {"doctor_id": at, "name": name, "key": key, "person": person_key(name)} for at, name, key in stored
    ]
    op.bulk_insert(names, rows)
