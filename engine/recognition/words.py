"""A segment's result as the words of a draft: times, confidence, alternatives and marks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.draft import Alternative, Word
from engine.recognition.clinical_risk import opposites_of
from engine.recognition.confidence import SegmentResult, cautious_confidences
from engine.recognition.must_check import WordDoubts
from engine.search.confusion_network import PathAlternative

_MOST_ALTERNATIVES = 6
_TAIL_SECONDS = 0.08  # A word's sound lasts a frame and about this long after its last token.
_SCORE_DELTA_SCALE = 0.7
_OPPOSITE_SCORE_DELTA = 11.0  # The search saw nothing of it.


def draft_words(result: SegmentResult, first_frame: int) -> Iterator[Word]:
    """A segment's words in seconds, with their confidence, alternatives and marks."""
    words, frame_seconds = result.words, result.segment.frame_seconds
    if not words:
        return
    tail = 1 + result.segment.frames(_TAIL_SECONDS)
    frames = [(word.start, min(word.token_end + tail, word.end)) for word in words]
    times = [tuple(round((first_frame + frame) * frame_seconds, 2) for frame in span) for span in frames]
    confidences, paths = cautious_confidences(result).tolist(), paths_by_word(result)
    doubts = WordDoubts(result, paths)
    for at, mark in enumerate(doubts.marks()):
        text, (start, end), confidence = words[at].text, times[at], confidences[at]
        first = [*doubts.sound_alikes(at), *([mark.rival] if mark and mark.rival else [])]
        last = [PathAlternative(at, at + 1, other, _OPPOSITE_SCORE_DELTA) for other in opposites_of(text)]
        alternatives = _alternatives(_offered(first, paths[at], last), confidence, times)
        word = Word(text, start, end, round(confidence, 4), alternatives)
        word = replace(word, punctuation=result.punctuation.get(words[at].end))
        if mark:
            rival = mark.rival.text if mark.rival else ""
            word = replace(
                word, risk=mark.risk, risk_probability=mark.probability, rival=rival, stake=mark.stake
            )
        yield from _parts(word)


def paths_by_word(result: SegmentResult) -> list[list[PathAlternative]]:
    """The alternatives that replace each word, closest first."""
    texts = [word.text for word in result.words]
    paths: list[list[PathAlternative]] = [[] for _ in texts]
    for path in result.alternatives:
        path = _with_a_word(path, texts)
        for at in range(path.first, path.last):
            paths[at].append(path)
    return paths


def _with_a_word(path: PathAlternative, texts: list[str]) -> PathAlternative:
    """An insertion is offered together with a neighbour, since an alternative always replaces something."""
    if path.first < path.last:
        return path
    if path.last < len(texts):
        return PathAlternative(path.first, path.last + 1, f"{path.text} {texts[path.last]}", path.score_delta)
    return PathAlternative(path.first - 1, path.last, f"{texts[-1]} {path.text}", path.score_delta)


def _offered(
    first: list[PathAlternative], searched: list[PathAlternative], last: list[PathAlternative]
) -> list[PathAlternative]:
    """Each wording once. The search's own make room for the others."""
    offered: dict[tuple[int, int, str], PathAlternative] = {}
    for paths, room in ((first, 0), (searched, len(last)), (last, 0)):
        for path in paths:
            if len(offered) < _MOST_ALTERNATIVES - room:
                offered.setdefault((path.first, path.last, path.text), path)
    return list(offered.values())


def _alternatives(
    paths: list[PathAlternative], confidence: float, times: Sequence[tuple[float, ...]]
) -> tuple[Alternative, ...]:
    """They share the probability that the word is wrong with whatever the search never considered."""
    odds = [math.exp(-_SCORE_DELTA_SCALE * path.score_delta) for path in paths]
    scale = (1 - confidence) / (sum(odds) + 0.01)
    return tuple(
        Alternative(path.text, times[path.first][0], times[path.last - 1][1], round(scale * own, 4))
        for path, own in zip(paths, odds, strict=True)
    )


def _parts(word: Word) -> Iterator[Word]:
    """The search takes "new paragraph" and an office's phrases as one word."""
    parts = word.text.split()
    step = (word.end - word.start) / len(parts)
    for at, part in enumerate(parts):
        start, end = (round(word.start + edge * step, 3) for edge in (at, at + 1))
        marks = word.punctuation if at == len(parts) - 1 else None
        yield replace(word, text=part, start=start, end=end, punctuation=marks)
