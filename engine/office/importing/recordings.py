"""Taking one recording into the workspace."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from engine.audio.recording import AUDIO_SUFFIXES, SAMPLE_RATE, AudioError, Recording, as_int16, flac_bytes
from engine.errors import EarmarkError
from engine.office.due_times import with_due_time
from engine.office.job_fields import job_from, match_pattern, recorded_on
from engine.office.models.choice import NO_MODEL, STARTER, choice_in_effect, model_file
from engine.office.settings import OfficeSettings, office_settings
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.identity import patient_label, patients_differ
from engine.workspace.records import Audio, Dictation, Job
from engine.workspace.store import Workspace

# A larger file is uncompressed studio sound. It is kept as the FLAC of the samples that Earmark uses.
MAX_BYTES_KEPT_AS_IS = 256 << 20


class PatientConflict(EarmarkError):
    """One recording is named for two patients."""


@dataclass(frozen=True)
class Imported:
    """The job that holds a recording, and whether the import made it."""

    dictation_id: int
    new: bool


def import_recording(
    workspace: Workspace,
    path: Path,
    doctor: str | None,
    *,
    model: str | None = None,
    password: str | None = None,
    dated: date | None = None,
    otherwise: str = UNASSIGNED,
) -> Imported:
    """With no `doctor`, it is that of the file's name or header, or `otherwise`."""
    before = _state(path)
    recording = Recording(path, password=password)
    settings = office_settings(workspace)
    dated = dated or recorded_on(recording.header) or file_date(path)
    job = job_from(path.stem, recording.header, dated, settings.name_pattern)
    if known := workspace.dictations.find(recording.fingerprint):
        _check_patient(workspace, workspace.dictations.get(known), path, job)
        return Imported(known, new=False)
    audio, sound = _stored_form(path, recording)
    if _state(path) != before:
        raise AudioError(f"Cannot read {path.name}: it is still being written.")
    if twin := workspace.provenance.job_with(workspace.provenance.recordings_sounding(sound)):
        _check_patient(workspace, workspace.dictations.get(twin), path, job)
    dictation_id = workspace.dictations.add(
        path.stem,
        (_doctor_named(workspace, path, recording, settings) or otherwise) if doctor is None else doctor,
        audio,
        job=with_due_time(job, settings),
        dictated_on=dated,
        model=_lasting_name(workspace, model),
        source_fingerprint=recording.fingerprint,
    )
    stored = workspace.dictations.get(dictation_id)
    _check_patient(workspace, stored, path, job)  # Another PC may have added it just now.
    workspace.provenance.note_path(path, stored.audio_fingerprint)
    workspace.provenance.note_sound(sound, stored.audio_fingerprint)
    return Imported(dictation_id, new=True)


def files_under(folder: Path) -> Iterator[Path]:
    """Without hidden files and folders, which is where copying programs keep partial ones."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not name.startswith((".", "~$")))


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def file_date(path: Path) -> date:
    return date.fromtimestamp(max(path.stat().st_mtime, 86_400))


def _check_patient(workspace: Workspace, stored: Dictation, path: Path, named: Job) -> None:
    """The file that a job came from says nothing new, even if the job's details have been corrected."""
    if (
        patients_differ(stored.job, named)
        and path.stem != stored.name
        and stored.audio_fingerprint not in workspace.provenance.recordings_at(path)
    ):
        raise PatientConflict(
            f"{path.name} is named for {patient_label(named)}, but the same recording is job {stored.id}, "
            f"for {patient_label(stored.job)}. It was left out. Listen to that job, and check its details."
        )


def _state(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise AudioError(f"Cannot read {path.name}: {error.strerror}.") from error
    return status.st_size, status.st_mtime_ns


def _stored_form(path: Path, recording: Recording) -> tuple[Audio, str]:
    """With a digest of its samples. It is read to the end, so that damage shows while the sender can help."""
    if recording.encrypted or path.stat().st_size > MAX_BYTES_KEPT_AS_IS:
        samples = recording.samples()
        digest = hashlib.sha256(samples.data)
        return Audio(flac_bytes(samples), len(samples) / SAMPLE_RATE), digest.hexdigest()
    digest, length = hashlib.sha256(), 0
    for block in map(as_int16, recording.blocks()):
        digest.update(block.data)
        length += len(block)
    return Audio(path.read_bytes(), length / SAMPLE_RATE), digest.hexdigest()


def _doctor_named(
    workspace: Workspace, path: Path, recording: Recording, settings: OfficeSettings
) -> str | None:
    in_name = match_pattern(settings.name_pattern, path.stem).get("doctor", "").replace("_", " ")
    return in_name or workspace.doctors.find(recording.header.get("author", ""))


def _lasting_name(workspace: Workspace, model: str | None) -> str | None:
    """Checked now, and a file's path made absolute, since drafting happens later and elsewhere."""
    if not model:
        return None
    model = str(choice_in_effect(workspace, model))
    return (
        model
        if model in (NO_MODEL, STARTER) or workspace.models.path(model)
        else str(model_file(workspace, model))
    )
