"""Every word that the search can find, and what the language models call it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.lm.model import Model
from engine.search import trie
from engine.search.spellings import as_spellings, fits
from engine.search.trie import Trie
from engine.text.marks import MARKS, SENTENCE_MARKS

MODELS = 3  # The most that one search mixes.

# Kinds of reading. A mark is punctuation, spoken or silent; a break is "new line" and the like.
WORD, TERM, FILLER, SPOKEN_MARK, SILENT_MARK, BREAK = range(6)
NO_ID = -1
UNKNOWN = 0  # The reading of a word that is spelled as heard.

_RAREST, _COMMON = 1e-8, 1e-6
_PUNCTUATION = ".:,"
_FILLERS = {"um": ("um", 1.0), "uh": ("uh", 1.0), "ah": ("uh", 0.3), "hmm": ("hmm", 0.01)} | {
    heard: (text, 0.02) for heard, text in {"a": "uh", "r": "uh", "er": "uh", "m": "um", "am": "um"}.items()
}
# Where the acoustic model's habits differ from the spoken form of reports.
_RESPELLED = {"o": "oh", "per cent": "percent", "mr": "mister", "mrs": "missus", "dr": "doctor"}
_SHARES = dict.fromkeys(["period", "comma", "colon"], 1.0) | {
    "new paragraph": 0.25,
    "new line": 0.25,
}


@dataclass(frozen=True)
class WordList:
    """Sorted spellings, with each one's probability in everyday English and in medical writing."""

    spellings: np.ndarray
    general: np.ndarray
    medical: np.ndarray


@dataclass(frozen=True)
class Alias:
    """Sounds spelled `heard` may mean the one or more words of `text`."""

    heard: str
    text: str
    kind: int = TERM
    share: float = 1.0
    mark: str = ""  # The punctuation that the language models see instead of `text`.


class Readings(NamedTuple):
    """What a spelling can mean. One trie node can have several."""

    first: np.ndarray  # By trie node; -1 where no word ends.
    next: np.ndarray
    kind: np.ndarray
    general: np.ndarray  # For a filler or a mark: its share among its kind.
    medical: np.ndarray
    words: np.ndarray  # [reading, model, 2]: a model may split a word in two. -1 is no second word.


class Lexicon:
    def __init__(self, word_list: WordList, models: Sequence[Model], aliases: Sequence[Alias] = ()) -> None:
        self.models = tuple(models)
        self._aliases = [alias for alias in (*_standing_aliases(), *aliases) if fits(alias.heard)]
        silent = [
            mark for mark in _PUNCTUATION if mark == "." or any(mark in model.index for model in models)
        ]
        self._aliases += [Alias(mark, "", SILENT_MARK, mark=mark) for mark in silent]
        common = word_list.spellings[word_list.general > _COMMON]
        contractions = [word.decode() for word in common[np.strings.find(common, b"'") >= 0]]
        spelled = [_spelled_words(model, contractions) for model in self.models]
        heard = as_spellings([alias.heard for alias in self._aliases])
        added = np.unique(np.concatenate([heard, as_spellings([""]), *(words for words, _ in spelled)]))
        places = np.searchsorted(word_list.spellings, added)
        new = word_list.spellings.take(places, mode="clip") != added
        self.spellings = np.insert(word_list.spellings, places[new], added[new])
        self.trie: Trie
        self.trie, ends = trie.build(self.spellings)

        count = len(self.spellings)
        words = np.full((count + len(self._aliases), MODELS, 2), -1, np.int32)
        for number, (model, (spellings, ids)) in enumerate(zip(self.models, spelled, strict=True)):
            words[:, number, 0] = model.unknown
            words[np.searchsorted(self.spellings, spellings), number] = ids
            words[count:, number] = [_ids(model, alias.text, alias.mark) for alias in self._aliases]

        plain = np.searchsorted(self.spellings, heard)
        texts = np.searchsorted(self.spellings, as_spellings([alias.text for alias in self._aliases]))
        general, medical = (
            np.insert(share, places[new], 0) for share in (word_list.general, word_list.medical)
        )
        kind = np.array([alias.kind for alias in self._aliases], np.uint8)
        shares = np.where(kind <= TERM, general.take(texts, mode="clip"), [a.share for a in self._aliases])
        self._nodes = np.concatenate([ends, ends[plain]])
        self.readings = Readings(
            np.full(len(self.trie.parent), -1, np.int32),
            np.full(len(words), -1, np.int32),
            np.concatenate([np.full(count, WORD, np.uint8), kind]),
            np.maximum(np.concatenate([general, shares]), _RAREST).astype(np.float32),
            np.concatenate([medical, np.zeros(len(kind))]).astype(np.float32),
            words,
        )
        self.alias_spellings = heard
        self.silent_marks = np.flatnonzero(self.readings.kind == SILENT_MARK)
        self.readings.first[ends[1:]] = np.arange(1, count)
        for reading, node in enumerate(self._nodes[count:], count):
            self.readings.next[reading], self.readings.first[node] = self.readings.first[node], reading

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
    def lookahead(self) -> np.ndarray:
        """By node: the log probability of the likeliest word below it. The last is for unlisted words."""
        probability = 0.1 * (self.readings.general + self.readings.medical)
        for at, model in enumerate(self.models):
            unigrams = 10**model.unigrams / len(self.models)
            unigrams[model.unknown] = 0
            probability += unigrams[self.readings.words[:, at, 0]]
        probability[self.readings.kind != WORD] = 1e-2
        best = trie.best_below(self.trie.parent, self._nodes, np.log(probability))
        return np.append(best - best[0], np.float32(-20))

    def find(self, words: Sequence[str]) -> np.ndarray:
        """Each word's reading as an ordinary word, or `UNKNOWN`."""
        wanted = as_spellings(words)
        places = np.searchsorted(self.spellings, wanted)
        return np.where(self.spellings.take(places, mode="clip") == wanted, places, UNKNOWN)


def _standing_aliases() -> list[Alias]:
    aliases = [Alias(heard, text, FILLER, share) for heard, (text, share) in _FILLERS.items()]
    aliases += [Alias(heard, text, WORD) for heard, text in _RESPELLED.items()]
    for words, written in MARKS.items():
        text = " ".join(words)
        mark = "." if written in SENTENCE_MARKS else written if written in _PUNCTUATION else ","
        if text != "newline":  # It sounds like "new line".
            aliases.append(
                Alias(text, text, BREAK if "\n" in written else SPOKEN_MARK, _SHARES.get(text, 0.01), mark)
            )
    return aliases


def _spelled_words(model: Model, contractions: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The model's words as the recognizer spells them, and their ids. It may hold contractions in parts."""
    words = {word.lower() for word in model.words if not word.startswith("<")}
    words |= {word for word in contractions if model.unknown not in model.ids(word)}
    spelled = [word for word in words if fits(word)]
    return as_spellings(spelled), np.array([_ids(model, word) for word in spelled], np.int32).reshape(-1, 2)


def _ids(model: Model, text: str, mark: str = "") -> tuple[int, int]:
    if mark:
        stop = model.index.get(".", model.sentence_end)
        return model.index.get(mark, NO_ID if mark == "," else stop), NO_ID
    ids = [number for word in text.split() for number in model.ids(word)] or [model.unknown]
    return ids[0], ids[-1] if len(ids) > 1 else NO_ID
