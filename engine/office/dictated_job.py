"""The job's details as the doctor dictated them, for a person to confirm."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from engine.document.timeline import Passage
from engine.draft import Word
from engine.errors import EarmarkError
from engine.office.job_fields import WORK_TYPES
from engine.report.asides import as_meant
from engine.report.cues import WORDS
from engine.report.envelope import OPENING, SIGN_OFF, find_envelope, is_name
from engine.report.formatter import format_phrase
from engine.report.pieces import Piece, PieceKind
from engine.report.spoken_commands import spoken_pieces
from engine.report.style import Style
from engine.text.dates import parse_day
from engine.text.full_names import capitalized, name_keys
from engine.workspace.records import Job


@dataclass(frozen=True)
class DictatedJob:
    """What an opening and a sign-off say. A field of `job` is empty where they say nothing."""

    job: Job
    copies: tuple[str, ...] = ()

    def conflicts(self, job: Job) -> list[str]:
        """The fields of a job that show another patient than the dictated one."""
        ours, theirs = name_keys([self.job.patient]), name_keys([job.patient])
        numbers = [re.sub(r"\D", "", each.record_number).lstrip("0") for each in (self.job, job)]
        differing = {
            "patient": not (ours <= theirs or theirs <= ours),
            "record_number": all(numbers) and numbers[0] != numbers[1],
        }
        return [name for name, differs in differing.items() if differs]

    def additions(self, job: Job) -> list[str]:
        """The fields that were dictated and that a job lacks."""
        fields = ("patient", "record_number", "service_date", "work_type")
        return [name for name in fields if getattr(self.job, name) and not getattr(job, name)]

    def missing_copies(self, job: Job, report: str) -> tuple[str, ...]:
        return () if job.copies or re.search(r"(?im)^cc:", report) else self.copies


def envelope_words(passages: Sequence[Passage]) -> list[Word]:
    """Those of the opening and the sign-off."""
    said = (passage for passage in passages if (passage.ambiguity or "").startswith((OPENING, SIGN_OFF)))
    return [word for passage in said for word in passage.words]


def dictated_job(words: Sequence[Word], style: Style) -> DictatedJob:
    details = find_envelope(as_meant(spoken_pieces(words, style), style)[0]).details
    patient, record, service, work = (
        details.get(name, [[]])[-1] for name in ("patient", "record", "service", "work")
    )
    day = None
    with suppress(EarmarkError):  # A day that could be either of two is not offered.
        day = parse_day(format_phrase([piece.text for piece in service], style, "on"), style.rules.day_first)
    number = re.sub(
        r"[\s,#]", "", format_phrase([piece.text for piece in record], style, "record number")
    ).upper()
    said = " ".join(piece.text for piece in work)
    known = (kind for kind, pattern in WORK_TYPES.items() if re.search(rf"\b(?:{pattern})\b", said))
    job = Job(_names(patient, style), number, day, next(known, said.capitalize()))
    copies = (name for said in details.get("copies", []) for name in _recipients(said, style))
    return DictatedJob(job, tuple(dict.fromkeys(copies)))


def _names(pieces: list[Piece], style: Style) -> str:
    def written(piece: Piece) -> str:
        if piece.kind is not PieceKind.WORD:
            return piece.text
        return style.rules.titles.get(piece.text) or capitalized(piece.text)

    return " ".join(map(written, pieces)).replace(" ,", ",").replace(" M D", ", M.D.")


def _recipients(pieces: list[Piece], style: Style) -> list[str]:
    groups: list[list[Piece]] = [[]]
    for piece in pieces:
        parts = piece.text in ("and", "also", "to", ",")
        if parts or (piece.text in WORDS["title"] and groups[-1] and is_name(groups[-1][-1])):
            groups.append([])
        if not parts:
            groups[-1].append(piece)
    return [
        " ".join(piece.text for piece in group)
        if group[0].text in WORDS["determiner"] | {"me"}
        else _names(group, style)
        for group in groups
        if group
    ]
