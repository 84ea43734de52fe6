"""Ranks the words that could stand at one place in a dictation, by its sound and the language models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.jit import kernel
from engine.lm.loading import load_model
from engine.recognition.config import DecodingConfig
from engine.recognition.names import names_in
from engine.recognition.starter import starter_model_path
from engine.recognition.vocabulary import is_medical, vocabulary
from engine.search.forced_alignment import ForcedAligner
from engine.search.lexicon import MODELS, Lexicon, Readings, WordList
from engine.search.mixture import BEGIN_STATE, Mixture, model_probability
from engine.search.spellings import as_spellings
from engine.text.full_names import name_keys
from engine.text.name_cues import SURE_TITLES
from engine.text.proper_nouns import name_key, proper_nouns

# Tuned with tests/benchmarks/completion.py. Scores are natural logs, on the language models' scale.
SOUND_WEIGHT = 0.5
EVERYDAY_WEIGHT = 0.45  # How much of a word's everyday probability is taken back, as in the search.
WORD_BONUS = 4.0  # For each word of a sequel, or the one with the fewest would always read best.
REJECTED_COST = 8.0  # For a word that the draft had here.
REPLACING_COST = 2.0  # For each standing word that a completion takes the place of.
MISSING_COST = 5.0  # That more words are to be typed after it, which the draft has no trace of,
MISSING_TOKEN_COST = 1.5  # and for each of their tokens.
OWN_SHARE = 3e-4  # The least probability of a listed term, or of a word in this report.

_OFFICE_SHARE, _STARTER_SHARE, _GENERAL_SHARE, _MEDICAL_SHARE = 0.7, 0.15, 0.05, 0.1
_TYPICAL = 1e-6  # A medical word's share of everyday English.
_SCORED, _HEARD, _FINALISTS = 8000, 700, 24  # How many words each stage passes on.


class Sequel(NamedTuple):
    """One way in which the dictation may go on after the word that is looked for."""

    sound: tuple[str, ...]  # The words said, to the end of the stretch.
    text: tuple[str, ...]  # The same for the language models: no fillers, and "." for a sentence's end.
    replaced: int = 0  # How many standing words the word then takes the place of.


@dataclass(frozen=True)
class Surroundings:
    """A stretch of the recording, with what is known of it on both sides of one word."""

    start: float
    end: float
    leads: tuple[tuple[str, ...], ...]  # What may have been said in it before the word.
    history: tuple[str, ...]  # The text before the word, for the language models.
    sequels: tuple[Sequel, ...]
    rejected: frozenset[str] = frozenset()  # The draft's words that a person has removed from it.


class Candidate(NamedTuple):
    """A word for the place, in lower case unless it is a listed term."""

    text: str
    replaced: int
    score: float


class WordRanker:
    """Ranks words for one dictation. Any thread may use it."""

    def __init__(self, config: DecodingConfig, emissions: Emissions) -> None:
        versions = tuple((file, file.stat().st_mtime_ns) for file in config.models)
        self._lexicon, self._mixture, self._usual, self._personal = _models(versions)
        self._emissions, self._patients = emissions, config.patients
        self.completions("a", Surroundings(0, 1, ((),), (), (Sequel((), ()),)), {})  # Loads the kernels.

    def completions(
        self, letters: str, around: Surroundings, own: Mapping[str, Sequence[str]]
    ) -> list[Candidate]:
        """The best first. `own` has the report's words and the listed terms, each with how it is said."""
        lexicon, letters = self._lexicon, letters.lower()
        low, high = np.searchsorted(lexicon.spellings, as_spellings([letters, f"{letters}\U0010ffff"]))
        readings = np.arange(max(1, low), high)
        readings = readings[np.argsort(-self._usual[readings], kind="stable")[:_SCORED]]
        priors = self._text_scores(around.history, readings[:, None])
        priors -= EVERYDAY_WEIGHT * np.log(lexicon.readings.general[readings] / _TYPICAL)
        order = np.argsort(-priors)[:_HEARD]
        found = dict(zip(map(lexicon.text, readings[order].tolist()), priors[order].tolist(), strict=True))
        titled = not SURE_TITLES.isdisjoint(around.history[-1:])
        found = {word: prior for word, prior in found.items() if not (titled or self._is_anothers(word))}
        said: dict[str, Sequence[str]] = {word: (word,) for word in found}
        for text, words in own.items():
            if text.lower().startswith(letters) and not self._is_anothers(text):
                found[text] = np.logaddexp(found.pop(text.lower(), -np.inf), math.log(OWN_SHARE))
                said[text] = words
        if not found:
            return []
        texts = list(found)
        sound = self._sound_scores(around, [said[text] for text in texts])
        priors = np.array([found[text] - REJECTED_COST * (text.lower() in around.rejected) for text in texts])
        scores = sound + priors[:, None]
        finalists = np.argsort(-scores.max(axis=1))[:_FINALISTS].tolist()
        scores = scores[finalists] + self._sequel_scores(around, [said[texts[at]] for at in finalists])
        best = zip(finalists, scores.argmax(axis=1).tolist(), scores.max(axis=1).tolist(), strict=True)
        ranked = [Candidate(texts[at], around.sequels[way].replaced, score) for at, way, score in best]
        return sorted(ranked, key=lambda candidate: -candidate.score)

    def scores(self, around: Surroundings, phrases: Sequence[Sequence[str]]) -> list[float]:
        """Of whole phrases for the place, on the scale of the completions."""
        text = self._text_scores(around.history, self._readings(phrases))[:, None]
        return (
            (self._sound_scores(around, phrases) + text + self._sequel_scores(around, phrases))
            .max(1)
            .tolist()
        )

    def _is_anothers(self, text: str) -> bool:
        """Whether it holds a name from another job, or from the reports that a model was trained on."""
        if not text.isalpha():
            return any(map(self._is_anothers, name_keys([text]) - {text}))
        keys = name_key(text), name_key(text).removesuffix("s")
        if not (key := next((key for key in keys if key in self._personal or key in self._patients.all), "")):
            return False
        ordinary = key not in self._personal and (key in proper_nouns().words or is_medical(key))
        return not ordinary and key not in name_keys([self._patients.own])

    def _sound_scores(self, around: Surroundings, phrases: Sequence[Sequence[str]]) -> np.ndarray:
        """[phrase, sequel]"""
        aligner = ForcedAligner(self._emissions, around.start, around.end)
        entry = aligner.forward(aligner.anywhere(), around.leads).max(axis=0)
        exits = aligner.backward([sequel.sound for sequel in around.sequels])
        free = aligner.anywhere(MISSING_TOKEN_COST / SOUND_WEIGHT)
        skipping = np.maximum.accumulate((exits + free)[:, ::-1], axis=1)[:, ::-1] - free
        replaced = np.array([sequel.replaced for sequel in around.sequels])
        skipping[
            replaced > 0
        ] = -np.inf  # A standing word goes only if the completion accounts for its sound.
        exits = np.maximum(exits, skipping - MISSING_COST / SOUND_WEIGHT)
        scores = (aligner.forward(entry, phrases)[:, None, :] + exits).max(axis=2)
        return SOUND_WEIGHT * scores - REPLACING_COST * replaced

    def _sequel_scores(self, around: Surroundings, phrases: Sequence[Sequence[str]]) -> np.ndarray:
        """[phrase, sequel]: how likely the sequel's text is after the phrase."""
        whole = [(*phrase, *sequel.text) for phrase in phrases for sequel in around.sequels]
        scores = self._text_scores(around.history, self._readings([*whole, *phrases]))
        bonus = WORD_BONUS * np.array([len(sequel.text) for sequel in around.sequels])
        return scores[: len(whole)].reshape(len(phrases), -1) - scores[len(whole) :, None] + bonus

    def _text_scores(self, history: Sequence[str], phrases: np.ndarray) -> np.ndarray:
        return _log_probabilities(
            self._mixture, self._lexicon.readings, self._readings([history])[0], phrases
        )

    def _readings(self, phrases: Sequence[Sequence[str]]) -> np.ndarray:
        """[phrase, word], filled up with -1."""
        lexicon, words = self._lexicon, sorted({word for phrase in phrases for word in phrase})
        numbers = dict(zip(words, lexicon.find(words).tolist(), strict=True))
        numbers["."] = int(lexicon.silent_marks[0])
        rows = np.full((len(phrases), max(map(len, phrases))), -1)
        for row, phrase in zip(rows, phrases, strict=True):
            row[: len(phrase)] = [numbers[word] for word in phrase]
        return rows


@lru_cache(maxsize=1)
def _models(versions: tuple[tuple[Path, int], ...]) -> tuple[Lexicon, Mixture, np.ndarray, set[str]]:
    """With each word's probability out of context, and the keys of the people whom the models know."""
    models = [load_model(file) for file, _ in versions]
    withheld, shared = names_in(models)
    words = vocabulary()
    sure = WordList(
        words.spellings[words.is_sure], words.general[words.is_sure], words.medical[words.is_sure]
    )
    lexicon = Lexicon(sure, [*models, load_model(starter_model_path())], (), withheld)
    shares = np.zeros(MODELS + 2)
    shares[: len(models)], shares[len(models)] = _OFFICE_SHARE / max(1, len(models)), _STARTER_SHARE
    shares[MODELS:] = _GENERAL_SHARE, _MEDICAL_SHARE
    usual = lexicon.readings.general + lexicon.readings.medical + lexicon.seen
    return lexicon, Mixture.of(lexicon, shares / shares.sum()), usual, withheld | shared


@kernel()
def _log_probabilities(
    mixture: Mixture, readings: Readings, history: np.ndarray, phrases: np.ndarray
) -> np.ndarray:
    """Of each phrase after the history, by the interpolated models and word lists."""
    begun = mixture.special_ids[:, BEGIN_STATE].copy()
    for model in range(MODELS):
        for word in history:
            begun[model] = model_probability(mixture, readings, model, begun[model], word)[1]
    result, states = np.zeros(len(phrases)), begun.copy()
    for row in range(len(phrases)):
        states[:] = begun
        for word in phrases[row]:
            if word < 0:
                break
            probability = mixture.shares[MODELS] * readings.general[word]
            probability += mixture.shares[MODELS + 1] * readings.medical[word]
            for model in range(MODELS):
                if mixture.shares[model]:
                    own, states[model] = model_probability(mixture, readings, model, states[model], word)
                    probability += mixture.shares[model] * own
            result[row] += math.log(probability)
    return result
