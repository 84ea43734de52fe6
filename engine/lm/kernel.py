"""Scores a word in any model. `engine.lm.layout` describes the table.

`LanguageModel` checks the header and the class map. Every other cell is checked here as it is used, so that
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
from engine.lm.parallel import signed


@kernel(allocates=False, forceinline=True)
def _cell(table: np.ndarray, place: int) -> int:
    return signed(table[np.uint64(place)])


@kernel(allocates=False, forceinline=True)
def _number(table: np.ndarray, place: int) -> float:
    return np.float64(np.uint32(table[np.uint64(place)]).view(np.float32))


@kernel(allocates=False, forceinline=True)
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


@kernel(allocates=False, forceinline=True)
def token_of(table: np.ndarray, word: int) -> tuple[int, float]:
    """The word's token, and the word's log10 probability within it."""
    known = word if 0 <= word < _cell(table, WORD_COUNT) else _cell(table, UNKNOWN_ID)
    classes = _cell(table, CLASS_MAP)
    if classes != 0:
        return _cell(table, classes + 2 * known), _number(table, classes + 2 * known + 1)
    return known, 0.0


@kernel(allocates=False, forceinline=True)
def step(table: np.ndarray, state: int, token: int) -> tuple[bool, float, int]:
    """Whether the state has an arc for the token; then that arc's score and state, or else the back-off's."""
    arc = EMPTY_STATE + ARCS + ARC_CELLS * token
    if EMPTY_STATE < state <= len(table) - ARCS:
        count = _cell(table, state)
        has_arcs = count > 0 and state + ARCS + ARC_CELLS * count <= len(table)
        arc = _nearest_arc(table, state + ARCS, count, token) if has_arcs else state
        if not has_arcs or _cell(table, arc) != token:
            return False, _number(table, state + BACKOFF), min(_cell(table, state + SHORTER), state - 1)
    return True, _number(table, arc + LOG_PROB), _cell(table, arc + NEXT) & MAX_CELLS


@kernel(allocates=False, forceinline=True)
def finite(log_prob: float) -> float:
    return log_prob if abs(log_prob) < 1e4 else MISSING


@kernel(allocates=False)
def score(table: np.ndarray, state: int, word: int) -> tuple[float, int]:
    """The log10 probability of `word` in `state`, and the state after it."""
    token, total = token_of(table, signed(word))
    found, after = False, signed(state)
    while not found:
        found, log_prob, after = step(table, after, token)
        total += log_prob
    return finite(total), after
