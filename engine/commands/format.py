"""`earmark format` and `earmark style`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from engine.commands.terminal import ProgressBar, WorkspaceOption, tell
from engine.errors import EarmarkError

# Ten hours of dictation is a tenth of this.
MAX_WORDS = 1_000_000


def register(app: typer.Typer) -> None:
    app.command("format")(format_spoken)
    app.command("style")(style)


def format_spoken(
    file: Annotated[Path | None, typer.Argument(help="Spoken words. Standard input by default.")] = None,
    doctor: Annotated[str | None, typer.Option(help="Write in this doctor's style.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Turn spoken words into report text. What must be checked is listed on standard error."""
    from engine.office.style import office_style
    from engine.report.formatter import format_words, typed_words
    from engine.report.style import load_style
    from engine.report.writing import report_text
    from engine.text.files import read_stream, read_text
    from engine.workspace.failures import NoWorkspace
    from engine.workspace.store import Workspace

    spoken = read_text(file, margins=False) if file and str(file) != "-" else read_stream(sys.stdin.buffer)
    if len(spoken.split(maxsplit=MAX_WORDS)) > MAX_WORDS:
        raise EarmarkError(f"more than {MAX_WORDS:,} words; format one dictation at a time")
    try:
        with Workspace(workspace, create=False) as opened, ProgressBar() as progress:
            if doctor and not opened.doctors.find(doctor):
                tell(f"This workspace has no doctor named {doctor}; using the office's style.")
            office = office_style(opened, doctor, progress=progress)
    except NoWorkspace as error:
        tell(f"{error} Formatting in the default style.")
        office = load_style()
    words = typed_words(spoken)
    spans = format_words(words, office)
    if report := report_text(spans):
        print(report)
    line = 1
    for span in spans:
        line += span.before.count("\n")
        if span.check:
            others = " or ".join(f'"{form}"' for form in span.other_forms)
            offer = f" It may be {others}." if others else ""
            shown = span.text or " ".join(word.text for word in words[span.first : span.last])
            left_out = "" if span.text else ", left out"
            tell(f'Check "{shown}" on line {line}{left_out}: {span.check}{offer}')


def style(
    file: Annotated[
        Path | None, typer.Option("--set", help="Take the office's changes from this file.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the default style.")] = False,
    default: Annotated[bool, typer.Option("--default", help="Print the default style.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Print or change the office's house style, a TOML file."""
    from engine.office.style import house_style_text, set_house_style
    from engine.report.house_style import default_toml
    from engine.text.files import read_text
    from engine.workspace.failures import NoWorkspace
    from engine.workspace.store import Workspace

    if bool(file) + reset + default > 1:
        raise EarmarkError("give only one of --set, --reset and --default")
    if file or reset:
        rules = read_text(file, margins=False) if file else ""
        with Workspace(workspace) as opened:
            set_house_style(opened, rules)
        tell("House style saved. It applies to drafts from now on.")
        return
    rules = ""
    if not default:
        try:
            with Workspace(workspace, create=False) as opened:
                rules = house_style_text(opened)
        except NoWorkspace as error:
            tell(f"{error} This is the default style.")
    print((rules or default_toml()).rstrip())
