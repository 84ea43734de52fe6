"""A second search: the best path through a lattice under another language model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.draft import Word
from engine.evaluation.scoring import Decoder, in_seconds
from engine.jit import kernel
from engine.recognition.recognizer import Recognizer
from engine.search.beam import NO_WORD, PAUSE_SECONDS
from engine.search.decoder import SearchResult
from engine.search.greedy import FrameWord
from engine.search.lexicon import Lexicon, Readings
from engine.search.lm_weights import measure_fits
from engine.search.mixture import AFTER_MARK, BEGIN_STATE, LmWeights, Mixture, lm_score

_HISTORIES = 8  # Kept at each junction.


def lattice_decoder(first: Recognizer, second: Recognizer | None = None) -> Decoder:
    """The best paths through the lattices of `first`, under the language model of `second`, if given.

    The transducer is left out, so that only the language models differ.
    """

    def decode(emissions: Emissions) -> list[Word]:
        assert first.searcher
        segments = list(first.searcher.search(replace(emissions, encodings=None), first.params))
        if second and second.lexicon:
            return in_seconds(rescored(segments, second.lexicon, second.params.weights), emissions)
        return in_seconds((word for segment in segments for word in segment.words), emissions)

    return decode


def rescored(segments: Sequence[SearchResult], lexicon: Lexicon, weights: LmWeights) -> list[FrameWord]:
    """The best words under `lexicon`, which has the same words as the one that made the lattices.

    Frames count within each segment.
    """
    words = []
    context = np.append(Mixture.of(lexicon, np.zeros(0)).special_ids[:, BEGIN_STATE], True).astype(np.int32)
    fits = measure_fits(lexicon, [segment.greedy for segment in segments])
    for segment, fit in zip(segments, fits, strict=True):
        if lattice := segment.lattice:
            _, junctions = np.unique([lattice.source, lattice.target], return_inverse=True)
            path = _best_path(
                junctions.reshape(2, -1),
                lattice.reading,
                lattice.acoustic,
                lattice.end,
                np.minimum(2.0, (lattice.end - lattice.token_end) / segment.segment.frames(PAUSE_SECONDS)),
                Mixture.of(lexicon, fit.shares),
                lexicon.readings,
                lexicon.silent_marks,
                fit.weights(weights),
                context,
            )
            segment = replace(segment, lattice=replace(lattice, best=path))
        words += segment.words
    return words


@kernel()
def _best_path(
    junctions: np.ndarray,
    reading: np.ndarray,
    acoustic: np.ndarray,
    end: np.ndarray,
    pause: np.ndarray,
    mixture: Mixture,
    readings: Readings,
    silent_marks: np.ndarray,
    weights: LmWeights,
    context: np.ndarray,
) -> list[int]:
    """Unspoken punctuation is decided anew. `context` is the path's first, and becomes its last."""
    count = junctions.max() + 1
    scores = np.full((count, _HISTORIES), -np.inf)
    contexts = np.zeros((count, _HISTORIES, len(context)), np.int32)
    came_by = np.full((count, _HISTORIES, 2), -1)  # The arc, and the history at its source.
    scores[0, 0] = 0.0
    _copy(context, contexts[0, 0])
    after, marked = context.copy(), context.copy()
    last, last_slot, best = 0, 0, -np.inf
    for arc in range(len(reading)):
        source, target = junctions[0, arc], junctions[1, arc]
        for slot in range(_HISTORIES):
            if scores[source, slot] == -np.inf:
                break
            total = scores[source, slot] + acoustic[arc]
            _copy(contexts[source, slot], after)
            if reading[arc] != NO_WORD:
                total += lm_score(mixture, readings, weights, contexts[source, slot], reading[arc], after)
            _offer(scores[target], contexts[target], came_by[target], total, after, arc, slot)
            total += weights.pause * pause[arc]
            for mark in silent_marks[: 0 if after[AFTER_MARK] else len(silent_marks)]:
                with_mark = total + lm_score(mixture, readings, weights, after, mark, marked)
                _offer(scores[target], contexts[target], came_by[target], with_mark, marked, arc, slot)
        for slot in range(_HISTORIES if end[arc] == end[-1] else 0):
            if scores[target, slot] > best:
                last, last_slot, best = target, slot, scores[target, slot]

    _copy(contexts[last, last_slot], context)
    path = []
    while last:
        arc, last_slot = came_by[last, last_slot, 0], came_by[last, last_slot, 1]
        path.append(arc)
        last = junctions[0, arc]
    return path[::-1]


@kernel()
def _offer(
    scores: np.ndarray,
    contexts: np.ndarray,
    came_by: np.ndarray,
    total: float,
    context: np.ndarray,
    arc: int,
    slot: int,
) -> None:
    """Takes the place of a worse path with the same history, or else of the worst."""
    place = 0
    for other in range(len(scores)):
        same = scores[other] > -np.inf
        for at in range(len(context)):
            same &= contexts[other, at] == context[at]
        if same or scores[other] < scores[place]:
            place = other
        if same:
            break
    if total > scores[place]:
        scores[place], came_by[place, 0], came_by[place, 1] = total, arc, slot
        _copy(context, contexts[place])


@kernel()
def _copy(values: np.ndarray, into: np.ndarray) -> None:
    """A slice assignment takes seconds longer to compile."""
    for at in range(len(values)):
        into[at] = values[at]
