"""Emissions to a draft, with one set of language models and office words."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.draft import Draft, Term, Word
from engine.errors import EarmarkError
from engine.lm.loading import load_model
from engine.progress import SILENT, Progress
from engine.recognition.evidence import acoustic_evidence, lattice_evidence
from engine.recognition.gaps import find_gaps
from engine.recognition.starter import starter_model_path
from engine.recognition.terms import aliases_of
from engine.recognition.vocabulary import vocabulary
from engine.recognition.wording import Findings, draft_words
from engine.search.decoder import Decoder, Tuning
from engine.search.greedy import Heard, greedy_words
from engine.search.hints import Hinter
from engine.search.lattice import Lattice
from engine.search.lexicon import MODELS, Lexicon, WordList
from engine.search.rivals import contest, unlike_greedy
from engine.search.weighing import Fit, measure_fits

if TYPE_CHECKING:
    from engine.recognition.drafting import Setup


_PREVIEW_PIECES = 12  # The weights of a preview follow this many of the latest pieces.


class Drafter:
    """Without a lexicon, it writes what the acoustic model heard."""

    def __init__(self, lexicon: Lexicon | None, tuning: Tuning | None = None) -> None:
        self.lexicon, self.tuning = lexicon, tuning or Tuning()
        self._hinter = lexicon and Hinter(lexicon)

    def draft(self, emissions: Emissions, progress: Progress = SILENT) -> Draft:
        words: list[Word] = []
        for found, start in zip(self.findings(emissions), (0, *emissions.ends), strict=False):
            progress.update("Choosing the words", start, len(emissions))
            words += draft_words(found, start, emissions.frame_seconds)
        return Draft(tuple(words), tuple(find_gaps(emissions, words)), round(emissions.duration, 2))

    def previews(self, pieces: Iterable[Emissions]) -> Iterator[tuple[Emissions, Draft]]:
        """Each piece as it comes, with the draft up to its end."""
        words: list[Word] = []
        recent: deque[list[Heard]] = deque(maxlen=_PREVIEW_PIECES)
        decoder, frames = self.lexicon and Decoder(self.lexicon, self.tuning), 0
        for piece in pieces:
            recent.append(heard := greedy_words(piece))
            if self.lexicon and decoder:
                fit = measure_fits(self.lexicon, recent)[-1]
                found = self._weighed(
                    piece, heard, fit, decoder.decode(piece, fit, self._hints(piece, heard, fit))
                )
            else:
                found = _as_heard(piece, heard)
            words += draft_words(found, frames, piece.frame_seconds)
            frames += len(piece)
            yield piece, Draft(tuple(words), (), round(frames * piece.frame_seconds, 2))

    def findings(self, emissions: Emissions) -> Iterator[Findings]:
        """For each piece."""
        pieces = emissions.pieces()
        heard = [greedy_words(piece) for piece in pieces]
        if self.lexicon is None:
            yield from map(_as_heard, pieces, heard)
            return
        decoder = Decoder(self.lexicon, self.tuning)
        # The compiled search runs ahead on its own thread, while this one prepares and weighs.
        ahead: deque[tuple[Emissions, list[Heard], Fit, Future[Lattice | None]]] = deque()
        with ThreadPoolExecutor(1) as searcher:
            for left, work in enumerate(
                zip(pieces, heard, measure_fits(self.lexicon, heard), strict=True), 1 - len(pieces)
            ):
                ahead.append((*work, searcher.submit(decoder.decode, work[0], work[2], self._hints(*work))))
                while len(ahead) > (3 if left else 0):
                    piece, words, fit, searched = ahead.popleft()
                    yield self._weighed(piece, words, fit, searched.result())

    def _hints(self, piece: Emissions, heard: list[Heard], fit: Fit) -> np.ndarray:
        assert self._hinter
        return self._hinter.hints(piece, heard, fit.strength, self.tuning.hints)

    def _weighed(self, piece: Emissions, heard: list[Heard], fit: Fit, lattice: Lattice | None) -> Findings:
        if not (lattice and self.lexicon and len((found := contest(lattice)).chosen)):
            return _as_heard(piece, heard)
        frames = (
            array[found.chosen].tolist()
            for array in (lattice.word, lattice.start, lattice.heard, lattice.end)
        )
        words = [Heard(lattice.texts[word], *span) for word, *span in zip(*frames, strict=True)]
        evidence = acoustic_evidence(piece, words)
        evidence |= lattice_evidence(lattice, found, words, heard, self.lexicon, fit.strength)
        rivals = sorted([*found.rivals, *unlike_greedy(words, heard)], key=lambda rival: rival.regret)
        distinct = {(rival.first, rival.last, rival.text): rival for rival in reversed(rivals)}
        return Findings(
            words,
            evidence,
            [rival for rival in rivals if rival is distinct[rival.first, rival.last, rival.text]],
        )


def _as_heard(piece: Emissions, heard: list[Heard]) -> Findings:
    return Findings(heard, acoustic_evidence(piece, heard) if heard else {}, [])


def drafter_for(setup: "Setup", progress: Progress = SILENT) -> Drafter:
    if setup.plain:
        return Drafter(None)
    if len(setup.models) >= MODELS:
        raise EarmarkError(f"A draft can use at most {MODELS - 1} language models beside the starter model.")
    files = tuple(dict.fromkeys([*setup.models, starter_model_path(progress=progress)]))
    progress.update("Loading the language model")
    return _loaded(
        files, tuple((file.stat().st_mtime_ns, file.stat().st_size) for file in files), setup.terms
    )


@lru_cache(maxsize=2)
def _loaded(files: tuple[Path, ...], _versions: object, terms: tuple[Term, ...]) -> Drafter:
    words = vocabulary()
    word_list = WordList(words.spellings, words.general, words.medical)
    return Drafter(Lexicon(word_list, [load_model(file) for file in files], aliases_of(terms)))
