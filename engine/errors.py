"""Failures that a user can act on."""


class EarmarkError(Exception):
    """Its message is one line that names the cause and, where there is one, the remedy."""


class Cancelled(Exception):
    """The user stopped the work."""


def in_words(error: OSError) -> str:
    """Such as "/reports/a.pdf: No space left on device"."""
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}" if error.filename else cause
