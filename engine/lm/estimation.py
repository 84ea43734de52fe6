"""The stages from a text of token ids to a model."""

import numpy as np

from engine.lm.counting import count_ngrams
from engine.lm.layout import END, START
from engine.lm.model import LanguageModel
from engine.lm.ngrams import keep
from engine.lm.packing import Classes, pack
from engine.lm.pruning import prune
from engine.lm.recipe import ModelInfo, Recipe
from engine.lm.smoothing import smooth
from engine.progress import SILENT, Progress


def estimate_model(
    words: list[str],
    text: np.ndarray,
    info: ModelInfo,
    recipe: Recipe,
    progress: Progress = SILENT,
    classes: Classes | None = None,
) -> LanguageModel:
    start, end, token_count = words.index(START), words.index(END), len(words)
    if classes:
        start, end = int(classes.tokens[start]), int(classes.tokens[end])
        token_count = int(classes.tokens.max()) + 1
    levels, counts = count_ngrams(text, token_count, end, recipe.order, progress)
    smooth(levels, counts, start, recipe, progress)
    if any(recipe.cutoffs):
        kept = [seen > recipe.cutoff(order) for order, seen in enumerate(counts, 1)]
        kept[0][:] = True
        levels, counts = keep(levels, kept), [seen[marks] for seen, marks in zip(counts, kept, strict=True)]
    if recipe.max_bytes:
        progress.update("Pruning")
        levels = prune(levels, counts, recipe.max_bytes, info, words, classes)
    del counts
    progress.update("Laying out the model")
    return pack(levels, words, info, classes)
