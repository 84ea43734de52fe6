"""Truths with their audio, as a data set that NeMo and Hugging Face's `audiofolder` both read."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import soundfile

from engine.audio.recording import SAMPLE_RATE, AudioError, Recording
from engine.errors import EarmarkError, in_words
from engine.files import private_file, write_private
from engine.progress import SILENT, Progress
from engine.text.wording import counted
from engine.workspace.log import Action
from engine.workspace.records import NoAudio, NotFound
from engine.workspace.store import Workspace
from engine.workspace.truths import TruthEntry

# Each manifest, and its name for the audio's path.
MANIFESTS = {"manifest.jsonl": "audio_filepath", "metadata.jsonl": "file_name"}

_AUDIO_FOLDER = "audio"
_AUDIO_NAME = re.compile(r"job-\d+\.(wav|flac)")


class AudioFormat(StrEnum):
    """Both hold 16-bit mono samples at 16 kHz."""

    WAV = "wav"
    FLAC = "flac"


@dataclass
class DataSet:
    """What an export wrote, and a sentence for each job that it had to leave out."""

    folder: Path
    jobs: int = 0
    seconds: float = 0.0
    without_audio: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        left_out = f" {len(self.problems):,} left out." * bool(self.problems)
        left_out += f" {self.without_audio:,} had no audio any more." * bool(self.without_audio)
        what = f"{counted(self.jobs, 'dictation')} ({self.seconds / 60:,.1f} minutes)"
        return f"Exported {what} to {self.folder}.{left_out}"


def earlier_files(folder: Path) -> list[Path]:
    """Those that an export to the folder would replace or remove."""
    audio = [file for file in (folder / _AUDIO_FOLDER).glob("job-*") if _AUDIO_NAME.fullmatch(file.name)]
    return [*(folder / name for name in MANIFESTS if (folder / name).exists()), *audio]


def export_data_set(
    location: str | None,
    truths: Sequence[TruthEntry],
    folder: Path,
    audio_format: AudioFormat = AudioFormat.WAV,
    overwrite: bool = False,
    *,
    progress: Progress = SILENT,
) -> DataSet:
    """A job. The manifests are written last, so that an export which was stopped does not look whole."""
    with Workspace(location, create=False) as workspace:
        workspace.log.add_bulk_export("a data set")
        if not truths:
            raise EarmarkError("There are no such truth files to export.")
        try:
            _clear(folder, overwrite)
            return _export(workspace, truths, folder, audio_format, progress)
        except OSError as error:
            raise EarmarkError(f"Cannot write the data set. {in_words(error)}.") from None


def _clear(folder: Path, overwrite: bool) -> None:
    """An earlier set goes whole: its job numbers may be another workspace's, or those of deleted jobs."""
    earlier = earlier_files(folder)
    if earlier and not overwrite:
        raise EarmarkError(f"{folder} holds a data set already. Choose another folder, or overwrite it.")
    for file in earlier:
        file.unlink()
    for each in (folder, folder / _AUDIO_FOLDER):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)


def _export(
    workspace: Workspace, truths: Sequence[TruthEntry], folder: Path, kind: AudioFormat, progress: Progress
) -> DataSet:
    made, rows = DataSet(folder), {}
    for done, truth in enumerate(sorted(truths, key=lambda truth: truth.id)):
        progress.update("Exporting the data set", done, len(truths))
        path = f"{_AUDIO_FOLDER}/job-{truth.id:06}.{kind}"
        try:
            text, seconds = _write_audio(workspace, truth.id, folder / path)
        except NoAudio:
            made.without_audio += 1
            continue
        except (NotFound, AudioError) as error:
            made.problems.append(f"Job {truth.id}: {error}")
            continue
        workspace.log.add(Action.EXPORTED, truth.id, detail="data set")
        rows[path] = {"duration": seconds, "text": text, "speaker_id": truth.doctor, "truth": truth.state}
        made.jobs += 1
        made.seconds += seconds
    for name, key in MANIFESTS.items():
        # In ASCII, since NeMo reads a manifest in the system's encoding.
        lines = (json.dumps({key: path} | row) + "\n" for path, row in rows.items())
        write_private(folder / name, "".join(lines).encode())
    return made


def _write_audio(workspace: Workspace, job: int, file: Path) -> tuple[str, float]:
    """Returns the truth on one line, and the length of the audio that it covers."""
    before = workspace.dictations.get(job).audio_fingerprint
    saved, audio = workspace.edits.current(job), workspace.dictations.audio(job)
    if not (saved and saved.truth.strip()) or workspace.dictations.get(job).audio_fingerprint != before:
        raise NotFound("its truth or its recording changed during the export.")
    samples = Recording(audio, f"job {job}", accept_cut=True).samples()
    if saved.covered_seconds is not None:
        samples = samples[: round(saved.covered_seconds * SAMPLE_RATE)]
    if not len(samples):
        raise NotFound("its truth covers none of the recording.")
    with private_file(file) as stream:
        soundfile.write(stream, samples, SAMPLE_RATE, "PCM_16", format=file.suffix[1:].upper())
    return " ".join(saved.truth.split()), round(len(samples) / SAMPLE_RATE, 3)
