"""An n-best list to a draft: the language models choose among the speech model's own wordings."""

import math
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.acoustic.n_best import START, NBest, Wording
from engine.draft import Alternative, Draft, Risk, Word
from engine.lm.layout import STOP
from engine.lm.model import LanguageModel
from engine.lm.scanning import BEGIN, scan
from engine.progress import SILENT, Progress
from engine.recognition.config import NO_PATIENTS, Patients
from engine.recognition.gaps import find_gaps
from engine.recognition.names import with_names_settled
from engine.recognition.other_languages import risk_of, said
from engine.scoring.counts import literal_words
from engine.search.greedy import FrameWord
from engine.search.lexicon import Lexicon
from engine.text.language import CHINESE, ENGLISH, FRENCH, language_of_words
from engine.unspaced import WRITTEN_WORD, begins_unspaced, joined

_ends_sentence = re.compile(r"[.!?;:。！？；：]\W*$").search
_LONGEST_UNSPACED = 6  # Characters in a word of a language model.
_COMMONEST = 200  # These words of a model tell its language.
_MOST_ALTERNATIVES, _LEAST_LIKELY = 6, 0.001
_HIGHEST, _UNCLEAR = 0.99, 0.3
_CLOSE = 0.02  # A rival this likely gets a word marked, if it has a clinical fact that the draft lacks.


@dataclass(frozen=True)
class RescoringWeights:
    """Beside the speech model's log probability. From tests/benchmarks/languages.py."""

    model: float = 0.3
    word: float = 1.0  # For each word, since a language model favours fewer.


WEIGHTS = {FRENCH: RescoringWeights(0.1), CHINESE: RescoringWeights(0.2)}
# Of the log odds that a word is right: a constant, the log of the share of all wordings that differ there,
# and the log of the speech model's doubt of it.
_CONFIDENCE = -0.9, -0.57, -0.38


@dataclass(frozen=True)
class ChosenWord:
    """A word of the best wording, with the others that would replace it and their probabilities."""

    wording: Wording
    rivals: list[tuple[Wording, float]]

    @property
    def evidence(self) -> tuple[float, float, float]:
        contested = sum(probability for _, probability in self.rivals)
        return 1.0, math.log(contested + 0.003), math.log(1.003 - math.exp(self.wording.score))


class Rescorer:
    """Drafts from emissions that have an n-best list. Models of another language have no say."""

    def __init__(
        self, lexicon: Lexicon | None, personal: Collection[str] = (), weights: RescoringWeights | None = None
    ) -> None:
        self._lexicon, self._personal, self._weights = lexicon, personal, weights
        self._all_models = lexicon.models if lexicon else ()

    @classmethod
    def of(cls, model: LanguageModel) -> "Rescorer":
        """For `words` alone, which needs no lexicon."""
        rescorer = cls(None)
        rescorer._all_models = (model,)
        return rescorer

    def draft(
        self, emissions: Emissions, progress: Progress = SILENT, patients: Patients = NO_PATIENTS
    ) -> Draft:
        words = self._words(emissions, 0, patients, progress)
        return Draft(tuple(words), tuple(find_gaps(emissions, words)), round(emissions.duration, 2))

    def previews(self, segments: Iterable[Emissions], patients: Patients = NO_PATIENTS) -> Iterator[Draft]:
        """The draft so far, after each segment as it comes."""
        words: list[Word] = []
        frames = 0
        for segment in segments:
            words += self._words(segment, frames, patients)
            frames += len(segment)
            yield Draft(tuple(words), (), round(frames * segment.frame_seconds, 2))

    def words(self, emissions: Emissions) -> list[FrameWord]:
        """The draft's words alone."""
        language = _language(emissions)
        return [
            FrameWord(text, word.wording.start, word.wording.end, word.wording.end)
            for word in self.chosen(emissions)
            for text in said(word.wording.text, language)
        ]

    def words_by_segment(self, emissions: Emissions) -> Iterator[list[FrameWord]]:
        """All at once, since all of them tell the language."""
        yield self.words(emissions)

    def chosen(self, emissions: Emissions, progress: Progress = SILENT) -> Iterator[ChosenWord]:
        assert emissions.n_best
        language, whole = _language(emissions), emissions.n_best
        models = [model for model, own in self._models if own == language]
        weights = self._weights or WEIGHTS.get(language, RescoringWeights())
        for start, end in zip((0, *emissions.ends), emissions.ends, strict=False):
            progress.update("Choosing the words", start, len(emissions))
            own = NBest.joined([whole.between(start, end)], [start])
            yield from _Climb(own, models, language, weights).best()

    @cached_property
    def _models(self) -> list[tuple[LanguageModel, str]]:
        return [(model, _language_of_model(model)) for model in self._all_models]

    def _words(
        self, emissions: Emissions, first_frame: int, patients: Patients, progress: Progress = SILENT
    ) -> list[Word]:
        assert emissions.n_best
        language = _language(emissions)

        def timed(chosen: Iterable[ChosenWord]) -> list[Word]:
            return [
                word
                for own in chosen
                for word in _draft_words(own, language, first_frame, emissions.frame_seconds)
            ]

        words = timed(self.chosen(emissions, progress))
        if language != ENGLISH:  # What is known of names is English.
            return words
        greedy = timed(ChosenWord(word, []) for word in emissions.n_best.words)
        return with_names_settled(words, greedy, patients, self._lexicon, self._personal)


class _Climb:
    """Takes the rival that gains most, until none does. So it can join changes from several hypotheses."""

    def __init__(
        self, n_best: NBest, models: Sequence[LanguageModel], language: str, weights: RescoringWeights
    ) -> None:
        self._n_best = n_best
        self._scorers = [_SentenceScorer(model, language, weights) for model in models]
        self._parts = {rival: self._words_of(rival) for rival in n_best.rivals}

    def best(self) -> list[ChosenWord]:
        taken: frozenset[Wording] = frozenset()
        while True:
            changes = [self._changed(taken, rival) for rival in self._n_best.rivals]
            wordings = [self._wording(own) for own in (taken, *changes)]
            scores = np.array([sum(rival.score for rival in own) for own in (taken, *changes)], float)
            for scorer in self._scorers:
                scores += scorer(wordings) / len(self._scorers)
            if scores.max() <= scores[0] + 1e-6:
                return _with_rivals(wordings, np.exp(scores - scores[0]).tolist())
            taken = changes[scores.argmax() - 1]

    def _changed(self, taken: frozenset[Wording], rival: Wording) -> frozenset[Wording]:
        """With the rival in place of those that it overlaps, or without it if it was taken."""
        apart = frozenset(own for own in taken if own.end <= rival.start or rival.end <= own.start)
        return apart if rival in taken else apart | {rival}

    def _wording(self, taken: Iterable[Wording]) -> list[Wording]:
        words = list(self._n_best.words)
        for rival in taken:
            first, last = (bisect_left(words, edge, key=START) for edge in (rival.start, rival.end))
            words[first:last] = self._parts[rival]
        return words

    def _words_of(self, rival: Wording) -> list[Wording]:
        """Each is as sure as the least sure of the words that it replaces."""
        texts = WRITTEN_WORD.findall(rival.text)
        score = min(
            (own.score for own in self._n_best.words if rival.start <= own.start < rival.end), default=0
        )
        edges = np.linspace(rival.start, rival.end, len(texts) + 1).astype(int).tolist()
        return [Wording(text, edges[at], edges[at + 1], score) for at, text in enumerate(texts)]


def _with_rivals(wordings: list[list[Wording]], odds: list[float]) -> list[ChosenWord]:
    """The first of `wordings` is the best, and each other differs from it in one place."""
    best = wordings[0]
    found: list[dict[Wording, float]] = [{} for _ in best]
    for other, own_odds in zip(wordings[1:], odds[1:], strict=True):
        first = _shared(best, other)
        after = _shared(best[first:][::-1], other[first:][::-1])
        if best and first + after == len(best) < len(other):  # An insertion is offered with a neighbour.
            first, after = (first - 1, after) if first else (0, after - 1)
        last = len(best) - after
        text = " ".join(word.text for word in other[first : len(other) - after])
        for at in range(first, last):
            rival = Wording(text, best[first].start, best[last - 1].end, 0.0)
            found[at][rival] = max(own_odds, found[at].get(rival, 0))
    return [
        ChosenWord(word, [(rival, own[rival] / total) for rival in sorted(own, key=own.__getitem__)[::-1]])
        for word, own in zip(best, found, strict=True)
        for total in [1 + sum(own.values())]
    ]


def _shared(ours: Sequence[Wording], theirs: Sequence[Wording]) -> int:
    """How many words both begin with."""
    pairs = enumerate(zip(ours, theirs, strict=False))
    differing = (at for at, (one, other) in pairs if one is not other and one.text != other.text)
    return next(differing, min(len(ours), len(theirs)))


class _SentenceScorer:
    """One model's weighted scores of whole wordings, in the sentences that the speech model wrote."""

    def __init__(self, model: LanguageModel, language: str, weights: RescoringWeights) -> None:
        self._model, self._language, self._weights = model, language, weights
        self._stop = [model.index[STOP]] if model.spans_sentences else [model.sentence_end, BEGIN]
        self._ids = cache(self._ids_of)

    def __call__(self, wordings: Sequence[Sequence[Wording]]) -> np.ndarray:
        texts = [[BEGIN, *self._encoded(words)] for words in wordings]
        text = np.fromiter(chain.from_iterable(texts), np.uint32)
        weights = self._weights
        scores = weights.model * math.log(10) * scan(self._model, text).log_probs.astype(float)
        counts = [sum(len(said(word.text, self._language)) for word in words) for words in wordings]
        firsts = np.cumsum([0, *map(len, texts[:-1])])
        return np.add.reduceat(scores, firsts) + weights.word * np.array(counts)

    def _encoded(self, words: Sequence[Wording]) -> Iterator[int]:
        sentence: list[str] = []
        for at, word in enumerate(words, 1):
            sentence += said(word.text, self._language)
            if at == len(words) or _ends_sentence(word.text):
                yield from self._ids(tuple(sentence))
                sentence = []

    def _ids_of(self, sentence: tuple[str, ...]) -> list[int]:
        return [own for word in self._divided(sentence) for own in self._model.ids(word)] + self._stop

    def _divided(self, words: Sequence[str]) -> Iterator[str]:
        """Characters are joined into the longest words that the model has."""
        at = 0
        while at < len(words):
            sizes = range(min(_LONGEST_UNSPACED, len(words) - at) * begins_unspaced(words[at]), 1, -1)
            size = next((own for own in sizes if "".join(words[at : at + own]) in self._model.index), 1)
            yield "".join(words[at : at + size])
            at += size


def _draft_words(chosen: ChosenWord, language: str, first_frame: int, frame_seconds: float) -> Iterator[Word]:
    def seconds(frame: float) -> float:
        return round((first_frame + frame) * frame_seconds, 3)

    written, start, end, _ = chosen.wording
    confidence = min(_HIGHEST, round(1 / (1 + math.exp(-np.dot(_CONFIDENCE, chosen.evidence))), 4))
    scale = (1 - confidence) / max(1 - confidence, sum(probability for _, probability in chosen.rivals))
    others = tuple(
        Alternative(
            joined(said(own.text, language)), seconds(own.start), seconds(own.end), round(scale * share, 4)
        )
        for own, share in chosen.rivals[:_MOST_ALTERNATIVES]
        if share >= _LEAST_LIKELY
    )
    texts = said(written, language)
    missed, rival = _missed_fact(chosen, language)
    unclear = Risk.UNCLEAR if confidence < _UNCLEAR else None
    for at, text in enumerate(texts):
        first, last = (seconds(start + (end - start) * edge / len(texts)) for edge in (at, at + 1))
        word = Word(text, first, last, confidence, others)
        if risk := risk_of(text, language) or missed or unclear:
            word = replace(word, risk=risk, risk_probability=round(1 - confidence, 4), rival=rival)
        yield word if language == ENGLISH else replace(word, written="" if at else written)


def _missed_fact(chosen: ChosenWord, language: str) -> tuple[Risk | None, str]:
    """The kind of fact, and the rival that has it. A dropped "no" leaves no word of its own to mark."""
    own = said(chosen.wording.text, language)
    for rival, share in chosen.rivals:
        words = said(rival.text, language)
        for word in words if share >= _CLOSE else ():
            if word not in own and (risk := risk_of(word, language)):
                return risk, joined(words)
    return None, ""


def _language(emissions: Emissions) -> str:
    assert emissions.n_best
    return language_of_words(literal_words(" ".join(word.text for word in emissions.n_best.words)))


def _language_of_model(model: LanguageModel) -> str:
    commonest = np.argsort(-model.unigrams)[:_COMMONEST].tolist()
    return language_of_words(literal_words(" ".join(model.words[word] for word in commonest)))
