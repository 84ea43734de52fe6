"""Every format that FFmpeg reads, through PyAV."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import av
import numpy as np

from engine.audio.errors import AudioError, check_complete

# Playlists and the like are left out: FFmpeg would follow them to other files and hosts.
_FORMATS = (
    "aac,ac3,aiff,amr,amrnb,amrwb,asf,au,avi,caf,flac,gsm,matroska,mov,mp3,nistsphere,ogg,voc,w64,wav,wv"
)
_FIELDS = {
    "artist": "author",
    "author": "author",
    "creation_time": "date",
    "date": "date",
    "comment": "comment",
}
_SAMPLES_AT_A_TIME = 1 << 16


@contextmanager
def _opened(file: BinaryIO) -> Iterator[Any]:
    try:
        container = av.open(file, "r", options={"format_whitelist": _FORMATS})
    except (av.FFmpegError, OSError) as error:
        raise AudioError("it is not audio, or its header is damaged") from error
    with container:
        if not container.streams.audio:
            raise AudioError("it has no audio track")
        yield container


def describe(file: BinaryIO) -> tuple[float, dict[str, str]]:
    """The stated duration and the recorder's fields."""
    with _opened(file) as container:
        tags = {name.lower(): value.strip() for name, value in container.metadata.items()}
        fields = {field: tags[tag] for tag, field in _FIELDS.items() if tags.get(tag)}
        return (container.duration or 0) / av.time_base, fields


def decode(file: BinaryIO) -> Iterator[tuple[np.ndarray, int]]:
    """Blocks of mono samples, each with its rate."""
    seconds = 0.0
    counts_frames = bool(re.search(rb"(Xing|Info)\0\0\0", file.read(1 << 16)))
    file.seek(0)
    with _opened(file) as container:
        layout = converter = None
        try:
            for frame in _frames(container):
                if layout != (layout := (frame.format.name, frame.layout.name, frame.rate)):
                    yield from _converted(converter, None)
                    converter = av.AudioResampler("flt", frame_size=_SAMPLES_AT_A_TIME)
                seconds += frame.samples / frame.rate
                frame.pts = None
                yield from _converted(converter, frame)
            yield from _converted(converter, None)
        except av.FFmpegError as error:
            raise AudioError(f"it is damaged {seconds:.0f} seconds in") from error
        # Other formats, and MP3 without a frame count, only estimate their length.
        if container.format.name.startswith(("flac", "mov", *["mp3"] * counts_frames)):
            stream = container.streams.audio[0]
            check_complete(seconds, float((stream.duration or 0) * stream.time_base))


def _frames(container: Any) -> Iterator[Any]:
    """A last packet that does not decode is padding or a tag; one with sound after it is damage."""
    failure = None
    for packet in container.demux(container.streams.audio[0]):
        if failure and packet.size:
            raise failure
        try:
            yield from packet.decode()
        except av.InvalidDataError as error:
            failure = error


def _converted(converter: Any, frame: Any) -> Iterator[tuple[np.ndarray, int]]:
    for block in converter.resample(frame) if converter else ():
        channels = np.nan_to_num(block.to_ndarray().reshape(block.samples, -1))
        yield _mono(channels), block.rate


def _mono(channels: np.ndarray) -> np.ndarray:
    if channels.shape[1] == 1:
        return channels[:, 0]
    mixed = channels @ np.full(channels.shape[1], 1 / channels.shape[1], np.float32)
    first = channels[:, 0]
    # A miswired microphone gives two channels that cancel each other.
    return first if mixed @ mixed < 0.01 * (first @ first) else mixed
