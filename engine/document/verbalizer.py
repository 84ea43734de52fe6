"""Works out what was said where a person has corrected the report."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache, partial
from itertools import chain, groupby, product
from typing import NamedTuple

from engine.document.timeline import Passage, respoken, spoken
from engine.draft import Word
from engine.report.asides import REASONS
from engine.scoring.alignment import align
from engine.text.numbers import MONTHS
from engine.text.spoken import spoken_forms

Form = tuple[str, ...]
Choices = tuple[Form, ...]

# The log probability that the audio from a start to an end says each of the candidates.
Fit = Callable[[float, float, Sequence[Sequence[str]]], list[float]]
Scores = Callable[[Sequence[Iterable[str]]], list[float]]  # A `Fit` for one place.

UNUSUAL_FORM_COST = 0.4
UNWRITTEN_COST = 2.0  # Of a filler or a command where the report has nothing to show for one.

# Beyond this, trying each form of each word would hold up the typing.
MOST_CHOICES_TRIED = 12
MOST_ASIDES_TRIED = 4
MOST_WORDS_FITTED = 30

_LONGEST_COMMAND = 3  # Words. A longer run that is not written is an aside, such as a sign-off.
# What a deleted word may have been misheard for.
_UNWRITTEN: Choices = (
    *((word,) for word in ("uh", "um", "period", "comma", "colon")),
    *product(("new", "next"), ("paragraph", "line")),
    ("next", "number"),
)

_WORD = r"[^\s,;:?!]*[^\s,;:?!.]"
_NUMBER = rf"(?=[^\s,;:?!]*\d){_WORD}(?:[,:]\d{_WORD}|[,:]\d)*"
_MONTH = "|".join(month.title() for month in MONTHS)
# What is read together: "5 mg", "3 x 4 cm", "March 3".
_PHRASE = rf"(?:(?:{_MONTH}|q\.) )?(?:{_NUMBER} (?:x |to (?=\d))?){{0,3}}(?:{_NUMBER}|{_WORD})"
_CHUNK = re.compile(rf"(?P<item>^ *\d\d?[.)](?!\S))|\n\s*|{_PHRASE}|\S", re.MULTILINE)
_NOT_DICTATION = re.compile(r"\[\[.*?\]\]|^\d\d?[.)]$")  # An instruction to the typist, or an item's number.


@dataclass(frozen=True)
class Margins:
    """A person listened, so their text stands unless the draft's words fit the audio better by a margin.

    These are its terms, in nats. tests/benchmarks/derived_truth.py --tune shows what other values would do.
    """

    least: float = 2.0
    adding: float = 6.0
    replacing: float = -16.0
    # Times the root of how many of the words the recognizer expects to have got wrong, up to two.
    doubt: float = 20.0
    doubt_in_replacing: float = 80.0
    likeness: float = 40.0  # A mishearing is like what was said, and a rewording is not.
    expected: float = 25.0  # For a mark's rival, and for the name of a mark that was typed.

    def of(self, typed: Form, recognized: Sequence[Word], around: Sequence[Word], expected: bool) -> float:
        said, old = _differing(typed, recognized)
        doubt = math.sqrt(min(2.0, sum(1 - word.confidence for word in old or around)))
        if not (said and old):
            return (self.adding if said else self.least) + self.doubt * doubt
        likeness = SequenceMatcher(None, "".join(said), "".join(word.text for word in old)).ratio()
        expected = expected or any(word.rival in (" ".join(said), " ".join(typed)) for word in old)
        margin = self.replacing + self.doubt_in_replacing * doubt + self.likeness * likeness**2
        return max(self.least, margin + self.expected * expected)


class Dispute(NamedTuple):
    """A stretch of a correction's text, the draft's other words there, and the words that were said."""

    start: int
    end: int
    typed: Form
    recognized: tuple[Word, ...]
    said: tuple[Word, ...]
    agreed: Sequence[Word]  # The words after it, on which the correction and the draft agree.


class Verbalizer:
    """Turns corrected report text into the words that were said.

    Without a `fit`, the audio has no say: typed text counts as said, and deleted text as not.
    """

    def __init__(self, fit: Fit | None = None, margins: Margins | None = None) -> None:
        self.fit, self._margins = fit, margins or Margins()
        self._settled = lru_cache(4096)(self._settle)

    def said(
        self, written: str, recognized: Sequence[Word], unwritten: frozenset[Word], before: Word, after: Word
    ) -> list[Word]:
        """What was said where the report has `written` and the draft had `recognized`.

        `before` and `after` stand. `unwritten` are the fillers, commands, marks and asides of `recognized`.
        """
        disputes = self.disputes(written, recognized, unwritten, before, after)
        return [word for dispute in disputes for word in (*dispute.said, *dispute.agreed)]

    def disputes(
        self, written: str, recognized: Sequence[Word], unwritten: frozenset[Word], before: Word, after: Word
    ) -> Iterator[Dispute]:
        """What `said` is made of. Where the two texts agree, they are empty."""
        found = list(_CHUNK.finditer(written))
        chunks = [_choices(chunk[0], bool(chunk["item"])) for chunk in found]
        reached = 0
        for low, high, first, last in _compare(chunks, recognized):
            left = recognized[reached - 1] if reached else before
            right = recognized[first] if first < len(recognized) else after
            disputed, old = tuple(chunks[low:high]), tuple(recognized[reached:first])
            start = found[low].start() if low < len(found) else len(written)
            end, asides = found[high - 1].end() if disputed else start, unwritten.intersection(old)
            typed, said = self._settled(disputed, old, asides, left, right) if disputed or old else ((), ())
            yield Dispute(start, end, typed, old, said, recognized[first:last])
            reached = last

    def _settle(
        self,
        chunks: tuple[Choices, ...],
        recognized: tuple[Word, ...],
        unwritten: frozenset[Word],
        *around: Word,
    ) -> tuple[Form, tuple[Word, ...]]:
        """The typed text as it would be spoken, and what was said."""
        left, right = around
        runs = [(aside, tuple(group)) for aside, group in groupby(recognized, unwritten.__contains__)]
        if len(runs) > 1 and runs[0][0] and len(head := runs[0][1]) > _LONGEST_COMMAND:
            typed, said = self._settle(chunks, recognized[len(head) :], unwritten, head[-1], right)
            return typed, head + said
        if len(runs) > 1 and runs[-1][0] and len(tail := runs[-1][1]) > _LONGEST_COMMAND:
            typed, said = self._settle(chunks, recognized[: -len(tail)], unwritten, left, tail[0])
            return typed, said + tail
        forms = [_likeliest(choices, spoken(recognized)) for choices in chunks]
        typed = tuple(chain(*forms))
        too_long = len(recognized) > MOST_WORDS_FITTED or len(typed) > 5 * MOST_WORDS_FITTED
        if too_long and (self.fit or 2 * len(typed) < len(recognized)):
            return typed, recognized  # Whole sentences with no word in common were reworded, not misheard.
        asides = [tuple(word.text for word in words) for aside, words in runs if aside]
        leading = bool(runs) and runs[0][0]
        if self.fit is None:
            kept = [text for aside in asides for text in aside if text not in typed]
            texts = (*kept, *typed) if leading else (*typed, *kept)
        else:
            scores = partial(_scores, self.fit, left, right)
            typed, texts = _best_fitting(scores, chunks, forms, asides, leading)
            only_marks = not any(choices[0] for choices in chunks)
            deleted = only_marks and len(unwritten.intersection(recognized)) < len(recognized)
            texts = self._believed(scores, texts, recognized, around, deleted, only_marks and bool(typed))
        if recognized:
            return typed, respoken(recognized, texts, recognized[0].start, recognized[-1].end)
        return typed, respoken((), texts, min(left.end, right.start), right.start)

    def _believed(
        self,
        scores: Scores,
        typed: Form,
        recognized: tuple[Word, ...],
        around: Sequence[Word],
        deleted: bool,
        expected: bool,
    ) -> Form:
        """`typed`, or what else `deleted` words may have been, if the audio allows it. Else the draft's."""
        original = tuple(word.text for word in recognized)
        if typed == original:
            return original
        margins = {typed: self._margins.of(typed, recognized, around, expected)}
        for words in _UNWRITTEN if deleted else ():
            for candidate in ((*typed, *words), (*words, *typed)):
                # One short word sounds much like any other, so it gets no more credit than silence.
                margin = self._margins.of(candidate if words[1:] else typed, recognized, around, False)
                margins.setdefault(candidate, margin)
        as_recognized, *values = scores([original, *margins])
        allowed = {
            candidate: value - UNWRITTEN_COST * (candidate != typed)
            for (candidate, margin), value in zip(margins.items(), values, strict=True)
            if as_recognized - value < margin
        }
        return max(allowed, key=allowed.__getitem__, default=original)


def unwritten_words(passage: Passage) -> Sequence[Word]:
    """Those that have no text in the report by design: fillers, marks, commands and asides."""
    text = (
        _NOT_DICTATION.sub("", passage.text) if passage.ambiguity or "\n" in passage.before else passage.text
    )
    if not any(map(str.isalnum, text)):
        return passage.words
    if not (passage.ambiguity or "").startswith(REASONS):
        return ()
    forms = (_likeliest(_choices(chunk[0], False), passage.spoken) for chunk in _CHUNK.finditer(text))
    written, others = Counter(chain(*forms)), []
    for word in reversed(passage.words):  # What is written was said last.
        written[word.text] -= 1
        if written[word.text] < 0:
            others.append(word)
    return others


def _scores(fit: Fit, left: Word, right: Word, candidates: Sequence[Iterable[str]]) -> list[float]:
    whole = [[text for text in (left.text, *texts, right.text) if text] for texts in candidates]
    return fit(left.start, right.end, whole)


def _best_fitting(
    scores: Scores, chunks: tuple[Choices, ...], forms: list[Form], asides: list[Form], leading: bool
) -> tuple[Form, Form]:
    """The way to say the chunks that fits best, alone and with the asides among them."""

    def best(candidates: list[list[Form]], cost: float = 0.0) -> list[Form]:
        values = scores([chain(*parts) for parts in candidates])
        return candidates[max(range(len(values)), key=lambda rank: values[rank] - cost * rank)]

    tried = MOST_ASIDES_TRIED if len(chunks) <= MOST_CHOICES_TRIED else 0
    for at, choices in enumerate(chunks if tried else ()):
        if len(choices) > 1:
            forms = best([[*forms[:at], form, *forms[at + 1 :]] for form in choices], UNUSUAL_FORM_COST)
    typed = tuple(chain(*forms))
    for number, aside in enumerate(asides):
        places = range(len(forms) + 1) if number < tried else [0 if leading and not number else len(forms)]
        placed = best([[*forms[:at], aside, *forms[at:]] for at in places])
        forms = best([placed, forms], 2 * UNWRITTEN_COST)
    return typed, tuple(chain(*forms))


def _differing(typed: Form, recognized: Sequence[Word]) -> tuple[Form, Sequence[Word]]:
    """Both without the words that they share at either end."""
    while typed and recognized and typed[0] == recognized[0].text:
        typed, recognized = typed[1:], recognized[1:]
    while typed and recognized and typed[-1] == recognized[-1].text:
        typed, recognized = typed[:-1], recognized[:-1]
    return typed, recognized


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


def _compare(chunks: list[Choices], recognized: Sequence[Word]) -> Iterator[tuple[int, int, int, int]]:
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
            yield waiting, index, first, first + len(form)
            waiting = index + 1
        offset += len(form)
    yield waiting, len(chunks), len(recognized), len(recognized)
