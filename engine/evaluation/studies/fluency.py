"""Hruska et al.'s fluency meter, against listeners' ratings and the gain from a language model."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from statistics import fmean

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.draft import FILLERS
from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.lab import DRAFTED, Lab, ModelTrial
from engine.evaluation.studies.order import higher_order_gain, perplexities
from engine.evaluation.studies.verdicts import CORRELATION, DOCTOR, Correlation
from engine.lm.recipe import Recipe
from engine.report.corrections import correction_cues
from engine.report.number_words import VALUES
from engine.report.pieces import Piece
from engine.scoring.counts import literal_words
from engine.text.marks import MARKS
from engine.workspace.evaluations import EvalItem

_QUIET_DB = 10.0
_SHORTEST_PAUSE_SECONDS = 0.3
_LONGEST_REPEAT = 4
_FRAGMENT = re.compile(r"(?<=[^\W\d_])[-–—]+(?=\s|$)")
_MARK_WORDS = {word for words in MARKS for word in words}
_MEANT_TWICE = {*VALUES, *_MARK_WORDS, "oh", "point", "plus", "over", "by", "had", "that", "very"}

# For each part of the meter: values, and what they score.
_SCALES: dict[str, tuple[list[float], list[float]]] = {
    "pace": ([60, 120, 180, 260], [0, 1, 1, 0]),
    "silence": ([0.15, 0.6], [1, 0]),
    "filled pauses": ([0, 10], [1, 0]),
    "false starts": ([0, 5], [1, 0]),
    "accuracy": ([0.7, 0.98], [0, 1]),
}

_METER, _RATING = Column("Fluency", ".1f", meter=10), Column("Listeners' rating", ".1f")
_GAIN = Column("Perplexity gain above order 3", ".1%")


@dataclass(frozen=True)
class Speech:
    """The counts that the fluency meter reads, of one dictation or of many."""

    seconds: float = 0.0
    silent_seconds: float = 0.0
    words: int = 0  # Without the fillers.
    fillers: int = 0
    false_starts: int = 0

    @classmethod
    def of(cls, truth: str, emissions: Emissions) -> "Speech":
        words = literal_words(truth)
        fillers = sum(word in FILLERS for word in words)
        return cls(*_timing(emissions), len(words) - fillers, fillers, count_false_starts(truth))

    def __add__(self, other: "Speech") -> "Speech":
        return Speech(*(own + more for own, more in zip(astuple(self), astuple(other), strict=True)))

    @property
    def rates(self) -> tuple[float, float, float, float]:
        """Words a minute, the share of silence, and filled pauses and false starts in 100 words."""
        seconds, hundreds = max(self.seconds, 1e-9), max(self.words, 1) / 100
        pace = 60 * self.words / seconds if self.seconds else 0.0
        return pace, self.silent_seconds / seconds, self.fillers / hundreds, self.false_starts / hundreds

    def meter(self, accuracy: float) -> float:
        """From 1 to 10, like a listener's rating. The five parts weigh the same."""
        scales = _SCALES.values()
        parts = [
            np.interp(value, *scale) for value, scale in zip((*self.rates, accuracy), scales, strict=True)
        ]
        return 1 + 9 * float(np.mean(parts))


def count_false_starts(truth: str) -> int:
    """Words broken off ("hyper- hypotension"), words said again, and "I mean" or "scratch that"."""
    found = 0
    for line in truth.splitlines():
        stretches = _FRAGMENT.split(line)
        found += len(stretches) - 1
        for stretch in stretches:
            found += _restarts([word for word in literal_words(stretch) if word not in FILLERS])
    return found


def _restarts(words: list[str]) -> int:
    cues = correction_cues([Piece(word, at, at + 1) for at, word in enumerate(words)])
    retractions = {cue.start: cue.end - cue.start for strength, cue in cues if strength != "faint_correction"}
    found = at = 0
    while at < len(words):
        length = retractions.get(at) or _repeat(words, at)
        found, at = found + bool(length), at + (length or 1)
    return found


def _repeat(words: Sequence[str], at: int) -> int:
    """Numbers and spelled letters repeat by right, as in "five five" and "c c"."""
    for length in range(1, _LONGEST_REPEAT + 1):
        run = words[at : at + length]
        telling = any(word not in _MEANT_TWICE and (len(word) > 1 or word == "i") for word in run)
        if telling and run == words[at + length : at + 2 * length]:
            return length
    return 0


def _timing(emissions: Emissions) -> tuple[float, float]:
    """Seconds from the first word to the last, and how many of them are pauses."""
    emitted = emissions.best_path() >= 0
    if not emitted.any():
        return 0.0, 0.0
    first, last = np.flatnonzero(emitted)[[0, -1]]
    sounding = np.flatnonzero((emitted | (emissions.rise_db > _QUIET_DB))[first : last + 1])
    pauses = (np.diff(sounding) - 1) * emissions.frame_seconds
    seconds = (last + 1 - first) * emissions.frame_seconds
    return float(seconds), float(pauses[pauses >= _SHORTEST_PAUSE_SECONDS].sum())


@dataclass(frozen=True)
class _Reading:
    """The meter's inputs and the listeners' rating, of one doctor or one dictation."""

    speech: Speech
    accuracy: float
    rating: float | None

    @property
    def meter(self) -> float:
        return self.speech.meter(self.accuracy)


def inputs(lab: Lab) -> dict[str, dict[int, list[int]]]:
    return lab.workspace.ratings.by_doctor()


def run(lab: Lab) -> Result:
    lab.begin("Measuring fluency", 2)
    trigram, higher = (lab.trial(Recipe(order)) for order in (3, 4))
    longest = {order: lab.fits(lab.train(lab.texts, Recipe(order))) for order in (5, 6)}
    gains = list(map(higher_order_gain, perplexities({3: trigram.fits, 4: higher.fits, **longest}).values()))

    ratings = inputs(lab)
    speech = {item.id: Speech.of(item.truth, lab.emissions[item.id]) for item in lab.items}

    def reading(items: Sequence[EvalItem], scores: Sequence[list[int]]) -> _Reading:
        pooled = sum((speech[item.id] for item in items), Speech())
        return _Reading(pooled, _accuracy(trigram, items), fmean(map(fmean, scores)) if scores else None)

    rated = {doctor: ratings.get(doctor, {}) for doctor in lab.doctors}
    doctors = [reading(items, list(rated[doctor].values())) for doctor, items in lab.doctors.items()]
    dictations = [
        reading([item], [rated[item.doctor][item.id]]) for item in lab.items if item.id in rated[item.doctor]
    ]
    meters = [each.meter for each in doctors]
    accuracy_gains = [_accuracy(higher, items) - _accuracy(trigram, items) for items in lab.doctors.values()]
    links = {
        ("the meter", "the perplexity gain from a higher order"): Correlation.of(meters, gains),
        ("the meter", "the 4-gram's gain in accuracy"): Correlation.of(meters, accuracy_gains),
        **_with_ratings("doctor", doctors),
        **_with_ratings("dictation", dictations),
    }

    names = list(lab.doctors)
    finding = [_range_sentence(names, meters), *_link_sentences(links, any(rated.values()))]
    rates = Column("Words a minute", ".0f"), Column("Silence", ".0%")
    in_100 = (Column(f"{name} in 100 words", ".1f") for name in ("Filled pauses", "False starts"))
    columns = [DOCTOR, _METER, *rates, *in_100, Column("Trigram accuracy", ".1%"), _RATING, Column("Rated")]
    rows = [
        (name, each.meter, *each.speech.rates, each.accuracy, each.rating, len(rated[name]))
        for name, each in zip(names, doctors, strict=True)
    ]
    plots = [
        Plot("Fluency", DOCTOR, _METER, [Series("Meter", range(len(names)), meters, "bars")], names),
        Plot(
            "Fluency and a higher order", _METER, _GAIN, [Series("Doctors", meters, gains, "points", names)]
        ),
    ]
    if any(rated.values()):
        series = [
            Series(name, [each.meter for each in group], [each.rating for each in group], "points", labels)
            for name, group, labels in (("Dictations", dictations, []), ("Doctors", doctors, names))
            if group
        ]
        plots.append(Plot("The meter and the listeners", _METER, _RATING, series))
    return Result(
        "",
        " ".join(finding),
        [
            Table("Fluency by doctor", columns, rows),
            Table(
                "Gain from a higher order",
                [DOCTOR, _METER, _GAIN, Column("4-gram's gain in accuracy", "+.2%")],
                list(zip(names, meters, gains, accuracy_gains, strict=True)),
            ),
            Table(
                "Correlations",
                [Column("This"), Column("With"), *CORRELATION],
                [(*pair, *found.cells()) for pair, found in links.items()],
            ),
        ],
        plots,
        [
            "The meter runs from 1 to 10 and weighs pace, silence, filled pauses, false starts and trigram "
            "accuracy alike. Filled pauses and false starts are counted in the truth files.",
            DRAFTED,
        ],
    )


def _accuracy(trial: ModelTrial, items: Sequence[EvalItem]) -> float:
    return trial.scores.total(items).accuracy or 0.0


def _with_ratings(unit: str, readings: Sequence[_Reading]) -> dict[tuple[str, str], Correlation]:
    rating, ratings = f"a {unit}'s rating", [each.rating for each in readings]
    return {
        (rating, "the meter"): Correlation.of(ratings, [each.meter for each in readings]),
        (rating, "trigram accuracy"): Correlation.of(ratings, [each.accuracy for each in readings]),
    }


def _range_sentence(names: Sequence[str], meters: Sequence[float]) -> str:
    (low, least), (high, most) = (pick(zip(meters, names, strict=True)) for pick in (min, max))
    if len(names) == 1:
        return f"The fluency meter gives {most} {high:.1f} out of 10."
    return f"The fluency meter runs from {low:.1f} ({least}) to {high:.1f} ({most}) out of 10."


def _link_sentences(links: dict[tuple[str, str], Correlation], rated: bool) -> list[str]:
    """Ratings are told by doctor or by dictation, whichever there are more of."""
    pairs = list(links)
    by_unit = max(pairs[2:4], pairs[4:], key=lambda group: links[group[0]].points)
    told = [links[pair].sentence(*pair) for pair in [pairs[0], *by_unit * rated]]
    return told if rated else [*told, "No listener has rated these doctors yet."]
