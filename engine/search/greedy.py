"""Greedy decoding: the words of the likeliest token at every frame, with no language model."""

from dataclasses import dataclass

import numpy as np

from engine.acoustic.emissions import Emissions, delimiter_of


@dataclass(frozen=True, slots=True)
class FrameWord:
    """A word timed in frames.

    `token_end` is the frame after its last token, and `end` the next word's start. A pause lies between.
    """

    text: str
    start: int
    token_end: int
    end: int


def greedy_words(segment: Emissions) -> list[FrameWord]:
    path = segment.best_path(delimiters=True)
    frames = np.flatnonzero(path >= 0)
    words: list[tuple[str, int, int]] = []
    delimiter, ended = delimiter_of(segment.tokens), True
    for frame, token in zip(frames.tolist(), path[frames].tolist(), strict=True):
        letters = segment.tokens[token]
        if token == delimiter:
            ended = True
        elif ended or letters.startswith(" "):
            words.append((letters.strip(), frame, frame + 1))
            ended = False
        else:
            words[-1] = (words[-1][0] + letters, words[-1][1], frame + 1)
    words = [word for word in words if word[0]]
    ends = [start for _, start, _ in words[1:]] + [len(segment)]
    return [FrameWord(*word, end) for word, end in zip(words, ends, strict=False)]
