"""A dictation's opening and sign-off: who dictates what on whom, and who gets a copy."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.report.cues import FUNCTION_WORDS, KINDS, NUMBER_WORDS, WORDS, Aside, Found, Speech
from engine.report.pieces import Piece, PieceKind
from engine.text.proper_nouns import proper_nouns

OPENING = "The opening, which is no part of the report."
SIGN_OFF = "The sign-off, which is no part of the report."

_LONGEST = 120  # Pieces.
_NO_NAMES = WORDS["not_a_name"] | WORDS["title"] | NUMBER_WORDS | KINDS["nth"] | KINDS["month"] | KINDS["day"]


@dataclass
class Envelope:
    """The pieces before `start` are the opening, and those from `end` the sign-off.

    `details` holds what was said for each named group of their phrases.
    """

    start: int
    end: int
    details: dict[str, list[list[Piece]]] = field(default_factory=dict)


def find_envelope(pieces: list[Piece]) -> Envelope:
    head = _speech(pieces[:_LONGEST])
    opening = _clauses(head, 0, ("opening", "opening_detail", "greeting"))
    names = {name for name, _ in opening}
    if "opening" not in names:  # Without one, "Patient name ..." is the report's own header.
        opening = opening[:1] if opening and names == {"greeting"} and head.at("hello", 0) else []
    start = opening[-1][1].end if opening else 0
    offset = max(start, len(pieces) - _LONGEST)
    sign_off = _sign_off(_speech(pieces[offset:]), any(piece.text == "dear" for piece in head.pieces))
    envelope = Envelope(start, offset + sign_off[0].start if sign_off else len(pieces))
    for clause in [*(found for _, found in opening), *sign_off]:
        for name, said in clause.groups.items():
            envelope.details.setdefault(name, []).append(said)
    return envelope


def without_envelope(pieces: list[Piece]) -> tuple[list[Piece], list[Aside]]:
    """Where nothing else was said, the words stay in sight."""
    envelope = find_envelope(pieces)
    body = pieces[envelope.start : envelope.end]
    asides = []
    for why, said in ((OPENING, pieces[: envelope.start]), (SIGN_OFF, pieces[envelope.end :])):
        words = [piece.text for piece in said if piece.kind is not PieceKind.MARK]
        if words and words not in (["end", "of", "dictation"], ["end", "dictation"]):
            shown = [] if body else [_named(piece) for piece in said]
            asides.append(Aside(said[0].first, said[-1].last, why, shown))
    return body, asides


def is_name(piece: Piece) -> bool:
    """Whether a word in a place for a name may be one."""
    if piece.kind is not PieceKind.WORD:
        return piece.kind is PieceKind.FIXED and piece.text[0].isupper()
    nouns, word = proper_nouns(), piece.text
    if len(word) < 2 or word in _NO_NAMES:
        return False
    return word not in nouns.medical or (word in nouns.listed and word not in nouns.plain)


def _named(piece: Piece) -> Piece:
    return Piece(piece.text.title(), piece.first, piece.last, PieceKind.FIXED) if is_name(piece) else piece


def _speech(pieces: Sequence[Piece]) -> Speech:
    named = [is_name(piece) for piece in pieces]
    for at in range(1, len(pieces) - 1):  # A given name that is a word too: April, Will.
        word = pieces[at].text
        led = pieces[at - 1].text in ("on", "for") or pieces[at - 1].text in WORDS["title"]
        if led and named[at + 1] and word in proper_nouns().listed and word not in WORDS["not_a_name"]:
            named[at] = word == "will" or word not in FUNCTION_WORDS | WORDS["title"]
    texts = ["X" if name else piece.text for piece, name in zip(pieces, named, strict=True)]
    return Speech(pieces, texts)


def _clauses(speech: Speech, at: int, names: Sequence[str]) -> list[tuple[str, Found]]:
    """Those that follow one another from a place, each with the marks after it."""
    clauses = []
    while options := [(name, found) for name in names if (found := speech.at(name, at))]:
        name, found = max(options, key=lambda option: option[1].end)
        at = found.end
        while at < len(speech.pieces) and speech.pieces[at].kind is PieceKind.MARK:
            at += 1
        clauses.append((name, found._replace(end=at)))
    return clauses


def _sign_off(speech: Speech, letter: bool) -> list[Found]:
    """The clauses that run to the very end. A letter's thanks are meant for its reader."""
    for at, piece in enumerate(speech.pieces):
        if piece.kind is PieceKind.MARK or (letter and speech.at("thanks", at)):
            continue
        clauses = [found for _, found in _clauses(speech, at, ("sign_off",))]
        in_prose = piece.text == "okay" or (speech.at("not_a_sign_off", at - 1) and not speech.at("end", at))
        if clauses and clauses[-1].end == len(speech.pieces) and not in_prose:
            return clauses
    return []
