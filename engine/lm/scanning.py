"""Scores a whole text at once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.jit import kernel
from engine.lm.kernel import follow
from engine.lm.model import Model
from engine.lm.parallel import each, spans
from engine.lm.prefetching import prefetch, prefetch_arcs

# Stands before each sentence. The word <s> in a text is scored like any other, as KenLM does.
BEGIN = 2**32 - 1

# A large model is mostly waited for. Many sentences in turn let the waits overlap.
_LANES = 32


class Scan(NamedTuple):
    """For each place in the text; zero at `BEGIN`."""

    log_probs: np.ndarray
    lengths: np.ndarray  # Of the n-gram that gave the score.


def scan(model: Model, text: np.ndarray) -> Scan:
    result = Scan(np.empty(len(text), np.float32), np.empty(len(text), np.uint8))
    first_states = np.array([min(max(place, 0), BEGIN) for place in model.info.first_states[:-1]])
    calls = [
        (model.table, model.begin_state, first_states, text, *span, *result) for span in sentence_spans(text)
    ]
    each(_scan, calls)
    return result


def sentence_spans(text: np.ndarray) -> list[tuple[int, int]]:
    return list(pairwise([*(_sentence_from(text, first) for first, _ in spans(len(text), 2)), len(text)]))


@kernel()
def _sentence_from(text: np.ndarray, place: int) -> int:
    while place < len(text) and text[place] != BEGIN:
        place += 1
    return place


@kernel(follow, prefetch_arcs)
def _scan(
    table: np.ndarray,
    begin_state: int,
    first_states: np.ndarray,
    text: np.ndarray,
    first: int,
    stop: int,
    log_probs: np.ndarray,
    lengths: np.ndarray,
) -> None:
    places, stops = np.empty(_LANES, np.int64), np.full(_LANES, stop)
    states = np.full(_LANES, begin_state)
    for lane in range(_LANES):
        places[lane] = _sentence_from(text, first + (stop - first) * lane // _LANES)
        stops[lane - 1] = places[lane] if lane else stop
    for _ in range((stops - places).max()):
        for lane in range(_LANES):
            ahead = (lane + _LANES // 2) % _LANES
            if places[ahead] < stops[ahead]:
                prefetch_arcs(table, states[ahead], text[places[ahead]])
            place = places[lane]
            if place == stops[lane]:
                continue
            log_prob, state, length = 0.0, begin_state, 0
            if text[place] != BEGIN:
                log_prob, state, found = follow(table, states[lane], text[place])
                prefetch(table, state)
                for depth in range(len(first_states)):
                    length += found >= first_states[depth]
            log_probs[place], lengths[place], states[lane], places[lane] = log_prob, length, state, place + 1
