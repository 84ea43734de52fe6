"""The words that the search considered for one segment, and how probable each is."""

import math
from dataclasses import dataclass

import numpy as np

from engine.jit import kernel
from engine.search.greedy import FrameWord


@dataclass(frozen=True)
class Lattice:
    """A word lattice: its arcs in the order of their ends, with one array for each property."""

    texts: list[str]  # The distinct words; "" moves on without one.
    word: np.ndarray  # Into `texts`.
    reading: np.ndarray  # The lexicon's entry.
    source: np.ndarray  # Junctions. Paths begin at 0, and end with an arc whose `end` is the last.
    target: np.ndarray
    start: np.ndarray  # These three as in `FrameWord`.
    token_end: np.ndarray
    end: np.ndarray
    acoustic: np.ndarray
    lm_score: np.ndarray  # What the language models added.
    posterior: np.ndarray
    score_delta: np.ndarray  # How far the best path through the arc is below the best of all.
    before: np.ndarray  # The arcs on either side on that path, or -1.
    after: np.ndarray
    best: list[int]  # The arcs of the best path.

    def chosen(self) -> np.ndarray:
        """The best path's arcs that hold a word."""
        return np.array([arc for arc in self.best if self.texts[self.word[arc]]], int)

    def words(self) -> list[FrameWord]:
        chosen = self.chosen()
        columns = (column[chosen].tolist() for column in (self.word, self.start, self.token_end, self.end))
        return [FrameWord(self.texts[word], *frames) for word, *frames in zip(*columns, strict=True)]


@kernel()
def forward_backward(
    arcs: np.ndarray, junctions: np.ndarray, scale: float, depth: float
) -> tuple[np.ndarray, ...]:
    """The arcs within `depth` of the best path, their properties in `Lattice`, and that path's first arc.

    `scale` flattens the scores for the posteriors.
    """
    count = len(junctions)
    final = junctions["frame"] == junctions["frame"][-1]
    best_to, best_from = np.full(count, -np.inf), np.where(final, 0.0, -np.inf)
    best_to[0] = 0
    all_to, all_from = best_to.copy(), best_from.copy()
    arc_to, arc_from = np.full(count, -1), np.full(count, -1)
    for at in range(len(arcs) - 1, -1, -1):
        arc = arcs[at]
        if best_from[arc.target] > -np.inf:
            all_from[arc.source] = _log_add(all_from[arc.source], all_from[arc.target] + scale * arc.score)
            if best_from[arc.target] + arc.score > best_from[arc.source]:
                best_from[arc.source], arc_from[arc.source] = best_from[arc.target] + arc.score, at
    for at in range(len(arcs)):
        arc = arcs[at]
        if best_from[arc.target] > -np.inf:
            all_to[arc.target] = _log_add(all_to[arc.target], all_to[arc.source] + scale * arc.score)
            if best_to[arc.source] + arc.score > best_to[arc.target]:
                best_to[arc.target], arc_to[arc.target] = best_to[arc.source] + arc.score, at

    source, target, score = arcs["source"], arcs["target"], arcs["score"]
    score_delta = best_from[0] - (best_to[source] + score + best_from[target])
    kept = np.flatnonzero(score_delta < depth)
    place = np.full(len(arcs) + 1, -1)
    place[kept] = np.arange(len(kept))
    source, target = source[kept], target[kept]
    posterior = np.exp(all_to[source] + scale * score[kept] + all_from[target] - all_from[0])
    return (
        kept,
        posterior,
        score_delta[kept],
        place[arc_to[source]],
        place[arc_from[target]],
        place[arc_from[:1]],
    )


@kernel(inline="always")
def _log_add(first: float, second: float) -> float:
    return max(first, second) + math.log1p(math.exp(-abs(first - second)))
