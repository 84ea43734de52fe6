"""Cuts a dictation into lessons for the speech model: short stretches of sound, each with its words."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.acoustic.features import log_mel
from engine.audio.activity import FRAME_SAMPLES
from engine.audio.segmentation import segments
from engine.scoring.alignment import align
from engine.search.greedy import greedy_words

_SPELLABLE = re.compile("[a-z'-]+")  # The model has no tokens for "120/80", and nobody knows how it was said.
_PAUSE = 4  # Frames between two words' tokens.
_FULL, _TOO_LONG = 220, 300  # Frames in a lesson. Training takes about 8 MB for each.
_ASTRAY = 3  # More words than this, said but not heard or the reverse, and the truth is not of this sound.


@dataclass(frozen=True, eq=False)
class TrainingSegment:
    features: np.ndarray = field(repr=False)
    text: str = field(repr=False)

    @property
    def seconds(self) -> float:
        return len(self.features) / 100


def segments_of(
    samples: np.ndarray, emissions: Emissions, said: Sequence[str], unsure: Collection[int] = ()
) -> Iterator[TrainingSegment]:
    """Leaves out the stretches that hold a word of `said` whose position is in `unsure`."""
    unsure = {*unsure, *(at for at, word in enumerate(said) if not _SPELLABLE.fullmatch(word))}
    sounds: list[np.ndarray] = []
    words: list[str] = []
    for (first, _, start), (last, _, end) in _stretches(emissions, said, unsure):
        if sum(map(len, sounds)) > (_FULL - (end - start)) * FRAME_SAMPLES:
            yield from _segment(sounds, words)
            sounds, words = [], []
        sounds.append(samples[start * FRAME_SAMPLES : end * FRAME_SAMPLES])
        words += said[first:last]
    yield from _segment(sounds, words)


_Cut = tuple[int, int, int]  # The words said, the words heard and the frames before it.


def _stretches(
    emissions: Emissions, said: Sequence[str], unsure: Collection[int]
) -> Iterator[tuple[_Cut, _Cut]]:
    """From pause to pause. Only a pause between two words that were heard right is surely in its place."""
    heard = greedy_words(emissions[:])
    right = [
        (at, heard_at)
        for at, heard_at in align(said, [word.text for word in heard])
        if at is not None and heard_at is not None and said[at] == heard[heard_at].text
    ]
    cuts = [(0, 0, 0)]
    for (before, heard_before), (at, heard_at) in pairwise(right):
        early, late = heard[heard_before].heard, heard[heard_at].start
        if (at - before, heard_at - heard_before) == (1, 1) and late - early >= _PAUSE:
            cuts.append((at, heard_at, late - 1 - int(emissions.rise_db[early + 1 : late][::-1].argmin())))
    for start, end in pairwise([*cuts, (len(said), len(heard), len(emissions))]):
        words, words_heard, frames = np.subtract(end, start)
        plausible = abs(words - words_heard) <= _ASTRAY + words // 5 and frames <= _TOO_LONG
        if plausible and not any(at in unsure for at in range(start[0], end[0])):
            yield start, end


def _segment(sounds: list[np.ndarray], words: list[str]) -> Iterator[TrainingSegment]:
    """With long silences shortened, as in drafting."""
    if words and len(samples := np.concatenate([piece.samples for piece in segments(sounds)])):
        yield TrainingSegment(log_mel(samples).astype(np.float16), " ".join(words).replace("-", " "))
