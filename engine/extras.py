"""The optional libraries: which are here, and installing them at their tested versions."""

import importlib.util
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import resources
from engine.errors import EarmarkError
from engine.progress import SILENT, Progress

LOCK = resources.FOLDER / "constraints.txt"

_POLL_SECONDS = 0.3
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


@dataclass(frozen=True)
class Extra:
    """One of the extras in pyproject.toml."""

    name: str
    purpose: str
    modules: tuple[str, ...]

    @property
    def installed(self) -> bool:
        return all(map(importlib.util.find_spec, self.modules))

    def advice(self, needer: str) -> str:
        return (
            f"{needer} needs the {self.name} extra. "
            f"Install it under Settings, Extras, or run: earmark setup --extra {self.name}"
        )


ADAPT = Extra("adapt", "Learn doctors' voices, and try other speech models", ("torch", "transformers"))
POSTGRES = Extra("postgres", "Share a workspace on the office's server", ("psycopg", "keyring"))
CLUSTER = Extra("cluster", "Draft and compare on more machines", ("distributed",))
EXTRAS = {extra.name: extra for extra in (ADAPT, POSTGRES, CLUSTER)}


def install_extra(name: str, folder: Path | None = None, *, progress: Progress = SILENT) -> None:
    """Into the Python that runs this, from pip's own sources. A `folder` of wheels is tried alone first."""
    if name not in EXTRAS:
        raise EarmarkError(f"There is no extra named {name}. Choose from {', '.join(EXTRAS)}.")
    if folder and not any(folder.glob("*.whl")):
        raise EarmarkError(f"{folder} holds no wheels, whose names end in .whl.")
    progress.update("Looking for the libraries")
    with tempfile.TemporaryDirectory(prefix="earmark-extra-", ignore_cleanup_errors=True) as scratch:
        work = Path(scratch)
        (work / "pins.txt").write_text(_pins())
        pip = ["pip", "install", "--no-input", "--only-binary", ":all:", "--constraint", "pins.txt"]
        pip += _requirements(name)
        if not importlib.util.find_spec("pip"):
            _failure(["ensurepip"], work, progress)
        if folder:
            pip += ["--find-links", folder.absolute().as_uri()]
            if not _failure([*pip, "--no-index"], work, progress):
                return
        if output := _failure(pip, work, progress):
            raise EarmarkError(f"The {name} extra was not installed. {_cause(output)}")


def _requirements(extra: str) -> list[str]:
    from importlib.metadata import PackageNotFoundError, requires

    try:
        listed = [each.partition(";") for each in requires("earmark") or ()]
    except PackageNotFoundError:
        raise EarmarkError("This copy of Earmark is not installed. Run start.py first.") from None
    return [wanted for wanted, _, marker in listed if re.search(rf"extra == .{extra}.", marker)]


def _pins() -> str:
    """Of what is not here yet, so that no library changes under a running window."""
    from importlib.metadata import distributions

    here = {re.sub(r"[_.]", "-", each.name or "").lower() for each in distributions()}
    return "\n".join(line for line in LOCK.read_text().splitlines() if line.partition("==")[0] not in here)


def _failure(module: Sequence[str], work: Path, progress: Progress) -> str:
    """Runs it, and returns its output if it fails. That goes to a file, so pip can outlive this process."""
    command, log = [sys.executable, "-m", *module], work / "log.txt"
    with log.open("wb") as file:
        process = subprocess.Popen(
            command, cwd=work, stdin=subprocess.DEVNULL, stdout=file, stderr=file, creationflags=_NO_CONSOLE
        )
    try:
        while process.poll() is None:
            output = log.read_text(errors="replace")
            if "Installing collected packages" in output:
                with suppress(Exception):  # Too late to stop: half a library would pass for a whole one.
                    progress.update("Installing")
            elif names := re.findall(r"^Collecting ([\w.-]+)", output, re.MULTILINE):
                progress.update(f"Getting {names[-1]}")
            else:
                progress.update("Looking for the libraries")
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
    finally:
        process.kill()
        process.wait()
    return (log.read_text(errors="replace") or "ERROR: pip stopped.") if process.returncode else ""


def _cause(output: str) -> str:
    if "Retrying (Retry(total=0" in output:  # Its last try. It then blames the pins.
        return "The package index cannot be reached. Check the network, or take the extra from a folder."
    if torch := re.search(r"torch\S*==([\d.]+\+cpu)", output.partition("ERROR:")[2]):
        return (
            "For Linux, the CPU build of torch is only on PyTorch's own site. Download the wheel of "
            f"torch {torch[1]} for Python {sys.version_info[0]}.{sys.version_info[1]} there, "
            "and take the extra from its folder."
        )
    errors = re.findall(r"^error: (.*)", output, re.MULTILINE | re.IGNORECASE)
    return f"pip says: {errors[0] if errors else output.strip().splitlines()[-1]}"
