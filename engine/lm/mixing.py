"""Merges models into one whose probabilities are a weighted sum of theirs.

The sum is exact for every n-gram that one of the models lists. The rest is shared out by backing
off, as in SRILM, so a mixture is as quick as any other model and can be written as ARPA.
"""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.jit import kernel
from engine.lm.corpus import spread
from engine.lm.kernel import score
from engine.lm.layout import EMPTY_STATE, END, NEVER, START, STOP, UNKNOWN
from engine.lm.measures import gather_text
from engine.lm.model import LanguageModel
from engine.lm.ngrams import Listed, assemble, set_backoffs, token_rows
from engine.lm.packing import classes_of, list_ngrams, pack
from engine.lm.parallel import each, spans
from engine.lm.recipe import ModelInfo, fingerprint
from engine.lm.storage import ModelError
from engine.lm.texts import TrainingText
from engine.progress import SILENT, Progress

_LEAST_WEIGHT = 1e-4  # A model with no weight at all would make its own words impossible.


class _Component:
    """A model as it looks in the mixture's word ids.

    If the mixture has stops and this model has none, its sentence marks stand in for them.
    """

    def __init__(self, model: LanguageModel, index: dict[str, int]) -> None:
        self.model, self._start = model, index[START]
        self._merged_ids = np.array([index[word] for word in _spellings(model)], np.uint32)
        self._stop = None if model.spans_sentences else index.get(STOP)
        own_ids, begins = np.full(len(index), -1), np.arange(len(index)) == self._start
        if self._stop is not None:
            self._merged_ids[model.sentence_end], begins[self._stop] = self._stop, True
        own_ids[self._merged_ids] = np.arange(len(model.words))
        self.scoring = model.table, model.begin_state, own_ids, begins

    def longer_ngrams(self) -> Iterator[np.ndarray]:
        for ngrams in list_ngrams(self.model)[1:]:
            yield (rows := self._merged_ids[ngrams.rows])
            if self._stop is not None:
                openings = rows[rows[:, 0] == self._start]
                openings[:, 0] = self._stop
                yield openings


def mix(
    models: Sequence[LanguageModel],
    weights: Sequence[float] = (),
    held_out: Iterable[TrainingText] = (),
    *,
    progress: Progress = SILENT,
) -> LanguageModel:
    """With `weights` as given, else fitted on `held_out`, else equal."""
    began = time.perf_counter()
    _check(models, weights)
    words = spread(list(dict.fromkeys(word for model in models for word in _spellings(model))))
    index = dict(zip(words, range(len(words)), strict=True))
    parts = [_Component(model, index) for model in models]

    fingerprints = {mark for model in models for mark in model.info.fingerprints}
    if not weights and (held_out := list(held_out)):
        progress.update("Fitting the weights")
        fresh = [document for document in held_out if fingerprint(document.text) not in fingerprints]
        if not fresh:
            raise ModelError("These models were trained on all of that text. Fit weights on other text.")
        weights = _fit(parts, index, fresh)
        fingerprints.update(fingerprint(document.text) for document in fresh)
    shares = np.array(weights or [1.0] * len(models), float)
    shares /= shares.sum()

    progress.update("Merging the models")
    levels = assemble(_every_ngram(parts, len(words)))
    for depth, (level, rows) in enumerate(zip(levels, token_rows(levels), strict=True)):
        progress.update("Mixing probabilities", depth, len(levels))
        probs = np.zeros(len(level))
        for part, share in zip(parts, shares, strict=True):
            calls = [(*part.scoring, rows[first:stop].ravel(), depth + 1) for first, stop in spans(len(rows))]
            probs += share * np.concatenate(each(_probs, calls))[depth :: depth + 1]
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


def _check(models: Sequence[LanguageModel], weights: Sequence[float]) -> None:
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


def _spellings(model: LanguageModel) -> list[str]:
    """A model in capitals throughout is put in lower case, to share its words with the others."""
    capitals = all(word.upper() == word or word.startswith("<") for word in model.words)
    lower = [word.lower() for word in model.words]
    return lower if capitals and len(set(lower)) == len(lower) else model.words


def _every_ngram(parts: list[_Component], word_count: int) -> list[Listed]:
    by_order: list[list[np.ndarray]] = [[] for _ in range(max(part.model.order for part in parts))]
    by_order[0].append(np.arange(word_count, dtype=np.uint32)[:, None])
    for part in parts:
        for rows in part.longer_ngrams():
            by_order[rows.shape[1] - 1].append(rows)
    return [Listed(rows, *np.zeros((2, len(rows)), np.float32)) for rows in map(np.concatenate, by_order)]


def _fit(parts: list[_Component], index: dict[str, int], held_out: list[TrainingText]) -> list[float]:
    """Expectation maximization, over the words that at least one model knows."""
    corpus, unknown = gather_text(held_out, stops=STOP in index).corpus, index[UNKNOWN]
    spelled = map(parts[0].model.info.normalization, corpus.words)
    ids = [[index.get(word, unknown) for word in words] for words in spelled]
    text = corpus.encode(ids, [index[START]], [index[END]])
    counted = (text != index[START]) & (text != unknown)
    probs = np.column_stack([_probs(*part.scoring, text, len(text))[counted] for part in parts]) + 1e-300
    weights = np.full(len(parts), 1 / len(parts))
    for _ in range(200):
        before, weights = weights, weights * (1 / (probs @ weights) @ probs) / len(probs)
        if abs(weights - before).max() < 1e-5:
            break
    return np.maximum(weights, _LEAST_WEIGHT).tolist()


@kernel()
def _probs(
    table: np.ndarray, begin_state: int, own_ids: np.ndarray, begins: np.ndarray, text: np.ndarray, run: int
) -> np.ndarray:
    """Each word's probability, with the history forgotten every `run` words.

    A word that only other models know gets none, so that the mixture sums to one.
    """
    probs, state = np.zeros(len(text)), EMPTY_STATE
    for place, word in enumerate(text):
        log_prob, state = score(table, state if place % run else EMPTY_STATE, own_ids[word])
        if own_ids[word] >= 0:
            probs[place] = np.exp(min(log_prob, 0.0) * np.log(10))
        if begins[word]:
            state = begin_state
    return probs
