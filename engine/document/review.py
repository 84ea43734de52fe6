"""The draft's score over the part that a person has reviewed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from engine.document.passages import middle
from engine.document.timeline import Flags, Timeline
from engine.document.truth import LONGEST_CORRECTION, Deriver, Truth
from engine.draft import Draft
from engine.scoring.counts import Counts
from engine.scoring.words import literal_words


@dataclass(frozen=True)
class Figures:
    counts: Counts
    reviewed_words: int  # Of the draft.
    draft_words: int
    predicted: float | None  # The expected accuracy of the rest.


def reviewed(truth: Truth) -> Flags:
    """The passages that were played or edited."""
    timeline = truth.timeline
    flags = timeline.played | timeline.entered
    for first, last, _ in truth.changes.corrections:
        if last - first <= LONGEST_CORRECTION:
            flags[first:last] = True
    flags[[index for index, words in truth.derived.items() if words != timeline[index].words]] = True
    return flags


class Review:
    """The latest draft is scored, even where the text still stands as an earlier model wrote it."""

    def __init__(self, deriver: Deriver) -> None:
        self._deriver = deriver
        self._prepared: tuple[Draft, Timeline] | None = None
        self._literal = _Literal()

    def figures(self) -> Figures:
        from engine.scoring.alignment import count

        truth = self._deriver.truth
        self._prepare(self._deriver.document.draft, truth.timeline)
        flags = np.ones(len(truth.timeline), bool) if self._deriver.checked else reviewed(truth)
        seen = flags[self._owners]
        said = self._literal.words(compress(truth.pieces, flags.tolist()))
        heard = self._literal.words(compress(self._texts, seen.tolist()))
        rest = self._confidences[~seen]
        return Figures(
            count(said, heard), int(seen.sum()), len(seen), float(rest.mean()) if len(rest) else None
        )

    def _prepare(self, draft: Draft, timeline: Timeline) -> None:
        if not (self._prepared and self._prepared[0] is draft and self._prepared[1] is timeline):
            self._prepared = draft, timeline
            self._texts = [word.text for word in draft.words]
            self._confidences = np.array([word.confidence for word in draft.words])
            self._owners = timeline.nearest(np.array([middle(word) for word in draft.words]))


class _Literal(dict[str, list[str]]):
    """Splits each distinct piece of text once."""

    def __missing__(self, piece: str) -> list[str]:
        self[piece] = literal_words(piece)
        return self[piece]

    def words(self, pieces: Iterator[str]) -> list[str]:
        return [word for piece in pieces for word in self[piece]]
