"""The table of doctors' profiles."""

from sqlalchemy import JSON, Boolean, Column, DateTime, LargeBinary, Text

from engine.workspace.rights import rights
from engine.workspace.schema import AnyText, link, required, table

# Words are learned by themselves after each report, under the login of whoever finished it.
_BY_ITSELF = "{0}.part = 'words' AND {0}.automatic AND NOT {0}.rolled_back"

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
