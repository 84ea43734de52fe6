"""A recording in any format, read block by block."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np

from engine.audio import dss
from engine.audio.errors import AudioError, PasswordNeeded, check_complete

__all__ = ["AUDIO_SUFFIXES", "MAX_HOURS", "SAMPLE_RATE", "AudioError", "PasswordNeeded", "Recording"]

SAMPLE_RATE = 16_000
MAX_HOURS = 8
AUDIO_SUFFIXES = frozenset(
    {".3gp", ".aac", ".aif", ".aiff", ".amr", ".au", ".awb", ".caf", ".ds2", ".dss", ".flac", ".gsm"}
    | {".m4a", ".mka", ".mov", ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".sph", ".wav", ".webm", ".wma"}
)


class Recording:
    """Opening one checks its header and its password; damage further in shows as it is read."""

    def __init__(self, source: Path | bytes, name: str = "", password: str | None = None) -> None:
        from engine.audio import containers

        self.name = name or (source.name if isinstance(source, Path) else "recording")
        self._source = source
        self._password = password
        with self._opened() as file:
            start = file.read(1024)
            file.seek(0)
            if not start:
                raise AudioError("it is empty")
            self._is_dss = dss.is_dss(start)
            self.encrypted = dss.is_encrypted(start)
            if self._is_dss:
                self.duration, self.header = dss.stated_duration(start), dss.header_fields(start)
                next(dss.decode(file, password), None)
            else:
                self.duration, self.header = containers.describe(file)
            _check_length(self.duration)
            file.seek(0, io.SEEK_END)
            _check_whole(start, file.tell())

    @cached_property
    def fingerprint(self) -> str:
        with self._opened() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def blocks(self) -> Iterator[np.ndarray]:
        """Mono float32 at `SAMPLE_RATE`."""
        import soxr

        from engine.audio import containers

        seconds = 0.0
        with self._opened() as file:
            decoded = dss.decode(file, self._password) if self._is_dss else containers.decode(file)
            for rate, run in groupby(decoded, key=lambda block: block[1]):
                resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
                for samples, _ in run:
                    seconds += len(samples) / rate
                    _check_length(seconds)
                    yield resampler.resample_chunk(np.ascontiguousarray(samples))
                yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
            if self._is_dss:
                check_complete(seconds, self.duration)

    def samples(self) -> np.ndarray:
        """All of it, as int16."""
        whole = bytearray()
        for block in self.blocks():
            whole += np.clip(np.rint(block * 32768), -32768, 32767).astype(np.int16).tobytes()
        return np.frombuffer(whole, np.int16)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with (
                self._source.open("rb")
                if isinstance(self._source, Path)
                else io.BytesIO(self._source) as file
            ):
                yield file
        except OSError as error:
            raise AudioError(f"Cannot read {self.name}: {error.strerror}.") from error
        except AudioError as error:
            raise type(error)(f"Cannot read {self.name}: {error}.") from error


def _check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise AudioError(f"it is longer than the limit of {MAX_HOURS} hours")


def _check_whole(start: bytes, size: int) -> None:
    """FFmpeg reads a half-copied WAV file without complaint, and the report would lack its end."""
    stated = int.from_bytes(start[4:8], "little")
    unknown = stated >= 0x7FFF0000  # What a recorder writes when it cannot seek back.
    if start.startswith(b"RIFF") and not unknown and size < stated - 4096:
        raise AudioError(f"it is cut short: {size:,} of its {stated + 8:,} bytes are there")
