"""A document's passages in the order of the audio, and what a person has done with each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine.document.anchors import Fragment, Origin, anchor, numbers, origins, runs
from engine.draft import Word, mark_reason
from engine.report.writing import Span

# Qt lays out a whole paragraph again at each keystroke, so verbatim lines are kept to this many passages.
LONGEST_LINE = 200

_REACH = 60  # Characters on either side of an edit, in which a marked passage may have come apart.
# Beside a passage: what makes it part of another word or figure. A hyphen or a slash before a word does not.
_RUNS_IN = re.compile(r"\w$|\d[-/]$|\w['.:]$|\d,$|(?<!\w)[-.]$")
_RUNS_ON = re.compile(r"\w|[-/,]\d|['.:]\w")

Flags = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Passage:
    """A few words of the draft with their written form: the unit that ties text to audio.

    `text` is empty for a filler or a command; `words` is empty for punctuation that nobody said.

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
    other_forms: tuple[str, ...] = ()  # Other texts for the same words, the likeliest first.
    chosen: bool = False  # A person took `text` from among those.
    spoken: str = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "spoken", spoken(self.words))

    @property
    def confidence(self) -> float:
        return min((word.confidence for word in self.words), default=1.0)

    @property
    def doubtful(self) -> bool:
        return not self.chosen and any(word.doubtful for word in self.words)

    @property
    def must_check(self) -> str | None:
        """Why a mistake here would matter, if it would."""
        return None if self.chosen else self.ambiguity or mark_reason(self.words)

    @property
    def loud(self) -> bool:
        """Whether it must be checked and may well be wrong."""
        return not self.chosen and (bool(self.ambiguity) or any(word.loud for word in self.words))

    @property
    def corrected(self) -> bool:
        """Whether a person, not the recognizer, decided its words or their form."""
        return self.chosen or self.said is not None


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
        ends_line, others = index in line_ends, span.other_forms
        passages.append(
            Passage(span.text, span.before, own, start, reached, span.check, ends_line, other_forms=others)
        )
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


class Timeline:
    """The passages in order. Passage 0 is empty, so that text at the very start has something to hang on.

    The arrays repeat what the passages hold, so that a keystroke need not visit each of them.
    """

    def __init__(self, passages: Sequence[Passage] = (Passage(),)) -> None:
        self.passages = list(passages)
        self.pieces = [self.piece(index, passage.spoken) for index, passage in enumerate(passages)]
        self.starts = np.maximum.accumulate([passage.start for passage in passages])
        self.ends = np.maximum.accumulate([passage.end for passage in passages])
        self.written = np.array([bool(passage.text) for passage in passages])
        self.entered = np.array([passage.said is not None for passage in passages])
        self.marked = np.array([passage.doubtful or bool(passage.must_check) for passage in passages])
        self.played: Flags = np.zeros(len(passages), bool)
        self.touched: Flags = np.zeros(len(passages), bool)  # At or beside an edit, even an undone one.
        self._middles = (self.starts + self.ends) / 2

    def __len__(self) -> int:
        return len(self.passages)

    def __getitem__(self, index: int) -> Passage:
        return self.passages[index]

    def __setitem__(self, index: int, passage: Passage) -> None:
        self.passages[index] = passage
        self.pieces[index] = self.piece(index, passage.spoken)
        self.written[index] = bool(passage.text)
        self.entered[index] = passage.said is not None
        self.marked[index] = passage.doubtful or bool(passage.must_check)
        self.touched[index] = True

    def piece(self, index: int, words: str) -> str:
        """A passage's text in the verbatim view, given the `words` that follow from the report."""
        passage = self.passages[index]
        if passage.said is not None and words == (
            passage.spoken if passage.instead_of is None else passage.instead_of
        ):
            return passage.said
        return words and words + ("\n" if passage.ends_line else " ")

    def play(self, start: float, end: float) -> bool:
        """Note that a stretch of audio was heard. True if that reviewed anything new."""
        part = slice(np.searchsorted(self._middles, start), np.searchsorted(self._middles, end, "right"))
        fresh = not self.played[part].all()
        self.played[part] = True
        return fresh

    def latest(self, time: float) -> int:
        """The last passage to have begun by then."""
        return max(0, int(np.searchsorted(self.starts, time, "right")) - 1)

    def nearest(self, times: NDArray[np.float64]) -> NDArray[np.intp]:
        """The passage with a share of the audio that each time falls in, or lies closest to."""
        timed = np.flatnonzero(self.ends > self.starts)
        if not len(timed):
            return np.zeros(len(times), np.intp)
        return timed[np.searchsorted((self.ends[timed[:-1]] + self.starts[timed[1:]]) / 2, times)]


def unchanged_marks(
    content: Fragment, timeline: Timeline, start: int, end: int
) -> Iterator[tuple[int, int, int]]:
    """Marked passages near an edit that count as typed, yet read as drafted but for case: place and index.

    Retyping a word runs it into the next one for a moment, which must not cost that one its mark.
    """
    low, text = max(0, start - _REACH), content.text
    starts, ends, values = runs(content.anchors[low : end + _REACH])
    typed = origins(values) == Origin.TYPED
    typed[typed] = (timeline.marked & timeline.written)[numbers(values[typed])]
    columns = starts[typed] + low, ends[typed] + low, numbers(values[typed])
    done = set()
    for first, last, index in zip(*(column.tolist() for column in columns), strict=True):
        if index in done or (content.anchors == anchor(Origin.DRAFTED, index)).any():
            continue
        for found in re.compile(re.escape(timeline[index].text), re.IGNORECASE).finditer(text, first, last):
            before = text[max(0, found.start() - 2) : found.start()]
            if not (_RUNS_IN.search(before) or _RUNS_ON.match(text, found.end())):
                done.add(index)
                yield *found.span(), index
                break
