"""Hruska et al.'s fluency meter, against listeners' ratings and the gain from a higher order."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from engine.comparison.cases import EvalItem
from engine.comparison.results import Column, Plot, Result, Series, Table
from engine.lm.recipe import Recipe
from engine.study.lab import DRAFTED, Lab, ModelTrial
from engine.study.order import higher_order_gain, perplexities
from engine.study.speech import Speech
from engine.study.verdicts import CORRELATION, DOCTOR, Correlation

_METER, _RATING = Column("Fluency", ".1f", meter=10), Column("Listeners' rating", ".1f")
_GAIN = Column("Perplexity gain above order 3", ".1%")


@dataclass(frozen=True)
class _Reading:
    """Of one doctor or one dictation."""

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
    trigram, higher = (lab.trial(Recipe(order), screening=False) for order in (3, 4))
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
    return trial.grades.total(items).accuracy or 0.0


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
