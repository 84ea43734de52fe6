"""Speech that produced no words. No confidence can show a word that is missing."""

from collections.abc import Sequence

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.draft import Gap, Word

_SPEECH_DB = 15.0
_SHORTEST_SECONDS, _LOUD_SECONDS = 0.45, 0.3
_REACH_SECONDS = 0.16  # A word's sound runs a little past its times.


def find_gaps(emissions: Emissions, words: Sequence[Word]) -> list[Gap]:
    step, rise = emissions.frame_seconds, emissions.rise_db.astype(np.float32)
    if not len(rise):
        return []
    # Breaths and distant voices are much fainter than the doctor.
    loud = np.flatnonzero(rise > max(_SPEECH_DB, 0.6 * float(np.percentile(rise, 90)))) * step
    starts = [0.0, *(word.end + _REACH_SECONDS for word in words)]
    ends = [*(word.start - _REACH_SECONDS for word in words), emissions.duration]
    bounds = zip(np.searchsorted(loud, starts).tolist(), np.searchsorted(loud, ends).tolist(), strict=True)
    return [
        Gap(round(float(loud[first]), 2), round(float(loud[last - 1]) + step, 2))
        for first, last in bounds
        if (last - first) * step >= _LOUD_SECONDS and loud[last - 1] + step - loud[first] >= _SHORTEST_SECONDS
    ]
