"""Why a recording cannot be read."""

from engine.errors import EarmarkError


class AudioError(EarmarkError):
    pass


class PasswordNeeded(AudioError):
    """The recording is encrypted, and the password is missing or wrong."""
