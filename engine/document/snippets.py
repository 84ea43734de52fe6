"""Named pieces of text that an office shares: abbreviations for the expander, and report templates."""

import json

from engine.errors import EarmarkError

VERSION = 1


def read_snippets(stored: bytes | None) -> dict[str, str]:
    if not stored:
        return {}
    data = json.loads(stored)
    if data["version"] > VERSION:
        raise EarmarkError("The templates and abbreviations were saved by a newer Earmark. Please upgrade.")
    return dict(data["snippets"])


def snippet_bytes(snippets: dict[str, str]) -> bytes:
    return json.dumps({"version": VERSION, "snippets": snippets}).encode()


def expansion(typed: str, abbreviations: dict[str, str]) -> str | None:
    """An abbreviation typed with a capital, or all in capitals, expands the same way."""
    if typed in abbreviations:
        return abbreviations[typed]
    text = abbreviations.get(typed.lower())
    if text and typed.istitle():
        return text[0].upper() + text[1:]
    return text.upper() if text and typed.isupper() else None
