"""The Office screen's four lists, as read from the workspace."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.office.teamwork import Table, overseen, whose
from engine.workspace.referrals import Referral, ReferralKind
from engine.workspace.store import Workspace
from engine.workspace.team import MOST_LISTED
from engine.workspace.worklist import Listing, Order

OVERDUE, QUESTIONS, SAMPLE, FEEDBACK = range(4)
TITLES = ("Overdue", "Questions", "To review", "Feedback")


@dataclass(frozen=True)
class Tray:
    """`keys` holds each row's dictation and referral. `count` is what its tab shows."""

    table: Table
    keys: list[tuple[int, int | None]]
    count: int
    referrals: Sequence[Referral] = ()


def read_trays(workspace: Workspace) -> list[Tray]:
    waiting, returned = (
        workspace.team.waiting(overseen(workspace)),
        workspace.team.returned(overseen(workspace)),
    )
    questions, sample = ([each for each in waiting if each.kind == kind] for kind in ReferralKind)
    unseen = sum(not each.seen and each.author == workspace.author for each in returned)
    return [
        _overdue(workspace),
        _referred(workspace, questions, len(questions)),
        _referred(workspace, sample, len(sample)),
        _referred(workspace, returned, unseen),
    ]


def _overdue(workspace: Workspace) -> Tray:
    ids = workspace.worklist.ids(Listing(order=Order.DUE, overdue=True))
    found = workspace.worklist.page(ids[:MOST_LISTED])
    jobs = [found[each] for each in ids[:MOST_LISTED] if each in found]
    rows = [
        (
            each.id,
            each.job.patient or each.name,
            whose(each),
            f"{each.job.due:%Y-%m-%d %H:%M}",
            each.stage,
            each.job.priority.label,
        )
        for each in jobs
    ]
    headings = "Job", "Patient", "With", "Due", "Status", "Priority"
    return Tray([headings, *rows], [(each.id, None) for each in jobs], len(ids))


def _referred(workspace: Workspace, referrals: list[Referral], count: int) -> Tray:
    jobs = workspace.worklist.page([each.dictation_id for each in referrals])
    referrals = [each for each in referrals if each.dictation_id in jobs]
    table: Table = [("Job", "Patient", "Author", "Since", "State", "Note")]
    for each in referrals:
        job, when = jobs[each.dictation_id], f"{each.returned_at or each.sent_at:%Y-%m-%d %H:%M}"
        said = " ".join((each.comment or each.question).split())
        table.append((job.id, job.job.patient or job.name, each.author, when, each.state, said))
    return Tray(table, [(each.dictation_id, each.id) for each in referrals], count, referrals)
