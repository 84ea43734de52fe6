"""Puts a folder on the user's PATH in Windows, or takes it off: user_path.py add|remove FOLDER

NSIS cannot, since its strings end at 1,024 characters and a PATH may be longer.
"""

import ntpath
import sys
from contextlib import suppress


def changed(path: str, folder: str, add: bool) -> str:
    """Every other entry stays as it was written."""
    entries = path.split(";") if path else []
    others = [each for each in entries if ntpath.normcase(each).rstrip("\\") != ntpath.normcase(folder)]
    if not add:
        return ";".join(others)
    return path if others != entries else ";".join([*entries, folder])


if __name__ == "__main__" and sys.platform == "win32":
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        path, kind = "", winreg.REG_EXPAND_SZ
        with suppress(FileNotFoundError):
            path, kind = winreg.QueryValueEx(key, "Path")
        winreg.SetValueEx(key, "Path", 0, kind, changed(path, sys.argv[2], sys.argv[1] == "add"))
