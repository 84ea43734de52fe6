"""Writing dictations out, in any format."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from engine.errors import EarmarkError, in_words
from engine.files import private_file
from engine.office.export import truth
from engine.office.export.formats import Format
from engine.office.export.letter import NOT_SIGNED, Letter, edited_snapshot, letter_for
from engine.progress import SILENT, Progress
from engine.text.files import read_stream
from engine.text.formats.page import UnreadableDocument
from engine.workspace.log import Action
from engine.workspace.originals import originals_of
from engine.workspace.records import Dictation, WorkspaceError
from engine.workspace.store import Workspace


@dataclass
class Exported:
    """The outcome of an export. `existing` are dictations left out because a file of their name was there."""

    files: list[Path] = field(default_factory=list)
    existing: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def letter_bytes(letter: Letter, form: Format) -> bytes:
    """As a PDF, a Word document or text."""
    if form is Format.PDF:
        from engine.office.export.pdf import pdf_bytes

        return pdf_bytes(letter)
    if form is Format.DOCX:
        from engine.office.export.word import docx_bytes

        return docx_bytes(letter)
    return letter.as_text().encode()


def render(workspace: Workspace, dictation: Dictation, form: Format) -> bytes:
    if form is Format.HL7:
        from engine.office.export.mdm import exported_message

        return exported_message(workspace, dictation)
    if form in (Format.PDF, Format.DOCX, Format.TEXT):
        letter = letter_for(workspace, dictation)
        return letter_bytes(
            replace(letter, notices=[NOT_SIGNED] * (form is Format.PDF) + letter.notices), form
        )
    if form is Format.BODY:
        return f"{edited_snapshot(workspace, dictation).report.strip()}\n".encode()
    return truth.truth_in(form, workspace, dictation).encode()


def refuse_held(workspace: Workspace, dictation_id: int) -> None:
    if workspace.team.awaits_review(dictation_id):
        raise EarmarkError(f"Job {dictation_id} is a trainee's, and cannot leave until it has been reviewed.")


def note_bulk(workspace: Workspace, ids: Sequence[int]) -> None:
    """Only a supervisor exports or prints more than one job at a time."""
    if len(set(ids)) > 1:
        workspace.log.add_bulk_export("several jobs at once")


def rendered(
    workspace: Workspace, ids: Sequence[int], form: Format, outcome: Exported, *, progress: Progress = SILENT
) -> Iterator[tuple[Dictation, str, bytes]]:
    """Each dictation with its file name and content. One that fails goes into `outcome` instead."""
    note_bulk(workspace, ids)
    stems = workspace.worklist.file_stems()
    # sclite wants the recordings of an stm or ctm file in order.
    for done, dictation_id in enumerate(sorted(set(ids), key=lambda each: stems.get(each, "").lower())):
        progress.update("Exporting", done, len(ids))
        try:
            dictation = workspace.dictations.get(dictation_id)
            refuse_held(workspace, dictation_id)
            content = render(workspace, dictation, form)
        except WorkspaceError:
            raise
        except EarmarkError as error:
            outcome.problems.append(str(error))
            continue
        if form.is_truth:
            outcome.notes += truth.truth_notes(workspace, dictation)
        elif (saved := workspace.edits.current(dictation.id)) and saved.covered_seconds is not None:
            outcome.notes.append(f"{truth.partial_coverage('report', dictation, saved)}.")
        yield dictation, dictation.file_stem + form.suffix, content


def export_to_folder(
    workspace: Workspace,
    ids: Sequence[int],
    form: Format,
    folder: Path,
    overwrite: bool = False,
    *,
    progress: Progress = SILENT,
) -> Exported:
    outcome = Exported()
    folder.mkdir(parents=True, exist_ok=True)
    for dictation, name, content in rendered(workspace, ids, form, outcome, progress=progress):
        file = folder / name
        try:
            if file.exists() and not overwrite and file.read_bytes() != content:
                outcome.existing.append(dictation.id)
                continue
            write_export(file, content, partial(note_export, workspace, dictation, form, content))
            outcome.files.append(file)
        except WorkspaceError:
            raise
        except (EarmarkError, OSError) as error:
            # What is wrong with the folder or its disk would be wrong for all the rest.
            if not file.exists():
                raise
            outcome.problems.append(in_words(error) if isinstance(error, OSError) else str(error))
    return outcome


def note_export(workspace: Workspace, dictation: Dictation, form: Format, content: bytes) -> None:
    """Before the text leaves, so that nothing leaves unrecorded, and `import` knows whose it is."""
    workspace.log.add(Action.EXPORTED, dictation.id, detail=form.value)
    if form.suffix.endswith((".txt", ".docx")):
        with suppress(UnreadableDocument):  # Then it cannot be imported either.
            text = read_stream(io.BytesIO(content)) if form is Format.DOCX else content.decode()
            workspace.provenance.note_text(dictation.file_stem, text, dictation.audio_fingerprint)


def export_job(
    location: str,
    ids: Sequence[int],
    form: Format,
    folder: Path,
    overwrite: bool,
    *,
    progress: Progress = SILENT,
) -> Exported:
    """For the engine process."""
    with Workspace(location) as workspace:
        return export_to_folder(workspace, ids, form, folder, overwrite, progress=progress)


def export_originals(
    workspace: Workspace, dictation_id: int, folder: Path, overwrite: bool = False
) -> list[Path]:
    workspace.database.require_supervisor("export what a split replaced")
    if not (found := originals_of(workspace.database, dictation_id)):
        raise EarmarkError(f"Nothing was set aside from job {dictation_id}.")
    workspace.log.add(Action.EXPORTED, dictation_id, detail="as before its split")
    folder.mkdir(parents=True, exist_ok=True)
    files = {}
    for original in found:
        # Recordings are told apart by their content, so any audio suffix lets it be imported again.
        files[folder / f"original-{original.id}.wav"] = original.audio
        for number, text in enumerate(original.texts, 1):
            files[folder / f"original-{original.id}-{number}.txt"] = text.encode()
    for file, content in files.items():
        if not overwrite and file.exists() and file.read_bytes() != content:
            raise EarmarkError(f"{file} exists. Name another folder.")
    for file, content in files.items():
        write_export(file, content)
    return list(files)


def write_export(file: Path, content: bytes, leaving: Callable[[], object] = lambda: None) -> None:
    """Readable by its owner only, and never seen half written by whatever collects it.

    `leaving` is called when only its naming is left to do.
    """
    try:
        with private_file(file) as stream:
            stream.write(content)
            stream.flush()
            if file.exists():
                file.replace(file)  # Windows refuses this, too, while a program has it open.
            leaving()
    except OSError as error:
        in_use = isinstance(error, PermissionError) and sys.platform == "win32" and file.exists()
        remedy = " Close it in the program that has it open." * in_use
        raise EarmarkError(f"Cannot write {file}: {(error.strerror or '').rstrip('.')}.{remedy}") from None
