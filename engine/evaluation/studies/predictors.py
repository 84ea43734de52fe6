"""Whether a measure that needs no audio predicts the error rate, with and without cutoffs."""

import math
from collections.abc import Callable, Mapping, Sequence

from scipy import stats

from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.statistics import LEVEL
from engine.evaluation.studies.columns import (
    BEYOND_CHANCE,
    KNOWN_PERPLEXITY,
    OOV,
    PAIRS,
    PERPLEXITY,
    TRIPLES,
    WER,
    axis,
)
from engine.evaluation.studies.lab import BARE, Lab
from engine.evaluation.studies.training_text import SHARES, size_trials
from engine.evaluation.studies.verdicts import (
    COEFFICIENTS,
    CORRELATION,
    FEWEST_POINTS,
    FIND_BEST,
    KENDALL,
    POINTS,
    UNTESTED,
    YES,
    Conclusion,
    Correlation,
    Row,
    correlation_cells,
    listed,
    steps,
)
from engine.evaluation.studies.vocabulary import CUTOFFS, cutoff_trials
from engine.lm.measures import Measures

MEASURES: dict[Column, Callable[[Measures], float | None]] = {
    PERPLEXITY: lambda fit: fit.perplexity,
    KNOWN_PERPLEXITY: lambda fit: fit.perplexity_without_oov,
    OOV: lambda fit: fit.oov_rate,
    PAIRS: lambda fit: fit.hit_rates[1],
    TRIPLES: lambda fit: fit.hit_rates[2],
}
UNCUT, CUT, ALL, DOCTORS = "Models by amount of text", "Models with cutoffs", "All models", "Doctors"
_AMONG, _MEASURE, _NAME = Column("Among"), Column("Measure"), Column("Model or doctor")
_LEAD = Column("p of its lead over the other measures", ".3f")
_ON_THE_MODELS_SCREEN = {PERPLEXITY.name: "Perplexity", OOV.name: "Unknown words"}


def run(lab: Lab) -> Result:
    lab.begin("Trying sizes and cutoffs", len(SHARES) + len(CUTOFFS))
    found = [(UNCUT, f"{trial.training_words:,} words", trial.fit, trial.wer) for trial in size_trials(lab)]
    found += [(CUT, name.capitalize(), trial.fit, trial.wer) for name, trial in cutoff_trials(lab).items()]
    whole = lab.trial()
    found += [
        (DOCTORS, name, whole.fits[name], whole.scores.total(items).wer)
        for name, items in lab.doctors.items()
    ]
    points = Table(
        "The points",
        [_AMONG, _NAME, *MEASURES, WER],
        [(group, name, *(read(fit) for read in MEASURES.values()), wer) for group, name, fit, wer in found],
    )
    groups = _groups(points)
    # Cutoffs drop no words, so their points would all stand at one unknown word rate.
    shown = {PERPLEXITY: (UNCUT, CUT), OOV: (UNCUT,), PAIRS: (UNCUT, CUT), TRIPLES: (UNCUT, CUT)}
    plots = [
        Plot(x.name, axis(x), axis(WER), [_series(group, groups[group], x) for group in own])
        for x, own in shown.items()
    ]
    plots.append(Plot(DOCTORS, axis(PERPLEXITY), axis(WER), [_series(DOCTORS, groups[DOCTORS], PERPLEXITY)]))
    correlations = correlation_table(points)
    return conclude(correlations).result(
        [correlations, points],
        plots,
        [
            "The 3-word models are trained on samples of the reports, or on all of them with cutoffs, which "
            "keep only the pairs and triples of words that were seen often enough. For the doctors, the one "
            "full model is measured on each. Models that share text are not independent, so p is rough.",
            "A correlation runs from -1 to +1, and p is that of Kendall's. A measure is called the best only "
            "if all were tested, it leads in all three correlations, and its lead is beyond chance.",
            "A model of less text knows only the easier words, so its perplexity of known words may be lower "
            "although its drafts are worse.",
            BARE,
        ],
    )


def correlation_table(points: Table) -> Table:
    rows = []
    for group, own in _groups(points).items():
        values = {column: [row[column] for row in own] for column in (*MEASURES, WER)}
        found = {measure: Correlation.of(values[measure], values[WER]) for measure in MEASURES}
        rows += [
            (group, measure.name, *cells, _lead(measure, found, values))
            for measure, cells in zip(found, correlation_cells(list(found.values())), strict=True)
        ]
    return Table("Correlation with the word error rate", [_AMONG, _MEASURE, *CORRELATION, _LEAD], rows)


def conclude(correlations: Table) -> Conclusion:
    groups: dict[str, list[Row]] = {}
    for record in correlations.records():
        groups.setdefault(record[_AMONG], []).append(record)
    guides = [
        f"“{_ON_THE_MODELS_SCREEN[row[_MEASURE]]}”"
        for row in _clear(groups[ALL])
        if row[_MEASURE] in _ON_THE_MODELS_SCREEN and row[KENDALL] > 0
    ]
    shortlist = (
        "to shortlist models without audio, press “Measure fit” on the Models screen and prefer a low figure "
        f"under {' and '.join(guides)}. To choose among them, {FIND_BEST}."
    )
    return Conclusion(
        [f"{group}: {_verdict(rows)}." for group, rows in groups.items()],
        steps([shortlist] * bool(guides), f"To choose a model by its drafts, {FIND_BEST}."),
    )


def _verdict(rows: Sequence[Row]) -> str:
    if all(row[BEYOND_CHANCE] == UNTESTED for row in rows):
        few = max(row[POINTS] for row in rows) < FEWEST_POINTS
        return f"they {'are too few' if few else 'differ too little'} to test any measure"
    if not (clear := _clear(rows)):
        return "no measure's link with the word error rate is beyond chance, allowing for the number of tests"
    ways = (
        f"{way} with {listed(names)}"
        for way, rising in (("rises", True), ("falls", False))
        if (names := [f"the {row[_MEASURE].lower()}" for row in clear if (row[KENDALL] > 0) is rising])
    )
    best = [row for row in clear if row[_LEAD] is not None and row[_LEAD] < LEVEL]
    lead = f"the {best[0][_MEASURE].lower()} predicts it best" if best else "no measure is clearly the best"
    return f"the word error rate {', and '.join(ways)}; {lead}"


def _clear(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row[BEYOND_CHANCE] == YES]


def _lead(
    measure: Column, found: Mapping[Column, Correlation], values: Mapping[Column, Sequence[float | None]]
) -> float | None:
    """The p against its closest rival. None unless all were tested and it leads in every coefficient."""
    if any(each.p is None or each.points < len(values[WER]) for each in found.values()):
        return None
    own, ps = found[measure], []
    for other, rival in found.items():
        if other == measure:
            continue
        pairs = zip(_strengths(own), _strengths(rival), strict=True)
        if any(ours <= theirs for ours, theirs in pairs):
            return None
        first, second = own.pearson or 0.0, rival.pearson or 0.0
        between = (Correlation.of(values[measure], values[other]).pearson or 0.0) * math.copysign(
            1, first * second
        )
        ps.append(williams_p(abs(first), abs(second), between, own.points))
    return max(ps)


def _strengths(found: Correlation) -> list[float]:
    """As the table shows them."""
    shown = zip(COEFFICIENTS, (found.pearson, found.spearman, found.kendall), strict=True)
    return [abs(float(column.show(value))) for column, value in shown]


def williams_p(first: float, second: float, between: float, points: int) -> float:
    """Williams's two-sided test that two measures, correlated by `between`, follow a third equally."""
    determinant = max(0.0, 1 - first**2 - second**2 - between**2 + 2 * first * second * between)
    spread = 2 * determinant * (points - 1) / (points - 3) + ((first + second) / 2) ** 2 * (1 - between) ** 3
    t = (first - second) * math.sqrt(max(0.0, (points - 1) * (1 + between)) / max(spread, 1e-12))
    return float(2 * stats.t.sf(abs(t), points - 3))


def _groups(points: Table) -> dict[str, list[Row]]:
    members = {UNCUT: [UNCUT], CUT: [CUT], ALL: [UNCUT, CUT], DOCTORS: [DOCTORS]}
    return {group: [row for row in points.records() if row[_AMONG] in own] for group, own in members.items()}


def _series(group: str, rows: Sequence[Row], x: Column) -> Series:
    xs, ys, names = ([row[column] for row in rows] for column in (x, WER, _NAME))
    return Series(group, xs, ys, "points", names)
