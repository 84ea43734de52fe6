"""`earmark assign`, `team`, `ask`, `answer`, `sample`, `review`, `errors`, `feedback` and `versions`."""

from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands import office_options as options
from engine.commands.terminal import WorkspaceOption
from engine.commands.worklist import CsvOption, JobArgument, JobsArgument, log_export
from engine.errors import EarmarkError

if TYPE_CHECKING:
    from engine.office.review import Reviewed
    from engine.workspace.team import Referral


def register(app: typer.Typer) -> None:
    for command in (assign, team, ask, answer, sample, review, errors, feedback, versions):
        app.command()(command)


def assign(
    jobs: JobsArgument,
    to: Annotated[str | None, typer.Option(help="A person that `earmark team` lists.")] = None,
    nobody: Annotated[bool, typer.Option("--nobody", help="Leave them to whoever comes next.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Assign jobs to a transcriptionist."""
    from engine.office import team as teamwork
    from engine.workspace.store import Workspace

    if nobody == (to is not None):
        raise EarmarkError("Give either --to NAME or --nobody.")
    with Workspace(workspace, create=False) as opened:
        print(teamwork.assign(opened, options.job_ids(opened, jobs), to))


def team(
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    csv: CsvOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Each person's jobs, overdue jobs and lines. With no dates, the lines of the last 14 days."""
    from engine.office.team import people_table
    from engine.workspace.store import Workspace

    first = options.day_of(since) if since or until else date.today() - timedelta(13)
    with Workspace(workspace, create=False) as opened:
        log_export(opened, csv, "table of people")
        options.print_table(people_table(opened, first, options.day_of(until)), csv)


def ask(job: JobArgument, question: str, workspace: WorkspaceOption = None) -> None:
    """Send a report up to the supervisors with a question."""
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        (number,) = options.job_ids(opened, [job])
        opened.team.ask(number, question)
    print(f"Job {number} has gone up with your question.")


def answer(job: JobArgument, answer: str, workspace: WorkspaceOption = None) -> None:
    """Answer a job's question, and send it back to whoever asked."""
    from engine.office import team as teamwork
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        (number,) = options.job_ids(opened, [job])
        print(teamwork.answer(opened, number, answer))


def sample(
    percent: Annotated[float | None, typer.Option(help="Of each person's reports. Usually 10.")] = None,
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Draw finished reports at random for review. With no dates, from the last 7 days."""
    from engine.office import team as teamwork
    from engine.workspace.store import Workspace

    first = options.day_of(since) or (date.min if until else None)
    share = teamwork.SAMPLE_PERCENT if percent is None else percent
    with Workspace(workspace, create=False) as opened:
        print(teamwork.draw_sample(opened, share, first, options.day_of(until)))


def review(
    job: JobArgument,
    comment: Annotated[str, typer.Option(help="For the report's author.")] = "",
    report: Annotated[Path | None, typer.Option(help="A file with the corrected text.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Review a finished report. Its author is shown the changes and the comment."""
    from engine.adaptation.jobs import learn_from_report
    from engine.office.review import review_report, summary
    from engine.text.files import read_text
    from engine.workspace.store import Workspace

    text = read_text(report).rstrip() if report else None
    with Workspace(workspace, create=False) as opened:
        (number,) = options.job_ids(opened, [job])
        reviewed = review_report(opened, number, text, comment)
    print(f"Reviewed job {number} for {reviewed.author}. {summary(reviewed.stretches)}.")
    _print_score(reviewed)
    if text is not None:
        learn_from_report(opened.location, number)


def errors(
    job: JobArgument,
    critical: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Class error N so: 3 points.")
    ] = None,
    noncritical: Annotated[list[int] | None, typer.Option(metavar="N", help="1 point.")] = None,
    feedback: Annotated[list[int] | None, typer.Option(metavar="N", help="No points.")] = None,
    csv: CsvOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show the errors and the score of a job's last review, after classing those given."""
    from engine.office.error_classes import errors_table
    from engine.office.review import reclass_errors
    from engine.workspace.log import Action
    from engine.workspace.review_scores import ErrorClass
    from engine.workspace.store import Workspace

    given = zip(ErrorClass, (critical, noncritical, feedback), strict=True)
    chosen = {(number, kind) for kind, numbers in given for number in numbers or ()}
    if len(dict(chosen)) < len(chosen):
        raise EarmarkError("Give each error one class.")
    with Workspace(workspace, create=False) as opened:
        (number,) = options.job_ids(opened, [job])
        reviewed = reclass_errors(opened, number, dict(chosen))
        if csv:
            opened.log.add(Action.EXPORTED, number, detail="review's errors")
            options.print_table(errors_table(reviewed.errors, reviewed.classes or []), csv)
        else:
            _print_score(reviewed)


def feedback(
    job: Annotated[str | None, typer.Argument(help="Show this job's, with the changes.")] = None,
    csv: CsvOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """List the questions and reviews that are waiting, and those that have come back."""
    from engine.office.review import marked_text, read_referral, summary
    from engine.office.team import exchange, overseen
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        if job is None:
            log_export(opened, csv, "feedback")
            found = opened.team.waiting(overseen(opened)) + opened.team.returned(overseen(opened))
            options.print_table([("Job", "Kind", "Author", "Sent", "State", "Said"), *map(_row, found)], csv)
            return
        (number,) = options.job_ids(opened, [job])
        found = [each for each in opened.team.about(number) if overseen(opened) in (None, each.author)]
        if not found:
            print(f"Job {number} has no question and no review for you.")
        for referral in reversed(found):
            options.print_table([(line,) for line in exchange(referral)])
            if referral.returned_at:
                reviewed = read_referral(opened, referral)
                print(f"{summary(reviewed.stretches)}.\n\n{marked_text(reviewed.stretches)}\n")
                _print_score(reviewed)


def versions(
    job: JobArgument,
    show: Annotated[int | None, typer.Option(help="Print the text of this version.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """List a dictation's saved versions, with who saved each and when."""
    from engine.workspace.log import Action
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        (number,) = options.job_ids(opened, [job])
        saved = opened.edits.history(number)
        if show is None:
            rows = [
                (
                    each.id,
                    f"{each.saved_at:%Y-%m-%d %H:%M:%S}",
                    each.author,
                    "finished" if each.finished else each.kind,
                )
                for each in saved
            ]
            options.print_table([("Version", "Saved", "By", "Kind"), *rows])
        elif show in (each.id for each in saved):
            opened.log.add(Action.OPENED, number)
            print(opened.edits.version(show).report)
        else:
            raise EarmarkError(f"Job {number} has no version {show}. `earmark versions {number}` lists them.")


def _print_score(reviewed: "Reviewed") -> None:
    from engine.office.error_classes import errors_table, verdict

    if reviewed.classes is not None:
        print(f"{verdict(reviewed.classes)}.")
        if reviewed.errors:
            options.print_table(errors_table(reviewed.errors, reviewed.classes))


def _row(referral: "Referral") -> tuple[object, ...]:
    from engine.office.team import exchange

    about = referral.dictation_id, referral.kind, referral.author, f"{referral.sent_at:%Y-%m-%d %H:%M}"
    return *about, referral.state, " ".join(exchange(referral))
