"""Puts a doctor's profile into effect."""

from typing import TYPE_CHECKING

from engine.workspace.store import Workspace

if TYPE_CHECKING:
    from engine.recognition.drafting import Setup


def with_profile(workspace: Workspace, setup: "Setup", doctor: str | None) -> "Setup":
    return setup
