"""Every format that FFmpeg reads, through PyAV."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, BinaryIO

import av
import numpy as np

from engine.audio.errors import AudioError, CutShort, check_complete
from engine.audio.formats.parts import PART_FRAME, AudioPart, ByteSource, PartFile, part
from engine.audio.formats.structure import has_signature, parts_of
from engine.immortals import renew_reserve

# Playlists and the like are left out: FFmpeg would follow them to other files and hosts.
_FORMATS = (
    "aac,ac3,aiff,amr,amrnb,amrwb,asf,au,avi,caf,flac,gsm,matroska,mov,mp3,nistsphere,ogg,voc,w64,wav,wv"
)
_FIELDS = {"artist": "author", "author": "author", "comment": "comment"}
_DATE_TAGS = ("date", "com.apple.quicktime.creationdate", "recorded date", "creation_time")
# The formats that state their length in samples, and by how many seconds a whole file can fall short of it.
_SLACK_SECONDS = {"flac": 0.001, "wv": 0.001, "mov": 0.3, "caf": 0.3}
_UNKNOWN_ENCODING = "Earmark cannot read its encoding. Save it as PCM WAV or MP3"
_SAMPLES_AT_A_TIME = 1 << 16
# A packet of plain samples costs more than its decoding does.
_FEW_PACKETS = {"max_size": "65536", "max_probe_packets": "1"}


@dataclass(frozen=True)
class Contents:
    """What a file says that it holds, before any of it is decoded."""

    parts: list[AudioPart]
    duration: float
    fields: dict[str, str]  # The recorder's.
    guessed: bool  # Nothing in the file says which format it has.


def describe(file: BinaryIO) -> Contents:
    source = ByteSource(file)
    format, tags = None, {}
    if not has_signature(source):
        with _opened(source, part(0, source.size)) as container:
            format, tags = container.format.name, _tags(container)
    parts = parts_of(source, format)
    duration = 0.0
    for each in parts:
        if each.seconds is None or not format:
            with _opened(source, each) as container:
                tags = _tags(container) | tags
                duration += (container.duration or 0) / av.time_base if each.seconds is None else 0
        duration += each.seconds or 0
    fields = {field: tags[tag] for tag, field in _FIELDS.items() if tag in tags}
    if date := _date(tags):
        fields["date"] = date
    return Contents(parts, duration, fields, guessed=bool(format) and parts[0].seconds is None)


@contextmanager
def _opened(source: ByteSource, part: AudioPart) -> Iterator[Any]:
    renew_reserve()
    file, options = PartFile(source, part), {"format_whitelist": _FORMATS}
    if re.match(rb"(?s)RIFF....WAVEfmt ....[\1\3\6\7]\0", file.read(22)):  # Plain samples.
        options |= _FEW_PACKETS
    file.seek(0)
    try:
        container = av.open(file, "r", part.format, options=options)
    except (av.FFmpegError, OSError) as error:
        raise AudioError(part.fault or "it is not audio, or its header is damaged") from error
    with container:
        if not container.streams.audio:
            raise AudioError(part.fault or "it has no audio track")
        if container.streams.audio[0].codec_context is None:
            raise AudioError(part.fault or _UNKNOWN_ENCODING)
        yield container


def _tags(container: Any) -> dict[str, str]:
    """Ogg keeps its date with the stream."""
    dates = {
        tag: value for tag, value in container.streams.audio[0].metadata.items() if tag.lower() == "date"
    }
    return {
        tag.lower(): value.strip() for tag, value in (dates | container.metadata).items() if value.strip()
    }


def _date(tags: Mapping[str, str]) -> str:
    """In local time. A time with no zone is the recorder's wall clock, and stays as it is."""
    stated = [tags[tag] for tag in _DATE_TAGS if tag in tags]
    for text in stated:
        try:
            moment = datetime.fromisoformat(text)
            return moment.astimezone().replace(tzinfo=None).isoformat() if moment.tzinfo else text
        except (ValueError, OverflowError, OSError):
            continue  # Only a year, or a clock that was never set.
    return stated[0] if stated else ""


def decode(file: BinaryIO, parts: list[AudioPart]) -> Iterator[tuple[np.ndarray, int]]:
    """Blocks of samples by channels, each with its rate."""
    source, seconds = ByteSource(file), 0.0
    for each in parts:
        with _opened(source, each) as container:
            began = seconds
            stream = container.streams.audio[0]
            format = container.format.name.partition(",")[0]
            stated = float((stream.duration or 0) * stream.time_base)
            try:
                for samples, rate in _blocks(_frames(container, exact=format == "flac" and not stated)):
                    seconds += len(samples) / rate
                    yield samples, rate
            except av.FFmpegError as error:
                raise AudioError(f"it is damaged {seconds:.0f} seconds in") from error
            if format in _SLACK_SECONDS:
                check_complete(seconds - began, stated, _SLACK_SECONDS[format])
            if seconds == began and stated > 1:
                raise AudioError(each.fault or _UNKNOWN_ENCODING)


def _frames(container: Any, exact: bool) -> Iterator[Any]:
    """A packet that does not decode is damage if sound follows. Else it is padding, unless `exact`."""
    failure = None
    for packet in container.demux(container.streams.audio[0]):
        if failure and packet.size:
            raise failure
        try:
            yield from packet.decode()
        except av.InvalidDataError as error:
            failure = error
    if failure and exact:
        raise CutShort(PART_FRAME)


def _blocks(frames: Iterator[Any]) -> Iterator[tuple[np.ndarray, int]]:
    layout = converter = None
    for frame in frames:
        if layout != (layout := (frame.format.name, frame.layout.name, frame.rate)):
            yield from _converted(converter, None)
            converter = av.AudioResampler("flt", frame_size=_SAMPLES_AT_A_TIME)
        frame.pts = None
        yield from _converted(converter, frame)
    yield from _converted(converter, None)


def _converted(converter: Any, frame: Any) -> Iterator[tuple[np.ndarray, int]]:
    for block in converter.resample(frame) if converter else ():
        samples = block.to_ndarray().reshape(block.samples, -1)
        yield (
            samples if np.isfinite(samples).all() else np.nan_to_num(samples, posinf=1, neginf=-1),
            block.rate,
        )
