"""The tables that the beam search writes, allocated once so that its loops allocate nothing.

A table that fills up drops what is offered to it; the beam keeps them far from full.
"""

import math
import threading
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


# In all of these, `token_end` is the frame after the word's last token, and `reading` its lexicon entry.

# A word in progress: it began at `junction`, and has reached trie `node` with `token`. `lookahead` is the
# part of `score` that only estimates the word's language model score. `slot` is its place in `Arena.slots`.
HYPOTHESIS = _record("score lookahead", "junction context node token token_end slot")
# A node of the lattice, where words end at one frame in one context: the best path's score and last token.
JUNCTION = _record("score", "frame context token")
# A word between two junctions. `score` includes `lm_score`; `node` spells a word that is in no list.
ARC = _record("score lm_score", "source target reading node token_end")
# A phonetic candidate: a word that may take these frames at a cost, whatever their tokens spell.
CANDIDATE = _record("score", "start token_end end reading")
# The current frame, the entries in use in each table, and the next candidate. A hypothesis is dropped
# at or under `floor`, which stays `width` below the frame's best.
_COUNTERS = _record("floor width", "frame active_count extended_count junctions arcs candidates")
_CACHED_SCORE = np.dtype([("key", "i8"), ("score", "f4"), ("context", "i4")])

_by_thread = threading.local()


class Arena(NamedTuple):
    """One thread's working memory, cleared before each segment."""

    counters: np.ndarray  # One record.
    active: np.ndarray  # The hypotheses that survived the last frame, the best first,
    extended: np.ndarray  # and those made from them in this one.
    slots: np.ndarray  # A hash table over `extended`.
    junctions: np.ndarray
    arcs: np.ndarray
    contexts: np.ndarray  # A hash table of the models' states; a context is a row of it.
    junction_of: np.ndarray  # By context: its latest junction.
    lm_cache: np.ndarray  # The score of a reading in a context, and the context after it.
    spelled: np.ndarray  # A hash table of (node, token): the nodes past the end of the trie.
    scratch: np.ndarray  # Room for one context.
    bins: np.ndarray  # The histogram that pruning uses.

    @classmethod
    def cleared(cls) -> "Arena":
        """This thread's own. What the last search left in it is gone."""
        arena = _by_thread.arena = getattr(_by_thread, "arena", None) or cls._allocate()
        arena.counters.fill(0)
        for table in (arena.contexts, arena.junction_of, arena.spelled, arena.lm_cache.view(np.int64)):
            table.fill(-1)
        return arena

    @classmethod
    def _allocate(cls) -> "Arena":
        return cls(
            np.zeros(1, _COUNTERS),
            np.zeros(_SLOTS // 2, HYPOTHESIS),
            np.zeros(_SLOTS // 2, HYPOTHESIS),
            np.full(_SLOTS, -1, np.int32),
            np.zeros(1 << 18, JUNCTION),
            np.zeros(1 << 19, ARC),
            np.zeros((1 << 16, MODELS + 1), np.int32),
            np.zeros(1 << 16, np.int32),
            np.zeros(1 << 14, _CACHED_SCORE),
            np.zeros(1 << 15, np.int64),
            np.zeros(MODELS + 1, np.int32),
            np.zeros(64, np.int32),
        )

    def unspell(self, node: int, trie_size: int) -> tuple[int, list[int]]:
        """The trie node at which a spelled word left the trie, and its tokens from there."""
        tokens: list[int] = []
        while node >= trie_size:
            node, token = divmod(int(self.spelled[node - trie_size]), 1 << _TOKEN_BITS)
            tokens.insert(0, token)
        return node, tokens


@kernel(inline="always")
def slot_of(key: Any, size: int) -> Any:
    """Fibonacci hashing into a table whose size is a power of two."""
    return np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)) & (size - 1)


@kernel(allocates=False)
def context_of(contexts: np.ndarray, states: np.ndarray) -> int:
    """The number of the context with these language model states, added if new. -1 if there is no room."""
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


@kernel(allocates=False)
def spelled_node(spelled: np.ndarray, trie_size: int, node: int, token: int) -> int:
    """The node after `token` in a word that has left the trie. These are numbered after the trie's own."""
    key = np.int64(node) << _TOKEN_BITS | token
    for probe in range(_PROBES):
        slot = (slot_of(key, len(spelled)) + probe) & (len(spelled) - 1)
        if spelled[slot] < 0 or spelled[slot] == key:
            spelled[slot] = key
            return trie_size + slot
    return NOWHERE


@kernel(allocates=False, forceinline=True)
def push(
    arena: Arena,
    total: float,
    lookahead: float,
    junction: int,
    context: int,
    node: int,
    token: int,
    token_end: int,
) -> None:
    """Adds a hypothesis, or recombines: adds its probability to one with the same context, node and token."""
    counters = arena.counters[0]
    if total <= counters.floor or counters.extended_count == len(arena.extended):
        return
    counters.floor = max(counters.floor, total - counters.width)
    slot = slot_of((np.int64(context) << 44) + (np.int64(node) << 16) + token, _SLOTS)
    while arena.slots[slot] >= 0:
        twin = arena.extended[arena.slots[slot]]
        if twin.node == node and twin.context == context and twin.token == token:
            if total > twin.score:
                twin.junction, twin.token_end = junction, token_end
            apart = abs(total - twin.score)
            twin.score = max(total, twin.score) + (math.log1p(math.exp(-apart)) if apart < 5 else 0.0)
            return
        slot = (slot + 1) & (_SLOTS - 1)
    new, arena.slots[slot] = arena.extended[counters.extended_count], counters.extended_count
    new.score, new.lookahead, new.junction, new.context = total, lookahead, junction, context
    new.node, new.token, new.token_end, new.slot = node, token, token_end, slot
    counters.extended_count += 1


@kernel(allocates=False, forceinline=True)
def add_arc(arena: Arena, ended: Any, reading: int, lm_score: float, context: int) -> None:
    """Adds the word of the hypothesis `ended` as an arc to this frame's junction for `context`."""
    counters = arena.counters[0]
    if context < 0 or counters.junctions == len(arena.junctions) or counters.arcs == len(arena.arcs):
        return
    target = arena.junction_of[context]
    if target < 0 or arena.junctions[target].frame != counters.frame:
        target = arena.junction_of[context] = counters.junctions
        arena.junctions[target].score = -np.inf
        counters.junctions += 1
    junction, arc = arena.junctions[target], arena.arcs[counters.arcs]
    total = ended.score - ended.lookahead + lm_score
    if total > junction.score:
        junction.score, junction.token = total, ended.token
        junction.frame, junction.context = counters.frame, context
    arc.score, arc.lm_score = total - arena.junctions[ended.junction].score, lm_score
    arc.source, arc.target = ended.junction, target
    arc.reading, arc.node, arc.token_end = reading, ended.node, ended.token_end
    counters.arcs += 1


@kernel(allocates=False)
def prune(arena: Arena, most: int, widest: float) -> None:
    """Histogram pruning: about the `most` best of this frame's hypotheses become the active ones."""
    counters, extended, bins = arena.counters[0], arena.extended, arena.bins
    best = 0
    for at in range(counters.extended_count):
        arena.slots[extended[at].slot] = -1
        best = at if extended[at].score > extended[best].score else best
    top, step = extended[best].score, widest / len(bins)
    bins[:] = 0
    for at in range(counters.extended_count):
        bins[min(int((top - extended[at].score) / step), len(bins) - 1)] += 1
    within, width = 0, 0.0
    for size in bins:
        if within < most:
            within, width = within + size, width + step
    arena.active[0], counters.active_count = extended[best], min(1, counters.extended_count)
    for at in range(counters.extended_count):
        if at != best and top - extended[at].score < width and counters.active_count < 2 * most:
            arena.active[counters.active_count] = extended[at]
            counters.active_count += 1
    counters.extended_count, counters.floor, counters.width = 0, -np.inf, min(widest, width + widest / 6)
