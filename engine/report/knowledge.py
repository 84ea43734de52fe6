"""What was learned from an office's reports, and how it is stored."""

import io
import zipfile
import zlib
from collections.abc import Set
from dataclasses import asdict, dataclass, field, fields, replace

import numpy as np

from engine.errors import EarmarkError
from engine.files import JsonFormat
from engine.report.conventions import Conventions
from engine.report.quantities import SeenFigures
from engine.report.tagger import DILATIONS, OUTPUTS, Tagger

# Raise the version when what is stored, or what it means, changes.
FORMAT = JsonFormat(6, "the office's style was learned by a newer Earmark; update this one")


@dataclass(frozen=True)
class Knowledge:
    """What the formatter learned from reports."""

    conventions: Conventions
    tagger: Tagger
    figures: SeenFigures = field(default_factory=dict)

    def without(self, words: Set[str]) -> "Knowledge":
        """With no entry that holds any of these words, which are given as name keys."""
        figures = {
            name: {figure: count for figure, count in counts.items() if figure not in words}
            for name, counts in self.figures.items()
            if words.isdisjoint(name.split())
        }
        return replace(self, conventions=self.conventions.without(words), figures=figures)

    def to_bytes(self) -> bytes:
        """A NumPy archive of the tagger's arrays and one JSON text."""
        described = FORMAT.dumps({"habits": asdict(self.conventions), "figures": self.figures})
        stored = io.BytesIO()
        np.savez(stored, described=np.frombuffer(described, np.uint8), **vars(self.tagger))
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Knowledge":
        try:
            with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
                described = FORMAT.loads(arrays["described"].tobytes())
                tagger = Tagger(**{part.name: arrays[part.name] for part in fields(Tagger)})
            if len(tagger.layers) != len(DILATIONS) or tagger.output.shape[1:] != (OUTPUTS,):
                raise ValueError("an earlier tagger")
            return cls(Conventions(**described["habits"]), tagger, described.get("figures", {}))
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise EarmarkError("what was learned of the office's style is damaged") from error
