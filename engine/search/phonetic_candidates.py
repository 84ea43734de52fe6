"""Finds words that sound like the greedy words, however the acoustic model spelled them.

The model has seen few medical words, and writes "brutes" for bruits with great confidence. A phonetic
candidate lets the search put the word there, at a cost that grows with the difference in sound.
"""

import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.jit import kernel
from engine.search import trie
from engine.search.aliases import TERM, WORD
from engine.search.arena import CANDIDATE
from engine.search.greedy import FrameWord
from engine.search.lexicon import Lexicon
from engine.search.phonetics import COSTS, sounds_of
from engine.search.spellings import LONGEST_SPELLING, SPELLING, as_spellings
from engine.search.trie import Trie
from engine.text.name_cues import TITLES

_LONGEST = 24  # In sounds.
_SHORTEST = 4  # In letters.
_USUAL_MATCHES = 256  # From one sound on.
_KEPT_SEGMENTS, _KEPT_SPELLINGS = 16, 1024
_SLACK = 0.6  # The difference allowed at the start of a word.
_PER_SOUND, _PER_SOUND_OF_TERM = 0.22, 0.3
_EVERYDAY, _MEDICAL = 3e-5, 2e-5  # Candidates are neither everyday words nor the rarest medical ones.
_MOST_ALIKE, _SEEN_BONUS, _SPELLING_CONFIDENCE = 4, 0.3, 0.7  # For letters that come with no scores.

# One sound of the greedy words. `token_end` is that of the token before it.
_SOUND = np.dtype(
    [("sound", "u1"), ("edge", "?"), ("frame", "i4"), ("token_end", "i4"), ("confidence", "f4")]
)
# A reading that sounds like those from `first` up to `last`, with its edit distance.
_MATCH = np.dtype([("first", "i4"), ("last", "i4"), ("reading", "i4"), ("difference", "f4")])

_sharing = threading.Lock()


class CandidateCosts(NamedTuple):
    """The terms of a candidate's cost, in natural logs.

    A likeness of sound means more in a long word, and where the spelling is shaky.
    """

    base: float = 3.8
    difference: float = 5.5  # For each wholly different sound.
    sound: float = -0.5
    sure: float = 5.0  # Where the acoustic model was sure of every token.
    misspelled: float = -3.0  # Where what it wrote is no word.
    ragged: float = 2.5  # For each end that falls inside a greedy word.
    swallowed: float = 1.0  # For each everyday word replaced.
    term: float = 5.5  # With `term_sound`, this favours a word on the office's list if it is long
    term_sound: float = -0.8
    homophone: float = -4.0  # or sounds all but the same.
    crowding: float = 0.7  # Less so on a long list.
    misfit: float = 15.0  # Where the language models do not fit at all.
    hopeless: float = 12.0  # A word that costs this much is no candidate,
    hopeless_term: float = 20.0  # nor is a term that costs this much.


class _SoundTrie(NamedTuple):
    """A trie over the sounds of some spellings."""

    trie: Trie
    first: np.ndarray  # By node: the range of `places` that end there.
    last: np.ndarray
    places: np.ndarray  # Among the spellings.
    per_sound: float  # How much more difference is allowed with every sound.


class PhoneticIndex:
    """Finds spellings by the edit distance of their sounds. A match's `reading` is its place among them.

    The latest matches are kept, since each model in a comparison asks for the same.
    """

    def __init__(self, spellings: np.ndarray, per_sound: float) -> None:
        sounds, _ = sounds_of(spellings)
        order = np.argsort(sounds, kind="stable")
        tree, ends = trie.build(sounds[order])
        first, last = np.zeros((2, len(tree.parent)), np.int32)
        first[ends[::-1]], last[ends] = np.arange(len(ends))[::-1], np.arange(1, len(ends) + 1)
        matches = partial(_matches, _SoundTrie(tree, first, last, order.astype(np.int32), per_sound))
        self._in_segment = lru_cache(_KEPT_SEGMENTS)(matches)
        self._in_spelling = lru_cache(_KEPT_SPELLINGS)(matches)

    def matches(self, sounds: np.ndarray, origins: np.ndarray) -> np.ndarray:
        kept = self._in_segment if len(origins) > 1 else self._in_spelling
        return kept(sounds.tobytes(), origins.tobytes())


def _matches(index: _SoundTrie, sounds: bytes, origins: bytes) -> np.ndarray:
    query, starts = np.frombuffer(sounds, _SOUND), np.frombuffer(origins, np.int64)
    found = np.empty(_USUAL_MATCHES * len(starts), _MATCH)
    while (count := _find(index, query, starts, COSTS, found)) > len(found):
        found = np.empty(count, _MATCH)
    return found[:count]


class CandidateFinder:
    """Proposes a lexicon's rare medical words and the office's terms, from an index of each."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, readings, listed = lexicon, lexicon.readings, len(lexicon.spellings)
        rare = (lexicon.seen | (readings.medical > _MEDICAL)) & (readings.general < _EVERYDAY)
        words = np.flatnonzero(rare[:listed])
        self._rare = words[np.strings.str_len(lexicon.spellings[words]) >= _SHORTEST]
        # Each index goes with the reading of each of its spellings, or -1 for another lexicon's.
        self._words: tuple[PhoneticIndex, np.ndarray] | None = None
        self._aliases = []
        for chosen, per_sound in (
            (rare & (readings.kind == WORD), _PER_SOUND),
            (readings.kind == TERM, _PER_SOUND_OF_TERM if lexicon.crowding < 3 else _PER_SOUND),
        ):
            own = np.flatnonzero(chosen[listed:] & (np.strings.str_len(lexicon.alias_spellings) >= _SHORTEST))
            if len(own):
                self._aliases.append((PhoneticIndex(lexicon.alias_spellings[own], per_sound), listed + own))

    @staticmethod
    def share(finders: Sequence["CandidateFinder"]) -> None:
        """Gives them one index of all their rare words, so one search serves all. No proposal changes."""
        with _sharing:
            indexes = {finder._words[0] if finder._words else None for finder in finders}
            if len(indexes) > 1 or None in indexes:
                spellings = [finder._lexicon.spellings[finder._rare] for finder in finders]
                everyones = np.sort(np.concatenate(spellings), kind="stable")
                everyones = np.delete(everyones, np.flatnonzero(everyones[1:] == everyones[:-1]))
                index = PhoneticIndex(everyones, _PER_SOUND)
                for finder, own in zip(finders, spellings, strict=True):
                    readings = np.full(len(everyones), -1, np.int32)
                    readings[np.searchsorted(everyones, own)] = finder._rare
                    finder._words = index, readings

    def _matches(self, sounds: np.ndarray, origins: np.ndarray) -> np.ndarray:
        if self._words is None:
            self.share([self])
        assert self._words
        parts = []
        for index, readings in (self._words, *self._aliases):
            found = index.matches(sounds, origins)
            own = readings[found["reading"]]
            parts.append(found := found.compress(own >= 0))
            found["reading"] = own[own >= 0]
        return np.concatenate(parts) if self._aliases else parts[0]

    def like(self, letters: str) -> dict[str, float]:
        """The few words that sound most like these letters, each with its difference."""
        [sounds], _ = sounds_of(as_spellings([letters]))
        if len(sounds) < _SHORTEST:
            return {}
        query = np.zeros(len(sounds) + 1, _SOUND)
        query["sound"][:-1], query["confidence"], query["edge"][-1] = list(sounds), _SPELLING_CONFIDENCE, True
        found = self._matches(query, np.zeros(1, np.int64))
        order = np.argsort(found["difference"] - _SEEN_BONUS * self._lexicon.taught[found["reading"]])
        best = found[["reading", "difference"]][order[:_MOST_ALIKE]].tolist()
        return {self._lexicon.text(reading): difference for reading, difference in best}

    def find(
        self, segment: Emissions, words: list[FrameWord], strength: float, costs: CandidateCosts
    ) -> np.ndarray:
        """The segment's `CANDIDATE` records, in the order of their starts. `words` are the greedy ones."""
        if not words:
            return np.zeros(0, CANDIDATE)
        lexicon, readings = self._lexicon, self._lexicon.readings
        sounds = _greedy_sounds(segment, words)
        starts = np.array([word.start for word in words])
        word_of_sound = np.searchsorted(starts, sounds["frame"], "right") - 1
        between_words = (starts[word_of_sound] == sounds["frame"]) | (sounds["frame"] == len(segment))
        origins = np.flatnonzero((sounds["edge"] & (between_words | (sounds["confidence"] < 0.9)))[:-1])
        greedy = lexicon.find([word.text for word in words])[word_of_sound]
        general = readings.general[greedy]
        misspelled = ~lexicon.seen[greedy] & (general + readings.medical[greedy] / 100 < 1e-7)
        stretch = _Stretches(
            np.append(0, np.cumsum(costs.sure * sounds["confidence"] + costs.misspelled * misspelled)),
            np.append(0, np.cumsum(between_words * sounds["confidence"] * (general > 1e-4))),
            between_words,
            np.array([False, *(word.text in TITLES for word in words)])[word_of_sound],
        )
        found = self._matches(sounds, origins)
        candidates = np.empty(len(found), CANDIDATE)
        costs = costs._replace(
            misfit=costs.misfit * (1 - strength), crowding=costs.crowding * lexicon.crowding
        )
        candidates = candidates[: _priced(found, sounds, stretch, readings.kind, costs, candidates)]
        return candidates.take(np.argsort(candidates["start"], kind="stable"))


class _Stretches(NamedTuple):
    """By sound, what it takes to price a stretch of the greedy words. The first two are running sums."""

    sureness: np.ndarray
    everyday_words: np.ndarray
    between_words: np.ndarray
    after_title: np.ndarray


@kernel(allocates=False)
def _priced(
    found: np.ndarray,
    sounds: np.ndarray,
    stretch: _Stretches,
    kinds: np.ndarray,
    costs: CandidateCosts,
    candidates: np.ndarray,
) -> int:
    """Writes the matches that are not hopeless to `candidates`, and returns their number."""
    count = 0
    for match in found:
        first, last, length = match.first, match.last, min(match.last - match.first, 12)
        cost = costs.base + costs.difference * match.difference + costs.sound * length
        cost += (stretch.sureness[last] - stretch.sureness[first]) / (last - first)
        cost += costs.ragged * (2.0 - stretch.between_words[first] - stretch.between_words[last])
        cost += costs.swallowed * (stretch.everyday_words[last] - stretch.everyday_words[first])
        if kinds[match.reading] == TERM:
            cost += costs.term + costs.term_sound * length + costs.crowding
            cost += costs.homophone * (match.difference < 0.6)
            hopeful = cost < costs.hopeless_term
        else:
            cost += costs.misfit
            # A model knows other patients' names, and a likeness is no reason to write one of those.
            hopeful = cost < costs.hopeless and not stretch.after_title[first]
        if hopeful:
            new = candidates[count]
            new.start, new.end, new.token_end = (
                sounds[first].frame,
                sounds[last].frame,
                sounds[last].token_end,
            )
            new.reading, new.score = match.reading, -max(cost, 1.0)
            count += 1
    return count


def _greedy_sounds(segment: Emissions, words: list[FrameWord]) -> np.ndarray:
    """The sounds of the greedy words, and one more for the end. `edge` marks the first of each token."""
    path = segment.best_path()
    frames = np.flatnonzero(path >= 0)
    lengths = [len(segment.tokens[token].strip().encode()) for token in path[frames].tolist()]
    frame_of_letter = np.repeat(frames, lengths)
    spellings = [word.text.encode() for word in words]
    sounds, places = sounds_of(np.array(spellings, SPELLING))
    rows = sounds.view(np.uint8).reshape(-1, LONGEST_SPELLING)
    word, place = np.nonzero(rows)
    first_letter = np.cumsum([0, *map(len, spellings)])

    result = np.zeros(len(word) + 1, _SOUND)
    frame = frame_of_letter[first_letter[word] + places[word, place]]
    result["sound"][:-1] = rows[word, place]
    result["confidence"][:-1] = np.exp(segment.scores[frame, 0].astype(np.float32))
    result["frame"] = np.append(
        np.where(place == 0, np.array([w.start for w in words], int)[word], frame), len(segment)
    )
    result["edge"] = np.diff(result["frame"], prepend=-1) > 0
    result["token_end"] = np.append(0, frames + 1)[np.searchsorted(frames, result["frame"])]
    return result


@kernel()
def _find(
    index: _SoundTrie, sounds: np.ndarray, starts: np.ndarray, costs: np.ndarray, found: np.ndarray
) -> int:
    """An edit distance to every word at once: a row for each step down the trie, until it is hopeless.

    Returns the number of matches, even if `found` holds fewer.
    """
    letter, first_child = index.trie.letter, index.trie.first_child
    rows = np.zeros((_LONGEST + 1, _LONGEST + 2), np.float32)
    lows, highs = np.zeros(_LONGEST + 1, np.int64), np.zeros(_LONGEST + 1, np.int64)
    pending, stop = np.zeros(_LONGEST + 1, np.int64), np.zeros(_LONGEST + 1, np.int64)
    query, weight = np.zeros(_LONGEST + 1, np.int64), np.zeros(_LONGEST + 1, np.float32)
    dropped = np.zeros(_LONGEST + 1, np.float32)
    far, count = np.float32(99), 0
    for start in starts:
        width = min(_LONGEST, len(sounds) - 1 - start)
        for column in range(1, width + 1):
            sound = sounds[start + column - 1]
            query[column], weight[column] = sound.sound, (1 + sound.confidence) / 2
            dropped[column] = costs[sound.sound, 0] * weight[column]
            rows[0, column] = rows[0, column - 1] + dropped[column]
        lows[0], highs[0] = 0, min(width, 2)
        depth, pending[0], stop[0] = 0, first_child[0], first_child[1]
        while depth >= 0:
            if pending[depth] == stop[depth]:
                depth -= 1
                continue
            node = pending[depth]
            pending[depth] += 1
            sound = letter[node]
            allowed, added = _SLACK + index.per_sound * (depth + 1), costs[sound, 0]
            low, high, cost, diagonal = -1, -1, far, far
            for column in range(lows[depth], width + 1):
                above = rows[depth, column] if column <= highs[depth] else far
                cost = min(
                    above + added,
                    cost + dropped[column],
                    diagonal + costs[sound, query[column]] * weight[column],
                )
                rows[depth + 1, column], diagonal = cost, above
                if cost <= allowed:
                    low, high = column if low < 0 else low, column
                elif column > highs[depth]:
                    break
            if low < 0:
                continue
            depth += 1
            lows[depth], highs[depth] = low, high
            pending[depth] = first_child[node]
            stop[depth] = first_child[node + 1] if depth < _LONGEST else pending[depth]
            for entry in range(index.first[node], index.last[node]):
                for column in range(max(low, 1), high + 1):
                    end, cost = sounds[start + column], rows[depth, column]
                    if end.edge and cost <= min(allowed, index.per_sound * depth * 1.25):
                        if count < len(found):
                            match = found[count]
                            match.first, match.last = start, start + column
                            match.reading, match.difference = index.places[entry], cost
                        count += 1
    return count
