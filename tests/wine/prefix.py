"""A new Windows PC under wine, on a screen of its own, with what Wine 8 lacks of Windows 10."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pefile

from installer.build import conda_packages, write_forwarding_dll

USER = "Zoë Ng"  # So that each of the user's folders has a space and an accent in its path.
ICU = 78
_NO_PROMPTS = "mscoree,mshtml,winemenubuilder.exe="
_NATIVE = "mscms,ucrtbase,msvcp140,msvcp140_1,msvcp140_2,vcruntime140,vcruntime140_1,vcomp140=n,b"
_COLOUR = "CloseColorProfile GetColorProfileFromHandle OpenColorProfileW WcsCreateIccProfile".split()
_NOT_PASSED_ON = ("EARMARK_", "QT_", "XDG_", "PYTHON", "PYTEST_", "WINE", "PULSE_")


def wait_for(what, found, seconds):
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.5)
    return result


class Prefix:
    def __init__(self, folder, display):
        self.folder, self.drive = folder, folder / "prefix/drive_c"
        self.home = self.drive / "users" / USER
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(_NOT_PASSED_ON)
        } | {
            "WINEPREFIX": str(self.drive.parent),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _NO_PROMPTS,
            "HOME": str(folder),  # Wine links the user's Documents to it.
            "USER": USER,
            "DISPLAY": display,
            "LC_ALL": "C.UTF-8",
            "HF_HUB_OFFLINE": "1",
        }

    def windows_path(self, path):
        return str(Path("C:", path.relative_to(self.drive))).replace("/", "\\")

    def start(self, *command, cwd=None, **variables):
        """With pipes, since Python under wine takes no file for a standard stream."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, env=self.environment | variables, cwd=cwd or self.folder, **streams)

    def call(self, *command, seconds=120, status=0, **options):
        """Its standard output."""
        deadline = time.monotonic() + seconds
        with self.start(*command, **options) as process:
            # Wine's own processes may keep the pipes open after this one has ended.
            while True:
                ended = process.poll()
                try:
                    output = process.communicate(timeout=0.5)
                    ended = process.returncode
                except subprocess.TimeoutExpired as so_far:
                    output = so_far.stdout, so_far.stderr
                if ended is not None or time.monotonic() > deadline:
                    break
            process.kill()
        said, complained = ((each or b"").decode(errors="replace") for each in output)
        assert ended is not None, f"{command} did not end in {seconds} s\n{said}\n{complained}"
        assert status in (None, ended), f"{command}: {ended}\n{said}\n{complained}"
        return said

    def wine(self, *command, **options):
        return self.call("wine", *command, **options)

    def boot(self):
        self.drive.parent.mkdir()
        self.call("wineserver", "--persistent")
        self.call("wineboot", "--init", seconds=300)
        self.wine("reg", "add", r"HKCU\Software\Wine", "/v", "Version", "/d", "win10", "/f")

    def add_what_wine_lacks(self):
        """All of it is part of Windows, so none of it is in the installer."""
        system, conda = self.drive / "windows/system32", self.folder / "conda"
        conda_packages(conda, f"icu={ICU}", "ucrt=10.0.26100.0")
        for name in (f"icuuc{ICU}.dll", f"icudt{ICU}.dll", "ucrtbase.dll"):
            (system / name).unlink(missing_ok=True)  # Or it would be written through a link to wine's own.
            shutil.copy(conda / "Library/bin" / name, system)
        with pefile.PE(system / f"icuuc{ICU}.dll") as library:
            exported = [each.name.decode() for each in library.DIRECTORY_ENTRY_EXPORT.symbols]
        icu = {name[:-3]: f"icuuc{ICU}.{name}" for name in exported if re.fullmatch(rf"u\w+_{ICU}", name)}
        write_forwarding_dll(system / "icuuc.dll", icu)
        write_forwarding_dll(system / "bcryptprimitives.dll", {"ProcessPrng": "advapi32.SystemFunction036"})
        write_forwarding_dll(system / "mscms.dll", dict.fromkeys(_COLOUR, "kernel32.IsDebuggerPresent"))
        self.environment["WINEDLLOVERRIDES"] += f";{_NATIVE}"


@contextmanager
def new_prefix():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        command = "Xvfb -displayfd 1 -screen 0 1366x768x24 -nolisten tcp -noreset".split()
        screen = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(screen.terminate)
        prefix = Prefix(folder, f":{screen.stdout.readline().strip()}")
        stack.callback(prefix.call, "wineserver", "--wait", status=None)
        stack.callback(prefix.call, "wineserver", "--kill", status=None)
        prefix.boot()
        prefix.add_what_wine_lacks()
        yield prefix
