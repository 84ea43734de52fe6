"""Counts the frames of MP3, AAC, AMR and GSM files, which may be cut, joined, or have tags in between."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from engine.audio.formats.parts import PART_FRAME, AudioPart, ByteSource, part

_BYTES_AT_A_TIME = 1 << 20
_LONGEST_FRAME = 1 << 13
_SURE_RUN = 4  # So many headers in a row are no accident.

_MPEG_RATES = (44_100, 48_000, 32_000)
_MPEG_KILOBITS = {  # By whether it is MPEG-1, and by layer.
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 2): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
    (False, 3): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_AAC_RATES = (96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8000)
_AMR_SIZES = {  # By a frame's type.
    b"#!AMR\n": (13, 14, 16, 18, 20, 21, 27, 32, 6, 1, 1, 1, 1, 1, 1, 1),
    b"#!AMR-WB\n": (18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 1, 1, 1, 1, 1, 1),
}
_GSM_SIZE = 33


class Frame(NamedTuple):
    """One frame of coded sound, as its header describes it."""

    size: int
    seconds: float
    kind: tuple[int, ...]  # Another kind starts another recording.
    count_at: int = 0  # Where the first frame of an MP3 file may say how many follow.


@lru_cache(maxsize=4096)
def _mpeg(head: bytes) -> Frame | None:
    if len(head) < 4 or head[0] != 0xFF or head[1] < 0xE0:
        return None
    version, layer, speed, rate_index = (
        head[1] >> 3 & 3,
        4 - (head[1] >> 1 & 3),
        head[2] >> 4,
        head[2] >> 2 & 3,
    )
    if version == 1 or layer not in (2, 3) or speed in (0, 15) or rate_index == 3:
        return None
    first, mono = version == 3, head[3] >> 6 == 3
    rate = _MPEG_RATES[rate_index] // (4, 0, 2, 1)[version]
    samples = 1152 if first or layer == 2 else 576
    size = samples * 125 * _MPEG_KILOBITS[first, layer][speed - 1] // rate + (head[2] >> 1 & 1)
    return Frame(size, samples / rate, (rate, layer), ((21, 13), (36, 21))[first][mono])


@lru_cache(maxsize=16_384)
def _adts(head: bytes) -> Frame | None:
    if len(head) < 6 or head[0] != 0xFF or head[1] & 0xF6 != 0xF0 or head[2] >> 2 & 15 >= len(_AAC_RATES):
        return None
    size = int.from_bytes(head[3:]) >> 5 & 0x1FFF
    return Frame(size, 1024 / _AAC_RATES[head[2] >> 2 & 15], (head[2], head[3] >> 6)) if size > 7 else None


_HEADERS: dict[str, tuple[Callable[[bytes], Frame | None], int]] = {"mp3": (_mpeg, 4), "aac": (_adts, 6)}


def mpeg_parts(source: ByteSource, start: int, format: str) -> list[AudioPart]:
    """The recordings in an MP3 or AAC file. Damage between frames stays in, for the decoder to refuse."""
    parts = []
    first = _next_run(source, start, format)
    while first < source.size:
        stated, stop, count, seconds = _stated_frames(source, first, format), first, 0, 0.0
        while True:
            stop, run, frame = _run(source, stop, format)
            count, seconds = count + run, seconds + run * frame.seconds
            following = _next_run(source, stop, format)
            if _is_filler(source, stop, following) or (stop := following) == source.size:
                break
        ends_in_header = re.fullmatch(rb"(?s)\xff([\xe0-\xfe].{0,3})?", source.read(stop, 6))
        fault = PART_FRAME if stop > source.size or ends_in_header else ""
        if count < stated - 1:
            fault = f"it is damaged or cut short: {count:,} of its {stated:,} frames are there"
        parts.append(AudioPart((range(start, min(stop, source.size)),), fault, format, seconds))
        start = first = following
    return parts or [part(start, source.size)]


def _is_filler(source: ByteSource, start: int, stop: int) -> bool:
    """Nothing but tags and padding, or too little to have held a frame."""
    return source.before_tags(stop) - source.after_tags(source.after_zeros(start)) < 8 or (
        source.after_zeros(source.after_tags(start)) >= stop
    )


def _next_run(source: ByteSource, position: int, format: str) -> int:
    """The next of several frames in a row, or the file's size."""
    parse, width = _HEADERS[format]
    while (position := source.after_tags(position)) < source.size:
        data = source.read(position, (_SURE_RUN + 2) * _LONGEST_FRAME)
        for found in re.finditer(rb"\xff[\xe0-\xfe]", data[: _LONGEST_FRAME + 1]):
            at = found.start()
            kinds: list[tuple[int, ...]] = []
            while len(kinds) < _SURE_RUN and (frame := parse(data[at : at + width])):
                at += frame.size
                kinds.append(frame.kind)
            if len(kinds) == _SURE_RUN and len(set(kinds)) == 1:
                return position + found.start()
        position += _LONGEST_FRAME
    return source.size


def _run(source: ByteSource, start: int, format: str) -> tuple[int, int, Frame]:
    """Where the frames of one recording that follow each other from here end, their number, and the first."""
    parse, width = _HEADERS[format]
    first = parse(source.read(start, width))
    assert first
    position, count = start + first.size, 1
    while data := source.read(position, _BYTES_AT_A_TIME + 64):
        at = 0
        while at < _BYTES_AT_A_TIME:
            frame = parse(data[at : at + width])
            if not frame or frame.kind != first.kind:
                return position + at, count, first
            if data.startswith((b"Xing\0\0\0", b"Info\0\0\0"), at + frame.count_at):
                return position + at, count, first
            at += frame.size
            count += 1
        position += at
    return position, count, first


def _stated_frames(source: ByteSource, position: int, format: str) -> int:
    data = source.read(position, 64)
    if format == "mp3" and (frame := _mpeg(data[:4])):
        tag = data[frame.count_at :]
        if tag.startswith((b"Xing", b"Info")) and tag[7] & 1:
            return int.from_bytes(tag[8:12])
        if data.startswith(b"VBRI", 36):
            return int.from_bytes(data[50:54])
    return 0


def amr(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    signature = source.read(start, 9).partition(b"\n")[0] + b"\n"
    if signature not in _AMR_SIZES:
        return part(start, source.size), source.size
    # A frame's first byte has three bits clear, and that of a tag or of another file does not.
    sizes = [0 if byte & 0x83 else _AMR_SIZES[signature][byte >> 3] for byte in range(256)]
    sizes[ord("T")] = 0
    position, count = start + len(signature), 0
    while (data := source.read(position, _BYTES_AT_A_TIME)) and sizes[data[0]]:
        at = 0
        while at < len(data) and (size := sizes[data[at]]):
            at += size
            count += 1
        position += at
    if position > source.size:
        return part(start, source.size, PART_FRAME), source.size
    stop = source.find(b"#!AMR", position)
    fault = "" if _is_filler(source, position, stop) else "it is damaged part-way"
    return AudioPart((range(start, stop if fault else position),), fault, "amr", count / 50), stop


def gsm_parts(source: ByteSource, start: int) -> list[AudioPart]:
    stop = source.before_tags(source.size)
    return [AudioPart((range(start, stop),), PART_FRAME if (stop - start) % _GSM_SIZE else "", "gsm")]
