"""How well a model fits a text."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from engine.jit import kernel
from engine.lm.classes import is_placeholder, unseen_word_ids
from engine.lm.corpus import Gathered, gather_documents
from engine.lm.layout import UNKNOWN_OTHER
from engine.lm.model import LanguageModel
from engine.lm.parallel import each
from engine.lm.scanning import BEGIN, scan, sentence_spans
from engine.lm.storage import ModelError
from engine.lm.texts import TextForm, TrainingText

_KNOWN, _BY_CLASS, _UNKNOWN = 0, 1, 2


@dataclass(frozen=True)
class Measures:
    """Perplexity, out-of-vocabulary words and n-gram hits of one model on one text. Rates are fractions."""

    tokens: int  # What was scored: the words and, as in KenLM, the ends of sentences.
    sentences: int
    words: int
    oov_words: int
    log10: float
    log10_without_oov: float
    hit_rates: tuple[float | None, ...]  # The share of the text's n-grams that the model has, by order.
    coverage: float  # The share of words that are known along with their whole history.
    vocabulary_id: str  # Perplexities can be compared only where this is equal.
    documents_trained_on: int = 0

    @property
    def oov_rate(self) -> float:
        return self.oov_words / self.words if self.words else 0.0

    @property
    def entropy(self) -> float:
        """In bits a word."""
        return -self.log10 * math.log2(10) / self.tokens

    @property
    def perplexity(self) -> float:
        return _perplexity(self.log10, self.tokens)

    @property
    def perplexity_without_oov(self) -> float:
        return _perplexity(self.log10_without_oov, self.tokens - self.oov_words)

    def to_dict(self) -> dict[str, Any]:
        derived = "perplexity", "perplexity_without_oov", "entropy", "oov_rate"
        return asdict(self) | {name: getattr(self, name) for name in derived}


def evaluate(model: LanguageModel, documents: Iterable[TrainingText]) -> Measures:
    return evaluate_text(model, gather_text(documents, model.spans_sentences))


def evaluate_text(model: LanguageModel, text: Gathered) -> Measures:
    found = measure(model, encode(model, text))
    return replace(
        found,
        sentences=text.stops or found.sentences,
        words=found.words - text.stops,
        documents_trained_on=len(set(text.fingerprints).intersection(model.info.fingerprints)),
    )


def gather_text(documents: Iterable[TrainingText], stops: bool = False) -> Gathered:
    text = gather_documents(documents, stops)
    if not text.corpus.sentences:
        raise ModelError("There are no words in that text.")
    return text


def encode(model: LanguageModel, text: Gathered) -> np.ndarray:
    """Text that was tokenized by its user keeps its case; spoken form is matched in any case."""
    spell = model.info.normalization if text.forms == {TextForm.TOKENS} else model.normalize
    parts, index = list(map(spell, text.corpus.words)), model.index
    if model.info.classes:
        unseen = sorted({word for spelled in parts for word in spelled if word not in index})
        index = index | unseen_word_ids(model, unseen, text.tags)
    ids = [[index.get(word, model.unknown) for word in spelled] for spelled in parts]
    return text.corpus.encode(ids, [BEGIN], [model.sentence_end])


def measure(model: LanguageModel, text: np.ndarray) -> Measures:
    kinds = np.full(len(model.words), _KNOWN, np.uint8)
    kinds[model.unknown] = _UNKNOWN
    if model.info.classes:
        kinds[[is_placeholder(word) for word in model.words]] = _BY_CLASS
        kinds[model.index.get(UNKNOWN_OTHER, model.unknown)] = _UNKNOWN
    log_probs, lengths = scan(model, text)
    parts = [slice(*span) for span in sentence_spans(text)]
    tallies = each(
        _tally, [(text[part], log_probs[part], lengths[part], kinds, model.order) for part in parts]
    )
    sums: list[Any] = [sum(column) for column in zip(*tallies, strict=True)]
    totals, seen, covered, sentences = sums

    hit_rates = []
    for order in range(1, model.order + 1):
        hits = seen[_KNOWN, order:, order:].sum() + (order > 1) * seen[_BY_CLASS, order:, order:].sum()
        hit_rates.append(float(hits / possible) if (possible := seen[:, order:].sum()) else None)
    scored = int(seen.sum())
    return Measures(
        tokens=scored,
        sentences=sentences,
        words=scored - sentences,
        oov_words=scored - int(seen[_KNOWN].sum()),
        log10=float(totals.sum()),
        log10_without_oov=float(totals[_KNOWN]),
        hit_rates=tuple(hit_rates),
        coverage=covered / scored,
        vocabulary_id=model.vocabulary_id,
    )


def _perplexity(log10: float, count: int) -> float:
    return 10 ** min(-log10 / count, 300) if count else 1.0


@kernel()
def _tally(
    text: np.ndarray, log_probs: np.ndarray, lengths: np.ndarray, kinds: np.ndarray, order: int
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """By kind of word: the total, and counts by the longest n-gram possible and the one found."""
    totals, seen = np.zeros(3), np.zeros((3, order + 1, order + 1), np.int64)
    covered = sentences = possible = known_history = 0
    for place, word in enumerate(text):
        if word == BEGIN:
            sentences, possible, known_history = sentences + 1, 1, 1
            continue
        kind, possible = kinds[word], min(possible + 1, order)
        totals[kind] += log_probs[place]
        seen[kind, possible, lengths[place]] += 1
        covered += (kind != _UNKNOWN) & (known_history >= possible - 1)
        known_history = lengths[place] * (kind != _UNKNOWN)
    return totals, seen, covered, sentences
