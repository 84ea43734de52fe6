"""The whole search of a recording: segment after segment, with the language models' context carried over."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.search.acoustic_scale import AcousticScale, tempered
from engine.search.arena import HINT, Arena
from engine.search.beam import NO_WORD, Beam, Task, search, spelling_for
from engine.search.greedy import FrameWord, greedy_words
from engine.search.lattice import Lattice, weigh
from engine.search.lexicon import UNKNOWN, Lexicon
from engine.search.lm_weights import ModelFit, measure_fits
from engine.search.mixture import BEGIN_STATE, LmWeights, Mixture
from engine.search.phonetic_candidates import CandidateCosts, CandidateFinder
from engine.search.trie import spelling_of
from engine.unspaced import begins_unspaced

# Tuned on wav2vec2. A model with letters has less liking for everyday words, so less is taken back.
LETTER_WEIGHTS = LmWeights(general=0.2, word=-3.5, unlisted_letter=-1.0)
LETTER_TRUST = AcousticScale(sure=1.05, keeping=0.0)

_EVERYDAY = 1e-5
# Another language has more than this share of unfamiliar words, and the language models gain less than this.
_UNFAMILIAR, _GAIN = 0.45, 0.5
_GAIN_HIDDEN = 5.0  # How many times over, where every word is unfamiliar.

NO_HINTS = np.zeros(0, HINT)
_CROWDING_COST = 1.3
_POSTERIOR_SCALE = 0.7


@cache
def has_letters(tokens: tuple[str, ...]) -> bool:
    return sum(len(token.strip()) <= 1 for token in tokens) > 0.9 * len(tokens)


def refitted(fit: ModelFit, heard: Sequence[FrameWord], lexicon: Lexicon) -> ModelFit | None:
    """A model that misspells much hides how well the language models fit. None in another language."""
    if 2 * sum(begins_unspaced(word.text) for word in heard) > len(heard):
        # Single characters say nothing of how a model of words fits, so it is enough that it knows them.
        known = set("".join(lexicon.models[0].words))
        if 2 * sum(word.text in known for word in heard) < len(heard):
            return None
        return replace(fit, shares=np.eye(len(fit.shares))[0], gain=np.inf)
    readings = lexicon.find([word.text for word in heard])
    familiar = lexicon.seen[readings] | (lexicon.readings.general[readings] > _EVERYDAY)
    unfamiliar = 1 - familiar.mean() if heard else 0.0
    if unfamiliar > _UNFAMILIAR and fit.gain < _GAIN:
        return None
    return replace(fit, gain=fit.gain * (1 + _GAIN_HIDDEN * unfamiliar))


@dataclass(frozen=True)
class SearchParams:
    """The defaults come from tests/benchmarks/tune_search.py."""

    beam: Beam = field(default_factory=Beam)
    weights: LmWeights = field(default_factory=LmWeights)
    trust: AcousticScale = field(default_factory=AcousticScale)
    hints: CandidateCosts | None = field(default_factory=CandidateCosts)
    letter_weights: LmWeights = LETTER_WEIGHTS
    letter_trust: AcousticScale = LETTER_TRUST
    depth: float = 14.0  # The lattice keeps the arcs whose best path is within this of the best.


class Decoder:
    """For one recording."""

    def __init__(self, lexicon: Lexicon, tuning: SearchParams) -> None:
        self._lexicon, self._tuning = lexicon, tuning
        self._mixture = Mixture.of(lexicon, np.zeros(0))
        self._states = np.append(self._mixture.marks[:, BEGIN_STATE], True).astype(np.int32)
        self._arena = Arena.allocate()

    def decode(
        self, piece: Emissions, heard: list[FrameWord], fit: ModelFit, hints: np.ndarray = NO_HINTS
    ) -> Lattice | None:
        """None where no path reached the end, and for speech in a language that the lexicon lacks."""
        arena, lexicon = self._arena, self._lexicon
        tuning = self._tuning
        if piece.foreign:
            if not (own := refitted(fit, heard, lexicon)):
                return None
            fit = own
            if has_letters(piece.tokens):
                tuning = replace(tuning, weights=tuning.letter_weights, trust=tuning.letter_trust)
        piece = tempered(piece, heard, lexicon, fit.strength, tuning.trust)
        weights = fit.weights(tuning.weights)
        task = Task(
            np.ascontiguousarray(piece.ids),
            piece.scores,
            piece.blank,
            hints,
            spelling_for(piece.tokens, piece.frame_seconds),
            lexicon.trie,
            lexicon.lookahead,
            lexicon.readings,
            lexicon.silent_marks,
            self._mixture._replace(shares=fit.shares),
            weights._replace(term=weights.term - _CROWDING_COST * lexicon.crowding),
        )
        arena.clear()
        search(task, self._tuning.beam, self._states, arena)
        junction_count, arc_count = arena.tally[["junctions", "arcs"]].item()
        junctions = arena.junctions[:junction_count]
        if not arc_count or junctions["frame"][-1] != len(piece):
            return None
        return self._lattice(arena.arcs[:arc_count], junctions, piece.tokens)

    def _lattice(self, arcs: np.ndarray, junctions: np.ndarray, tokens: tuple[str, ...]) -> Lattice:
        kept, posterior, score_delta, before, after, first = weigh(
            arcs, junctions, _POSTERIOR_SCALE, self._tuning.depth
        )
        arcs, best = arcs[kept], first.tolist()
        while after[best[-1]] >= 0:
            best.append(int(after[best[-1]]))
        self._states = self._arena.contexts[junctions["context"][arcs["target"][best[-1]]]].copy()

        # An unlisted word has no reading of its own, so its node tells it from the others.
        keys = np.where(arcs["reading"] == UNKNOWN, NO_WORD - 1 - arcs["node"], arcs["reading"])
        distinct, key_of_arc = np.unique(keys, return_inverse=True)
        numbers: dict[str, int] = {}
        words = np.array(
            [numbers.setdefault(self._text(key, tokens), len(numbers)) for key in distinct.tolist()]
        )
        return Lattice(
            texts=list(numbers),
            word=words[key_of_arc],
            reading=arcs["reading"],
            source=arcs["source"],
            target=arcs["target"],
            start=np.maximum(junctions["frame"][arcs["source"]], 0),
            heard=arcs["heard"],
            end=junctions["frame"][arcs["target"]],
            acoustic=arcs["score"] - arcs["worth"],
            worth=arcs["worth"],
            posterior=posterior,
            score_delta=score_delta,
            before=before,
            after=after,
            best=best,
        )

    def _text(self, key: int, tokens: tuple[str, ...]) -> str:
        if key >= NO_WORD:
            return self._lexicon.text(key) if key != NO_WORD else ""
        node, spelled = self._arena.unspell(NO_WORD - 1 - key, len(self._lexicon.trie.parent))
        beginning = spelling_of(self._lexicon.trie, node).decode(errors="ignore")
        return (beginning + "".join(tokens[token].strip() for token in spelled)).strip()


# About ten times as fast as the default, and less accurate: for telling many models apart roughly.
SCREENING = SearchParams(Beam(hypotheses=24, width=10.0, tokens=11.0), hints=None)

_RECENT_PIECES = 12
_PIECES_AHEAD = 3


@dataclass(frozen=True)
class SearchResult:
    piece: Emissions
    heard: list[FrameWord]
    fit: ModelFit
    lattice: Lattice | None

    @property
    def words(self) -> list[FrameWord]:
        return self.lattice.words() if self.lattice else self.heard


class Searcher:
    """Several threads may use one at once."""

    def __init__(self, lexicon: Lexicon, usual_rates: tuple[float, float] | None = None) -> None:
        self.lexicon, self._usual_rates = lexicon, usual_rates

    def search(self, emissions: Emissions, tuning: SearchParams) -> Iterator[SearchResult]:
        decoder = Decoder(self.lexicon, tuning)
        for piece, heard, fit in self._fitted(emissions):
            yield SearchResult(
                piece, heard, fit, decoder.decode(piece, heard, fit, self._hints(piece, heard, fit, tuning))
            )

    def search_ahead(self, emissions: Emissions, tuning: SearchParams) -> Iterator[SearchResult]:
        """The same, with the beam running on a second thread while the caller works on earlier pieces."""
        decoder = Decoder(self.lexicon, tuning)
        ahead: deque[Future[SearchResult]] = deque()

        def searched(
            piece: Emissions, heard: list[FrameWord], fit: ModelFit, hints: np.ndarray
        ) -> SearchResult:
            return SearchResult(piece, heard, fit, decoder.decode(piece, heard, fit, hints))

        with ThreadPoolExecutor(1) as thread:
            for work in self._fitted(emissions):
                ahead.append(thread.submit(searched, *work, self._hints(*work, tuning)))
                if len(ahead) > _PIECES_AHEAD:
                    yield ahead.popleft().result()
            yield from (coming.result() for coming in ahead)

    def search_live(self, pieces: Iterable[Emissions], tuning: SearchParams) -> Iterator[SearchResult]:
        """For pieces that are still arriving. The weights follow the latest ones."""
        decoder = Decoder(self.lexicon, tuning)
        recent: deque[list[FrameWord]] = deque(maxlen=_RECENT_PIECES)
        for piece in pieces:
            recent.append(heard := greedy_words(piece))
            fit = measure_fits(self.lexicon, recent, self._usual_rates)[-1]
            yield SearchResult(
                piece, heard, fit, decoder.decode(piece, heard, fit, self._hints(piece, heard, fit, tuning))
            )

    def _fitted(self, emissions: Emissions) -> Iterator[tuple[Emissions, list[FrameWord], ModelFit]]:
        pieces = emissions.pieces()
        heard = [greedy_words(piece) for piece in pieces]
        return zip(pieces, heard, measure_fits(self.lexicon, heard, self._usual_rates), strict=True)

    def _hints(
        self, piece: Emissions, heard: list[FrameWord], fit: ModelFit, tuning: SearchParams
    ) -> np.ndarray:
        return self._finder.hints(piece, heard, fit.strength, tuning.hints) if tuning.hints else NO_HINTS

    @cached_property
    def _finder(self) -> CandidateFinder:
        return CandidateFinder(self.lexicon)
