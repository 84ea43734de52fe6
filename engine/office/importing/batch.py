"""Importing many files: recordings with the texts beside them, and reports on their own."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial
from pathlib import Path

from engine.errors import EarmarkError
from engine.office.importing.companions import TRUTH_SUFFIX, Companion, Folder, check_companion, stem_of
from engine.office.importing.passwords import Passwords
from engine.office.importing.recordings import (
    Imported,
    file_date,
    files_under,
    import_recording,
    is_recording,
)
from engine.progress import SILENT, Progress
from engine.text.files import TEXT_SUFFIXES, read_text
from engine.text.wording import counted
from engine.workspace.doctors import checked_name
from engine.workspace.records import Snapshot, TruthKind, WorkspaceError
from engine.workspace.searching import name_key
from engine.workspace.store import Workspace

MAX_REPORT_CHARACTERS = 2_000_000
_REPORTS_AT_A_TIME = 100


@dataclass
class Outcome:
    """What an import did. `problems` are files that failed; `notes` are files left out on purpose."""

    recordings: int = 0
    reports: int = 0
    truths: int = 0
    completed: int = 0  # Jobs that were there already, and received a report or a truth.
    known: int = 0  # Recordings and reports that brought nothing new.
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def found_any(self) -> bool:
        return any((self.recordings, self.reports, self.completed, self.known))

    def __str__(self) -> str:
        sentences = (
            (
                True,
                f"Imported {counted(self.recordings, 'recording')} and {counted(self.reports, 'report')}.",
            ),
            (self.truths, f"{counted(self.truths, 'truth file')} came with them."),
            (
                self.completed,
                f"The texts finished {counted(self.completed, 'job')} already in the workspace.",
            ),
            (self.known, f"{self.known} already in the workspace."),
            (self.problems, f"{len(self.problems)} failed."),
        )
        return " ".join(sentence for applies, sentence in sentences if applies)


@dataclass
class Batch:
    """One import of files and folders, for the command line and the window alike.

    With no `doctor`, each recording's name or header has to give one. Without `with_texts`, the files are
    recordings to be transcribed, and whatever lies beside them is left alone.
    """

    workspace: Workspace
    doctor: str | None
    model: str | None = None
    dated: date | None = None
    passwords: Passwords = field(default_factory=Passwords)
    with_texts: bool = True

    def run(self, paths: Iterable[Path], *, progress: Progress = SILENT) -> Outcome:
        """Delivers each recording's dictation id to `progress` as soon as it can be opened."""
        if self.doctor is not None:
            checked_name(self.doctor, "doctor")
        outcome = Outcome()
        files = _files(paths, outcome)
        texts = dict.fromkeys(file for file in files if self.with_texts and _is_text(file))
        recordings = [file for file in files if file not in texts]
        folders = cache(Folder)
        companions: set[Path] = set()
        for done, file in enumerate(recordings):
            progress.update("Importing recordings", done, len(recordings))
            imported = None
            with _attempt(file, outcome):
                if self.with_texts:
                    companions.update(folders(file.parent).texts_named_like(file))
                imported = self._recording(file, outcome)
                # Where its texts are refused, the recording is still a job, and waits to be transcribed.
                if self.with_texts:
                    self._join_texts(file, imported, folders(file.parent), outcome)
            if imported:
                progress.deliver(imported.dictation_id)
        reports = [file for file in texts if file not in companions]
        for done in range(0, len(reports), _REPORTS_AT_A_TIME):
            progress.update("Importing reports", done, len(reports))
            self._reports(reports[done : done + _REPORTS_AT_A_TIME], outcome)
        return outcome

    def _recording(self, file: Path, outcome: Outcome) -> Imported:
        workspace = self.workspace
        add = partial(import_recording, workspace, file, self.doctor, model=self.model, dated=self.dated)
        imported = self.passwords.unlock(file, lambda password: add(password=password))
        outcome.recordings += imported.new
        outcome.known += not imported.new
        doctor = workspace.dictations.get(imported.dictation_id).doctor
        if self.doctor and doctor != workspace.doctors.find(self.doctor):
            outcome.notes.append(f"{file}: this recording is already in the workspace, under {doctor}.")
        return imported

    def _join_texts(self, file: Path, imported: Imported, folder: Folder, outcome: Outcome) -> None:
        companions = [Companion(each, text) for each in folder.texts_of(file) if (text := _read(each))]
        if not companions:
            return
        workspace = self.workspace
        dictation = workspace.dictations.get(imported.dictation_id)
        for companion in companions:
            check_companion(workspace, dictation, file, companion)
        for companion in companions:
            workspace.provenance.note_text(file.stem, companion.text, dictation.audio_fingerprint)
        truth = next((each.text for each in companions if each.is_truth), "")
        report = next((each.text for each in companions if not each.is_truth), "")
        earlier = workspace.edits.current(dictation.id) or Snapshot(None, "", "", None)
        texts = Snapshot(None, report, truth, TruthKind.VERIFIED if truth else None)
        if not workspace.dictations.add_texts(dictation.id, texts):
            outcome.notes.append(f"{file}: it has been edited here, so the texts beside it were left out.")
            return
        new_report, new_truth = report not in ("", earlier.report), truth not in ("", earlier.truth)
        outcome.reports += new_report
        outcome.truths += new_truth
        if (new_report or new_truth) and not imported.new:
            outcome.known -= 1
            outcome.completed += 1

    def _reports(self, files: list[Path], outcome: Outcome) -> None:
        archive, provenance = [], self.workspace.provenance
        for file in files:
            with _attempt(file, outcome):
                if file.name.lower().endswith(TRUTH_SUFFIX):
                    outcome.notes.append(f"{file}: left out, as a truth file needs its recording.")
                elif not (text := _read(file)):
                    outcome.notes.append(f"{file}: left out, as it is empty.")
                elif provenance.job_with(provenance.recordings_with(stem_of(file), text)):
                    outcome.known += 1  # A second copy would outlive its dictation.
                elif self.doctor is None:
                    outcome.problems.append(f"{file}: a report without its recording needs a doctor's name.")
                else:
                    archive.append((stem_of(file), self.dated or file_date(file), text))
        if archive and self.doctor:
            added = self.workspace.reports.add(self.doctor, archive)
            outcome.reports += sum(added)
            outcome.known += len(added) - sum(added)


def import_files(location: str, paths: list[Path], doctor: str, *, progress: Progress = SILENT) -> Outcome:
    """A job for the engine process."""
    with Workspace(location) as workspace:
        return Batch(workspace, doctor).run(paths, progress=progress)


@contextmanager
def _attempt(file: Path, outcome: Outcome) -> Iterator[None]:
    """One file's failure is noted and the batch goes on. The workspace's own failure stops it."""
    try:
        yield
    except WorkspaceError:
        raise
    except (EarmarkError, OSError) as error:
        outcome.problems.append(
            str(error) if name_key(file.stem) in name_key(str(error)) else f"{file}: {error}"
        )


def _files(paths: Iterable[Path], outcome: Outcome) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        if path.is_dir():
            inside = sorted(files_under(path))
            usable = [file for file in inside if is_recording(file) or _is_text(file)]
            found += usable
            if others := sorted({file.suffix or file.name for file in set(inside) - set(usable)}):
                left_out = counted(len(inside) - len(usable), "file")
                outcome.notes.append(f"{path}: left out {left_out} of other kinds ({', '.join(others[:5])}).")
        elif path.is_file():
            found.append(path)
        else:
            outcome.problems.append(f"{path}: no such file or folder")
    return list(dict.fromkeys(found))


def _is_text(file: Path) -> bool:
    return Path(file.name.lower().removesuffix(".gz")).suffix in TEXT_SUFFIXES


def _read(file: Path) -> str:
    text = read_text(file).strip()
    if len(text) > MAX_REPORT_CHARACTERS:
        raise EarmarkError(f"{file}: a report can have {MAX_REPORT_CHARACTERS:,} characters at most.")
    return text
