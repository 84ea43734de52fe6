"""The tables. Any change here needs a migration and a higher `REVISION`."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Date,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

REVISION = 2

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_name)s_uq",
        "ix": "%(table_name)s_%(column_0_name)s_ix",
    }
)


class AnyText(TypeDecorator[str]):
    """Text without what a database refuses: NUL, and the lone surrogates of undecodable file names."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "").encode(errors="replace").decode()


def _table(name: str, *parts: Any) -> Table:
    # Ids are never reused, so a late result cannot land on a newer row.
    return Table(name, metadata, Column("id", Integer, primary_key=True), *parts, sqlite_autoincrement=True)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _link(name: str, table: str, on_delete: str | None = "CASCADE", **options: Any) -> Column[int]:
    options.setdefault("nullable", False)
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete=on_delete), **options)


# `loose_since` is set while nothing refers to a blob: during its upload, and once it is released.
blobs = _table("blobs", Column("loose_since", Float, index=True))

blob_parts = _table("blob_parts", _link("blob_id", "blobs", index=True), _required("data", LargeBinary))

# A `key` is its row's name with case folded.
doctors = _table("doctors", _required("name", AnyText), _required("key", AnyText, unique=True))

dictations = _table(
    "dictations",
    _link("doctor_id", "doctors", None, index=True),
    _required("name", AnyText),
    Column("source_fingerprint", Text, unique=True),
    _required("audio_fingerprint", Text, index=True),
    _link("audio_id", "blobs", None, index=True),
    _required("duration", Float),
    _required("dictated_on", Date),
    _required("patient", AnyText),
    _required("record_number", AnyText),
    Column("service_date", Date),
    _required("work_type", AnyText),
    Column("due", DateTime),
    _required("priority", Integer),
    _required("search_text", AnyText),
    _required("status", Text, index=True),
    _required("problem", AnyText, default=""),
    Column("model", AnyText),
    _required("draft_requests", Integer, index=True),
    # Counts changes of text, so that a window can tell when it has fallen behind.
    _required("revision", Integer, default=0),
    Column("version_id", Integer),
    _required("cursor", Integer, default=0),
    _required("audio_seconds", Float, default=0.0),
)

drafts = _table(
    "drafts",
    _link("dictation_id", "dictations"),
    _required("model", AnyText),
    _required("data", LargeBinary),
    UniqueConstraint("dictation_id", "model"),
)

versions = _table(
    "versions",
    _link("dictation_id", "dictations", index=True),
    _required("author", AnyText),
    _required("saved_at", DateTime),
    _required("kind", Text),
    Column("truth_kind", Text),
    _required("report", AnyText),
    _required("truth", AnyText),
    Column("state", LargeBinary),
)

# Finished reports. One that was imported has no `finished_by`, and counts toward nobody's lines.
reports = _table(
    "reports",
    _link("doctor_id", "doctors", None),
    _link("dictation_id", "dictations", nullable=True, unique=True),
    _required("name", AnyText),
    _required("search_name", AnyText),
    _required("written_on", Date),
    Column("finished_by", AnyText),
    Column("finished_on", Date, index=True),
    _required("characters", Integer),
    _required("fingerprint", Text, index=True),
    _required("search_text", AnyText),
    _required("text", AnyText),
    Index(None, "doctor_id", "written_on"),
)

editing_time = Table(
    "editing_time",
    metadata,
    _link("dictation_id", "dictations", primary_key=True),
    Column("author", AnyText, primary_key=True),
    Column("day", Date, primary_key=True, index=True),
    _required("seconds", Float),
)

# `blob_id` is set on a database server; in a folder the file itself is the model.
models = _table(
    "models",
    _required("name", AnyText, unique=True),
    _required("file_name", Text),
    _link("blob_id", "blobs", None, nullable=True),
    _required("created_at", DateTime),
    _required("size", BigInteger),
    _required("details", JSON),
)

# In these two, no doctor means the whole office.
default_models = _table(
    "default_models",
    _link("doctor_id", "doctors", nullable=True, unique=True),
    _link("model_id", "models", nullable=True),
    Column("built_in", Text),  # In place of a model: the starter model, or none.
)

terms = _table(
    "terms",
    _link("doctor_id", "doctors", nullable=True, index=True),
    _required("key", AnyText),
    _required("text", AnyText),
    _required("sounds_like", JSON),
)

emissions = _table(
    "emissions",
    _required("audio_fingerprint", Text),
    _required("acoustic_key", Text),
    _required("profile", AnyText),
    _link("blob_id", "blobs", None, index=True),
    _required("cached_on", Date),
    UniqueConstraint("audio_fingerprint", "acoustic_key", "profile"),
)

settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    _required("revision", Integer),
    _required("value", LargeBinary),
)

# What was computed from one dictation. `key` names the inputs, so that a stale result is not used.
results = Table(
    "results",
    metadata,
    _link("dictation_id", "dictations", primary_key=True),
    Column("slot", AnyText, primary_key=True),
    _required("key", Text),
    _required("data", LargeBinary),
)

# What was computed from many.
findings = Table(
    "findings",
    metadata,
    Column("name", Text, primary_key=True),
    _required("key", Text),
    _required("dictation_ids", JSON),
    _required("data", LargeBinary),
)

ratings = Table(
    "ratings",
    metadata,
    _link("dictation_id", "dictations", primary_key=True),
    Column("author", AnyText, primary_key=True),
    _required("score", Integer),
)

# Files taken from the watched folder. A row outlives its dictation, so a deleted one stays deleted.
watched_files = Table(
    "watched_files",
    metadata,
    Column("path_fingerprint", Text, primary_key=True),
    _required("stamp", Text),
    _link("dictation_id", "dictations", "SET NULL", nullable=True, index=True),
)
