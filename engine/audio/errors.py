"""Why a recording cannot be read."""

from engine.errors import EarmarkError


class AudioError(EarmarkError):
    pass


class PasswordNeeded(AudioError):
    """The recording is encrypted, and the password is missing or wrong."""


def check_complete(seconds: float, stated: float) -> None:
    """A draft of part of a dictation would pass for the whole."""
    if seconds < 0.995 * stated - 1.5:
        raise AudioError(f"it is damaged or cut short: {seconds:.0f} of its {stated:.0f} seconds are there")
