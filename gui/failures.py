"""Turns exceptions into messages, and keeps patient text out of the terminal and its logs."""

import sys
import traceback

from engine.errors import EarmarkError, in_words


def explained(error: BaseException) -> EarmarkError:
    """The failure as one line for the window."""
    if isinstance(error, EarmarkError):
        return error
    if isinstance(error, OSError) and error.strerror:
        return EarmarkError(in_words(error))
    log_without_text(error)
    first_line = str(error).partition("\n")[0]
    return EarmarkError(f"Something went wrong ({type(error).__name__}: {first_line}).")


def log_without_text(error: BaseException) -> None:
    """Says where it happened. The exception's message is left out, since it may quote a report."""
    if sys.stderr:
        frames = "".join(traceback.format_tb(error.__traceback__))
        sys.stderr.write(f"Traceback (most recent call last):\n{frames}{type(error).__name__}\n")
