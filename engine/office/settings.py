"""The choices that hold for a whole office."""

import io
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from PIL import Image, ImageOps

from engine.errors import EarmarkError
from engine.files import JsonFormat
from engine.office.job_fields import compile_pattern
from engine.text.placeholders import check_placeholders
from engine.workspace.store import Workspace

_KEY, _LOGO_KEY = "office", "office.logo"
_FORMAT = JsonFormat(
    1, "The office's settings were saved by a newer Earmark. Upgrade Earmark.", key_last=True
)

PAPERS = ("Letter", "A4")
SIGNATURE_FIELDS = ("doctor", "dictated", "transcribed", "transcriptionist")
MAX_BLOCK_LINES = 12
MAX_LOGO_BYTES = 5 << 20
MAX_TURNAROUND_HOURS = 720


@dataclass(frozen=True)
class OfficeSettings:
    """An office's stationery, watched folder and turnaround times.

    The letterhead's first line is the office's name. A turnaround of 0 sets no due time.
    """

    letterhead: str = ""
    signature: str = (
        "______________________________\n{doctor}\nDictated: {dictated}\nTranscribed: {transcribed}"
    )
    paper: str = "Letter"
    watched_folder: str = ""
    name_pattern: str = ""
    routine_hours: int = 24
    stat_hours: int = 2


def office_settings(workspace: Workspace) -> OfficeSettings:
    stored = _FORMAT.loads(workspace.settings.get(_KEY))
    names = {field.name for field in fields(OfficeSettings)}
    return OfficeSettings(**{name: value for name, value in stored.items() if name in names})


def save_office_settings(workspace: Workspace, settings: OfficeSettings) -> None:
    check_placeholders(settings.signature, SIGNATURE_FIELDS, "signature block")
    compile_pattern(settings.name_pattern)
    for name, block in (("letterhead", settings.letterhead), ("signature block", settings.signature)):
        if len(block.splitlines()) > MAX_BLOCK_LINES or len(block) > 1000:
            raise EarmarkError(f"The {name} can have {MAX_BLOCK_LINES} lines and 1,000 characters at most.")
    if settings.paper not in PAPERS:
        raise EarmarkError(f"The paper is one of {', '.join(PAPERS)}.")
    if not all(0 <= hours <= MAX_TURNAROUND_HOURS for hours in (settings.routine_hours, settings.stat_hours)):
        raise EarmarkError(f"A turnaround time is from 0 to {MAX_TURNAROUND_HOURS} hours.")
    folder = settings.watched_folder
    if folder and folder != office_settings(workspace).watched_folder:
        if not Path(folder).expanduser().is_dir():
            raise EarmarkError(f"The watched folder {folder} does not exist.")
        folder = str(Path(folder).expanduser().absolute())
    workspace.settings.put(_KEY, _FORMAT.dumps(asdict(settings) | {"watched_folder": folder}))


def logo(workspace: Workspace) -> bytes:
    """The picture above the letterhead, as PNG; empty if there is none."""
    return workspace.settings.get(_LOGO_KEY) or b""


def set_logo(workspace: Workspace, png: bytes) -> None:
    workspace.settings.put(_LOGO_KEY, png)


def read_logo(file: Path) -> bytes:
    if file.stat().st_size > MAX_LOGO_BYTES:
        raise EarmarkError(f"{file.name} is larger than the {MAX_LOGO_BYTES >> 20} MB that a logo may have.")
    png = io.BytesIO()
    try:
        with Image.open(file, formats=["PNG", "JPEG"]) as picture:
            picture.thumbnail((2000, 2000))
            ImageOps.exif_transpose(picture).convert("RGBA").save(png, "PNG")
    except (OSError, Image.DecompressionBombError):
        raise EarmarkError(f"{file.name} is not a PNG or JPEG picture that can be read.") from None
    return png.getvalue()
