"""Runs the beam search piece after piece, carrying the language models' context along."""

from dataclasses import dataclass, field, replace

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.search.beam import NO_WORD, Beam, Task, search
from engine.search.foreign import LETTER_TRUST, LETTER_WEIGHTS, has_letters, refitted
from engine.search.greedy import FrameWord
from engine.search.hints import CandidateCosts
from engine.search.lattice import Lattice, weigh
from engine.search.lexicon import UNKNOWN, Lexicon
from engine.search.memory import HINT, Arena
from engine.search.mixture import BEGIN_STATE, LmWeights, Mixture
from engine.search.tempering import AcousticScale, tempered
from engine.search.tokens import spelling_for
from engine.search.trie import spelling_of
from engine.search.weighing import ModelFit

NO_HINTS = np.zeros(0, HINT)
_CROWDING_COST = 1.3
_POSTERIOR_SCALE = 0.7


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
