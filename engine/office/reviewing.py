"""Reviewing a report without the editor."""

from contextlib import closing

from engine.document.adopting import correct_to
from engine.document.truth import Deriver
from engine.errors import EarmarkError
from engine.office.changes import Stretch, changes
from engine.office.editing import acoustic_fit, open_for_editing, snapshot_of
from engine.office.teamwork import require_supervisor, text_under_review
from engine.workspace.records import Conflict
from engine.workspace.session import has_it
from engine.workspace.store import Workspace


def review_report(
    workspace: Workspace, dictation_id: int, text: str | None, comment: str
) -> tuple[str, list[Stretch]]:
    """Finishes it with the corrected `text`, or as it stands. Returns its author and the changes."""
    require_supervisor(workspace, "review reports")
    if text is not None and not text.strip():
        raise EarmarkError("The corrected report is empty.")
    opened = open_for_editing(workspace, dictation_id)
    with closing(opened.session) as session:
        if session.holder:
            raise Conflict(has_it(session.holder, workspace.author))
        if not (opened.reviewing and session.snapshot):
            raise EarmarkError(
                f"Job {dictation_id} is neither in the sample nor another person's finished report."
            )
        before, snapshot = text_under_review(workspace, dictation_id), session.snapshot
        if text is not None:
            deriver = Deriver(opened.document)
            if fit := acoustic_fit(workspace, opened.dictation):
                deriver.listen_with(fit)
            correct_to(opened.document, text)
            snapshot = snapshot_of(deriver, opened.writer)
        session.finish(snapshot, session.position, comment)
    return opened.reviewing, changes(before, snapshot.report)
