"""Orders 2 to 6 for each doctor, and Hruska et al.'s rule for who gains from a higher one."""

from collections.abc import Iterable, Mapping

from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.lab import DRAFTED, Lab, ModelTrial
from engine.evaluation.studies.verdicts import (
    ACCURACY,
    DOCTOR,
    KNOWN_PERPLEXITY,
    MEGABYTES,
    SEARCH_SECONDS,
    Contrast,
    contrast_table,
)
from engine.lm.measures import Measures
from engine.lm.recipe import Recipe, Smoothing
from engine.text.wording import counted
from engine.workspace.evaluations import EvalItem

ORDERS = range(2, 7)
GAINS_BELOW, GAINS_NOTHING_FROM = 75, 90
# In the paper's table, those who gain lose 10% of their perplexity or more, and the others 2.3% at most.
REAL_GAIN = 0.05
_FEWEST_DOCTORS = 3

Perplexities = Mapping[int, float]  # By order.


def run(lab: Lab) -> Result:
    lab.begin("Trying orders 2 to 6", len(ORDERS))
    katz = {order: lab.fits(lab.train(lab.texts, Recipe(order, Smoothing.KATZ))) for order in ORDERS}
    trials = {order: lab.trial(Recipe(order)) for order in ORDERS}
    by_smoothing = {
        "Kneser-Ney": perplexities({order: trial.fits for order, trial in trials.items()}),
        "Katz": perplexities(katz),
    }
    steps = [_step(trials, order, order - 1) for order in ORDERS[1:]]
    beyond = [step for step in steps[2:] if step.wins]
    finding = [
        *map(str, steps[:2] + beyond),
        *["Orders 5 and 6 show no clear gain."] * (not beyond),
        f"The 4-gram is {trials[4].megabytes / trials[3].megabytes:.1f} times the trigram's size.",
        *(rule_sentence(name, found.values()) for name, found in reversed(by_smoothing.items())),
    ]
    accuracies = {
        doctor: [trial.scores.total(items).accuracy for trial in trials.values()]
        for doctor, items in lab.doctors.items()
    }
    own = {doctor: list(found.values()) for doctor, found in by_smoothing["Kneser-Ney"].items()}
    by_order = Column("Order", ".0f")
    return Result(
        "",
        " ".join(finding),
        [
            _cost_table(trials),
            Table(
                "Accuracy by doctor",
                [DOCTOR, *_order_columns(".2%"), Column("p, 4-gram against 3-gram", ".3f")],
                [
                    (doctor, *accuracies[doctor], _step(trials, 4, 3, items).difference.p)
                    for doctor, items in lab.doctors.items()
                ],
            ),
            *(_rule_table(name, found) for name, found in by_smoothing.items()),
            contrast_table(steps),
        ],
        [
            Plot(title, by_order, y, [Series(doctor, ORDERS, line) for doctor, line in lines.items()])
            for title, y, lines in (("Perplexity", KNOWN_PERPLEXITY, own), ("Accuracy", ACCURACY, accuracies))
        ]
        + [_rule_plot(by_smoothing)],
        [
            f"The rule: a trigram perplexity under {GAINS_BELOW} gains from a higher order, and one of "
            f"{GAINS_NOTHING_FROM} or more does not. A gain is a perplexity at least {REAL_GAIN:.0%} "
            "lower at order 4, 5 or 6. Drafts use Kneser-Ney; Katz back-off is the older method.",
            DRAFTED,
        ],
    )


def perplexities(fits: Mapping[int, Mapping[str, Measures]]) -> dict[str, Perplexities]:
    """By doctor."""
    return {
        doctor: {order: found[doctor].perplexity_without_oov for order, found in fits.items()}
        for doctor in fits[3]
    }


def higher_order_gain(found: Perplexities) -> float:
    return 1 - min(value for order, value in found.items() if order > 3) / found[3]


def rule_holds(found: Perplexities) -> bool | None:
    """None between the two thresholds, where the rule says nothing."""
    if GAINS_BELOW <= found[3] < GAINS_NOTHING_FROM:
        return None
    return (found[3] < GAINS_BELOW) == (higher_order_gain(found) >= REAL_GAIN)


def rule_sentence(smoothing: str, doctors: Iterable[Perplexities]) -> str:
    outcomes = [(found[3] < GAINS_BELOW, rule_holds(found)) for found in doctors]
    low, high = (
        [holds for below, holds in outcomes if below is side and holds is not None] for side in (True, False)
    )
    if len(low + high) < _FEWEST_DOCTORS:
        return f"With {smoothing}, the paper's rule speaks of too few doctors to tell whether it holds."
    sides = [
        f"{gaining} of {counted(len(side), 'doctor')} {where}" if side else f"nobody is {where}"
        for side, gaining, where in (
            (low, sum(low), f"under {GAINS_BELOW}"),
            (high, len(high) - sum(high), f"at {GAINS_NOTHING_FROM} or more"),
        )
    ]
    verdict = "holds" if all(low + high) else f"holds for {sum(low + high)} of {len(low + high)}"
    gains = " and ".join(sides) if low and high else "; ".join(sides if low else sides[::-1])
    return f"With {smoothing}, the paper's rule {verdict} (perplexity falls at a higher order for {gains})."


def _step(
    trials: Mapping[int, ModelTrial], higher: int, lower: int, items: list[EvalItem] | None = None
) -> Contrast:
    first, second = (trials[order].scores.of(items) for order in (higher, lower))
    return Contrast(f"the {higher}-gram", first, f"the {lower}-gram", second)


def _order_columns(number_format: str) -> list[Column]:
    return [Column(f"{order}-gram", number_format) for order in ORDERS]


def _cost_table(trials: Mapping[int, ModelTrial]) -> Table:
    rows = [
        (
            order,
            trial.fit.perplexity_without_oov,
            trial.scores.total().accuracy,
            trial.megabytes,
            trial.training_seconds,
            trial.scores.seconds,
        )
        for order, trial in trials.items()
    ]
    costs = MEGABYTES, Column("Training (s)", ".1f"), SEARCH_SECONDS
    return Table("Gain against cost", [Column("Order"), KNOWN_PERPLEXITY, ACCURACY, *costs], rows)


def _rule_table(smoothing: str, doctors: Mapping[str, Perplexities]) -> Table:
    words = {None: "says nothing", True: "holds", False: "fails"}
    return Table(
        f"Perplexity of known words, {smoothing}",
        [DOCTOR, *_order_columns(".1f"), Column("Gain above order 3", "+.1%"), Column("The rule")],
        [
            (doctor, *found.values(), higher_order_gain(found), words[rule_holds(found)])
            for doctor, found in doctors.items()
        ],
    )


def _rule_plot(by_smoothing: Mapping[str, Mapping[str, Perplexities]]) -> Plot:
    series = [
        Series(
            name,
            [found[3] for found in doctors.values()],
            [higher_order_gain(found) for found in doctors.values()],
            "points",
            list(doctors),
        )
        for name, doctors in by_smoothing.items()
    ]
    axes = Column("Trigram perplexity", ".0f"), Column("Gain above order 3", ".0%")
    return Plot("The paper's rule", *axes, series, x_marks=(GAINS_BELOW, GAINS_NOTHING_FROM))
