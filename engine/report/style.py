"""Everything that decides how a report is written."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from engine.report.doctor_style import DoctorStyle
from engine.report.house_style import HouseStyle, house_style
from engine.report.knowledge import Knowledge
from engine.report.quantities import Quantities
from engine.report.spellings import Spellings
from engine.report.training import starter_knowledge


@dataclass(frozen=True)
class Style:
    """The house style and the learned knowledge that one report is written with.

    `terms` are entries of the office's word lists, whose case and hyphens are kept.
    """

    rules: HouseStyle
    knowledge: Knowledge
    terms: tuple[str, ...] = ()
    patient: str = field(default="", repr=False)  # Of the job that is being written.
    doctor: DoctorStyle = field(default_factory=DoctorStyle)

    @cached_property
    def vocabulary(self) -> Spellings:
        return Spellings(self.rules, self.knowledge.conventions, self.terms)

    @cached_property
    def quantities(self) -> Quantities:
        return self.rules.quantities.ranked_by(self.knowledge.figures)

    @property
    def padded_dates(self) -> bool:
        return {"padded": True, "plain": False}.get(self.rules.dates, self.knowledge.conventions.padded_dates)

    @property
    def hyphen_ranges(self) -> bool:
        return {"hyphen": True, "to": False}.get(self.rules.ranges, self.knowledge.conventions.hyphen_ranges)

    @property
    def heading_break(self) -> str:
        chosen = {"always": True, "never": False}.get(self.rules.blank_line_before_heading)
        return "\n\n" if (self.knowledge.conventions.blank_lines if chosen is None else chosen) else "\n"


def load_style(knowledge: Knowledge | None = None, overrides: str = "", terms: Iterable[str] = ()) -> Style:
    """`overrides` is the text of the office's house style file."""
    return Style(house_style(overrides), knowledge or starter_knowledge(), tuple(terms))
