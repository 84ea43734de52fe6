"""A recording in any format, read block by block, and samples written as FLAC."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr

from engine.audio import SAMPLE_RATE
from engine.audio.errors import AudioError, CutShort, PasswordNeeded, check_complete
from engine.audio.formats import containers, dss
from engine.audio.formats.containers import Contents
from engine.audio.mixdown import mixed_down

__all__ = ["AUDIO_SUFFIXES", "MAX_HOURS", "SAMPLE_RATE", "AudioError", "PasswordNeeded", "Recording"]

MAX_HOURS = 8

_READ = (
    ".3g2 .3ga .3gp .3gpp .aac .aif .aifc .aiff .amr .asf .au .awb .bwf .caf .ds2 .dss .flac .gsm .m4a .m4b "
    ".mka .mkv .mov .mp2 .mp3 .mp4 .nist .oga .ogg .opus .qta .rf64 .snd .sph .spx .voc .w64 .wav .wave "
    ".weba .webm .wma .wv"
)
# Formats that are found in a folder only to be named: their encoding is secret, or their rate a guess.
_UNREAD = {
    ".vox": "a Dialogic VOX recording, which does not state its rate or encoding",
    ".dvf": "a Sony DVF recording",
    ".msv": "a Sony MSV recording",
    ".dct": "an NCH Express Dictate DCT recording",
    ".vm1": "a Panasonic VM1 recording",
    ".zvr": "a SAFA ZVR recording",
    ".sri": "a VoiceIt SRI recording",
    ".act": "an ACT voice recording",
    ".qcp": "a Qualcomm QCP recording",
    ".ra": "a RealAudio recording",
    ".ape": "a Monkey's Audio recording",
    **dict.fromkeys([".oma", ".aa3"], "a Sony ATRAC recording"),
    **dict.fromkeys([".vy1", ".vy2", ".vy3", ".vy4"], "a Samsung Voice Yepp recording"),
    **dict.fromkeys(
        [".pcm", ".sln", ".ul", ".ulaw", ".alaw", ".g722", ".g723", ".g726", ".g729"],
        "raw telephone or PCM sound, with no header to state its rate and encoding",
    ),
}
AUDIO_SUFFIXES = frozenset([*_READ.split(), *_UNREAD])

_DSS_SLACK_SECONDS = 0.5  # Its header counts whole seconds.


class Recording:
    """A recording in a file or in memory, decoded as it is read.

    Opening one checks its structure and its password; damage further in shows as it is read.

    `accept_cut` reads a recording that lacks its end as far as it goes. It is for one that is a job already.
    """

    def __init__(
        self, source: Path | bytes, name: str = "", password: str | None = None, *, accept_cut: bool = False
    ) -> None:
        self.name = name or (source.name if isinstance(source, Path) else "recording")
        self._source = source
        self._password = password
        self._accept_cut = accept_cut
        with self._opened() as file:
            start = file.read(1024)
            if not start:
                raise AudioError("it is empty")
            self._is_dss = dss.is_dss(start)
            self.encrypted = dss.is_encrypted(start)
            if self._is_dss:
                self.duration, self.header = dss.stated_duration(start), dss.header_fields(start)
                next(dss.decode(file, password), None)
                faults = [dss.fault(file)]
            else:
                contents = _describe(file, Path(source if isinstance(source, Path) else name).suffix, start)
                self.duration, self.header, self._parts = contents.duration, contents.fields, contents.parts
                faults = [part.fault for part in contents.parts]
            if any(faults) and not accept_cut:
                raise CutShort(next(filter(None, faults)))
            _check_length(self.duration)

    @cached_property
    def fingerprint(self) -> str:
        with self._opened() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def blocks(self) -> Iterator[np.ndarray]:
        """Mono float32 at `SAMPLE_RATE`."""
        with self._opened() as file:
            for rate, run in groupby(self._decoded(file), key=lambda block: block[1]):
                resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
                for _, alike in groupby(
                    (samples for samples, _ in run), key=lambda samples: samples.shape[1]
                ):
                    for samples in mixed_down(alike, rate):
                        yield resampler.resample_chunk(np.ascontiguousarray(samples))
                yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)

    def _decoded(self, file: BinaryIO) -> Iterator[tuple[np.ndarray, int]]:
        seconds = 0.0
        decoded = dss.decode(file, self._password) if self._is_dss else containers.decode(file, self._parts)
        try:
            for samples, rate in decoded:
                seconds += len(samples) / rate
                _check_length(seconds)
                yield samples, rate
            if self._is_dss:
                check_complete(seconds, 0.995 * self.duration, _DSS_SLACK_SECONDS)
        except CutShort:
            if not self._accept_cut:
                raise

    def samples(self) -> np.ndarray:
        """All of it, as int16."""
        whole = bytearray()
        for block in self.blocks():
            whole += as_int16(block).tobytes()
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


def as_int16(block: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(block * 32768), -32768, 32767).astype(np.int16)


def _check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise AudioError(f"it is longer than the limit of {MAX_HOURS} hours")


def _describe(file: BinaryIO, suffix: str, start: bytes) -> Contents:
    """A file with the suffix of an unread format is still read if it proves to be in another."""
    unread = _UNREAD.get(suffix.lower(), "a Sony DVF or MSV recording" * start.startswith(b"MS_VOICE"))
    if not unread:
        return containers.describe(file)
    with suppress(AudioError):
        if not start.startswith(b"MS_VOICE") and not (contents := containers.describe(file)).guessed:
            return contents
    raise AudioError(f"it is {unread}. Save it as WAV or MP3 with the program that made it")


def flac_bytes(samples: np.ndarray) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, samples, SAMPLE_RATE, format="FLAC")
    return file.getvalue()
