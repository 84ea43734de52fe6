"""`earmark worklist`, `job`, `draft`, `delete` and `lines`."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from engine.commands import office_options as options
from engine.commands.cluster import ClusterOption
from engine.commands.setup import QuickOption
from engine.commands.terminal import (
    OverwriteOption,
    ProgressBar,
    WorkspaceOption,
    complain,
    refuse_to_replace,
    tell,
)
from engine.errors import EarmarkError
from engine.files import write_private
from engine.jobs.workers import workers_at

if TYPE_CHECKING:
    from engine.workspace.store import Workspace

CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
JobArgument = Annotated[str, typer.Argument(help="A job number or a recording's name.")]
JobsArgument = Annotated[list[str], typer.Argument(metavar="JOB...", help="Job numbers or recording names.")]
_PAGE = 1000


def register(app: typer.Typer) -> None:
    for command in (worklist, job, draft, delete, lines):
        app.command()(command)


def log_export(workspace: "Workspace", csv: bool, what: str) -> None:
    from engine.workspace.log import Action

    if csv:
        workspace.log.add(Action.EXPORTED, detail=what)


def worklist(
    search: Annotated[str, typer.Argument(help="Words of a patient, record number, doctor or name.")] = "",
    doctor: options.DoctorFilter = None,
    everything: Annotated[bool, typer.Option("--all", help="Finished ones too.")] = False,
    mine: Annotated[bool, typer.Option("--mine", help="Only those assigned to you.")] = False,
    overdue: Annotated[bool, typer.Option("--overdue", help="Only those past their due time.")] = False,
    csv: CsvOption = False,
    xlsx: Annotated[
        Path | None, typer.Option(help="Write a workbook, in which Excel keeps a record number's zeros.")
    ] = None,
    overwrite: OverwriteOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """List the unfinished dictations, most urgent first."""
    from engine.office.export.tables import jobs_table, xlsx_bytes
    from engine.office.team import whose
    from engine.workspace.store import Workspace
    from engine.workspace.worklist import UNFINISHED, Listing

    refuse_to_replace([xlsx] if xlsx else None, overwrite)
    with Workspace(workspace, create=False) as opened:
        listing = Listing(search, options.known_doctor(opened, doctor), () if everything else UNFINISHED)
        listing = replace(listing, assignee=opened.author if mine else None, overdue=overdue)
        ids, found = opened.worklist.ids(listing), {}
        for start in range(0, len(ids), _PAGE):
            found.update(opened.worklist.page(ids[start : start + _PAGE]))
        if csv or xlsx:
            opened.log.add_bulk_export("the worklist")
    jobs = [found[each] for each in ids if each in found]
    hands = [("With", "Question", "Delivery")]
    for job in jobs:
        question = "open" if job.hands.asked else "answered" * job.hands.answered
        hands.append((whose(job), question, f"{job.delivery} {job.delivery_reason}".strip()))
    table = [(*row, *more) for row, more in zip(jobs_table(jobs), hands, strict=True)]
    if xlsx:
        write_private(xlsx, xlsx_bytes(table))
    else:
        options.print_table(table, csv)


def job(
    job: JobArgument,
    patient: Annotated[str | None, typer.Option(help="The patient's name.")] = None,
    record_number: Annotated[str | None, typer.Option(help="The medical record number.")] = None,
    service_date: Annotated[
        datetime | None, typer.Option(formats=options.DAY, help="Date of service.")
    ] = None,
    work_type: Annotated[str | None, typer.Option(help="Such as Consultation.")] = None,
    due: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d %H:%M"], help="Local time.")] = None,
    priority: Annotated[Literal["stat", "high", "routine"] | None, typer.Option(case_sensitive=False)] = None,
    visit: Annotated[str | None, typer.Option(help='A visit number of the patient; "" for none.')] = None,
    copy: Annotated[list[str] | None, typer.Option(help='Who gets a copy. Repeat it; "" for nobody.')] = None,
    doctor: Annotated[str | None, typer.Option(help="Give it to this doctor.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Show a job's fields, after changing those given."""
    from engine.office.delivery.presenting import correction_note
    from engine.office.due_times import rescheduled
    from engine.office.export.tables import jobs_table
    from engine.office.register.offers import numbered_visit
    from engine.workspace.records import Priority
    from engine.workspace.store import Workspace

    given: dict[str, Any] = {"patient": patient, "record_number": record_number, "work_type": work_type}
    given |= {"service_date": options.day_of(service_date), "due": due}
    given["copies"] = tuple(filter(None, copy)) if copy else None
    given["priority"] = Priority[priority.upper()] if priority else None
    with Workspace(workspace, create=False) as opened:
        (number,) = options.job_ids(opened, [job])
        fields = (dictation := opened.dictations.get(number)).job
        changed = replace(fields, **{name: value for name, value in given.items() if value is not None})
        if visit is not None:
            changed = replace(changed, visit_id=numbered_visit(opened, changed, visit).id if visit else None)
        opened.dictations.update(number, rescheduled(opened, dictation, changed), doctor, was=fields)
        options.print_table(list(zip(*jobs_table([opened.dictations.get(number)]), strict=True)))
        for amendment in opened.outbox.amendments(number):
            print(amendment)
        if note := correction_note(opened, number):
            tell(note)


def draft(
    jobs: options.JobsArgument = None,
    quick: QuickOption = False,
    cluster: ClusterOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Draft dictations ahead of the window. With no JOB, all that are waiting."""
    from engine.office.transcription import draft_dictations, prepare_second_pass
    from engine.workspace.store import Workspace

    failed = False
    with workers_at(cluster) as workers, Workspace(workspace, create=False) as opened, ProgressBar() as bar:
        ids = options.job_ids(opened, jobs) if jobs else None
        due = ids or opened.worklist.to_draft(limit=1) or opened.worklist.to_improve(limit=1)
        second_pass = bool(due) and not quick and prepare_second_pass(workers, tell, bar)
        for made in draft_dictations(opened, ids, workers, bar, second_pass):
            if isinstance(made, EarmarkError):
                failed = True
                complain(made)
            else:
                print(
                    f"Job {made.dictation_id}: {len(made.draft.words):,} words, with the model {made.model}."
                )
                for gap in made.draft.gaps:
                    tell(f"Job {made.dictation_id}: {made.draft.describe(gap)}.")
    if failed:
        raise typer.Exit(1)


def delete(
    jobs: JobsArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    withdraw: Annotated[
        bool | None,
        typer.Option(
            "--withdraw/--leave-delivered", help="Cancel delivered reports. For one job, the default."
        ),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Delete dictations for good, with their audio, text, versions and caches."""
    from engine.office.deleting import delete_dictations
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        doomed = opened.worklist.page(options.job_ids(opened, jobs)).values()
        names = ", ".join(f"{dictation.name} ({dictation.doctor})" for dictation in doomed)
        delivered = opened.outbox.delivered([dictation.id for dictation in doomed])
        if withdraw is None and delivered and len(doomed) > 1:
            raise EarmarkError("Some of these were delivered. Choose --withdraw or --leave-delivered.")
        also = ", and cancel what was delivered" if delivered and withdraw is not False else ""
        if not yes and not typer.confirm(f"Delete {names} for good{also}?", err=True):
            raise EarmarkError("Nothing was deleted.")
        print(delete_dictations(opened, [dictation.id for dictation in doomed], bool(also)))


def lines(
    per_report: Annotated[bool, typer.Option("--per-report", help="A row for each report.")] = False,
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    csv: CsvOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Lines of 65 characters and editing time, per day and transcriptionist."""
    from engine.office.export.tables import work_table
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        log_export(opened, csv, "table of lines")
        options.print_table(work_table(opened, per_report, options.day_of(since), options.day_of(until)), csv)
