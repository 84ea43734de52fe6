"""Lays n-gram levels out as the table that is scored, and gets them back out of it."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.jit import kernel
from engine.lm import layout
from engine.lm.layout import ARC_CELLS, ARCS, BACKOFF, CLASS_MAP, EMPTY_STATE, LOG_PROB, NEXT, SHORTER
from engine.lm.model import LanguageModel
from engine.lm.ngrams import Level, Listed, assemble
from engine.lm.parallel import gather, over_groups, signed
from engine.lm.recipe import ModelInfo
from engine.lm.storage import ModelError

_DAMAGED = "The model is damaged. Train it again."


class Classes(NamedTuple):
    """A class model's map from each word to its token."""

    tokens: np.ndarray
    log_probs: np.ndarray  # Within its token.


def pack(
    levels: list[Level], words: list[str], info: ModelInfo, classes: Classes | None = None
) -> LanguageModel:
    """Uses up `levels`, to bound the memory taken."""
    counts = tuple(map(len, levels))
    class_map = table_cells(levels)
    cells = class_map + (2 * len(words) if classes else 0)
    if cells > layout.MAX_CELLS:
        raise ModelError("The model would be larger than 8 GB. Use cutoffs or a lower order.")
    table = np.empty(cells, np.uint32)
    table[:EMPTY_STATE] = len(words), class_map if classes else 0, words.index(layout.UNKNOWN), 0
    if classes:
        table[class_map::2], table[class_map + 1 :: 2] = classes.tokens, classes.log_probs.view(np.uint32)

    first_states = [EMPTY_STATE, EMPTY_STATE + ARCS + ARC_CELLS * counts[0]]
    states, backoffs = np.array([EMPTY_STATE], np.uint32), np.zeros(1, np.float32)
    shorter = states.copy()
    while levels:
        level = levels.pop(0)
        after = suffix_states = gather(states, level.suffixes)
        first_state = first_states[len(counts) - len(levels) - 1]
        if levels:
            after = suffix_states.copy()
            first_states.append(_place_states(levels[0].starts, level.backoffs, first_states[-1], after))
        arcs = level.tokens, level.log_probs.view(np.uint32), after
        over_groups(
            _write, level.starts, first_state, states, backoffs.view(np.uint32), shorter, *arcs, table
        )
        states, backoffs, shorter = after, level.backoffs, suffix_states
    vocabulary = len(words) - 3 - len(info.classes)
    info = replace(info, counts=counts, first_states=tuple(first_states), vocabulary=vocabulary)
    return LanguageModel(info, words, table)


def table_cells(levels: list[Level]) -> int:
    states = 1
    for level, longer in pairwise(levels):
        states += int(np.count_nonzero((longer.starts[1:] != longer.starts[:-1]) | (level.backoffs != 0)))
    return EMPTY_STATE + ARCS * states + ARC_CELLS * sum(map(len, levels))


@kernel()
def _place_states(starts: np.ndarray, backoffs: np.ndarray, place: int, states: np.ndarray) -> int:
    """A history that changes no score gets no state of its own, and so keeps its suffix's."""
    for history in range(len(states)):
        arcs = signed(starts[history + 1]) - signed(starts[history])
        if arcs or backoffs[history] != 0:
            states[history] = place
            place += ARCS + ARC_CELLS * arcs
    return place


@kernel()
def _write(
    first: int,
    stop: int,
    starts: np.ndarray,
    first_state: int,
    states: np.ndarray,
    backoffs: np.ndarray,
    shorter: np.ndarray,
    tokens: np.ndarray,
    log_probs: np.ndarray,
    after: np.ndarray,
    table: np.ndarray,
) -> None:
    for history in range(first, stop):
        state = signed(states[history])
        if state >= first_state:
            table[state] = starts[history + 1] - starts[history]
            table[state + BACKOFF], table[state + SHORTER] = backoffs[history], shorter[history]
            arc = state + ARCS
            for ngram in range(starts[history], starts[history + 1]):
                table[arc], table[arc + LOG_PROB], table[arc + NEXT] = (
                    tokens[ngram],
                    log_probs[ngram],
                    after[ngram],
                )
                arc += ARC_CELLS


def unpack(model: LanguageModel) -> list[Level]:
    return assemble(list_ngrams(model))


def classes_of(model: LanguageModel) -> Classes | None:
    return Classes(model.tokens, model.within_class) if model.table[CLASS_MAP] else None


def list_ngrams(model: LanguageModel) -> list[Listed]:
    """Each order's n-grams, sorted."""
    table, bounds = model.table, [*model.info.first_states, model.info.first_states[-1]]
    if bounds != sorted(bounds) or bounds[0] != EMPTY_STATE:
        raise ModelError(_DAMAGED)
    listed, histories = [], np.zeros((1, 0), np.uint32)
    for (first, stop), next_stop in zip(pairwise(bounds), bounds[2:], strict=False):
        arcs, owners = _arcs(table, first, stop, len(histories))
        tokens, after = table[arcs], table[arcs + NEXT]
        rows = np.column_stack([histories[owners], tokens])
        is_history = (after >= stop) & (after <= next_stop - ARCS)
        backoffs = np.zeros(len(arcs), np.float32)
        backoffs[is_history] = table[after[is_history] + BACKOFF].view(np.float32)
        log_probs = table[arcs + LOG_PROB].view(np.float32)
        sound = all((abs(numbers) < 1e4).all() for numbers in (log_probs, backoffs))
        if not sound or (tokens >= table[EMPTY_STATE]).any():
            raise ModelError(_DAMAGED)
        listed.append(Listed(rows, log_probs, backoffs))
        histories = rows[is_history]
    if not np.array_equal(listed[0].rows[:, 0], np.arange(table[EMPTY_STATE])):
        raise ModelError(_DAMAGED)
    return listed


@kernel()
def _arcs(table: np.ndarray, place: int, stop: int, states: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the arcs of a run of states are, and the number of each one's state."""
    room = (stop - place) // ARC_CELLS
    arcs, owners, found = np.empty(room, np.uint32), np.empty(room, np.uint32), 0
    for state in range(states):
        if place >= stop:
            break
        end = min(place + ARCS + ARC_CELLS * signed(table[place]), stop)
        for arc in range(place + ARCS, end - NEXT, ARC_CELLS):
            arcs[found], owners[found] = arc, state
            found += 1
        place = end
    return arcs[:found], owners[:found]
