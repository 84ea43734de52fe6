"""Keeps a model from being scored on its own training text."""

from collections.abc import Callable, Mapping, Sequence

from engine.evaluation.dataset import key_of
from engine.evaluation.systems import System
from engine.lm.leakage import has_seen
from engine.progress import SILENT, Progress
from engine.workspace.evaluations import EvalItem
from engine.workspace.store import Workspace


def seen_by(
    workspace: Workspace,
    system: System,
    items: Sequence[EvalItem],
    holds_copy: Callable[[EvalItem], bool],
    progress: Progress = SILENT,
) -> set[int]:
    """The items that the system's language model was trained on, or on a near copy of. Answers are kept."""
    if system.model is None or system.starter:
        return set()
    slot = f"seen by {system.name}"
    keys = {item.id: key_of(system.identity, sorted(item.texts)) for item in items}
    answers, new = workspace.evaluations.kept(slot, keys), []
    for item in items:
        if item.id not in answers:
            progress.update("Looking for training text")
            older = system.added_on is None or item.dictated_on <= system.added_on
            seen = has_seen(system.model, item.report, item.truth, item.earlier_texts)
            answers[item.id] = bytes([seen or (older and holds_copy(item))])
            new.append((slot, item, keys[item.id], answers[item.id]))
    workspace.evaluations.keep_all(new)
    return {item_id for item_id, seen in answers.items() if seen[0]}


def unseen_by_all(items: set[int], seen: Mapping[str, set[int]]) -> tuple[set[int], list[str]]:
    """The items that no model has seen, and the models that had to be set aside to leave any."""
    remaining = sorted(seen, key=lambda model: len(seen[model]))
    aside = []
    while not (unseen := items.difference(*(seen[model] for model in remaining))) and remaining:
        aside.append(remaining.pop())
    return unseen, aside
