"""What hears a recording."""

from dataclasses import dataclass

from engine.acoustic.catalog import DEFAULT_KEY
from engine.acoustic.voice import Voice

NO_PROFILE = ""


@dataclass(frozen=True)
class Ear:
    """A speech model. Only the built-in one takes a voice profile."""

    voice: Voice | None = None

    @property
    def built_in(self) -> bool:
        return True

    @property
    def key(self) -> tuple[str, str]:
        """The model and the profile, as the emission cache names them."""
        return DEFAULT_KEY, self.voice.key if self.voice else NO_PROFILE


PLAIN_EAR = Ear()
