"""Failures that a user can act on."""


class EarmarkError(Exception):
    """Its message is one line that names the cause and, where there is one, the remedy."""


class Cancelled(Exception):
    """The user stopped the work."""
