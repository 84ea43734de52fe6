"""Emissions to a draft, with one set of language models and office words."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.draft import Draft, Term, Word
from engine.errors import EarmarkError
from engine.jobs.threads import Threads
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
from engine.progress import SILENT, Progress
from engine.recognition.confidence import (
    BIAS,
    SegmentResult,
    greedy_result,
    lattice_result,
)
from engine.recognition.config import DEFAULT_PARAMS, NO_PATIENTS, DecodingConfig, Patients, SpeakerParams
from engine.recognition.gaps import find_gaps
from engine.recognition.must_check import within_budget
from engine.recognition.n_best import Rescorer
from engine.recognition.names import names_in, with_names_settled
from engine.recognition.revising import revised
from engine.recognition.starter import starter_model_path
from engine.recognition.vocabulary import is_medical, vocabulary
from engine.recognition.words import draft_words
from engine.search.acoustic_scale import AcousticScale
from engine.search.aliases import WORD, Alias, aliases_of
from engine.search.decoder import Searcher, SearchParams, SearchResult
from engine.search.greedy import FrameWord, greedy_words
from engine.search.lexicon import MODELS, Lexicon, WordList
from engine.search.mixture import LmWeights
from engine.search.phonetic_candidates import CandidateCosts, CandidateFinder
from engine.text.proper_nouns import name_key, proper_nouns

_CORRECTED = 0.003  # How likely a lately corrected term is, where no language model expects the greedy words.
# A speech model with a voice knows more medical words, and needs less help with them.
_VOICED = SearchParams(
    weights=LmWeights(general=0.3, filler=0.5, blank_scale=1.4),
    acoustic_scale=AcousticScale(unseen=1.3),
    candidate_costs=CandidateCosts(base=6.0),
)
_VOICED_TRUST = 0.6  # In the transducer, which has learned no voice.


class Recognizer:
    """The search, the confidence and the care for names, set up for one doctor.

    Without a lexicon, it writes the greedy words. `personal` are the keys of the names in the lexicon.
    """

    def __init__(
        self,
        lexicon: Lexicon | None,
        speaker: SpeakerParams = DEFAULT_PARAMS,
        personal: Collection[str] = (),
        voiced: bool = False,
    ) -> None:
        self._personal, self.speaker = personal, speaker
        self.lexicon, self.params = lexicon, _search_params(speaker, voiced)
        self.searcher = lexicon and Searcher(lexicon, speaker.rates)
        self.trust = _VOICED_TRUST if voiced else 1.0
        self._rescorer = Rescorer(lexicon, personal)

    def draft(
        self, emissions: Emissions, progress: Progress = SILENT, patients: Patients = NO_PATIENTS
    ) -> Draft:
        if emissions.n_best:
            return self._rescorer.draft(emissions, progress, patients)
        words: list[Word] = []
        greedy: list[Word] = []
        results = revised(self.segment_results(emissions), self.lexicon, patients.history)
        for found, start in zip(results, (0, *emissions.ends), strict=False):
            progress.update("Choosing the words", start, len(emissions))
            words += draft_words(found, start)
            greedy += draft_words(greedy_result(found.segment), start)
        words = within_budget(with_names_settled(words, greedy, patients, self.lexicon, self._personal))
        return Draft(tuple(words), tuple(find_gaps(emissions, words)), round(emissions.duration, 2))

    def previews(self, segments: Iterable[Emissions], patients: Patients = NO_PATIENTS) -> Iterator[Draft]:
        """The draft so far, after each segment as it comes."""
        segments = iter(segments)
        first = list(islice(segments, 1))
        segments = chain(first, segments)
        if first and first[0].n_best:
            yield from self._rescorer.previews(segments, patients)
            return
        results: Iterator[SegmentResult] = map(greedy_result, segments)
        if searcher := self.searcher:
            results = map(self._result, searcher.search_live(segments, self.params))
        words: list[Word] = []
        frames = 0
        for found in revised(results, self.lexicon, patients.history):
            chosen, greedy = (
                list(draft_words(each, frames)) for each in (found, greedy_result(found.segment))
            )
            words += with_names_settled(chosen, greedy, patients, self.lexicon, self._personal)
            frames += len(found.segment)
            yield Draft(tuple(within_budget(words)), (), round(frames * found.segment.frame_seconds, 2))

    def segment_results(self, emissions: Emissions) -> Iterator[SegmentResult]:
        """Each segment's words, with their evidence and alternatives."""
        if not self.searcher:
            return map(greedy_result, emissions.segments())
        if emissions.encodings is None:
            return map(self._result, self.searcher.search_ahead(emissions, self.params))
        # Now the second opinion is the slower part, and each segment's stands alone.
        return Threads().map(self._result, zip(self.searcher.search(emissions, self.params)))

    def words(self, emissions: Emissions) -> list[FrameWord]:
        """The draft's words alone, on this thread, with frames counted from the start of the recording."""
        return list(chain.from_iterable(self.words_by_segment(emissions)))

    def words_by_segment(self, emissions: Emissions) -> Iterator[list[FrameWord]]:
        """The same, each segment's when it is asked for."""
        if emissions.n_best:
            yield from self._rescorer.words_by_segment(emissions)
            return
        by_segment: Iterable[list[FrameWord]] = map(greedy_words, emissions.segments())
        if searcher := self.searcher:
            results = map(self._result, searcher.search(emissions, self.params))
            by_segment = (found.words for found in revised(results, self.lexicon))
        for words, start in zip(by_segment, (0, *emissions.ends), strict=False):
            yield [
                FrameWord(text, word.start + start, word.token_end + start, word.end + start)
                for word in words
                for text in word.text.split()
            ]

    def _result(self, searched: SearchResult, progress: Progress = SILENT) -> SegmentResult:
        assert self.searcher
        found = lattice_result(searched, self.searcher, self.trust)
        found.evidence[BIAS] = np.full(len(found.words), self.speaker.confidence_bias)
        return found


def share_work(recognizers: Iterable[Recognizer]) -> None:
    """For those that will go through the same segments in turns. Their words stay the same."""
    CandidateFinder.share([each.searcher.finder for each in recognizers if each.searcher])


def _search_params(speaker: SpeakerParams, voiced: bool) -> SearchParams:
    params = _VOICED if voiced else SearchParams()
    weights = params.weights
    model, word = weights.model + speaker.model_weight, weights.word + speaker.word_bonus
    return replace(params, weights=weights._replace(model=model, word=word))


def recognizer_for(config: DecodingConfig, progress: Progress = SILENT) -> Recognizer:
    return lazy_recognizer(config).get([ModelFile(file) for file in config.models], progress)


def recognizer_of(
    models: Sequence[LanguageModel],
    terms: Iterable[Term] = (),
    starter: bool = True,
    speaker: SpeakerParams = DEFAULT_PARAMS,
    voiced: bool = False,
) -> Recognizer:
    if len(models) + starter > MODELS:
        raise EarmarkError(f"A draft can use at most {MODELS - 1} language models beside the starter model.")
    withheld, shared = names_in(models)
    models = [*models, load_model(starter_model_path())] if starter else models
    words = vocabulary()
    corrected = {term.text for term in speaker.terms}
    aliases = [
        Alias(recognized, meant, WORD, medical=_CORRECTED * (meant in corrected))
        for recognized, meant in speaker.mishearings
    ]
    aliases += aliases_of([*speaker.terms, *terms])
    lexicon = Lexicon(WordList(words.spellings, words.general, words.medical), models, aliases, withheld)
    nouns = proper_nouns()
    learned = {name_key(word) for word in (*corrected, *(meant for _, meant in speaker.mishearings))}
    shared |= {key for key in (learned & nouns.listed) - nouns.words if not is_medical(key)}
    return Recognizer(lexicon, speaker, withheld | shared, voiced)


class ModelFile:
    """A language model that is loaded on first use. It travels to a cluster as the model itself."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def model(self) -> LanguageModel:
        return load_model(self._path)

    def __getstate__(self) -> dict[str, LanguageModel]:
        return {"model": self.model}


@dataclass
class LazyRecognizer:
    """A recognizer that is built once, where it is first used. Its language models travel apart from it."""

    plain: bool
    terms: tuple[Term, ...]
    speaker: SpeakerParams
    voiced: bool
    _built: Recognizer | None = None

    def get(self, files: Sequence[ModelFile], progress: Progress = SILENT) -> Recognizer:
        if self.plain:
            return Recognizer(None)
        if self._built is None:
            starter_model_path(progress=progress)
            progress.update("Loading the language model")
            models = [file.model for file in files]
            self._built = recognizer_of(models, self.terms, speaker=self.speaker, voiced=self.voiced)
        return self._built

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_built": None}


def lazy_recognizer(config: DecodingConfig) -> LazyRecognizer:
    """The same one for the same models and words, until two others have been asked for."""
    if config.plain:
        return LazyRecognizer(True, (), DEFAULT_PARAMS, False)
    versions = tuple((file, file.stat().st_mtime_ns, file.stat().st_size) for file in config.models)
    return _recent(versions, config.terms, config.speaker, config.voiced)


@lru_cache(maxsize=2)
def _recent(
    _versions: object, terms: tuple[Term, ...], speaker: SpeakerParams, voiced: bool
) -> LazyRecognizer:
    return LazyRecognizer(False, terms, speaker, voiced)
