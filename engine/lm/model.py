"""A language model of any kind, ready for `engine.lm.kernel.score`."""

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np

from engine.lm import layout, storage
from engine.lm.layout import ARC_CELLS, ARCS, EMPTY_STATE
from engine.lm.recipe import ModelInfo, fingerprint


class LanguageModel:
    """A back-off n-gram model, of words or classes: its words by id, and the table that scores them."""

    def __init__(self, info: ModelInfo, words: list[str], table: np.ndarray) -> None:
        """Raises `ValueError` unless the cells that the kernel takes on trust are sound."""
        table.flags.writeable = False
        self.info, self.words, self.table, self.order = info, words, table, info.order
        self.unknown = words.index(layout.UNKNOWN)
        self.sentence_start = words.index(layout.START)
        self.sentence_end = words.index(layout.END)

        word_count, class_map, unknown, _, token_count = table[: EMPTY_STATE + 1].tolist()
        first_arc = EMPTY_STATE + ARCS
        arcs = table[first_arc : first_arc + ARC_CELLS * token_count].reshape(token_count, ARC_CELLS)
        if class_map:
            self.tokens, within = table[class_map:].reshape(word_count, 2).T
        else:
            self.tokens, within = np.arange(len(words), dtype=np.uint32), np.zeros(len(words), np.uint32)
        if word_count != len(words) or unknown != self.unknown or self.tokens.max() >= token_count:
            raise ValueError("inconsistent header")

        self.begin_state = int(arcs[self.tokens[self.sentence_start], layout.NEXT]) & layout.MAX_CELLS
        self.within_class = within.view(np.float32)
        of_token = arcs[self.tokens, layout.LOG_PROB].view(np.float32)
        if not ((abs(of_token) < 1e4).all() and (abs(self.within_class) < 1e4).all()):
            raise ValueError("not probabilities")
        self.unigrams = of_token + self.within_class
        self.unigrams[self.sentence_start] = layout.NEVER

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        rarest_first = (self.words[word] for word in np.argsort(self.unigrams).tolist())
        return {word.lower(): word for word in rarest_first}

    @cached_property
    def vocabulary_id(self) -> str:
        vocabulary = "\n".join([repr(self.info.normalization), repr(self.info.classes), *sorted(self.words)])
        return hashlib.sha256(vocabulary.encode()).hexdigest()[:16]

    @property
    def spans_sentences(self) -> bool:
        return layout.STOP in self.index

    def normalize(self, word: str) -> tuple[str, ...]:
        """The model's words for one that the recognizer spells in lower case."""
        parts = self.info.normalization(word)
        return tuple(part if part in self.index else self._by_lower_case.get(part, part) for part in parts)

    def ids(self, word: str) -> tuple[int, ...]:
        if word in self.index and not self.info.normalization.changes_words:
            return (self.index[word],)
        return tuple(self.index.get(part, self.unknown) for part in self.normalize(word))

    def trained_on(self, document: str) -> bool:
        return fingerprint(document) in self.info.fingerprints

    @property
    def size(self) -> int:
        """In bytes, as a file."""
        return storage.file_size(self.info, self.words, len(self.table))

    def save(self, path: Path) -> None:
        storage.write_parts(path, self.info, self.words, self.table)
