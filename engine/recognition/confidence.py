"""The probability that a word is right: a logistic model over the evidence of the search."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

import resources
from engine.acoustic.emissions import Emissions
from engine.acoustic.installation import TRANSDUCER
from engine.audio.activity import FRAME_SECONDS
from engine.draft import FILLERS, VoicePunctuation
from engine.search.aliases import WORD
from engine.search.confusion_network import (
    ConfusionNetwork,
    PathAlternative,
    confusion_network,
    unlike_greedy,
)
from engine.search.decoder import Searcher, SearchResult, has_letters
from engine.search.greedy import FrameWord, greedy_words
from engine.search.lattice import Lattice
from engine.search.lexicon import UNKNOWN, Lexicon
from engine.search.rescoring import GAIN_PER_SCORE, rescored
from engine.search.rewording import Rewording, reworded
from engine.search.second_opinion import SecondOpinion

Evidence = dict[str, np.ndarray]  # A value for each word, under the name of its coefficient.

COEFFICIENTS = resources.FOLDER / "confidence.json"
BIAS = "bias"  # A doctor's own correction of the log odds, which takes no coefficient.

# Never sure enough to leave a number, a drug, a negation or a side unmarked.
_HIGHEST = 0.99
# The slope and shift of the log odds on wav2vec2, from tests/benchmarks/other_models.py.
_WITH_LETTERS = {"plain": (1.42, 0.89), "lattice": (0.87, 0.50)}


def acoustic_evidence(segment: Emissions, words: Sequence[FrameWord]) -> Evidence:
    starts, token_ends, ends = (
        np.array([(word.start, word.token_end, word.end) for word in words], int).reshape(-1, 3).T
    )
    peak = np.maximum(segment.scores[:, 0], segment.blank).astype(float)
    doubt, loud = (np.append(0, np.cumsum(values)) for values in (-peak, segment.rise_db > 15))
    loud = loud * (segment.frame_seconds / FRAME_SECONDS)
    letters = np.array([len(word.text) for word in words])
    summed = np.log(doubt[ends] - doubt[starts] + 0.003)
    return {
        "one": np.ones(len(words)),
        "doubt": summed,
        "doubt_beside": _beside(summed, np.maximum),
        "doubt_of_piece": np.full(len(words), np.log(doubt[-1] / max(1, len(words)) + 0.01)),
        "first_token": np.log(0.003 - peak.take(starts, mode="clip")),
        "letters": np.log(letters),
        "sound_after": np.log1p(loud[ends] - loud[np.minimum(token_ends, ends)]),
        "sound_per_letter": np.log((loud[ends] - loud[starts] + 1) / letters),
        "filler": np.array([word.text in FILLERS for word in words], float),
        "repeated": np.array(
            [bool(at) and word.text == words[at - 1].text for at, word in enumerate(words)], float
        ),
    }


def lattice_evidence(
    lattice: Lattice,
    network: ConfusionNetwork,
    words: Sequence[FrameWord],
    greedy: Sequence[FrameWord],
    lexicon: Lexicon,
    strength: float,
) -> Evidence:
    arcs, readings = network.chosen, lattice.reading[network.chosen]
    odds = np.log((network.posterior + 1e-3) / (1.001 - network.posterior))
    greedy_at = {(word.text, word.start + shift) for word in greedy for shift in (-1, 0, 1)}
    as_greedy = np.array([(word.text, word.start) in greedy_at for word in words], float)
    lm_score = np.clip(lattice.lm_score[arcs], -12, 4)
    is_word = lexicon.readings.kind[readings] == WORD
    unseen = ~lexicon.seen[readings] & is_word
    return {
        "odds": odds,
        "odds_beside": _beside(odds, np.minimum),
        "margin": np.sqrt(network.margin.clip(0)),
        "margin_by_strength": np.sqrt(network.margin.clip(0)) * strength,
        "as_heard": as_greedy,
        "as_heard_beside": _beside(as_greedy, np.minimum),
        "acoustic": np.sqrt(np.clip(-lattice.acoustic[arcs], 0, 30)),
        "worth": lm_score,
        "worth_beside": _beside(lm_score, np.minimum),
        "rarity": -np.log(lexicon.readings.general[readings]) * is_word,
        "not_a_word": 1.0 - is_word,
        "unseen": unseen * strength,
        "unlisted": (readings == UNKNOWN).astype(float),
        "strength": np.full(len(arcs), strength),
    }


def second_pass_evidence(rewording: Rewording, opinion: SecondOpinion, first_pass: Evidence) -> Evidence:
    against = np.full(len(rewording.words), 1e-3)
    for path in rewording.alternatives:
        against[path.first : path.last] += np.exp(-GAIN_PER_SCORE * path.score_delta)
    odds, changed = -np.log(against), np.array(rewording.changed, float)
    agreed = np.array([word is not None for word in opinion.agreeing], float)
    doubt = np.array([np.log(0.003 - min(word.score, 0)) if word else 0.0 for word in opinion.agreeing])
    return {
        "rescored_odds": odds,
        "rescored_odds_beside": _beside(odds, np.minimum),
        "agreed": agreed,
        "agreed_beside": _beside(agreed, np.minimum),
        "agreed_doubt": doubt,
        "disagreed_rarity": (1 - agreed) * first_pass["rarity"],
        "no_say": np.array([not opinion.has_say(at) for at in range(len(odds))], float),
        "changed": changed,
        "changed_odds": changed * first_pass["odds"],
    }


def _beside(values: np.ndarray, worse: np.ufunc) -> np.ndarray:
    padded = np.concatenate([values[1:2] if len(values) > 1 else values, values, values[-2:][:1]])
    return worse(padded[:-2], padded[2:])


@dataclass(frozen=True)
class SegmentResult:
    """The best words of one segment, the evidence for each, and the search's other paths."""

    segment: Emissions
    words: list[FrameWord]
    evidence: Evidence
    alternatives: list[PathAlternative]  # Closest first.
    punctuation: dict[int, VoicePunctuation] = field(default_factory=dict)  # By each word's `end`.


def greedy_result(segment: Emissions) -> SegmentResult:
    words = greedy_words(segment)
    return SegmentResult(segment, words, acoustic_evidence(segment, words) if words else {}, [])


def lattice_result(searched: SearchResult, searcher: Searcher, trust: float = 1.0) -> SegmentResult:
    """With the second opinion, where the segment has one. `trust` scales that."""
    segment, lattice, words = searched.segment, searched.lattice, searched.words
    if not (lattice and words):
        return greedy_result(segment)
    network = confusion_network(lattice)
    evidence = lattice_evidence(
        lattice, network, words, searched.greedy, searcher.lexicon, searched.fit.strength
    )
    if segment.encodings is None or not TRANSDUCER.ready:
        paths = _with_greedy(network.alternatives, words, searched.greedy)
        return SegmentResult(segment, words, acoustic_evidence(segment, words) | evidence, paths)

    rewording = reworded(words, rescored(searched, network.alternatives, searcher, trust))
    if not (words := rewording.words):
        return SegmentResult(segment, [], {}, [])
    opinion = SecondOpinion(segment.encodings, words)
    evidence = {name: values[rewording.sources] for name, values in evidence.items()}
    evidence |= acoustic_evidence(segment, words) | second_pass_evidence(rewording, opinion, evidence)
    marks = {word.end: own for at, word in enumerate(words) if (own := opinion.punctuation(at))}
    paths = _with_greedy(rewording.alternatives, words, searched.greedy)
    return SegmentResult(segment, words, evidence, paths, marks)


def _with_greedy(
    alternatives: list[PathAlternative], words: list[FrameWord], greedy: list[FrameWord]
) -> list[PathAlternative]:
    paths: dict[tuple[int, int, str], PathAlternative] = {}
    for path in sorted([*alternatives, *unlike_greedy(words, greedy)], key=lambda path: path.score_delta):
        paths.setdefault((path.first, path.last, path.text), path)
    return list(paths.values())


def kind_of(evidence: Evidence) -> str:
    return "second" if "agreed" in evidence else "lattice" if "odds" in evidence else "plain"


def confidences(evidence: Evidence, kind: str | None = None) -> np.ndarray:
    """With the `kind` "lattice", the second opinion is left out."""
    odds = sum(weight * evidence[name] for name, weight in _coefficients()[kind or kind_of(evidence)].items())
    return 1 / (1 + np.exp(-odds - evidence.get(BIAS, 0)))


@cache
def _coefficients() -> dict[str, dict[str, float]]:
    return json.loads(COEFFICIENTS.read_bytes())


def cautious_confidences(result: SegmentResult) -> np.ndarray:
    confidence = confidences(result.evidence)
    if not result.segment.foreign:
        return confidence
    if has_letters(result.segment.tokens):
        slope, shift = _WITH_LETTERS[kind_of(result.evidence)]
        confidence = 1 / (1 + (1 / confidence - 1) ** slope * np.exp(-shift))
    return np.minimum(confidence, _HIGHEST)
