"""The words of the likeliest token at every frame: what was heard, with no language model."""

from dataclasses import dataclass

import numpy as np

from engine.acoustic.emissions import Emissions, delimiter_of


@dataclass(frozen=True, slots=True)
class FrameWord:
    """A word by frames. Its last token is just before `heard`; the next word begins at `end`."""

    text: str
    start: int
    heard: int
    end: int


def greedy_words(piece: Emissions) -> list[FrameWord]:
    path = piece.best_path(delimiters=True)
    frames = np.flatnonzero(path >= 0)
    words: list[tuple[str, int, int]] = []
    delimiter, ended = delimiter_of(piece.tokens), True
    for frame, token in zip(frames.tolist(), path[frames].tolist(), strict=True):
        letters = piece.tokens[token]
        if token == delimiter:
            ended = True
        elif ended or letters.startswith(" "):
            words.append((letters.strip(), frame, frame + 1))
            ended = False
        else:
            words[-1] = (words[-1][0] + letters, words[-1][1], frame + 1)
    words = [word for word in words if word[0]]
    ends = [start for _, start, _ in words[1:]] + [len(piece)]
    return [FrameWord(*word, end) for word, end in zip(words, ends, strict=False)]
