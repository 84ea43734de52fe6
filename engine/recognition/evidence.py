"""What bears on whether each word of a piece is right, as named columns."""

from collections.abc import Sequence

import numpy as np

from engine.acoustic.emissions import Emissions
from engine.audio.activity import FRAME_SECONDS
from engine.draft import FILLERS
from engine.search.aliases import WORD
from engine.search.greedy import FrameWord
from engine.search.lattice import Lattice
from engine.search.lexicon import UNKNOWN, Lexicon
from engine.search.rivals import ConfusionNetwork

Evidence = dict[str, np.ndarray]


def acoustic_evidence(piece: Emissions, words: Sequence[FrameWord]) -> Evidence:
    starts, heard, ends = (
        np.array([(word.start, word.heard, word.end) for word in words], int).reshape(-1, 3).T
    )
    peak = np.maximum(piece.scores[:, 0], piece.blank).astype(float)
    doubt, loud = (np.append(0, np.cumsum(values)) for values in (-peak, piece.rise_db > 15))
    loud = loud * (piece.frame_seconds / FRAME_SECONDS)
    letters = np.array([len(word.text) for word in words])
    summed = np.log(doubt[ends] - doubt[starts] + 0.003)
    return {
        "one": np.ones(len(words)),
        "doubt": summed,
        "doubt_beside": _beside(summed, np.maximum),
        "doubt_of_piece": np.full(len(words), np.log(doubt[-1] / max(1, len(words)) + 0.01)),
        "first_token": np.log(0.003 - peak[starts]),
        "letters": np.log(letters),
        "sound_after": np.log1p(loud[ends] - loud[np.minimum(heard, ends)]),
        "sound_per_letter": np.log((loud[ends] - loud[starts] + 1) / letters),
        "filler": np.array([word.text in FILLERS for word in words], float),
        "repeated": np.array(
            [bool(at) and word.text == words[at - 1].text for at, word in enumerate(words)], float
        ),
    }


def lattice_evidence(
    lattice: Lattice,
    network: ConfusionNetwork,
    words: Sequence[FrameWord],
    greedy: Sequence[FrameWord],
    lexicon: Lexicon,
    strength: float,
) -> Evidence:
    arcs, readings = network.chosen, lattice.reading[network.chosen]
    odds = np.log((network.posterior + 1e-3) / (1.001 - network.posterior))
    heard_at = {(word.text, word.start + shift) for word in greedy for shift in (-1, 0, 1)}
    as_heard = np.array([(word.text, word.start) in heard_at for word in words], float)
    worth = np.clip(lattice.worth[arcs], -12, 4)
    is_word = lexicon.readings.kind[readings] == WORD
    unseen = ~lexicon.seen[readings] & is_word
    return {
        "odds": odds,
        "odds_beside": _beside(odds, np.minimum),
        "margin": np.sqrt(network.margin.clip(0)),
        "margin_by_strength": np.sqrt(network.margin.clip(0)) * strength,
        "as_heard": as_heard,
        "as_heard_beside": _beside(as_heard, np.minimum),
        "acoustic": np.sqrt(np.clip(-lattice.acoustic[arcs], 0, 30)),
        "worth": worth,
        "worth_beside": _beside(worth, np.minimum),
        "rarity": -np.log(lexicon.readings.general[readings]) * is_word,
        "not_a_word": 1.0 - is_word,
        "unseen": unseen * strength,
        "unlisted": (readings == UNKNOWN).astype(float),
        "strength": np.full(len(arcs), strength),
    }


def _beside(values: np.ndarray, worse: np.ufunc) -> np.ndarray:
    padded = np.concatenate([values[1:2] if len(values) > 1 else values, values, values[-2:][:1]])
    return worse(padded[:-2], padded[2:])
