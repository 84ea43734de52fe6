"""The transducer's decoder, which reads the encodings of one segment as written text.

It has cased word pieces, digits and punctuation. With each token it also says how many frames to skip.
"""

import heapq
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.acoustic.installation import TRANSDUCER

_LSTM_STATE = 2560
_MOST_AT_ONE_FRAME = 10


@dataclass(frozen=True, eq=False, slots=True)
class Prefix:
    """The tokens written so far, as a chain from the last. `state` is the LSTM's before it took that one."""

    parent: "Prefix | None"
    token: int
    frame: int
    probability: float  # Of this token, given those before it.
    state: np.ndarray

    def chain(self) -> list["Prefix"]:
        """From the first token to this one."""
        links, link = [], self
        while link.parent:
            links.append(link)
            link = link.parent
        return links[::-1]


@dataclass(frozen=True, slots=True)
class Step:
    """What may follow a prefix at a frame: log probabilities by token (the blank last) and by duration."""

    prefix: Prefix
    frame: int
    tokens: np.ndarray
    durations: list[float]
    state: np.ndarray

    def extended(self, token: int) -> Prefix:
        return Prefix(self.prefix, token, self.frame, float(np.exp(self.tokens[token])), self.state)


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """One entry of an n-best list, with its log probability."""

    prefix: Prefix
    score: float


class Transducer:
    """The prediction and joint networks, run by onnxruntime."""

    def __init__(self) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        with TRANSDUCER.loading():
            self._session = onnxruntime.InferenceSession(
                TRANSDUCER.folder / "decoder.onnx", options, ["CPUExecutionProvider"]
            )
            tokens = json.loads((TRANSDUCER.folder / "tokens.json").read_bytes())
        self.tokens = tuple("" if token.startswith("<") else token.replace("▁", " ") for token in tokens)
        self.blank = len(self.tokens)
        self.start = Prefix(None, self.blank, 0, 1.0, np.zeros(_LSTM_STATE, np.float32))

    def steps(self, encodings: np.ndarray, places: Sequence[tuple[Prefix, int]]) -> list[Step]:
        """For each prefix and frame. Sixteen take hardly longer than one."""
        inputs = {
            "tokens": np.array([prefix.token for prefix, _ in places], np.int64),
            "states": np.stack([prefix.state for prefix, _ in places]),
            "encodings": encodings[[frame for _, frame in places]],
        }
        tokens, durations, states = self._session.run(None, inputs)
        rows = zip(places, tokens, durations.tolist(), states, strict=True)
        return [Step(*place, *row) for place, *row in rows]

    def text(self, prefix: Prefix) -> str:
        return "".join(self.tokens[link.token] for link in prefix.chain()).strip()

    def n_best(self, encodings: np.ndarray, beam: int = 8, width: float = 8.0) -> list[Hypothesis]:
        """The likeliest texts that differ in more than case and punctuation, the best first."""
        sounding = np.flatnonzero(encodings.any(axis=1)).tolist()
        # By frame, counted without the silent ones, and then by the letters written.
        waiting: list[dict[str, Hypothesis]] = [{} for _ in range(len(sounding) + 1)]
        waiting[0][""] = Hypothesis(self.start, 0.0)
        for at, frame in enumerate(sounding):
            for _ in range(_MOST_AT_ONE_FRAME):
                ahead = [other.score for later in waiting[at : at + 5] for other in later.values()]
                floor = max(ahead, default=0.0) - width
                best = heapq.nlargest(beam, waiting[at].items(), lambda item: item[1].score)
                best, waiting[at] = [item for item in best if item[1].score > floor], {}
                if not best:
                    break
                steps = self.steps(encodings, [(own.prefix, frame) for _, own in best])
                for (letters, own), step in zip(best, steps, strict=True):
                    for more, skipped, new in self._successors(own, step, width):
                        rivals = waiting[min(at + skipped, len(sounding))]
                        rivals[letters + more] = _merged(rivals.get(letters + more), new)
        return heapq.nlargest(beam, waiting[-1].values(), lambda own: own.score)

    def _successors(self, own: Hypothesis, step: Step, width: float) -> Iterator[tuple[str, int, Hypothesis]]:
        least = step.tokens.max() + max(step.durations) - width
        for token in np.flatnonzero(step.tokens > least - max(step.durations)).tolist():
            blank = token == self.blank
            prefix = own.prefix if blank else step.extended(token)
            more = (
                ""
                if blank
                else "".join(filter(lambda c: c.isalnum() or c == " ", self.tokens[token])).lower()
            )
            for skipped, of_duration in enumerate(step.durations):
                if (score := float(step.tokens[token]) + of_duration) > least:
                    yield more, max(skipped, blank), Hypothesis(prefix, own.score + score)


def _merged(old: Hypothesis | None, new: Hypothesis) -> Hypothesis:
    if old is None:
        return new
    return Hypothesis(
        (old if old.score > new.score else new).prefix, float(np.logaddexp(old.score, new.score))
    )


@cache
def transducer() -> Transducer:
    """Loaded on first use, then kept."""
    return Transducer()
