"""Keeps a model from being graded on its own training text."""

from collections.abc import Mapping

from engine.evaluation.dataset import EvalItem
from engine.lm import leakage
from engine.lm.model import LanguageModel


def has_seen(model: LanguageModel, item: EvalItem) -> bool:
    return leakage.has_seen(model, item.report, item.truth, item.earlier_texts)


def fair_ground(items: set[int], seen: Mapping[str, set[int]]) -> tuple[set[int], list[str]]:
    """The cases that no model has seen, and the models that had to be set aside to leave any."""
    remaining = sorted(seen, key=lambda model: len(seen[model]))
    aside = []
    while not (unseen := items.difference(*(seen[model] for model in remaining))) and remaining:
        aside.append(remaining.pop())
    return unseen, aside
