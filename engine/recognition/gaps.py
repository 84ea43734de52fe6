"""Finds the speech that produced no words."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.audio.activity import without_peaks
from engine.draft import Gap, Word

_LOUD_DB, _FAINT_DB, _STEADY_DB = 15.0, 8.0, 3.5
# A breath is as faint as a doctor who has turned away, but shorter.
_LOUD_SECONDS, _FAINT_SECONDS = 0.3, 1.0
_SHORTEST_SECONDS = 0.45
_SYLLABLE_SECONDS = 0.16  # Anything shorter is a click.
_LULL_SECONDS = 1.5  # A longer one divides two gaps.
_REACH_SECONDS = 0.16  # A word's sound runs a little past its times.
_ENDING_SECONDS = 0.32


def find_gaps(emissions: Emissions, words: Sequence[Word]) -> list[Gap]:
    step, rise = emissions.frame_seconds, emissions.rise_db.astype(np.float32)
    if not len(rise):
        return []
    lasting = without_peaks(rise, max(1, emissions.frames(_SYLLABLE_SECONDS)))
    loud = (rise > max(_LOUD_DB, 0.6 * float(np.percentile(rise, 90)))) & (lasting > _FAINT_DB)
    gaps = []
    for frames in _wordless(np.flatnonzero(lasting > _FAINT_DB), step, words):
        faint = len(frames) * step >= _FAINT_SECONDS
        frames = frames if faint else frames[loud[frames]]
        if len(frames) * step >= _LOUD_SECONDS and (np.ptp(frames) + 1) * step >= _SHORTEST_SECONDS:
            gaps.append(Gap(round(float(frames[0]) * step, 2), round(float(frames[-1] + 1) * step, 2)))
    end = round(emissions.duration, 2)
    if _cut_off(emissions, words, gaps):
        start = round(max(0.0, end - _ENDING_SECONDS), 2)
        gaps.append(Gap(gaps.pop().start if gaps and gaps[-1].end >= start else start, end))
    return gaps


def _wordless(frames: np.ndarray, step: float, words: Sequence[Word]) -> Iterator[np.ndarray]:
    """Those of `frames` that no word accounts for, in runs that no word or long lull interrupts."""
    starts = [0.0, *(word.end + _REACH_SECONDS for word in words)]
    ends = [*(word.start - _REACH_SECONDS for word in words), np.inf]
    firsts, lasts = (np.searchsorted(frames * step, times).tolist() for times in (starts, ends))
    for first, last in zip(firsts, lasts, strict=True):
        if last > first:
            run = frames[first:last]
            yield from np.split(run, np.flatnonzero(np.diff(run) * step > _LULL_SECONDS) + 1)


def _cut_off(emissions: Emissions, words: Sequence[Word], gaps: Sequence[Gap]) -> bool:
    """Whether the last sound goes on from speech or begins a word, as the click of hanging up does not."""
    if not (words or gaps):
        return False
    since = emissions.duration - max(spans[-1].end for spans in (words, gaps) if spans)
    rise = emissions.rise_db[-max(1, emissions.frames(_SYLLABLE_SECONDS)) :]
    if since >= _ENDING_SECONDS:
        return bool(rise.min() > _FAINT_DB and rise.max() > _LOUD_DB)
    return bool(rise.max() > _FAINT_DB and rise[-1] > _STEADY_DB)
