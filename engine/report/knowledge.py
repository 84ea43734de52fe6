"""What was learned from an office's reports, and how it is stored."""

import io
import zipfile
import zlib
from dataclasses import asdict, dataclass, fields

import numpy as np

from engine.errors import EarmarkError
from engine.files import JsonFormat
from engine.report.conventions import Conventions
from engine.report.tagger import Tagger

# Raise the version when what is stored, or what it means, changes.
FORMAT = JsonFormat(4, "the office's style was learned by a newer Earmark; update this one")


@dataclass(frozen=True)
class Knowledge:
    """What the formatter learned from reports."""

    conventions: Conventions
    tagger: Tagger

    def to_bytes(self) -> bytes:
        """A NumPy archive of the tagger's arrays and one JSON text."""
        described = FORMAT.dumps({"habits": asdict(self.conventions)})
        stored = io.BytesIO()
        np.savez(stored, described=np.frombuffer(described, np.uint8), **vars(self.tagger))
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Knowledge":
        try:
            with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
                described = FORMAT.loads(arrays["described"].tobytes())
                tagger = Tagger(**{field.name: arrays[field.name] for field in fields(Tagger)})
            return cls(Conventions(**described["habits"]), tagger)
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise EarmarkError("what was learned of the office's style is damaged") from error
