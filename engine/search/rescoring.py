"""The second pass: chooses between the search's words and their rivals, by both speech models and the n-gram.

The rivals are the lattice's close paths, the transducer's words and alternatives, and rare words that
sound like those. A rival's gain is linear in its evidence, with weights from
tests/benchmarks/fit_rescoring.py.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

import resources
from engine.acoustic.transducer import letters_of
from engine.draft import FILLERS
from engine.jit import kernel
from engine.search.aliases import BREAK, SPOKEN_MARK, TERM
from engine.search.confusion_network import PathAlternative, trimmed
from engine.search.decoder import Searcher, SearchResult
from engine.search.forced_alignment import alignment_scores
from engine.search.lexicon import MODELS, UNKNOWN, Readings
from engine.search.mixture import AFTER_MARK, BEGIN_STATE, LmWeights, Mixture, lm_score
from engine.search.phonetic_candidates import CandidateFinder
from engine.search.second_opinion import SecondOpinion
from engine.text.name_cues import TITLES

WEIGHTS = resources.FOLDER / "rescoring.json"
GAIN_PER_SCORE = 0.6  # Gains are log odds, and the search's scores are surer than that.

_CLOSE = 5.0  # The lattice's farther paths hardly ever win, and are not scored again.
_FAR = 11.0  # The least score delta of words that the lattice lacks.
_HOPELESS = -7.0  # The transducer is slow, and is not asked about a rival that gains less without it.
_CONTEXT = 3  # Words on each side, for the language models.
_MOST_PARTS = 4  # Into which a speech model may break one word.
_MODEST = 5.0  # The transducer's preference counts for less beyond this.
_PAUSE_SECONDS = 0.4
_EVERYDAY_RARITY, _RARITY_RANGE = 9.0, 5.0


def rescored(
    searched: SearchResult, paths: Sequence[PathAlternative], searcher: Searcher, trust: float = 1.0
) -> list[PathAlternative]:
    """`paths` and the transducer's, with new score deltas. One below zero beats the search's words.

    With a `trust` under 1, the search's own score deltas keep the remaining share.
    """
    rivals = Rivals(searched, paths, searcher)
    if not (evidence := rivals.evidence()):
        return list(paths)
    before = evidence["score_delta"] + _FAR * evidence["far"]
    score_deltas = ((1 - trust) * before - trust * _gains(evidence) / GAIN_PER_SCORE).tolist()
    scored = (PathAlternative(*key, own) for key, own in zip(rivals.keys, score_deltas, strict=True))
    return [*scored, *rivals.passed_over]


def _gains(evidence: dict[str, np.ndarray]) -> np.ndarray:
    return np.dot([_weights().get(name, 0.0) for name in evidence], list(evidence.values()))


@cache
def _weights() -> dict[str, float]:
    return json.loads(WEIGHTS.read_bytes())


class Rivals:
    """One segment's rivals, as the `keys` of `PathAlternative`s, and the paths that are `passed_over`."""

    def __init__(self, searched: SearchResult, paths: Sequence[PathAlternative], searcher: Searcher) -> None:
        assert searched.lattice and searched.segment.encodings is not None
        self._searched, self._lexicon = searched, searcher.lexicon
        self._words, lattice = searched.words, searched.lattice
        self._texts = [word.text for word in self._words]
        self._opinion = SecondOpinion(searched.segment.encodings, self._words)
        self._in_lattice = {(path.first, path.last, path.text): path.score_delta for path in paths}
        proposals = (trimmed(self._texts, *proposal) for proposal in self._opinion.proposals())
        # Its silence is no proposal: it drops words that were clearly said.
        self._proposed = dict.fromkeys(key for key in proposals if key and key[2])
        self._alike = dict(self._sounding_alike(searcher.finder))
        close = {key: None for key, score_delta in self._in_lattice.items() if score_delta < _CLOSE}
        self.keys = list(chosen := close | self._proposed | self._alike)
        self.passed_over = [path for path in paths if (path.first, path.last, path.text) not in chosen]

        worst_first = np.argsort(-lattice.score_delta)
        texts = (lattice.texts[word] for word in lattice.word[worst_first].tolist())
        self._reading_of = dict(zip(texts, lattice.reading[worst_first].tolist(), strict=True))
        self._readings = lattice.reading[lattice.chosen()].astype(np.int64)
        self._mixture = Mixture.of(self._lexicon, searched.fit.shares)
        scores, blank = (own.astype(np.float32) for own in (searched.segment.scores, searched.segment.blank))
        self._segment = replace(searched.segment, scores=scores, blank=blank)  # Once, for all alignments.
        self._our_traits: dict[tuple[int, int], dict[str, float]] = {}

    def evidence(self) -> dict[str, np.ndarray]:
        """A value for each rival, under the name of its weight."""
        if not self.keys:
            return {}
        rows = [self._first_pass(*key) for key in self.keys]
        own = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
        score_delta = np.array([self._in_lattice.get(key, np.nan) for key in self.keys])
        far = np.isnan(score_delta)
        sound, language, rare = own.pop("sound"), own.pop("language"), own.pop("rare")
        alike = np.array([key in self._alike for key in self.keys], float)
        own |= {
            "one": np.ones(len(far)),
            "score_delta": np.nan_to_num(score_delta),
            "sound": sound.clip(-12, 12) * ~far,
            "language": language.clip(-15, 15) * ~far,
            "far": far.astype(float),
            "far_sound": sound.clip(-30, 15) * far,
            "far_language": language.clip(-30, 15) * far,
            "proposed": np.array([key in self._proposed for key in self.keys], float),
            "alike": alike,
            "alike_difference": np.array([self._alike.get(key, 0.0) for key in self.keys]),
            "alike_language": alike * np.where(far, language.clip(-30, 15), language.clip(-15, 15)),
        }
        hopeful = np.flatnonzero(_gains(own) > _HOPELESS).tolist()
        preference, agreement = said = np.zeros((2, len(far)))
        said[:, hopeful] = self._opinion.preferences([self.keys[at] for at in hopeful])
        modest = preference.clip(-_MODEST, _MODEST)
        return own | {
            "agreement": agreement,
            "transducer": modest,
            "transducer_beyond": preference - modest,
            "transducer_by_strength": preference * self._searched.fit.strength,
            "transducer_against_rare": preference * rare,  # It hardly knows medical words.
        }

    def _sounding_alike(self, finder: CandidateFinder) -> Iterator[tuple[tuple[int, int, str], float]]:
        """Rare words that the transducer may have misspelled, each with its difference in sound."""
        for first, last, theirs in self._proposed:
            is_name = first and self._texts[first - 1] in TITLES
            if not is_name and 0 < last - first <= _MOST_PARTS and len(theirs.split()) <= _MOST_PARTS:
                for text, difference in finder.like(letters_of(theirs)).items():
                    key = trimmed(self._texts, first, last, text.split())
                    if key and key[2] and key not in self._proposed:
                        yield key, difference

    def _first_pass(self, first: int, last: int, text: str) -> dict[str, float]:
        """How the rival differs from our words, for the first speech model and the language models."""
        words, texts, segment = self._words, self._texts, self._segment
        left, right = max(0, first - 1), min(len(words), last + 1)
        old, new = " ".join(texts[first:last]).split(), text.split()
        spans = [" ".join([*texts[left:first], *own, *texts[last:right]]).split() for own in (old, new)]
        start, end = words[left].start if first else 0, words[right - 1].end
        sounds = alignment_scores(segment, start * segment.frame_seconds, end * segment.frame_seconds, spans)
        if (ours := self._our_traits.get((first, last))) is None:
            ours = self._traits(self._readings[first:last], old, spans[0], first, last)
            self._our_traits[first, last] = ours
        theirs = self._traits(self._readings_of(text), new, spans[1], first, last)
        pause = max((word.end - word.token_end for word in words[left:last]), default=0)
        rarity = (ours["rarity"] / max(1, len(old)) - _EVERYDAY_RARITY) / _RARITY_RANGE
        return {name: theirs[name] - ours[name] for name in ours} | {
            "sound": sounds[1] - sounds[0],
            "rare": 0.0 if ours["unseen"] else min(1.0, max(0.0, rarity)),
            "size": len(old) + len(new),
            "deletion": not new,
            "spacing": letters_of("".join(old)) == letters_of(text),
            "words_at_pause": (len(new) - len(old)) * (pause * segment.frame_seconds > _PAUSE_SECONDS),
        }

    def _readings_of(self, text: str) -> np.ndarray:
        """As the lattice read them, where it has them, since they may be fillers, marks or listed terms."""
        words = [text] if text and text in self._reading_of else text.split()
        plain = self._lexicon.find(words).tolist()
        return np.array(list(map(self._reading_of.get, words, plain)), np.int64)

    def _traits(
        self, readings: np.ndarray, words: list[str], span: list[str], first: int, last: int
    ) -> dict[str, float]:
        lexicon = self._lexicon
        around = [
            self._readings[max(0, first - _CONTEXT) : first],
            readings,
            self._readings[last:][:_CONTEXT],
        ]
        kinds = lexicon.readings.kind[readings].tolist()
        written = [reading for reading, kind in zip(readings.tolist(), kinds, strict=True) if kind <= TERM]
        return {
            "language": _sequence_score(
                self._mixture,
                lexicon.readings,
                self._searched.weights,
                np.concatenate(around),
                lexicon.silent_marks,
            ),
            "words": len(words),
            "fillers": sum(word in FILLERS for word in words),
            "marks": kinds.count(SPOKEN_MARK) + kinds.count(BREAK),
            "unseen": sum(not (lexicon.seen[own] or lexicon.readings.kind[own] == TERM) for own in written),
            "unlisted": written.count(UNKNOWN),
            "rarity": -float(np.log(lexicon.readings.general[written]).sum()),
            "repeats": sum(map(str.__eq__, span, span[1:])),
        }


@kernel()
def _sequence_score(
    mixture: Mixture, readings: Readings, weights: LmWeights, words: np.ndarray, marks: np.ndarray
) -> float:
    """The language model score of some readings, with the best unspoken punctuation between them."""
    ways = len(marks) + 1  # After a word: with each mark, or none.
    scores, contexts = np.full(ways, -np.inf), np.zeros((ways, MODELS + 1), np.int32)
    scores[-1], contexts[-1, :MODELS] = 0, mixture.special_ids[:, BEGIN_STATE]
    after, best_after = contexts[0].copy(), contexts[0].copy()
    for word in words:
        best = -np.inf
        for way in np.flatnonzero(scores > -np.inf):
            total = scores[way] + lm_score(mixture, readings, weights, contexts[way], word, after)
            if total > best:
                best, best_after[:] = total, after
        scores[:], scores[-1], contexts[-1] = -np.inf, best, best_after
        for mark in range(0 if best_after[AFTER_MARK] else len(marks)):
            scores[mark] = best + lm_score(
                mixture, readings, weights, best_after, marks[mark], contexts[mark]
            )
    return scores.max()
