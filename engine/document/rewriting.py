"""Brings one passage of the report in line with new spoken words."""

from collections.abc import Sequence

import numpy as np

from engine.document.anchors import Fragment, Origin, anchor, origins
from engine.document.document import Document
from engine.document.history import Edit
from engine.document.timeline import Timeline
from engine.draft import Word
from engine.report.formatter import format_words
from engine.report.style import Style

_LEAD = ("treated", "with")  # Keeps the formatter from seeing a heading or the start of a sentence.


def written_form(timeline: Timeline, index: int, words: Sequence[Word], style: Style) -> str:
    """What follows the words has a say too: "5 mg", but "five sisters"."""
    ours = [*_LEAD, *(word.text for word in words)]
    after = [word.text for other in timeline.passages[index + 1 : index + 3] for word in other.words]
    for following in (after, []):
        spans = format_words([Word(text, 0, 0) for text in (*ours, *following)], style)
        inside = [span for span in spans if len(_LEAD) <= span.first < min(span.last, len(ours))]
        if not inside or inside[-1].last <= len(ours):
            break
    text = "".join(span.before + span.text for span in inside).strip(" ")
    later = (other.text for other in timeline.passages[index + 1 : index + 8] if other.text)
    if timeline[index].text.isupper() and next((other for other in later if not other.isupper()), "") == ":":
        return text.upper()
    before = next((timeline[at].text for at in range(index - 1, 0, -1) if timeline[at].text), ".")
    starts_sentence = before in (".", "?", "!", ":") or "\n" in timeline[index].before
    return text[:1].upper() + text[1:] if starts_sentence else text


def rewrite(document: Document, index: int, old: str, new: str) -> None:
    """Passage `index` stands in the report as `old`, which is empty for a filler."""
    content, own = document.content, anchor(Origin.DRAFTED, index)
    written = Fragment.of(new, Origin.DRAFTED, index)
    if old:
        start, *copies = np.flatnonzero(content.anchors == own)[:: len(old)].tolist()
        end = start + len(old)
        for copy in copies:
            document.change(
                Edit(copy, content[copy : copy + len(old)], Fragment.of(old, Origin.TYPED, index))
            )
        if not new and content.text[start - 1 : start] == " ":
            start -= 1
        elif not new and content.text[end : end + 1] == " ":
            end += 1
    else:
        earlier = content.anchors[(origins(content.anchors) == Origin.DRAFTED) & (content.anchors < own)]
        start = end = int(np.flatnonzero(content.anchors == earlier.max())[-1]) + 1 if len(earlier) else 0
        space = Fragment.of(" " if new[0].isalnum() else "", Origin.SPACING, index)
        written = space + written if start else written + space
    document.change(Edit(start, document.content[start:end], written))
