"""Scores a word in any model. `engine.lm.layout` describes the table.

`Model` checks the header and the class map. Every other cell is checked here as it is used, so that
no file can cause a read outside the table, an endless loop or a score that is not a number.
"""

import numpy as np

from engine.jit import kernel
from engine.lm.layout import (
    ARC_CELLS,
    ARCS,
    BACKOFF,
    CLASS_MAP,
    EMPTY_STATE,
    LOG_PROB,
    MAX_CELLS,
    MISSING,
    NEXT,
    SHORTER,
    UNKNOWN_ID,
    WORD_COUNT,
)


@kernel(inline="always")
def _cell(table: np.ndarray, place: int) -> int:
    return np.int64(table[np.uint64(place)])  # type: ignore[return-value]


@kernel(inline="always")
def _number(table: np.ndarray, place: int) -> float:
    return np.float64(np.uint32(table[np.uint64(place)]).view(np.float32))


@kernel(inline="always")
def _nearest_arc(table: np.ndarray, arcs: int, count: int, token: int) -> int:
    """Token ids are spread evenly, so a token's place among many arcs can be estimated."""
    at, last = 0, count - 1
    if count > 6:
        density = count / _cell(table, EMPTY_STATE)
        at = min(int(token * density), last)
        if count > 48:
            at = max(0, min(at + int((token - _cell(table, arcs + ARC_CELLS * at)) * density), last))
        while at > 0 and _cell(table, arcs + ARC_CELLS * at) > token:
            at -= 1
    while at < last and _cell(table, arcs + ARC_CELLS * at) < token:
        at += 1
    return arcs + ARC_CELLS * at


@kernel(_nrt=False, forceinline=True)
def follow(table: np.ndarray, history: int, word: int) -> tuple[float, int, int]:
    """Like `score`, and also gives the state that had an arc for the word."""
    total, state, token = 0.0, np.int64(history), np.int64(word)
    if not 0 <= token < _cell(table, WORD_COUNT):
        token = _cell(table, UNKNOWN_ID)
    classes = _cell(table, CLASS_MAP)
    if classes:
        total = _number(table, classes + 2 * token + 1)
        token = _cell(table, classes + 2 * token)

    arc, found = EMPTY_STATE + ARCS + ARC_CELLS * token, EMPTY_STATE
    while EMPTY_STATE < state <= len(table) - ARCS:
        count = _cell(table, state)
        if count and state + ARCS + ARC_CELLS * count <= len(table):
            nearest = _nearest_arc(table, state + ARCS, count, token)
            if _cell(table, nearest) == token:
                arc, found = nearest, state
                break
        total += _number(table, state + BACKOFF)
        state = min(_cell(table, state + SHORTER), state - 1)

    total += _number(table, arc + LOG_PROB)
    return total if abs(total) < 1e4 else MISSING, _cell(table, arc + NEXT) & MAX_CELLS, found


@kernel(_nrt=False)
def score(table: np.ndarray, state: int, word: int) -> tuple[float, int]:
    """The log10 probability of `word` in `state`, and the state after it."""
    log_prob, after, _ = follow(table, state, word)
    return log_prob, after
