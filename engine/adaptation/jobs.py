"""Learning as the window and the command line ask for it. Those with a `location` are engine jobs."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from engine.acoustic.config import BUILT_IN
from engine.acoustic.model import require_speech_model
from engine.acoustic.sources import has_transformers
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.adaptation.dataset import adaptation_set, uncorrected_of
from engine.adaptation.trials import base_choice
from engine.adaptation.voices import VoiceLearner
from engine.adaptation.words import learn_words
from engine.errors import EarmarkError
from engine.extras import ADAPT
from engine.jobs.workers import HERE, Workers
from engine.office.emissions import EmissionStore
from engine.office.models.choice import (
    NO_MODEL,
    ModelChoice,
    choice_in_effect,
    decoding_config,
    stored_voice,
)
from engine.office.models.language_models import copy_model, names_a_file
from engine.office.models.overview import choose_default
from engine.progress import SILENT, Progress, Staged
from engine.recognition.config import DecodingConfig
from engine.workspace.failures import Refused
from engine.workspace.profiles import ProfilePart, in_effect, is_paused
from engine.workspace.records import Conflict, NotFound
from engine.workspace.store import Workspace

HOW_TO_INSTALL = ADAPT.advice("Learning a voice")


@dataclass(frozen=True)
class LearningRequest:
    """What to learn. No `doctors` means all who have a corrected dictation."""

    doctors: Sequence[str] = ()
    model: str | None = None
    voice: bool = True
    unsupervised: bool = False


def can_learn_voices() -> bool:
    return has_transformers()


def require_training() -> None:
    if not can_learn_voices():
        raise EarmarkError(HOW_TO_INSTALL)


def learn(
    location: str | None, request: LearningRequest, workers: Workers = HERE, *, progress: Progress = SILENT
) -> None:
    """Learns the doctors' profiles. Where no voice can be trained, it learns their words alone."""
    with Workspace(location) as workspace:
        if not workspace.is_supervisor:
            raise Refused("Only a supervisor can change a doctor's profile.")
        if not (doctors := doctors_named(workspace, request.doctors)):
            raise EarmarkError(
                "There is nothing to learn from. Finish some dictations, or import them with their truth."
            )
        if request.model and choice_in_effect(workspace, request.model) == ModelChoice(NO_MODEL):
            raise EarmarkError("A profile builds on a language model. Name one, or starter.")
        workers.require(require_speech_model, BUILT_IN.in_full())
        if request.voice:
            workers.require(require_training)
        request = replace(request, voice=request.voice and (workers.remote or can_learn_voices()))
        for doctor in doctors:
            named = Staged(progress, prefix=f"{doctor}: ") if len(doctors) > 1 else progress
            _learn_one(workspace, doctor, request, workers, named)


def learn_from_report(location: str, dictation_id: int, *, progress: Progress = SILENT) -> None:
    """Learns the doctor's words after a finished report. It never runs the speech model."""
    with Workspace(location) as workspace, suppress(NotFound, Conflict):  # Something was deleted meanwhile.
        doctor = workspace.dictations.get(dictation_id).doctor
        if not is_paused(workspace.profiles.history(doctor)):
            base = _base(workspace, doctor, None)
            dataset = adaptation_set(workspace, doctor)
            words = learn_words(workspace, dataset, base, EmissionStore(workspace), progress, automatic=True)
            workspace.profiles.add(doctor, [words])


def doctors_named(workspace: Workspace, names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(workspace.doctors.existing, names)) or workspace.evaluations.counts())


def roll_back(workspace: Workspace, doctor: str) -> str:
    workspace.profiles.roll_back(doctor := workspace.doctors.existing(doctor))
    earlier = any(in_effect(workspace.profiles.history(doctor), part) for part in ProfilePart)
    now = "the profile before it" if earlier else "no profile"
    return f"Rolled back: {doctor} now has {now}. Nothing more is learned until you ask."


def _learn_one(
    workspace: Workspace, doctor: str, request: LearningRequest, workers: Workers, progress: Progress
) -> None:
    dataset = adaptation_set(workspace, doctor)
    if not (dataset.items or workspace.reports.count(doctor)):
        raise EarmarkError(f"{doctor} has no corrected dictation or finished report to learn from yet.")
    base, parts = _base(workspace, doctor, request.model), []
    if request.voice:
        uncorrected = uncorrected_of(workspace, doctor) if request.unsupervised else []
        if voice := VoiceLearner(workspace, workers, progress).learn(dataset, base, uncorrected):
            parts.append(voice)
            if voice.data:
                base = base.with_voice(SpeakerAdapter(voice.data))
                unheard = [item for item in dataset.items if item.id not in voice.dictation_ids]
                dataset = replace(dataset, unheard=unheard)
    parts.append(learn_words(workspace, dataset, base, EmissionStore(workspace, workers), progress))
    workspace.profiles.add(doctor, parts)
    if request.model:
        _make_default(workspace, request.model, doctor)


def _make_default(workspace: Workspace, model: str, doctor: str) -> None:
    """The profile was judged on top of it. A file is copied into the workspace first."""
    if names_a_file(model) and (file := Path(model).expanduser()).is_file():
        digest = hashlib.sha256(file.read_bytes()).hexdigest()[:6]
        source, model = model, f"{file.name.partition('.')[0]} {digest}"
        if not workspace.models.path(model):
            copy_model(workspace.location, source, model)
    choose_default(workspace, str(choice_in_effect(workspace, model)), doctor)


def _base(workspace: Workspace, doctor: str, model: str | None) -> DecodingConfig:
    """What learning has to beat: the office's model and word lists, with the doctor's voice but not words."""
    choice = base_choice(workspace, model, doctor)
    voice = stored_voice(workspace, in_effect(workspace.profiles.history(doctor), ProfilePart.VOICE))
    config = decoding_config(workspace, choice, doctor, profile=False).with_voice(voice)
    return replace(config, acoustic_config=config.acoustic_config.in_full())
