"""Reads training texts into one corpus of word ids, and picks a model's words from it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from engine.jit import kernel
from engine.lm.layout import END, START, STOP, UNKNOWN
from engine.lm.parallel import each, signed, spans
from engine.lm.recipe import Recipe, fingerprint
from engine.lm.storage import ModelError
from engine.lm.texts import TextForm, TrainingText
from engine.text.language import ENGLISH

_START, _END, _FIRST_WORD = 0, 1, 2
_NEWLINE = 10
_LINE_END = re.compile(b"\n")
_SEPARATES = np.isin(np.arange(256), list(b"\0\t\n\r "))  # As for KenLM's lmplz.


class _Shard(NamedTuple):
    tokens: np.ndarray  # Numbered within this part.
    counts: np.ndarray
    keys: np.ndarray
    spellings: bytes


class Corpus:
    """A text as word numbers, read in parallel shards. `words` are in order of first appearance."""

    def __init__(self, text: bytes | bytearray | memoryview) -> None:
        """`text` is UTF-8, and every line of it ends in a line feed."""
        line_ends = (_LINE_END.search(text, stop - 1) for _, stop in spans(len(text)))
        cuts = [0, *(found.end() if found else len(text) for found in line_ends)]
        data = np.frombuffer(memoryview(text).toreadonly(), np.uint8)
        parts = each(_read_part, [(data[first:stop],) for first, stop in pairwise(cuts)])

        keys = np.concatenate([part.keys for part in parts])
        _, first_seen, same = np.unique(keys, return_index=True, return_inverse=True)
        by_appearance = np.argsort(first_seen)
        numbers = np.split(
            np.argsort(by_appearance)[same] + _FIRST_WORD, np.cumsum([len(part.keys) for part in parts])
        )
        self._parts = [
            (part, np.append([_START, _END], own)) for part, own in zip(parts, numbers, strict=False)
        ]
        totals = np.zeros(_FIRST_WORD + len(first_seen), np.int64)
        for part, own in self._parts:
            totals[own] += part.counts

        spellings = b"".join(part.spellings for part in parts).decode(errors="replace").split("\n")
        self.words: list[str] = [spellings[at] for at in first_seen[by_appearance].tolist()]
        self.counts: list[int] = totals[_FIRST_WORD:].tolist()
        self.sentences = int(totals[_END])

    def encode(self, ids: Sequence[Sequence[int]], start: Sequence[int], end: Sequence[int]) -> np.ndarray:
        """Each of `words` as its `ids`, with `start` before each sentence and `end` after it."""
        spelled = [start, end, *ids]
        lengths = np.fromiter(map(len, spelled), np.int64, len(spelled))
        firsts, flat = np.cumsum(lengths) - lengths, np.fromiter(chain.from_iterable(spelled), np.uint32)
        sizes = [int(lengths[numbers] @ part.counts) for part, numbers in self._parts]
        encoded = np.empty(sum(sizes), np.uint32)
        calls = [
            (
                part.tokens,
                np.column_stack([firsts[numbers], lengths[numbers]]).astype(np.uint32),
                flat,
                encoded[at:],
            )
            for (part, numbers), at in zip(self._parts, accumulate(sizes, initial=0), strict=False)
        ]
        each(_rewrite, calls)
        return encoded


def spread(words: Sequence[str]) -> list[str]:
    """An order for ids in which related words lie evenly apart, as the scoring kernel expects."""
    golden_steps = np.arange(len(words), dtype=np.uint32) * np.uint32(0x9E3779B9)
    return [words[word] for word in np.argsort(golden_steps).tolist()]


def _read_part(data: np.ndarray) -> _Shard:
    tokens = np.empty(2 * len(data) + 1, np.uint32)  # Only the pages that are written take memory.
    spellings = np.empty(len(data), np.uint8)
    slots, counts = np.zeros((1 << 16, 2), np.uint64), np.zeros(1 << 15, np.int64)
    cursor = np.array([0, 1, _FIRST_WORD, 0])
    tokens[0] = _START
    while not _number_words(data, tokens, spellings, slots, counts, cursor):
        slots, counts = _grown(slots), np.pad(counts, (0, len(counts)))
    _, written, distinct, spelled = cursor.tolist()
    counts[_START] = counts[_END]
    keys = np.empty(distinct, np.uint64)
    keys[slots[:, 1]] = slots[:, 0]
    tokens.resize(written - 1, refcheck=False)
    return _Shard(tokens, counts[:distinct], keys[_FIRST_WORD:], spellings[:spelled].tobytes())


@kernel(inline="always")
def _slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    mask = np.uint64(len(slots) - 1)
    slot = (key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32) & mask
    while slots[slot, 0] != key and slots[slot, 1]:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel()
def _grown(slots: np.ndarray) -> np.ndarray:
    larger = np.zeros((2 * len(slots), 2), np.uint64)
    for old in range(len(slots)):
        if slots[old, 1]:
            new = _slot(larger, slots[old, 0])
            larger[new, 0], larger[new, 1] = slots[old, 0], slots[old, 1]
    return larger


@kernel(allocates=False)
def _number_words(
    data: np.ndarray,
    tokens: np.ndarray,
    spellings: np.ndarray,
    slots: np.ndarray,
    counts: np.ndarray,
    cursor: np.ndarray,
) -> bool:
    """Stops early when `counts` is full. As in KenLM, words are told apart by a 64-bit hash."""
    at, written, distinct, spelled = cursor[0], cursor[1], cursor[2], cursor[3]
    while at < len(data) and distinct < len(counts):
        first, key, byte = at, np.uint64(0xCBF29CE484222325), data[np.uint64(at)]
        while not _SEPARATES[byte]:
            key = (key ^ np.uint64(byte)) * np.uint64(0x100000001B3)
            at += 1
            byte = data[np.uint64(at)]
        if at > first:
            slot = _slot(slots, key)
            if not slots[slot, 1]:
                slots[slot, 0], slots[slot, 1] = key, distinct
                distinct += 1
                for place in range(first, at + 1):
                    spellings[spelled] = data[place] if place < at else _NEWLINE
                    spelled += 1
            tokens[np.uint64(written)] = slots[slot, 1]
            counts[slots[slot, 1]] += 1
            written += 1
        if byte == _NEWLINE:
            tokens[written], tokens[written + 1] = _END, _START
            counts[_END] += 1
            written += 2
        at += 1
    cursor[0], cursor[1], cursor[2], cursor[3] = at, written, distinct, spelled
    return at == len(data)


@kernel()
def _rewrite(tokens: np.ndarray, runs: np.ndarray, ids: np.ndarray, encoded: np.ndarray) -> None:
    written = 0
    for token in tokens:
        first, length = signed(runs[token, 0]), signed(runs[token, 1])
        if length == 1:
            encoded[written] = ids[first]
        else:
            for part in range(length):
                encoded[written + part] = ids[first + part]
        written += length


@dataclass
class Gathered:
    """Documents joined into one corpus, with what is known of them."""

    corpus: Corpus
    fingerprints: tuple[str, ...]
    tags: Counter[tuple[str, str]]
    forms: set[TextForm]
    taggable: bool  # Whether all the text without tags is in English.
    stops: int  # How many were put between sentences.


def gather_documents(documents: Iterable[TrainingText], stops: bool) -> Gathered:
    texts, fingerprints, forms, taggable, added = [], set(), set(), True, 0
    tags: Counter[tuple[str, str]] = Counter()
    for document in documents:
        texts.append(document.lines(stops))
        if stops and document.has_spoken_form:
            added += bytes(texts[-1]).count(f" {STOP} ".encode())
        fingerprints.add(fingerprint(document.text))
        tags.update(document.tags)
        forms.add(document.form)
        taggable &= bool(document.tags) or document.language == ENGLISH
    corpus = Corpus(texts[0] if len(texts) == 1 else b"".join(texts))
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
