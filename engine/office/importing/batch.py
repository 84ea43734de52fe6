"""Importing many files: recordings with the texts beside them, and reports on their own."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from engine.errors import EarmarkError
from engine.office.importing.companions import Companion, Folder, check_companion, is_truth, stem_of
from engine.office.importing.folders import doctor_of_folder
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
from engine.workspace.doctors import UNASSIGNED, checked_name
from engine.workspace.records import Snapshot, TruthKind, WorkspaceError
from engine.workspace.searching import name_key
from engine.workspace.store import Workspace

MAX_REPORT_CHARACTERS = 2_000_000
_REPORTS_AT_A_TIME = 100
_MOST_NAMED = 12


@dataclass
class Outcome:
    """What an import did. `problems` are files that failed; `notes` are files left out on purpose."""

    recordings: int = 0
    reports: int = 0
    truths: int = 0
    completed: int = 0  # Jobs that were there already, and received a report or a truth.
    known: int = 0  # Recordings and reports that brought nothing new.
    doctors: list[str] = field(default_factory=list)  # Those whom the files' or folders' names added.
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def found_any(self) -> bool:
        return any((self.recordings, self.reports, self.completed, self.known))

    def __str__(self) -> str:
        came = f"Imported {counted(self.recordings, 'recording')} and {counted(self.reports, 'report')}."
        truths = counted(self.truths, "truth file")
        if self.truths:
            came = (
                f"{came} {truths} came with them."
                if self.recordings or self.reports
                else f"Imported {truths}."
            )
        new = f"New {'doctors' if len(self.doctors) > 1 else 'doctor'}: {some_of(self.doctors)}"
        sentences = (
            (True, came),
            (
                self.completed,
                f"The texts finished {counted(self.completed, 'job')} already in the workspace.",
            ),
            (self.known, f"{self.known} already in the workspace."),
            (self.problems, f"{len(self.problems)} failed."),
            (self.doctors, f"{new.removesuffix('.')}."),
        )
        return " ".join(sentence for applies, sentence in sentences if applies)


@dataclass
class Survey:
    """What some files and folders hold, by their names alone. `doctors` are those that the folders name."""

    recordings: list[Path]
    companions: set[Path]
    reports: list[Path]  # Those with no recording.
    doctors: dict[Path, str | None]  # By folder.

    @property
    def named(self) -> list[str]:
        return sorted(set(filter(None, self.doctors.values())), key=name_key)

    @property
    def needs_doctor(self) -> bool:
        """A recording can wait for its doctor. Reports that are all nobody's can only be a mistake."""
        return bool(self.reports) and not (self.recordings or self.named)

    def __str__(self) -> str:
        texts = [*self.companions, *self.reports]
        truths = sum(map(is_truth, texts))
        kinds = {"recording": len(self.recordings), "truth file": truths, "report": len(texts) - truths}
        return ", ".join(counted(number, kind) for kind, number in kinds.items() if number)


@dataclass
class Batch:
    """One import of files and folders, for the command line and the window alike.

    With no `doctor`, a recording's name or header gives one, or else the folder does. Without `with_texts`,
    the files are recordings to be transcribed, and whatever lies beside them is left alone.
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
        outcome, folders, before = Outcome(), cache(Folder), set(self.workspace.doctors.names())
        found = survey(self.workspace, paths, outcome)
        for done, file in enumerate(found.recordings):
            progress.update("Importing recordings", done, len(found.recordings))
            imported = None
            with _attempt(file, outcome):
                imported = self._recording(file, found.doctors[file.parent], outcome)
                # Where its texts are refused, the recording is still a job, and waits to be transcribed.
                if self.with_texts:
                    self._join_texts(file, imported, folders(file.parent), outcome)
            if imported:
                progress.deliver(imported.dictation_id)
        reports = found.reports if self.with_texts else []
        for done in range(0, len(reports), _REPORTS_AT_A_TIME):
            progress.update("Importing reports", done, len(reports))
            some = reports[done : done + _REPORTS_AT_A_TIME]
            for doctor, files in groupby(some, lambda file: self.doctor or found.doctors[file.parent]):
                self._reports(list(files), doctor, outcome)
        if self.doctor is None:
            before.add(UNASSIGNED)
            outcome.doctors = [name for name in self.workspace.doctors.names() if name not in before]
        return outcome

    def _recording(self, file: Path, by_folder: str | None, outcome: Outcome) -> Imported:
        workspace = self.workspace
        add = partial(import_recording, workspace, file, self.doctor, model=self.model, dated=self.dated)
        imported = self.passwords.unlock(
            file, lambda password: add(password=password, otherwise=by_folder or UNASSIGNED)
        )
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

    def _reports(self, files: list[Path], doctor: str | None, outcome: Outcome) -> None:
        archive, provenance = [], self.workspace.provenance
        for file in files:
            with _attempt(file, outcome):
                if is_truth(file):
                    outcome.notes.append(f"{file}: left out, as a truth file needs its recording.")
                elif not (text := _read(file)):
                    outcome.notes.append(f"{file}: left out, as it is empty.")
                elif provenance.job_with(provenance.recordings_with(stem_of(file), text)):
                    outcome.known += 1  # A second copy would outlive its dictation.
                elif doctor is None:
                    outcome.problems.append(f"{file}: a report without its recording needs a doctor's name.")
                else:
                    archive.append((stem_of(file), self.dated or file_date(file), text))
        if archive and doctor:
            added = self.workspace.reports.add(doctor, archive)
            outcome.reports += sum(added)
            outcome.known += len(added) - sum(added)


def survey(workspace: Workspace, paths: Iterable[Path], outcome: Outcome | None = None) -> Survey:
    """`outcome` hears of what cannot be imported."""
    paths, folders = list(paths), cache(Folder)
    files = _files(paths, outcome or Outcome())
    recordings = [file for file in files if not _is_text(file)]
    companions: set[Path] = set()
    for file in recordings:
        with suppress(OSError):  # Importing the recording will say so.
            companions.update(folders(file.parent).texts_named_like(file))
    reports = [file for file in files if _is_text(file) and file not in companions]
    chosen, find = [path for path in paths if path.is_dir()], cache(workspace.doctors.find)
    doctors = {folder: doctor_of_folder(folder, chosen, find) for folder in {file.parent for file in files}}
    return Survey(recordings, companions, reports, doctors)


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)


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
