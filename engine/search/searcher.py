"""The whole search of a recording: the fit of the models, hints, and a lattice for each piece."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.search.beam import Beam
from engine.search.decoder import NO_HINTS, Decoder, SearchParams
from engine.search.greedy import FrameWord, greedy_words
from engine.search.hints import CandidateFinder
from engine.search.lattice import Lattice
from engine.search.lexicon import Lexicon
from engine.search.weighing import ModelFit, measure_fits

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
