"""From text to a model."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.lm.corpus import Corpus, spread
from engine.lm.counting import count_ngrams
from engine.lm.documents import Document, Form, read_documents
from engine.lm.info import ModelInfo, fingerprint
from engine.lm.layout import END, START, UNKNOWN
from engine.lm.model import Model
from engine.lm.packing import pack
from engine.lm.recipe import Recipe
from engine.lm.smoothing import estimate
from engine.lm.storage import ModelError
from engine.progress import SILENT, Progress

DEFAULT = Recipe()


def train(paths: Sequence[Path], recipe: Recipe = DEFAULT, *, progress: Progress = SILENT) -> Model:
    return train_documents(read_documents(paths, recipe.raw, progress=progress), recipe, progress=progress)


def train_sentences(
    sentences: Iterable[str | Sequence[str]], recipe: Recipe = DEFAULT, *, progress: Progress = SILENT
) -> Model:
    text = "".join((words if isinstance(words, str) else " ".join(words)) + "\n" for words in sentences)
    return train_documents([Document(text, Form.TOKENS)], recipe, progress=progress)


def train_documents(
    documents: Iterable[Document], recipe: Recipe = DEFAULT, *, progress: Progress = SILENT
) -> Model:
    began = time.perf_counter()
    fingerprints, pieces = [], []
    for document in documents:
        fingerprints.append(fingerprint(document.text))
        pieces.append(document.lines().encode(errors="replace"))
    corpus = Corpus(b"".join(pieces))
    del pieces
    words, text = _encode(corpus, recipe)
    info = ModelInfo(
        "words",
        recipe.smoothing.value,
        training_words=len(text) - 2 * corpus.sentences,
        normalization=recipe.normalization,
        fingerprints=tuple(sorted(set(fingerprints))),
    )
    del corpus
    levels, counts = count_ngrams(text, len(words), words.index(END), recipe.order, progress)
    del text
    levels = estimate(levels, counts, words.index(START), recipe, progress)
    model = pack(levels, words, info)
    model.info = replace(model.info, build_seconds=round(time.perf_counter() - began, 2))
    return model


def _encode(corpus: Corpus, recipe: Recipe) -> tuple[list[str], np.ndarray]:
    parts: dict[str, tuple[str, ...]] = {}
    counts: Counter[str] = Counter()
    for written, count in corpus.word_counts().items():
        parts[written] = () if written in (START, END) else recipe.normalization(written)
        for word in parts[written]:
            counts[word] += count
    counts.pop(UNKNOWN, None)
    if not counts:
        raise ModelError("There are no words in that text.")
    cutoff = recipe.cutoff(1)
    common = [word for word, count in counts.most_common(recipe.vocabulary) if count > cutoff]
    if not common:
        raise ModelError("The cutoff for single words leaves none. Lower it.")
    words = spread([UNKNOWN, START, END, *common])
    index = dict(zip(words, range(len(words)), strict=True))
    unknown = index[UNKNOWN]
    text = corpus.encode(
        lambda written: [index.get(word, unknown) for word in parts[written]], [index[START]], [index[END]]
    )
    return words, text
