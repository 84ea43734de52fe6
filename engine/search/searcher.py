"""The whole search of a recording: the fit of the models, hints, and a lattice for each piece."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.search.beam import Beam
from engine.search.decoder import NO_HINTS, Decoder, Tuning
from engine.search.greedy import Heard, greedy_words
from engine.search.hints import Hinter
from engine.search.lattice import Lattice
from engine.search.lexicon import Lexicon
from engine.search.weighing import Fit, measure_fits

# About ten times as fast as the default, and less accurate: for telling many models apart roughly.
SCREENING = Tuning(Beam(hypotheses=24, width=10.0, tokens=11.0), hints=None)

_RECENT_PIECES = 12
_PIECES_AHEAD = 3


@dataclass(frozen=True)
class Searched:
    piece: Emissions
    heard: list[Heard]
    fit: Fit
    lattice: Lattice | None

    @property
    def words(self) -> list[Heard]:
        return self.lattice.words() if self.lattice else self.heard


class Searcher:
    """Several threads may use one at once."""

    def __init__(self, lexicon: Lexicon, usual_rates: tuple[float, float] | None = None) -> None:
        self.lexicon, self._usual_rates = lexicon, usual_rates

    def search(self, emissions: Emissions, tuning: Tuning) -> Iterator[Searched]:
        decoder = Decoder(self.lexicon, tuning)
        for piece, heard, fit in self._fitted(emissions):
            yield Searched(
                piece, heard, fit, decoder.decode(piece, heard, fit, self._hints(piece, heard, fit, tuning))
            )

    def search_ahead(self, emissions: Emissions, tuning: Tuning) -> Iterator[Searched]:
        """The same, with the beam running on a second thread while the caller works on earlier pieces."""
        decoder = Decoder(self.lexicon, tuning)
        ahead: deque[Future[Searched]] = deque()

        def searched(piece: Emissions, heard: list[Heard], fit: Fit, hints: np.ndarray) -> Searched:
            return Searched(piece, heard, fit, decoder.decode(piece, heard, fit, hints))

        with ThreadPoolExecutor(1) as thread:
            for work in self._fitted(emissions):
                ahead.append(thread.submit(searched, *work, self._hints(*work, tuning)))
                if len(ahead) > _PIECES_AHEAD:
                    yield ahead.popleft().result()
            yield from (coming.result() for coming in ahead)

    def search_live(self, pieces: Iterable[Emissions], tuning: Tuning) -> Iterator[Searched]:
        """For pieces that are still arriving. The weights follow the latest ones."""
        decoder = Decoder(self.lexicon, tuning)
        recent: deque[list[Heard]] = deque(maxlen=_RECENT_PIECES)
        for piece in pieces:
            recent.append(heard := greedy_words(piece))
            fit = measure_fits(self.lexicon, recent, self._usual_rates)[-1]
            yield Searched(
                piece, heard, fit, decoder.decode(piece, heard, fit, self._hints(piece, heard, fit, tuning))
            )

    def _fitted(self, emissions: Emissions) -> Iterator[tuple[Emissions, list[Heard], Fit]]:
        pieces = emissions.pieces()
        heard = [greedy_words(piece) for piece in pieces]
        return zip(pieces, heard, measure_fits(self.lexicon, heard, self._usual_rates), strict=True)

    def _hints(self, piece: Emissions, heard: list[Heard], fit: Fit, tuning: Tuning) -> np.ndarray:
        return self._hinter.hints(piece, heard, fit.strength, tuning.hints) if tuning.hints else NO_HINTS

    @cached_property
    def _hinter(self) -> Hinter:
        return Hinter(self.lexicon)
