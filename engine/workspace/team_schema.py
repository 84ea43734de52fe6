"""The tables of claims, assignments, questions and reviews."""

from sqlalchemy import Boolean, Column, DateTime, Float, Integer, Table, Text

from engine.workspace.rights import rights, supervised
from engine.workspace.schema import AnyText, link, metadata, required, table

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
        insert="NEW.kind = 'question' AND NEW.author = session_user AND NEW.returned_at IS NULL",
        update="""CASE
            WHEN to_jsonb(NEW) - 'seen' = to_jsonb(OLD) - 'seen' AND OLD.author = session_user THEN true
            WHEN to_jsonb(NEW) = to_jsonb(OLD) || '{"comment": "", "sent_text": "", "returned_text": ""}'
                THEN earmark_splitting(OLD.dictation_id, NULL)
        END""",
        what="answer questions and review reports",
    ),
)
