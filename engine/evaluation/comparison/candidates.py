"""The models that are worth trying for an office: those that it has, and those that could be built."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

from engine.acoustic.config import BUILT_IN
from engine.errors import EarmarkError
from engine.evaluation.dataset import key_of
from engine.evaluation.systems import System
from engine.lm.blueprint import Blueprint
from engine.lm.recipe import Recipe, fingerprint
from engine.lm.storage import read_info
from engine.office.models.choice import NO_MODEL, STARTER, choice_in_effect, model_file
from engine.office.models.language_models import MADE_FOR, recorded_blueprint
from engine.office.models.rebuilding import TextLibrary
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.store import Workspace

ORDERS = (4, 3, 5)  # The usual one comes first.
OWN_TEXT = "office with own text"
_OWN_SHARE = 0.5
_LEAST_OWN_TEXTS = 10
_MOST_OF_IT = 0.8
_MOST_STORED = 4  # Of the models that are nobody's default, the newest.


def contenders(workspace: Workspace, doctors: Sequence[str], named: Sequence[str]) -> list[str]:
    """The doctors' defaults and the starter model, with those named or else the newest of the others."""
    defaults = [str(choice_in_effect(workspace, None, doctor)) for doctor in (None, *doctors)]
    stored = sorted(workspace.models.all(), key=lambda model: model.created_at, reverse=True)
    others = [each.name for each in stored if each.name not in defaults and not each.details.get(MADE_FOR)]
    return list(dict.fromkeys([*defaults, *(named or others[:_MOST_STORED]), STARTER]))


def candidates(workspace: Workspace, library: TextLibrary, doctors: Sequence[str]) -> list[System]:
    """The office's text at each order, and mixed with each doctor's. None that the workspace already has."""
    held = stored_blueprints(workspace)
    office = Blueprint(Recipe(), own_texts(workspace, None))
    in_use = held.get(choice_in_effect(workspace).language_model)
    for part in in_use.trained if in_use else ():
        if part.paths and part.recipe and not part.recipe.raw:
            texts = office.fingerprints.union(library.documents(part))
            office = replace(office, fingerprints=texts, paths=tuple(sorted({*office.paths, *part.paths})))
    if not office.fingerprints:
        return []
    taken = {model.name for model in workspace.models.all()}
    wanted: list[tuple[str, Blueprint, str | None]] = [
        (f"office {order}-gram", replace(office, recipe=Recipe(order)), None) for order in ORDERS
    ]
    for doctor in (name for name in doctors if name != UNASSIGNED):
        own = Blueprint(Recipe(), own_texts(workspace, doctor))
        if len(own.fingerprints) >= _LEAST_OWN_TEXTS and own.fingerprints != office.fingerprints:
            wanted.append(
                (OWN_TEXT, Blueprint(parts=(office, own), weights=(1 - _OWN_SHARE, _OWN_SHARE)), doctor)
            )
    return [
        System(
            free_name(name, taken),
            identity=blueprint_key(blueprint),
            acoustic_config=BUILT_IN.in_full(),
            blueprint=blueprint,
            doctor=doctor,
        )
        for name, blueprint, doctor in wanted
        if blueprint not in held.values()
    ]


def usual_model(workspace: Workspace, systems: Sequence[System]) -> str | None:
    """The one to expect most of, before any grading: the usual recipe on all the office's text.

    That is the office's default if it has most of the text, or if no model has that recipe.
    """
    default = str(choice_in_effect(workspace))
    texts = {
        each.name: len(blueprint.fingerprints)
        for each in systems
        if (blueprint := each.likely_blueprint)
        and blueprint.recipe == Recipe()
        and each.acoustic_config.built_in
    }
    if texts and texts.get(default, 0) < _MOST_OF_IT * max(texts.values()):
        return max(texts, key=texts.__getitem__)
    return None if default in (STARTER, NO_MODEL) else default


def own_texts(workspace: Workspace, doctor: str | None) -> frozenset[str]:
    """The fingerprints of the doctor's, or the office's, reports and of the truths that have no report."""
    texts = [*workspace.reports.texts(doctor), *workspace.evaluations.unreported_truths(doctor)]
    return frozenset(fingerprint(text) for text in texts if text.strip())


def free_name(name: str, taken: Iterable[str]) -> str:
    names = (name if number == 1 else f"{name} ({number})" for number in count(1))
    used = set(taken)
    return next(each for each in names if each not in used)


def blueprint_key(blueprint: Blueprint) -> str:
    return key_of(blueprint.to_dict(()))


def stored_blueprints(workspace: Workspace) -> dict[str, Blueprint]:
    found = {}
    for model in workspace.models.all():
        with suppress(EarmarkError, OSError):  # One that cannot be read is no reason to try no other.
            if blueprint := recorded_blueprint(model, read_info(model_file(workspace, model.name))):
                found[model.name] = blueprint
    return found
