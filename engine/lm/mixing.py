"""Merges models into one whose probabilities are a weighted sum of theirs.

The sum is exact for every n-gram that one of the models lists. The rest is shared out by backing
off, as in SRILM, so a mixture is as quick as any other model and can be written as ARPA.
"""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from engine.jit import kernel
from engine.lm.assembling import Listed, assemble
from engine.lm.corpus import spread
from engine.lm.documents import Document
from engine.lm.info import ModelInfo, fingerprint
from engine.lm.kernel import score
from engine.lm.layout import EMPTY_STATE, NEVER
from engine.lm.measures import gather_text
from engine.lm.model import Model
from engine.lm.ngrams import set_backoffs, token_rows
from engine.lm.packing import pack
from engine.lm.parallel import each, spans
from engine.lm.scanning import BEGIN, scan
from engine.lm.storage import ModelError
from engine.lm.unpacking import classes_of, list_ngrams
from engine.progress import SILENT, Progress

_LEAST_WEIGHT = 1e-4  # A model with no weight at all would make its own words impossible.


def mix(
    models: Sequence[Model],
    weights: Sequence[float] = (),
    held_out: Iterable[Document] = (),
    *,
    progress: Progress = SILENT,
) -> Model:
    """With `weights` as given, else fitted on `held_out`, else equal."""
    began = time.perf_counter()
    _check(models, weights)
    words = spread(list(dict.fromkeys(word for model in models for word in _spellings(model))))
    index = dict(zip(words, range(len(words)), strict=True))
    merged_ids = [np.array([index[word] for word in _spellings(model)], np.uint32) for model in models]
    own_ids = [np.full(len(words), -1) for _ in models]
    for own, merged in zip(own_ids, merged_ids, strict=True):
        own[merged] = np.arange(len(merged))

    fingerprints = {mark for model in models for mark in model.info.fingerprints}
    if not weights and (held_out := list(held_out)):
        progress.update("Fitting the weights")
        fresh = [document for document in held_out if fingerprint(document.text) not in fingerprints]
        if not fresh:
            raise ModelError("These models were trained on all of that text. Fit weights on other text.")
        weights = _fit(models, own_ids, index, fresh)
        fingerprints.update(fingerprint(document.text) for document in fresh)
    shares = np.array(weights or [1.0] * len(models), float)
    shares /= shares.sum()

    progress.update("Merging the models")
    levels = assemble(_every_ngram(models, merged_ids, len(words)))
    for depth, (level, rows) in enumerate(zip(levels, token_rows(levels), strict=True)):
        progress.update("Mixing probabilities", depth, len(levels))
        probs = np.zeros(len(level))
        for model, own, share in zip(models, own_ids, shares, strict=True):
            each(_add, [(model.table, own, share, rows[a:b], probs[a:b]) for a, b in spans(len(rows))])
        level.log_probs = np.log10(np.maximum(probs, 10**NEVER)).astype(np.float32)
    set_backoffs(levels)
    info = ModelInfo(
        "mixture",
        training_words=sum(model.info.training_words for model in models),
        normalization=models[0].info.normalization,
        weights=tuple(shares.tolist()),
        fingerprints=tuple(sorted(fingerprints)),
        training_known=all(model.info.training_known for model in models),
    )
    mixture = pack(levels, words, info)
    mixture.info = replace(mixture.info, build_seconds=round(time.perf_counter() - began, 2))
    return mixture


def _check(models: Sequence[Model], weights: Sequence[float]) -> None:
    if len(models) < 2:
        raise ModelError("A mixture needs at least two models.")
    if weights and len(weights) != len(models):
        raise ModelError(f"There are {len(models)} models, so give {len(models)} weights.")
    if not all(0 < weight < math.inf for weight in weights):
        raise ModelError("Each weight must be a number above zero.")
    if any(map(classes_of, models)):
        raise ModelError("A class model cannot be mixed. Train one class model on all the text instead.")
    if len({model.info.normalization for model in models}) > 1:
        raise ModelError("These models normalize words differently. Train them with the same word options.")


def _spellings(model: Model) -> list[str]:
    """A model in capitals throughout is put in lower case, to share its words with the others."""
    capitals = all(word.upper() == word or word.startswith("<") for word in model.words)
    lower = [word.lower() for word in model.words]
    return lower if capitals and len(set(lower)) == len(lower) else model.words


def _every_ngram(models: Sequence[Model], merged_ids: list[np.ndarray], word_count: int) -> list[Listed]:
    by_order: list[list[np.ndarray]] = [[] for _ in range(max(model.order for model in models))]
    by_order[0].append(np.arange(word_count, dtype=np.uint32)[:, None])
    for model, merged in zip(models, merged_ids, strict=True):
        for depth, ngrams in enumerate(list_ngrams(model)[1:], 1):
            by_order[depth].append(merged[ngrams.rows])
    return [Listed(rows, *np.zeros((2, len(rows)), np.float32)) for rows in map(np.concatenate, by_order)]


def _fit(
    models: Sequence[Model], own_ids: list[np.ndarray], index: dict[str, int], held_out: list[Document]
) -> list[float]:
    """Expectation maximization, over the words that at least one model knows."""
    normalize, unknown = models[0].info.normalization, index[models[0].words[models[0].unknown]]
    text = gather_text(held_out).corpus.encode(
        lambda written: [index.get(word, unknown) for word in normalize(written)],
        [BEGIN],
        [index[models[0].words[models[0].sentence_end]]],
    )
    begins = text == BEGIN
    counted = ~begins & (text != unknown)
    columns = []
    for model, own in zip(models, own_ids, strict=True):
        ids = own[np.where(begins, unknown, text)]
        own_text = np.where(begins, BEGIN, np.where(ids < 0, model.unknown, ids)).astype(np.uint32)
        columns.append((10 ** scan(model, own_text).log_probs.astype(float) * (ids >= 0))[counted])
    probs, weights = np.column_stack(columns) + 1e-300, np.full(len(models), 1 / len(models))
    for _ in range(200):
        before, weights = weights, weights * (1 / (probs @ weights) @ probs) / len(probs)
        if abs(weights - before).max() < 1e-5:
            break
    return np.maximum(weights, _LEAST_WEIGHT).tolist()


@kernel(score)
def _add(table: np.ndarray, own_ids: np.ndarray, share: float, rows: np.ndarray, probs: np.ndarray) -> None:
    """A word that only other models know gets nothing, so that the mixture sums to one."""
    for row in range(len(rows)):
        if own_ids[rows[row, -1]] >= 0:
            log_prob, state = 0.0, EMPTY_STATE
            for column in range(rows.shape[1]):
                log_prob, state = score(table, state, own_ids[rows[row, column]])
            probs[row] += share * 10 ** min(log_prob, 0.0)
