"""`earmark transcribe`"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.audio.errors import AudioError
from engine.cluster.workers import Workers, workers_at
from engine.commands.acoustic import AcousticOption
from engine.commands.cluster import ClusterOption
from engine.commands.terminal import (
    PasswordOption,
    ProgressBar,
    WorkspaceOption,
    ask_password,
    complain,
    tell,
)
from engine.draft import Draft
from engine.errors import EarmarkError
from engine.private_files import private_file

if TYPE_CHECKING:
    from engine.audio.reading import Recording
    from engine.recognition.drafting import EmissionCache, Setup
    from engine.report.style import Style

Outcomes = Iterator[tuple[Path, Draft | AudioError]]


class Format(StrEnum):
    REPORT = "report"
    VERBATIM = "verbatim"
    JSON = "json"
    CTM = "ctm"


def register(app: typer.Typer) -> None:
    app.command()(transcribe)


def transcribe(
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO...", help="Recordings.")],
    model: Annotated[
        str | None,
        typer.Option(help="A model's name or file, `starter`, or `none`. Default: the doctor's."),
    ] = None,
    doctor: Annotated[str | None, typer.Option(help="Use this doctor's model and word list.")] = None,
    form: Annotated[
        Format, typer.Option("--format", help="`verbatim` is every word as said.")
    ] = Format.REPORT,
    out: Annotated[
        Path | None, typer.Option(help="Write one file for each recording to this folder.")
    ] = None,
    acoustic: AcousticOption = None,
    cluster: ClusterOption = None,
    password: PasswordOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Draft recordings. One that cannot be read is reported, and the others still run."""
    from engine.office.setups import choose_setup
    from engine.office.speech_models import named_source
    from engine.office.style import office_style
    from engine.workspace.store import Workspace

    targets = _targets(audio, out, form)
    drafted = 0
    with workers_at(cluster) as workers, Workspace(workspace) as opened:
        with ProgressBar() as progress:
            source = named_source(opened, acoustic, progress) if acoustic else None
            setup = choose_setup(opened, model, doctor, source)
            style = office_style(opened, progress=progress) if form is Format.REPORT else None
        if doctor and not opened.doctors.find(doctor):
            tell(f"This workspace has no doctor named {doctor}; using the office's model and words.")
        if setup.ear.source:
            tell(f"With {setup.ear.source.name}, confidences are only a rough guide.")
        drafting = partial(_drafts_there, workers) if workers.remote else _drafts_here
        for path, draft in drafting(list(targets), password, setup, opened.emissions):
            if isinstance(draft, AudioError):
                complain(draft)
            else:
                _warn(path.name, draft)
                _write(_rendered(draft, form, path.stem, style), targets[path])
                drafted += 1
    if drafted < len(targets):
        raise typer.Exit(1)


def _drafts_here(paths: list[Path], password: str | None, setup: "Setup", cache: "EmissionCache") -> Outcomes:
    from engine.recognition.drafting import draft_recording

    for path, recording, _ in _readable(paths, password):
        try:
            with ProgressBar(path.name) as progress:
                draft = draft_recording(recording, setup, cache, progress=progress)
        except AudioError as error:
            yield path, error
        else:
            yield path, draft


def _drafts_there(
    workers: Workers, paths: list[Path], password: str | None, setup: "Setup", cache: "EmissionCache"
) -> Outcomes:
    from engine.audio.reading import Recording
    from engine.recognition.remote import draft_remotely

    # Passwords are asked for before a bar takes the terminal.
    recordings = list(_readable(paths, password))
    jobs = ((path, Recording(path.read_bytes(), path.name, key), setup) for path, _, key in recordings)
    with ProgressBar() as progress:
        yield from draft_remotely(workers, jobs, cache, len(recordings), progress)


def _readable(paths: list[Path], password: str | None) -> Iterator[tuple[Path, "Recording", str | None]]:
    """Each with the password that opened it."""
    for path in paths:
        try:
            yield path, *_opened(path, password)
        except AudioError as error:
            complain(error)


def _targets(audio: list[Path], out: Path | None, form: Format) -> dict[Path, Path | None]:
    if out is None:
        return dict.fromkeys(audio)
    stems = Counter(path.stem.lower() for path in set(audio))
    if repeated := [stem for stem, count in stems.items() if count > 1]:
        raise EarmarkError(f"Several recordings are named {repeated[0]}; one draft would overwrite another.")
    out.mkdir(parents=True, exist_ok=True)
    suffix = form.value if form in (Format.JSON, Format.CTM) else "txt"
    return {path: out / f"{path.stem}.{suffix}" for path in audio}


def _opened(path: Path, password: str | None) -> tuple["Recording", str | None]:
    from engine.audio.reading import PasswordNeeded, Recording

    while True:
        try:
            return Recording(path, password=password), password
        except PasswordNeeded as error:
            if not (password := ask_password(path, error)):
                raise PasswordNeeded(f"{error} Give it with --password or EARMARK_PASSWORD.") from error


def _warn(name: str, draft: Draft) -> None:
    if not draft.words:
        tell(f"{name}: no speech was found, so the draft is empty.")
    elif draft.poor:
        tell(
            f"{name}: a poor draft, about {draft.predicted_accuracy:.0%} right. Typing afresh may be quicker."
        )


def _rendered(draft: Draft, form: Format, name: str, style: "Style | None") -> str:
    if style:
        from engine.report.formatter import format_words
        from engine.report.spans import report_text

        return report_text(format_words(draft.words, style))
    if form is Format.CTM:
        from engine.export.truth import ctm

        return ctm(name, draft.words).rstrip("\n")
    if form is Format.VERBATIM:
        return draft.text
    result = asdict(draft)
    result.update(predicted_accuracy=draft.predicted_accuracy, poor=draft.poor)
    for fields, word in zip(result["words"], draft.words, strict=True):
        fields |= {"word": fields.pop("text"), "doubtful": word.doubtful}
    return json.dumps({"name": name, **result})


def _write(text: str, target: Path | None) -> None:
    if target:
        with private_file(target) as file:
            file.write(f"{text}\n".encode() if text else b"")
    else:
        print(text, flush=True)
