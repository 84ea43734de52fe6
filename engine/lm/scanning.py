"""Scores a whole text at once, with the model's table fetched ahead of its use."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.jit import kernel, prefetch
from engine.lm.kernel import finite, step, token_of
from engine.lm.layout import ARC_CELLS, ARCS, EMPTY_STATE, MAX_ORDER
from engine.lm.model import LanguageModel
from engine.lm.parallel import each, signed, spans

HALF_A_LINE = 8  # Of the processor's cache, in cells.

# Stands before each sentence. The word <s> in a text is scored like any other, as KenLM does.
BEGIN = 2**32 - 1

# A large model is mostly waited for. Many sentences in turn let the waits overlap.
_LANES = 32


@kernel(allocates=False, forceinline=True)
def prefetch_arcs(table: np.ndarray, state: int, token: int) -> None:
    """Around where the token's arc is likely to be."""
    if 0 <= state < len(table):
        likely = state + ARCS + ARC_CELLS * int(np.float64(token) * table[state] / table[EMPTY_STATE])
        prefetch(table, likely - HALF_A_LINE)
        prefetch(table, likely + HALF_A_LINE)


class Scan(NamedTuple):
    """The score at each place in a text; zero at `BEGIN`."""

    log_probs: np.ndarray
    lengths: np.ndarray  # Of the n-gram that gave the score.


def scan(model: LanguageModel, text: np.ndarray) -> Scan:
    result = Scan(np.empty(len(text), np.float32), np.empty(len(text), np.uint8))
    # Where the states with one, two... words of history begin. One length, so that it compiles once.
    longer_states = (*model.info.first_states[1:], *[BEGIN] * MAX_ORDER)[: MAX_ORDER - 1]
    fixed = model.table, model.begin_state, model.order, longer_states, text
    calls = [(*fixed, *span, *result) for span in sentence_spans(text)]
    each(_scan, calls)
    return result


def sentence_spans(text: np.ndarray) -> list[tuple[int, int]]:
    return list(pairwise([*(_sentence_from(text, first) for first, _ in spans(len(text), 2)), len(text)]))


@kernel()
def _sentence_from(text: np.ndarray, place: int) -> int:
    while place < len(text) and text[place] != BEGIN:
        place += 1
    return place


@kernel()
def _scan(
    table: np.ndarray,
    begin_state: int,
    order: int,
    longer_states: tuple[int, ...],
    text: np.ndarray,
    first: int,
    stop: int,
    log_probs: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Each turn takes one step in one lane, and asks for what that lane's next step will read."""
    places, stops = np.empty(_LANES, np.int64), np.full(_LANES, stop)
    states, totals = np.full(_LANES, begin_state), np.zeros(_LANES)
    for lane in range(_LANES):
        places[lane] = _sentence_from(text, first + (stop - first) * lane // _LANES)
        stops[lane - 1] = places[lane] if lane else stop
    busy = True
    while busy:
        busy = False
        for lane in range(_LANES):
            ahead = (lane + _LANES // 2) % _LANES
            if places[ahead] < stops[ahead]:
                prefetch_arcs(table, states[ahead], text[np.uint64(places[ahead])])
            if places[lane] == stops[lane]:
                continue
            busy, place, state = True, np.uint64(places[lane]), states[lane]
            if text[place] == BEGIN:
                found, log_probs[place], lengths[place], after = True, 0, 0, begin_state
            else:
                token, within_class = token_of(table, signed(text[place]))
                found, log_prob, after = step(table, state, token)
                prefetch(table, after)
                prefetch(table, after + HALF_A_LINE)
                total = totals[lane] + log_prob
                log_probs[place], totals[lane] = finite(total + within_class), 0.0 if found else total
                length = 1
                for longer in longer_states:
                    length += state >= longer
                lengths[place] = min(length, order)
            states[lane] = after
            places[lane] += found
