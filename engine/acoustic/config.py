"""Which speech model, with which speaker adapter, turns a recording into emissions."""

from dataclasses import dataclass, replace

from engine.acoustic.installation import CTC, TRANSDUCER
from engine.acoustic.second_pass import second_pass_ready
from engine.acoustic.sources import SpeechModelSource
from engine.acoustic.speaker_adapter import SpeakerAdapter

NO_PROFILE = ""
_FOREIGN_KEY = "ctc-1"  # Change it with anything that changes other models' emissions.
# Change it with anything that changes what a model is given: segments, conditioning or features.
_FRONT_END = "front-4"
ENCODINGS_KEY = f"{TRANSDUCER.key}-{_FRONT_END}"


@dataclass(frozen=True)
class AcousticConfig:
    """A speech model. Only the built-in one takes a speaker adapter, `voice`, and a second pass."""

    voice: SpeakerAdapter | None = None
    source: SpeechModelSource | None = None  # None is the built-in model.
    second_pass: bool = False  # The emissions come with the transducer's encodings.

    @property
    def built_in(self) -> bool:
        return self.source is None

    def in_full(self) -> "AcousticConfig":
        """With the second pass, if this machine has it."""
        return replace(self, second_pass=self.built_in and second_pass_ready())

    @property
    def key(self) -> tuple[str, str]:
        """The model and the adapter, as stored emissions name them."""
        if self.source:
            return f"{_FOREIGN_KEY}-{self.source.version}-{_FRONT_END}", NO_PROFILE
        return f"{CTC.key}-{_FRONT_END}", self.voice.key if self.voice else NO_PROFILE

    @property
    def results_key(self) -> tuple[str, ...]:
        """All that decides the words, for what is stored of them."""
        return (*self.key, ENCODINGS_KEY) if self.second_pass else self.key


BUILT_IN = AcousticConfig()
