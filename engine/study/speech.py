"""How a doctor speaks: pace, silence, filled pauses and false starts, and one meter of them all."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.draft import FILLERS
from engine.report.corrections import SECOND_THOUGHTS, SURGICAL
from engine.report.number_words import VALUES
from engine.scoring.words import literal_words
from engine.text.marks import COMMANDS, MARKS, Command

_QUIET_DB = 10.0
_SHORTEST_PAUSE_SECONDS = 0.3
_LONGEST_REPEAT = 4
_FRAGMENT = re.compile(r"(?<=[^\W\d_])[-–—]+(?=\s|$)")
_RETRACTIONS = {*SECOND_THOUGHTS, *(words for words, does in COMMANDS.items() if does is Command.SCRATCH)}
_MARK_WORDS = {word for words in MARKS for word in words}
_MEANT_TWICE = {*VALUES, *_MARK_WORDS, "oh", "point", "plus", "over", "by", "had", "that", "very"}

# For each part of the meter: values, and what they score.
_SCALES: dict[str, tuple[list[float], list[float]]] = {
    "pace": ([60, 120, 180, 260], [0, 1, 1, 0]),
    "silence": ([0.15, 0.6], [1, 0]),
    "filled pauses": ([0, 10], [1, 0]),
    "false starts": ([0, 5], [1, 0]),
    "accuracy": ([0.7, 0.98], [0, 1]),
}


@dataclass(frozen=True)
class Speech:
    seconds: float = 0.0
    silent_seconds: float = 0.0
    words: int = 0  # Without the fillers.
    fillers: int = 0
    false_starts: int = 0

    @classmethod
    def of(cls, truth: str, emissions: Emissions) -> "Speech":
        words = literal_words(truth)
        fillers = sum(word in FILLERS for word in words)
        return cls(*_timing(emissions), len(words) - fillers, fillers, count_false_starts(truth))

    def __add__(self, other: "Speech") -> "Speech":
        return Speech(*(own + more for own, more in zip(astuple(self), astuple(other), strict=True)))

    @property
    def rates(self) -> tuple[float, float, float, float]:
        """Words a minute, the share of silence, and filled pauses and false starts in 100 words."""
        seconds, hundreds = max(self.seconds, 1e-9), max(self.words, 1) / 100
        pace = 60 * self.words / seconds if self.seconds else 0.0
        return pace, self.silent_seconds / seconds, self.fillers / hundreds, self.false_starts / hundreds

    def meter(self, accuracy: float) -> float:
        """From 1 to 10, like a listener's rating. The five parts weigh the same."""
        scales = _SCALES.values()
        parts = [
            np.interp(value, *scale) for value, scale in zip((*self.rates, accuracy), scales, strict=True)
        ]
        return 1 + 9 * float(np.mean(parts))


def count_false_starts(truth: str) -> int:
    """Words broken off ("hyper- hypotension"), words said again, and "I mean" or "scratch that"."""
    found = 0
    for line in truth.splitlines():
        stretches = _FRAGMENT.split(line)
        found += len(stretches) - 1
        for stretch in stretches:
            found += _restarts([word for word in literal_words(stretch) if word not in FILLERS])
    return found


def _restarts(words: list[str]) -> int:
    found = at = 0
    while at < len(words):
        length = _retraction(words, at) or _repeat(words, at)
        found, at = found + bool(length), at + (length or 1)
    return found


def _retraction(words: list[str], at: int) -> int:
    for length in (2, 1):
        meant = (bool(at) and words[at - 1] in SURGICAL) or words[at + length : at + length + 1] == ["of"]
        phrase = tuple(words[at : at + length])
        if phrase in _RETRACTIONS and not (meant and len(phrase) == 1):
            return length
    return 0


def _repeat(words: Sequence[str], at: int) -> int:
    """Numbers and spelled letters repeat by right, as in "five five" and "c c"."""
    for length in range(1, _LONGEST_REPEAT + 1):
        run = words[at : at + length]
        telling = any(word not in _MEANT_TWICE and (len(word) > 1 or word == "i") for word in run)
        if telling and run == words[at + length : at + 2 * length]:
            return length
    return 0


def _timing(emissions: Emissions) -> tuple[float, float]:
    """Seconds from the first word to the last, and how many of them are pauses."""
    heard = emissions.best_path() >= 0
    if not heard.any():
        return 0.0, 0.0
    first, last = np.flatnonzero(heard)[[0, -1]]
    sounding = np.flatnonzero((heard | (emissions.rise_db > _QUIET_DB))[first : last + 1])
    pauses = (np.diff(sounding) - 1) * emissions.frame_seconds
    seconds = (last + 1 - first) * emissions.frame_seconds
    return float(seconds), float(pauses[pauses >= _SHORTEST_PAUSE_SECONDS].sum())
