"""Sets up this checkout and opens the window with a sample dictation.

python3 start.py         set up, then open the window
python3 start.py test    set up, then run the tests; further arguments go to pytest
python3 start.py setup   set up only
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# What Qt and PortAudio need and a bare Debian lacks. Elsewhere, the wheels bring their own.
DEBIAN_PACKAGES = """
    fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libportaudio2 libpulse0 libx11-xcb1
    libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0
    libxcb-shape0 libxcb-xfixes0 libxcb-xinerama0 libxcb-xkb1 libxkbcommon-x11-0 libasound2-plugins
"""


def run(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def is_installed(package: str) -> bool:
    answer = subprocess.run(["dpkg-query", "-Wf${Status}", package], capture_output=True)
    return b"ok installed" in answer.stdout


def install_debian_packages() -> None:
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    missing = [package for package in DEBIAN_PACKAGES.split() if not is_installed(package)]
    try:
        import ensurepip  # noqa: F401
    except ImportError:
        missing.append("python3-venv")
    if missing:
        print("Installing", *missing, flush=True)
        as_root = ["sudo"] * bool(os.geteuid()) + ["env", "DEBIAN_FRONTEND=noninteractive"]
        run(*as_root, "apt-get", "update", "-qq")
        run(*as_root, "apt-get", "install", "-qq", "--no-install-recommends", *missing)


def install_environment(extras: str) -> None:
    installed = ENVIRONMENT / f"installed{extras}.toml"
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if installed.exists() and installed.read_bytes() == wanted:
        return
    print("Installing Earmark's libraries into .venv", flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}")
    installed.write_bytes(wanted)


def main(action: str = "open", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Earmark needs Python 3.11 or newer.")
    if action not in ("open", "test", "setup"):
        sys.exit(__doc__)
    install_debian_packages()
    install_environment("[test]" if action == "test" else "")
    run(PYTHON, "main.py", "setup", *["--quick"] * (action == "open"))  # The window gets the rest itself.
    if action == "test":
        run(PYTHON, "-m", "pytest", *arguments)
    elif action == "open":
        run(PYTHON, "main.py", "--open", "resources/sample/dictation.opus")


if __name__ == "__main__":
    main(*sys.argv[1:])
