"""The tables that the beam search writes, allocated once so that its loops allocate nothing.

A hypothesis is a place in the trie, reached from a junction of the lattice. A table that fills up
drops what is offered to it; the beam keeps them far from full.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.jit import kernel
from engine.search.lexicon import MODELS
from engine.search.trie import NOWHERE

_SLOTS = 1 << 14
_PROBES = 64
_TOKEN_BITS = 20


def _record(floats: str, integers: str) -> np.dtype:
    return np.dtype([(name, "f4") for name in floats.split()] + [(name, "i4") for name in integers.split()])


# `ahead` is the part of `score` that only guesses at the word; `heard` is the frame after the last token.
HYPOTHESIS = _record("score ahead", "junction context node token heard slot")
JUNCTION = _record("score", "frame context token")
ARC = _record("score worth", "source target reading node heard")
HINT = _record("score", "start heard end reading")
_TALLY = _record("floor width", "frame alive made junctions arcs hints")
_MEMO = np.dtype([("key", "i8"), ("score", "f4"), ("context", "i4")])


class Arena(NamedTuple):
    tally: np.ndarray  # One record. Nothing under `floor` is worth making in this frame.
    living: np.ndarray
    made: np.ndarray
    slots: np.ndarray  # A hash table over `made`.
    junctions: np.ndarray
    arcs: np.ndarray
    contexts: np.ndarray  # A hash table of the models' states; a context is a row of it.
    junction_of: np.ndarray  # By context: its latest junction.
    memos: np.ndarray  # The worth of a reading in a context.
    spelled: np.ndarray  # A hash table of (node, token): the nodes past the end of the trie.
    scratch: np.ndarray
    bins: np.ndarray

    @classmethod
    def allocate(cls) -> "Arena":
        return cls(
            np.zeros(1, _TALLY),
            np.zeros(_SLOTS // 2, HYPOTHESIS),
            np.zeros(_SLOTS // 2, HYPOTHESIS),
            np.full(_SLOTS, -1, np.int32),
            np.zeros(1 << 18, JUNCTION),
            np.zeros(1 << 19, ARC),
            np.zeros((1 << 16, MODELS + 1), np.int32),
            np.zeros(1 << 16, np.int32),
            np.zeros(1 << 14, _MEMO),
            np.zeros(1 << 15, np.int64),
            np.zeros(MODELS + 1, np.int32),
            np.zeros(64, np.int32),
        )

    def clear(self) -> None:
        self.tally.fill(0)
        for table in (self.contexts, self.junction_of, self.spelled, self.memos.view(np.int64)):
            table.fill(-1)

    def unspell(self, node: int, trie_size: int) -> tuple[int, list[int]]:
        """The trie node at which a spelled word left the trie, and its tokens from there."""
        tokens: list[int] = []
        while node >= trie_size:
            node, token = divmod(int(self.spelled[node - trie_size]), 1 << _TOKEN_BITS)
            tokens.insert(0, token)
        return node, tokens


@kernel(inline="always")
def slot_of(key: Any, size: int) -> Any:
    return np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)) & (size - 1)


@kernel(_nrt=False)
def context_of(contexts: np.ndarray, states: np.ndarray) -> int:
    key = 0
    for state in states:
        key = key * 1_000_003 + state
    for probe in range(_PROBES):
        slot = (slot_of(key, len(contexts)) + probe) & (len(contexts) - 1)
        free, same = contexts[slot, 0] < 0, True
        for at in range(len(states)):
            if free:
                contexts[slot, at] = states[at]
            same &= contexts[slot, at] == states[at]
        if same:
            return slot
    return -1


@kernel(_nrt=False)
def spelled_node(spelled: np.ndarray, trie_size: int, node: int, token: int) -> int:
    key = np.int64(node) << _TOKEN_BITS | token
    for probe in range(_PROBES):
        slot = (slot_of(key, len(spelled)) + probe) & (len(spelled) - 1)
        if spelled[slot] < 0 or spelled[slot] == key:
            spelled[slot] = key
            return trie_size + slot
    return NOWHERE


@kernel(_nrt=False, forceinline=True)
def push(
    arena: Arena, total: float, ahead: float, junction: int, context: int, node: int, token: int, heard: int
) -> None:
    """Makes a hypothesis, or adds its probability to the one with the same context, node and token."""
    tally = arena.tally[0]
    if total <= tally.floor or tally.made == len(arena.made):
        return
    tally.floor = max(tally.floor, total - tally.width)
    slot = slot_of((np.int64(context) << 44) + (np.int64(node) << 16) + token, _SLOTS)
    while arena.slots[slot] >= 0:
        twin = arena.made[arena.slots[slot]]
        if twin.node == node and twin.context == context and twin.token == token:
            if total > twin.score:
                twin.junction, twin.heard = junction, heard
            apart = abs(total - twin.score)
            twin.score = max(total, twin.score) + (math.log1p(math.exp(-apart)) if apart < 5 else 0.0)
            return
        slot = (slot + 1) & (_SLOTS - 1)
    new, arena.slots[slot] = arena.made[tally.made], tally.made
    new.score, new.ahead, new.junction, new.context = total, ahead, junction, context
    new.node, new.token, new.heard, new.slot = node, token, heard, slot
    tally.made += 1


@kernel(_nrt=False, forceinline=True)
def link(arena: Arena, ended: Any, reading: int, worth: float, context: int) -> None:
    """Adds the word of the hypothesis `ended` as an arc to this frame's junction for `context`."""
    tally = arena.tally[0]
    if context < 0 or tally.junctions == len(arena.junctions) or tally.arcs == len(arena.arcs):
        return
    target = arena.junction_of[context]
    if target < 0 or arena.junctions[target].frame != tally.frame:
        target = arena.junction_of[context] = tally.junctions
        arena.junctions[target].score = -np.inf
        tally.junctions += 1
    junction, arc, total = (
        arena.junctions[target],
        arena.arcs[tally.arcs],
        ended.score - ended.ahead + worth,
    )
    if total > junction.score:
        junction.score, junction.frame, junction.context, junction.token = (
            total,
            tally.frame,
            context,
            ended.token,
        )
    arc.score, arc.worth = total - arena.junctions[ended.junction].score, worth
    arc.source, arc.target = ended.junction, target
    arc.reading, arc.node, arc.heard = reading, ended.node, ended.heard
    tally.arcs += 1


@kernel(_nrt=False)
def prune(arena: Arena, most: int, widest: float) -> None:
    """Lets about the `most` best of this frame's hypotheses live on, the very best first."""
    tally, made, bins = arena.tally[0], arena.made, arena.bins
    best = 0
    for at in range(tally.made):
        arena.slots[made[at].slot] = -1
        best = at if made[at].score > made[best].score else best
    top, step = made[best].score, widest / len(bins)
    bins[:] = 0
    for at in range(tally.made):
        bins[min(int((top - made[at].score) / step), len(bins) - 1)] += 1
    within, width = 0, 0.0
    for size in bins:
        if within < most:
            within, width = within + size, width + step
    arena.living[0], tally.alive = made[best], min(1, tally.made)
    for at in range(tally.made):
        if at != best and top - made[at].score < width and tally.alive < 2 * most:
            arena.living[tally.alive] = made[at]
            tally.alive += 1
    tally.made, tally.floor, tally.width = 0, -np.inf, min(widest, width + widest / 6)
