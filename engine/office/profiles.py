"""Puts a doctor's profile into effect."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.private_files import private_file
from engine.workspace.profiles import ProfilePart, ProfileVersion, in_effect
from engine.workspace.store import Workspace

if TYPE_CHECKING:
    from engine.acoustic.voice import SpeakerAdapter
    from engine.recognition.drafting import DecodingConfig


def with_profile(workspace: Workspace, config: "DecodingConfig", doctor: str | None) -> "DecodingConfig":
    """Another speech model gets the doctor's language model and terms, and nothing else."""
    from engine.recognition.habits import SpeakerParams

    history = workspace.profiles.history(doctor) if doctor else []
    if not history:
        return config
    words = in_effect(history, ProfilePart.WORDS)
    habits = SpeakerParams.from_json(words.habits) if words else SpeakerParams()
    if words and words.key:
        config = replace(config, models=(*config.models, _model_file(workspace, words)))
    if not config.acoustic_config.built_in:
        return replace(config, habits=SpeakerParams(habits.terms, rates=habits.rates))
    voice = stored_voice(workspace, in_effect(history, ProfilePart.VOICE))
    return replace(
        config,
        acoustic_config=replace(config.acoustic_config, voice=voice),
        habits=replace(habits, voiced=bool(voice)),
    )


def stored_voice(workspace: Workspace, learned: ProfileVersion | None) -> "SpeakerAdapter | None":
    from engine.acoustic.voice import SpeakerAdapter

    return SpeakerAdapter(workspace.profiles.data(learned)) if learned else None


def _model_file(workspace: Workspace, words: ProfileVersion) -> Path:
    """A model is memory-mapped, so this PC keeps a copy: one for each doctor."""
    data, folder = workspace.profiles.data(words), workspace.folder / "derived"
    file = folder / f"words-{words.doctor_id}-{words.id}.elm"
    if not (file.is_file() and file.read_bytes() == data):
        folder.mkdir(mode=0o700, exist_ok=True)
        with private_file(file) as copy:
            copy.write(data)
        for older in set(folder.glob(f"words-{words.doctor_id}-*.elm")) - {file}:
            with suppress(OSError):  # Windows keeps a file that is still mapped.
                older.unlink()
    return file
