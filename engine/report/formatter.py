"""Spoken words to a written report."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from engine.draft import Word
from engine.report import dates, figures
from engine.report.as_written import written_spans
from engine.report.asides import in_words, with_asides, without_asides
from engine.report.doses import checked_dose, further_dose
from engine.report.names import with_names
from engine.report.number_words import ORDINALS, VALUES
from engine.report.pieces import Piece, rewrite, slotted
from engine.report.ranking import with_numbers
from engine.report.safety import unsafe_forms
from engine.report.spoken_commands import spoken_pieces
from engine.report.structure import decide
from engine.report.style import Style
from engine.report.writing import Span, report_text, written
from engine.text.numbers import MONTHS

_READ_FIRST = frozenset([*MONTHS, *ORDINALS, *VALUES, "a", "half", "quarter"])
_PREFIXES = frozenset({"number", "q", "x", "by", "times"})
_TYPED_WORD = re.compile(
    r"""\n
    |(?:(?<!\S)-)?[^\s\w.,:;?!-]*\.?\d(?:[^\s.,:;?!-]|[.,:-](?=\d))*  # A figure, with any sign.
    |(?:[a-z]\.){2,}
    |(?:[^\s.,:;?!-]|(?<=\d)[.,:-](?=\d))+
    |[.,:;?!]""",
    re.VERBOSE,
)

# A line break in typed words is weighed like a pause this long, in seconds.
_LINE_PAUSE = 0.8


def format_words(words: Sequence[Word], style: Style) -> list[Span]:
    """Pauses between the words help to find sentences. Words without times have none."""
    if any(word.written is not None for word in words):
        return written_spans(words)
    pieces, asides = without_asides(spoken_pieces(words, style), style)
    leading, slots = slotted(_with_figures(pieces, style))
    decide(slots, words, style)
    spans = written(leading, slots, len(words), style)
    spans = with_asides(spans, asides, words, style, partial(_with_figures, style=style))
    return _with_unsafe_marked(spans, style)


def format_phrase(said: Sequence[str], style: Style, lead: str = "") -> str:
    """Words as they were said, with their figures written. `lead` is what they follow."""
    before = lead.split()
    pieces = _with_figures(spoken_pieces([Word(text, 0, 0) for text in (*before, *said)], style), style)
    return in_words([piece for piece in pieces if piece.last > len(before)], style)


def typed_words(spoken: str) -> list[Word]:
    words: list[Word] = []
    time = 0.0
    for text in _TYPED_WORD.findall(spoken.strip().lower().replace("’", "'")):
        if text == "\n":
            time = words[-1].end + _LINE_PAUSE if words else 0.0
        else:
            plain = (
                text.replace(".", "")
                if text[1:2] == "." and text[0].isalpha()
                else re.sub(r"^\.(?=\d)", "0.", text)
            )
            words.append(Word(plain, time, time))
    return words


def _with_figures(pieces: list[Piece], style: Style) -> list[Piece]:
    """Each pass works on what the one before it made."""
    rules, vocabulary = style.rules, style.vocabulary
    times = [dates.named_date, dates.large_ordinal, dates.time_in_words]
    pieces = rewrite(pieces, [*times, figures.part_of_a_year, figures.fraction], _READ_FIRST)
    pieces = with_numbers(pieces, style)
    pieces = rewrite(pieces, [figures.spinal_levels, figures.staging])
    pieces = rewrite(pieces, [partial(figures.chain, hyphen_ranges=style.hyphen_ranges)])
    pieces = rewrite(pieces, [partial(figures.prefixed, rules=rules)], _PREFIXES)
    pieces = rewrite(pieces, [dates.half_of_day, partial(figures.measured, rules=rules)])
    pieces = rewrite(pieces, [partial(rule, known=style.quantities) for rule in (checked_dose, further_dose)])
    pieces = with_names(pieces, style.patient, style.knowledge.conventions.cases)
    pieces = rewrite(pieces, [vocabulary.title, vocabulary.phrase], vocabulary.starts)
    return rewrite(pieces, [figures.neighbours])


def _with_unsafe_marked(spans: list[Span], style: Style) -> list[Span]:
    ends = list(accumulate(len(span.before) + len(span.text) for span in spans))
    for unsafe in unsafe_forms(report_text(spans), style.rules.ismp):
        at = bisect_right(ends, unsafe.start)
        spans[at] = replace(spans[at], check=spans[at].check or unsafe.reason)
    return spans
