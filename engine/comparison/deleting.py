"""Deleting dictations, and saying what is left of them."""

from collections.abc import Sequence

from engine.workspace.store import Workspace


def delete_dictations(workspace: Workspace, ids: Sequence[int]) -> str:
    for dictation_id in ids:
        workspace.dictations.delete(dictation_id)
    return "Deleted."
