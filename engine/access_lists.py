"""Windows' access lists, which stand in for a file's mode."""

import ctypes
import os
import sys
from functools import cache
from pathlib import Path

_TOKEN_USER, _ACCESS_LIST, _QUERY = 1, 4, 8


def keep_to_owner(path: Path) -> None:
    """Gives it, and what a folder will hold, to this user, the system and administrators alone.

    A network share keeps the rights that the office gave it, and a FAT disk has none. Other systems go by
    the mode that it was made with.
    """
    if sys.platform == "win32" and not os.path.realpath(path).startswith("\\\\"):
        ctypes.windll.advapi32.SetFileSecurityW(str(path), _ACCESS_LIST, _private_descriptor())


@cache
def _private_descriptor() -> ctypes.c_void_p:
    """It names the user. "The owner" would shut them out of what they made as an administrator."""
    if sys.platform != "win32":
        raise NotImplementedError
    api = ctypes.windll.advapi32
    user, size = (ctypes.c_void_p * 64)(), ctypes.c_ulong()
    sid, descriptor = ctypes.c_wchar_p(), ctypes.c_void_p()
    if not (
        api.OpenProcessToken(ctypes.c_void_p(-1), _QUERY, ctypes.byref(token := ctypes.c_void_p()))
        and api.GetTokenInformation(token, _TOKEN_USER, user, ctypes.sizeof(user), ctypes.byref(size))
        and api.ConvertSidToStringSidW(ctypes.c_void_p(user[0]), ctypes.byref(sid))
        and api.ConvertStringSecurityDescriptorToSecurityDescriptorW(
            "D:P" + "".join(f"(A;OICI;FA;;;{who})" for who in (sid.value, "SY", "BA")),
            1,
            ctypes.byref(descriptor),
            None,
        )
    ):
        raise ctypes.WinError()
    return descriptor
