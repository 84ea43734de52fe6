"""Works out what was said where a person has corrected the report."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby

from engine.document.timeline import respoken, spoken
from engine.draft import Word
from engine.scoring.alignment import align
from engine.text.numbers import MONTHS
from engine.text.spoken import spoken_forms

Form = tuple[str, ...]
Choices = tuple[Form, ...]

# The log probability that the audio from a start to an end says each of the candidates.
Fit = Callable[[float, float, Sequence[Sequence[str]]], list[float]]

# A person listened, so their text stands unless the draft's words fit the audio better by this much
# (in nats). tests/benchmarks/derived_truth.py --tune shows what other values would do.
TYPING_MARGIN = 18.0
DELETING_MARGIN = 4.0
DOUBT_MARGIN = 45.0  # More for each word, up to two, that the recognizer expects to have got wrong.
UNUSUAL_FORM_COST = 0.4

# Beyond this, trying each form of each word would hold up the typing.
MOST_CHOICES_TRIED = 12
MOST_ASIDES_TRIED = 4
MOST_WORDS_FITTED = 30

_WORD = r"[^\s,;:?!]*[^\s,;:?!.]"
_NUMBER = rf"(?=[^\s,;:?!]*\d){_WORD}(?:[,:]\d{_WORD}|[,:]\d)*"
_MONTH = "|".join(month.title() for month in MONTHS)
# What is read together: "5 mg", "3 x 4 cm", "March 3".
_PHRASE = rf"(?:(?:{_MONTH}|q\.) )?(?:{_NUMBER} (?:x |to (?=\d))?){{0,3}}(?:{_NUMBER}|{_WORD})"
_CHUNK = re.compile(rf"(?P<item>^ *\d\d?[.)](?!\S))|\n\s*|{_PHRASE}|\S", re.MULTILINE)


class Verbalizer:
    """Turns corrected report text into the words that were said.

    Without a `fit`, the audio has no say: typed text counts as said, and deleted text as not.
    """

    def __init__(self, fit: Fit | None = None) -> None:
        self.fit = fit
        self._settled = lru_cache(4096)(self._settle)

    def said(
        self, written: str, recognized: Sequence[Word], unwritten: frozenset[Word], before: Word, after: Word
    ) -> list[Word]:
        """What was said where the report has `written` and the draft had `recognized`.

        `before` and `after` stand. `unwritten` are the fillers, commands and marks of `recognized`.
        """
        chunks = [_choices(found[0], bool(found["item"])) for found in _CHUNK.finditer(written)]
        words: list[Word] = []
        reached = 0
        for disputed, first, last in _compare(chunks, recognized):
            left = recognized[reached - 1] if reached else before
            right = recognized[first] if first < len(recognized) else after
            old = tuple(recognized[reached:first])
            if disputed or old:
                words += self._settled(disputed, old, unwritten.intersection(old), left, right)
            words += recognized[first:last]
            reached = last
        return words

    def _settle(
        self,
        chunks: tuple[Choices, ...],
        recognized: tuple[Word, ...],
        unwritten: frozenset[Word],
        *around: Word,
    ) -> tuple[Word, ...]:
        left, right = around
        asides = [
            tuple(word.text for word in group)
            for aside, group in groupby(recognized, unwritten.__contains__)
            if aside
        ]
        forms = [_likeliest(choices, spoken(recognized)) for choices in chunks]
        typed = [*chain(*forms)]
        too_long = len(recognized) > MOST_WORDS_FITTED or len(typed) > 5 * MOST_WORDS_FITTED
        if too_long and (self.fit or 2 * len(typed) < len(recognized)):
            return recognized  # Whole sentences with no word in common were reworded, not misrecognized.
        if self.fit is None:
            leading = bool(recognized) and recognized[0] in unwritten
            kept = [text for aside in asides for text in aside if text not in typed]
            texts = [*kept, *typed] if leading else [*typed, *kept]
        else:
            texts = self._best_fitting(self.fit, chunks, forms, asides, recognized, left, right)
        if recognized:
            return respoken(recognized, texts, recognized[0].start, recognized[-1].end)
        return respoken((), texts, min(left.end, right.start), right.start)

    @staticmethod
    def _best_fitting(
        fit: Fit,
        chunks: tuple[Choices, ...],
        forms: list[Form],
        asides: list[Form],
        recognized: tuple[Word, ...],
        left: Word,
        right: Word,
    ) -> list[str]:
        def scores(candidates: Sequence[Sequence[Form]]) -> list[float]:
            whole = [
                [text for text in (left.text, *chain(*parts), right.text) if text] for parts in candidates
            ]
            return fit(left.start, right.end, whole)

        def best(candidates: list[list[Form]], cost: float = 0.0) -> list[Form]:
            values = [value - cost * rank for rank, value in enumerate(scores(candidates))]
            return candidates[values.index(max(values))]

        if len(chunks) <= MOST_CHOICES_TRIED:
            for at, choices in enumerate(chunks):
                if len(choices) > 1:
                    forms = best(
                        [[*forms[:at], form, *forms[at + 1 :]] for form in choices], UNUSUAL_FORM_COST
                    )
            for aside in asides[:MOST_ASIDES_TRIED]:
                placed = best([[*forms[:at], aside, *forms[at:]] for at in range(len(forms) + 1)])
                forms = best([placed, forms], DELETING_MARGIN)
        original = tuple(word.text for word in recognized)
        as_typed, as_recognized = scores([forms, [original]])
        margin = TYPING_MARGIN if any(choices[0] for choices in chunks) else DELETING_MARGIN
        margin += DOUBT_MARGIN * min(2, sum(1 - word.confidence for word in recognized))
        return [*chain(*forms)] if as_recognized - as_typed < margin else list(original)


@lru_cache(20_000)
def _choices(chunk: str, list_item: bool) -> Choices:
    if list_item:
        forms = [*spoken_forms(chunk + " "), *spoken_forms(f"{chunk[:-1]} .")]
    else:
        forms = [*spoken_forms(chunk), *spoken_forms(chunk, clipped=True)]
    return tuple(dict.fromkeys(map(tuple, forms))) or ((),)


def _likeliest(choices: Choices, recognized: str) -> Form:
    """The longest form that was recognized, else the commonest."""
    if len(choices) == 1:
        return choices[0]
    found = [form for form in choices if form and f" {' '.join(form)} " in f" {recognized} "]
    return max(found, key=len, default=choices[0])


def _compare(
    chunks: list[Choices], recognized: Sequence[Word]
) -> Iterator[tuple[tuple[Choices, ...], int, int]]:
    """Yields the chunks in dispute before each one that was recognized as written, and where that is."""
    all_recognized = spoken(recognized)
    forms = [_likeliest(choices, all_recognized) for choices in chunks]
    typed, texts = [*chain(*forms)], [word.text for word in recognized]
    pairs = align(typed, texts) if set(typed) & set(texts) else []
    hits = {
        ours: at for ours, at in pairs if ours is not None and at is not None and typed[ours] == texts[at]
    }
    waiting, offset = 0, 0
    for index, form in enumerate(forms):
        first = hits.get(offset)
        if form and first is not None and all(hits.get(offset + at) == first + at for at in range(len(form))):
            yield tuple(chunks[waiting:index]), first, first + len(form)
            waiting = index + 1
        offset += len(form)
    yield tuple(chunks[waiting:]), len(recognized), len(recognized)
