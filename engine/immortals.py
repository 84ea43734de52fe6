"""Keeps `None` and its kin from being freed on Python 3.11, where they still have reference counts.

A library compiled for later Pythons, in which they are immortal, gives up references that it never took.
PyAV 19 loses two to `None` for each frame, and Python aborts when the count runs out.
"""

import ctypes
import sys

# PySide6 reads only the low 32 bits of a count, and stops counting once they look negative.
_LOW_BITS = (1 << 32) - 1
_RESERVE = 1 << 30


def renew_reserve() -> None:
    """Sets each count midway between running out and looking negative."""
    if sys.version_info < (3, 12):
        for singleton in (None, True, False, NotImplemented, Ellipsis):
            count = ctypes.c_ssize_t.from_address(id(singleton))
            count.value = count.value & ~_LOW_BITS | _RESERVE
