"""DSS and DS2, the formats of Olympus, Philips and Grundig recorders."""

from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO

import numpy as np
import pydsscodec

from engine.audio.errors import AudioError, PasswordNeeded
from engine.audio.formats.parts import PART_FRAME, ByteSource

_AUTHOR = slice(0x0C, 0x1C)
_STARTED = slice(0x26, 0x32)
_LENGTH = slice(0x3E, 0x44)
_COMMENT = slice(0x31E, 0x382)
_BLOCK_BYTES = 512
_BYTES_AT_A_TIME = 1 << 15


def is_dss(start: bytes) -> bool:
    return start[1:4] in (b"dss", b"ds2", b"enc")


def is_encrypted(start: bytes) -> bool:
    return start[1:4] == b"enc"


def fault(file: BinaryIO) -> str:
    """How its size shows that it is not whole."""
    return PART_FRAME if _length(file) % _BLOCK_BYTES else ""


def _length(file: BinaryIO) -> int:
    source = ByteSource(file)
    return source.before_tags(source.size) if source.size % _BLOCK_BYTES else source.size


def stated_duration(start: bytes) -> float:
    length = start[_LENGTH]
    if len(length) < 6 or not length.isdigit():
        return 0.0
    return int(length[:2]) * 3600 + int(length[2:4]) * 60 + int(length[4:])


def header_fields(start: bytes) -> dict[str, str]:
    fields = {"author": _text(start[_AUTHOR]), "comment": _text(start[_COMMENT])}
    try:
        fields["date"] = datetime.strptime(_text(start[_STARTED]), "%y%m%d%H%M%S").isoformat()
    except ValueError:
        fields["date"] = ""  # The recorder's clock was never set.
    return {name: value for name, value in fields.items() if value}


def _text(field: bytes) -> str:
    text = field.split(b"\0")[0].rstrip(b"\xff").decode("latin-1").strip()
    return text if text.isprintable() else ""


def decode(file: BinaryIO, password: str | None) -> Iterator[tuple[np.ndarray, int]]:
    """Blocks of samples by channels, each with its rate."""
    source, length, start = ByteSource(file), _length(file), 0
    while start < length:  # Files can be joined end to end.
        stop = start + _BLOCK_BYTES
        while (stop := source.find(source.read(start, 4), stop)) < length and stop % _BLOCK_BYTES:
            stop += 1
        yield from _decode_one(source, start, min(stop, length), password)
        start = stop


def _decode_one(
    source: ByteSource, start: int, stop: int, password: str | None
) -> Iterator[tuple[np.ndarray, int]]:
    encrypted = is_encrypted(source.read(start, 4))
    if encrypted and not password:
        raise PasswordNeeded("it is encrypted and needs its password")
    decoder = pydsscodec.DecryptingDecoderStreamer(password if encrypted else None)
    try:
        while True:
            data = source.read(start, min(_BYTES_AT_A_TIME, stop - start))
            start += len(data)
            if samples := decoder.push(data) if data else decoder.finish():
                yield np.asarray(samples, np.float32)[:, None] / 32768, decoder.native_rate() or 0
            if not data:
                return
    except (ValueError, RuntimeError) as error:
        if "password" in str(error).lower():
            raise PasswordNeeded("the password is wrong") from error
        raise AudioError(f"it is damaged ({error})") from error
