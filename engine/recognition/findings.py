"""One piece's chosen words, with the evidence for them and their rivals."""

from dataclasses import dataclass

from engine.acoustic.emissions import Emissions
from engine.recognition.evidence import Evidence, acoustic_evidence, lattice_evidence
from engine.search.greedy import FrameWord, greedy_words
from engine.search.lexicon import Lexicon
from engine.search.rivals import PathAlternative, confusion_network, unlike_greedy
from engine.search.searcher import SearchResult


@dataclass(frozen=True)
class SegmentResult:
    piece: Emissions
    words: list[FrameWord]
    evidence: Evidence
    rivals: list[PathAlternative]  # Closest first.


def greedy_result(piece: Emissions) -> SegmentResult:
    words = greedy_words(piece)
    return SegmentResult(piece, words, acoustic_evidence(piece, words) if words else {}, [])


def lattice_result(searched: SearchResult, lexicon: Lexicon) -> SegmentResult:
    piece, lattice, words = searched.piece, searched.lattice, searched.words
    if not (lattice and words):
        return greedy_result(piece)
    network = confusion_network(lattice)
    evidence = acoustic_evidence(piece, words)
    evidence |= lattice_evidence(lattice, network, words, searched.heard, lexicon, searched.fit.strength)
    rivals: dict[tuple[int, int, str], PathAlternative] = {}
    for rival in sorted(
        [*network.rivals, *unlike_greedy(words, searched.heard)], key=lambda rival: rival.score_delta
    ):
        rivals.setdefault((rival.first, rival.last, rival.text), rival)
    return SegmentResult(piece, words, evidence, list(rivals.values()))
