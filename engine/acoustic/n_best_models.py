"""Runs any speech model that gives an n-best list, and keeps that list as emissions."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.acoustic.emissions import IMPOSSIBLE, Emissions
from engine.acoustic.encoder import transducer_encoder
from engine.acoustic.n_best import START, NBest, Wording
from engine.acoustic.transducer import transducer
from engine.audio.activity import FRAME_SECONDS
from engine.audio.segmentation import Segment
from engine.scoring.counts import literal_words
from engine.unspaced import WRITTEN_WORD

_STEPS = 4  # Frames to one of a segment's, so that every letter can have its own.
_TRANSDUCER_BEAM = 16
_TRANSDUCER_TOKEN = 0.24  # Seconds, unless the next word begins sooner.
_MOST_DROPPED = 2  # A rival with still fewer words has skipped a stretch, which any n-gram would welcome.


class TimedToken(NamedTuple):
    """A word piece with a space before it where it begins a word, timed in seconds."""

    text: str
    start: float = 0.0
    end: float = 0.0
    score: float = 0.0


class TokenList(NamedTuple):
    """One entry of an n-best list, with its log probability. Only the first needs its tokens' times."""

    tokens: list[TimedToken]
    score: float


class NBestModel:
    """`n_best` takes the samples of one segment, and gives the best hypothesis first."""

    def __init__(self, n_best: Callable[[np.ndarray], list[TokenList]]) -> None:
        self._n_best = n_best

    def emissions(self, segments: Iterable[Segment]) -> Iterator[tuple[Emissions, int]]:
        """Each segment's, with the number of frames that it shares with the next."""
        for segment in segments:
            hypotheses = self._n_best(segment.samples) if len(segment.samples) else []
            yield emissions_of(hypotheses, segment), segment.shared_with_next * _STEPS


def transducer_n_best(samples: np.ndarray) -> list[TokenList]:
    decoder, lists = transducer(), []
    for hypothesis in decoder.n_best(transducer_encoder().encode(samples), _TRANSDUCER_BEAM):
        tokens = [
            TimedToken(decoder.tokens[link.token], start, start + _TRANSDUCER_TOKEN, np.log(link.probability))
            for link in hypothesis.prefix.chain()
            for start in [link.frame * FRAME_SECONDS]
        ]
        lists.append(TokenList(tokens, hypothesis.score))
    return lists


def emissions_of(hypotheses: Sequence[TokenList], segment: Segment) -> Emissions:
    """The frames spell the best words, for what only needs to know where there is speech and what it is."""
    rise = segment.rise_db.repeat(_STEPS).astype(np.float16)
    sounding = (segment.sounding[:, None] * _STEPS + np.arange(_STEPS)).ravel()
    words = _words(hypotheses[0].tokens, sounding) if hypotheses else []
    ids, spoken = np.zeros((len(rise), 1), np.uint16), np.zeros(len(rise), bool)
    tokens, numbers = _letters()
    for word in words:
        letters = [numbers[letter] for letter in f" {word.text.lower()}" if letter in numbers]
        frames = np.linspace(word.start, word.end, len(letters), endpoint=False).astype(int)
        ids[frames[::-1], 0], spoken[frames] = letters[::-1], True
    scores, blank = (np.where(sure, 0, IMPOSSIBLE).astype(np.float16) for sure in (spoken[:, None], ~spoken))
    emissions = Emissions(tokens, ids, scores, blank, rise, (len(rise),), FRAME_SECONDS / _STEPS, True)
    return replace(emissions, n_best=NBest(tuple(words), tuple(_rivals(words, hypotheses))))


def _words(tokens: Sequence[TimedToken], sounding: np.ndarray) -> list[Wording]:
    """Each with frames of its own. `sounding` are those that the model heard."""
    letters = [letter for token in tokens for letter in _timed_letters(token)]
    found = list(WRITTEN_WORD.finditer("".join(letter.text for letter in letters)))[: len(sounding)]
    said = [[own for own in letters[word.start() : word.end()] if own.text.isalnum()] for word in found]
    places, scale = np.arange(len(found)), _STEPS / FRAME_SECONDS
    starts = np.array([round(own[0].start * scale) for own in said], int)
    starts = np.minimum(np.maximum.accumulate(starts - places), len(sounding) - len(found)) + places
    ends = np.clip([round(own[-1].end * scale) for own in said], starts + 1, [*starts[1:], len(sounding)])
    return [
        Wording(word[0], int(sounding[start]), int(sounding[end - 1]) + 1, round(float(score), 3))
        for word, start, end, own in zip(found, starts, ends, said, strict=True)
        for score in [sum(letter.score for letter in own)]
    ]


def _timed_letters(token: TimedToken) -> Iterator[TimedToken]:
    """Spaces and marks get no share of its time or its score."""
    count, start = max(1, sum(map(str.isalnum, token.text))), token.start
    for letter in token.text:
        share = letter.isalnum() / count
        end = start + share * (token.end - token.start)
        yield TimedToken(letter, start, end, share * token.score)
        start = end


def _rivals(words: Sequence[Wording], hypotheses: Sequence[TokenList]) -> list[Wording]:
    matcher = SequenceMatcher(None, b=[_key(word.text) for word in words], autojunk=False)
    best: dict[tuple[str, int, int], Wording] = {}
    for hypothesis in sorted(hypotheses[1:], key=lambda own: -own.score) if words else ():
        texts = WRITTEN_WORD.findall("".join(token.text for token in hypothesis.tokens))
        matcher.set_seq1(list(map(_key, texts)))
        for change, start, end, first, last in matcher.get_opcodes():
            own = texts[start:end]
            if change == "equal" or last - first - len(own) > _MOST_DROPPED or "\ufffd" in "".join(own):
                continue
            if first == last:  # An insertion goes with a neighbour, since a rival replaces something.
                own, first = (
                    ([*own, words[last].text], first) if not first else ([texts[start - 1], *own], first - 1)
                )
                last = first + 1
            score = round(float(hypothesis.score - hypotheses[0].score), 3)
            rival = Wording(" ".join(own), words[first].start, words[last - 1].end, min(score, 0.0))
            best.setdefault((_key(rival.text), first, last), rival)
    return sorted(best.values(), key=START)


def _key(text: str) -> str:
    return " ".join(literal_words(text))


@cache
def _letters() -> tuple[tuple[str, ...], dict[str, int]]:
    """The same for every segment, whatever its language."""
    tokens = (" ", *re.findall(r"[^\W_]|'", "".join(map(chr, range(0xD800)))))
    return tokens, {token: number for number, token in enumerate(tokens)}
