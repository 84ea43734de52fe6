"""`earmark route` and `earmark outbox`."""

from dataclasses import replace
from time import sleep
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from engine.commands import office_options as options
from engine.commands.terminal import WorkspaceOption, complain, tell
from engine.errors import EarmarkError

if TYPE_CHECKING:
    from engine.workspace.outbox import Delivery
    from engine.workspace.store import Workspace

NameArgument = Annotated[str, typer.Argument(metavar="ROUTE", help="The route's name.")]
JobsArgument = Annotated[list[str], typer.Argument(metavar="JOB...", help="Job numbers or recording names.")]
RouteFilter = Annotated[str | None, typer.Option(help="Only on this route.")]


def register(app: typer.Typer) -> None:
    route = typer.Typer(help="Set up where finished reports are delivered.", no_args_is_help=True)
    route.command("list")(list_routes)
    route.command("set")(set_route)
    for command in (pause, resume, remove):
        route.command()(command)
    app.add_typer(route, name="route")
    outbox = typer.Typer(help="See and send what is to be delivered.", no_args_is_help=True)
    outbox.command("list")(list_deliveries)
    for action in (send, resend, stop):
        outbox.command()(action)
    app.add_typer(outbox, name="outbox")


def list_routes(workspace: WorkspaceOption = None) -> None:
    """Show the routes."""
    from engine.office.delivery.routes import routes_table

    with _open(workspace) as opened:
        options.print_table(routes_table(opened.routes.all()))


def set_route(
    name: NameArgument,
    folder: Annotated[str | None, typer.Option(metavar="DIR", help="Deliver files here.")] = None,
    mllp: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Deliver HL7 here.")] = None,
    form: Annotated[
        Literal["pdf", "docx", "text", "hl7", "truth"] | None,
        typer.Option("--format", case_sensitive=False, help="For a folder; pdf unless given."),
    ] = None,
    pattern: Annotated[str | None, typer.Option(help="File names, such as {record}_{date}_{type}.")] = None,
    doctor: Annotated[str | None, typer.Option(help="Only this doctor's reports; '' for all.")] = None,
    work_type: Annotated[str | None, typer.Option(help="Only this work type; '' for all.")] = None,
    authority: Annotated[
        str | None, typer.Option(metavar="PEM", help="Who signed the receiver's certificate.")
    ] = None,
    certificate: Annotated[
        str | None, typer.Option(metavar="PEM", help="Ours, if the receiver asks for one.")
    ] = None,
    private_key: Annotated[
        str | None, typer.Option(metavar="PEM", help="Unless our certificate holds it.")
    ] = None,
    application: Annotated[str | None, typer.Option(help="The receiving application, for MSH-5.")] = None,
    facility: Annotated[str | None, typer.Option(help="The receiving facility, for MSH-6.")] = None,
    office: Annotated[str | None, typer.Option(help="The sending facility, for MSH-4.")] = None,
    pc: Annotated[str | None, typer.Option(help="Only the PC of this name sends; '' for any.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a route, or change what is given. It takes the reports that are finished from now on."""
    from engine.office.delivery.routes import read_address, routes_table, save_route
    from engine.workspace.routes import Route
    from engine.workspace.store import Workspace

    given: dict[str, Any] = {"folder": folder, "form": form, "pattern": pattern, "doctor": doctor, "pc": pc}
    given |= {"work_type": work_type, "application": application, "facility": facility, "office": office}
    given |= {"authority": authority, "certificate": certificate, "private_key": private_key}
    changes = {field: value for field, value in given.items() if value is not None}
    if mllp:
        host, port = read_address(mllp)
        changes = {"form": "hl7", "folder": "", "host": host, "port": port} | changes
    elif folder:
        changes |= {"host": "", "port": 0}
    with Workspace(workspace) as opened:
        save_route(opened, replace(opened.routes.find(name) or Route(name), **changes))
        options.print_table(routes_table([opened.routes.named(name)]))


def pause(name: NameArgument, workspace: WorkspaceOption = None) -> None:
    """Let a route's reports wait in the outbox."""
    with _open(workspace) as opened:
        opened.routes.put(replace(route := opened.routes.named(name), paused=True))
    print(f"{route.name} is paused.")


def resume(name: NameArgument, workspace: WorkspaceOption = None) -> None:
    """Let a paused route send again."""
    with _open(workspace) as opened:
        opened.routes.put(replace(route := opened.routes.named(name), paused=False))
    print(f"{route.name} is on.")


def remove(name: NameArgument, workspace: WorkspaceOption = None) -> None:
    """Remove a route. What it delivered can then be neither corrected nor cancelled."""
    with _open(workspace) as opened:
        opened.routes.remove(route := opened.routes.named(name))
    print(f"Removed {route.name}.")


def list_deliveries(
    jobs: options.JobsArgument = None,
    everything: Annotated[bool, typer.Option("--all", help="What was sent too, newest first.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show what is waiting or rejected, with the reason; or all of a job's deliveries."""
    from engine.office.delivery.presenting import deliveries_table, outbox_summary

    with _open(workspace) as opened:
        entries = opened.outbox.entries(_job_ids(opened, jobs or []), everything=everything, limit=None)
        options.print_table(deliveries_table(entries), csv)
        tell(outbox_summary(opened))


def send(
    watch: Annotated[bool, typer.Option("--watch", help="Keep sending, until Ctrl+C.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Send what is waiting, as an open window does. Exits with 1 if anything is left."""
    from engine.office.delivery.presenting import outbox_summary
    from engine.office.delivery.sending import POLL_SECONDS, Sender

    with _open(workspace) as opened:
        sender, said = Sender(opened), set[str]()
        while True:
            try:
                done = sender.send_due(early=not watch)
                troubles = {f"{route}: {reason}" for route, reason in done.outages.items()}
                if done.sent or done.rejected or done.put_off or not watch:
                    print(f"Sent {done.sent:,}. {outbox_summary(opened)}", flush=True)
            except EarmarkError as error:
                if not watch:
                    raise
                troubles = {str(error)}
            for trouble in sorted(troubles - said):
                complain(EarmarkError(trouble))
            if not watch:
                break
            said = troubles
            sleep(POLL_SECONDS)
        if any(opened.outbox.counts()):
            tell("`earmark outbox list` gives the reasons.")
            raise typer.Exit(1)


def resend(jobs: JobsArgument, route: RouteFilter = None, workspace: WorkspaceOption = None) -> None:
    """Queue a job again under its document id, or for the first time if it is older than its route."""
    with _open(workspace) as opened:
        for job in _job_ids(opened, jobs):
            for delivery in (again := _on(opened, route, opened.outbox.resendable(job))):
                opened.outbox.resend(delivery)
            if not again:
                opened.outbox.send_job(job)
            print(f"Job {job} is in the outbox.")


def stop(jobs: JobsArgument, route: RouteFilter = None, workspace: WorkspaceOption = None) -> None:
    """Give up a job's waiting and rejected deliveries."""
    with _open(workspace) as opened:
        for job in _job_ids(opened, jobs):
            if not (
                pending := [each for each in _on(opened, route, opened.outbox.entries([job])) if each.pending]
            ):
                raise EarmarkError(f"Nothing of job {job} is waiting.")
            for delivery in pending:
                opened.outbox.stop(delivery)
            print(f"Stopped job {job}.")


def _open(location: str | None) -> "Workspace":
    from engine.workspace.store import Workspace

    return Workspace(location, create=False)


def _on(workspace: "Workspace", route: str | None, entries: list["Delivery"]) -> list["Delivery"]:
    name = route and workspace.routes.named(route).name
    return [each for each in entries if name in (None, each.route)]


def _job_ids(workspace: "Workspace", jobs: list[str]) -> list[int]:
    """A deleted job keeps its number while its cancellation waits."""
    waiting = workspace.outbox.entries(limit=None) if jobs else []
    deleted = {str(each.dictation_id) for each in waiting if each.revision is None}
    return [int(job) for job in jobs if job in deleted] + options.job_ids(
        workspace, [job for job in jobs if job not in deleted]
    )
