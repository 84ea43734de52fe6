"""Cuts a dictation into training segments: short stretches of sound, each with its words."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.acoustic.features import log_mel
from engine.audio.activity import FRAME_SAMPLES
from engine.audio.segmentation import segments
from engine.scoring.alignment import aligned_stretches
from engine.search.greedy import greedy_words

_SPELLABLE = re.compile("[a-z'-]+")  # The model has no tokens for "120/80", and nobody knows how it was said.
_PAUSE = 4  # Frames between two words' tokens.
_FULL, _TOO_LONG = 220, 300  # Frames in a segment. Training takes about 8 MB for each.
_ASTRAY = 3  # With more words than this on one side only, the truth is not of this sound.


@dataclass(frozen=True, eq=False)
class TrainingSegment:
    """The log-mel features of up to 24 seconds of speech, and the words said in it."""

    features: np.ndarray = field(repr=False)
    text: str = field(repr=False)


def segments_of(
    samples: np.ndarray, emissions: Emissions, said: Sequence[str], unsure: Collection[int] = ()
) -> Iterator[TrainingSegment]:
    """A recording's segments, without the stretches that hold a word whose position is in `unsure`."""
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


_Cut = tuple[int, int, int]  # The words said, the greedy words and the frames before it.


def _stretches(
    emissions: Emissions, said: Sequence[str], unsure: Collection[int]
) -> Iterator[tuple[_Cut, _Cut]]:
    """From pause to pause. Only a pause between two words that were recognized is surely in its place."""
    greedy = greedy_words(emissions[:])
    cuts = [(0, 0, 0)]
    for stretch in aligned_stretches(said, [word.text for word in greedy]):
        for later in range(1, len(stretch.pairs) if stretch.same else 0):
            at, greedy_at = stretch.reference.start + later, stretch.hypothesis.start + later
            early, late = greedy[greedy_at - 1].token_end, greedy[greedy_at].start
            if late - early >= _PAUSE:
                quietest = late - 1 - int(emissions.rise_db[early + 1 : late][::-1].argmin())
                cuts.append((at, greedy_at, quietest))
    for start, end in pairwise([*cuts, (len(said), len(greedy), len(emissions))]):
        words, greedy_count, frames = np.subtract(end, start)
        plausible = abs(words - greedy_count) <= _ASTRAY + words // 5 and frames <= _TOO_LONG
        if plausible and not any(at in unsure for at in range(start[0], end[0])):
            yield start, end


def _segment(sounds: list[np.ndarray], words: list[str]) -> Iterator[TrainingSegment]:
    """With long silences shortened, as in drafting."""
    if words and len(samples := np.concatenate([part.samples for part in segments(sounds)])):
        yield TrainingSegment(log_mel(samples).astype(np.float16), " ".join(words).replace("-", " "))
