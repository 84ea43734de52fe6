"""Which words of a segment get a must-check mark: those likeliest to be a mistake that changes the meaning.

Two logistic models read the same evidence. One gives the probability of such a mistake at a word or in a
hole beside it, and decides the mark. The other gives the probability that the marked word is wrong.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

import resources
from engine.draft import FILLERS, Risk, Word
from engine.recognition.clinical_risk import (
    FIGURES,
    TEENS_AND_TENS,
    facts_of,
    is_drug,
    is_treacherous,
    risk_between,
    sound_alikes_of,
)
from engine.recognition.confidence import Evidence, SegmentResult, cautious_confidences, confidences, kind_of
from engine.recognition.vocabulary import everyday_share, is_a_word
from engine.search.confusion_network import PathAlternative
from engine.text.word_sets import BEFORE_A_NUMBER, DOSE_UNITS, MARKED_UNITS, ONES

COEFFICIENTS = resources.FOLDER / "marks.json"
REVISED = "revised"  # In the evidence: 1 where something other than the sound and the models chose the word.

# A word's stake earns it a mark from the first of these, and never below the second.
# Between them, words are marked up to this share of the draft.
ALWAYS_FROM, _NEVER_BELOW, _BUDGET = 0.02, 0.004, 0.072

_FAR = 12.0  # A score delta beyond any in the lattice.
_PLAUSIBLE = 7.0  # A rival further off than this is not named,
_CLOSE = 3.0  # and one this close is named before a word that only sounds alike.
_ALIKE_SCORE_DELTA = 4.0
_DOUBTED = 0.9  # Below this confidence, a word that carries a fact is always marked.
_EVERYDAY = 1e-6
_CRITICAL = frozenset({Risk.NUMBER, Risk.NEGATION, Risk.SIDE, Risk.DRUG})


@dataclass(frozen=True, slots=True)
class RiskMark:
    """Why a word must be checked, and the wording that it may be. The figures are as in `Word`."""

    risk: Risk
    rival: PathAlternative | None
    probability: float
    stake: float


class WordDoubts:
    """What speaks against each word of a segment. `paths` are each word's alternatives, closest first."""

    def __init__(self, result: SegmentResult, paths: Sequence[Sequence[PathAlternative]]) -> None:
        self._result, self._paths = result, paths
        self._texts = texts = [word.text for word in result.words]
        self._kinds = [next((risk for risk, _ in facts_of(text)), None) for text in texts]
        self._facts = np.array([kind is not None for kind in self._kinds])
        self._rivals = [next(self._rivals_of(at), None) for at in range(len(texts))]
        self._figures = np.array([text in FIGURES for text in texts])
        self._units = np.array([text in MARKED_UNITS for text in texts])
        self._confidence = cautious_confidences(result)
        self._score_deltas = np.array([rival[0].score_delta if rival else _FAR for rival in self._rivals])
        if kind_of(result.evidence) == "second":
            # Both speech models mishear figures alike, so their agreement lessens no doubt of one.
            first_pass = confidences(result.evidence, "lattice")
            np.minimum(self._confidence, first_pass, out=self._confidence, where=self._figures)
            contested = self._figures & (self._score_deltas < _FAR)
            margins = result.evidence["margin"] ** 2
            np.minimum(self._score_deltas, margins, out=self._score_deltas, where=contested)
        before_a_number = self._figures | [text in BEFORE_A_NUMBER or is_drug(text) for text in texts]
        self._by_a_number = _before(before_a_number) | _after(self._figures | self._units)

    def evidence(self) -> Evidence:
        texts, fact, acoustic = self._texts, self._facts, self._result.evidence
        doubt = np.log((1.0005 - self._confidence) / (self._confidence + 0.02))
        closeness = 1 - self._score_deltas / _FAR
        joins = np.array([text in BEFORE_A_NUMBER for text in texts])
        dangling = joins & _before(self._figures) & ~_after(self._figures)  # "One twenty over" and no more.
        return {
            "one": np.ones(len(texts)),
            "doubt": doubt,
            "doubt_beside": np.maximum(_before(doubt, -7.0), _after(doubt, -7.0)),
            "acoustic_doubt": acoustic["doubt"],
            "fact": fact,
            "doubt_of_a_fact": doubt * fact,
            "critical": np.array([kind in _CRITICAL for kind in self._kinds]) & ~self._units,
            "figure": self._figures,
            "treacherous": np.array(list(map(is_treacherous, texts))),
            "rival": closeness.clip(0),
            "rival_of_a_fact": closeness.clip(0) * fact,
            "by_a_number": self._by_a_number & ~fact,
            "dangling": dangling,
            "surprise": -acoustic.get("worth", np.zeros(len(texts))),
            "disagreed": 1 - acoustic.get("agreed", np.ones(len(texts))),
            "disagreed_beside": 1 - acoustic.get("agreed_beside", np.ones(len(texts))),
            "filler": np.array([text in FILLERS for text in texts]),
        }

    def marks(self) -> list[RiskMark | None]:
        """By word: the mark that it may get. `within_budget` chooses among those of a whole draft."""
        evidence, models = self.evidence(), _coefficients()
        stakes = self.stakes(probabilities(evidence, models["matters"])).round(4).tolist()
        # Figures are seldom wrong, but that is no comfort beside a close rival.
        contested = evidence["rival"] > 1 - _CLOSE / _FAR
        least = np.maximum(contested * (1 - self._confidence), 0.0001)
        wrong = np.maximum(probabilities(evidence, models["wrong"]), least).round(4).tolist()
        return [
            RiskMark(*self._reason(at), wrong[at], stake) if stake >= _NEVER_BELOW else None
            for at, stake in enumerate(stakes)
        ]

    def stakes(self, matters: np.ndarray) -> np.ndarray:
        """The probabilities of a mistake that matters, raised where a rule demands a mark."""
        texts, result = self._texts, self._result
        # The models were fitted on the built-in speech model, and say little of another's sure words.
        doubted = (
            (self._confidence < _DOUBTED) | (result.evidence.get(REVISED, 0) > 0) | result.segment.foreign
        )
        demanded = (self._facts & doubted) | list(map(is_treacherous, texts))
        demanded |= [self._may_be_another_dose(at) for at in range(len(texts))]
        stakes = np.maximum(matters, ALWAYS_FROM * demanded)
        for unit in np.flatnonzero(self._units & _before(self._figures)).tolist():
            first = unit - 1
            while first and self._figures[first - 1]:
                first -= 1
            stakes[first : unit + 1] = stakes[first : unit + 1].max()
        return stakes

    def sound_alikes(self, at: int) -> list[PathAlternative]:
        """The dangerous words that this one sounds like, whether or not the search thought of them."""
        text, following = self._texts[at], self._texts[at + 1 : at + 2]
        if text in TEENS_AND_TENS and text not in ONES and following and following[0] in ONES[1:10]:
            return []  # "Fifty five" is never "fifteen five".
        found = {path.text: path for path in self._paths[at] if path.last - path.first == 1}
        alike = (
            found.get(other) or PathAlternative(at, at + 1, other, _ALIKE_SCORE_DELTA)
            for other in sound_alikes_of(text)
        )
        return sorted(alike, key=lambda path: path.score_delta)

    def _rivals_of(self, at: int) -> Iterator[tuple[PathAlternative, Risk]]:
        for path in self._paths[at]:
            if not self._kinds[at] and any(self._kinds[path.first : path.last]):
                continue  # The mark belongs on the word that carries the fact.
            if risk := risk_between(" ".join(self._texts[path.first : path.last]), path.text):
                yield path, risk

    def _may_be_another_dose(self, at: int) -> bool:
        texts = self._texts
        if texts[at] not in TEENS_AND_TENS or not self.sound_alikes(at):
            return False
        return (at > 0 and is_drug(texts[at - 1])) or not DOSE_UNITS.isdisjoint(texts[at + 1 : at + 2])

    def _reason(self, at: int) -> tuple[Risk, PathAlternative | None]:
        path, risk = self._rivals[at] or (None, None)
        if path and path.score_delta > _PLAUSIBLE:
            path = risk = None
        if path and not all(map(_is_real, path.text.split())):
            path = None  # The speech model's misspelling warns of nothing.
        if not (self._units[at] or (path and path.text and path.score_delta < _CLOSE)):
            path = next(iter(self.sound_alikes(at)), path)
        return self._kinds[at] or risk or (Risk.HOLE if self._by_a_number[at] else Risk.UNCLEAR), path


def _is_real(word: str) -> bool:
    return bool(facts_of(word)) or is_a_word(word) or everyday_share(word) > _EVERYDAY


def within_budget(words: Sequence[Word]) -> list[Word]:
    """Takes the marks with the least at stake off a draft that has more than a person will listen to."""
    stakes = sorted((word.stake for word in words if word.risk), reverse=True)
    room = int(_BUDGET * len(words))
    too_many = stakes[room] if room < len(stakes) else -1.0
    return [
        word.unmarked() if word.risk and word.stake <= too_many and word.stake < ALWAYS_FROM else word
        for word in words
    ]


def probabilities(evidence: Evidence, coefficients: dict[str, float]) -> np.ndarray:
    return 1 / (1 + np.exp(-sum(weight * evidence[name] for name, weight in coefficients.items())))


@cache
def _coefficients() -> dict[str, dict[str, float]]:
    return json.loads(COEFFICIENTS.read_bytes())


def _before(values: np.ndarray, edge: float = False) -> np.ndarray:
    return np.append(edge, values[:-1])


def _after(values: np.ndarray, edge: float = False) -> np.ndarray:
    return np.append(values[1:], edge)
