"""Hruska et al.'s fluency meter, against listeners' ratings and the gain from a language model."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from statistics import fmean

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.draft import FILLERS
from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.columns import BEYOND_CHANCE, DOCTOR
from engine.evaluation.studies.lab import BARE, Lab, ModelTrial
from engine.evaluation.studies.order import LONGER_GAIN, higher_order_gain, perplexities
from engine.evaluation.studies.verdicts import (
    CORRELATION,
    FEWEST_POINTS,
    KENDALL,
    POINTS,
    THIS,
    UNTESTED,
    YES,
    Conclusion,
    Correlation,
    Row,
    correlation_cells,
    steps,
)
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

METER, _RATING = Column("Fluency (1 to 10)", ".1f", meter=10), Column("Listeners' rating (1 to 10)", ".1f")
RATED, WITH = Column("Dictations rated", ","), Column("With")
HARD_BELOW = 7  # On the meter: a third of its marks lost.


@dataclass(frozen=True)
class SpeechCounts:
    """The counts that the fluency meter reads, of one dictation or of many."""

    seconds: float = 0.0
    silent_seconds: float = 0.0
    words: int = 0  # Without the fillers.
    fillers: int = 0
    false_starts: int = 0

    @classmethod
    def of(cls, truth: str, emissions: Emissions) -> "SpeechCounts":
        words = literal_words(truth)
        fillers = sum(word in FILLERS for word in words)
        return cls(*_timing(emissions), len(words) - fillers, fillers, count_false_starts(truth))

    def __add__(self, other: "SpeechCounts") -> "SpeechCounts":
        return SpeechCounts(*(own + more for own, more in zip(astuple(self), astuple(other), strict=True)))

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

    speech: SpeechCounts
    accuracy: float
    rating: float | None

    @property
    def meter(self) -> float:
        return self.speech.meter(self.accuracy)


def inputs(lab: Lab) -> dict[str, dict[int, list[int]]]:
    return lab.workspace.ratings.by_doctor()


def run(lab: Lab) -> Result:
    lab.begin("Measuring fluency", 2)
    trigram, higher = lab.trials([(Recipe(order), lab.texts) for order in (3, 4)])
    longest = {order: lab.fits(lab.train(lab.texts, Recipe(order))) for order in (5, 6)}
    gains = list(map(higher_order_gain, perplexities({3: trigram.fits, 4: higher.fits, **longest}).values()))

    ratings = inputs(lab)
    speech = {item.id: SpeechCounts.of(item.truth, lab.emissions[item.id]) for item in lab.items}

    def reading(items: Sequence[EvalItem], scores: Sequence[list[int]]) -> _Reading:
        pooled = sum((speech[item.id] for item in items), SpeechCounts())
        return _Reading(pooled, _accuracy(trigram, items), fmean(map(fmean, scores)) if scores else None)

    rated = {doctor: ratings.get(doctor, {}) for doctor in lab.doctors}
    doctors = [reading(items, list(rated[doctor].values())) for doctor, items in lab.doctors.items()]
    rated_items = [item for item in lab.items if item.id in rated[item.doctor]]
    dictations = [reading([item], [rated[item.doctor][item.id]]) for item in rated_items]
    meters = [each.meter for each in doctors]
    accuracy_gains = [_accuracy(higher, items) - _accuracy(trigram, items) for items in lab.doctors.values()]
    links = {
        ("the fit gained from longer phrases", "fluency"): Correlation.of(meters, gains),
        ("the accuracy gained by 4 words over 3", "fluency"): Correlation.of(meters, accuracy_gains),
        **_with_ratings("doctor", doctors),
        **_with_ratings("dictation", dictations),
    }

    names = list(lab.doctors)
    rates = Column("Words a minute", ".0f"), Column("Time in pauses", ".0%")
    in_100 = (Column(f"{name} in 100 words", ".1f") for name in ("Filled pauses", "False starts"))
    columns = [DOCTOR, METER, *rates, *in_100, Column("Accuracy", ".1%"), _RATING, RATED]
    rows = [
        (name, each.meter, *each.speech.rates, each.accuracy, each.rating, len(rated[name]))
        for name, each in zip(names, doctors, strict=True)
    ]
    plots = [
        Plot("Fluency", DOCTOR, METER, [Series("Doctors", range(len(names)), meters, "bars")], names),
        Plot(
            "Fluency and longer phrases",
            METER,
            LONGER_GAIN,
            [Series("Doctors", meters, gains, "points", names)],
        ),
    ]
    if any(rated.values()):
        jobs = [f"Job {item.id}" for item in rated_items]
        series = [
            Series(name, [each.meter for each in group], [each.rating for each in group], "points", labels)
            for name, group, labels in (("Doctors", doctors, names), ("Dictations", dictations, jobs))
            if group
        ]
        plots.append(Plot("The meter and the listeners", METER, _RATING, series))
    by_doctor, correlations = Table("Fluency by doctor", columns, rows), link_table(links)
    return conclude(by_doctor, correlations).result(
        [
            by_doctor,
            Table(
                "Gain from longer phrases",
                [DOCTOR, METER, LONGER_GAIN, Column("Accuracy gained by 4 words over 3", "+.2%")],
                list(zip(names, meters, gains, accuracy_gains, strict=True)),
            ),
            correlations,
        ],
        plots,
        [
            "The meter runs from 1 to 10 and weighs pace, silence, filled pauses, false starts and a "
            "3-word model's accuracy alike. Filled pauses and false starts are counted in the truth files.",
            BARE,
        ],
    )


def _accuracy(trial: ModelTrial, items: Sequence[EvalItem]) -> float:
    return trial.scores.total(items).accuracy or 0.0


def _with_ratings(unit: str, readings: Sequence[_Reading]) -> dict[tuple[str, str], Correlation]:
    rating, ratings = f"a {unit}'s rating", [each.rating for each in readings]
    return {
        (rating, "fluency"): Correlation.of(ratings, [each.meter for each in readings]),
        (rating, "accuracy"): Correlation.of(ratings, [each.accuracy for each in readings]),
    }


def link_table(links: dict[tuple[str, str], Correlation]) -> Table:
    cells = correlation_cells(list(links.values()))
    rows = [(*pair, *own) for pair, own in zip(links, cells, strict=True)]
    return Table("Correlations", [THIS, WITH, *CORRELATION], rows)


def conclude(by_doctor: Table, correlations: Table) -> Conclusion:
    doctors = sorted(by_doctor.records(), key=lambda row: row[METER])
    low, high = (f"{METER.show(row[METER])} for {row[DOCTOR]}" for row in (doctors[0], doctors[-1]))
    lines = [f"Fluency out of 10 {f'is {low}' if low == high else f'runs from {low} to {high}'}."]
    links = correlations.records()
    tested = [_link_sentence(row) for row in links if row[BEYOND_CHANCE] != UNTESTED]
    untested = any(0 < row[POINTS] < FEWEST_POINTS for row in links)
    lines += [" ".join(tested)] * bool(tested)
    lines += [f"A link over fewer than {FEWEST_POINTS} doctors or dictations is not tested."] * untested
    if not any(row[RATED] for row in doctors):
        lines.append("No listener has rated these doctors yet; “Rate this dictation” in the editor does it.")
    hard = round(doctors[0][METER], 1) < HARD_BELOW
    learn = (
        f"on the Supervisor screen, tick {doctors[0][DOCTOR]} and press Learn. "
        "Earmark uses what it learns only if drafts gain by it."
    )
    return Conclusion(lines, steps([learn] * hard, f"No doctor's fluency is under {HARD_BELOW}."))


def _link_sentence(row: Row) -> str:
    subject = row[THIS][0].upper() + row[THIS][1:]
    if row[BEYOND_CHANCE] != YES:
        return f"{subject} shows no clear link with {row[WITH]}."
    way = "rises" if row[KENDALL] > 0 else "falls"
    return f"{subject} {way} as {row[WITH]} rises (Kendall correlation {KENDALL.show(row[KENDALL])})."
