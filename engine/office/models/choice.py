"""The models that a workspace offers, and which of them, with which profile and words, draft a dictation."""

import json
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path

from engine.acoustic.config import AcousticConfig
from engine.acoustic.foreign import foreign_model
from engine.acoustic.sources import SpeechModelSource, find_source, is_hub_name, source_at_hand
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.errors import EarmarkError
from engine.files import write_private
from engine.office.patients import earlier_reports
from engine.progress import SILENT, Progress
from engine.recognition.config import DecodingConfig, Patients, SpeakerParams
from engine.recognition.known_terms import history_of
from engine.text.full_names import name_keys
from engine.workspace.models import NO_MODEL as NO_MODEL
from engine.workspace.models import STARTER as STARTER
from engine.workspace.models import ModelChoice as ModelChoice
from engine.workspace.profiles import ProfilePart, ProfileVersion, in_effect
from engine.workspace.records import Dictation, Job
from engine.workspace.store import Workspace

BUILT_IN_NAMES = {STARTER: "Starter model", NO_MODEL: "No language model"}
_SOURCES_KEY = "models.speech"


def choice_in_effect(workspace: Workspace, text: str | None = None, doctor: str | None = None) -> ModelChoice:
    """The choice that `text` names, else the doctor's default, else the office's, else the starter model."""
    text = text or workspace.models.default(doctor) or STARTER
    is_language_model = text in language_model_names(workspace) or Path(text).expanduser().is_file()
    return ModelChoice.parse(text, lambda name: not is_language_model and _source_at_hand(workspace, name))


def decoding_config(
    workspace: Workspace,
    choice: ModelChoice | None = None,
    doctor: str | None = None,
    job: Job | None = None,
    *,
    source: SpeechModelSource | None = None,
    profile: bool = True,
) -> DecodingConfig:
    """How to draft with `choice`, or else with the default one: with word lists, names and the profile.

    `source` takes the place of the choice's speech model. Learning starts from a config with no `profile`.
    """
    choice = choice or choice_in_effect(workspace, None, doctor)
    acoustic_config = AcousticConfig(source=source or speech_source(workspace, choice))
    model, patient = choice.language_model, job.patient if job else ""
    if model == NO_MODEL:
        return DecodingConfig(plain=True, acoustic_config=acoustic_config, patients=Patients(patient))
    config = DecodingConfig(
        models=() if model == STARTER else (model_file(workspace, model),),
        terms=workspace.words.in_effect(doctor),
        acoustic_config=acoustic_config,
        patients=Patients(patient, name_keys(workspace.worklist.patients())),
    )
    return _with_profile(workspace, config, doctor) if profile else config


def dictation_config(workspace: Workspace, choice: ModelChoice, dictation: Dictation) -> DecodingConfig:
    """How to draft a stored dictation: as its doctor's, with what its patient's earlier reports say."""
    config = decoding_config(workspace, choice, dictation.doctor, dictation.job)
    if config.plain:
        return config
    history = history_of(earlier_reports(workspace, dictation))
    return replace(config, patients=replace(config.patients, history=history))


def speech_source(workspace: Workspace, choice: ModelChoice) -> SpeechModelSource | None:
    """None for the built-in speech model. Never asks the network."""
    if choice.speech_model is None:
        return None
    if source := _source_at_hand(workspace, choice.speech_model):
        return source
    raise EarmarkError(f"There is no speech model named {choice.speech_model} in this workspace.")


def model_file(workspace: Workspace, model: str) -> Path:
    """`model` is a name in the workspace, a model file or an ARPA file."""
    if stored := workspace.models.path(model):
        return stored
    if (file := Path(model).expanduser()).is_file():
        return file.absolute()
    choices = ", ".join(model_choices(workspace))
    message = f"{model} is neither a model file nor one of this workspace's models ({choices})."
    # A mistyped path can look like a hub's name, and can hold a patient's.
    if name := ModelChoice.parse(model, is_hub_name).speech_model:
        message += f" If it is a speech model on the hub, first run: earmark acoustic add {name}"
    raise EarmarkError(message)


def stored_voice(workspace: Workspace, learned: ProfileVersion | None) -> SpeakerAdapter | None:
    return SpeakerAdapter(workspace.profiles.data(learned)) if learned else None


def model_choices(workspace: Workspace) -> list[str]:
    """Another speech model is offered alone, and with each language model that is someone's default."""
    choices = language_model_names(workspace)
    if sources := added_sources(workspace):
        defaults = {None: STARTER} | workspace.models.defaults()
        used = {ModelChoice.parse(default).language_model for default in defaults.values()}
        partners = [name for name in choices if name in used and name != NO_MODEL] or [STARTER]
        choices += [str(ModelChoice(partner, name)) for name in sources for partner in (*partners, NO_MODEL)]
    return choices


def language_model_names(workspace: Workspace) -> list[str]:
    return [*(model.name for model in workspace.models.all()), STARTER, NO_MODEL]


def added_sources(workspace: Workspace) -> dict[str, SpeechModelSource]:
    stored = json.loads(workspace.settings.get(_SOURCES_KEY) or b"[]")
    return {fields[0]: SpeechModelSource(*fields) for fields in sorted(stored, key=lambda fields: fields[0])}


def named_source(workspace: Workspace, text: str, progress: Progress = SILENT) -> SpeechModelSource:
    """The workspace's of that name, else a folder's, else the hub's."""
    return added_sources(workspace).get(text) or find_source(text, progress)


def add_source(location: str | None, text: str, *, progress: Progress = SILENT) -> SpeechModelSource:
    """A job. The model is run once, so that one which cannot be is never on offer."""
    with Workspace(location) as workspace:
        if not workspace.is_supervisor:
            raise EarmarkError("Only a supervisor can add a speech model.")
        source = find_source(text.strip(), progress)
        progress.update("Trying the speech model")
        foreign_model(source)
        _store_sources(workspace, added_sources(workspace) | {source.name: source})
    return source


def remove_source(workspace: Workspace, name: str) -> None:
    """Its files stay, since they are the user's or the hub cache's."""
    sources = added_sources(workspace)
    if not sources.pop(name, None):
        raise EarmarkError(f"There is no speech model named {name} in this workspace.")
    workspace.models.unchoose(lambda stored: name in (stored, ModelChoice.parse(stored).speech_model))
    _store_sources(workspace, sources)


def _with_profile(workspace: Workspace, config: DecodingConfig, doctor: str | None) -> DecodingConfig:
    """Another speech model gets the doctor's language model and terms, and nothing else."""
    history = workspace.profiles.history(doctor) if doctor else []
    if not history:
        return config
    words = in_effect(history, ProfilePart.WORDS)
    params = SpeakerParams.from_json(words.habits) if words else SpeakerParams()
    if words and words.key:
        config = replace(config, models=(*config.models, learned_model_file(workspace, words)))
    if not config.acoustic_config.built_in:
        return replace(config, speaker=SpeakerParams(params.terms, rates=params.rates))
    voice = stored_voice(workspace, in_effect(history, ProfilePart.VOICE))
    return replace(config, speaker=params).with_voice(voice)


def learned_model_file(workspace: Workspace, words: ProfileVersion) -> Path:
    """A model is memory-mapped, so this PC keeps a copy: one for each doctor."""
    data, folder = workspace.profiles.data(words), workspace.folder / "derived"
    file = folder / f"words-{words.doctor_id}-{words.id}.elm"
    if not (file.is_file() and file.read_bytes() == data):
        folder.mkdir(mode=0o700, exist_ok=True)
        write_private(file, data)
        for older in set(folder.glob(f"words-{words.doctor_id}-*.elm")) - {file}:
            with suppress(OSError):  # Windows keeps a file that is still mapped.
                older.unlink()
    return file


def _source_at_hand(workspace: Workspace, name: str) -> SpeechModelSource | None:
    return added_sources(workspace).get(name) or source_at_hand(name)


def _store_sources(workspace: Workspace, sources: dict[str, SpeechModelSource]) -> None:
    workspace.settings.put(
        _SOURCES_KEY, json.dumps([astuple(source) for source in sources.values()]).encode()
    )
