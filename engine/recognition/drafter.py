"""Emissions to a draft, with one set of language models and office words."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.draft import Draft, Term, Word
from engine.errors import EarmarkError
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
from engine.progress import SILENT, Progress
from engine.recognition.confidence import LEANING
from engine.recognition.findings import SegmentResult, greedy_result, lattice_result
from engine.recognition.gaps import find_gaps
from engine.recognition.habits import DEFAULT_PARAMS, SpeakerParams
from engine.recognition.model_names import names_in
from engine.recognition.naming import with_names_settled
from engine.recognition.patients import NO_PATIENTS, Patients
from engine.recognition.rarity import is_medical
from engine.recognition.starter import starter_model_path
from engine.recognition.terms import aliases_of
from engine.recognition.vocabulary import vocabulary
from engine.recognition.wording import draft_words
from engine.search.aliases import WORD, Alias
from engine.search.decoder import SearchParams
from engine.search.greedy import FrameWord, greedy_words
from engine.search.hints import CandidateCosts
from engine.search.lexicon import MODELS, Lexicon, WordList
from engine.search.mixture import LmWeights
from engine.search.searcher import SCREENING, Searcher, SearchResult
from engine.search.tempering import AcousticScale
from engine.text.proper_nouns import name_key, proper_nouns

if TYPE_CHECKING:
    from engine.recognition.drafting import DecodingConfig

_CORRECTED = 0.003  # How likely a lately corrected term is, where no language model expects what was heard.
# A speech model with a voice knows more medical words, and needs less help with them.
_VOICED = SearchParams(
    weights=LmWeights(general=0.3, filler=0.5, blank_scale=1.4),
    trust=AcousticScale(unseen=1.3),
    hints=CandidateCosts(base=6.0),
)


class Recognizer:
    """Without a lexicon, it writes what the acoustic model heard. `personal` are the keys of its names."""

    def __init__(
        self, lexicon: Lexicon | None, habits: SpeakerParams = DEFAULT_PARAMS, personal: Collection[str] = ()
    ) -> None:
        self._personal = personal
        self.lexicon, self.tuning, self._sureness = lexicon, tuning_for(habits), habits.sureness
        self.searcher = lexicon and Searcher(lexicon, habits.rates)

    def draft(
        self, emissions: Emissions, progress: Progress = SILENT, patients: Patients = NO_PATIENTS
    ) -> Draft:
        words: list[Word] = []
        heard: list[Word] = []
        for found, start in zip(self.findings(emissions), (0, *emissions.ends), strict=False):
            progress.update("Choosing the words", start, len(emissions))
            words += draft_words(found, start)
            heard += draft_words(greedy_result(found.piece), start)
        words = with_names_settled(words, heard, patients, self.lexicon, self._personal)
        return Draft(tuple(words), tuple(find_gaps(emissions, words)), round(emissions.duration, 2))

    def previews(
        self, pieces: Iterable[Emissions], patients: Patients = NO_PATIENTS
    ) -> Iterator[tuple[Emissions, Draft]]:
        """Each piece as it comes, with the draft up to its end."""
        findings: Iterator[SegmentResult] = map(greedy_result, pieces)
        if searcher := self.searcher:
            findings = self._weighed(searcher.search_live(pieces, self.tuning), searcher.lexicon)
        words: list[Word] = []
        frames = 0
        for found in findings:
            chosen, heard = (list(draft_words(each, frames)) for each in (found, greedy_result(found.piece)))
            words += with_names_settled(chosen, heard, patients, self.lexicon, self._personal)
            frames += len(found.piece)
            yield found.piece, Draft(tuple(words), (), round(frames * found.piece.frame_seconds, 2))

    def findings(self, emissions: Emissions) -> Iterator[SegmentResult]:
        """For each piece."""
        if searcher := self.searcher:
            return self._weighed(searcher.search_ahead(emissions, self.tuning), searcher.lexicon)
        return map(greedy_result, emissions.pieces())

    def words(self, emissions: Emissions, screening: bool = False) -> list[FrameWord]:
        """The draft's words alone, on this thread, with frames counted from the start of the recording."""
        by_piece: Iterable[list[FrameWord]] = map(greedy_words, emissions.pieces())
        if self.searcher:
            tuning = replace(SCREENING if screening else self.tuning, depth=0.1)
            by_piece = (found.words for found in self.searcher.search(emissions, tuning))
        return [
            FrameWord(text, word.start + start, word.heard + start, word.end + start)
            for words, start in zip(by_piece, (0, *emissions.ends), strict=False)
            for word in words
            for text in word.text.split()
        ]

    def _weighed(self, pieces: Iterable[SearchResult], lexicon: Lexicon) -> Iterator[SegmentResult]:
        for found in map(lattice_result, pieces, repeat(lexicon)):
            found.evidence[LEANING] = np.full(len(found.words), self._sureness)
            yield found


def tuning_for(habits: SpeakerParams) -> SearchParams:
    tuning = _VOICED if habits.voiced else SearchParams()
    weights = tuning.weights
    model, word = weights.model + habits.model_weight, weights.word + habits.word_bonus
    return replace(tuning, weights=weights._replace(model=model, word=word))


def recognizer_for(config: "DecodingConfig", progress: Progress = SILENT) -> Recognizer:
    if config.plain:
        return Recognizer(None)
    starter_model_path(progress=progress)
    progress.update("Loading the language model")
    versions = tuple((file.stat().st_mtime_ns, file.stat().st_size) for file in config.models)
    return _loaded(config.models, versions, config.terms, config.habits)


def recognizer_of(
    models: Sequence[LanguageModel],
    terms: Iterable[Term] = (),
    starter: bool = True,
    habits: SpeakerParams | None = None,
) -> Recognizer:
    if len(models) + starter > MODELS:
        raise EarmarkError(f"A draft can use at most {MODELS - 1} language models beside the starter model.")
    withheld, shared = names_in(models)
    models = [*models, load_model(starter_model_path())] if starter else models
    words, habits = vocabulary(), habits or DEFAULT_PARAMS
    corrected = {term.text for term in habits.terms}
    aliases = [
        Alias(heard, meant, WORD, medical=_CORRECTED * (meant in corrected))
        for heard, meant in habits.mishearings
    ]
    aliases += aliases_of([*habits.terms, *terms])
    lexicon = Lexicon(WordList(words.spellings, words.general, words.medical), models, aliases, withheld)
    nouns = proper_nouns()
    learned = {name_key(word) for word in (*corrected, *(meant for _, meant in habits.mishearings))}
    shared |= {key for key in (learned & nouns.listed) - nouns.words if not is_medical(key)}
    return Recognizer(lexicon, habits, withheld | shared)


@lru_cache(maxsize=2)
def _loaded(
    files: tuple[Path, ...], _versions: object, terms: tuple[Term, ...], habits: SpeakerParams | None
) -> Recognizer:
    return recognizer_of([load_model(file) for file in files], terms, habits=habits)
