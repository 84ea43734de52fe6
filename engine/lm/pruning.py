"""Makes a model smaller by dropping the n-grams that backing off replaces best. Bigrams go last."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from engine.lm.layout import ARC_CELLS, ARCS, EMPTY_STATE, MAX_CELLS
from engine.lm.model import LanguageModel
from engine.lm.ngrams import Level, keep, set_backoffs
from engine.lm.packing import Classes, classes_of, pack, table_cells, unpack
from engine.lm.recipe import ModelInfo
from engine.lm.storage import ModelError, file_size


def prune_model(model: LanguageModel, max_bytes: int) -> LanguageModel:
    """Without the counts, the model's own probabilities say how common each n-gram is."""
    levels, classes = unpack(model), classes_of(model)
    chances = [10 ** levels[0].log_probs]
    chances[0][model.tokens[model.sentence_start]] = chances[0][model.tokens[model.sentence_end]]
    for level in levels[1:]:
        chances.append(chances[-1][level.histories()] * 10**level.log_probs)
    return pack(
        prune(levels, chances, max_bytes, model.info, model.words, classes), model.words, model.info, classes
    )


def prune(
    levels: list[Level],
    frequencies: list[np.ndarray],
    max_bytes: int,
    info: ModelInfo,
    words: list[str],
    classes: Classes | None,
) -> list[Level]:
    longest = (MAX_CELLS,) * len(levels)
    described = replace(
        info, counts=longest, first_states=(*longest, 0), vocabulary=MAX_CELLS, build_seconds=1e5
    )
    beside_table = file_size(described, words, 2 * len(words) if classes else 0)
    if beside_table + 4 * table_cells(levels) <= max_bytes:
        return levels
    smallest = beside_table + 4 * (EMPTY_STATE + ARCS + ARC_CELLS * len(levels[0]))
    if max_bytes < smallest:
        raise ModelError(
            f"The words alone take {smallest / 1e6 + 0.005:.2f} MB. Allow that much, or limit the vocabulary."
        )
    room = (max_bytes - smallest) // (4 * ARC_CELLS)  # A state takes as much as an arc.

    importance = [np.full(len(levels[0]), np.inf, np.float32)]
    for (lower, level), frequency in zip(pairwise(levels), frequencies[1:], strict=True):
        backed_off = lower.backoffs[level.histories()] + lower.log_probs[level.suffixes]
        importance.append(frequency.astype(np.float32) * abs(level.log_probs - backed_off))
    if len(levels[1]) + np.count_nonzero(np.diff(levels[1].starts)) <= room:
        importance[1][:] = np.inf
    else:
        levels, importance = levels[:2], importance[:2]

    kept = _most_important(levels, importance, room)
    levels = [level for level in keep(levels, kept) if len(level)]
    set_backoffs(levels)
    return levels


def _most_important(levels: list[Level], importance: list[np.ndarray], room: int) -> list[np.ndarray]:
    """Marks what is kept. An n-gram is as important as any that begins or ends with it, at least."""
    for values in importance:  # Many n-grams tie, and would all have to go together.
        values *= 1 + np.linspace(0, 1e-3, len(values), dtype=np.float32)
    claims = []
    for depth in range(len(levels) - 1, 0, -1):
        as_history = np.full(len(levels[depth - 1]), -1, np.float32)
        np.maximum.at(as_history, levels[depth].histories(), importance[depth])
        np.maximum.at(importance[depth - 1], levels[depth].suffixes, importance[depth])
        np.maximum(importance[depth - 1], as_history, out=importance[depth - 1])
        claims += [importance[depth], as_history[as_history >= 0]]
    ranked = np.concatenate(claims)
    losers = len(ranked) - room
    threshold = np.partition(ranked, losers - 1)[losers - 1] if losers > 0 else -1
    return [values > threshold for values in importance]
