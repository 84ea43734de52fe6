"""Differences and correlations, with words that claim no more than the data show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scipy import stats

from engine.evaluation.results import Column, Plot, Result, Series, Table, Value
from engine.evaluation.statistics import LEVEL, paired
from engine.scoring.counts import Counts

FEWEST_POINTS = 5

DOCTOR = Column("Doctor")
ACCURACY, WER, OOV = Column("Accuracy", ".2%"), Column("WER", ".2%"), Column("OOV rate", ".2%")
PERPLEXITY, KNOWN_PERPLEXITY = Column("Perplexity", ".1f"), Column("Perplexity of known words", ".1f")
MEGABYTES, TRAINING_WORDS = Column("Size (MB)", ".1f"), Column("Training words", ",")
SEARCH_SECONDS = Column("Search (s)", ".1f")
_P = Column("p", ".3f")


class Contrast:
    """Two ways of drafting the same dictations. Their names are singular, to fit into a sentence."""

    def __init__(self, first: str, counts: Sequence[Counts], second: str, others: Sequence[Counts]) -> None:
        self.first, self.second, self.difference = first, second, paired(counts, others)

    @property
    def clear(self) -> bool:
        return self.difference.significant

    @property
    def wins(self) -> bool:
        return self.clear and self.difference.gain > 0

    def __str__(self) -> str:
        points = 100 * self.difference.gain
        if not self.clear:
            return f"The data are too few to tell {self.first} from {self.second} ({points:+.2f} points)."
        subject, way = self.first[0].upper() + self.first[1:], "more" if points > 0 else "less"
        return f"{subject} is {abs(points):.2f} points {way} accurate than {self.second}."


def contrast_table(contrasts: Sequence[Contrast]) -> Table:
    gains = (Column(name, "+.2%") for name in ("Accuracy gained", "95% interval from", "to"))
    rows = [
        (each.first, each.second, found.gain, found.low, found.high, found.p)
        for each in contrasts
        for found in [each.difference]
    ]
    return Table("Paired tests", [Column("This"), Column("Against"), *gains, _P], rows)


def bar_plot(table: Table, rates: Sequence[Column]) -> Plot:
    """Some of a table's columns, with a group of bars for each row."""
    columns: dict[Column, Any] = dict(zip(table.columns, zip(*table.rows, strict=True), strict=True))
    series = [Series(rate.name, range(len(table.rows)), columns[rate], "bars") for rate in rates]
    y = rates[0] if len(rates) == 1 else Column("Rate", rates[0].format)
    return Plot(table.title, table.columns[0], y, series, columns[table.columns[0]])


@dataclass
class StudyPart:
    """The answer to one question, in a study that asks several."""

    sentences: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)


def assembled(parts: Sequence[StudyPart], notes: Sequence[str]) -> Result:
    return Result(
        "",
        " ".join(sentence for part in parts for sentence in part.sentences),
        [
            *(table for part in parts for table in part.tables),
            contrast_table([contrast for part in parts for contrast in part.contrasts]),
        ],
        [plot for part in parts for plot in part.plots],
        notes,
    )


CORRELATION = (Column("Points"), *(Column(name, "+.2f") for name in ("Pearson", "Spearman", "Kendall")), _P)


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
        pairs = [(x, y) for x, y in zip(xs, ys, strict=True) if x is not None and y is not None]
        columns = list(zip(*pairs, strict=True))
        if len(pairs) < FEWEST_POINTS or any(max(column) - min(column) < 1e-9 for column in columns):
            return cls(len(pairs))
        pearson, spearman, kendall = stats.pearsonr, stats.spearmanr, stats.kendalltau(*columns)
        found = pearson(*columns).statistic, spearman(*columns).statistic, kendall.statistic, kendall.pvalue
        return cls(len(pairs), *map(float, found))

    @property
    def clear(self) -> bool:
        return self.p is not None and self.p < LEVEL

    def cells(self) -> tuple[Value, ...]:
        return self.points, self.pearson, self.spearman, self.kendall, self.p

    def sentence(self, this: str, that: str) -> str:
        if self.spearman is None or not self.clear:
            figure = "" if self.spearman is None else f" (Spearman {self.spearman:+.2f})"
            return f"The data are too few to tell whether {this} goes with {that}{figure}."
        way = "rises" if self.spearman > 0 else "falls"
        return f"{this[0].upper()}{this[1:]} {way} as {that} rises (Spearman {self.spearman:+.2f})."
