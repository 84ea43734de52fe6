"""Makes and measures language models, for the command line and as jobs for the window.

A model is a name in the workspace or a file. `location` names the workspace, which is opened only
when it is needed. Importing this module is quick.
"""

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import EarmarkError
from engine.files import clear_unfinished
from engine.lm import storage
from engine.lm.arpa import write_arpa
from engine.lm.blueprint import Blueprint
from engine.lm.classes import add_words
from engine.lm.loading import load_model
from engine.lm.measures import Measures, evaluate_text, gather_text
from engine.lm.mixing import mix
from engine.lm.model import LanguageModel
from engine.lm.pruning import prune_model
from engine.lm.recipe import ModelInfo, Recipe
from engine.lm.texts import TextForm, TrainingText, read_documents, remover_for
from engine.lm.training import train_documents
from engine.progress import SILENT, Progress

if TYPE_CHECKING:
    from engine.workspace.records import StoredModel
    from engine.workspace.store import Workspace

_FILE_NAME = re.compile(r"[/\\]|\.[a-z][a-z0-9]*$", re.IGNORECASE)
_ARPA_NAME = re.compile(r"\.arpa(\.(gz|bz2|xz))?$", re.IGNORECASE)
# Keys of a stored model's details.
_FROM_REPORTS, _BLUEPRINT, MADE_FOR = "from_reports", "blueprint", "doctor"


@dataclass(frozen=True)
class TextSources:
    """Files and folders, and the workspace's reports and truth for some doctors (or all) and dates."""

    paths: tuple[Path, ...] = ()
    raw: bool = False
    reports: bool = False
    truth: bool = False
    doctors: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None

    def __bool__(self) -> bool:
        return bool(self.paths) or self.reports or self.truth


@dataclass(frozen=True)
class Saved:
    """A model that was just saved, in the workspace or to a file."""

    name: str
    info: ModelInfo
    size: int
    is_default: bool = False
    left_out: tuple[str, ...] = ()  # Why each document that was not trained on could not be read.


def names_a_file(model: str) -> bool:
    """With a folder or an extension, it is a file. Otherwise it is a name in the workspace."""
    return bool(_FILE_NAME.search(model))


def names_arpa(model: str) -> bool:
    return bool(_ARPA_NAME.search(model))


def train_model(
    location: str | None, text: TextSources, recipe: Recipe, out: str, *, progress: Progress = SILENT
) -> Saved:
    _check_destination(location, out, bool(recipe.classes or recipe.class_tags))
    _note_export(location, out, text.reports or text.truth)
    left_out: list[str] = []
    read = list(documents(location, text, progress, left_out))
    reports = [document for document in read if document.form is TextForm.REPORT and document.has_spoken_form]
    remover = remover_for(read, _patients(location))
    model = train_documents(read, recipe, remover, progress=progress)
    paths = tuple(str(path.expanduser().absolute()) for path in text.paths)
    blueprint = Blueprint(replace(recipe, raw=text.raw), frozenset(model.info.fingerprints), paths)
    saved = _save(location, model, out, progress, blueprint, from_reports=bool(reports))
    if from_files := [report.text for report in reports if report.from_file]:
        from engine.office.style import remember_reports

        with _open(location, create=True) as workspace:
            remember_reports(workspace, from_files, remover)
    return replace(saved, left_out=tuple(left_out))


def mix_models(
    location: str | None,
    models: Sequence[str],
    weights: Sequence[float],
    held_out: TextSources,
    out: str,
    *,
    progress: Progress = SILENT,
) -> Saved:
    _check_destination(location, out)
    _note_export(location, out, any(map(_is_stored, models)))
    parts = [open_model(location, model, progress) for model in models]
    mixture = mix(
        parts, weights, documents(location, held_out, progress) if held_out else (), progress=progress
    )
    known = [_blueprint(location, name, part, out) for name, part in zip(models, parts, strict=True)]
    whole = Blueprint(parts=tuple(filter(None, known)), weights=mixture.info.weights) if all(known) else None
    return _save(location, mixture, out, progress, whole)


def copy_model(
    location: str | None, model: str, out: str, max_bytes: int | None = None, *, progress: Progress = SILENT
) -> Saved:
    """Imports, exports or converts a model, pruned to `max_bytes` if given."""
    _check_destination(location, out)
    _note_export(location, out, _is_stored(model))
    copy = open_model(location, model, progress)
    blueprint = _blueprint(location, model, copy, out)
    if max_bytes:
        progress.update("Pruning")
        copy = prune_model(copy, max_bytes)
        blueprint = blueprint and replace(
            blueprint, max_bytes=min(max_bytes, blueprint.max_bytes or max_bytes)
        )
    return _save(location, copy, out, progress, blueprint)


def add_class_words(
    location: str | None, model: str, words: Sequence[str], tag: str, out: str, *, progress: Progress = SILENT
) -> Saved:
    _check_destination(location, out)
    _note_export(location, out, _is_stored(model))
    return _save(location, add_words(open_model(location, model, progress), words, tag), out, progress)


def measure_models(
    location: str | None, models: Sequence[str], text: TextSources, *, progress: Progress = SILENT
) -> dict[str, Measures]:
    gathered = cache(lambda stops: gather_text(documents(location, text, progress), stops))
    measured = {}
    for done, name in enumerate(models):
        model = open_model(location, name, progress)
        prepared = gathered(model.spans_sentences)
        progress.update("Scoring the text", done, len(models))
        measured[name] = evaluate_text(model, prepared)
    return measured


def open_model(location: str | None, model: str, progress: Progress = SILENT) -> LanguageModel:
    if names_a_file(model):
        return load_model(Path(model).expanduser(), progress=progress)
    from engine.office.models.choice import STARTER, model_file

    if model.lower() == STARTER:
        from engine.recognition.starter import starter_model_path

        return load_model(starter_model_path(progress=progress))
    from engine.workspace.failures import NoWorkspace

    try:
        with _open(location) as workspace:
            return load_model(model_file(workspace, model), progress=progress)
    except NoWorkspace as error:
        raise NoWorkspace(f"{model} is neither a model file nor a workspace's model. {error}") from None


def documents(
    location: str | None, text: TextSources, progress: Progress = SILENT, left_out: list[str] | None = None
) -> Iterator[TrainingText]:
    if not text:
        raise EarmarkError("Name some text: files, folders, or the workspace's reports or truth.")
    if text.reports or text.truth:
        yield from _stored_documents(location, text)
    yield from read_documents(text.paths, text.raw, left_out, progress=progress)


def recorded_blueprint(stored: "StoredModel", info: ModelInfo) -> Blueprint | None:
    recorded = stored.details.get(_BLUEPRINT)
    return Blueprint.from_dict(recorded, info.fingerprints) if recorded else None


def store_model(
    workspace: "Workspace",
    name: str,
    model: LanguageModel,
    blueprint: Blueprint | None,
    details: dict[str, Any],
) -> None:
    """It becomes nobody's default."""
    file = workspace.folder / "models" / f"{uuid.uuid4().hex}{storage.SUFFIX}"
    file.parent.mkdir(mode=0o700, exist_ok=True)  # What a kill leaves here is swept up later.
    recorded = {_BLUEPRINT: blueprint.to_dict(model.info.fingerprints)} if blueprint else {}
    try:
        model.save(file)
        workspace.models.add(name, file, details | recorded, move=True, first_is_default=False)
    finally:
        file.unlink(missing_ok=True)


def _blueprint(location: str | None, name: str, model: LanguageModel, out: str) -> Blueprint | None:
    """Only the workspace records them."""
    if names_a_file(name) or names_a_file(out):
        return None
    with _open(location) as workspace:
        stored = next((each for each in workspace.models.all() if each.name == name), None)
    return recorded_blueprint(stored, model.info) if stored else None


def _patients(location: str | None) -> Iterator[str]:
    """Opens the workspace only when it is read, which raw text never does."""
    from engine.workspace.failures import NoWorkspace

    with suppress(NoWorkspace), _open(location) as workspace:
        yield from workspace.worklist.patients()


def _stored_documents(location: str | None, text: TextSources) -> list[TrainingText]:
    found: list[TrainingText] = []
    with _open(location) as workspace:
        if strangers := [name for name in text.doctors if not workspace.doctors.find(name)]:
            raise EarmarkError(f"There is no doctor named {strangers[0]} in this workspace.")
        for doctor in dict.fromkeys(map(workspace.doctors.find, text.doctors)) or [None]:
            chosen = doctor, text.since, text.until
            if text.reports:
                found += map(TrainingText, workspace.reports.texts(*chosen))
            if text.truth:
                found += (TrainingText(truth, TextForm.TRUTH) for truth in workspace.edits.truths(*chosen))
    if not found and not text.paths:
        wanted = " or ".join(["reports"] * text.reports + ["truth"] * text.truth)
        narrowed = " for those doctors and dates" * bool(text.doctors or text.since or text.until)
        raise EarmarkError(f"The workspace has no {wanted}{narrowed}.")
    return found


def _check_destination(location: str | None, out: str, classes: bool = False) -> None:
    """Before the work rather than after it."""
    file = Path(out).expanduser()
    if not names_a_file(out):
        from engine.workspace.models import checked_model_name

        checked_model_name(out)
        with _open(location, create=True) as workspace:
            workspace.database.require_supervisor("add, replace or remove a model")
    elif out.endswith(("/", "\\")) or file.is_dir():
        raise EarmarkError(f"{out} is a folder. Name a file in it, such as model{storage.SUFFIX}.")
    elif names_arpa(out):
        if classes:
            raise EarmarkError(f"ARPA cannot hold a class model. End the file's name in {storage.SUFFIX}.")
    elif file.is_file() and file.stat().st_size and not storage.is_model_file(file):
        raise EarmarkError(
            f"{out} exists and is not an Earmark model, so it was left alone. Name another file."
        )


def _is_stored(model: str) -> bool:
    from engine.office.models.choice import STARTER

    return not names_a_file(model) and model.lower() != STARTER


def _note_export(location: str | None, out: str, from_workspace: bool) -> None:
    """A model of the workspace's texts holds phrases from every one of them."""
    if from_workspace and names_a_file(out):
        with _open(location) as workspace:
            workspace.log.add_bulk_export("a model")


def _save(
    location: str | None,
    model: LanguageModel,
    out: str,
    progress: Progress,
    blueprint: Blueprint | None = None,
    from_reports: bool = False,
) -> Saved:
    progress.update("Saving the model")
    if names_a_file(out):
        file = Path(out).expanduser()
        clear_unfinished(file)
        if names_arpa(out):
            write_arpa(model, file, progress=progress)
        else:
            model.save(file)
        return Saved(out, model.info, model.size)

    with _open(location) as workspace:
        earlier, default = workspace.models.all(), workspace.models.default()
        store_model(workspace, out, model, blueprint, {_FROM_REPORTS: from_reports})
        # Only the first model made from reports takes the starter model's place unasked.
        first = from_reports and not any(other.details.get(_FROM_REPORTS) for other in earlier)
        if default is None and first:
            workspace.models.set_default(out)
        return Saved(out, model.info, model.size, is_default=default is None and first)


def _open(location: str | None, create: bool = False) -> "Workspace":
    from engine.workspace.store import Workspace

    return Workspace(location, create=create)
