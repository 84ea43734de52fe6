"""The draft's score over the part that a person has reviewed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from engine.document.timeline import Flags, Timeline, middle
from engine.document.truth import LONGEST_CORRECTION, Truth, TruthBuilder
from engine.document.unresolved_items import unheard_gaps
from engine.draft import Draft, expected_accuracy
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words

# A long text is aligned in sections of about this many passages, so that a keystroke realigns one.
SECTION = 400

# A section ends only where the draft and the truth agree for this many passages on either side.
AGREEMENT = 8

# With fewer words reviewed, one mistake moves a percentage by over five points.
FEWEST_FOR_RATES = 20


@dataclass(frozen=True)
class LiveScore:
    """The panel's figures. `sections` has the truth and the draft of each stretch that was aligned apart."""

    counts: Counts
    reviewed_words: int  # Of the draft.
    draft_words: int
    predicted: float | None  # The expected accuracy of the rest.
    sections: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def rates(self) -> tuple[float, float, float] | None:
        """Accuracy, correctness and WER, given enough words. Many insertions leave the accuracy at 0."""
        words, errors = self.counts.words, self.counts.errors
        if words < FEWEST_FOR_RATES:
            return None
        return max(0.0, 1 - errors / words), self.counts.hits / words, errors / words

    def whole_counts(self) -> Counts:
        """From one alignment of everything. Only a long, repeated error across sections makes it differ."""
        return _count(*(" ".join(texts) for texts in zip(*self.sections, strict=True)))


def reviewed(truth: Truth) -> Flags:
    """The passages that were played or edited."""
    timeline = truth.timeline
    flags = timeline.played | timeline.entered
    for first, last, _ in truth.changes.corrections:
        if last - first <= LONGEST_CORRECTION:
            flags[first:last] = True
    flags[[index for index in truth.derived if truth.pieces[index] != timeline.pieces[index]]] = True
    return flags


class LiveScorer:
    """Scores the latest draft, even where the text still stands as an earlier model wrote it."""

    def __init__(self, truth_builder: TruthBuilder) -> None:
        self._truth_builder = truth_builder
        self._prepared: tuple[Draft, Timeline] | None = None
        self._counted: dict[tuple[str, str], Counts] = {}

    def figures(self) -> LiveScore:
        truth = self._truth_builder.truth
        self._prepare(self._truth_builder.document.draft, truth.timeline)
        flags = np.ones(len(truth.timeline), bool) if self._truth_builder.checked else reviewed(truth)
        sections = tuple(self._sections(truth.pieces, flags.tolist()))
        self._counted = {texts: self._counted.get(texts) or _count(*texts) for texts in sections}
        counts = sum((self._counted[texts] for texts in sections), Counts())
        rest = self._confidences[~flags[self._owners]]
        gaps = () if self._truth_builder.checked else unheard_gaps(self._truth_builder)
        predicted = expected_accuracy(len(rest), float((1 - rest).sum()), gaps)
        return LiveScore(counts, len(self._owners) - len(rest), len(self._owners), predicted, sections)

    def _sections(self, said: list[str], flags: list[bool]) -> Iterator[tuple[str, str]]:
        def texts(first: int, last: int) -> tuple[str, str]:
            chosen = flags[first:last]
            return " ".join(compress(said[first:last], chosen)), "".join(
                compress(self._recognized[first:last], chosen)
            )

        def agree(at: int) -> bool:
            ours, theirs = texts(at - AGREEMENT, at + AGREEMENT)
            return ours.split() == theirs.split()

        start = 0
        for near in range(SECTION, len(said) - SECTION, SECTION):
            if end := next(filter(agree, range(near, near + SECTION, 2 * AGREEMENT)), None):
                yield texts(start, end)
                start = end
        yield texts(start, len(said))

    def _prepare(self, draft: Draft, timeline: Timeline) -> None:
        if self._prepared and self._prepared[0] is draft and self._prepared[1] is timeline:
            return
        self._prepared = draft, timeline
        self._confidences = np.array([word.confidence for word in draft.words])
        self._owners = np.maximum.accumulate(
            timeline.nearest(np.array([middle(word) for word in draft.words]))
        )
        self._recognized = [""] * len(timeline)
        for owner, word in zip(self._owners.tolist(), draft.words, strict=True):
            self._recognized[owner] += f"{word.text} "


def _count(said: str, recognized: str) -> Counts:
    return count(literal_words(said), literal_words(recognized))
