"""What the formatter gives: written text, tied to the words that were said."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    """The written form of `words[first:last]`. A report's spans cover its words in order.

    Fillers, commands and scratched words have no text. Punctuation that nobody said has no words.
    `before` is the space or line break ahead of the text, and `check` the reason for a must-check mark.
    """

    text: str
    before: str
    first: int
    last: int
    check: str | None = None


def report_text(spans: Iterable[Span]) -> str:
    return "".join(span.before + span.text for span in spans)
