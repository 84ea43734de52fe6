"""One run of playback: prepared ahead on a thread, so that the stream only copies."""

import bisect
import itertools
import threading
from collections import deque

import numpy as np
import soxr

from engine.audio import SAMPLE_RATE
from engine.audio.playback import HOP_SECONDS, Manner, Sound, render

AHEAD_SECONDS = 3.0

_HOPS_AT_ONCE = 20


class Feed:
    """The samples of one run of playback.

    `copy` belongs to the stream and the rest to the window's thread. Clock times are the stream's.
    """

    def __init__(self, sound: Sound, start: float, end: float, manner: Manner, rate: int) -> None:
        self._rate = rate
        self._hops = render(sound, start, end, manner)
        self._resampler = soxr.ResampleStream(SAMPLE_RATE, rate, 1)
        self._blocks: deque[memoryview[float]] = deque()
        self._reached = [start]  # The time in the recording after each hop.
        self._prepared = self._copied = 0
        self._complete = False
        self._deliveries: deque[tuple[float, int, int]] = deque(maxlen=256)
        self._sounded = 0.0
        self._closed = threading.Event()
        self._prepare()
        self._thread = threading.Thread(target=self._keep_ahead, name="playback", daemon=True)
        self._thread.start()

    def copy(self, out: "memoryview[float]", sounds_at: float) -> bool:
        """Fills the silent buffer `out`. False, with nothing copied, if the samples are not ready."""
        complete = self._complete
        ready = self._prepared - self._copied
        if ready < len(out) and not complete:
            return False
        wanted, filled = min(ready, len(out)), 0
        while filled < wanted:
            block = self._blocks.popleft()
            taken = min(len(block), wanted - filled)
            out[filled : filled + taken] = block[:taken]
            if taken < len(block):
                self._blocks.appendleft(block[taken:])
            filled += taken
        if filled:
            self._deliveries.append((sounds_at, self._copied, filled))
            self._copied += filled
        return True

    def position(self, now: float) -> float:
        """The time in the recording that is leaving the device. It stands still if the device does."""
        self._sounded = max(self._sounded, self._frames_by(now))
        return self._time_of(self._sounded)

    def position_at(self, soon: float) -> float:
        """The time in the recording that will be leaving the device then."""
        return self._time_of(max(self._sounded, self._frames_by(soon)))

    @property
    def finished(self) -> bool:
        """Whether the last `position` was the end."""
        return self._complete and self._sounded >= self._prepared - 1

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _frames_by(self, clock: float) -> float:
        deliveries = self._deliveries.copy()
        if latest := bisect.bisect(deliveries, clock, key=lambda delivery: delivery[0]):
            sounds_at, before, count = deliveries[latest - 1]
            return before + min((clock - sounds_at) * self._rate, count)
        return 0

    def _time_of(self, frames: float) -> float:
        hop, part = divmod(frames / self._rate / HOP_SECONDS, 1)
        pair = self._reached[int(hop) : int(hop) + 2] or self._reached[-1:]
        return pair[0] + (pair[-1] - pair[0]) * part

    def _keep_ahead(self) -> None:
        while not self._complete:
            enough = self._prepared - self._copied > AHEAD_SECONDS * self._rate
            if self._closed.wait(0.05 if enough else 0):
                return
            if not enough:
                self._prepare()

    def _prepare(self) -> None:
        hops = list(itertools.islice(self._hops, _HOPS_AT_ONCE))
        last = len(hops) < _HOPS_AT_ONCE
        samples = np.concatenate([np.zeros(0, np.float32), *(hop for hop, _ in hops)])
        block = np.clip(self._resampler.resample_chunk(samples, last), -1, 1)
        self._reached.extend(reached for _, reached in hops)
        self._blocks.append(memoryview(block.tobytes()).cast("f"))
        self._prepared += len(block)
        self._complete = last
