"""Everything that decides how a recording is drafted."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from engine.acoustic.config import BUILT_IN, AcousticConfig
from engine.acoustic.speaker_adapter import SpeakerAdapter
from engine.draft import Term
from engine.files import JsonFormat

_FORMAT = JsonFormat(
    1, "This doctor's profile was learned by a newer Earmark. Upgrade Earmark.", key="format"
)


@dataclass(frozen=True)
class PatientHistory:
    """What one patient's earlier reports say, in spoken words. It belongs to one job, and to no cache."""

    terms: frozenset[str] = field(default=frozenset(), repr=False)  # Drugs, diagnoses and the like.
    doses: frozenset[str] = field(default=frozenset(), repr=False)  # Each a drug and its figure.


NO_HISTORY = PatientHistory()


@dataclass(frozen=True)
class Patients:
    """The names that a draft may write and those that it must not borrow, and its own patient's history."""

    own: str = field(default="", repr=False)  # The job's patient field.
    all: frozenset[str] = field(default=frozenset(), repr=False)  # Keys of the words in every job's.
    history: PatientHistory = NO_HISTORY


NO_PATIENTS = Patients()


@dataclass(frozen=True)
class SpeakerParams:
    """What a doctor's profile changes in the search, beside their language model and speaker adapter."""

    terms: tuple[Term, ...] = ()  # Corrected lately, and favoured like those of a word list.
    mishearings: tuple[tuple[str, str], ...] = ()  # What is recognized, and what it may mean.
    rates: tuple[float, float] | None = None  # Of fillers and of spoken punctuation, as in `ModelFit`.
    model_weight: float = 0.0  # These two are added to the search's weights,
    word_bonus: float = 0.0
    confidence_bias: float = 0.0  # and this to the log odds that a word is right.

    def to_json(self) -> str:
        data = asdict(self)
        data["sureness"] = data.pop("confidence_bias")  # Its stored name.
        return _FORMAT.dumps(data).decode()

    @classmethod
    def from_json(cls, stored: str) -> "SpeakerParams":
        data = _FORMAT.loads(stored)
        data.pop("voiced", None)  # In older profiles. The adapter in effect decides it.
        data["confidence_bias"] = data.pop("sureness")
        data["terms"] = tuple(Term(term["text"], tuple(term["sounds_like"])) for term in data["terms"])
        data["mishearings"] = tuple(map(tuple, data["mishearings"]))
        data["rates"] = data["rates"] and tuple(data["rates"])
        return cls(**data)


DEFAULT_PARAMS = SpeakerParams()


@dataclass(frozen=True)
class DecodingConfig:
    """The models, words and names for one draft.

    The starter model fills in behind `models`. `plain` is greedy decoding, with no language model at all.
    """

    models: tuple[Path, ...] = ()
    terms: tuple[Term, ...] = ()
    plain: bool = False
    acoustic_config: AcousticConfig = BUILT_IN
    speaker: SpeakerParams = DEFAULT_PARAMS
    patients: Patients = NO_PATIENTS

    @property
    def voiced(self) -> bool:
        """Whether the speech model has a speaker adapter, which changes the search's weights."""
        return self.acoustic_config.voice is not None

    def with_voice(self, voice: SpeakerAdapter | None) -> "DecodingConfig":
        return replace(self, acoustic_config=replace(self.acoustic_config, voice=voice))
