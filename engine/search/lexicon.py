"""Every word that the search can find, and what the language models call it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.lm.model import LanguageModel
from engine.search import trie
from engine.search.aliases import PUNCTUATION, SILENT_MARK, TERM, WORD, Alias, standing_aliases
from engine.search.spellings import as_spellings, fits
from engine.text.proper_nouns import name_key

MODELS = 3  # The most that one search mixes.

NO_ID = -1
UNKNOWN = 0  # The reading of a word that is in no list.

_RAREST, _COMMON = 1e-8, 1e-6
_FEW_TERMS = 30


@dataclass(frozen=True)
class WordList:
    """Sorted spellings, with each one's probability in everyday English and in medical writing."""

    spellings: np.ndarray
    general: np.ndarray
    medical: np.ndarray

    def including(self, others: Sequence[np.ndarray]) -> "WordList":
        added = np.unique(np.concatenate(others))
        places = np.searchsorted(self.spellings, added)
        new = self.spellings.take(places, mode="clip") != added
        shares = (np.insert(share, places[new], 0) for share in (self.general, self.medical))
        return WordList(np.insert(self.spellings, places[new], added[new]), *shares)


class Readings(NamedTuple):
    """The lexicon's entries, as arrays for the kernels.

    A reading is one thing that a spelling can mean: "colon" is a word and a mark. Those of one trie node
    form a linked list.
    """

    first: np.ndarray  # By trie node; -1 where no word ends.
    next: np.ndarray  # By reading, like the rest: the next at the same node, or -1.
    kind: np.ndarray  # `WORD`, `TERM` and so on, from `aliases`.
    general: np.ndarray  # As in `WordList`. For a filler or a mark: its share among its kind.
    medical: np.ndarray
    words: np.ndarray  # [reading, model, 2]: each model's ids, since it may split a word in two.


class Lexicon:
    """A trie of spellings with their readings, tied to up to `MODELS` language models.

    Readings are numbered like `spellings`, and then like the aliases. The models are taken not to know
    the names whose keys are `withheld`.
    """

    def __init__(
        self,
        word_list: WordList,
        models: Sequence[LanguageModel],
        aliases: Sequence[Alias] = (),
        withheld: Collection[str] = (),
    ) -> None:
        self.models = tuple(models)
        silent = [mark for mark in PUNCTUATION if mark == "." or any(mark in model.index for model in models)]
        self._aliases = [alias for alias in (*standing_aliases(), *aliases) if fits(alias.spelling)]
        self._aliases += [Alias(mark, "", SILENT_MARK, mark=mark) for mark in silent]
        self.alias_spellings = as_spellings([alias.spelling for alias in self._aliases])
        self.favoured = frozenset(
            word for alias in aliases for word in alias.text.split()
        )  # Listed or learned.
        # The longer the office's list, the less likely each of its terms, as a log.
        self.crowding = math.log(max(1, sum(alias.kind == TERM for alias in aliases) / _FEW_TERMS))

        common = word_list.spellings[word_list.general > _COMMON]
        contractions = [word.decode() for word in common[np.strings.find(common, b"'") >= 0]]
        spelled = [_spelled_words(model, contractions, withheld) for model in self.models]
        words = word_list.including([as_spellings([""]), self.alias_spellings, *(own for own, _ in spelled)])
        self.spellings = words.spellings
        self.trie, ends = trie.build(self.spellings)
        self._nodes = np.concatenate([ends, ends[np.searchsorted(self.spellings, self.alias_spellings)]])
        self.readings = self._readings(words, self._model_ids(spelled))
        self.silent_marks = np.flatnonzero(self.readings.kind == SILENT_MARK)

    def _model_ids(self, spelled: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        ids = np.full((len(self._nodes), MODELS, 2), NO_ID, np.int32)
        for at, (model, (spellings, own)) in enumerate(zip(self.models, spelled, strict=True)):
            ids[:, at, 0] = model.unknown
            ids[np.searchsorted(self.spellings, spellings), at] = own
            ids[len(self.spellings) :, at] = [_ids(model, alias.text, alias.mark) for alias in self._aliases]
        return ids

    def _readings(self, words: WordList, ids: np.ndarray) -> Readings:
        count, aliases = len(self.spellings), self._aliases
        first, following = np.full(len(self.trie.parent), -1, np.int32), np.full(len(ids), -1, np.int32)
        first[self._nodes[1:count]] = np.arange(1, count)
        for reading, node in enumerate(self._nodes[count:], count):
            following[reading], first[node] = first[node], reading
        kind = np.array([alias.kind for alias in aliases], np.uint8)
        of_text = words.general[self.find([alias.text for alias in aliases])]
        general = np.where(np.isin(kind, (WORD, TERM)), of_text, [alias.share for alias in aliases])
        return Readings(
            first,
            following,
            np.concatenate([np.full(count, WORD, np.uint8), kind]),
            np.maximum(np.concatenate([words.general, general]), _RAREST).astype(np.float32),
            np.concatenate([words.medical, [alias.medical for alias in aliases]]).astype(np.float32),
            ids,
        )

    def text(self, reading: int) -> str:
        if reading < len(self.spellings):
            return self.spellings[reading].decode()
        return self._aliases[reading - len(self.spellings)].text

    @cached_property
    def seen(self) -> np.ndarray:
        """By reading: whether any of the models knows it."""
        known = (self.readings.words[:, at, 0] != model.unknown for at, model in enumerate(self.models))
        return np.logical_or.reduce(list(known))

    @cached_property
    def taught(self) -> np.ndarray:
        """By reading: whether a model or a list of terms, and not just everyday English, has the word."""
        taught = self.seen.copy()
        taught[self.find([word for alias in self._aliases for word in alias.text.split()])] = True
        taught[UNKNOWN] = False
        return taught

    @cached_property
    def lookahead(self) -> np.ndarray:
        """By node: the log probability of the likeliest word below it. The last is for unlisted words."""
        probability = 0.1 * (self.readings.general + self.readings.medical)
        for at, model in enumerate(self.models):
            unigrams = 10**model.unigrams / len(self.models)
            unigrams[model.unknown] = 0
            probability += unigrams[self.readings.words[:, at, 0]]
        probability[self.readings.kind > TERM] = 1e-2
        probability[self.readings.kind == TERM] += 1e-2 * math.exp(-2 * self.crowding)
        best = trie.best_below(self.trie.parent, self._nodes, np.log(probability))
        return np.append(best - best[0], np.float32(-20))

    def find(self, words: Sequence[str]) -> np.ndarray:
        """Each word's reading as an ordinary word, or `UNKNOWN`."""
        wanted = as_spellings(words)
        places = np.searchsorted(self.spellings, wanted)
        return np.where(self.spellings.take(places, mode="clip") == wanted, places, UNKNOWN)


def _spelled_words(
    model: LanguageModel, contractions: list[str], withheld: Collection[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The model's words as the recognizer spells them, and their ids. It may hold contractions in parts."""
    words = {word.lower() for word in model.words if not word.startswith("<")}
    words |= {word for word in contractions if model.unknown not in model.ids(word)}
    spelled = [word for word in words if fits(word) and name_key(word) not in withheld]
    return as_spellings(spelled), np.array([_ids(model, word) for word in spelled], np.int32).reshape(-1, 2)


def _ids(model: LanguageModel, text: str, mark: str = "") -> tuple[int, int]:
    if mark:
        stop = model.index.get(".", model.sentence_end)
        return model.index.get(mark, NO_ID if mark == "," else stop), NO_ID
    ids = [number for word in text.split() for number in model.ids(word)] or [model.unknown]
    return ids[0], ids[-1] if len(ids) > 1 else NO_ID
