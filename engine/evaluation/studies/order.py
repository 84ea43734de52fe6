"""Orders 2 to 6, and Hruska et al.'s rule for who gains from a higher one."""

import math
from collections.abc import Mapping

from engine.evaluation.results import Column, Plot, Result, Series, Table, Value
from engine.evaluation.statistics import LEVEL, paired
from engine.evaluation.studies.columns import (
    ACCURACY,
    DOCTOR,
    KNOWN_PERPLEXITY,
    MEGABYTES,
    SEARCH_SECONDS,
    axis,
)
from engine.evaluation.studies.lab import BARE, Lab, ModelTrial
from engine.evaluation.studies.verdicts import (
    Conclusion,
    Contrast,
    contrast_lines,
    contrast_table,
    steps,
    train_and_compare,
    winners,
)
from engine.lm.measures import Measures
from engine.lm.recipe import Recipe, Smoothing
from engine.text.wording import counted

MODELS = {order: f"the {order}-word model" for order in range(2, 7)}
GAINS_BELOW, GAINS_NOTHING_FROM = 75, 90
# In the paper's table, those who gain lose 10% of their perplexity or more, and the others 2.3% at most.
REAL_GAIN = 0.05
LONGER_GAIN = Column("Fall in perplexity with phrases of over 3 words", "+.1%")
QUESTION = "Longest phrase"
_ORDER = Column("Longest phrase (words)", ".0f")
_TRIGRAM = Column("3-word model", ".1f")

Perplexities = Mapping[int, float]  # By order.


def run(lab: Lab) -> Result:
    lab.begin("Trying orders 2 to 6", len(MODELS))
    katz = {order: lab.fits(lab.train(lab.texts, Recipe(order, Smoothing.KATZ))) for order in MODELS}
    trials = dict(zip(MODELS, lab.trials([(Recipe(order), lab.texts) for order in MODELS]), strict=True))
    by_smoothing = {
        "Kneser-Ney": perplexities({order: trial.fits for order, trial in trials.items()}),
        "Katz": perplexities(katz),
    }
    others = {MODELS[order]: trial.scores.of() for order, trial in trials.items() if order != Recipe.order}
    usual = trials[Recipe.order].scores
    tests = contrast_table(Contrast.each(QUESTION, others, MODELS[Recipe.order], usual.of()))
    rules = {name: rule_table(name, found) for name, found in by_smoothing.items()}
    accuracies = {
        doctor: [trial.scores.total(items).accuracy for trial in trials.values()]
        for doctor, items in lab.doctors.items()
    }
    by_doctor = Table(
        "Accuracy by doctor",
        [DOCTOR, *_order_columns(".2%"), Column("p, 4 words against 3", ".3f")],
        [
            (doctor, *accuracies[doctor], paired(trials[4].scores.of(items), trials[3].scores.of(items)).p)
            for doctor, items in lab.doctors.items()
        ],
    )
    own = {doctor: list(found.values()) for doctor, found in by_smoothing["Kneser-Ney"].items()}
    plots = [
        Plot(title, _ORDER, axis(y), [Series(doctor, list(MODELS), line) for doctor, line in lines.items()])
        for title, y, lines in (("Perplexity", KNOWN_PERPLEXITY, own), ("Accuracy", ACCURACY, accuracies))
    ]
    return conclude(tests, rules).result(
        [_cost_table(trials), by_doctor, *rules.values(), tests],
        [*plots, *(_rule_plot(name, table) for name, table in rules.items())],
        [
            f"The paper's rule: a doctor whose perplexity with the 3-word model is under {GAINS_BELOW} gains "
            f"from longer phrases, and one at {GAINS_NOTHING_FROM} or more does not. Here a gain is a "
            f"perplexity at least {REAL_GAIN:.0%} lower with 4, 5 or 6 words. Kneser-Ney and Katz are "
            "methods of training; drafts use Kneser-Ney.",
            BARE,
        ],
    )


def conclude(tests: Table, rules: Mapping[str, Table]) -> Conclusion:
    orders = {name: order for order, name in MODELS.items()}
    wanted = [
        train_and_compare(f"set “Longest phrase” to {orders[name]} words under Options")
        for name in winners(tests, QUESTION)[:1]
    ]
    return Conclusion(
        [*contrast_lines(tests), *(rule_sentence(name, table) for name, table in rules.items())],
        steps(wanted, f"Leave “Longest phrase” at {Recipe.order} words when you train a model."),
    )


def perplexities(fits: Mapping[int, Mapping[str, Measures]]) -> dict[str, Perplexities]:
    """By doctor."""
    return {
        doctor: {order: found[doctor].perplexity_without_oov for order, found in fits.items()}
        for doctor in fits[3]
    }


def higher_order_gain(found: Perplexities) -> float:
    return 1 - min(value for order, value in found.items() if order > 3) / found[3]


def rule_table(smoothing: str, doctors: Mapping[str, Perplexities]) -> Table:
    """Its figures are rounded as they are shown, so that 74.96 is not both 75.0 and under 75."""
    rows: list[tuple[Value, ...]] = []
    for doctor, found in doctors.items():
        shown = {order: round(found[order], 1) for order in MODELS}
        gain = round(higher_order_gain(found), 3)
        agrees = "agrees" if (shown[3] < GAINS_BELOW) == (gain >= REAL_GAIN) else "disagrees"
        silent = GAINS_BELOW <= shown[3] < GAINS_NOTHING_FROM
        rows.append((doctor, *shown.values(), gain, "not covered" if silent else agrees))
    columns = [DOCTOR, *_order_columns(_TRIGRAM.format), LONGER_GAIN, Column("With the paper's rule")]
    return Table(f"Perplexity of known words, {smoothing}", columns, rows)


def rule_sentence(smoothing: str, table: Table) -> str:
    """The rule holds only if both its halves were tried, on more doctors than would agree by chance."""
    rows = table.records()
    low = [row[LONGER_GAIN] >= REAL_GAIN for row in rows if row[_TRIGRAM] < GAINS_BELOW]
    high = [row[LONGER_GAIN] >= REAL_GAIN for row in rows if row[_TRIGRAM] >= GAINS_NOTHING_FROM]
    if not (low or high):
        verdict = "could not be tested"
    elif against := low.count(False) + high.count(True):
        verdict = f"fails for {against} of the {counted(len(low + high), 'doctor')} that it covers"
    elif not (low and high):
        verdict = "could be only half tested"
    elif 1 / math.comb(len(low + high), len(low)) < LEVEL:  # Fisher's exact test, of a perfect split.
        verdict = "holds"
    else:
        verdict = "has too few doctors to rule out chance"
    sides = (
        f"longer phrases fit better for {sum(side)} of {counted(len(side), 'doctor')} with {where}"
        if side
        else f"no doctor has {where}"
        for side, where in (
            (low, f"a perplexity under {GAINS_BELOW}"),
            (high, f"a perplexity of {GAINS_NOTHING_FROM} or more"),
        )
    )
    return f"With {smoothing} training, the paper's rule {verdict}: {'; '.join(sides)}."


def _order_columns(number_format: str) -> list[Column]:
    return [Column(f"{order}-word model", number_format) for order in MODELS]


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
    costs = MEGABYTES, Column("Training (seconds)", ".1f"), SEARCH_SECONDS
    return Table("Gain against cost", [_ORDER, KNOWN_PERPLEXITY, ACCURACY, *costs], rows)


def _rule_plot(smoothing: str, table: Table) -> Plot:
    xs, ys, names = ([row[column] for row in table.records()] for column in (_TRIGRAM, LONGER_GAIN, DOCTOR))
    marks = GAINS_BELOW, GAINS_NOTHING_FROM
    x = Column("Perplexity with the 3-word model (dashed: the rule's {} and {})".format(*marks), ".1f")
    series = [Series("Doctors", xs, ys, "points", names)]
    return Plot(f"The paper's rule, {smoothing}", x, LONGER_GAIN, series, x_marks=marks)
