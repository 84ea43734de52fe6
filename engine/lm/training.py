"""From text to a model."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from engine.lm.class_training import train_classes
from engine.lm.classes import tags_of
from engine.lm.corpus import choose_words, gather_documents
from engine.lm.estimation import estimate_model
from engine.lm.model import LanguageModel
from engine.lm.recipe import ModelInfo, Recipe
from engine.lm.texts import TrainingText, read_documents, remover_for
from engine.progress import SILENT, Progress
from engine.text.name_removal import NameRemover

DEFAULT = Recipe()


def train(paths: Sequence[Path], recipe: Recipe = DEFAULT, *, progress: Progress = SILENT) -> LanguageModel:
    return train_documents(read_documents(paths, recipe.raw, progress=progress), recipe, progress=progress)


def train_documents(
    documents: Iterable[TrainingText],
    recipe: Recipe = DEFAULT,
    remover: NameRemover | None = None,
    *,
    progress: Progress = SILENT,
) -> LanguageModel:
    """Without patients' names, except in tokenized text. A `remover` must be for these documents."""
    began = time.perf_counter()
    documents = list(documents)
    if remover := remover or remover_for(documents):
        documents = [document.without_names(remover) for document in documents]
    gathered = gather_documents(documents, stops=True)
    words, text = choose_words(gathered.corpus, recipe)
    info = ModelInfo(
        "words",
        recipe.smoothing.value,
        training_words=len(text) - 2 * gathered.corpus.sentences - gathered.stops,
        normalization=recipe.normalization,
        fingerprints=gathered.fingerprints,
    )
    del gathered.corpus
    if recipe.classes or recipe.class_tags:
        progress.update("Finding parts of speech")
        tags = tags_of(words, gathered.tags, recipe.normalization, gathered.taggable)
        model = train_classes(words, text, tags, info, recipe, progress)
    else:
        model = estimate_model(words, text, info, recipe, progress)
    model.info = replace(model.info, build_seconds=round(time.perf_counter() - began, 2))
    return model
