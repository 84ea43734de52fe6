"""The transducer's decoder, which reads the encodings of one segment as written text.

It has cased word pieces, digits and punctuation, and with each token or blank it says how many frames to
skip. Summing over all those timings gives the probability of each token after the tokens before it, so
the texts form a tree. The n-best search and the scoring of other words both grow that one tree.
"""

import heapq
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from engine.acoustic.installation import TRANSDUCER

_LSTM_STATE = 2560
_UNLIKELY_FRAME, _UNLIKELY_TOKEN = 1e-2, 2e-5  # Less probable ones are not followed.
_MOST_TOKENS_A_FRAME = 3  # On average. Only a decoder that has begun to loop writes as many.


@dataclass(eq=False, slots=True)
class Prefix:
    """The tokens written so far, as a chain from the last, and once it is expanded what may follow."""

    parent: "Prefix | None"
    token: int
    probability: float  # Of the token, given those before it.
    score: float  # The log probability of them all.
    following: dict[int, float] | None = None  # Each likely next token's probability. A blank is the end.
    state: np.ndarray = field(init=False)  # The LSTM's, after the token.
    frame: int = field(init=False)  # Where the token most likely is.
    tokens: np.ndarray = field(init=False)  # Those of `following`, in order, but for the blank.
    frames: list[int] = field(init=False)  # Where the next token may be,
    shares: np.ndarray = field(init=False)  # its probability [in `tokens`, in `frames`],
    durations: list[list[float]] = field(init=False)  # and that of each skip from there.
    children: dict[int, "Prefix"] = field(default_factory=dict)

    def chain(self) -> list["Prefix"]:
        """From the first token to this one."""
        links, link = [], self
        while link.parent:
            links.append(link)
            link = link.parent
        return links[::-1]


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """One entry of an n-best list, with its log probability."""

    prefix: Prefix
    score: float


class Transducer:
    """The prediction and joint networks, run by onnxruntime, and their tokens."""

    def __init__(self) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        with TRANSDUCER.loading():
            self.session = onnxruntime.InferenceSession(
                TRANSDUCER.folder / "decoder.onnx", options, ["CPUExecutionProvider"]
            )
            tokens = json.loads((TRANSDUCER.folder / "tokens.json").read_bytes())
        self.tokens = (*("" if token.startswith("<") else token.replace("▁", " ") for token in tokens), "")
        self.letters = tuple(map(letters_of, self.tokens))
        self.blank = len(tokens)
        self._by_letters: dict[str, list[int]] = defaultdict(list)
        for token, letters in enumerate(self.letters[:-1]):
            self._by_letters[letters].append(token)
        self._longest = max(map(len, self.letters))

    def beginnings(self, letters: str) -> list[int]:
        """The tokens that hold the first of these letters, however many, and those that hold no letter."""
        sizes = range(min(len(letters), self._longest) + 1)
        return [token for size in sizes for token in self._by_letters.get(letters[:size], ())]

    def text(self, prefix: Prefix) -> str:
        return "".join(self.tokens[link.token] for link in prefix.chain()).strip()

    def n_best(self, encodings: np.ndarray, beam: int = 8, width: float = 8.0) -> list[Hypothesis]:
        return PrefixTree(self, encodings).n_best(beam, width)


def letters_of(text: str) -> str:
    """Without case, spaces and punctuation, which the sound does not settle."""
    return "".join(filter(str.isalnum, text)).lower()


class PrefixTree:
    """The texts of one segment, grown as they are asked for. Frames that are all zeros are silence."""

    def __init__(self, model: Transducer, encodings: np.ndarray) -> None:
        self.model, self._sounding = model, np.flatnonzero(encodings.any(axis=1)).tolist()
        self._encodings = encodings[self._sounding]
        self.root = Prefix(None, model.blank, 1.0, 0.0)

    def n_best(self, beam: int, width: float) -> list[Hypothesis]:
        """The likeliest texts that differ in more than case and punctuation, the best first."""
        model, active = self.model, {"": self.root}
        ended: dict[str, Hypothesis] = {}
        for remaining in range(_MOST_TOKENS_A_FRAME * len(self._sounding), -1, -1):
            self.expand(active.values())
            offers = sorted(
                (
                    (prefix.score + math.log(probability), letters, token)
                    for letters, prefix in active.items()
                    for token, probability in self.following(prefix).items()
                ),
                reverse=True,
            )
            floor = max(own.score for own in ended.values()) - width if ended else -math.inf
            longer: dict[str, Prefix] = {}
            for score, letters, token in offers:
                if len(longer) == beam or score < max(floor, offers[0][0] - width):
                    break
                if token != model.blank and remaining:
                    if (more := letters + model.letters[token]) not in longer:
                        longer[more] = self.child(active[letters], token)
                elif letters not in ended or ended[letters].score < score:
                    ended[letters] = Hypothesis(active[letters], score)
            if not (active := longer):
                break
        return heapq.nlargest(beam, ended.values(), lambda own: own.score)

    def following(self, prefix: Prefix) -> dict[int, float]:
        if prefix.following is None:
            self.expand([prefix])
        return prefix.following or {}

    def child(self, prefix: Prefix, token: int) -> Prefix:
        """`token` is one of those that may follow."""
        if token not in prefix.children:
            probability = self.following(prefix)[token]
            score = prefix.score + math.log(probability)
            prefix.children.setdefault(token, Prefix(prefix, token, probability, score))
        return prefix.children[token]

    def _arrivals(self, prefix: Prefix) -> dict[int, float]:
        """The probability of going on at each sounding frame. It also places the token."""
        arrivals: dict[int, float] = defaultdict(float)
        if not (parent := prefix.parent):
            prefix.frame, arrivals[0] = 0, 1.0
            return arrivals
        shares = parent.shares[parent.tokens.searchsorted(prefix.token)].tolist()
        for frame, share, durations in zip(parent.frames, shares, parent.durations, strict=True):
            for skipped, probability in enumerate(durations):
                arrivals[frame + skipped] += share / prefix.probability * probability
        prefix.frame = self._sounding[parent.frames[shares.index(max(shares))]]
        return arrivals

    def expand(self, prefixes: Iterable[Prefix]) -> None:
        """Works out what may follow each. Sixteen take hardly longer than one."""
        new = dict.fromkeys(prefix for prefix in prefixes if prefix.following is None)
        unfinished = walks = [_Walk(prefix, self._arrivals(prefix), len(self._sounding)) for prefix in new]
        while unfinished := [walk for walk in unfinished if walk.go_on()]:
            owners, frames = zip(
                *((at, frame) for at, walk in enumerate(unfinished) for frame in walk.wanted()), strict=False
            )
            parents = [walk.prefix.parent for walk in unfinished]
            inputs = {
                "tokens": np.array([walk.prefix.token for walk in unfinished], np.int64),
                "states": np.array(
                    [own.state if own else np.zeros(_LSTM_STATE) for own in parents], np.float32
                ),
                "owners": np.array(owners, np.int64),
                "encodings": self._encodings[list(frames)],
            }
            tokens, durations, states = self.model.session.run(None, inputs)
            for owner, frame, *row in zip(owners, frames, tokens, durations.tolist(), strict=True):
                unfinished[owner].rows[frame] = row[0], row[1]
            for walk, state in zip(unfinished, states, strict=True):
                walk.prefix.state = state.copy()
        for walk in walks:
            walk.finish(self.model.blank)


class _Walk:
    """Carries a prefix's probability forward through the blanks, to the frames where a token may follow."""

    def __init__(self, prefix: Prefix, arrivals: dict[int, float], end: int) -> None:
        self.prefix, self._end = prefix, end
        self.rows: dict[int, tuple[np.ndarray, list[float]]] = {}  # The joint network's output, by frame.
        self._waiting = arrivals
        self._reached: dict[int, float] = {}

    def wanted(self) -> Iterator[int]:
        for frame, probability in self._waiting.items():
            if probability > _UNLIKELY_FRAME and frame < self._end and frame not in self.rows:
                yield frame

    def go_on(self) -> bool:
        """As far as `rows` allow. True if it needs more of them."""
        waiting = self._waiting
        while (frame := min(waiting, default=self._end)) < self._end:
            if frame not in self.rows and waiting[frame] > _UNLIKELY_FRAME:
                return True
            probability = waiting.pop(frame)
            if frame in self.rows:
                self._reached[frame] = probability
                tokens, durations = self.rows[frame]
                blank = probability * float(tokens[-1])
                for skipped, share in enumerate(durations):
                    waiting[frame + max(skipped, 1)] += blank * share
        return False

    def finish(self, blank: int) -> None:
        prefix, following = self.prefix, {}
        prefix.frames = list(self._reached)
        if prefix.frames:
            rows = np.array([self.rows[frame][0] for frame in prefix.frames])[:, :-1]
            weights = np.array(list(self._reached.values()), np.float32)
            likely = np.flatnonzero(np.einsum("f,ft->t", weights, rows) > _UNLIKELY_TOKEN)
            prefix.tokens, prefix.shares = likely, rows[:, likely].T * weights
            following = dict(zip(likely.tolist(), prefix.shares.sum(axis=1).tolist(), strict=True))
            prefix.durations = [self.rows[frame][1] for frame in prefix.frames]
        if (ending := sum(self._waiting.values())) > _UNLIKELY_TOKEN:
            following[blank] = ending
        prefix.following = following  # Last, since other threads may be growing the same tree.


@cache
def transducer() -> Transducer:
    """Loaded on first use, then kept."""
    return Transducer()
