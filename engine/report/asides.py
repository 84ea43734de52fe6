"""What is said to the typist: takes it out of the report's words, and marks the places afterwards."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from engine.draft import Word
from engine.report.corrections import CORRECTED, corrected
from engine.report.cues import Aside, Speech
from engine.report.envelope import OPENING, SIGN_OFF, without_envelope
from engine.report.instructions import INSTRUCTION, without_instructions
from engine.report.list_cues import with_list_items
from engine.report.pieces import Piece, PieceKind
from engine.report.repeats import RESTARTED, without_repeats
from engine.report.spelled import SPELLING, with_spellings
from engine.report.style import Style
from engine.report.writing import Span, report_text
from engine.text.marks import PUNCTUATION

_NO_PART = "This seems to be no part of the report."

# An aside's mark begins with one of these.
REASONS = (CORRECTED, RESTARTED, SPELLING, INSTRUCTION, OPENING, SIGN_OFF, _NO_PART)


def without_asides(pieces: list[Piece], style: Style) -> tuple[list[Piece], list[Aside]]:
    """The pieces of the report itself, and the stretches of words that need a mark."""
    pieces, asides = as_meant(pieces, style)
    pieces, envelope = without_envelope(pieces)
    pieces, instructions = without_instructions(pieces, style.knowledge.tagger)
    pieces, _ = _without(pieces, "end_of_dictation")  # Before an addendum.
    return with_list_items(pieces), [*envelope, *instructions, *asides]


def as_meant(pieces: list[Piece], style: Style) -> tuple[list[Piece], list[Aside]]:
    """With spellings, repeats and corrections carried out."""
    pieces, spellings = with_spellings(pieces)
    pieces, hesitations = _without(pieces, "hesitation")
    pieces, repeats = without_repeats(pieces)
    pieces, corrections = corrected(pieces, style.knowledge.tagger)
    return pieces, [*corrections, *repeats, *spellings, *hesitations]


def _without(pieces: list[Piece], phrase: str) -> tuple[list[Piece], list[Aside]]:
    found = list(Speech(pieces).all(phrase))
    gone = {at for each in found for at in range(each.start, each.end)}
    asides = [Aside(pieces[each.start].first, pieces[each.end - 1].last, _NO_PART) for each in found]
    return [piece for at, piece in enumerate(pieces) if at not in gone], asides


def with_asides(
    spans: list[Span],
    asides: list[Aside],
    words: Sequence[Word],
    style: Style,
    figures: Callable[[list[Piece]], list[Piece]],
) -> list[Span]:
    """Gives each aside one marked span. `figures` writes the numbers in an instruction."""
    done: list[Span] = []
    waiting = spans[::-1]
    for aside in _outermost(asides):
        while waiting and waiting[-1].last <= aside.first:
            done.append(waiting.pop())
        parts = []
        while waiting and waiting[-1].first < aside.last:
            parts.append(waiting.pop())
        if not parts:  # It lies in the span of the aside before it.
            continue
        if not parts[0].text and parts[0].first < aside.first:
            done.append(Span("", "", parts[0].first, aside.first))
            parts[0] = replace(parts[0], first=aside.first)
        if not parts[-1].text and parts[-1].last > aside.last:
            waiting.append(Span("", "", aside.last, parts[-1].last))
            parts[-1] = replace(parts[-1], last=aside.last)
        span = _joined(parts, aside.why)
        if span.text:
            said = " ".join(word.text for word in words[span.first : span.last])
            span = replace(span, check=f"{span.check} Said: “{said}”.")
        if aside.shown:
            field = f"[[{in_words(figures(list(aside.shown)), style)}]]"
            span = replace(span, text=f"{span.text} {field}".lstrip(), before=span.before or " ")
        done.append(span)
    return list(_spaced([*done, *reversed(waiting)])) if asides else spans


def _outermost(asides: list[Aside]) -> list[Aside]:
    """In order, without overlaps. One that is shown stays shown."""
    outer: list[Aside] = []
    for aside in sorted(asides, key=lambda aside: (aside.first, -aside.last)):
        if outer and aside.first < outer[-1].last:
            last, shown = max(aside.last, outer[-1].last), [*outer[-1].shown, *aside.shown]
            outer[-1] = outer[-1]._replace(last=last, shown=shown)
        else:
            outer.append(aside)
    return outer


def _joined(parts: list[Span], why: str) -> Span:
    """A figure may reach over struck words, as in "one thirty over seventy, sorry, eighty"."""
    before = next((part.before for part in parts if part.text), "")
    reasons = dict.fromkeys([why, *(part.check for part in parts if part.check)])
    return Span(report_text(parts)[len(before) :], before, parts[0].first, parts[-1].last, " ".join(reasons))


def in_words(pieces: list[Piece], style: Style) -> str:
    """On one line, with no punctuation supplied."""
    text = space = ""
    for piece in pieces:
        word = style.vocabulary.cased("", piece.text, "") if piece.kind is PieceKind.WORD else piece.text
        if piece.kind is PieceKind.COMMAND or word.isspace():
            word = ";"
        text += word if word in PUNCTUATION and piece.tie is None else space + word
        space = " " if piece.tie is None else piece.tie
    return text.strip(" ,;")


def _spaced(spans: list[Span]) -> Iterator[Span]:
    """An instruction may now be the first text, and what was first comes after it."""
    previous = ""
    for span in spans:
        if span.text and not previous:
            span = replace(span, before="")
        elif span.text and not span.before and previous.endswith("]]") and span.text[0] not in PUNCTUATION:
            span = replace(span, before=" ")
        previous = span.text or previous
        yield span
