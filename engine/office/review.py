"""A supervisor's review of a report, and what it changed, word by word."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from typing import NamedTuple

from engine.document.merging import correct_to
from engine.document.truth import TruthBuilder
from engine.errors import EarmarkError
from engine.office.editing import acoustic_fit, open_for_editing, snapshot_of
from engine.office.error_classes import ReviewError, Stretch, errors_in
from engine.office.export.letter import PRELIMINARY, Letter, letter_for
from engine.office.team import overseen, question_to_answer, require_supervisor, text_under_review
from engine.scoring.alignment import aligned_stretches
from engine.text.files import plain_marks
from engine.text.layout import Line, layout, lines_of
from engine.workspace.edits import has_it
from engine.workspace.log import Action
from engine.workspace.records import Conflict
from engine.workspace.review_scores import ErrorClass
from engine.workspace.store import Workspace
from engine.workspace.team import Referral, ReferralKind

_WORD = re.compile(r"[^\S\n]*(\S+|\n)")

_FOOTER = re.compile(r"((?:.* · )?Job (\d+))(?: Page \d* ?of ?\d*)?")
_PAGE_NUMBER = re.compile(r"Page \d+ of \d+")
_FIELD = re.compile(
    r"(Patient|Record number|Date of (birth|service)|Sex|Visit number|Facility|Doctor|Referring doctor): .*"
)


class Reviewed(NamedTuple):
    """A review that came back. `classes` go with `errors`, and are None if it was not scored."""

    author: str
    stretches: list[Stretch]
    errors: list[ReviewError]
    classes: list[ErrorClass] | None


def changes(before: str, after: str) -> list[Stretch]:
    old, new = ([*_WORD.finditer(text)] for text in (before, after))
    stretches = []
    for same, was, now, _ in aligned_stretches([word[1] for word in old], [word[1] for word in new]):
        removed, added = ("".join(word[0] for word in words) for words in (old[was], new[now]))
        if removed and added and not (same or added[0].isspace()):
            added = f" {added}"  # At the start of a line, the two would run together.
        stretches.append(Stretch(added) if same else Stretch("", removed, added))
    return stretches


def summary(stretches: list[Stretch]) -> str:
    count = sum(not stretch.kept for stretch in stretches)
    return f"{count:,} change{'s' * (count > 1)}" if count else "No changes"


def marked_text(stretches: list[Stretch]) -> str:
    """As wdiff marks them: [-removed-] {+added+}."""
    return "".join(
        kept + _marked(removed, "[-", "-]") + _marked(added, "{+", "+}") for kept, removed, added in stretches
    )


def _marked(text: str, opening: str, closing: str) -> str:
    words = text.lstrip(" \t")
    return text and text.removesuffix(words) + opening + words + closing


def proposed_review(workspace: Workspace, dictation_id: int, author: str, report: str) -> Reviewed:
    """What finishing with this text would send back. An answer to a question is not scored."""
    stretches = changes(text_under_review(workspace, dictation_id), report)
    if question_to_answer(workspace, dictation_id):
        return Reviewed(author, stretches, [], None)
    errors = errors_in(stretches, workspace.dictations.get(dictation_id).job.patient)
    return Reviewed(author, stretches, errors, [error.proposed for error in errors])


def read_referral(workspace: Workspace, referral: Referral) -> Reviewed:
    """For someone to look at, which is logged. One that is still waiting has its report alone."""
    job = referral.dictation_id
    workspace.log.add(Action.READ, job, detail="question or review")
    if not referral.returned_at:
        return Reviewed(referral.author, [Stretch(text_under_review(workspace, job) or " ")], [], None)
    stretches, classes = (
        changes(*workspace.team.texts(referral.id)),
        workspace.review_scores.classes(referral.id),
    )
    errors = errors_in(stretches, workspace.dictations.get(job).job.patient) if classes else []
    workspace.team.mark_seen(referral.id)
    return Reviewed(referral.author, stretches, errors, classes)


def reclass_errors(workspace: Workspace, dictation_id: int, chosen: Mapping[int, ErrorClass]) -> Reviewed:
    """Of the job's last review, by their numbers. With none chosen it is only read."""
    own = overseen(workspace)
    reviews = (each for each in workspace.team.about(dictation_id) if each.kind == ReferralKind.REVIEW)
    last = next((each for each in reviews if each.returned_at and own in (None, each.author)), None)
    if not last or (review := read_referral(workspace, last)).classes is None:
        raise EarmarkError(f"Job {dictation_id} has no scored review for you.")
    if unknown := [number for number in chosen if not 1 <= number <= len(review.errors)]:
        raise EarmarkError(f"Job {dictation_id}'s review has no error {unknown[0]}.")
    classes = [chosen.get(number, each) for number, each in enumerate(review.classes, 1)]
    if chosen:
        workspace.review_scores.reclass(last.id, classes)
    return review._replace(classes=classes)


def review_report(workspace: Workspace, dictation_id: int, text: str | None, comment: str) -> Reviewed:
    """Finishes it with the corrected `text`, or as it stands. The errors get their proposed classes.

    `text` is the report alone, or the job's exported page.
    """
    require_supervisor(workspace, "review reports")
    opened = open_for_editing(workspace, dictation_id)
    with closing(opened.session) as session:
        if session.holder:
            raise Conflict(has_it(session.holder, workspace.author))
        if not (opened.reviewing and session.snapshot):
            raise EarmarkError(
                f"Job {dictation_id} is neither in the sample nor another person's finished report."
            )
        snapshot = session.snapshot
        if text is not None:
            text = _report_on_page(text, letter_for(workspace, opened.dictation), dictation_id)
            text = _spaced_as(opened.document.text, text)
            if not text.strip():
                raise EarmarkError("The corrected report is empty.")
            truth_builder = TruthBuilder(opened.document)
            if fit := acoustic_fit(workspace, opened.dictation):
                truth_builder.use_fit(fit)
            correct_to(opened.document, text)
            snapshot = snapshot_of(truth_builder, opened.writer)
        review = proposed_review(workspace, dictation_id, opened.reviewing, snapshot.report)
        session.finish(snapshot, session.position, comment, review.classes)
    return review


def _report_on_page(text: str, letter: Letter, job: int) -> str:
    """Without what exporting puts around a report. A page that is not this job's as it stands is refused."""
    own = Counter(map(_plain, letter.body))
    lines, has_footer = [], False
    for line in text.split("\n"):
        if (plain := _plain(line)) in own:
            lines.append(line)
        elif footer := _FOOTER.fullmatch(plain):
            if int(footer[2]) != job:
                raise EarmarkError(f"This page was exported from job {footer[2]}, not job {job}.")
            has_footer = True
        elif not _PAGE_NUMBER.fullmatch(plain):
            lines.append(line)

    fields = [f"{name}: {value}" for name, value in letter.fields]
    top = [_plain(line) for line in (*letter.letterhead, letter.title, *fields, PRELIMINARY, *letter.notices)]
    bottom = [_plain(line) for line in letter.signature]
    # The report may have such lines itself, and then one of each stays.
    spare = Counter(filter(None, map(_plain, lines))) - own
    marks = [line for line in spare if line in top or line in bottom or _FIELD.fullmatch(line)]
    if not has_footer and len(marks) < 2 and spare.keys().isdisjoint(top[: len(letter.letterhead)]):
        return text

    lines = _trim(_trim(lines, top, spare)[::-1], bottom[::-1], spare)[::-1]
    heading = {_plain(line) for line in lines[: 2 * len(top)]}
    for line in marks:
        if spare[line] > 0 and (line in top or line in bottom or line in heading):
            raise EarmarkError(
                f'Around "{line}", this differs from job {job}\'s page as it is exported now. '
                "Export the job again and correct only its report, or give the report's text alone."
            )
    return "\n".join(lines)


def _spaced_as(report: str, text: str) -> str:
    """A page loses the tabs that pad a table, and the blanks by a number. That is no correction."""
    own = {_parts(line): line.text for line in lines_of(layout(report)) if line.cells or line.marker}
    open_ended = {line.rstrip(): line for line in own.values() if line.strip() and line.endswith("\t")}
    text = "\n".join(open_ended.get(line, line) for line in text.split("\n"))
    lines = list(lines_of(layout(text)))
    spaced = [own.get(_parts(line), line.text) for line in lines]
    # Rows that are padded beside rows that are not could put a value in another column.
    same = [*map(_parts, lines_of(layout("\n".join(spaced))))] == [*map(_parts, lines)]
    return "\n".join(spaced) if same else text


def _parts(line: Line) -> tuple[object, ...]:
    if line.marker:
        return line.marker.level, line.marker.label, line.text[line.marker.end :]
    return tuple(line.text[start:end] for start, end in line.cells) or (None, line.text)


def _trim(lines: list[str], frame: list[str], spare: Counter[str]) -> list[str]:
    """Without the empty lines and the `spare` lines of `frame` that they begin with."""
    for at, line in enumerate(map(_plain, lines)):
        if line and not (line in frame and spare[line] > 0):
            return lines[at:]
        spare[line] -= 1
    return []


def _plain(line: str) -> str:
    return " ".join(plain_marks(unicodedata.normalize("NFC", line)).split())
