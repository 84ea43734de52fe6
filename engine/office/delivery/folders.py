"""Delivery into a folder that another program collects from: files' names, writing them, taking them back."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from engine.errors import EarmarkError
from engine.files import private_file
from engine.office.export.formats import Format
from engine.office.export.mdm import Filing
from engine.text.placeholders import PLACEHOLDER
from engine.workspace.deliveries import DeliveryKind
from engine.workspace.routes import Route
from engine.workspace.searching import fold

NAME_FIELDS = "patient", "last", "first", "record", "visit", "date", "type", "doctor", "job", "document"
DEFAULT_PATTERN = "{last}_{first}_{record}_{date}_{job}"
PATTERN_MARKS = re.compile(r'[<>:"/\\|?*{}\x00-\x1f]')

_RESERVED = re.compile(r"^(?=(?:con|prn|aux|nul|com\d|lpt\d)?(?:\.|$))", re.I)  # Or hidden, or empty.
_MAX_STEM_BYTES = 180


def file_names(route: Route, kind: str, filing: Filing, document_id: str, recording: str) -> tuple[str, str]:
    """The name by the route's pattern, and one that no other document can have, for when that is taken."""
    form = Format(route.form)
    values = {"patient": filing.patient, "last": filing.family, "first": filing.given}
    values |= {"record": filing.record_number, "visit": filing.visit, "type": filing.work_type}
    values |= {"date": filing.service_date or filing.dictated, "doctor": filing.doctor[0]}
    values |= {"job": str(filing.job), "document": document_id}
    pattern = re.sub(f"(?i){re.escape(form.suffix)}$", "", route.pattern) or DEFAULT_PATTERN
    stem = PLACEHOLDER.sub(lambda field: PATTERN_MARKS.sub("-", values[field[1].lower()]), pattern)
    if form is Format.TRUTH and not route.pattern:
        stem = recording  # As `earmark import` pairs them.
    stem = _RESERVED.sub("_", stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore").strip())
    ending = form.suffix if kind == DeliveryKind.REPORT or form is Format.TRUTH else f"_{kind}{form.suffix}"
    return f"{stem}{ending}", f"{stem}_{document_id}{ending}"


def file_key(folder: str, name: str) -> str:
    """The same for names that some file system takes for one."""
    return digest(fold(f"{folder}/{name}").encode())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def require_folder(folder: str) -> None:
    """It is never made: a share that is not connected would become a folder on this PC."""
    if not (Path(folder).is_absolute() and Path(folder).is_dir()):
        raise EarmarkError(f"The folder {folder} cannot be reached.")


def put_file(folder: str, name: str, document_id: str, content: bytes) -> None:
    """Whole or not at all, and never over another."""
    file, unfinished = Path(folder, Path(name).name), _unfinished(folder, document_id)
    with suppress(FileNotFoundError):
        if file.read_bytes() == content:
            return
        raise FileExistsError(f"Another file is named {name}. Move it away.")
    with private_file(file, unfinished=unfinished, shared=True) as stream:
        stream.write(content)
    with suppress(OSError):  # So that the name too outlasts a power cut. Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def take_back(route: Route, filing: Filing, document_id: str) -> None:
    """Removes the document's file if it is still there, and still what was written."""
    written_to, name, written = filing.file
    for folder in {written_to, route.folder}:
        _unfinished(folder, document_id).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            if digest((file := Path(folder, Path(name).name)).read_bytes()) == written:
                file.unlink()


def _unfinished(folder: str, document_id: str) -> Path:
    return Path(folder, Path(f".{document_id}.part").name)
