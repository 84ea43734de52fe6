"""Tables of differences and correlations, and sentences that are read from those tables alone."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scipy import stats

from engine.evaluation.results import Column, Plot, Result, Table, Value
from engine.evaluation.statistics import LEVEL, Difference, paired
from engine.evaluation.studies.columns import BEYOND_CHANCE, CORRECTED_P, P, meanings
from engine.scoring.counts import Counts

FEWEST_POINTS = 5
YES, NO, UNTESTED = "yes", "no", "not tested"
FIND_BEST = "press “Find the best model for each doctor” on the Supervisor screen"

QUESTION, THIS, AGAINST = Column("Question"), Column("This"), Column("Against")
GAIN = Column("Accuracy gained", "+.2%")
POINTS = Column("Points", ",")
COEFFICIENTS = PEARSON, SPEARMAN, KENDALL = tuple(
    Column(f"{name} correlation", "+.2f") for name in ("Pearson", "Spearman", "Kendall")
)
_TEST = BEYOND_CHANCE, CORRECTED_P, P
CORRELATION = POINTS, BEYOND_CHANCE, *COEFFICIENTS, CORRECTED_P, P
_MOST_NAMED = 4

Row = Mapping[Column, Any]


@dataclass(frozen=True)
class Conclusion:
    """What a study's tables show, a line for each question, and what to do about it."""

    lines: Sequence[str]
    next_step: str

    def result(self, tables: Sequence[Table], plots: Sequence[Plot], notes: Sequence[str]) -> Result:
        finding = "\n".join([*self.lines, f"Next step: {self.next_step}"])
        return Result("", finding, tables, plots, [*notes, *meanings(tables)])


def listed(names: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def steps(wanted: Sequence[str], otherwise: str) -> str:
    """`otherwise` says what to keep, where nothing is to change."""
    return " Also, ".join(wanted) if wanted else f"nothing to change. {otherwise}"


def train_and_compare(setting: str) -> str:
    """A study's models are bare, so only a comparison can tell whether the real one gains."""
    return (
        f"on the Models screen, press Train and {setting}. Then press Compare on the Supervisor screen, "
        "which tells whether drafts gain by it."
    )


def _tests(ps: Sequence[float | None]) -> list[tuple[str, float | None, float | None]]:
    """The cells of one question's tests, with Bonferroni's correction."""
    count = sum(p is not None for p in ps)
    return [
        (UNTESTED, None, p) if p is None else (YES if p * count < LEVEL else NO, min(1.0, p * count), p)
        for p in ps
    ]


@dataclass(frozen=True)
class Contrast:
    """Two ways of drafting the same dictations, named so as to follow "accuracy with"."""

    question: str
    this: str
    against: str
    difference: Difference

    @classmethod
    def each(
        cls, question: str, these: Mapping[str, Sequence[Counts]], against: str, counts: Sequence[Counts]
    ) -> list["Contrast"]:
        return [cls(question, name, against, paired(own, counts)) for name, own in these.items()]


def contrast_table(contrasts: Sequence[Contrast]) -> Table:
    rows = []
    for question in dict.fromkeys(each.question for each in contrasts):
        asked = [each for each in contrasts if each.question == question]
        rows += [
            (question, each.this, each.against, found.gain, *test, found.low, found.high)
            for each, test in zip(asked, _tests([each.difference.p for each in asked]), strict=True)
            for found in [each.difference]
        ]
    interval = (Column(f"95% interval, {end} end", GAIN.format) for end in ("low", "high"))
    return Table("Paired tests", [QUESTION, THIS, AGAINST, GAIN, *_TEST, *interval], rows)


def clear_rows(tests: Table, question: str) -> list[Row]:
    """Those beyond chance, the greatest gain first."""
    rows = (row for row in tests.records() if row[QUESTION] == question and row[BEYOND_CHANCE] == YES)
    return sorted(rows, key=lambda row: -row[GAIN])


def winners(tests: Table, question: str) -> list[str]:
    return [row[THIS] for row in clear_rows(tests, question) if row[GAIN] > 0]


def losers(tests: Table, question: str) -> list[str]:
    return [row[THIS] for row in clear_rows(tests, question) if row[GAIN] < 0]


def contrast_lines(tests: Table) -> list[str]:
    """A line for each question."""
    rows = tests.records()
    return [
        f"{question}: {'; '.join(_clauses([row for row in rows if row[QUESTION] == question]))}."
        for question in dict.fromkeys(row[QUESTION] for row in rows)
    ]


def _clauses(rows: Sequence[Row]) -> Iterable[str]:
    for against in dict.fromkeys(row[AGAINST] for row in rows):
        own = [row for row in rows if row[AGAINST] == against]
        clear = sorted((row for row in own if row[BEYOND_CHANCE] == YES), key=lambda row: -row[GAIN])
        for row in clear if len(clear) <= 2 else (clear[0], clear[-1]):
            way = "higher" if row[GAIN] > 0 else "lower"
            yield f"accuracy is {100 * abs(row[GAIN]):.2f} points {way} with {row[THIS]} than with {against}"
        if len(clear) > 2:
            yield f"{len(clear)} of the {len(own)} choices tried differ clearly from {against}"
        elif names := [row[THIS] for row in own if row[BEYOND_CHANCE] == NO]:
            many = f"{len(names) if len(names) < len(own) else 'any'} of the {len(own)} choices tried"
            these = listed(names, "or") if len(names) <= _MOST_NAMED else many
            yield f"these dictations cannot tell accuracy with {these} from that with {against}"
        if names := [row[THIS] for row in own if row[BEYOND_CHANCE] == UNTESTED]:
            yield f"the dictations are too few to test {listed(names, 'or')} against {against}"


@dataclass
class StudyPart:
    """What was measured for one question, in a study that asks several. `lack` says why nothing was."""

    tables: list[Table] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)
    lack: str = ""


def tests_of(parts: Sequence[StudyPart]) -> Table:
    return contrast_table([contrast for part in parts for contrast in part.contrasts])


def assembled(parts: Sequence[StudyPart], tests: Table, next_step: str, notes: Sequence[str]) -> Result:
    lines = [*contrast_lines(tests), *(part.lack for part in parts if part.lack)]
    tables = [*(table for part in parts for table in part.tables), tests]
    return Conclusion(lines, next_step).result(tables, [plot for part in parts for plot in part.plots], notes)


@dataclass(frozen=True)
class Correlation:
    """Three coefficients of correlation. `p` is that of Kendall's tau, which is exact for a few points."""

    points: int
    pearson: float | None = None
    spearman: float | None = None
    kendall: float | None = None
    p: float | None = None

    @classmethod
    def of(cls, xs: Sequence[float | None], ys: Sequence[float | None]) -> "Correlation":
        pairs = [(x, y) for x, y in zip(xs, ys, strict=True) if _known(x) and _known(y)]
        columns = list(zip(*pairs, strict=True))
        if len(pairs) < FEWEST_POINTS or any(max(column) - min(column) < 1e-9 for column in columns):
            return cls(len(pairs))
        pearson, spearman, kendall = stats.pearsonr, stats.spearmanr, stats.kendalltau(*columns)
        found = pearson(*columns).statistic, spearman(*columns).statistic, kendall.statistic, kendall.pvalue
        return cls(len(pairs), *map(float, found))


def _known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def correlation_cells(asked: Sequence[Correlation]) -> list[tuple[Value, ...]]:
    """For one question's rows. Coefficients that disagree in sign show nothing, whatever p is."""
    rows: list[tuple[Value, ...]] = []
    for each, (verdict, corrected, p) in zip(asked, _tests([each.p for each in asked]), strict=True):
        coefficients = each.pearson, each.spearman, each.kendall
        split = len({value > 0 for value in coefficients if value is not None}) > 1
        rows.append((each.points, NO if split else verdict, *coefficients, corrected, p))
    return rows
