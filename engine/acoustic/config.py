"""Which speech model, with which speaker adapter, turns a recording into emissions."""

from dataclasses import dataclass

from engine.acoustic.installation import CTC
from engine.acoustic.sources import SpeechModelSource
from engine.acoustic.speaker_adapter import SpeakerAdapter

NO_PROFILE = ""
_FOREIGN_KEY = "ctc-1"  # Change it with anything that changes other models' emissions.
# Change it with anything that changes what a model is given: segments, conditioning or features.
_FRONT_END = "front-4"


@dataclass(frozen=True)
class AcousticConfig:
    """A speech model. Only the built-in one takes a speaker adapter, `voice`."""

    voice: SpeakerAdapter | None = None
    source: SpeechModelSource | None = None  # None is the built-in model.

    @property
    def built_in(self) -> bool:
        return self.source is None

    @property
    def key(self) -> tuple[str, str]:
        """The model and the adapter, as stored emissions name them."""
        if self.source:
            return f"{_FOREIGN_KEY}-{self.source.version}-{_FRONT_END}", NO_PROFILE
        return f"{CTC.key}-{_FRONT_END}", self.voice.key if self.voice else NO_PROFILE


BUILT_IN = AcousticConfig()
