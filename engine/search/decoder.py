"""The whole search of a recording: segment after segment, with the language models' context carried over."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.search.acoustic_scale import AcousticScale, scaled
from engine.search.arena import CANDIDATE, Arena
from engine.search.beam import NO_WORD, Beam, SearchInput, search, spelling_for
from engine.search.greedy import FrameWord, greedy_words
from engine.search.lattice import Lattice, forward_backward
from engine.search.lexicon import UNKNOWN, Lexicon
from engine.search.lm_weights import ModelFit, measure_fits
from engine.search.mixture import BEGIN_STATE, LmWeights, Mixture
from engine.search.phonetic_candidates import CandidateCosts, CandidateFinder
from engine.search.trie import spelling_of
from engine.unspaced import begins_unspaced

# Tuned on wav2vec2. A model with letters has less liking for everyday words, so less is taken back.
_LETTER_WEIGHTS = LmWeights(general=0.2, word=-3.5, unlisted_letter=-1.0)
_LETTER_SCALE = AcousticScale(sure=1.05, keeping=0.0)
_FOREIGN_BEAM = Beam(width=16.0, tokens=16.0)  # Another speech model may be less sure of the right token.

_EVERYDAY = 1e-5
# Another language has more than this share of unfamiliar words, and the language models gain less than this.
_UNFAMILIAR, _GAIN = 0.45, 0.5
_GAIN_HIDDEN = 5.0  # How many times over, where every word is unfamiliar.

_NO_CANDIDATES = np.zeros(0, CANDIDATE)
_CROWDING_COST = 1.3  # Taken off a term's least score, for each unit of `Lexicon.crowding`.
_POSTERIOR_SCALE = 0.7
_RECENT_SEGMENTS = 12
_SEGMENTS_AHEAD = 3


@dataclass(frozen=True)
class SearchParams:
    """Everything tunable in the search. The defaults come from tests/benchmarks/tune_search.py."""

    beam: Beam = field(default_factory=Beam)
    weights: LmWeights = field(default_factory=LmWeights)
    acoustic_scale: AcousticScale = field(default_factory=AcousticScale)
    candidate_costs: CandidateCosts | None = field(default_factory=CandidateCosts)
    letter_weights: LmWeights = _LETTER_WEIGHTS
    letter_scale: AcousticScale = _LETTER_SCALE
    depth: float = 14.0  # The lattice keeps the arcs whose best path is within this of the best.


@dataclass(frozen=True)
class SearchResult:
    """What the search found in one segment."""

    segment: Emissions
    greedy: list[FrameWord]
    fit: ModelFit
    weights: LmWeights
    lattice: Lattice | None  # None if no path reached the end, or in a language that the lexicon lacks.

    @property
    def words(self) -> list[FrameWord]:
        return self.lattice.words() if self.lattice else self.greedy


class Decoder:
    """The search's state within one recording: the context that the last segment left."""

    def __init__(self, lexicon: Lexicon, params: SearchParams) -> None:
        self._lexicon, self._params = lexicon, params
        self._mixture = Mixture.of(lexicon, np.zeros(0))
        self._states = np.append(self._mixture.special_ids[:, BEGIN_STATE], True).astype(np.int32)

    def decode(
        self, segment: Emissions, greedy: list[FrameWord], fit: ModelFit, candidates: np.ndarray
    ) -> SearchResult:
        """Searches the next segment."""
        lattice = self._search(segment, greedy, fit, candidates)
        return SearchResult(segment, greedy, fit, fit.weights(self._params.weights), lattice)

    def _search(
        self, segment: Emissions, greedy: list[FrameWord], fit: ModelFit, candidates: np.ndarray
    ) -> Lattice | None:
        lexicon, params = self._lexicon, self._params
        if segment.foreign:
            if not (own := _refitted(fit, greedy, lexicon)):
                return None
            fit, params = own, replace(params, beam=_FOREIGN_BEAM)
            if has_letters(segment.tokens):
                params = replace(params, weights=params.letter_weights, acoustic_scale=params.letter_scale)
        segment = scaled(segment, greedy, lexicon, fit.strength, params.acoustic_scale)
        weights = fit.weights(params.weights)
        task = SearchInput(
            np.ascontiguousarray(segment.ids),
            segment.scores,
            segment.blank,
            candidates,
            spelling_for(segment.tokens, segment.frame_seconds),
            lexicon.trie,
            lexicon.lookahead,
            lexicon.readings,
            lexicon.silent_marks,
            self._mixture._replace(shares=fit.shares),
            weights._replace(term=weights.term - _CROWDING_COST * lexicon.crowding),
        )
        arena = Arena.cleared()
        search(task, params.beam, self._states, arena)
        junction_count, arc_count = arena.counters[["junctions", "arcs"]].item()
        junctions = arena.junctions[:junction_count]
        if not arc_count or junctions["frame"][-1] != len(segment):
            return None
        return self._lattice(arena, arena.arcs[:arc_count], junctions, segment.tokens)

    def _lattice(
        self, arena: Arena, arcs: np.ndarray, junctions: np.ndarray, tokens: tuple[str, ...]
    ) -> Lattice:
        kept, posterior, score_delta, before, after, first = forward_backward(
            arcs, junctions, _POSTERIOR_SCALE, self._params.depth
        )
        arcs, best = arcs.take(kept), first.tolist()
        while after[best[-1]] >= 0:
            best.append(int(after[best[-1]]))
        self._states = arena.contexts[junctions["context"][arcs["target"][best[-1]]]].copy()

        # An unlisted word has no reading of its own, so its node tells it from the others.
        keys = np.where(arcs["reading"] == UNKNOWN, NO_WORD - 1 - arcs["node"], arcs["reading"])
        distinct, key_of_arc = np.unique(keys, return_inverse=True)
        numbers: dict[str, int] = {}
        words = np.array(
            [numbers.setdefault(self._text(arena, key, tokens), len(numbers)) for key in distinct.tolist()]
        )
        return Lattice(
            texts=list(numbers),
            word=words[key_of_arc],
            reading=arcs["reading"],
            source=arcs["source"],
            target=arcs["target"],
            start=np.maximum(junctions["frame"][arcs["source"]], 0),
            token_end=arcs["token_end"],
            end=junctions["frame"][arcs["target"]],
            acoustic=arcs["score"] - arcs["lm_score"],
            lm_score=arcs["lm_score"],
            posterior=posterior,
            score_delta=score_delta,
            before=before,
            after=after,
            best=best,
        )

    def _text(self, arena: Arena, key: int, tokens: tuple[str, ...]) -> str:
        if key >= NO_WORD:
            return self._lexicon.text(key) if key != NO_WORD else ""
        node, spelled = arena.unspell(NO_WORD - 1 - key, len(self._lexicon.trie.parent))
        beginning = spelling_of(self._lexicon.trie, node).decode(errors="ignore")
        return (beginning + "".join(tokens[token].strip() for token in spelled)).strip()


class Searcher:
    """The way into the search: decodes recordings with one lexicon. Several threads may use one at once."""

    def __init__(self, lexicon: Lexicon, usual_rates: tuple[float, float] | None = None) -> None:
        self.lexicon, self._usual_rates = lexicon, usual_rates

    def search(self, emissions: Emissions, params: SearchParams) -> Iterator[SearchResult]:
        """The result of each segment in turn, on this thread."""
        decoder = Decoder(self.lexicon, params)
        for segment, greedy, fit in self._fitted(emissions):
            yield decoder.decode(segment, greedy, fit, self._candidates(segment, greedy, fit, params))

    def search_ahead(self, emissions: Emissions, params: SearchParams) -> Iterator[SearchResult]:
        """The same, with the beam running on a second thread while the caller works on earlier segments."""
        decoder = Decoder(self.lexicon, params)
        ahead: deque[Future[SearchResult]] = deque()
        with ThreadPoolExecutor(1) as thread:
            for work in self._fitted(emissions):
                ahead.append(thread.submit(decoder.decode, *work, self._candidates(*work, params)))
                if len(ahead) > _SEGMENTS_AHEAD:
                    yield ahead.popleft().result()
            yield from (coming.result() for coming in ahead)

    def search_live(self, segments: Iterable[Emissions], params: SearchParams) -> Iterator[SearchResult]:
        """The same, for segments that are still arriving. The weights follow the latest ones."""
        decoder = Decoder(self.lexicon, params)
        recent: deque[list[FrameWord]] = deque(maxlen=_RECENT_SEGMENTS)
        for segment in segments:
            recent.append(greedy := greedy_words(segment))
            fit = measure_fits(self.lexicon, recent, self._usual_rates)[-1]
            yield decoder.decode(segment, greedy, fit, self._candidates(segment, greedy, fit, params))

    def _fitted(self, emissions: Emissions) -> Iterator[tuple[Emissions, list[FrameWord], ModelFit]]:
        segments = emissions.segments()
        greedy = [greedy_words(segment) for segment in segments]
        return zip(segments, greedy, measure_fits(self.lexicon, greedy, self._usual_rates), strict=True)

    def _candidates(
        self, segment: Emissions, greedy: list[FrameWord], fit: ModelFit, params: SearchParams
    ) -> np.ndarray:
        if costs := params.candidate_costs:
            return self.finder.find(segment, greedy, fit.strength, costs)
        return _NO_CANDIDATES

    @cached_property
    def finder(self) -> CandidateFinder:
        return CandidateFinder(self.lexicon)


@cache
def has_letters(tokens: tuple[str, ...]) -> bool:
    """Whether the acoustic model's tokens are letters, not word pieces."""
    return sum(len(token.strip()) <= 1 for token in tokens) > 0.9 * len(tokens)


def _refitted(fit: ModelFit, greedy: Sequence[FrameWord], lexicon: Lexicon) -> ModelFit | None:
    """The fit under another acoustic model, whose misspellings hide it. None in another language."""
    if 2 * sum(begins_unspaced(word.text) for word in greedy) > len(greedy):
        # Single characters say nothing of how a model of words fits, so it is enough that it knows them.
        known = set("".join(lexicon.models[0].words))
        if 2 * sum(word.text in known for word in greedy) < len(greedy):
            return None
        return replace(fit, shares=np.eye(len(fit.shares))[0], gain=np.inf)
    readings = lexicon.find([word.text for word in greedy])
    familiar = lexicon.seen[readings] | (lexicon.readings.general[readings] > _EVERYDAY)
    unfamiliar = 1 - familiar.mean() if greedy else 0.0
    if unfamiliar > _UNFAMILIAR and fit.gain < _GAIN:
        return None
    return replace(fit, gain=fit.gain * (1 + _GAIN_HIDDEN * unfamiliar))
