"""The report and the truth file that lie beside a recording, and whether they are really its own.

A shared name suggests it, but recorders use names again. So a text is refused where anything says that it is
another recording's or another patient's.
"""

import filecmp
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from engine.errors import EarmarkError
from engine.office.importing.recordings import is_recording
from engine.office.job_fields import job_from
from engine.office.patients import patient_in_report
from engine.workspace.identity import patient_label, patients_differ
from engine.workspace.provenance import text_digest
from engine.workspace.records import Dictation, Job
from engine.workspace.searching import name_key
from engine.workspace.store import Workspace

TRUTH_SUFFIX, FINAL_SUFFIX = ".truth.txt", ".final.txt"

# Files that are copied together get their times in any order.
_COPYING_SECONDS = 60

_REMEDY = "If they do belong together, give them a new name and import them again."


@dataclass(frozen=True)
class Companion:
    """A report or a truth file that is named like a recording."""

    file: Path
    text: str

    @property
    def is_truth(self) -> bool:
        return is_truth(self.file)


class Folder:
    """A folder's recordings and their texts, by name."""

    def __init__(self, folder: Path) -> None:
        self._recordings: dict[str, list[Path]] = defaultdict(list)
        self._files: dict[str, list[Path]] = defaultdict(list)
        for file in sorted(folder.iterdir()):
            self._files[name_key(file.name)].append(file)
            if is_recording(file):
                self._recordings[name_key(file.stem)].append(file)

    def texts_named_like(self, recording: Path) -> list[Path]:
        stem = name_key(recording.stem)
        return [file for suffix in (TRUTH_SUFFIX, FINAL_SUFFIX) for file in self._files[stem + suffix]]

    def texts_of(self, recording: Path) -> list[Path]:
        """Letter case decides only where it has to."""
        texts = alike = self.texts_named_like(recording)
        others = [file for file in self._recordings[name_key(recording.stem)] if file != recording]
        if others or _differ_only_in_case(texts):
            stems = {file.stem for file in others} - {recording.stem}
            texts = [file for file in texts if stem_of(file) not in stems]
            if all(stem_of(file) == recording.stem for file in texts):
                served = {stem_of(file) for file in alike} - {recording.stem}
                others = [file for file in others if file.stem not in served]
        if _differ_only_in_case(texts):
            raise EarmarkError(f"{recording}: it is ambiguous which of {_names(texts)} go with it.")
        if texts and (rivals := [file for file in others if not filecmp.cmp(file, recording, shallow=False)]):
            raise EarmarkError(
                f"{recording}: {_names(texts)} was left out as ambiguous, since it could also belong to "
                f"{_names(rivals)}. Give each recording and its texts a name of their own, and import again."
            )
        return texts


def is_truth(file: Path) -> bool:
    return file.name.lower().endswith(TRUTH_SUFFIX)


def stem_of(text_file: Path) -> str:
    """Its name without .txt, .final.txt or .truth.txt."""
    named = text_file.name.lower().endswith((TRUTH_SUFFIX, FINAL_SUFFIX))
    return Path(text_file.stem).stem if named else text_file.stem


def check_companion(
    workspace: Workspace, dictation: Dictation, recording: Path, companion: Companion
) -> None:
    if reason := _objection(workspace, dictation, recording, companion):
        raise EarmarkError(
            f"{companion.file} was not joined to {recording.name} (job {dictation.id}), as it is ambiguous "
            f"whose it is: {reason}"
        )


def _objection(workspace: Workspace, dictation: Dictation, recording: Path, companion: Companion) -> str:
    provenance, own = workspace.provenance, dictation.audio_fingerprint
    if own in (owners := provenance.recordings_with(recording.stem, companion.text)):
        return ""
    if owners:
        job = provenance.job_with(owners)
        whose = f"job {job}'s text" if job else "the text of a job that has been deleted or split"
        return f"it is {whose}, from another recording of this name. {_REMEDY}"
    patient = patient_label(dictation.job)
    named = patient_in_report(companion.text, or_mentioned=True) if patient else Job()
    if patients_differ(dictation.job, named):
        return f"it names {patient_label(named)}, and the job is for {patient}."
    from_here = provenance.recordings_at(recording)
    reused = (from_here | provenance.recordings_named(recording.stem)) - {own}
    if reused and companion.file.stat().st_mtime < recording.stat().st_mtime - _COPYING_SECONDS:
        return f"it is older than this recording, whose name another has had before. {_REMEDY}"
    if own in from_here:
        return ""
    held = workspace.edits.current(dictation.id)
    earlier = held and (held.truth if companion.is_truth else held.report)
    if (
        earlier
        and held
        and held.state is None
        and text_digest("", earlier) != text_digest("", companion.text)
    ):
        return f"the same sound came before as {dictation.name}, with another text."
    renamed = name_key(recording.stem) != name_key(dictation.name)
    if renamed and patient:
        agreeing = (job_from(recording.stem, {}, dictation.dictated_on), named)
        if not any(map(patient_label, agreeing)):
            return f"the same sound came before as {dictation.name}, for {patient}."
    return ""


def _differ_only_in_case(files: list[Path]) -> bool:
    """Whether any two of their names do."""
    return len({name_key(file.name) for file in files}) < len(files)


def _names(files: Iterable[Path]) -> str:
    return " and ".join(file.name for file in files)
