"""Emissions to a draft, with one set of language models and office words."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import repeat
from pathlib import Path

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.audio.activity import without_peaks
from engine.draft import Alternative, Draft, Gap, Risk, Term, Word
from engine.errors import EarmarkError
from engine.lm.loading import load_model
from engine.lm.model import LanguageModel
from engine.progress import SILENT, Progress
from engine.recognition.clinical_risk import must_check
from engine.recognition.confidence import (
    BIAS,
    SegmentResult,
    cautious_confidences,
    greedy_result,
    lattice_result,
)
from engine.recognition.config import DEFAULT_PARAMS, NO_PATIENTS, DecodingConfig, Patients, SpeakerParams
from engine.recognition.names import names_in, with_names_settled
from engine.recognition.starter import starter_model_path
from engine.recognition.vocabulary import is_medical, vocabulary
from engine.search.acoustic_scale import AcousticScale
from engine.search.aliases import WORD, Alias, aliases_of
from engine.search.confusion_network import PathAlternative
from engine.search.decoder import SCREENING, Searcher, SearchParams, SearchResult
from engine.search.greedy import FrameWord, greedy_words
from engine.search.lexicon import MODELS, Lexicon, WordList
from engine.search.mixture import LmWeights
from engine.search.phonetic_candidates import CandidateCosts
from engine.text.proper_nouns import name_key, proper_nouns

_MOST_ALTERNATIVES = 6
_TAIL_SECONDS = 0.08  # A word's sound lasts a frame and about this long after its last token.
_SCORE_DELTA_SCALE = 0.7

_LOUD_DB, _FAINT_DB, _STEADY_DB = 15.0, 8.0, 3.5
# A breath is as faint as a doctor who has turned away, but shorter.
_LOUD_SECONDS, _FAINT_SECONDS = 0.3, 1.0
_SHORTEST_SECONDS = 0.45
_SYLLABLE_SECONDS = 0.16  # Anything shorter is a click.
_LULL_SECONDS = 1.5  # A longer one divides two gaps.
_REACH_SECONDS = 0.16  # A word's sound runs a little past its times.
_ENDING_SECONDS = 0.32

_CORRECTED = 0.003  # How likely a lately corrected term is, where no language model expects the greedy words.
# A speech model with a voice knows more medical words, and needs less help with them.
_VOICED = SearchParams(
    weights=LmWeights(general=0.3, filler=0.5, blank_scale=1.4),
    acoustic_scale=AcousticScale(unseen=1.3),
    candidate_costs=CandidateCosts(base=6.0),
)


def draft_words(result: SegmentResult, first_frame: int) -> Iterator[Word]:
    """A segment's words in seconds, with their confidence, alternatives and risk."""
    words, frame_seconds = result.words, result.segment.frame_seconds
    if not words:
        return
    texts = [word.text for word in words]
    tail = 1 + result.segment.frames(_TAIL_SECONDS)
    frames = [(word.start, min(word.token_end + tail, word.end)) for word in words]
    times = [tuple(round((first_frame + frame) * frame_seconds, 2) for frame in span) for span in frames]
    confidences = cautious_confidences(result).tolist()
    paths: list[list[PathAlternative]] = [[] for _ in words]
    for path in result.alternatives:
        path = _with_a_word(path, texts)
        for at in range(path.first, path.last):
            paths[at].append(path)
    risks = must_check(texts, confidences, paths)
    for text, (start, end), confidence, alternatives, risk in zip(
        texts, times, confidences, paths, risks, strict=True
    ):
        yield from _parts(text, start, end, confidence, _alternatives(alternatives, confidence, times), risk)


def _with_a_word(path: PathAlternative, texts: list[str]) -> PathAlternative:
    """An insertion is offered together with a neighbour, since an alternative always replaces something."""
    if path.first < path.last:
        return path
    if path.last < len(texts):
        return PathAlternative(path.first, path.last + 1, f"{path.text} {texts[path.last]}", path.score_delta)
    return PathAlternative(path.first - 1, path.last, f"{texts[-1]} {path.text}", path.score_delta)


def _alternatives(
    paths: list[PathAlternative], confidence: float, times: Sequence[tuple[float, ...]]
) -> tuple[Alternative, ...]:
    """They share the probability that the word is wrong with whatever the search never considered."""
    paths = paths[:_MOST_ALTERNATIVES]
    odds = [math.exp(-_SCORE_DELTA_SCALE * path.score_delta) for path in paths]
    scale = (1 - confidence) / (sum(odds) + 0.01)
    return tuple(
        Alternative(path.text, times[path.first][0], times[path.last - 1][1], round(scale * own, 4))
        for path, own in zip(paths, odds, strict=True)
    )


def _parts(
    text: str,
    start: float,
    end: float,
    confidence: float,
    alternatives: tuple[Alternative, ...],
    risk: Risk | None,
) -> Iterator[Word]:
    """The search takes "new paragraph" and an office's phrases as one word."""
    parts = text.split()
    step = (end - start) / len(parts)
    for at, part in enumerate(parts):
        span = round(start + at * step, 3), round(start + (at + 1) * step, 3)
        yield Word(part, *span, round(confidence, 4), alternatives, risk)


def find_gaps(emissions: Emissions, words: Sequence[Word]) -> list[Gap]:
    step, rise = emissions.frame_seconds, emissions.rise_db.astype(np.float32)
    if not len(rise):
        return []
    lasting = without_peaks(rise, max(1, emissions.frames(_SYLLABLE_SECONDS)))
    loud = (rise > max(_LOUD_DB, 0.6 * float(np.percentile(rise, 90)))) & (lasting > _FAINT_DB)
    gaps = []
    for frames in _wordless(np.flatnonzero(lasting > _FAINT_DB), step, words):
        faint = len(frames) * step >= _FAINT_SECONDS
        frames = frames if faint else frames[loud[frames]]
        if len(frames) * step >= _LOUD_SECONDS and (np.ptp(frames) + 1) * step >= _SHORTEST_SECONDS:
            gaps.append(Gap(round(float(frames[0]) * step, 2), round(float(frames[-1] + 1) * step, 2)))
    end = round(emissions.duration, 2)
    if _cut_off(emissions, words, gaps):
        start = round(max(0.0, end - _ENDING_SECONDS), 2)
        gaps.append(Gap(gaps.pop().start if gaps and gaps[-1].end >= start else start, end))
    return gaps


def _wordless(frames: np.ndarray, step: float, words: Sequence[Word]) -> Iterator[np.ndarray]:
    """Those of `frames` that no word accounts for, in runs that no word or long lull interrupts."""
    starts = [0.0, *(word.end + _REACH_SECONDS for word in words)]
    ends = [*(word.start - _REACH_SECONDS for word in words), np.inf]
    firsts, lasts = (np.searchsorted(frames * step, times).tolist() for times in (starts, ends))
    for first, last in zip(firsts, lasts, strict=True):
        if last > first:
            run = frames[first:last]
            yield from np.split(run, np.flatnonzero(np.diff(run) * step > _LULL_SECONDS) + 1)


def _cut_off(emissions: Emissions, words: Sequence[Word], gaps: Sequence[Gap]) -> bool:
    """Whether the last sound goes on from speech or begins a word, as the click of hanging up does not."""
    if not (words or gaps):
        return False
    since = emissions.duration - max(spans[-1].end for spans in (words, gaps) if spans)
    rise = emissions.rise_db[-max(1, emissions.frames(_SYLLABLE_SECONDS)) :]
    if since >= _ENDING_SECONDS:
        return bool(rise.min() > _FAINT_DB and rise.max() > _LOUD_DB)
    return bool(rise.max() > _FAINT_DB and rise[-1] > _STEADY_DB)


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
        self._personal, self._confidence_bias = personal, speaker.confidence_bias
        self.lexicon, self.params = lexicon, _search_params(speaker, voiced)
        self.searcher = lexicon and Searcher(lexicon, speaker.rates)

    def draft(
        self, emissions: Emissions, progress: Progress = SILENT, patients: Patients = NO_PATIENTS
    ) -> Draft:
        words: list[Word] = []
        greedy: list[Word] = []
        for found, start in zip(self.segment_results(emissions), (0, *emissions.ends), strict=False):
            progress.update("Choosing the words", start, len(emissions))
            words += draft_words(found, start)
            greedy += draft_words(greedy_result(found.segment), start)
        words = with_names_settled(words, greedy, patients, self.lexicon, self._personal)
        return Draft(tuple(words), tuple(find_gaps(emissions, words)), round(emissions.duration, 2))

    def previews(self, segments: Iterable[Emissions], patients: Patients = NO_PATIENTS) -> Iterator[Draft]:
        """The draft so far, after each segment as it comes."""
        results: Iterator[SegmentResult] = map(greedy_result, segments)
        if searcher := self.searcher:
            results = self._with_evidence(searcher.search_live(segments, self.params), searcher.lexicon)
        words: list[Word] = []
        frames = 0
        for found in results:
            chosen, greedy = (
                list(draft_words(each, frames)) for each in (found, greedy_result(found.segment))
            )
            words += with_names_settled(chosen, greedy, patients, self.lexicon, self._personal)
            frames += len(found.segment)
            yield Draft(tuple(words), (), round(frames * found.segment.frame_seconds, 2))

    def segment_results(self, emissions: Emissions) -> Iterator[SegmentResult]:
        """Each segment's words, with their evidence and alternatives."""
        if searcher := self.searcher:
            return self._with_evidence(searcher.search_ahead(emissions, self.params), searcher.lexicon)
        return map(greedy_result, emissions.segments())

    def words(self, emissions: Emissions, screening: bool = False) -> list[FrameWord]:
        """The draft's words alone, on this thread, with frames counted from the start of the recording."""
        by_segment: Iterable[list[FrameWord]] = map(greedy_words, emissions.segments())
        if self.searcher:
            params = replace(SCREENING if screening else self.params, depth=0.1)
            by_segment = (found.words for found in self.searcher.search(emissions, params))
        return [
            FrameWord(text, word.start + start, word.token_end + start, word.end + start)
            for words, start in zip(by_segment, (0, *emissions.ends), strict=False)
            for word in words
            for text in word.text.split()
        ]

    def _with_evidence(self, searched: Iterable[SearchResult], lexicon: Lexicon) -> Iterator[SegmentResult]:
        for found in map(lattice_result, searched, repeat(lexicon)):
            found.evidence[BIAS] = np.full(len(found.words), self._confidence_bias)
            yield found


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
