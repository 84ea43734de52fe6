"""A register of patients and visits, and an address book. Jobs with a name and a number get their patient.

A number that jobs give to different names is nobody's, until a person or a feed says whose it is.
"""

from collections import defaultdict
from itertools import combinations
from typing import Any

import sqlalchemy as sa
from alembic import op

from engine.workspace.identity import family_and_given, names_differ, number_key
from engine.workspace.patients import search_words

revision = "10"
down_revision = "9"

_PREFIXED = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    patients = _numbered(
        "patients",
        *_texts("family", "given", "record_number", "sex"),
        sa.Column("born", sa.Date),
        sa.Column("listed", sa.Boolean, nullable=False),
        sa.Column("stated", sa.JSON, nullable=False),
    )
    numbers = op.create_table(
        "patient_numbers",
        sa.Column("key", _PREFIXED),
        *_of_patient("patient_numbers"),
        sa.PrimaryKeyConstraint("key", name="patient_numbers_pk"),
    )
    words = op.create_table(
        "patient_words",
        sa.Column("word", _PREFIXED),
        *_of_patient("patient_words"),
        sa.PrimaryKeyConstraint("word", "patient_id", name="patient_words_pk"),
    )
    _numbered(
        "visits",
        *_of_patient("visits"),
        *_texts("number", "appointment", "time", "doctor", "facility", "referring_doctor"),
        sa.Column("day", sa.Date),
        sa.Column("cancelled", sa.Boolean, nullable=False),
        sa.Column("stated", sa.JSON, nullable=False),
    )
    _numbered(
        "contacts",
        *_texts("name", "key", "practice", "address", "fax", "identifier"),
        sa.UniqueConstraint("key", name="contacts_key_uq"),
    )
    op.add_column("dictations", sa.Column("copies", sa.JSON, nullable=False, server_default="[]"))
    for noun in ("patient", "visit"):  # Alembic would copy the table on SQLite, which cascades its deletion.
        link = f"CONSTRAINT dictations_{noun}_id_fk REFERENCES {noun}s (id)"
        op.execute(f"ALTER TABLE dictations ADD COLUMN {noun}_id INTEGER {link}")
    for table, *columns in (
        ("patients", "born"),
        ("patient_numbers", "patient_id"),
        ("patient_words", "patient_id", "word"),
        *(("visits", column) for column in ("patient_id", "number", "day")),
        *(("dictations", column) for column in ("patient_id", "visit_id")),
    ):
        op.create_index(f"{table}_{columns[0]}_ix", table, columns)
    _register_jobs(patients, numbers, words)


def _register_jobs(patients: sa.Table, numbers: sa.Table, words: sa.Table) -> None:
    connection, by_number = op.get_bind(), defaultdict(list)
    for job in connection.execute(sa.text("SELECT id, patient, record_number FROM dictations ORDER BY id")):
        if search_words(job.patient) and (key := number_key(job.record_number)):
            by_number[key].append(job)
    for key, jobs in by_number.items():
        names = list(dict.fromkeys(job.patient for job in jobs))
        if any(names_differ(*pair) for pair in combinations(names, 2)):
            continue
        family, given = family_and_given(max(names, key=len))
        number = max((job.record_number for job in jobs), key=len)
        patient: dict[str, Any] = {"family": family, "given": given, "record_number": number}
        patient |= {"sex": "", "listed": False, "stated": {}}
        new = connection.scalar(patients.insert().returning(patients.c.id), patient)
        connection.execute(numbers.insert(), {"key": key, "patient_id": new})
        own = set(search_words(f"{family} {given}"))
        connection.execute(words.insert(), [{"word": word, "patient_id": new} for word in own])
        tied = sa.text("UPDATE dictations SET patient_id = :patient WHERE id = :job")
        connection.execute(tied, [{"patient": new, "job": job.id} for job in jobs])


def _numbered(name: str, *parts: Any) -> sa.Table:
    key = sa.Column("id", sa.Integer), sa.PrimaryKeyConstraint("id", name=f"{name}_pk")
    return op.create_table(name, *key, *parts, sqlite_autoincrement=True)


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def _of_patient(table: str) -> tuple[Any, ...]:
    return sa.Column("patient_id", sa.Integer, nullable=False), sa.ForeignKeyConstraint(
        ["patient_id"], ["patients.id"], name=f"{table}_patient_id_fk", ondelete="CASCADE"
    )
