"""The tables, and who may write each on a server. Any change needs a migration and a higher `REVISION`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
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
    false,
    true,
)

ANYONE = "true"
SUPERVISORS = "false"
NOBODY = None  # Not even a supervisor.

REVISION = 13

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_name)s_uq",
        "ix": "%(table_name)s_%(column_0_name)s_ix",
    }
)

# Words are learned by themselves after each report, under the login of whoever finished it.
_BY_ITSELF = "{0}.part = 'words' AND {0}.automatic AND NOT {0}.rolled_back"


@dataclass(frozen=True)
class Rights:
    """Who may change a table on a server.

    Each rule is one of the above, or SQL about OLD and NEW that a transcriptionist's change must meet.
    """

    insert: str | None = ANYONE
    update: str | None = ANYONE
    delete: str | None = ANYONE
    signed: str | None = None  # A column that the server sets to the login, and that cannot be changed.
    what: str = "change this"  # Ends the sentence "Only a supervisor can".


def rights(**rules: Any) -> dict[str, Rights]:
    """For a table's `info`."""
    return {"rights": Rights(**rules)}


def supervised(what: str) -> dict[str, Rights]:
    return rights(insert=SUPERVISORS, update=SUPERVISORS, delete=SUPERVISORS, what=what)


def rights_of(table: Table) -> Rights:
    return table.info.get("rights", Rights())


class AnyText(TypeDecorator[str]):
    """Text without what a database refuses: NUL, and the lone surrogates of undecodable file names."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "").encode(errors="replace").decode()


class Moment(TypeDecorator[datetime]):
    """A time that is stored in UTC, and given and read in this PC's time zone."""

    impl = DateTime
    cache_ok = True
    _YEARS = range(1971, 3000)  # Outside these, a system may not know its time zone.

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value and value.year in self._YEARS else value

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value and value.year in self._YEARS:
            return datetime.fromtimestamp(value.replace(tzinfo=UTC).timestamp())
        return value


def table(name: str, *parts: Any, **options: Any) -> Table:
    # Ids are never reused, so a late result cannot land on a newer row.
    key = Column("id", Integer, primary_key=True)
    return Table(name, metadata, key, *parts, sqlite_autoincrement=True, **options)


def required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def link(name: str, target: str, on_delete: str | None = "CASCADE", **options: Any) -> Column[int]:
    options.setdefault("nullable", False)
    return Column(name, Integer, ForeignKey(f"{target}.id", ondelete=on_delete), **options)


# How the keys begin that any PC writes by itself. They are nobody's choice, so they are not logged.
OPEN_SETTINGS = ("shared.", "open_folder/", "style.knowledge", "style.sources", "style.texts")
BULK = "in bulk: "  # Begins the detail of a log entry that only a supervisor may make.

_OPEN_KEY = "(" + " OR ".join(f"starts_with({{0}}.key, '{start}')" for start in OPEN_SETTINGS) + ")"
_OWN = "OLD.author = session_user"
_OWN_ROWS = rights(update=_OWN, delete=_OWN, signed="author", what="change another person's figures")

# `loose_since` is set while nothing refers to a blob: during its upload, and once it is released.
blobs = table("blobs", Column("loose_since", Float, index=True))

blob_parts = table(
    "blob_parts",
    link("blob_id", "blobs", index=True),
    required("data", LargeBinary),
    info=rights(
        insert="NOT earmark_holds(NEW.blob_id)",
        update=NOBODY,
        delete="NOT earmark_holds(OLD.blob_id)",
        what="change or delete a recording or a model",
    ),
)

# A `key` is its row's name with case folded.
doctors = table(
    "doctors",
    required("name", AnyText),
    required("key", AnyText, unique=True),
    required("retired", Boolean, server_default=false()),
    info=rights(update=SUPERVISORS, delete=SUPERVISORS, what="rename or delete a doctor"),
)

# Every name that a doctor has had. `person` is its `person_key`, which older doctors may share.
doctor_names = table(
    "doctor_names",
    link("doctor_id", "doctors", index=True),
    required("name", AnyText),
    required("key", AnyText, unique=True),
    required("person", AnyText, index=True),
    info=rights(
        insert="EXISTS (SELECT FROM doctors WHERE id = NEW.doctor_id AND key = NEW.key)",
        update=SUPERVISORS,
        delete=SUPERVISORS,
        what="rename or merge doctors",
    ),
)

# Sorted by its bytes on a server too, so that a range of it is a prefix.
_PREFIXED = AnyText().with_variant(Text(collation="C"), "postgresql")
_UNLISTED = "(SELECT NOT listed FROM patients WHERE id = {}.patient_id)"
_REGISTER = "change the register of patients"
_OF_UNLISTED = rights(
    insert=_UNLISTED.format("NEW"), update=SUPERVISORS, delete=_UNLISTED.format("OLD"), what=_REGISTER
)

# A patient who is not `listed` was brought in by jobs alone, and goes with the last of them.
# `stated` has the stamp of each field's latest statement, so that a late message cannot undo a newer one.
patients = table(
    "patients",
    required("family", AnyText),
    required("given", AnyText),
    required("record_number", AnyText),
    Column("born", Date, index=True),
    required("sex", Text),
    required("listed", Boolean),
    required("stated", JSON),
    info=rights(
        insert="NOT NEW.listed",
        update="NOT (OLD.listed OR NEW.listed)",
        delete="NOT OLD.listed",
        what=_REGISTER,
    ),
)

# Every record number that a patient has had, by its `number_key`.
patient_numbers = Table(
    "patient_numbers",
    metadata,
    Column("key", _PREFIXED, primary_key=True),
    link("patient_id", "patients", index=True),
    info=_OF_UNLISTED,
)

# The words of each patient's name, folded, for looking one up.
patient_words = Table(
    "patient_words",
    metadata,
    Column("word", _PREFIXED, primary_key=True),
    link("patient_id", "patients", primary_key=True),
    Index(None, "patient_id", "word"),
    info=_OF_UNLISTED,
)

# `doctor` is as the feed spells it, and need not be one of ours. `time` is HH:MM by the office's clock.
visits = table(
    "visits",
    link("patient_id", "patients", index=True),
    required("number", AnyText, index=True),
    required("appointment", AnyText),
    Column("day", Date, index=True),
    required("time", Text),
    required("doctor", AnyText),
    required("facility", AnyText),
    required("referring_doctor", AnyText),
    required("cancelled", Boolean),
    required("stated", JSON),
    info=supervised(_REGISTER),
)

# The address book.
contacts = table(
    "contacts",
    required("name", AnyText),
    required("key", AnyText, unique=True),
    required("practice", AnyText),
    required("address", AnyText),
    required("fax", AnyText),
    required("identifier", AnyText),
)

dictations = table(
    "dictations",
    link("doctor_id", "doctors", None, index=True),
    required("name", AnyText),
    required("file_stem", AnyText, server_default=""),
    Column("split_from", Integer),
    Column("source_fingerprint", Text, unique=True),
    required("audio_fingerprint", Text, index=True),
    link("audio_id", "blobs", None, index=True),
    required("duration", Float),
    required("dictated_on", Date),
    required("patient", AnyText),
    required("record_number", AnyText),
    link("patient_id", "patients", None, nullable=True, index=True),
    link("visit_id", "visits", None, nullable=True, index=True),
    required("copies", JSON, server_default="[]"),
    Column("service_date", Date),
    required("work_type", AnyText),
    Column("due", Moment),
    required("priority", Integer),
    required("search_text", AnyText),
    required("status", Text, index=True),
    required("problem", AnyText, default=""),
    Column("model", AnyText),
    required("draft_requests", Integer, index=True),
    # Counts changes of text, so that a window can tell when it has fallen behind.
    required("revision", Integer, default=0),
    Column("version_id", Integer),
    required("cursor", Integer, default=0),
    required("audio_seconds", Float, default=0.0),
    Column("audio_removed_on", Date),  # By retention. `audio_id` is then an empty blob.
    required("legal_hold", Boolean, server_default=false()),
    Column("arrived_at", Moment, default=datetime.now),
    info=rights(
        update="""CASE
            WHEN NEW.id <> OLD.id OR NEW.arrived_at IS DISTINCT FROM OLD.arrived_at THEN false
            WHEN NEW.legal_hold <> OLD.legal_hold THEN false
            WHEN NEW.audio_removed_on IS DISTINCT FROM OLD.audio_removed_on THEN false
            WHEN (NEW.audio_id, NEW.audio_fingerprint) <> (OLD.audio_id, OLD.audio_fingerprint)
                THEN earmark_splitting(OLD.id, NULL)
            ELSE NEW.version_id IS NOT DISTINCT FROM OLD.version_id
                OR EXISTS (SELECT FROM versions WHERE id = NEW.version_id AND dictation_id = OLD.id)
        END""",
        delete=SUPERVISORS,
        what="delete a dictation",
    ),
)

drafts = table(
    "drafts",
    link("dictation_id", "dictations"),
    required("model", AnyText),
    required("data", LargeBinary),
    required("provisional", Boolean, server_default=true()),
    UniqueConstraint("dictation_id", "model"),
)

versions = table(
    "versions",
    link("dictation_id", "dictations", index=True),
    required("author", AnyText),
    required("saved_at", DateTime),
    required("kind", Text),
    Column("truth_kind", Text),
    required("report", AnyText),
    required("truth", AnyText),
    Column("state", LargeBinary),
    Column("source_model", AnyText),  # Whose draft was corrected. None for imported truth.
    Column("covered_seconds", Float),  # None if the truth covers the whole recording.
    info=rights(
        update="NEW.kind = 'saved' AND to_jsonb(NEW) - 'kind' = to_jsonb(OLD) - 'kind'",
        delete="""CASE WHEN OLD.kind <> 'saved' AND OLD.author = session_user THEN true
            ELSE earmark_splitting(OLD.dictation_id, OLD.report) END""",
        signed="author",
        what="change or delete a saved version",
    ),
)

reports = table(
    "reports",
    link("doctor_id", "doctors", None),
    link("dictation_id", "dictations", nullable=True, unique=True),
    required("name", AnyText),
    required("search_name", AnyText),
    required("written_on", Date),
    required("characters", Integer),
    required("fingerprint", Text, index=True),
    required("search_text", AnyText),
    required("text", AnyText),
    Index(None, "doctor_id", "written_on"),
    info=rights(
        update="""NEW.dictation_id = OLD.dictation_id
            AND (NEW.text = OLD.text
                OR NEW.text IN (SELECT report FROM versions WHERE dictation_id = OLD.dictation_id))""",
        delete="earmark_splitting(OLD.dictation_id, OLD.text)",
        what="delete or replace a finished report",
    ),
)

# These two are pay records. They hold nothing of the patient, and outlive their dictations.
line_counts = Table(
    "line_counts",
    metadata,
    Column("dictation_id", Integer, primary_key=True, autoincrement=False),
    link("doctor_id", "doctors", None),
    required("author", AnyText),
    required("day", Date, index=True),
    required("characters", Integer),
    required("reviewed", Boolean, default=False),
    required("work_type", AnyText, server_default=""),
    Column("arrived_at", Moment),
    Column("due", Moment),  # As it stood when the report was first finished.
    Column("finished_at", Moment),  # None until it is free to leave.
    info=rights(
        insert="""NOT NEW.reviewed AND (NEW.author = session_user OR EXISTS (
            SELECT FROM originals JOIN line_counts AS whole USING (dictation_id)
            WHERE second_id IS NULL AND (whole.author, whole.day) = (NEW.author, NEW.day)))""",
        update="""(NEW.dictation_id, NEW.author, NEW.day, NEW.reviewed)
            = (OLD.dictation_id, OLD.author, OLD.day, OLD.reviewed)
            AND (NEW.arrived_at, NEW.due) IS NOT DISTINCT FROM (OLD.arrived_at, OLD.due)
            AND (NEW.finished_at IS NOT DISTINCT FROM OLD.finished_at
                OR OLD.finished_at IS NULL AND NOT earmark_held(OLD.dictation_id))
            AND EXISTS (SELECT FROM dictations WHERE id = OLD.dictation_id)""",
        delete=NOBODY,
        what="change whose lines a report counts toward, or its turnaround",
    ),
)

editing_time = Table(
    "editing_time",
    metadata,
    Column("dictation_id", Integer, primary_key=True),
    Column("author", AnyText, primary_key=True),
    Column("day", Date, primary_key=True, index=True),
    required("seconds", Float),
    info=_OWN_ROWS,
)

# `blob_id` is set on a database server; in a folder the file itself is the model.
models = table(
    "models",
    required("name", AnyText, unique=True),
    required("file_name", Text),
    link("blob_id", "blobs", None, nullable=True),
    required("created_at", DateTime),
    required("size", BigInteger),
    required("details", JSON),
    info=supervised("add, replace or remove a model"),
)

# In these two, no doctor means the whole office.
default_models = table(
    "default_models",
    link("doctor_id", "doctors", nullable=True, unique=True),
    link("model_id", "models", nullable=True),
    Column("built_in", Text),  # In place of a model: the starter model, none, or another speech model.
    info=supervised("choose the default model"),
)

terms = table(
    "terms",
    link("doctor_id", "doctors", nullable=True, index=True),
    required("key", AnyText),
    required("text", AnyText),
    required("sounds_like", JSON),
)

# Abbreviations and normals. An empty `owner` is the whole office. A change replaces the row.
snippets = table(
    "snippets",
    required("kind", Text),
    required("owner", AnyText),
    link("doctor_id", "doctors", nullable=True),
    required("work_type", AnyText),
    required("name", AnyText),
    required("text", AnyText),
    Index(None, "owner", "kind"),
    info=rights(
        insert="NEW.owner IN ('', session_user)",
        update=NOBODY,
        delete="OLD.owner IN ('', session_user)",
        what="change another person's abbreviations and normals",
    ),
)

emissions = table(
    "emissions",
    required("audio_fingerprint", Text),
    required("acoustic_key", Text),
    required("profile", AnyText),
    link("blob_id", "blobs", None, index=True),
    required("cached_on", Date),
    UniqueConstraint("audio_fingerprint", "acoustic_key", "profile"),
)

settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    required("revision", Integer),
    required("value", LargeBinary),
    info=rights(
        insert=_OPEN_KEY.format("NEW"),
        update=f"NEW.key = OLD.key AND {_OPEN_KEY.format('OLD')}",
        delete=SUPERVISORS,
        what="change the office's settings",
    ),
)

# What was computed from one dictation. `key` names the inputs, so that a stale result is not used.
results = Table(
    "results",
    metadata,
    link("dictation_id", "dictations", primary_key=True),
    Column("slot", AnyText, primary_key=True),
    required("key", Text),
    required("data", LargeBinary),
)

# What was computed from many.
findings = Table(
    "findings",
    metadata,
    Column("name", Text, primary_key=True),
    required("key", Text),
    required("dictation_ids", JSON),
    required("data", LargeBinary),
)

ratings = Table(
    "ratings",
    metadata,
    link("dictation_id", "dictations", primary_key=True),
    Column("author", AnyText, primary_key=True),
    required("score", Integer),
    info=_OWN_ROWS,
)

# Files taken from the watched folder. A row outlives its dictation, so a deleted one stays deleted.
watched_files = Table(
    "watched_files",
    metadata,
    Column("path_fingerprint", Text, primary_key=True),
    required("stamp", Text),
    link("dictation_id", "dictations", "SET NULL", nullable=True, index=True),
)

provenance = Table(
    "provenance",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("audio_fingerprint", Text, primary_key=True),
    info=rights(update=NOBODY, delete=NOBODY),
)

# `at` is in UTC. An entry outlives its dictation.
log = table(
    "log",
    required("at", DateTime, index=True),
    required("author", AnyText),
    required("action", Text, index=True),
    Column("dictation_id", Integer, index=True),
    required("detail", Text),
    # Earmark makes the entry before it writes anything, so refusing the entry stops the export.
    info=rights(
        insert=f"""NEW.action NOT IN ('exported', 'printed') OR NEW.detail = 'truth'
            OR NOT (starts_with(NEW.detail, '{BULK}') OR earmark_held(NEW.dictation_id))""",
        update=NOBODY,
        delete=NOBODY,
        signed="author",
        what="export in bulk, or release a report that is held for review",
    ),
)

# The recording and texts that a transcriptionist's split replaced. Only the server writes them.
originals = table(
    "originals",
    required("dictation_id", Integer, index=True),
    Column("second_id", Integer, index=True),
    link("audio_id", "blobs", None, index=True),
    required("texts", JSON),
    info=rights(insert=NOBODY, update=NOBODY, delete=SUPERVISORS, what="delete what a split replaced"),
)


# The last window to have a dictation, and the revision it reached. `until` is by the database's clock.
claims = Table(
    "claims",
    metadata,
    link("dictation_id", "dictations", primary_key=True),
    required("author", AnyText),
    required("token", Text),
    required("revision", Integer),
    required("until", Float, index=True),
)

assignments = Table(
    "assignments",
    metadata,
    link("dictation_id", "dictations", primary_key=True),
    required("assignee", AnyText, index=True),
    info=supervised("assign jobs"),
)

# An author's report before a supervisor, with a question or for review. It is open until `returned_at`.
referrals = table(
    "referrals",
    link("dictation_id", "dictations", index=True),
    required("kind", Text),
    required("author", AnyText),
    required("sent_at", DateTime),
    required("question", AnyText, default=""),
    Column("supervisor", AnyText),
    Column("returned_at", DateTime, index=True),
    required("comment", AnyText, default=""),
    required("seen", Boolean, default=False),
    required("sent_text", AnyText, default=""),
    required("returned_text", AnyText, default=""),
    info=rights(
        insert="NEW.kind IN ('question', 'hold') AND NEW.author = session_user AND NEW.returned_at IS NULL",
        update="""CASE
            WHEN to_jsonb(NEW) - 'seen' = to_jsonb(OLD) - 'seen' AND OLD.author = session_user THEN true
            WHEN to_jsonb(NEW) = to_jsonb(OLD) || '{"comment": "", "sent_text": "", "returned_text": ""}'
                THEN earmark_splitting(OLD.dictation_id, NULL)
        END""",
        delete="""CASE WHEN OLD.kind = 'question' AND OLD.returned_at IS NULL THEN true
            ELSE earmark_splitting(OLD.dictation_id, NULL) END""",
        what="answer questions and review reports",
    ),
)

# Like the pay records, a score holds nothing of the patient, and outlives its dictation.
review_scores = Table(
    "review_scores",
    metadata,
    Column("referral_id", Integer, primary_key=True, autoincrement=False),
    required("dictation_id", Integer),
    required("author", AnyText),
    required("day", Date, index=True),
    required("classes", JSON),
    required("critical", Integer),
    required("noncritical", Integer),
    required("score", Integer),
    info=rights(insert=SUPERVISORS, update=SUPERVISORS, delete=NOBODY, what="score a review"),
)

# What the office has said of a person. A server keeps its logins apart, in `earmark_people`.
staff = Table(
    "staff",
    metadata,
    Column("name", AnyText, primary_key=True),
    required("trainee", Boolean),
    required("removed", Boolean),
    info=supervised("change the office's people"),
)


# A row is one part of a profile as it was learned once. A voice with no doctor is the office's.
profiles = table(
    "profiles",
    link("doctor_id", "doctors", nullable=True, index=True),
    required("part", Text),
    required("made_at", DateTime),
    required("author", AnyText),
    required("automatic", Boolean),
    required("won", Boolean),
    required("rolled_back", Boolean),
    required("trial", JSON),
    required("dictation_ids", JSON),
    required("habits", AnyText),
    required("key", Text),
    Column("data", LargeBinary),
    info=rights(
        insert=_BY_ITSELF.format("NEW"),
        update="false",
        delete=_BY_ITSELF.format("OLD"),
        signed="author",
        what="change a doctor's profile",
    ),
)


# Where finished reports go: to a `folder`, or else by MLLP. No doctor, and no work type, mean all.
routes = table(
    "routes",
    required("name", AnyText),
    required("key", AnyText, unique=True),
    link("doctor_id", "doctors", None, nullable=True),
    required("work_type", AnyText),
    required("form", Text),
    required("folder", AnyText),
    required("pattern", AnyText),
    required("host", AnyText),
    required("port", Integer),
    required("authority", AnyText),
    required("certificate", AnyText),
    required("private_key", AnyText),
    required("application", AnyText),
    required("facility", AnyText),
    required("office", AnyText),
    required("pc", AnyText),
    required("paused", Boolean),
    required("made_on", Date),
    info=supervised("set up delivery"),
)

# The outbox. `sendings` counts the times that a row left and was not refused: above 0 it may be on file, and
# its `content` and `filing` are fixed. A cancellation outlives its dictation until it is sent.
deliveries = table(
    "deliveries",
    link("route_id", "routes"),
    required("dictation_id", Integer, index=True),
    required("kind", Text),
    required("state", Text, index=True),
    required("reason", AnyText, default=""),
    required("document_id", Text),
    required("message_id", Text),
    required("changed_at", Moment),
    required("sendings", Integer, default=0),
    required("refusals", Integer, default=0),
    required("not_before", Float, default=0.0),
    required("file_key", AnyText, default="", index=True),
    required("filing", JSON, default={}),
    Column("content", LargeBinary),
    info=rights(
        insert="NEW.kind = 'cancellation' OR NOT earmark_held(NEW.dictation_id)",
        update="""(NEW.route_id, NEW.dictation_id, NEW.document_id)
            = (OLD.route_id, OLD.dictation_id, OLD.document_id)
            AND (NEW.state <> 'stopped' OR OLD.state = 'stopped')""",
        delete="""CASE WHEN OLD.kind = 'cancellation'
            THEN OLD.state = 'sent' AND NOT EXISTS (SELECT FROM dictations WHERE id = OLD.dictation_id)
            ELSE OLD.sendings = 0 END""",
        what="stop a delivery, or send a report that is held for review",
    ),
)

# The details that a job had when its report was reviewed, exported or delivered. Finish settles a row.
amendments = table(
    "amendments",
    link("dictation_id", "dictations", index=True),
    required("author", AnyText),
    required("at", Moment),
    required("was", JSON),
    required("settled", Boolean, default=False),
    info=rights(
        update="to_jsonb(NEW) - 'settled' = to_jsonb(OLD) - 'settled'",
        delete=SUPERVISORS,
        signed="author",
        what="change a job's earlier details",
    ),
)
