"""One piece's chosen words, with the evidence for them and their rivals."""

from dataclasses import dataclass

from engine.acoustic.emissions import Emissions
from engine.recognition.evidence import Evidence, acoustic_evidence, lattice_evidence
from engine.search.greedy import Heard, greedy_words
from engine.search.lexicon import Lexicon
from engine.search.rivals import Rival, contest, unlike_greedy
from engine.search.searcher import Searched


@dataclass(frozen=True)
class Findings:
    piece: Emissions
    words: list[Heard]
    evidence: Evidence
    rivals: list[Rival]  # Closest first.


def as_heard(piece: Emissions) -> Findings:
    words = greedy_words(piece)
    return Findings(piece, words, acoustic_evidence(piece, words) if words else {}, [])


def weighed(searched: Searched, lexicon: Lexicon) -> Findings:
    piece, lattice, words = searched.piece, searched.lattice, searched.words
    if not (lattice and words):
        return as_heard(piece)
    contested = contest(lattice)
    evidence = acoustic_evidence(piece, words)
    evidence |= lattice_evidence(lattice, contested, words, searched.heard, lexicon, searched.fit.strength)
    rivals: dict[tuple[int, int, str], Rival] = {}
    for rival in sorted(
        [*contested.rivals, *unlike_greedy(words, searched.heard)], key=lambda rival: rival.regret
    ):
        rivals.setdefault((rival.first, rival.last, rival.text), rival)
    return Findings(piece, words, evidence, list(rivals.values()))
