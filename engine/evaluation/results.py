"""What a comparison or a study found, as plain data that the screen and every export show alike."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal

from engine.files import JsonFormat

_FORMAT = JsonFormat(
    1, "This result was kept by a newer Earmark. Upgrade Earmark, or run it again.", "format"
)

Value = str | int | float | None


@dataclass(frozen=True)
class Column:
    """A column of a table, or an axis of a plot.

    `format` is Python's, such as ".1%" or ",". A `meter` is drawn as a bar that is full at that value.
    """

    name: str
    format: str = ""
    meter: float | None = None

    def show(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        return "–" if value is None or not math.isfinite(value) else format(value, self.format)


@dataclass(frozen=True)
class Table:
    """Rows of values under named columns.

    With `adds_word`, each row names a doctor and a word for that doctor's list, in those two columns.
    """

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Value]]
    adds_word: Sequence[int] | None = None

    def shown(self) -> list[list[str]]:
        return [[c.show(value) for c, value in zip(self.columns, row, strict=True)] for row in self.rows]

    def records(self) -> list[dict[Column, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


@dataclass(frozen=True)
class Series:
    """One line, set of points or set of bars in a plot.

    `labels` name the points. `low` and `high` are the ends of their intervals.
    """

    name: str
    x: Sequence[float]
    y: Sequence[float | None]
    kind: Literal["line", "points", "bars"] = "line"
    labels: Sequence[str] = ()
    low: Sequence[float | None] = ()
    high: Sequence[float | None] = ()


@dataclass(frozen=True)
class Plot:
    """The description of a plot, which `plots.draw` draws.

    With `categories`, x counts from 0 and they name its values.
    """

    title: str
    x: Column
    y: Column
    series: Sequence[Series]
    categories: Sequence[str] = ()
    log_x: bool = False
    x_marks: Sequence[float] = ()  # Dashed upright lines, such as a rule's thresholds.


@dataclass(frozen=True)
class Result:
    """The outcome of a comparison, a study or learning.

    `finding` says what was found, or that the data are too few to tell. It may have several lines.
    """

    title: str
    finding: str
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
    notes: Sequence[str] = ()
    made: str = field(default_factory=lambda: f"{datetime.now():%Y-%m-%d %H:%M}")

    def as_dict(self) -> dict[str, Any]:
        return _plain(asdict(self))

    def to_bytes(self) -> bytes:
        return _FORMAT.dumps(self.as_dict())

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Result":
        return cls.from_dict(_FORMAT.loads(stored))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Result":
        """The reverse of `as_dict`. It uses `data` up."""
        for table in data["tables"]:
            table["columns"] = [Column(**column) for column in table["columns"]]
        for plot in data["plots"]:
            plot.update(x=Column(**plot["x"]), y=Column(**plot["y"]))
            plot["series"] = [Series(**series) for series in plot["series"]]
        data["tables"] = [Table(**table) for table in data["tables"]]
        data["plots"] = [Plot(**plot) for plot in data["plots"]]
        return cls(**data)


def _plain(value: Any) -> Any:
    """JSON has no NaN, and takes none of numpy's numbers."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
