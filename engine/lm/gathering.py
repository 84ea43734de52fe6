"""Reads documents into one corpus, and picks a model's words from it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.lm.corpus import Corpus, spread
from engine.lm.documents import Document, Form
from engine.lm.info import fingerprint
from engine.lm.languages import ENGLISH
from engine.lm.layout import END, START, UNKNOWN
from engine.lm.parallel import each
from engine.lm.recipe import Recipe
from engine.lm.storage import ModelError


@dataclass
class Gathered:
    corpus: Corpus
    fingerprints: tuple[str, ...]
    tags: Counter[tuple[str, str]]
    forms: set[Form]
    taggable: bool  # Whether all the text without tags is in English.


def gather_documents(documents: Iterable[Document]) -> Gathered:
    originals, pieces, forms, taggable = [], [], set(), True
    tags: Counter[tuple[str, str]] = Counter()
    for document in documents:
        lines = document.lines()
        pieces.append(lines.encode(errors="replace"))
        originals.append(pieces[-1] if lines is document.text else document.text)
        tags.update(document.tags)
        forms.add(document.form)
        taggable &= bool(document.tags) or document.language == ENGLISH
    corpus, fingerprints = each(
        lambda work: work(),
        [(lambda: Corpus(b"".join(pieces)),), (lambda: tuple(sorted(set(map(fingerprint, originals)))),)],
    )
    return Gathered(corpus, fingerprints, tags, forms, taggable)


def choose_words(corpus: Corpus, recipe: Recipe) -> tuple[list[str], np.ndarray]:
    """The vocabulary by id, and the text in those ids with <s> and </s> around each sentence."""
    parts: dict[str, tuple[str, ...]] = {}
    counts: Counter[str] = Counter()
    for written, count in corpus.word_counts().items():
        parts[written] = () if written in (START, END) else recipe.normalization(written)
        for word in parts[written]:
            counts[word] = counts.get(word, 0) + count
    counts.pop(UNKNOWN, None)
    if not counts:
        raise ModelError("There are no words in that text.")
    cutoff = recipe.cutoff(1)
    common = [word for word, count in counts.most_common(recipe.vocabulary) if count > cutoff]
    if not common:
        raise ModelError("The cutoff for single words leaves none. Lower it.")
    words = spread([UNKNOWN, START, END, *common])
    index = dict(zip(words, range(len(words)), strict=True))

    def ids(written: str) -> list[int]:
        return [index.get(word, index[UNKNOWN]) for word in parts[written]]

    return words, corpus.encode(ids, [index[START]], [index[END]])
