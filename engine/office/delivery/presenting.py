"""The outbox and corrections in words, for the window and the commands alike."""

from collections.abc import Sequence

from engine.workspace.identity import number_key, patient_label, patients_differ
from engine.workspace.outbox import Delivery
from engine.workspace.records import Dictation, Job
from engine.workspace.store import Workspace


def deliveries_table(entries: Sequence[Delivery]) -> list[tuple[object, ...]]:
    """It names no patient: a cancellation is not for the one whom its job has now."""
    return [
        ("Job", "Route", "Kind", "State", "Since", "Document", "Reason"),
        *(
            (
                each.dictation_id,
                each.route,
                each.kind.capitalize(),
                each.state.capitalize(),
                f"{each.changed_at:%Y-%m-%d %H:%M}",
                each.document_id,
                each.reason,
            )
            for each in entries
        ),
    ]


def outbox_summary(workspace: Workspace) -> str:
    waiting, rejected = workspace.outbox.counts()
    return f"{waiting:,} waiting, {rejected:,} rejected." if waiting or rejected else "Nothing is waiting."


def delivery_word(workspace: Workspace, dictation_id: int) -> str:
    """Empty unless the report may be on file somewhere."""
    if not workspace.outbox.delivered([dictation_id]):
        return ""
    pending = any(each.pending for each in workspace.outbox.entries([dictation_id]))
    return "Partly delivered" if pending else "Delivered"


def moving_question(workspace: Workspace, dictation: Dictation, job: Job) -> str:
    """What to ask before these details take a delivered report from its patient, if they do."""
    if not workspace.outbox.delivered([dictation.id]):
        return ""
    holder = workspace.patients.with_number(job.record_number) if number_key(job.record_number) else None
    if dictation.patient_id:
        moves = not (holder and job.patient and holder.id == dictation.patient_id)
    else:
        moves = not job.patient or patients_differ(dictation.job, job)
    if not moves:
        return ""
    return (
        f"This report was delivered for {patient_label(dictation.job)}. "
        "Saving cancels it in that patient's chart at once. Move it?"
    )


def correction_note(workspace: Workspace, dictation_id: int) -> str:
    """What to tell whoever has changed the details of a report that had left or been reviewed."""
    if all(each.settled for each in workspace.outbox.amendments(dictation_id)):
        return ""
    return (
        f"That is a correction, so job {dictation_id} is open again, and its old details are kept. "
        "Check the report, and finish it again."
    )
