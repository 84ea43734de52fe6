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
    LEANING,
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

_CORRECTED = 0.003  # How likely a lately corrected term is, where no language model expects what was heard.
# A speech model with a voice knows more medical words, and needs less help with them.
_VOICED = SearchParams(
    weights=LmWeights(general=0.3, filler=0.5, blank_scale=1.4),
    trust=AcousticScale(unseen=1.3),
    hints=CandidateCosts(base=6.0),
)


def draft_words(findings: SegmentResult, first_frame: int) -> Iterator[Word]:
    heard, frame_seconds = findings.words, findings.piece.frame_seconds
    if not heard:
        return
    texts = [word.text for word in heard]
    tail = 1 + findings.piece.frames(_TAIL_SECONDS)
    frames = [(word.start, min(word.heard + tail, word.end)) for word in heard]
    times = [tuple(round((first_frame + frame) * frame_seconds, 2) for frame in span) for span in frames]
    sureness = cautious_confidences(findings).tolist()
    rivals: list[list[PathAlternative]] = [[] for _ in heard]
    for rival in findings.rivals:
        rival = _with_a_word(rival, texts)
        for at in range(rival.first, rival.last):
            rivals[at].append(rival)
    risks = must_check(texts, sureness, rivals)
    for text, (start, end), confidence, others, risk in zip(
        texts, times, sureness, rivals, risks, strict=True
    ):
        yield from _parts(text, start, end, confidence, _alternatives(others, confidence, times), risk)


def _with_a_word(rival: PathAlternative, texts: list[str]) -> PathAlternative:
    """An insertion is offered together with a neighbour, since an alternative always replaces something."""
    if rival.first < rival.last:
        return rival
    if rival.last < len(texts):
        return PathAlternative(
            rival.first, rival.last + 1, f"{rival.text} {texts[rival.last]}", rival.score_delta
        )
    return PathAlternative(rival.first - 1, rival.last, f"{texts[-1]} {rival.text}", rival.score_delta)


def _alternatives(
    rivals: list[PathAlternative], confidence: float, times: Sequence[tuple[float, ...]]
) -> tuple[Alternative, ...]:
    """They share the probability that the word is wrong with whatever the search never considered."""
    rivals = rivals[:_MOST_ALTERNATIVES]
    odds = [math.exp(-_SCORE_DELTA_SCALE * rival.score_delta) for rival in rivals]
    scale = (1 - confidence) / (sum(odds) + 0.01)
    return tuple(
        Alternative(rival.text, times[rival.first][0], times[rival.last - 1][1], round(scale * own, 4))
        for rival, own in zip(rivals, odds, strict=True)
    )


def _parts(
    text: str, start: float, end: float, confidence: float, others: tuple[Alternative, ...], risk: Risk | None
) -> Iterator[Word]:
    """The search takes "new paragraph" and an office's phrases as one word."""
    parts = text.split()
    step = (end - start) / len(parts)
    for at, part in enumerate(parts):
        span = round(start + at * step, 3), round(start + (at + 1) * step, 3)
        yield Word(part, *span, round(confidence, 4), others, risk)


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
    """Without a lexicon, it writes what the acoustic model heard. `personal` are the keys of its names."""

    def __init__(
        self,
        lexicon: Lexicon | None,
        habits: SpeakerParams = DEFAULT_PARAMS,
        personal: Collection[str] = (),
        voiced: bool = False,
    ) -> None:
        self._personal = personal
        self.lexicon, self.tuning, self._sureness = lexicon, tuning_for(habits, voiced), habits.sureness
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

    def previews(self, pieces: Iterable[Emissions], patients: Patients = NO_PATIENTS) -> Iterator[Draft]:
        """The draft so far, after each segment as it comes."""
        findings: Iterator[SegmentResult] = map(greedy_result, pieces)
        if searcher := self.searcher:
            findings = self._weighed(searcher.search_live(pieces, self.tuning), searcher.lexicon)
        words: list[Word] = []
        frames = 0
        for found in findings:
            chosen, heard = (list(draft_words(each, frames)) for each in (found, greedy_result(found.piece)))
            words += with_names_settled(chosen, heard, patients, self.lexicon, self._personal)
            frames += len(found.piece)
            yield Draft(tuple(words), (), round(frames * found.piece.frame_seconds, 2))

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


def tuning_for(habits: SpeakerParams, voiced: bool = False) -> SearchParams:
    tuning = _VOICED if voiced or habits.voiced else SearchParams()
    weights = tuning.weights
    model, word = weights.model + habits.model_weight, weights.word + habits.word_bonus
    return replace(tuning, weights=weights._replace(model=model, word=word))


def recognizer_for(config: DecodingConfig, progress: Progress = SILENT) -> Recognizer:
    return lazy_recognizer(config).get([ModelFile(file) for file in config.models], progress)


def recognizer_of(
    models: Sequence[LanguageModel],
    terms: Iterable[Term] = (),
    starter: bool = True,
    habits: SpeakerParams | None = None,
    voiced: bool = False,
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
    return Recognizer(lexicon, habits, withheld | shared, voiced)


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
    habits: SpeakerParams
    voiced: bool
    _built: Recognizer | None = None

    def get(self, files: Sequence[ModelFile], progress: Progress = SILENT) -> Recognizer:
        if self.plain:
            return Recognizer(None)
        if self._built is None:
            starter_model_path(progress=progress)
            progress.update("Loading the language model")
            models = [file.model for file in files]
            self._built = recognizer_of(models, self.terms, habits=self.habits, voiced=self.voiced)
        return self._built

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_built": None}


def lazy_recognizer(config: DecodingConfig) -> LazyRecognizer:
    """The same one for the same models and words, until two others have been asked for."""
    if config.plain:
        return LazyRecognizer(True, (), DEFAULT_PARAMS, False)
    versions = tuple((file, file.stat().st_mtime_ns, file.stat().st_size) for file in config.models)
    return _recent(versions, config.terms, config.habits, config.voiced)


@lru_cache(maxsize=2)
def _recent(
    _versions: object, terms: tuple[Term, ...], habits: SpeakerParams, voiced: bool
) -> LazyRecognizer:
    return LazyRecognizer(False, terms, habits, voiced)
