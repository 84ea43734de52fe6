"""The other speech models that a workspace offers beside the built-in one."""

import json
from dataclasses import astuple

from engine.acoustic.sources import SpeechModelSource, find_source
from engine.errors import EarmarkError
from engine.progress import SILENT, Progress
from engine.workspace.store import Workspace

WITH = " + "  # Between a speech model and a language model, in the name of a choice.
_KEY = "models.speech"


def added_sources(workspace: Workspace) -> dict[str, SpeechModelSource]:
    stored = json.loads(workspace.settings.get(_KEY) or b"[]")
    return {fields[0]: SpeechModelSource(*fields) for fields in sorted(stored, key=lambda fields: fields[0])}


def named_source(workspace: Workspace, text: str, progress: Progress = SILENT) -> SpeechModelSource:
    """The workspace's of that name, else a folder's, else the hub's."""
    return added_sources(workspace).get(text) or find_source(text, progress)


def add_source(location: str | None, text: str, *, progress: Progress = SILENT) -> SpeechModelSource:
    """A job. The model is run once, so that one which cannot be is never on offer."""
    from engine.acoustic.foreign import foreign_model

    with Workspace(location) as workspace:
        if not workspace.is_supervisor:
            raise EarmarkError("Only a supervisor can add a speech model.")
        source = find_source(text.strip(), progress)
        progress.update("Trying the speech model")
        foreign_model(source)
        _store(workspace, added_sources(workspace) | {source.name: source})
    return source


def remove_source(workspace: Workspace, name: str) -> None:
    """Its files stay, since they are the user's or the hub cache's."""
    sources = added_sources(workspace)
    if not sources.pop(name, None):
        raise EarmarkError(f"There is no speech model named {name} in this workspace.")
    workspace.models.unchoose(lambda choice: is_heard_by(choice, name))
    _store(workspace, sources)


def is_heard_by(choice: str, name: str) -> bool:
    return choice == name or choice.startswith(name + WITH)


def _store(workspace: Workspace, sources: dict[str, SpeechModelSource]) -> None:
    workspace.settings.put(_KEY, json.dumps([astuple(source) for source in sources.values()]).encode())
