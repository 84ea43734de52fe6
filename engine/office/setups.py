"""Which speech model, which language model and which words a dictation is drafted with.

A choice names a language model, or another speech model alone, or both: "OWNER/MODEL + office".
"""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.acoustic.sources import SpeechModelSource, is_hub_name, source_at_hand
from engine.errors import EarmarkError
from engine.office.profiles import with_profile
from engine.office.speech_models import WITH, added_sources
from engine.workspace.models import NO_MODEL as NO_MODEL
from engine.workspace.models import STARTER as STARTER
from engine.workspace.patients import patient_fields
from engine.workspace.store import Workspace

if TYPE_CHECKING:
    from engine.recognition.drafting import DecodingConfig

BUILT_IN_NAMES = {STARTER: "Starter model", NO_MODEL: "No language model"}


def model_choices(workspace: Workspace) -> list[str]:
    """Another speech model is offered alone, and with each language model that is someone's default."""
    choices = _language_models(workspace)
    if sources := added_sources(workspace):
        defaults = {None: STARTER} | workspace.models.defaults()
        used = {default.rpartition(WITH)[2] if "/" in default else default for default in defaults.values()}
        partners = [name for name in choices if name in used and name != NO_MODEL] or [STARTER]
        choices += [choice_of(name, partner) for name in sources for partner in (*partners, NO_MODEL)]
    return choices


def choice_of(speech_model: str, language_model: str) -> str:
    return speech_model if language_model == NO_MODEL else f"{speech_model}{WITH}{language_model}"


def parts_of(workspace: Workspace, choice: str) -> tuple[SpeechModelSource | None, str]:
    """The speech model, None for the built-in one, and the language model. Never asks the network."""
    if choice not in _language_models(workspace) and not Path(choice).expanduser().is_file():
        added = added_sources(workspace)
        for speech_model, _, language_model in ((choice, "", NO_MODEL), choice.partition(WITH)):
            if source := added.get(speech_model) or source_at_hand(speech_model):
                return source, _tidied(language_model)
    return None, choice


def model_in_effect(workspace: Workspace, model: str | None = None, doctor: str | None = None) -> str:
    """The choice asked for, else the doctor's default, else the office's, else the starter model."""
    return _tidied(model) if model else workspace.models.default(doctor) or STARTER


def language_model_in_effect(
    workspace: Workspace, model: str | None = None, doctor: str | None = None
) -> str:
    return parts_of(workspace, model_in_effect(workspace, model, doctor))[1]


def model_file(workspace: Workspace, model: str) -> Path:
    """`model` is a name in the workspace, a model file or an ARPA file."""
    if stored := workspace.models.path(model):
        return stored
    if (file := Path(model).expanduser()).is_file():
        return file.absolute()
    choices = ", ".join(model_choices(workspace))
    message = f"{model} is neither a model file nor one of this workspace's models ({choices})."
    # A mistyped path can look like a hub's name, and can hold a patient's.
    if is_hub_name(name := model.partition(WITH)[0]):
        message += f" If it is a speech model on the hub, first run: earmark acoustic add {name}"
    raise EarmarkError(message)


def choose_config(
    workspace: Workspace,
    model: str | None = None,
    doctor: str | None = None,
    source: SpeechModelSource | None = None,
    patient: str = "",
) -> "DecodingConfig":
    """`source` takes the place of the choice's speech model."""
    from engine.acoustic.ear import AcousticConfig
    from engine.recognition.drafting import DecodingConfig
    from engine.recognition.patients import Patients
    from engine.text.names import name_keys

    chosen, model = parts_of(workspace, model_in_effect(workspace, model, doctor))
    acoustic_config = AcousticConfig(source=source or chosen)
    if model == NO_MODEL:
        return DecodingConfig(plain=True, acoustic_config=acoustic_config, patients=Patients(patient))
    files = () if model == STARTER else (model_file(workspace, model),)
    patients = Patients(patient, name_keys(patient_fields(workspace)))
    config = DecodingConfig(
        models=files,
        terms=workspace.words.in_effect(doctor),
        acoustic_config=acoustic_config,
        patients=patients,
    )
    return with_profile(workspace, config, doctor)


def _language_models(workspace: Workspace) -> list[str]:
    return [*(model.name for model in workspace.models.all()), STARTER, NO_MODEL]


def _tidied(model: str) -> str:
    return model.lower() if model.lower() in (NO_MODEL, STARTER) else model
