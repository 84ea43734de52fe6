"""Gets the n-grams back out of a model, to mix, prune or export them."""

from itertools import pairwise

import numpy as np

from engine.jit import kernel
from engine.lm.assembling import Listed, assemble
from engine.lm.integers import signed
from engine.lm.layout import ARC_CELLS, ARCS, BACKOFF, CLASS_MAP, EMPTY_STATE, LOG_PROB, NEXT
from engine.lm.model import LanguageModel
from engine.lm.ngrams import Level
from engine.lm.packing import Classes
from engine.lm.storage import ModelError

_DAMAGED = "The model is damaged. Train it again."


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
