"""`earmark export`."""

from pathlib import Path
from typing import Annotated

import typer

from engine.commands import office_options as options
from engine.commands.terminal import ProgressBar, WorkspaceOption, tell
from engine.errors import EarmarkError
from engine.office.export.formats import Format


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    jobs: options.JobsArgument = None,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="What to write.")
    ] = Format.TEXT,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write one file per job here.")] = None,
    doctor: options.DoctorFilter = None,
    since: options.SinceOption = None,
    until: options.UntilOption = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that are there.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write reports or truth, from the edited text. With no JOB, every finished one.

    pdf, docx and text are on the office's letterhead, body is the report alone, and hl7 an MDM^T02 message.
    truth, trn, stm and ctm hold every word said. Without --out, the text formats go to standard output. Days
    are dictation dates.
    """
    from engine.office.export.exporting import Exported, export_to_folder, note_export, rendered
    from engine.workspace.records import Status
    from engine.workspace.store import Workspace
    from engine.workspace.worklist import Listing

    if not out and form in (Format.PDF, Format.DOCX):
        raise EarmarkError(f"Name a folder for the {form.upper()} files with --out.")
    with Workspace(workspace, create=False) as opened:
        listing = Listing(
            doctor=options.known_doctor(opened, doctor),
            statuses=(Status.FINISHED,),
            since=options.day_of(since),
            until=options.day_of(until),
        )
        if not (ids := options.job_ids(opened, jobs) if jobs else opened.worklist.ids(listing)):
            raise EarmarkError("There are no finished dictations to export.")
        if out:
            with ProgressBar() as bar:
                outcome = export_to_folder(opened, ids, form, out, overwrite, progress=bar)
            print(*outcome.files, sep="\n", end="\n" if outcome.files else "")
        else:
            outcome = Exported()
            for number, (dictation, _, content) in enumerate(rendered(opened, ids, form, outcome)):
                note_export(opened, dictation, form, content)
                page_break = "\f" if number and not (form.is_truth or form is Format.HL7) else ""
                print(page_break + content.decode(), end="")
    for job in outcome.existing:
        outcome.problems.append(f"Job {job} already has a file in {out}. Replace it with --overwrite.")
    for message in (*outcome.notes, *(f"earmark: {problem}" for problem in outcome.problems)):
        tell(message)
    if outcome.problems:
        raise typer.Exit(1)
