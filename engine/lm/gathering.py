"""Reads documents into one corpus, and picks a model's words from it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.lm.corpus import Corpus, spread
from engine.lm.documents import TextForm, TrainingText
from engine.lm.info import fingerprint
from engine.lm.languages import ENGLISH
from engine.lm.layout import END, START, STOP, UNKNOWN
from engine.lm.recipe import Recipe
from engine.lm.storage import ModelError


@dataclass
class Gathered:
    corpus: Corpus
    fingerprints: tuple[str, ...]
    tags: Counter[tuple[str, str]]
    forms: set[TextForm]
    taggable: bool  # Whether all the text without tags is in English.
    stops: int  # How many were put between sentences.


def gather_documents(documents: Iterable[TrainingText], stops: bool) -> Gathered:
    pieces, fingerprints, forms, taggable, added = [], set(), set(), True, 0
    tags: Counter[tuple[str, str]] = Counter()
    for document in documents:
        pieces.append(document.lines(stops))
        if stops and document.has_spoken_form:
            added += bytes(pieces[-1]).count(f" {STOP} ".encode())
        fingerprints.add(fingerprint(document.text))
        tags.update(document.tags)
        forms.add(document.form)
        taggable &= bool(document.tags) or document.language == ENGLISH
    corpus = Corpus(pieces[0] if len(pieces) == 1 else b"".join(pieces))
    return Gathered(corpus, tuple(sorted(fingerprints)), tags, forms, taggable, added)


def choose_words(corpus: Corpus, recipe: Recipe) -> tuple[list[str], np.ndarray]:
    """The vocabulary by id, and the text in those ids with <s> and </s> around each sentence."""
    parts = [() if word in (START, END) else recipe.normalization(word) for word in corpus.words]
    counts: Counter[str] = Counter()
    for normalized, count in zip(parts, corpus.counts, strict=True):
        for word in normalized:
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
    unknown = index[UNKNOWN]
    ids = [[index.get(word, unknown) for word in normalized] for normalized in parts]
    return words, corpus.encode(ids, [index[START]], [index[END]])
