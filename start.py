"""Sets up this checkout and opens the window with a sample dictation.

python3 start.py         set up, then open the window
python3 start.py test    set up, then run the tests; further arguments go to pytest
python3 start.py setup   set up only
"""

# Written for Python 3.6, so that any Python gets as far as finding a better one or saying which to get.
import ctypes
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
LOCK = "resources/constraints.txt"  # Relative, since pip divides some paths at their spaces.
VERSIONS = ("3.11", "3.12", "3.13", "3.14")  # Those for which every library has a wheel.

# What Qt and PortAudio need and a bare Debian lacks. Elsewhere, the wheels bring their own.
DEBIAN_PACKAGES = """
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libportaudio2 libpulse0 libx11-xcb1
    libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0
    libxcb-shape0 libxcb-xfixes0 libxcb-xinerama0 libxcb-xkb1 libxkbcommon-x11-0 libasound2-plugins
"""

# Prints the version of a Python of the kind that the wheels are built for.
PROBE = """
import platform, sys, sysconfig
assert sys.implementation.name == 'cpython' and sys.maxsize > 2**32
assert sysconfig.get_platform() != 'win-arm64' and not sysconfig.get_config_var('Py_GIL_DISABLED')
assert sys.platform != 'darwin' or platform.machine() == 'arm64'
print('%d.%d' % sys.version_info[:2])
"""


def run(*command: str) -> None:
    status = subprocess.call(command, cwd=ROOT)
    if status:
        sys.exit(status)


def answer(*command: str) -> str:
    """What the command prints, or nothing if it fails."""
    try:
        printed = subprocess.check_output(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return printed.decode(errors="replace").strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def numbers(version: str) -> "list[int]":
    return [int(part) for part in version.split(".") if part.isdigit()]


def check_system() -> None:
    if sys.platform == "darwin":
        # An older Python misreports both the system's version and, under Rosetta, the processor.
        if numbers(answer("sw_vers", "-productVersion")) < [14]:
            sys.exit("Earmark needs macOS 14 or later.")
        if answer("/usr/sbin/sysctl", "-n", "hw.optional.arm64") != "1":
            sys.exit("Earmark needs a Mac with Apple silicon.")
    elif sys.platform == "win32":
        try:
            ctypes.CDLL("msvcp140.dll"), ctypes.CDLL("msvcp140_1.dll")
        except OSError:
            sys.exit(
                "Earmark needs Microsoft's Visual C++ Redistributable (x64). Install it from microsoft.com "
                "and run this again."
            )
    elif sys.platform == "linux" and numbers(answer("getconf", "GNU_LIBC_VERSION")[6:]) < [2, 34]:
        sys.exit("Earmark needs glibc 2.34 or later, as in Debian 12, Ubuntu 22.04 and RHEL 9.")


def find_python() -> "list[str]":
    """The command of a Python that will do: that of .venv, this one, or another that is installed."""
    others = [["py", f"-{each}"] if os.name == "nt" else [f"python{each}"] for each in VERSIONS]
    for python in [[PYTHON], [sys.executable], *others]:
        if answer(*python, "-c", PROBE) in VERSIONS:
            return python
    where = "from python.org, for 64-bit x86" if os.name == "nt" else "from python.org"
    if sys.platform == "linux":
        where = "or another of those, with your system's package manager"
    sys.exit(
        f"Earmark needs a standard 64-bit Python from {VERSIONS[0]} to {VERSIONS[-1]}, and this is "
        f"{platform.python_version()}. Install Python 3.13 {where}, and run this again."
    )


def install_debian_packages(python: "list[str]") -> None:
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    status = ["dpkg-query", "-Wf${Status}"]
    missing = [name for name in DEBIAN_PACKAGES.split() if "ok installed" not in answer(*status, name)]
    if not answer(*python, "-m", "ensurepip", "--version"):
        missing.append(f"python{answer(*python, '-c', PROBE)}-venv")
    if missing:
        print("Installing", *missing, flush=True)
        as_root = ["sudo"] * bool(os.geteuid()) + ["env", "DEBIAN_FRONTEND=noninteractive"]
        run(*as_root, "apt-get", "update", "-qq")
        run(*as_root, "apt-get", "install", "-qq", "--no-install-recommends", *missing)


def install_environment(python: "list[str]", extras: str) -> None:
    installed = ENVIRONMENT / f"installed{extras}.toml"
    wanted = (ROOT / "pyproject.toml").read_bytes() + (ROOT / LOCK).read_bytes()
    if python == [PYTHON] and installed.exists() and installed.read_bytes() == wanted:
        return
    print("Installing Earmark's libraries into .venv", flush=True)
    if python != [PYTHON]:
        run(*python, "-m", "venv", "--clear", str(ENVIRONMENT))
    elif not answer(PYTHON, "-m", "pip", "--version"):
        run(PYTHON, "-m", "ensurepip")
    run(PYTHON, "-m", "pip", "install", "--quiet", "--constraint", LOCK, "--editable", f".{extras}")
    installed.write_bytes(wanted)


def main(action: str = "open", *arguments: str) -> None:
    if action not in ("open", "test", "setup"):
        sys.exit(__doc__)
    check_system()
    python = find_python()
    install_debian_packages(python)
    install_environment(python, "[test]" if action == "test" else "")
    run(PYTHON, "main.py", "setup", *["--quick"] * (action == "open"))  # The window gets the rest itself.
    sample = ["main.py", "--open", "resources/sample/dictation.opus"]
    if action == "test":
        run(PYTHON, "-m", "pytest", *arguments)
    elif action == "open" and os.name == "nt":  # Without a console, whose closing would kill the window.
        subprocess.Popen([str(Path(PYTHON).with_name("pythonw.exe")), *sample], cwd=ROOT)
    elif action == "open":
        run(PYTHON, *sample)


if __name__ == "__main__":
    main(*sys.argv[1:])
