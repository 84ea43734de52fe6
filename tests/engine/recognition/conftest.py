import string

import numpy as np
import pytest

from engine.acoustic.emissions import Emissions

LETTERS = string.ascii_lowercase + "'"
TOKENS = (*LETTERS, *(f" {letter}" for letter in LETTERS))


@pytest.fixture(scope="session")
def heard():
    """Emissions that spell a text. "[ab]" is a or, a little less likely, b; "_" is speech with no letter."""

    def emissions(text):
        frames, start = [{}], True
        letters = iter(text)
        for letter in letters:
            if letter == " ":
                start = True
                continue
            if letter == "_":
                frames.append({})
                continue
            choices = "".join(iter(letters.__next__, "]")) if letter == "[" else letter
            frames += [
                {
                    " " * start + choice: -0.4 * rank - 0.5 * (len(choices) > 1)
                    for rank, choice in enumerate(choices)
                },
                {},
            ]
            start = False
        dense = np.full((len(frames), len(TOKENS) + 1), -30.0)
        for row, scores in zip(dense, frames, strict=True):
            row[-1] = -12 if scores else 0
            for token, score in scores.items():
                row[TOKENS.index(token)] = score
        return Emissions.of(TOKENS, dense, np.full(len(frames), 30))

    return emissions
