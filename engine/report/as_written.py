"""A report in a language other than English, as the speech model wrote it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from engine.draft import Word
from engine.report.writing import Span
from engine.unspaced import is_spaced

_CLOSING = re.compile(r"(?:\s*[.,;:!?…»。，、；：！？])*$")


def written_spans(words: Sequence[Word]) -> list[Span]:
    """The formatter's rules are English, and would take the French "point" or "six" for their own."""
    spans: list[Span] = []
    marks = ""  # They follow the last of the words that one figure stands for.
    for at, word in enumerate(words):
        if word.written == "" and spans:
            spans[-1] = replace(spans[-1], last=at + 1)
            continue
        spans += [Span(marks.strip(), " " * marks[0].isspace(), at, at)] if marks else []
        written = word.written or word.text
        text = _CLOSING.sub("", written) or written
        spans.append(Span(text, " " * bool(spans and is_spaced(spans[-1].text, text)), at, at + 1))
        marks = written[len(text) :]
    end = len(words)
    return spans + ([Span(marks.strip(), " " * marks[0].isspace(), end, end)] if marks else [])
