"""Failures that a user can act on, and telling them from a want of memory."""

import errno
import re

_WINDOWS_CODES = 8, 14, 1450, 1455  # No memory, no storage, no resources, and a page file too small.
# C++ libraries and the system's loader say it only in words. A thread needs memory for its stack.
_WORDS = re.compile(
    r"bad.alloc|(?:to|cannot|can't) allocate|out of memory|pthread_create|failed to map", re.I
)


class EarmarkError(Exception):
    """A failure that a user can act on.

    Its message is one line that names the cause and, where there is one, the remedy.
    """


class Cancelled(Exception):
    """The user stopped the work."""


def in_words(error: OSError) -> str:
    """Such as "/reports/a.pdf: No space left on device"."""
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}" if error.filename else cause


def lacks_memory(error: BaseException) -> bool:
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM or getattr(error, "winerror", None) in _WINDOWS_CODES
    return isinstance(error, MemoryError) or bool(_WORDS.search(str(error)))


def too_little_memory(task: str) -> EarmarkError:
    return EarmarkError(f"There is too little memory to {task}. Close other programs and try again.")
