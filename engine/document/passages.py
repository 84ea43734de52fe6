"""A passage is a piece of the report with the spoken words that it stands for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.document.anchors import Fragment, Origin, anchor
from engine.draft import Word
from engine.report.spans import Span

# Qt lays out a whole paragraph again at each keystroke, so verbatim lines are kept to this many passages.
LONGEST_LINE = 200


@dataclass(frozen=True, slots=True)
class Passage:
    """`text` is empty for a filler or a command; `words` is empty for punctuation that nobody said.

    `said` is what a person entered in the verbatim view, with its spacing. Where the report was
    corrected too, it holds only while the correction still derives the words in `instead_of`.
    """

    text: str = ""
    before: str = ""
    words: tuple[Word, ...] = ()
    start: float = 0.0
    end: float = 0.0
    ambiguity: str | None = None
    ends_line: bool = False  # In the verbatim view.
    said: str | None = None
    instead_of: str | None = None
    spoken: str = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "spoken", spoken(self.words))

    @property
    def confidence(self) -> float:
        return min((word.confidence for word in self.words), default=1.0)

    @property
    def doubtful(self) -> bool:
        return any(word.doubtful for word in self.words)

    @property
    def must_check(self) -> str | None:
        """Why a mistake here would matter, if it would."""
        risk = next((word.risk for word in self.words if word.risk), None)
        return self.ambiguity or (risk and risk.value)


def spoken(words: Iterable[Word]) -> str:
    return " ".join([word.text for word in words])


def middle(timed: Word | Passage) -> float:
    return (timed.start + timed.end) / 2


def spread(texts: Sequence[str], start: float, end: float) -> tuple[Word, ...]:
    """Words that a person supplied, sharing the time from `start` to `end` equally."""
    edges = np.linspace(start, max(start, end), len(texts) + 1).round(3).tolist()
    return tuple(Word(text, edges[at], edges[at + 1]) for at, text in enumerate(texts))


def respoken(old: Sequence[Word], texts: Sequence[str], start: float, end: float) -> tuple[Word, ...]:
    """`texts` as timed words. Those at either end that are in `old` keep their times."""
    head = tail = 0
    shared = min(len(old), len(texts))
    while head < shared and old[head].text == texts[head]:
        head += 1
    while head + tail < shared and old[-1 - tail].text == texts[-1 - tail]:
        tail += 1
    start, end = old[head - 1].end if head else start, old[-tail].start if tail else end
    between = spread(texts[head : len(texts) - tail], min(start, end), end)
    return (*old[:head], *between, *old[len(old) - tail :])


def passages_of(words: Sequence[Word], spans: Sequence[Span]) -> list[Passage]:
    """The formatter's spans with their words."""
    passages, reached = [], 0.0
    line_ends = _line_ends(spans)
    for index, span in enumerate(spans):
        own = tuple(words[span.first : span.last])
        start, reached = (own[0].start, own[-1].end) if own else (reached, reached)
        passages.append(Passage(span.text, span.before, own, start, reached, span.check, index in line_ends))
    return passages


def _line_ends(spans: Sequence[Span]) -> set[int]:
    """The last spoken span of each sentence or line."""
    ends, latest, begun = set(), -1, 0
    for index, span in enumerate(spans):
        if "\n" in span.before or index - begun > LONGEST_LINE:
            ends.add(latest)
            begun = index
        if span.text and span.first < span.last:
            latest = index
        if span.text in (".", "?", "!"):
            ends.add(latest)
            begun = index
    return ends


def drafted(passages: Sequence[Passage], first_index: int) -> Fragment:
    """The text of passages that follow one another from `first_index`."""
    parts = [part for passage in passages for part in (passage.before, passage.text)]
    indices = range(first_index, first_index + len(passages))
    values = [anchor(origin, index) for index in indices for origin in (Origin.SPACING, Origin.DRAFTED)]
    return Fragment("".join(parts), np.repeat(np.array(values, np.int32), [len(part) for part in parts]))
