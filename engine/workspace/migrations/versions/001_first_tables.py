"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("loose_since", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="blobs_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("blobs_loose_since_ix", "blobs", ["loose_since"])
    op.create_table(
        "doctors",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="doctors_pk"),
        sa.UniqueConstraint("key", name="doctors_key_uq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "settings",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="settings_pk"),
    )
    op.create_table(
        "blob_parts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name="blob_parts_blob_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="blob_parts_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("blob_parts_blob_id_ix", "blob_parts", ["blob_id"])
    op.create_table(
        "dictations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("doctor_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("source_fingerprint", sa.Text(), nullable=True),
        sa.Column("audio_fingerprint", sa.Text(), nullable=False),
        sa.Column("audio_id", sa.Integer(), nullable=False),
        sa.Column("duration", sa.Float(), nullable=False),
        sa.Column("dictated_on", sa.Date(), nullable=False),
        sa.Column("patient", sa.Text(), nullable=False),
        sa.Column("record_number", sa.Text(), nullable=False),
        sa.Column("service_date", sa.Date(), nullable=True),
        sa.Column("work_type", sa.Text(), nullable=False),
        sa.Column("due", sa.DateTime(), nullable=True),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("search_text", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("draft_requests", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=True),
        sa.Column("cursor", sa.Integer(), nullable=False),
        sa.Column("audio_seconds", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["audio_id"], ["blobs.id"], name="dictations_audio_id_fk"),
        sa.ForeignKeyConstraint(["doctor_id"], ["doctors.id"], name="dictations_doctor_id_fk"),
        sa.PrimaryKeyConstraint("id", name="dictations_pk"),
        sa.UniqueConstraint("source_fingerprint", name="dictations_source_fingerprint_uq"),
        sqlite_autoincrement=True,
    )
    op.create_index("dictations_audio_fingerprint_ix", "dictations", ["audio_fingerprint"])
    op.create_index("dictations_audio_id_ix", "dictations", ["audio_id"])
    op.create_index("dictations_doctor_id_ix", "dictations", ["doctor_id"])
    op.create_index("dictations_draft_requests_ix", "dictations", ["draft_requests"])
    op.create_index("dictations_status_ix", "dictations", ["status"])
    op.create_table(
        "emissions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("audio_fingerprint", sa.Text(), nullable=False),
        sa.Column("acoustic_key", sa.Text(), nullable=False),
        sa.Column("profile", sa.Text(), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=False),
        sa.Column("cached_on", sa.Date(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name="emissions_blob_id_fk"),
        sa.PrimaryKeyConstraint("id", name="emissions_pk"),
        sa.UniqueConstraint(
            "audio_fingerprint", "acoustic_key", "profile", name="emissions_audio_fingerprint_uq"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("emissions_blob_id_ix", "emissions", ["blob_id"])
    op.create_table(
        "models",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name="models_blob_id_fk"),
        sa.PrimaryKeyConstraint("id", name="models_pk"),
        sa.UniqueConstraint("name", name="models_name_uq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "terms",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("doctor_id", sa.Integer(), nullable=True),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("sounds_like", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["doctor_id"], ["doctors.id"], name="terms_doctor_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="terms_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("terms_doctor_id_ix", "terms", ["doctor_id"])
    op.create_table(
        "default_models",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("doctor_id", sa.Integer(), nullable=True),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["doctor_id"], ["doctors.id"], name="default_models_doctor_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name="default_models_model_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="default_models_pk"),
        sa.UniqueConstraint("doctor_id", name="default_models_doctor_id_uq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "drafts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("dictation_id", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dictation_id"], ["dictations.id"], name="drafts_dictation_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="drafts_pk"),
        sa.UniqueConstraint("dictation_id", "model", name="drafts_dictation_id_uq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "editing_time",
        sa.Column("dictation_id", sa.Integer(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dictation_id"], ["dictations.id"], name="editing_time_dictation_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dictation_id", "author", "day", name="editing_time_pk"),
    )
    op.create_index("editing_time_day_ix", "editing_time", ["day"])
    op.create_table(
        "reports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("doctor_id", sa.Integer(), nullable=False),
        sa.Column("dictation_id", sa.Integer(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("search_name", sa.Text(), nullable=False),
        sa.Column("written_on", sa.Date(), nullable=False),
        sa.Column("finished_by", sa.Text(), nullable=True),
        sa.Column("finished_on", sa.Date(), nullable=True),
        sa.Column("characters", sa.Integer(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("search_text", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dictation_id"], ["dictations.id"], name="reports_dictation_id_fk", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["doctor_id"], ["doctors.id"], name="reports_doctor_id_fk"),
        sa.PrimaryKeyConstraint("id", name="reports_pk"),
        sa.UniqueConstraint("dictation_id", name="reports_dictation_id_uq"),
        sqlite_autoincrement=True,
    )
    op.create_index("reports_doctor_id_ix", "reports", ["doctor_id", "written_on"])
    op.create_index("reports_fingerprint_ix", "reports", ["fingerprint"])
    op.create_index("reports_finished_on_ix", "reports", ["finished_on"])
    op.create_table(
        "versions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("dictation_id", sa.Integer(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("saved_at", sa.DateTime(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("truth_kind", sa.Text(), nullable=True),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("truth", sa.Text(), nullable=False),
        sa.Column("state", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["dictation_id"], ["dictations.id"], name="versions_dictation_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="versions_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("versions_dictation_id_ix", "versions", ["dictation_id"])
    op.create_table(
        "watched_files",
        sa.Column("path_fingerprint", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("dictation_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["dictation_id"], ["dictations.id"], name="watched_files_dictation_id_fk", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("path_fingerprint", name="watched_files_pk"),
    )
    op.create_index("watched_files_dictation_id_ix", "watched_files", ["dictation_id"])
