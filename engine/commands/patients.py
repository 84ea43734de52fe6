"""`earmark patients`."""

import signal
import threading
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from engine.commands.office_options import print_table
from engine.commands.terminal import ProgressBar, WorkspaceOption, complain, tell
from engine.errors import EarmarkError

DatesOption = Annotated[
    Literal["month-first", "day-first"] | None,
    typer.Option(help="For a schedule whose own dates do not tell."),
]
DigitsOption = Annotated[
    int | None,
    typer.Option(min=0, max=20, help="A record number's length, to put back zeros that Excel drops."),
]
_POLL_SECONDS = 1.5


def register(app: typer.Typer) -> None:
    patients = typer.Typer(help="Fill and search the register of patients and visits.", no_args_is_help=True)
    patients.command("import")(import_)
    for command in (find, contacts, feeds, listen):
        patients.command()(command)
    app.add_typer(patients, name="patients")


def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, XLSX, or HL7 messages.")],
    dates: DatesOption = None,
    digits: DigitsOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Import schedules, and files of ADT and SIU messages."""
    from engine.office.register.feeds import feed_settings, import_patients
    from engine.workspace.store import Workspace

    with Workspace(workspace) as opened, ProgressBar() as bar:
        settings = replace(feed_settings(opened), **_given(dates=dates, digits=digits))
        intake = import_patients(opened, files, settings, progress=bar)
    for problem in intake.problems:
        tell(problem)
    print(intake.summary)
    if intake.problems:
        raise typer.Exit(1)


def find(
    text: Annotated[str, typer.Argument(help="A name, a record or visit number, or a date of birth.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Print the first patients who match, with their visits."""
    from engine.office.date_order import puts_day_first
    from engine.office.register.offers import look_up, patient_line, visit_line
    from engine.workspace.log import Action
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=False) as opened:
        if not (found := look_up(opened, text, puts_day_first(opened))):
            raise EarmarkError("No patient matches.")
        opened.log.add(Action.READ, detail="the register of patients")
        for patient in found:
            print_table([[patient_line(patient)]])
            for visit in opened.patients.visits(patient.id):
                referred = f" · referred by {visit.referring_doctor}" * bool(visit.referring_doctor)
                print_table([[f"    {visit_line(visit)}{referred}"]])


def contacts(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="CSV or XLSX to import.")
    ] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Import into the address book. With no FILE, print it."""
    from engine.office.register.feeds import import_contacts
    from engine.workspace.store import Workspace

    with Workspace(workspace, create=bool(files)) as opened:
        for file in files or ():
            print(import_contacts(opened, file))
        if not files:
            rows = (list(asdict(each).values()) for each in opened.address_book.all())
            print_table([["Name", "Practice", "Address", "Fax", "Identifier"], *rows], csv)


def feeds(
    folder: Annotated[str | None, typer.Option(help='The folder to watch; "" for none.')] = None,
    port: Annotated[int | None, typer.Option(help="The MLLP port to listen on; 0 for none.")] = None,
    host: Annotated[
        str | None, typer.Option(help="The address to listen on. Beyond loopback it needs TLS.")
    ] = None,
    certificate: Annotated[str | None, typer.Option(help="The listener's certificate, as PEM.")] = None,
    key: Annotated[str | None, typer.Option(help="Its key, if the certificate's file lacks it.")] = None,
    client_authority: Annotated[str | None, typer.Option(help="Who signed the sender's certificate.")] = None,
    assigning_authority: Annotated[
        str | None, typer.Option(help="Whose record numbers to use (PID-3.4).")
    ] = None,
    dates: DatesOption = None,
    digits: DigitsOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Show how the watched folder and the listener are set up, after changing what is given."""
    from engine.office.register.feeds import feed_settings, save_feed_settings
    from engine.workspace.store import Workspace

    given = _given(
        folder=folder, port=port, host=host, certificate=certificate, key=key, dates=dates, digits=digits
    )
    given |= _given(client_authority=client_authority, assigning_authority=assigning_authority)
    with Workspace(workspace, create=bool(given)) as opened:
        settings = feed_settings(opened)
        settings = save_feed_settings(opened, replace(settings, **given)) if given else settings
    print_table([(name.replace("_", " "), value or "none") for name, value in asdict(settings).items()])


def listen(workspace: WorkspaceOption = None) -> None:
    """Run the watched folder and the listener without the window, until stopped."""
    from engine.office.register.feeds import Feeds
    from engine.workspace.records import WorkspaceError
    from engine.workspace.store import Workspace

    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with Workspace(workspace, create=False) as opened:
        running, said = Feeds(opened), list[str]()
        try:
            intake = running.poll()
            if running.failures or not running.activity:
                raise EarmarkError(
                    " ".join(running.failures) or "No feed is set up on this computer. See `patients feeds`."
                )
            print(f"{running.activity}.", flush=True)
            while not stopped.wait(_POLL_SECONDS):
                try:
                    intake, failures = running.poll(), running.failures
                except WorkspaceError as error:
                    failures = [str(error)]
                else:
                    for problem in intake.problems:
                        tell(problem)
                    if intake.counts:
                        print(intake.summary, flush=True)
                for failure in failures if failures != said else ():
                    complain(EarmarkError(failure))
                said = failures
        finally:
            running.close()


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
