"""Named pieces of text that an office shares: abbreviations for the expander, and report templates."""

from engine.files import JsonFormat

_FORMAT = JsonFormat(1, "The templates and abbreviations were saved by a newer Earmark. Please upgrade.")


def read_snippets(stored: bytes | None) -> dict[str, str]:
    return dict(_FORMAT.loads(stored).get("snippets", {}))


def snippet_bytes(snippets: dict[str, str]) -> bytes:
    return _FORMAT.dumps({"snippets": snippets})


def expansion(typed: str, abbreviations: dict[str, str]) -> str | None:
    """An abbreviation typed with a capital, or all in capitals, expands the same way."""
    if typed in abbreviations:
        return abbreviations[typed]
    text = abbreviations.get(typed.lower())
    if text and typed.istitle():
        return text[0].upper() + text[1:]
    return text.upper() if text and typed.isupper() else None
