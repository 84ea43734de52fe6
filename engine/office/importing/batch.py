"""Importing many files: recordings with the texts beside them, and reports on their own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path

from engine.audio.recording import PasswordNeeded
from engine.errors import EarmarkError
from engine.office.importing.companions import TRUTH_SUFFIX, Companion, Folder, check_companion, stem_of
from engine.office.importing.recordings import (
    Imported,
    file_date,
    files_under,
    import_recording,
    is_recording,
)
from engine.progress import SILENT, Progress
from engine.text.files import TEXT_SUFFIXES, read_text
from engine.workspace.doctors import checked_name
from engine.workspace.records import Snapshot, TruthKind, WorkspaceError
from engine.workspace.store import Workspace

MAX_REPORT_CHARACTERS = 2_000_000
_REPORTS_AT_A_TIME = 100

AskPassword = Callable[[Path, PasswordNeeded], str | None]


@dataclass
class Outcome:
    """`problems` are files that failed; `notes` are files left out on purpose."""

    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = self.counts
        recordings, reports = counted(counts["recordings"], "recording"), counted(counts["reports"], "report")
        text = f"Imported {recordings} and {reports}."
        text += f" {counted(counts['truths'], 'truth file')} came with them." if counts["truths"] else ""
        text += f" {counts['known']} already in the workspace." if counts["known"] else ""
        return text + (f" {len(self.problems)} failed." if self.problems else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass
class Batch:
    """A password that opened one file is tried on the next before `ask_password` is called again."""

    workspace: Workspace
    doctor: str
    model: str | None = None
    dated: date | None = None
    password: str | None = None
    ask_password: AskPassword = lambda path, error: None

    def run(self, paths: Iterable[Path], *, progress: Progress = SILENT) -> Outcome:
        checked_name(self.doctor, "doctor")
        outcome = Outcome()
        files = _files(paths, outcome)
        folders = cache(Folder)
        recordings = [file for file in files if not _is_text(file)]
        companions: set[Path] = set()
        for done, file in enumerate(recordings):
            progress.update("Importing recordings", done, len(recordings))
            with _attempt(outcome):
                companions.update(folders(file.parent).texts_named_like(file))
                self._dictation(file, folders(file.parent), outcome)
        reports = [file for file in files if _is_text(file) and file not in companions]
        for done in range(0, len(reports), _REPORTS_AT_A_TIME):
            progress.update("Importing reports", done, len(reports))
            self._reports(reports[done : done + _REPORTS_AT_A_TIME], outcome)
        return outcome

    def _dictation(self, file: Path, folder: Folder, outcome: Outcome) -> None:
        """Where its texts are refused, the recording still becomes a job, and waits to be transcribed."""
        imported = self._recording(file)
        outcome.counts["recordings" if imported.new else "known"] += 1
        dictation = self.workspace.dictations.get(imported.dictation_id)
        if dictation.doctor != self.workspace.doctors.find(self.doctor):
            outcome.notes.append(
                f"{file}: this recording is already in the workspace, under {dictation.doctor}."
            )
        companions = [Companion(each, text) for each in folder.texts_of(file) if (text := _read(each))]
        if not companions:
            return
        for companion in companions:
            check_companion(self.workspace, dictation, file, companion)
        for companion in companions:
            self.workspace.provenance.note_text(file.stem, companion.text, dictation.audio_fingerprint)
        said, report = (
            next((each.text for each in companions if each.is_truth == truth), "") for truth in (True, False)
        )
        texts = Snapshot(None, report, said, TruthKind.VERIFIED if said else None)
        if not self.workspace.dictations.add_texts(dictation.id, texts):
            outcome.notes.append(f"{file}: it has been edited here, so the texts beside it were left out.")
        elif imported.new:
            outcome.counts.update(truths=int(bool(said)), reports=int(bool(report)))

    def _recording(self, file: Path) -> Imported:
        password = self.password
        while True:
            try:
                imported = import_recording(
                    self.workspace, file, self.doctor, model=self.model, password=password, dated=self.dated
                )
            except PasswordNeeded as error:
                if not (password := self.ask_password(file, error)):
                    raise
            else:
                self.password = password
                return imported

    def _reports(self, files: list[Path], outcome: Outcome) -> None:
        archive, provenance = [], self.workspace.provenance
        for file in files:
            with _attempt(outcome):
                if file.name.lower().endswith(TRUTH_SUFFIX):
                    outcome.notes.append(f"{file}: left out, as a truth file needs its recording.")
                elif not (text := _read(file)):
                    outcome.notes.append(f"{file}: left out, as it is empty.")
                elif provenance.job_with(provenance.recordings_with(stem_of(file), text)):
                    outcome.counts["known"] += 1  # A second copy would outlive its dictation.
                else:
                    archive.append((stem_of(file), self.dated or file_date(file), text))
        if archive:
            outcome.counts.update(
                "reports" if new else "known" for new in self.workspace.reports.add(self.doctor, archive)
            )


def import_files(location: str, paths: list[Path], doctor: str, *, progress: Progress = SILENT) -> Outcome:
    """A job for the engine process."""
    with Workspace(location) as workspace:
        return Batch(workspace, doctor).run(paths, progress=progress)


@contextmanager
def _attempt(outcome: Outcome) -> Iterator[None]:
    """One file's failure is noted and the batch goes on. The workspace's own failure stops it."""
    try:
        yield
    except WorkspaceError:
        raise
    except (EarmarkError, OSError) as error:
        outcome.problems.append(str(error))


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
