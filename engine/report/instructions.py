"""Finds the instructions that only a person can carry out: "go back to the medications and add aspirin"."""

from engine.report.breaks import sentence_end_chances
from engine.report.cues import FUNCTION_WORDS, WORDS, Aside, Found, Speech
from engine.report.pieces import Piece, PieceKind
from engine.report.tagger import Tagger
from engine.text.marks import SENTENCE_MARKS

INSTRUCTION = "An instruction to the typist. Carry it out, and delete it."

_LONGEST = 50  # Pieces after the cue.
_PAUSE = 1.0  # Seconds.
_GOING_ON = WORDS["edit"] | WORDS["conjunction"] | {"please", "except"}


def without_instructions(pieces: list[Piece], tagger: Tagger) -> tuple[list[Piece], list[Aside]]:
    speech = Speech(pieces)
    cues = [(cue, name) for name in ("whole_instruction", "instruction") for cue in speech.all(name)]
    kept: list[Piece] = []
    asides: list[Aside] = []
    copied = 0
    for cue, name in sorted(cues, key=lambda each: each[0].start):
        if cue.start < copied or _is_prose(speech, cue):
            continue
        goes_on = cue.end < len(pieces) and pieces[cue.end].text in ("but", "except", "with", "for", "under")
        end = _end(speech, cue, tagger) if name == "instruction" or goes_on else cue.end
        shown = pieces[cue.start : end]
        end = (speech.at("resumption", end) or cue._replace(end=end)).end
        kept += pieces[copied : cue.start]
        if (
            end < len(pieces)
            and pieces[end].text in (".", ",")
            and (not kept or kept[-1].kind is PieceKind.MARK)
        ):
            end += 1
        asides.append(Aside(shown[0].first, pieces[end - 1].last, INSTRUCTION, shown))
        copied = end
    return kept + pieces[copied:], asides


def _is_prose(speech: Speech, cue: Found) -> bool:
    """An instruction is a command, so no subject or "will" leads up to it."""
    return any(
        (found := speech.at("not_an_instruction", at)) and found.end > cue.start
        for at in (cue.start - 1, cue.start)
        if at < cue.start or speech.pieces[at].text == "please"
    )


def _end(speech: Speech, cue: Found, tagger: Tagger) -> int:
    """At a spoken stop, or else where a sentence seems to end once something has been asked for."""
    pieces = speech.pieces[cue.start : cue.end + _LONGEST]
    chances = sentence_end_chances(pieces, tagger)
    begun = cue.end - cue.start
    asked = 0  # Words since the last one that promises more.
    for at in range(begun, len(pieces)):
        piece = pieces[at]
        if piece.text in SENTENCE_MARKS or speech.at("resumption", cue.start + at):
            return cue.start + at
        breaks = chances[at - 1] > 0.5 or piece.pause > _PAUSE or piece.text in WORDS["subject"]
        near_a_stop = any(other.text == "." for other in pieces[at : at + 4])
        if asked and breaks and not near_a_stop and piece.text not in _GOING_ON:
            return cue.start + at
        promises = piece.text in _GOING_ON or piece.text in FUNCTION_WORDS or piece.text in WORDS["section"]
        asked = 0 if promises else asked + (piece.kind is not PieceKind.MARK)
    return cue.start + len(pieces)
