"""The order in which an office types and writes a date's figures."""

from engine.office.style import house_style_text
from engine.report.house_style import house_style
from engine.workspace.store import Workspace


def puts_day_first(workspace: Workspace) -> bool:
    return house_style(house_style_text(workspace)).day_first
