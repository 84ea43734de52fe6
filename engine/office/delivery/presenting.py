"""The outbox and corrections in words, for the window and the commands alike."""

from collections.abc import Sequence

from engine.workspace.outbox import Delivery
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


def correction_note(workspace: Workspace, dictation_id: int) -> str:
    """What to tell whoever has changed the details of a report that had left or been reviewed."""
    if all(each.settled for each in workspace.outbox.amendments(dictation_id)):
        return ""
    return (
        f"That is a correction, so job {dictation_id} is open again, and its old details are kept. "
        "Check the report, and finish it again."
    )
