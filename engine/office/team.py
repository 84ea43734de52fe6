"""What a supervisor does for the office, and the tables that show how it stands."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from engine.errors import EarmarkError
from engine.text.wording import counted
from engine.workspace.failures import Refused
from engine.workspace.productivity import WorkDone
from engine.workspace.records import Dictation
from engine.workspace.searching import name_key
from engine.workspace.store import Workspace
from engine.workspace.team import Referral, ReferralKind

SAMPLE_PERCENT, SAMPLE_DAYS = 10, 7

Table = list[Sequence[object]]


def assign(workspace: Workspace, dictation_ids: Sequence[int], name: str | None) -> str:
    """To a person of the office, or with None to nobody. Returns what to tell the supervisor."""
    require_supervisor(workspace, "assign jobs")
    names = workspace.people.names()
    alike = (each for each in names if name_key(each) == name_key(name or ""))
    person = name if name in names else next(alike, None)
    if name is not None and person is None:
        raise EarmarkError(f"Nobody named {name} works in this workspace. Its people: {', '.join(names)}.")
    workspace.team.assign(dictation_ids, person)
    jobs = f"job {dictation_ids[0]}" if len(dictation_ids) == 1 else f"{len(dictation_ids):,} jobs"
    return f"Assigned {jobs} to {person or 'nobody'}."


def answer(workspace: Workspace, dictation_id: int, text: str) -> str:
    require_supervisor(workspace, "answer questions")
    return f"Job {dictation_id} has gone back to {workspace.team.answer(dictation_id, text) or 'the pool'}."


def draw_sample(
    workspace: Workspace, percent: float, since: date | None = None, until: date | None = None
) -> str:
    require_supervisor(workspace, "review reports")
    count = len(
        workspace.team.draw_sample(percent, since or date.today() - timedelta(SAMPLE_DAYS - 1), until)
    )
    if not count:
        return f"Nothing was drawn: no report was finished then, or {percent:g}% are in the sample already."
    return f"Drew {counted(count, 'report')} for review."


def author_under_review(workspace: Workspace, dictation_id: int) -> str | None:
    """Whose work this person would review by finishing the dictation, if anyone's."""
    if not workspace.is_supervisor:
        return None
    for referral in workspace.team.about(dictation_id):
        if not referral.returned_at and (
            referral.kind != ReferralKind.QUESTION or referral.author != workspace.author
        ):
            return referral.author
    finisher, _ = workspace.reports.finisher(dictation_id)
    return None if finisher == workspace.author else finisher


def text_under_review(workspace: Workspace, dictation_id: int) -> str:
    """As its author sent it up, or else finished it."""
    question = question_to_answer(workspace, dictation_id)
    return workspace.team.texts(question.id)[0] if question else workspace.team.finished_text(dictation_id)


def question_to_answer(workspace: Workspace, dictation_id: int) -> Referral | None:
    """The open question, if finishing would only answer it and score nothing."""
    waiting = {each.kind: each for each in workspace.team.about(dictation_id) if not each.returned_at}
    return None if ReferralKind.HOLD in waiting else waiting.get(ReferralKind.QUESTION)


def overseen(workspace: Workspace) -> str | None:
    """Whose figures and feedback this person sees: their own, or with None everyone's."""
    return None if workspace.is_supervisor else workspace.author


def people_table(workspace: Workspace, since: date | None, until: date | None) -> Table:
    """What each person has now, and what they finished in this period."""
    loads, holders = workspace.worklist.loads(), workspace.team.holders()
    done: dict[str, WorkDone] = defaultdict(WorkDone)
    for day in workspace.productivity.per_day(since, until):
        done[day.author] += day.work
    reviewed = Counter(workspace.team.reviewed_authors(since, until))
    everyone = sorted({*workspace.people.names(), *done, *filter(None, loads)}, key=name_key)
    table: Table = [
        (
            "Person",
            "Assigned",
            "Overdue",
            "Has open",
            "Finished",
            "Lines",
            "Lines per hour",
            "Reviewed",
            "Late",
        )
    ]
    for name in everyone if workspace.is_supervisor else [workspace.author]:
        work, held = done[name], ", ".join(f"job {job}" for job in sorted(holders) if holders[job] == name)
        pace = work.lines_per_hour and round(work.lines_per_hour)
        table.append(
            (
                name,
                *loads.get(name, (0, 0)),
                held,
                work.reports,
                round(work.lines, 1),
                pace,
                reviewed[name],
                work.late,
            )
        )
    return [*table, ("(not assigned)", *loads.get(None, (0, 0)), *[None] * 6)]


def whose(dictation: Dictation) -> str:
    assignee, holder = dictation.hands.assignee, dictation.hands.holder
    if not holder:
        return assignee or ""
    return f"{holder} has it open" + (f" ({assignee}'s)" if assignee not in (None, holder) else "")


def exchange(referral: Referral) -> list[str]:
    """What was said, a line for each person."""
    asked = [f"{referral.author} asked: {referral.question}"] if referral.question else []
    if referral.kind == ReferralKind.HOLD:
        return [f"{referral.author} is a trainee, so this report is held until it has been reviewed."]
    if not referral.returned_at:
        return asked or [f"{referral.author}'s report is in the sample for review."]
    did = "answered" if referral.question else "reviewed it"
    return [*asked, f"{referral.supervisor} {did}" + (f": {referral.comment}" if referral.comment else ".")]


def require_supervisor(workspace: Workspace, what: str) -> None:
    if not workspace.is_supervisor:
        raise Refused(f"Only a supervisor can {what}.")
