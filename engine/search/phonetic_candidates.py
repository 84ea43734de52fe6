"""Finds words that sound like the greedy words, however the acoustic model spelled them.

The model has seen few medical words, and writes "brutes" for bruits with great confidence. A phonetic
candidate lets the search put the word there, at a cost that grows with the difference in sound.
"""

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
_MOST_MATCHES = 20_000
_SLACK = 0.6  # The difference allowed at the start of a word.
_PER_SOUND, _PER_SOUND_OF_TERM = 0.22, 0.3
_EVERYDAY, _MEDICAL = 3e-5, 2e-5  # Candidates are neither everyday words nor the rarest medical ones.
_HOPELESS = 20.0
_MOST_ALIKE, _SEEN_BONUS, _SPELLING_CONFIDENCE = 4, 0.3, 0.7  # For letters that come with no scores.

# One sound of the greedy words. `token_end` is that of the token before it.
_SOUND = np.dtype(
    [("sound", "u1"), ("edge", "?"), ("frame", "i4"), ("token_end", "i4"), ("confidence", "f4")]
)
# A reading that sounds like those from `first` up to `last`, with its edit distance.
_MATCH = np.dtype([("first", "i4"), ("last", "i4"), ("reading", "i4"), ("difference", "f4")])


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


class PhoneticIndex(NamedTuple):
    """A trie over the sounds of some readings, for finding them by edit distance."""

    trie: Trie
    first: np.ndarray  # By node: the range of `readings` that end there.
    last: np.ndarray
    readings: np.ndarray
    per_sound: float  # How much more difference is allowed with every sound.

    @classmethod
    def of(cls, spellings: np.ndarray, chosen: np.ndarray, per_sound: float) -> "PhoneticIndex":
        readings = np.flatnonzero(chosen)
        readings = readings[np.strings.str_len(spellings[readings]) >= _SHORTEST]
        sounds, _ = sounds_of(spellings[readings])
        order = np.argsort(sounds, kind="stable")
        tree, ends = trie.build(sounds[order])
        first, last = np.zeros((2, len(tree.parent)), np.int32)
        first[ends[::-1]], last[ends] = np.arange(len(ends))[::-1], np.arange(1, len(ends) + 1)
        return cls(tree, first, last, readings[order].astype(np.int32), per_sound)

    def matches(self, sounds: np.ndarray, origins: np.ndarray) -> np.ndarray:
        found = np.zeros(_MOST_MATCHES, _MATCH)
        return found[: _find(self, sounds, origins, COSTS, found)]


class CandidateFinder:
    """Proposes a lexicon's rare medical words and the office's terms, from an index of each."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, readings = lexicon, lexicon.readings
        spellings = np.concatenate([lexicon.spellings, lexicon.alias_spellings])
        rare = (lexicon.seen | (readings.medical > _MEDICAL)) & (readings.general < _EVERYDAY)
        self._indexes = [
            PhoneticIndex.of(spellings, rare & (readings.kind == WORD), _PER_SOUND),
            PhoneticIndex.of(
                spellings, readings.kind == TERM, _PER_SOUND_OF_TERM if lexicon.crowding < 3 else _PER_SOUND
            ),
        ]

    def like(self, letters: str) -> dict[str, float]:
        """The few words that sound most like these letters, each with its difference."""
        [sounds], _ = sounds_of(as_spellings([letters]))
        if len(sounds) < _SHORTEST:
            return {}
        query = np.zeros(len(sounds) + 1, _SOUND)
        query["sound"][:-1], query["confidence"], query["edge"][-1] = list(sounds), _SPELLING_CONFIDENCE, True
        found = np.concatenate([index.matches(query, np.zeros(1, np.int64)) for index in self._indexes])
        order = np.argsort(found["difference"] - _SEEN_BONUS * self._lexicon.taught[found["reading"]])
        best = found[["reading", "difference"]][order[:_MOST_ALIKE]].tolist()
        return {self._lexicon.text(reading): difference for reading, difference in best}

    def find(
        self, segment: Emissions, words: list[FrameWord], strength: float, costs: CandidateCosts
    ) -> np.ndarray:
        """The segment's `CANDIDATE` records, in the order of their starts. `words` are the greedy ones."""
        if not words:
            return np.zeros(0, CANDIDATE)
        sounds, readings = _greedy_sounds(segment, words), self._lexicon.readings
        starts = np.array([word.start for word in words])
        between_words = np.isin(sounds["frame"], [*starts, len(segment)])
        origins = np.flatnonzero((sounds["edge"] & (between_words | (sounds["confidence"] < 0.9)))[:-1])
        found = np.concatenate([index.matches(sounds, origins) for index in self._indexes])
        found = found[np.argsort(found["first"], kind="stable")]
        first, last = found["first"], found["last"]

        def summed(by_sound: np.ndarray) -> np.ndarray:
            totals = np.append(0, np.cumsum(by_sound))
            return totals[last] - totals[first]

        word_of_sound = np.searchsorted(starts, sounds["frame"], "right") - 1
        greedy = self._lexicon.find([word.text for word in words])[word_of_sound]
        misspelled = ~self._lexicon.seen[greedy] & (
            readings.general[greedy] + readings.medical[greedy] / 100 < 1e-7
        )
        length, difference = np.minimum(last - first, 12), found["difference"]
        is_term = readings.kind[found["reading"]] == TERM
        cost = costs.base + costs.difference * difference + costs.sound * length
        cost += summed(costs.sure * sounds["confidence"] + costs.misspelled * misspelled) / (last - first)
        cost += np.where(is_term, costs.term + costs.term_sound * length, costs.misfit * (1 - strength))
        cost += is_term * costs.crowding * self._lexicon.crowding
        cost += costs.homophone * (is_term & (difference < 0.6))
        cost += costs.ragged * (2.0 - between_words[first] - between_words[last])
        cost += costs.swallowed * summed(
            between_words * sounds["confidence"] * (readings.general[greedy] > 1e-4)
        )
        # A model knows other patients' names, and a likeness is no reason to write one of those.
        after_title = np.array([False, *(word.text in TITLES for word in words)])
        cost[after_title[word_of_sound[first]] & ~is_term] = _HOPELESS

        candidates = np.zeros(len(found), CANDIDATE)
        candidates["start"], candidates["end"] = sounds["frame"][first], sounds["frame"][last]
        candidates["token_end"] = sounds["token_end"][last]
        candidates["reading"], candidates["score"] = found["reading"], -cost.clip(1)
        return candidates[cost < _HOPELESS]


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
    index: PhoneticIndex, sounds: np.ndarray, starts: np.ndarray, costs: np.ndarray, found: np.ndarray
) -> int:
    """An edit distance to every word at once: a row for each step down the trie, until it is hopeless."""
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
                    if (
                        end.edge
                        and cost <= min(allowed, index.per_sound * depth * 1.25)
                        and count < len(found)
                    ):
                        match = found[count]
                        match.first, match.last = start, start + column
                        match.reading, match.difference = index.readings[entry], cost
                        count += 1
    return count
