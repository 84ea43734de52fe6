"""The beam search over one segment. It leaves a lattice of the words that it considered.

With word pieces, a token says whether it begins a word. With letters, a delimiter ends one, and stays
the hypothesis's token until the next letter, so that pauses and times mean the same in both.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from engine.acoustic.emissions import delimiter_of
from engine.jit import kernel
from engine.search.arena import Arena, context_of, link, prune, push, slot_of, spelled_node
from engine.search.lexicon import UNKNOWN, Readings
from engine.search.mixture import AFTER_MARK, LmWeights, Mixture, worth
from engine.search.trie import NOWHERE, ROOT, Trie, follow
from engine.unspaced import begins_unspaced

PAUSE_SECONDS = 0.4
NO_DELIMITER = -2
# How a token stands to the one before it.
WITHIN_WORD, NEW_WORD, NEW_LETTER, EITHER = range(4)


class TokenSpellings(NamedTuple):
    letters: np.ndarray
    lengths: np.ndarray
    start: np.ndarray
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
_NOT_BEGUN = -1  # The node of a hypothesis before its first word. Lower nodes stand for hints.
_BLANK = -1
_SPELLED_RANKS = 2  # An unlisted word may use only the likeliest tokens.
_SPACE = ord(" ")
_BEST_WORTH = 5.0  # Hardly any word adds more than this.
_DEFERRED = 0.5  # A hint pays this share of its cost bit by bit, as its rivals do, or it would be pruned.
_FIRST_TOKEN = 4.0  # About what beginning a word costs in lookahead.

_step = kernel(_nrt=False, forceinline=True)


class Beam(NamedTuple):
    """How many hypotheses live on, and how far below the best they and the tokens tried may be."""

    hypotheses: int = 150
    width: float = 16.0
    tokens: float = 16.0


class Task(NamedTuple):
    ids: np.ndarray
    scores: np.ndarray
    blank: np.ndarray
    hints: np.ndarray
    spelling: TokenSpellings
    trie: Trie
    lookahead: np.ndarray  # By node, and one more for unlisted words.
    readings: Readings
    silent_marks: np.ndarray
    mixture: Mixture
    weights: LmWeights


@kernel(_nrt=False)
def search(task: Task, beam: Beam, states: np.ndarray, arena: Arena) -> None:
    """Junction 0 begins the lattice, and those of the frame after the last end it."""
    tally, first = arena.tally[0], arena.junctions[0]
    first.score, first.frame, first.context = 0.0, -1, context_of(arena.contexts, states)
    tally.junctions, tally.floor = 1, -np.inf
    push(arena, 0.0, 0.0, 0, first.context, _NOT_BEGUN, _BLANK, 0)
    for frame in range(len(task.blank)):
        prune(arena, beam.hypotheses, beam.width)
        tally.frame, new_junctions = frame, tally.junctions
        peak, ranks, opening = max(task.blank[frame], task.scores[frame, 0]), 0, -np.inf
        while ranks < task.ids.shape[1] and task.scores[frame, ranks] > peak - beam.tokens:
            opening = max(opening, _opening(task, frame, ranks))
            ranks += 1
        # The best hypothesis and the new words go first, since they raise the floor for the rest.
        for at in range(tally.alive):
            _stay_in_word(task, arena, arena.living[at], ranks, peak)
            if at == 0:
                top = _end_words(task, arena, opening)
                _begin_words(task, arena, new_junctions, top, ranks)
                _begin_hints(task, arena, new_junctions, peak)
    prune(arena, beam.hypotheses, beam.width)
    tally.frame, tally.width = len(task.blank), beam.width
    _end_words(task, arena, 0.0)


@_step
def _opening(task: Task, frame: int, rank: int) -> float:
    token, delimiter = task.ids[frame, rank], task.spelling.delimiter
    if token == delimiter:
        return -np.inf
    begins = delimiter != NO_DELIMITER or task.spelling.start[token] != WITHIN_WORD
    return task.scores[frame, rank] + (0.0 if begins else task.weights.split)


@_step
def _lookahead(task: Task, node: int) -> float:
    return task.weights.lookahead * task.lookahead[min(node, len(task.lookahead) - 1)]


@_step
def _stay_in_word(task: Task, arena: Arena, old: Any, ranks: int, peak: float) -> None:
    tally, weights, size = arena.tally[0], task.weights, len(task.trie.parent)
    frame, node = tally.frame, old.node
    if node < _NOT_BEGUN:
        hint = task.hints[_NOT_BEGUN - 1 - node]
        if frame < hint.end:
            due = _recall(task, arena, old.context, hint.reading).score - old.ahead
            paid = due / max(1, hint.heard - frame)
            push(
                arena,
                old.score + peak + paid,
                old.ahead + paid,
                old.junction,
                old.context,
                node,
                _BLANK,
                old.heard,
            )
        return
    total = old.score + task.blank[frame] * weights.blank_scale + weights.blank
    delimiter = task.spelling.delimiter
    ended = old.token == delimiter
    push(arena, total, old.ahead, old.junction, old.context, node, delimiter if ended else _BLANK, old.heard)
    for rank in range(ranks):
        token, total = task.ids[frame, rank], old.score + task.scores[frame, rank]
        if total <= tally.floor:
            break
        if token == delimiter:
            push(arena, total, old.ahead, old.junction, old.context, node, token, old.heard)
        if token == delimiter or node == _NOT_BEGUN:
            continue
        child = node
        if token != old.token:
            start, length = NEW_WORD if ended else task.spelling.start[token], task.spelling.lengths[token]
            begins = start != WITHIN_WORD
            child = _next_word_of_phrase(task, node, token) if begins and node < size else NOWHERE
            if begins and child == NOWHERE and start != EITHER:
                total += weights.join_letters if start == NEW_LETTER else weights.join
            if child == NOWHERE and node < size and total > tally.floor:
                child = follow(task.trie.letter, task.trie.first_child, node, task.spelling.letters, token)
            if child == NOWHERE and rank < _SPELLED_RANKS and not begins:
                total += weights.unlisted_letter * length
                child = spelled_node(arena.spelled, size, node, token)
        if child != NOWHERE:
            ahead = _lookahead(task, child)
            push(arena, total + ahead - old.ahead, ahead, old.junction, old.context, child, token, frame + 1)


@_step
def _next_word_of_phrase(task: Task, node: int, token: int) -> int:
    space = task.trie.first_child[node]
    if space == task.trie.first_child[node + 1] or task.trie.letter[space] != _SPACE:
        return NOWHERE
    return follow(task.trie.letter, task.trie.first_child, space, task.spelling.letters, token)


@_step
def _recall(task: Task, arena: Arena, context: int, reading: int) -> Any:
    key = np.int64(context) << 32 | (reading - NO_WORD)
    memo = arena.memos[slot_of(key, len(arena.memos))]
    if memo.key != key:
        memo.key, memo.score, memo.context = key, 0.0, context
        if reading != NO_WORD:
            states, after = arena.contexts[context], arena.scratch
            memo.score = worth(task.mixture, task.readings, task.weights, states, reading, after)
            memo.context = context_of(arena.contexts, after)
    return memo


@_step
def _end_words(task: Task, arena: Arena, opening: float) -> float:
    """Ends each word that can end here, bare or with unspoken punctuation. Returns the best score."""
    tally, top = arena.tally[0], -np.inf
    for at in range(tally.alive):
        old = arena.living[at]
        needed = max(tally.floor - opening, top - _FIRST_TOKEN - tally.width) - (old.score - old.ahead)
        reading = _first_reading(task, old.node, tally.frame) if needed < _BEST_WORTH else -1
        cut = task.weights.split if _lacks_delimiter(task, old, tally.frame) else 0.0
        while reading != -1:
            memo = _recall(task, arena, old.context, reading)
            value, context = memo.score + cut, memo.context
            if value > needed and context >= 0:
                link(arena, old, reading, value, context)
                top = max(top, old.score - old.ahead + value)
                value += task.weights.pause * min(2.0, (tally.frame - old.heard) / task.spelling.pause_frames)
                for mark in range(0 if arena.contexts[context, AFTER_MARK] else len(task.silent_marks)):
                    memo = _recall(task, arena, context, task.silent_marks[mark])
                    if value + memo.score > needed:
                        link(arena, old, reading, value + memo.score, memo.context)
            reading = task.readings.next[reading] if reading > UNKNOWN and old.node >= ROOT else -1
    return top


@_step
def _lacks_delimiter(task: Task, old: Any, frame: int) -> bool:
    expected = task.spelling.delimiter != NO_DELIMITER and old.node >= ROOT and frame < len(task.blank)
    return expected and old.token != task.spelling.delimiter


@_step
def _first_reading(task: Task, node: int, frame: int) -> int:
    if node < _NOT_BEGUN:
        hint = task.hints[_NOT_BEGUN - 1 - node]
        return hint.reading if hint.end == frame else -1
    if node <= ROOT:
        return NO_WORD
    return max(task.readings.first[node], UNKNOWN) if node < len(task.readings.first) else UNKNOWN


@_step
def _begin_words(task: Task, arena: Arena, first: int, top: float, ranks: int) -> None:
    tally, size = arena.tally[0], len(task.trie.parent)
    for rank in range(ranks):
        token, gain = task.ids[tally.frame, rank], _opening(task, tally.frame, rank)
        if top + gain <= tally.floor:
            continue
        child = follow(task.trie.letter, task.trie.first_child, ROOT, task.spelling.letters, token)
        if child == NOWHERE and rank < _SPELLED_RANKS:
            child = spelled_node(arena.spelled, size, ROOT, token)
        ahead = _lookahead(task, child)
        if child != NOWHERE and top + gain + ahead > tally.floor:
            for at in range(first, tally.junctions):
                junction = arena.junctions[at]
                if junction.token != token:
                    total = junction.score + gain + ahead
                    push(arena, total, ahead, at, junction.context, child, token, tally.frame + 1)


@_step
def _begin_hints(task: Task, arena: Arena, first: int, peak: float) -> None:
    """A hinted word takes the best score of each of its frames, less the hint's cost."""
    tally = arena.tally[0]
    while tally.hints < len(task.hints) and task.hints[tally.hints].start == tally.frame:
        hint, node = task.hints[tally.hints], _NOT_BEGUN - 1 - tally.hints
        for at in range(first, tally.junctions):
            junction = arena.junctions[at]
            total = junction.score + peak + hint.score
            if total - _DEFERRED * hint.score > tally.floor:
                value = _recall(task, arena, junction.context, hint.reading).score
                ahead = value - _DEFERRED * (value + hint.score)
                push(arena, total + ahead, ahead, at, junction.context, node, _BLANK, hint.heard)
        tally.hints += 1
