"""The lattice lined up with its best path: each word's posterior, and what could stand in its place."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from engine.search.greedy import FrameWord
from engine.search.lattice import Lattice

_WITHIN = 11.0
_MOST_PER_WORD = 6
_GREEDY_SCORE_DELTA = 3.0


@dataclass(frozen=True, slots=True)
class PathAlternative:
    """Other words, or none, for the chosen words from `first` up to `last`."""

    first: int
    last: int
    text: str
    score_delta: float  # How far the best path with them is below the best of all.


@dataclass(frozen=True)
class ConfusionNetwork:
    """The best path's words, with their posteriors and alternatives. An alternative may span several."""

    chosen: np.ndarray  # The best path's arcs that hold a word.
    posterior: np.ndarray  # By chosen word: the share of all paths that have it there.
    margin: np.ndarray  # By chosen word: the least score delta of a path that has not.
    alternatives: list[PathAlternative]  # Closest first.


def confusion_network(lattice: Lattice) -> ConfusionNetwork:
    spoken = np.array([bool(text) for text in lattice.texts])[lattice.word]
    chosen = lattice.chosen()
    middles = (lattice.start[chosen] + lattice.token_end[chosen] - 1) // 2
    first, last = np.searchsorted(middles, lattice.start), np.searchsorted(middles, lattice.end)
    # An arc agrees when it has a chosen word's text, and covers that word's middle and no other's.
    agrees = (last - first == 1) & (lattice.word == lattice.word[chosen].take(first, mode="clip"))
    posterior = np.bincount(first[agrees], lattice.posterior[agrees], len(chosen))

    differing = np.flatnonzero(~agrees & (spoken | (last > first)) & (lattice.score_delta < _WITHIN))
    differing = differing[np.argsort(lattice.score_delta[differing], kind="stable")]
    kinds = (lattice.word[differing].astype(np.int64) << 32) + (first[differing] << 16) + last[differing]
    differing = differing[np.sort(np.unique(kinds, return_index=True)[1])]

    detours = _Detours(lattice, agrees, first, [lattice.texts[word] for word in lattice.word[chosen]])
    margin, offered = [_WITHIN] * len(chosen), [0] * (len(chosen) + 1)
    alternatives: dict[tuple[int, int, str], PathAlternative] = {}
    for arc, place, score_delta in zip(
        differing.tolist(), first[differing].tolist(), lattice.score_delta[differing].tolist(), strict=True
    ):
        if offered[place] < _MOST_PER_WORD and (key := detours.through(arc)) and key not in alternatives:
            offered[place] += 1
            alternatives[key] = PathAlternative(*key, score_delta)
            for at in range(key[0], key[1]):
                margin[at] = min(margin[at], score_delta)
    return ConfusionNetwork(chosen, np.minimum(posterior, 1), np.array(margin), list(alternatives.values()))


def unlike_greedy(words: Sequence[FrameWord], greedy: Sequence[FrameWord]) -> list[PathAlternative]:
    """What the acoustic model alone would have written instead."""
    ours, theirs = [word.text for word in words], [word.text for word in greedy]
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    return [
        PathAlternative(first, last, " ".join(theirs[start:end]), _GREEDY_SCORE_DELTA)
        for change, first, last, start, end in matcher.get_opcodes()
        if change != "equal" and "".join(ours[first:last]).replace(" ", "") != "".join(theirs[start:end])
    ]


def trimmed(chosen: Sequence[str], first: int, last: int, words: list[str]) -> tuple[int, int, str] | None:
    """Other words for a stretch of the chosen ones, without those that they share at either end."""
    while words and first < last and words[0] == chosen[first]:
        words, first = words[1:], first + 1
    while words and first < last and words[-1] == chosen[last - 1]:
        words, last = words[:-1], last - 1
    return None if words == " ".join(chosen[first:last]).split() else (first, last, " ".join(words))


class _Detours:
    """The stretches where other paths of the lattice leave the best one."""

    def __init__(self, lattice: Lattice, agrees: np.ndarray, place: np.ndarray, chosen: list[str]) -> None:
        self._lattice, self._chosen = lattice, chosen
        self._agrees, self._place = agrees.tolist(), place.tolist()
        self._before, self._after = lattice.before.tolist(), lattice.after.tolist()
        self._word = lattice.word.tolist()

    def through(self, arc: int) -> tuple[int, int, str] | None:
        """Where the best path through `arc` leaves the chosen words, where it returns, and its own words."""
        arcs, left, right = [arc], self._before[arc], self._after[arc]
        while left >= 0 and not self._agrees[left]:
            arcs.insert(0, left)
            left = self._before[left]
        while right >= 0 and not self._agrees[right]:
            arcs.append(right)
            right = self._after[right]
        first = self._place[left] + 1 if left >= 0 else 0
        last = self._place[right] if right >= 0 else len(self._chosen)
        words = [text for step in arcs if (text := self._lattice.texts[self._word[step]])]
        return trimmed(self._chosen, first, last, words)
