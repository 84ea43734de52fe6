"""What the window does about its workspace as it starts, and while it stays open."""

from datetime import date

import pytest
from sqlalchemy import update

from engine.errors import EarmarkError
from engine.preferences import Preferences
from engine.workspace.backups import move
from engine.workspace.schema import emissions
from engine.workspace.store import Workspace
from gui import application, services


def test_emissions_expire_in_a_window_that_is_left_open(context, qtbot, monkeypatch):
    workspace = context.workspace
    workspace.emissions.put("stray", "m", "", b"words")
    with workspace.database.writing() as connection:
        connection.execute(update(emissions).values(cached_on=date(2020, 1, 1)))
    monkeypatch.setattr(services, "PURGE_MILLISECONDS", 50)
    services._follow_deletions(context)
    qtbot.waitUntil(lambda: workspace.emissions.get("stray", "m", "") is None)


def test_the_window_starts_in_no_workspace_that_is_missing_or_moved(qapp, tmp_path):
    with pytest.raises(EarmarkError, match="no workspace"):
        application._open(old := str(tmp_path / "old"), Preferences())
    with Workspace(old) as workspace:
        workspace.doctors.add("Dr. Lee")
    move(old, str(tmp_path / "new"))
    with pytest.raises(EarmarkError, match="was moved"):
        application._open(old, Preferences())
