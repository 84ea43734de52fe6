"""Makes a model again from its blueprint, with or without some of its texts. Nothing is written to disk."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path

from engine.errors import Cancelled, EarmarkError
from engine.lm.blueprint import Blueprint
from engine.lm.mixing import mix
from engine.lm.model import LanguageModel
from engine.lm.near_copies import NearCopies
from engine.lm.pruning import prune_model
from engine.lm.recipe import Recipe, fingerprint
from engine.lm.storage import ModelError
from engine.lm.texts import TextForm, TrainingText, read_documents, remover_for
from engine.lm.training import train_documents
from engine.progress import SILENT, Progress
from engine.text.wording import counted
from engine.workspace.store import Workspace

_ENOUGH = 0.9  # Of a model's texts. With a few deleted since, it is still much the same model.
_ALIKE = 0.05  # By how much the numbers of n-grams may differ between a model and its remake.
_HELD_MODELS = 4


class TextLibrary:
    """The texts that blueprints name, read once: the workspace's, and those in the recorded folders."""

    def __init__(self, workspace: Workspace, progress: Progress = SILENT) -> None:
        self._workspace, self._progress = workspace, progress
        self._read = cache(self._in_files)
        self._spoken = cache(self._spoken_texts)
        self._trained = lru_cache(_HELD_MODELS)(self._train)

    def documents(self, blueprint: Blueprint) -> dict[str, TrainingText]:
        """Those of a recipe's texts that can still be found, by fingerprint."""
        found = self._stored
        if blueprint.paths and blueprint.recipe:
            raw = blueprint.recipe.raw
            if raw or not blueprint.fingerprints <= found.keys():
                found = found | self._read(blueprint.paths, raw)
        return {mark: found[mark] for mark in sorted(blueprint.fingerprints & found.keys())}

    def lacking(self, blueprint: Blueprint) -> str:
        """Why too little of its text is left to make it again, if so."""
        for part in blueprint.trained:
            found, wanted = len(self.documents(part)), len(part.fingerprints)
            if found < _ENOUGH * wanted:
                where = (
                    "neither in the workspace nor where they were" if part.paths else "not in the workspace"
                )
                return f"{wanted - found:,} of its {counted(wanted, 'text')} are {where}"
        return ""

    def gives(self, blueprint: Blueprint, model: LanguageModel) -> bool:
        """Whether a guessed blueprint makes that model."""
        remade = self.without(blueprint, frozenset())
        share = len(self.documents(blueprint)) / len(blueprint.fingerprints)
        return remade is not None and all(
            (share - _ALIKE) * theirs <= ours <= (1 + _ALIKE) * theirs
            for ours, theirs in zip(remade.info.counts, model.info.counts, strict=False)
        )

    def holds(self, blueprint: Blueprint, texts: Collection[tuple[str, TextForm]]) -> bool:
        """Whether one of its texts is a near copy of one of these."""
        indexes = [self._index(part)[2] for part in blueprint.trained]
        return any(index.of(_spoken_form(*text)) for text in texts for index in indexes)

    def whole(self, blueprint: Blueprint) -> LanguageModel:
        """The model to keep, which knows what it was trained on."""
        if blueprint.recipe is None:
            return mix([self.whole(part) for part in blueprint.parts], blueprint.weights)
        if reason := self.lacking(blueprint):
            raise EarmarkError(f"The model cannot be built, as {reason}.")
        self._progress.update("Building the model")
        model = self._trained(blueprint, frozenset())
        if model is None:
            raise ModelError("There are no words in that text.")
        model.info = replace(model.info, fingerprints=tuple(self.documents(blueprint)))
        return model

    def without(self, blueprint: Blueprint, texts: frozenset[tuple[str, TextForm]]) -> LanguageModel | None:
        """Made without these texts and their near copies. None if that leaves nothing."""
        if blueprint.recipe:
            model = self._trained(replace(blueprint, max_bytes=None), texts)
        else:
            made = zip(
                (self.without(part, texts) for part in blueprint.parts), blueprint.weights, strict=True
            )
            parts = {part: weight for part, weight in made if part}
            model = mix(list(parts), list(parts.values())) if len(parts) > 1 else next(iter(parts), None)
        return prune_model(model, blueprint.max_bytes) if model and blueprint.max_bytes else model

    def _train(self, blueprint: Blueprint, unwanted: frozenset[tuple[str, TextForm]]) -> LanguageModel | None:
        assert blueprint.recipe
        documents, spoken, index = self._index(blueprint)
        left = index.without(_spoken_form(*text) for text in unwanted)
        marks = {fingerprint(text) for text, _ in unwanted}
        kept = [
            (document, left.get(place, spoken[place]))
            for place, (mark, document) in enumerate(documents.items())
            if mark not in marks
        ]
        if not any(text.strip() for _, text in kept):
            return None
        if blueprint.recipe.classes or blueprint.recipe.class_tags:
            texts = [TrainingText(text, TextForm.TOKENS, document.tags) for document, text in kept if text]
        else:
            texts = [TrainingText("".join(text for _, text in kept), TextForm.TOKENS)]
        with suppress(ModelError):  # Cutoffs can leave no word of so little text.
            return train_documents(texts, blueprint.recipe)
        return None

    def _index(self, blueprint: Blueprint) -> tuple[dict[str, TrainingText], list[str], NearCopies]:
        assert blueprint.recipe
        return self._spoken(blueprint.fingerprints, blueprint.paths, blueprint.recipe.raw)

    def _spoken_texts(
        self, fingerprints: frozenset[str], paths: tuple[str, ...], raw: bool
    ) -> tuple[dict[str, TrainingText], list[str], NearCopies]:
        self._progress.update("Reading the training text")
        documents = self.documents(Blueprint(Recipe(raw=raw), fingerprints, paths))
        remover = remover_for(list(documents.values()), self._workspace.worklist.patients())
        nameless = (each.without_names(remover) if remover else each for each in documents.values())
        spoken = [bytes(each.lines(stops=True)).decode(errors="replace") for each in nameless]
        return documents, spoken, NearCopies(spoken)

    @cached_property
    def _stored(self) -> dict[str, TrainingText]:
        workspace = self._workspace
        truths = (TrainingText(truth, TextForm.TRUTH) for truth in workspace.edits.truths())
        return _by_fingerprint([*truths, *map(TrainingText, workspace.reports.texts())])

    def _in_files(self, paths: Sequence[str], raw: bool) -> dict[str, TrainingText]:
        found: dict[str, TrainingText] = {}
        for path in paths:
            try:
                found |= _by_fingerprint(read_documents([Path(path)], raw, progress=self._progress))
            except Cancelled:
                raise
            except (EarmarkError, OSError):
                continue  # `lacking` says so.
        return found


def _by_fingerprint(documents: Iterable[TrainingText]) -> dict[str, TrainingText]:
    return {fingerprint(document.text): document for document in documents}


@lru_cache(maxsize=1024)
def _spoken_form(text: str, form: TextForm) -> str:
    return bytes(TrainingText(text, form).lines()).decode(errors="replace")
