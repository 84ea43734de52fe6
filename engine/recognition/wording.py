"""Turns what was found in one piece into a draft's words."""

import math
from collections.abc import Iterator, Sequence

from engine.draft import Alternative, Risk, Word
from engine.recognition.caution import cautious_confidences
from engine.recognition.findings import SegmentResult
from engine.recognition.risks import must_check
from engine.search.rivals import PathAlternative

_MOST_ALTERNATIVES = 6
_TAIL_SECONDS = 0.08  # A word's sound lasts a frame and about this long after its last token.
_SCORE_DELTA_SCALE = 0.7


def draft_words(findings: SegmentResult, first_frame: int) -> Iterator[Word]:
    heard, frame_seconds = findings.words, findings.piece.frame_seconds
    if not heard:
        return
    texts = [word.text for word in heard]
    tail = 1 + findings.piece.frames(_TAIL_SECONDS)
    frames = [(word.start, min(word.heard + tail, word.end)) for word in heard]
    times = [tuple(round((first_frame + frame) * frame_seconds, 2) for frame in span) for span in frames]
    sureness = cautious_confidences(findings).tolist()
    rivals: list[list[PathAlternative]] = [[] for _ in heard]
    for rival in findings.rivals:
        rival = _with_a_word(rival, texts)
        for at in range(rival.first, rival.last):
            rivals[at].append(rival)
    risks = must_check(texts, sureness, rivals)
    for text, (start, end), confidence, others, risk in zip(
        texts, times, sureness, rivals, risks, strict=True
    ):
        yield from _parts(text, start, end, confidence, _alternatives(others, confidence, times), risk)


def _with_a_word(rival: PathAlternative, texts: list[str]) -> PathAlternative:
    """An insertion is offered together with a neighbour, since an alternative always replaces something."""
    if rival.first < rival.last:
        return rival
    if rival.last < len(texts):
        return PathAlternative(
            rival.first, rival.last + 1, f"{rival.text} {texts[rival.last]}", rival.score_delta
        )
    return PathAlternative(rival.first - 1, rival.last, f"{texts[-1]} {rival.text}", rival.score_delta)


def _alternatives(
    rivals: list[PathAlternative], confidence: float, times: Sequence[tuple[float, ...]]
) -> tuple[Alternative, ...]:
    """They share the probability that the word is wrong with whatever the search never considered."""
    rivals = rivals[:_MOST_ALTERNATIVES]
    odds = [math.exp(-_SCORE_DELTA_SCALE * rival.score_delta) for rival in rivals]
    scale = (1 - confidence) / (sum(odds) + 0.01)
    return tuple(
        Alternative(rival.text, times[rival.first][0], times[rival.last - 1][1], round(scale * own, 4))
        for rival, own in zip(rivals, odds, strict=True)
    )


def _parts(
    text: str, start: float, end: float, confidence: float, others: tuple[Alternative, ...], risk: Risk | None
) -> Iterator[Word]:
    """The search takes "new paragraph" and an office's phrases as one word."""
    parts = text.split()
    step = (end - start) / len(parts)
    for at, part in enumerate(parts):
        span = round(start + at * step, 3), round(start + (at + 1) * step, 3)
        yield Word(part, *span, round(confidence, 4), others, risk)
