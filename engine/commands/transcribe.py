"""`earmark transcribe`"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from engine.audio.errors import AudioError, PasswordNeeded
from engine.commands.acoustic import AcousticOption
from engine.commands.cluster import ClusterOption
from engine.commands.setup import QuickOption
from engine.commands.terminal import (
    PasswordOption,
    ProgressBar,
    WorkspaceOption,
    ask_password,
    complain,
    tell,
)
from engine.draft import Draft, clock
from engine.errors import EarmarkError
from engine.jobs.workers import Workers, workers_at
from engine.office.importing.passwords import Passwords
from engine.progress import SILENT, Staged

if TYPE_CHECKING:
    from engine.office.emissions import EmissionStore
    from engine.recognition.config import DecodingConfig
    from engine.report.style import Style
    from engine.report.writing import Span
    from engine.workspace.store import Workspace


class DraftFormat(StrEnum):
    """What `--format` can be."""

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
    doctor: Annotated[str | None, typer.Option(help="Use this doctor's model, word list and style.")] = None,
    form: Annotated[
        DraftFormat, typer.Option("--format", help="`verbatim` is every word as said.")
    ] = DraftFormat.REPORT,
    out: Annotated[
        Path | None, typer.Option(help="Write one file for each recording to this folder.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that are there.")] = False,
    quick: QuickOption = False,
    acoustic: AcousticOption = None,
    cluster: ClusterOption = None,
    password: PasswordOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Draft recordings. Gaps and what must be checked are listed on standard error.

    A recording that cannot be read is reported, and the others still run.
    """
    from engine.office.models.choice import choice_in_effect, decoding_config, named_source
    from engine.office.style import office_style

    targets = _targets(audio, out, form)
    names = _names(list(targets))
    drafted = 0
    with workers_at(cluster) as workers, _office(workspace, workers) as (opened, store):
        with ProgressBar() as progress:
            source = named_source(opened, acoustic, progress) if acoustic else None
            config = decoding_config(opened, choice_in_effect(opened, model, doctor), doctor, source=source)
        paths = [
            path
            for path, target in targets.items()
            if overwrite or not _refused_early(path, target, password, config, store)
        ]
        if not paths:
            raise typer.Exit(1)
        with ProgressBar() as progress:
            style = office_style(opened, doctor, progress=progress) if form is DraftFormat.REPORT else None
        if doctor and not opened.doctors.find(doctor):
            tell(f"This workspace has no doctor named {doctor}; using the office's model and words.")
        if config.acoustic_config.source:
            tell(f"With {config.acoustic_config.source.name}, confidences are only a rough guide.")
        for path, draft in _drafts(paths, password, config, store, quick):
            spans = _spans(draft, style)
            text = _rendered(draft, spans, form, names[path])
            if target := targets[path]:
                if not _saved(text, target, overwrite):
                    continue
            else:
                if len(targets) > 1 and form in (DraftFormat.REPORT, DraftFormat.VERBATIM):
                    print("\n" * bool(drafted) + f"==> {path} <==")
                print(text, flush=True)
            for warning in _warnings(draft, spans):
                tell(f"{path.name if names[path] == path.stem else path}: {warning}")
            drafted += 1
    if drafted < len(targets):
        raise typer.Exit(1)


@contextmanager
def _office(location: str | None, workers: Workers) -> Iterator[tuple["Workspace", "EmissionStore"]]:
    """Where there is no workspace, an empty one stands in, and nothing of a recording goes into it."""
    from engine.office.emissions import EmissionStore
    from engine.workspace.failures import NoWorkspace
    from engine.workspace.store import Workspace

    with ExitStack() as stack:
        try:
            opened, real = stack.enter_context(Workspace(location, create=False)), True
        except NoWorkspace as error:
            tell(f"{error} Drafting without an office's models, words and style.")
            opened, real = stack.enter_context(Workspace(stack.enter_context(TemporaryDirectory()))), False
        yield opened, EmissionStore(opened, workers, keep=real)


def _drafts(
    paths: list[Path], password: str | None, config: "DecodingConfig", store: "EmissionStore", quick: bool
) -> Iterator[tuple[Path, Draft]]:
    """Those that can be read. The others are reported."""
    from engine.office.transcription import (
        RecordingFile,
        draft_each,
        prepare_second_pass,
        takes_second_pass,
        with_second_pass,
    )

    recordings, passwords = [], Passwords(password, ask_password)
    for path in paths:  # Passwords are asked for before a bar takes the terminal.
        try:
            recordings.append(passwords.unlock(path, partial(RecordingFile, path)))
        except PasswordNeeded as error:
            complain(PasswordNeeded(f"{error} Give it with --password or EARMARK_PASSWORD."))
        except AudioError as error:
            complain(error)
    if recordings and takes_second_pass(config) and not quick:
        with ProgressBar() as progress:
            config = with_second_pass(config, prepare_second_pass(store.workers, tell, progress))
    relay = Staged(SILENT)
    outcomes = draft_each(store, ((recording, config) for recording in recordings), len(recordings), relay)
    for recording in recordings:
        with ProgressBar(recording.name) as relay.progress:  # Each has its own, gone before it is printed.
            outcome = next(outcomes)
        if isinstance(outcome, Draft):
            yield recording.path, outcome
        else:
            complain(outcome)


def _targets(audio: list[Path], out: Path | None, form: DraftFormat) -> dict[Path, Path | None]:
    if out is None:
        return dict.fromkeys(audio)
    stems = Counter(path.stem.lower() for path in set(audio))
    if repeated := [stem for stem, count in stems.items() if count > 1]:
        raise EarmarkError(f"Several recordings are named {repeated[0]}; one draft would overwrite another.")
    out.mkdir(parents=True, exist_ok=True)
    suffix = form.value if form in (DraftFormat.JSON, DraftFormat.CTM) else "txt"
    return {path: out / f"{path.stem}.{suffix}" for path in audio}


def _names(paths: list[Path]) -> dict[Path, str]:
    """What JSON and CTM call each recording: its stem, or its path if another has that stem."""
    stems = Counter(path.stem for path in paths)
    return {path: path.stem if stems[path.stem] == 1 else str(path) for path in paths}


def _spans(draft: Draft, style: "Style | None") -> "list[Span]":
    """The report's or, with no style, one for each word."""
    if style:
        from engine.report.formatter import format_words

        return list(format_words(draft.words, style))
    from engine.report.writing import Span

    return [Span(word.text, "", at, at + 1) for at, word in enumerate(draft.words)]


def _warnings(draft: Draft, spans: "list[Span]") -> Iterator[str]:
    from engine.document.timeline import passages_of

    if not draft.words:
        yield f"no {'words were made out' if draft.gaps else 'speech was found'}, so the draft is empty."
    elif draft.poor:
        yield f"a poor draft, about {draft.predicted_accuracy:.0%} right. Typing afresh may be quicker."
    for gap in draft.gaps:
        yield f"{draft.describe(gap)}."
    line = 1
    for passage in passages_of(draft.words, spans):
        line += passage.before.count("\n")
        if why := passage.must_check:
            left_out = "" if passage.text else ", left out"
            place = f"on line {line}, at {clock(passage.start)}{left_out}"
            shown = passage.text if any(map(str.isalnum, passage.text)) else passage.spoken
            yield f'Check "{shown or passage.text}" {place}: {why}'


def _rendered(draft: Draft, spans: "list[Span]", form: DraftFormat, name: str) -> str:
    if form is DraftFormat.REPORT:
        from engine.report.writing import report_text

        return report_text(spans)
    if form is DraftFormat.CTM:
        from engine.office.export.truth import ctm

        return ctm(name, draft.words).rstrip("\n")
    if form is DraftFormat.VERBATIM:
        return draft.text
    result = asdict(draft)
    result.update(predicted_accuracy=draft.predicted_accuracy, poor=draft.poor)
    for fields, word in zip(result["words"], draft.words, strict=True):
        fields |= {"word": fields.pop("text"), "doubtful": word.doubtful}
    return json.dumps({"name": name, **result})


def _refused_early(
    path: Path, target: Path | None, password: str | None, config: "DecodingConfig", store: "EmissionStore"
) -> bool:
    """Refuses, without drafting, a file that is in the way of a recording that was never drafted here."""
    from engine.audio.recording import Recording

    if not (store.keep and target and target.exists()):
        return False
    try:
        if store.stored(Recording(path, password=password), config.acoustic_config) is not None:
            return False
    except AudioError:
        return False  # Drafting names the cause, or asks for the password.
    _refuse(target)
    return True


def _saved(text: str, target: Path, overwrite: bool) -> bool:
    from engine.files import write_private

    content = f"{text}\n".encode() if text else b""
    if target.is_file() and not overwrite and target.read_bytes() != content:
        _refuse(target)
        return False
    write_private(target, content)
    return True


def _refuse(target: Path) -> None:
    complain(EarmarkError(f"{target} is already there, and was kept. Replace it with --overwrite."))
