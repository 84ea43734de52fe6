"""What was learned from an office's reports, and how it is stored."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Set
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from engine.errors import EarmarkError
from engine.report.tagger import Tagger
from engine.text.proper_nouns import name_key

# Raise it when what is stored, or what it means, changes.
VERSION = 4


@dataclass(frozen=True)
class WritingHabits:
    """Keys are in lower case, with spaces between words."""

    # Words that are not written in lower case, and pairs in which a word departs from its usual case.
    cases: dict[str, str]
    pair_cases: dict[str, str]
    # Short words that the reports use in lower case, and so are no acronyms.
    short_words: str
    # Such as "b 12" for B12 and "h and h" for H&H.
    compounds: dict[str, str]
    # Each heading's usual form.
    headings: dict[str, str]
    # For "sigmoid colon" or "period of": how often the pair is two words, and a word beside the mark.
    mark_pairs: dict[str, list[int]]
    padded_dates: bool
    hyphen_ranges: bool
    blank_lines: bool

    def without(self, words: Set[str]) -> "WritingHabits":
        """With no entry that holds any of these words, which are given as name keys."""

        def is_clear(entry: str) -> bool:
            return words.isdisjoint(map(name_key, re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?|\d{4,}", entry)))

        tables: dict[str, Any] = {
            name: {key: value for key, value in table.items() if is_clear(key)}
            for name, table in vars(self).items()
            if isinstance(table, dict)
        }
        return replace(self, **tables, short_words=" ".join(filter(is_clear, self.short_words.split())))


@dataclass(frozen=True)
class Knowledge:
    habits: WritingHabits
    tagger: Tagger

    def to_bytes(self) -> bytes:
        """A NumPy archive of the tagger's arrays and one JSON text."""
        described = json.dumps({"version": VERSION, "habits": asdict(self.habits)}).encode()
        stored = io.BytesIO()
        np.savez(stored, described=np.frombuffer(described, np.uint8), **vars(self.tagger))
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Knowledge":
        try:
            with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
                described = json.loads(arrays["described"].tobytes())
                if described["version"] > VERSION:
                    raise EarmarkError("the office's style was learned by a newer Earmark; update this one")
                tagger = Tagger(**{field.name: arrays[field.name] for field in fields(Tagger)})
            return cls(WritingHabits(**described["habits"]), tagger)
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise EarmarkError("what was learned of the office's style is damaged") from error
