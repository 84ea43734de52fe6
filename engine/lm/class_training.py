"""Models in which some parts of speech are classes and the rest stay words (Wakita, Kawai and Iida)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.lm.classes import placeholder
from engine.lm.corpus import spread
from engine.lm.estimation import estimate_model
from engine.lm.layout import END, START, UNKNOWN, UNKNOWN_OTHER
from engine.lm.measures import measure
from engine.lm.model import LanguageModel
from engine.lm.packing import Classes
from engine.lm.recipe import ClassStep, ModelInfo, Recipe
from engine.lm.scanning import BEGIN
from engine.lm.storage import ModelError
from engine.progress import SILENT, Progress

_OPEN_SHARE = 0.1
_SERIES_TOKENS = 4_000_000  # Enough to rank the parts of speech.


def train_classes(
    words: list[str], text: np.ndarray, tags: list[str], info: ModelInfo, recipe: Recipe, progress: Progress
) -> LanguageModel:
    """The classes are those that the recipe names, else those at the knee of the series."""
    chosen = recipe.class_tags
    if absent := set(chosen) - set(tags):
        present = ", ".join(sorted(set(tags) - {""}))
        raise ModelError(f"No word in the text is a {min(absent)}. Its parts of speech are {present}.")
    if not chosen:
        starts = np.flatnonzero(text[:_SERIES_TOKENS] == words.index(START))
        if len(starts) < 3:
            raise ModelError("Choosing classes takes at least three sentences. Name the classes instead.")
        cut = starts[min(round(len(starts) * (1 - _OPEN_SHARE)), len(starts) - 2)]
        series = class_series(words, tags, text[:cut], text[cut : starts[-1]], recipe, progress)
        chosen, info = knee(series).classes, replace(info, series=series)
    return class_model(words, text, tags, chosen, info, recipe, progress)


def class_series(
    words: list[str],
    tags: list[str],
    closed: np.ndarray,
    opened: np.ndarray,
    recipe: Recipe,
    progress: Progress = SILENT,
) -> tuple[ClassStep, ...]:
    """Bigram models of `closed`, from all classes to all words.

    The part of speech with the lowest rate of unknown words in `opened` is the first to become words.
    """
    unseen = np.bincount(closed, minlength=len(words)) == 0
    names, tag_ids = np.unique(tags, return_inverse=True)
    uses = np.bincount(tag_ids[opened], minlength=len(names))
    rates = np.bincount(tag_ids[opened], unseen[opened], len(names)) / np.maximum(uses, 1)
    ranked = [str(names[tag]) for tag in np.lexsort((uses, -rates)) if names[tag]]
    bigram, series = Recipe(min(recipe.order, 2), recipe.smoothing), []
    for done in range(len(ranked) + 1):
        progress.update("Comparing classes with words", done, len(ranked) + 1)
        chosen = tuple(ranked[: len(ranked) - done])
        model = class_model(words, closed, tags, chosen, ModelInfo("classes"), bigram)
        known, classes = model.index, model.info.classes
        ids = np.array(
            [
                known.get(word if tag == "" or word in known else placeholder(classes, tag), model.unknown)
                for word, tag in zip(words, tags, strict=True)
            ],
            np.uint32,
        )
        ids[words.index(START)], ids[words.index(UNKNOWN)] = BEGIN, known.get(UNKNOWN_OTHER, model.unknown)
        series.append(
            ClassStep(chosen, measure(model, ids[opened]).coverage, measure(model, ids[closed]).perplexity)
        )
    return tuple(series)


def knee(series: Sequence[ClassStep]) -> ClassStep:
    """The step with classes that has gained the most perplexity for the least coverage, both as shares."""
    first, last = series[0], series[-1]

    def balance(step: ClassStep) -> float:
        gained = (first.perplexity - step.perplexity) / max(first.perplexity - last.perplexity, 1e-9)
        return gained - (first.coverage - step.coverage) / max(first.coverage - last.coverage, 1e-9)

    return max(series[:-1] or series, key=balance)


def class_model(
    words: list[str],
    text: np.ndarray,
    tags: list[str],
    chosen: Sequence[str],
    info: ModelInfo,
    recipe: Recipe,
    progress: Progress = SILENT,
) -> LanguageModel:
    counts = np.bincount(text, minlength=len(words)).tolist()
    members: dict[str, dict[str, int]] = {tag: {} for tag in chosen}
    plain = []
    for word, tag, count in zip(words, tags, counts, strict=True):
        if count and tag in members:
            members[tag][word] = count
        elif count and word not in (UNKNOWN, UNKNOWN_OTHER, START, END):
            plain.append(word)

    # Words seen once say how likely a class's next word is to be new.
    unseen = {tag: 1 + list(group.values()).count(1) for tag, group in members.items()}
    classes = tuple(sorted(members, key=lambda tag: -unseen[tag]))
    other = UNKNOWN_OTHER if classes else UNKNOWN
    entries = {word: (word, 1.0) for word in (other, START, END, *plain)}
    for tag, group in members.items():
        name, total = placeholder(classes, tag), sum(group.values()) + unseen[tag]
        entries |= {word: (name, count / total) for word, count in (*group.items(), (name, unseen[tag]))}

    token_names = spread(list(dict.fromkeys(name for name, _ in entries.values())))
    token_ids = dict(zip(token_names, range(len(token_names)), strict=True))
    mapping = Classes(
        np.array([token_ids[name] for name, _ in entries.values()], np.uint32),
        np.log10([share for _, share in entries.values()]).astype(np.float32),
    )
    tokens = [token_ids[entries[word][0] if word in entries and word != UNKNOWN else other] for word in words]
    info = replace(info, kind="classes", classes=classes)
    return estimate_model(list(entries), np.array(tokens, np.uint32)[text], info, recipe, progress, mapping)
