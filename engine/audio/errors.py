"""Why a recording cannot be read."""

from engine.errors import EarmarkError


class AudioError(EarmarkError):
    """A recording that cannot be read."""


class PasswordNeeded(AudioError):
    """The recording is encrypted, and the password is missing or wrong."""


class CutShort(AudioError):
    """The recording lacks its end. A draft of the rest would pass for the whole."""


def check_complete(seconds: float, stated: float, slack: float) -> None:
    if seconds < stated - slack:
        raise CutShort(f"it is damaged or cut short: {seconds:.1f} of its {stated:.1f} seconds are there")
