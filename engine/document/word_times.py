"""Times for the words of a truth, from timed words of the same recording."""

from collections.abc import Sequence
from itertools import groupby

from engine.draft import Word
from engine.scoring.alignment import align


def partners(texts: Sequence[str], timed_texts: Sequence[str]) -> list[int | None]:
    """For each of `texts`, the position of the timed word that it aligns with, as a hit or a substitution."""
    return [partner for own, partner in align(texts, timed_texts) if own is not None]


def time_words(texts: Sequence[str], timed: Sequence[Word], duration: float) -> list[Word]:
    """A word takes the times of its partner in `timed`. The others share the stretch that they fall in."""
    found = [None if at is None else timed[at] for at in partners(texts, [word.text for word in timed])]
    words: list[Word] = []
    for unpaired, run in groupby(range(len(texts)), lambda index: found[index] is None):
        indices = list(run)
        start = words[-1].end if words else 0.0
        after = found[indices[-1] + 1] if indices[-1] + 1 < len(texts) else None
        step = max((after.start if after else duration) - start, 0) / len(indices) if unpaired else 0
        for place, index in enumerate(indices):
            partner = found[index] or Word("", start + place * step, start + (place + 1) * step)
            begins = min(max(partner.start, words[-1].start if words else 0.0), duration)
            words.append(Word(texts[index], begins, min(max(partner.end, begins), duration)))
    return words
