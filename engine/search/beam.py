"""The beam search over one segment. It leaves a lattice of the words that it considered.

With word pieces, a token says whether it begins a word. With letters, a delimiter ends one, and stays
the hypothesis's token until the next letter, so that pauses and times mean the same in both.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from engine.acoustic.emissions import delimiter_of
from engine.jit import kernel
from engine.search.arena import Arena, add_arc, context_of, prune, push, slot_of, spelled_node
from engine.search.lexicon import UNKNOWN, Readings
from engine.search.mixture import AFTER_MARK, LmWeights, Mixture, lm_score
from engine.search.trie import NOWHERE, ROOT, Trie, follow
from engine.unspaced import begins_unspaced

PAUSE_SECONDS = 0.4
NO_DELIMITER = -2
# How a token stands to the one before it.
WITHIN_WORD, NEW_WORD, NEW_LETTER, EITHER = range(4)


class TokenSpellings(NamedTuple):
    """The acoustic model's tokens, as arrays for the kernels."""

    letters: np.ndarray  # [token]: UTF-8, ending in a zero.
    lengths: np.ndarray
    start: np.ndarray  # `WITHIN_WORD`, `NEW_WORD`, `NEW_LETTER`, or `EITHER` in a script without spaces.
    delimiter: int
    pause_frames: float


@cache
def spelling_for(tokens: tuple[str, ...], frame_seconds: float) -> TokenSpellings:
    encoded = np.array([token.strip().encode() for token in tokens])
    letters = encoded.astype(f"S{encoded.itemsize + 1}").view(np.uint8).reshape(len(tokens), -1)
    delimiter = delimiter_of(tokens)
    return TokenSpellings(
        letters,
        np.strings.str_len(encoded),
        np.array([_start(token) for token in tokens], np.uint8),
        NO_DELIMITER if delimiter is None else delimiter,
        PAUSE_SECONDS / frame_seconds,
    )


def _start(token: str) -> int:
    if not token.startswith(" "):
        return WITHIN_WORD
    return EITHER if begins_unspaced(token[1:]) else NEW_LETTER if len(token) <= 2 else NEW_WORD


NO_WORD = -2  # The reading of an arc that only moves on in time.
_NOT_BEGUN = -1  # The node of a hypothesis before its first word. Lower nodes stand for phonetic candidates.
_BLANK = -1
_SPELLED_RANKS = 2  # An unlisted word may use only the likeliest tokens.
_SPACE = ord(" ")
_BEST_LM_SCORE = 5.0  # Hardly any word adds more than this.
_DEFERRED = 0.5  # A candidate pays this share of its cost gradually, as other words do, or it is pruned.
_FIRST_TOKEN = 4.0  # About what beginning a word costs in lookahead.

_step = kernel(allocates=False, forceinline=True)


class Beam(NamedTuple):
    """The pruning: how many hypotheses survive, and how far below the best they and the tokens may be."""

    hypotheses: int = 150
    width: float = 14.0
    tokens: float = 12.0


class SearchInput(NamedTuple):
    """Everything that the search of one segment reads."""

    ids: np.ndarray  # [frame, rank]: the likeliest tokens,
    scores: np.ndarray  # and their scaled scores.
    blank: np.ndarray
    candidates: np.ndarray  # `CANDIDATE` records, in the order of their starts.
    spelling: TokenSpellings
    trie: Trie
    lookahead: np.ndarray  # By node, and one more for unlisted words.
    readings: Readings
    silent_marks: np.ndarray
    mixture: Mixture
    weights: LmWeights


@kernel(allocates=False)
def search(task: SearchInput, beam: Beam, states: np.ndarray, arena: Arena) -> None:
    """Fills `arena`. Junction 0 begins the lattice, and those of the frame after the last end it."""
    counters, first = arena.counters[0], arena.junctions[0]
    first.score, first.frame, first.context = 0.0, -1, context_of(arena.contexts, states)
    counters.junctions, counters.floor = 1, -np.inf
    push(arena, 0.0, 0.0, 0, first.context, _NOT_BEGUN, _BLANK, 0)
    for frame in range(len(task.blank)):
        prune(arena, beam.hypotheses, beam.width)
        counters.frame, new_junctions = frame, counters.junctions
        peak, ranks, opening = max(task.blank[frame], task.scores[frame, 0]), 0, -np.inf
        while ranks < task.ids.shape[1] and task.scores[frame, ranks] > peak - beam.tokens:
            opening = max(opening, _opening(task, frame, ranks))
            ranks += 1
        # The best hypothesis and the new words go first, since they raise the floor for the rest.
        for at in range(counters.active_count):
            _stay_in_word(task, arena, arena.active[at], ranks, peak)
            if at == 0:
                top = _end_words(task, arena, opening)
                _begin_words(task, arena, new_junctions, top, ranks)
                _begin_candidates(task, arena, new_junctions, peak)
    prune(arena, beam.hypotheses, beam.width)
    counters.frame, counters.width = len(task.blank), beam.width
    _end_words(task, arena, 0.0)


@_step
def _opening(task: SearchInput, frame: int, rank: int) -> float:
    """What it scores to start a word with this token."""
    token, delimiter = task.ids[frame, rank], task.spelling.delimiter
    if token == delimiter:
        return -np.inf
    begins = delimiter != NO_DELIMITER or task.spelling.start[token] != WITHIN_WORD
    return task.scores[frame, rank] + (0.0 if begins else task.weights.split)


@_step
def _lookahead(task: SearchInput, node: int) -> float:
    return task.weights.lookahead * task.lookahead[min(node, len(task.lookahead) - 1)]


@_step
def _stay_in_word(task: SearchInput, arena: Arena, old: Any, ranks: int, peak: float) -> None:
    """Extends a hypothesis by a blank, a repeat or another token of the same word."""
    counters, weights, size = arena.counters[0], task.weights, len(task.trie.parent)
    frame, node = counters.frame, old.node
    if node < _NOT_BEGUN:
        candidate = task.candidates[_NOT_BEGUN - 1 - node]
        if frame < candidate.end:
            due = _cached_score(task, arena, old.context, candidate.reading).score - old.lookahead
            paid = due / max(1, candidate.token_end - frame)
            total, lookahead = old.score + peak + paid, old.lookahead + paid
            push(arena, total, lookahead, old.junction, old.context, node, _BLANK, old.token_end)
        return
    total = old.score + task.blank[frame] * weights.blank_scale + weights.blank
    delimiter = task.spelling.delimiter
    ended = old.token == delimiter
    held = delimiter if ended else _BLANK
    push(arena, total, old.lookahead, old.junction, old.context, node, held, old.token_end)
    for rank in range(ranks):
        token, total = task.ids[frame, rank], old.score + task.scores[frame, rank]
        if total <= counters.floor:
            break
        if token == delimiter:
            push(arena, total, old.lookahead, old.junction, old.context, node, token, old.token_end)
        if token == delimiter or node == _NOT_BEGUN:
            continue
        child = node
        if token != old.token:
            start, length = NEW_WORD if ended else task.spelling.start[token], task.spelling.lengths[token]
            begins = start != WITHIN_WORD
            child = _next_word_of_phrase(task, node, token) if begins and node < size else NOWHERE
            if begins and child == NOWHERE and start != EITHER:
                total += weights.join_letters if start == NEW_LETTER else weights.join
            if child == NOWHERE and node < size and total > counters.floor:
                child = follow(task.trie.letter, task.trie.first_child, node, task.spelling.letters, token)
            if child == NOWHERE and rank < _SPELLED_RANKS and not begins:
                total += weights.unlisted_letter * length
                child = spelled_node(arena.spelled, size, node, token)
        if child != NOWHERE:
            lookahead = _lookahead(task, child)
            total = total + lookahead - old.lookahead
            push(arena, total, lookahead, old.junction, old.context, child, token, frame + 1)


@_step
def _next_word_of_phrase(task: SearchInput, node: int, token: int) -> int:
    space = task.trie.first_child[node]
    if space == task.trie.first_child[node + 1] or task.trie.letter[space] != _SPACE:
        return NOWHERE
    return follow(task.trie.letter, task.trie.first_child, space, task.spelling.letters, token)


@_step
def _cached_score(task: SearchInput, arena: Arena, context: int, reading: int) -> Any:
    """The reading's language model score in `context`, and the next context, through the cache."""
    key = np.int64(context) << 32 | (reading - NO_WORD)
    cached = arena.lm_cache[slot_of(key, len(arena.lm_cache))]
    if cached.key != key:
        cached.key, cached.score, cached.context = key, 0.0, context
        if reading != NO_WORD:
            states, after = arena.contexts[context], arena.scratch
            cached.score = lm_score(task.mixture, task.readings, task.weights, states, reading, after)
            cached.context = context_of(arena.contexts, after)
    return cached


@_step
def _end_words(task: SearchInput, arena: Arena, opening: float) -> float:
    """Ends each word that can end here, bare or with unspoken punctuation. Returns the best score."""
    counters, top = arena.counters[0], -np.inf
    for at in range(counters.active_count):
        old = arena.active[at]
        so_far = old.score - old.lookahead
        needed = max(counters.floor - opening, top - _FIRST_TOKEN - counters.width) - so_far
        reading = _first_reading(task, old.node, counters.frame) if needed < _BEST_LM_SCORE else -1
        cut = task.weights.split if _lacks_delimiter(task, old, counters.frame) else 0.0
        while reading != -1:
            cached = _cached_score(task, arena, old.context, reading)
            value, context = cached.score + cut, cached.context
            if value > needed and context >= 0:
                add_arc(arena, old, reading, value, context)
                top = max(top, so_far + value)
                pauses = min(2.0, (counters.frame - old.token_end) / task.spelling.pause_frames)
                value += task.weights.pause * pauses
                for mark in range(0 if arena.contexts[context, AFTER_MARK] else len(task.silent_marks)):
                    cached = _cached_score(task, arena, context, task.silent_marks[mark])
                    if value + cached.score > needed:
                        add_arc(arena, old, reading, value + cached.score, cached.context)
            reading = task.readings.next[reading] if reading > UNKNOWN and old.node >= ROOT else -1
    return top


@_step
def _lacks_delimiter(task: SearchInput, old: Any, frame: int) -> bool:
    expected = task.spelling.delimiter != NO_DELIMITER and old.node >= ROOT and frame < len(task.blank)
    return expected and old.token != task.spelling.delimiter


@_step
def _first_reading(task: SearchInput, node: int, frame: int) -> int:
    """The first lexicon entry that ends at `node`, or -1."""
    if node < _NOT_BEGUN:
        candidate = task.candidates[_NOT_BEGUN - 1 - node]
        return candidate.reading if candidate.end == frame else -1
    if node <= ROOT:
        return NO_WORD
    return max(task.readings.first[node], UNKNOWN) if node < len(task.readings.first) else UNKNOWN


@_step
def _begin_words(task: SearchInput, arena: Arena, first: int, top: float, ranks: int) -> None:
    """Starts a word with each likely token, from each of this frame's junctions."""
    counters, size = arena.counters[0], len(task.trie.parent)
    for rank in range(ranks):
        token, gain = task.ids[counters.frame, rank], _opening(task, counters.frame, rank)
        if top + gain <= counters.floor:
            continue
        child = follow(task.trie.letter, task.trie.first_child, ROOT, task.spelling.letters, token)
        if child == NOWHERE and rank < _SPELLED_RANKS:
            child = spelled_node(arena.spelled, size, ROOT, token)
        lookahead = _lookahead(task, child)
        if child != NOWHERE and top + gain + lookahead > counters.floor:
            for at in range(first, counters.junctions):
                junction = arena.junctions[at]
                if junction.token != token:
                    total = junction.score + gain + lookahead
                    push(arena, total, lookahead, at, junction.context, child, token, counters.frame + 1)


@_step
def _begin_candidates(task: SearchInput, arena: Arena, first: int, peak: float) -> None:
    """Starts the phonetic candidates due here. Each takes its frames' best scores, less its cost."""
    counters = arena.counters[0]
    while counters.candidates < len(task.candidates):
        candidate, node = task.candidates[counters.candidates], _NOT_BEGUN - 1 - counters.candidates
        if candidate.start != counters.frame:
            break
        for at in range(first, counters.junctions):
            junction = arena.junctions[at]
            total = junction.score + peak + candidate.score
            if total - _DEFERRED * candidate.score > counters.floor:
                value = _cached_score(task, arena, junction.context, candidate.reading).score
                lookahead = value - _DEFERRED * (value + candidate.score)
                total += lookahead
                push(arena, total, lookahead, at, junction.context, node, _BLANK, candidate.token_end)
        counters.candidates += 1
