"""Reads a file's structure to find all of its sound, and whether its end is missing.

FFmpeg does neither: it stops where a header tells it to, and takes the end of a cut file for the end.
"""

import re
import zlib
from collections.abc import Callable

from engine.audio.errors import AudioError
from engine.audio.formats import chunks, frames
from engine.audio.formats.parts import PART_FRAME, AudioPart, ByteSource, lacking, part, patched

MAX_PARTS = 10_000

_ASF = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_DATA_HEADER = 50
_EBML = bytes.fromhex("1a45dfa3")
_SEGMENT = bytes.fromhex("18538067")
_SEGMENT_CHILDREN = tuple(map(bytes.fromhex, ("1f43b675", "114d9b74", "1549a966", "1654ae6b")))
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))

Reader = Callable[[ByteSource, int], tuple[AudioPart, int]]


def parts_of(source: ByteSource, format: str | None) -> list[AudioPart]:
    """The recordings joined in a file. `format` is FFmpeg's guess, for a file that has no signature."""
    position = source.after_tags(0)
    parts: list[AudioPart] = []
    while reader := _reader(source.read(position, 16)):
        found, stop = reader(source, position)
        parts.append(found)
        position = source.after_tags(max(stop, position + 1))
        if not _reader(source.read(position, 16)):
            position = source.after_tags(source.after_zeros(position))
        _check_count(parts)
    if parts:
        return parts
    if format in ("mp3", "aac"):
        return _check_count(frames.mpeg_parts(source, 0, format))
    return frames.gsm_parts(source, position) if format == "gsm" else [part(0, source.size)]


def has_signature(source: ByteSource) -> bool:
    return _reader(source.read(source.after_tags(0), 16)) is not None


def _check_count(parts: list[AudioPart]) -> list[AudioPart]:
    if len(parts) > MAX_PARTS:
        raise AudioError(f"it is damaged, or joins more than the limit of {MAX_PARTS:,} recordings")
    return parts


def _reader(head: bytes) -> Reader | None:
    if head[:4] in chunks.LAYOUTS:
        return chunks.chunked
    if head[4:8] == b"ftyp":
        return _mp4
    readers: dict[bytes, Reader] = {
        b".snd": _au,
        b"NIST_1A": _sphere,
        b"fLaC": _flac,
        b"OggS": _ogg,
        b"#!AMR": frames.amr,
        b"Creative Voice": _voc,
        b"wvpk": _wavpack,
        _ASF: _asf,
        _EBML: _matroska,
    }
    return next((reader for signature, reader in readers.items() if head.startswith(signature)), None)


def _samples_until(source: ByteSource, start: int, stated_end: int) -> tuple[AudioPart, int]:
    """For formats that have only samples after their header, which FFmpeg reads to the file's end."""
    if stated_end > source.size:
        return part(start, source.size, lacking(source.size, stated_end)), source.size
    after = source.after_tags(stated_end)
    if after == source.size or _reader(source.read(after, 16)):
        return part(start, stated_end), stated_end
    return part(start, source.before_tags(source.size)), source.size


def _au(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    size = source.number(start + 8, 4)
    body = start + source.number(start + 4, 4)
    found, stop = _samples_until(source, start, body + (0 if chunks.is_placeholder(size) else size))
    if stop > body + size:
        found = AudioPart(patched(start, source.before_tags(stop), {start + 8: b"\xff" * 4}))
    return found, stop


def _sphere(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    header = source.read(start, 4096).partition(b"end_head")[0]
    fields = {name: int(value) for name, value in re.findall(rb"(\w+) -(?:i|s\d+) (\d{1,18})\s", header)}
    header_size = re.match(rb"NIST_1A\s+(\d{1,9})", header)
    if not header_size or b"embedded" in header:  # Compressed.
        return part(start, source.size), source.size
    size = fields.get(b"sample_count", 0) * fields.get(b"channel_count", 1) * fields.get(b"sample_n_bytes", 1)
    return _samples_until(source, start, start + int(header_size[1]) + size)


def _voc(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    position = start + source.number(start + 20, 2, "little")
    while 0 < source.number(position, 1) < 10:  # A block's type.
        position += 4 + source.number(position + 1, 3, "little")
    if position > source.size:
        return part(start, source.size, lacking(source.size, position)), source.size
    stop = source.find(b"Creative Voice", position)
    return part(start, source.before_tags(stop)), stop


def _wavpack(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    position = start
    while source.read(position, 4) == b"wvpk":
        position += 8 + source.number(position + 4, 4, "little")
    if position > source.size:
        return part(start, source.size, lacking(source.size, position)), source.size
    return part(start, position), position


def _flac(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    """Its length is in samples, so a missing end shows as it is decoded."""
    stop = source.find(b"fLaC", start + 4)
    while stop < source.size and source.number(stop + 4, 4) & 0x7FFFFFFF != 34:
        stop = source.find(b"fLaC", stop + 4)
    return part(start, source.before_tags(stop)), stop


def _ogg(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    """One link of a chain: its pages, until every stream in it has ended."""
    position = start
    unended: dict[bytes, int] = {}  # The number of each stream's next page.
    fault = ""
    while (head := source.read(position, 27 + 255)).startswith(b"OggS") and len(head) >= 27:
        size = 27 + head[26] + sum(head[27 : 27 + head[26]])
        stream, number = head[14:18], int.from_bytes(head[18:22], "little")
        if position + size > source.size:
            break
        if unended.get(stream, number) != number or not _ogg_page_is_intact(source.read(position, size)):
            fault = "it is damaged part-way"
        unended[stream] = number + 1
        position += size
        if head[5] & 4:
            del unended[stream]
            following = source.read(position, 6)
            # Some writers flag an end and go on. The next link starts with a flag of its own.
            if not unended and not (
                following[:4] == b"OggS" and following[5:] in (b"\0", b"\1", b"\4", b"\5")
            ):
                return part(start, position, fault), source.find(b"OggS", position)
    return part(start, source.size, "it is damaged or cut short: its last page is missing"), source.size


def _ogg_page_is_intact(page: bytes) -> bool:
    """Ogg's checksum is zlib's with the bits in the other order, and without its inversions."""
    mirrored = (page[:22] + bytes(4) + page[26:]).translate(_REVERSED_BITS)
    checksum = zlib.crc32(mirrored, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return checksum.to_bytes(4).translate(_REVERSED_BITS) == page[22:26]


def _mp4(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    position, last = start, b""
    while position + 8 <= source.size:
        size, name = source.number(position, 4), source.read(position + 4, 4)
        size = source.number(position + 8, 8) if size == 1 else size
        if name == b"ftyp" and position > start:
            return part(start, position), position
        if position + size > source.size and name in (b"mdat", b"moof", b"moov"):
            if name == b"mdat" and chunks.is_placeholder(size):
                return part(start, source.size), source.size
            return part(start, source.size, lacking(source.size, position + size)), source.size
        last = name
        if size < 8:
            break
        position += size
    return part(start, source.size, PART_FRAME if last == b"moof" else ""), source.size


def _asf(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    data = start + source.number(start + 16, 8, "little")
    properties = source.find(_ASF_PROPERTIES, start)
    packet = source.number(properties + 96, 4, "little")
    if properties > data or packet < 32:
        return part(start, source.size), source.size
    stated = source.number(data + 16, 8, "little")
    is_live = source.number(properties + 88, 4, "little") & 1 or chunks.is_placeholder(stated)
    end = stated_end = data + (_ASF_DATA_HEADER if is_live else max(stated, _ASF_DATA_HEADER))
    if end > source.size:
        return part(start, source.size, lacking(source.size, end)), source.size
    while source.read(end, 1) == b"\x82":  # How a packet starts.
        end += packet
    stop = source.find(_ASF, end)
    if end == stated_end:
        return part(start, stop), stop
    spans = patched(start, min(end, stop), {data + 16: (end - data).to_bytes(8, "little")})
    return AudioPart(spans, PART_FRAME if end > source.size else ""), stop


def _matroska(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    """A live recording gives no size for its segment and clusters, but does for the blocks in them."""
    position = start
    patches: dict[int, bytes] = {}
    while (head := source.read(position, 12)) and source.after_tags(position) == position:
        if head.startswith(_EBML) and position > start:
            return AudioPart(patched(start, position, patches)), position
        name_width = 9 - head[0].bit_length()
        size_width = 9 - head[name_width].bit_length() if name_width < len(head) else 1
        if name_width > 4 or size_width > 8:
            break
        unknown = (1 << 7 * size_width) - 1
        size = int.from_bytes(head[name_width : name_width + size_width]) & unknown
        body = position + name_width + size_width
        end = body if size == unknown else body + size
        if end > source.size:
            return part(start, source.size, lacking(source.size, end)), source.size
        if head.startswith(_SEGMENT) and size != unknown:
            if source.read(end, 4) in _SEGMENT_CHILDREN or not size:
                patches[position + name_width] = (2 * unknown + 1).to_bytes(size_width)
            else:
                stop = source.find(_EBML, end)
                return part(start, stop), stop
        position = end
    return AudioPart(patched(start, source.size, patches)), source.size
