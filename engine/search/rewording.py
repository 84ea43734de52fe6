"""Puts the alternatives that beat a segment's words in their place."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from engine.search.confusion_network import PathAlternative, trimmed
from engine.search.greedy import FrameWord

_INSERTED_FRAMES = 3  # For each word put in, taken from the pause before the next.


@dataclass(frozen=True)
class Rewording:
    """The new words, and the alternatives to them, among which are the words that they replaced."""

    words: list[FrameWord]
    sources: list[int]  # By word: the old one that it is, stands for or stands beside.
    changed: list[bool]
    alternatives: list[PathAlternative]  # Closest first.


def reworded(words: Sequence[FrameWord], paths: Sequence[PathAlternative]) -> Rewording:
    """Of the paths with a score delta below zero, takes those that gain most together and do not touch."""
    taken = best_apart(paths)
    new, sources, changed = list(words), list(range(len(words))), [False] * len(words)
    for path in reversed(taken):
        texts, span = path.text.split(), slice(path.first, path.last)
        replaced = max(path.last - path.first, 1)
        new[span] = _timed(texts, words[span]) if words[span] else _inserted(texts, new, path.first)
        first = min(path.first, len(words) - 1)
        sources[span] = [first + at * replaced // len(texts) for at in range(len(texts))]
        changed[span] = [True] * len(texts)
    for at, (word, following) in enumerate(pairwise(new)):
        if word.end != following.start:
            new[at] = replace(word, token_end=min(word.token_end, following.start), end=following.start)

    old_texts, texts = [word.text for word in words], [word.text for word in new]
    undoing = (
        PathAlternative(path.first, path.last, " ".join(old_texts[path.first : path.last]), 0)
        for path in taken
    )
    others: dict[tuple[int, int, str], PathAlternative] = {}
    rebased = (_rebased(path, taken, old_texts) for path in (*undoing, *paths))
    for path in sorted(rebased, key=lambda path: path.score_delta):
        if key := trimmed(texts, path.first, path.last, path.text.split()):
            others.setdefault(key, PathAlternative(*key, max(0.0, path.score_delta)))
    return Rewording(new, sources, changed, list(others.values()) if new else [])


def best_apart(paths: Sequence[PathAlternative]) -> list[PathAlternative]:
    """In order. Two that touch were each scored beside words that the other changes."""
    best: list[tuple[int, float, list[PathAlternative]]] = [(-1, 0.0, [])]  # Up to each end.
    for path in sorted((path for path in paths if path.score_delta < 0), key=lambda path: path.last):
        _, total, earlier = next(own for own in reversed(best) if own[0] < path.first)
        if total + path.score_delta < best[-1][1]:
            best.append((path.last, total + path.score_delta, [*earlier, path]))
    return best[-1][2]


def _rebased(path: PathAlternative, taken: list[PathAlternative], old: list[str]) -> PathAlternative:
    """Against the new words. It undoes those of `taken` that it overlaps."""
    touched = [other for other in taken if _overlap(path, other)]
    before = [other for other in taken if other.last <= path.first and other not in touched]
    first, last = min(own.first for own in (path, *touched)), max(own.last for own in (path, *touched))
    text = " ".join([*old[first : path.first], path.text, *old[path.last : last]])
    shift, growth = (
        sum(len(own.text.split()) - own.last + own.first for own in group) for group in (before, touched)
    )
    lost = sum(own.score_delta for own in touched)
    return PathAlternative(first + shift, last + shift + growth, text, path.score_delta - lost)


def _overlap(one: PathAlternative, other: PathAlternative) -> bool:
    """An insertion also overlaps what it touches."""
    shared = min(one.last, other.last) - max(one.first, other.first)
    return shared > 0 or (shared == 0 and (one.first == one.last or other.first == other.last))


def _timed(texts: list[str], old: Sequence[FrameWord]) -> Iterator[FrameWord]:
    """The new words share the old ones' sound evenly, and leave their pauses."""

    def frame(word: int, place: float) -> int:
        return round(old[word].start + (place - word) * (old[word].token_end - old[word].start))

    for text, (left, right) in zip(texts, pairwise(np.linspace(0, len(old), len(texts) + 1)), strict=True):
        yield FrameWord(text, frame(int(left), left), frame(math.ceil(right) - 1, right), old[-1].end)


def _inserted(texts: list[str], words: Sequence[FrameWord], at: int) -> Iterator[FrameWord]:
    wanted = _INSERTED_FRAMES * len(texts)
    if at == len(words):
        start, end = words[-1].token_end, words[-1].end
        return _timed(texts, [FrameWord("", start, min(start + wanted, end), end)])
    end, earliest = words[at].start, words[at - 1].token_end if at else 0
    return _timed(texts, [FrameWord("", max(earliest, end - wanted), end, end)])
