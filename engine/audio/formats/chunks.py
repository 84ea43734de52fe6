"""Where the sound lies in WAV, Wave64, AIFF and CAF files, whose headers may say too much or too little."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from engine.audio.formats.parts import AudioPart, ByteSource, lacking, part, patched

_METADATA = re.compile(
    rb"LIST|list|id3 |ID3[ \2\3\4]|cue |bext|iXML|_PMX|smpl|inst|fact|cart|DISP|JUNK|junk|PAD |FLLR|PEAK|levl"
    rb"|acid|afsp|CDif|NAME|AUTH|ANNO|\(c\) |COMT|COMM|MARK|INST|APPL|CHAN|info|pakt|free|mark|strg|uuid"
)
_MOST_METADATA = 4 << 20  # How far from the end it is looked for, where nothing says where it starts.
_SLACK = 64  # Bytes. Some writers count their header as sound, and some leave a few bytes after it.


@dataclass(frozen=True)
class ChunkLayout:
    """How a family of files lays out its chunks."""

    order: Literal["little", "big"]
    first: int  # The position of the first chunk.
    sound: bytes = b"data"
    name_width: int = 4
    size_width: int = 4
    alignment: int = 2
    counted: int = 0  # How much of a chunk's own header its size includes.
    sized: bool = True  # The file as a whole is a chunk.

    @property
    def header(self) -> int:
        return self.name_width + self.size_width

    def size(self, source: ByteSource, chunk: int) -> int:
        return max(0, source.number(chunk + self.name_width, self.size_width, self.order) - self.counted)

    def size_bytes(self, size: int) -> bytes:
        return min(size + self.counted, 256**self.size_width - 1).to_bytes(self.size_width, self.order)


LAYOUTS = {
    b"RIFF": ChunkLayout("little", 12),
    b"RF64": ChunkLayout("little", 12),
    b"BW64": ChunkLayout("little", 12),
    b"RIFX": ChunkLayout("big", 12),
    b"riff": ChunkLayout("little", 40, name_width=16, size_width=8, alignment=8, counted=24),
    b"FORM": ChunkLayout("big", 12, sound=b"SSND"),
    b"caff": ChunkLayout("big", 8, size_width=8, alignment=1, sized=False),
}


def is_placeholder(size: int) -> bool:
    """What writers that cannot seek back put for a size: about the most that its field can hold."""
    return size >= 1 << 62 or any(0 <= limit - size <= 1 << 25 for limit in (0x80001000, 0xFFFFFFFF))


def chunked(source: ByteSource, start: int) -> tuple[AudioPart, int]:
    """The file that starts here, with its true length in its header, and where it ends."""
    signature = source.read(start, 4)
    layout = LAYOUTS[signature]
    chunks = dict(_chunks_to_sound(source, layout, start))
    if layout.sound not in chunks:
        return part(start, source.size), source.size
    chunk = chunks[layout.sound]
    body, stated = chunk + layout.header, layout.size(source, chunk)
    if b"ds64" in chunks:
        stated = source.number(chunks[b"ds64"] + 16, 8, "little")
    if body + stated > source.size and is_placeholder(stated):
        stated = 0
    if body + stated > source.size:
        fault = lacking(source.size, body + stated) if body + stated > source.size + _SLACK else ""
        return part(start, source.size, fault), source.size

    end = body + stated
    resumed = _after_metadata(source, layout, end, -stated % layout.alignment)
    if _ends_file(source, resumed) or (stated and source.size - resumed < _SLACK):
        return part(start, max(end, source.before_tags(resumed))), resumed

    # A recorder that lost power, or added to a file, leaves sound beyond what its header says.
    stop = _next_file(source, start, body)
    if stop < resumed:
        return part(start, stop, lacking(stop, resumed)), stop
    more = range(resumed, _before_metadata(source, layout, resumed, stop))
    length = stated + len(more)
    patches = {chunk + layout.name_width: layout.size_bytes(length)}
    if layout.sized:
        patches[start + layout.name_width] = layout.size_bytes(stop - start - layout.header)
    if b"ds64" in chunks:
        patches = {chunks[b"ds64"] + 16: length.to_bytes(8, "little") + bytes(8)}
    # Its count of samples is as wrong. FFmpeg takes 0 for unknown.
    if b"fact" in chunks and layout.size(source, chunks[b"fact"]) >= 4:
        patches[chunks[b"fact"] + layout.header] = bytes(4)
    if b"COMM" in chunks:
        common = chunks[b"COMM"] + layout.header
        width = source.number(common, 2) * -(-source.number(common + 6, 2) // 8)
        count = (length - 8) // width if width and source.read(start + 8, 4) == b"AIFF" else 0
        patches[common + 2] = min(max(count, 0), 0xFFFFFFFF).to_bytes(4)
    return AudioPart((*patched(start, end, patches), more, range(end, resumed), range(more.stop, stop))), stop


def _chunks_to_sound(source: ByteSource, layout: ChunkLayout, start: int) -> Iterator[tuple[bytes, int]]:
    position = start + layout.first
    while position + layout.header <= source.size and _is_name(name := source.read(position, 4)):
        yield name, position
        if name == layout.sound:
            return
        size = layout.size(source, position)
        position += layout.header + size
        if layout.alignment > 2 or not _is_name(source.read(position, 4)):
            position += -size % layout.alignment


def _is_name(name: bytes) -> bool:
    return bool(re.fullmatch(rb"[\w(][ -~]{3}", name))


def _ends_file(source: ByteSource, position: int) -> bool:
    head = source.read(position, 12)
    joined = head[:4] in LAYOUTS and (head[8:] in (b"WAVE", b"AIFF", b"AIFC", b"desc") or head[:4] == b"riff")
    return joined or source.after_zeros(position) >= source.size


def _after_metadata(source: ByteSource, layout: ChunkLayout, position: int, padding: int) -> int:
    """Past the chunks and tags that start here. Sound can spell a name, so a strange one must lead on."""
    sure = position
    while not _ends_file(source, position):
        if padding and (source.read(position, 1) == b"\0" or _ends_file(source, position + padding)):
            position, padding = position + padding, 0
            continue
        name, size = source.read(position, 4), layout.size(source, position)
        known = _METADATA.fullmatch(name)
        if (after := source.after_tags(position)) > position:
            if name.startswith(b"TAG") and not _ends_file(source, source.after_tags(after)):
                return sure
            sure = position = after
            padding = 0
        elif (known and size < _MOST_METADATA) or (
            _is_name(name) and position + layout.header + size <= source.size
        ):
            position, padding = position + layout.header + size, -size % layout.alignment
            sure = min(position, source.size) if known else sure
        else:
            return sure
    return min(position, source.size)


def _next_file(source: ByteSource, start: int, position: int) -> int:
    signature = source.read(start, 4)
    while not _ends_file(source, position := source.find(signature, position)):
        position += 1
    return position


def _before_metadata(source: ByteSource, layout: ChunkLayout, start: int, stop: int) -> int:
    """Where the chunks and tags that run on to `stop` start."""
    start = max(start, stop - _MOST_METADATA)
    tail = source.read(start, stop - start)
    first = max(start, source.before_tags(stop))
    for found in _METADATA.finditer(tail):
        position = start + found.start()
        is_tag = source.after_tags(position) > position
        fits = position + layout.header + layout.size(source, position) <= stop
        if (is_tag or fits) and _ends_file(source, _after_metadata(source, layout, position, 0)):
            first = position
            break
    # A maker's own chunk is told from sound only by ending just where the next one starts.
    small = rb"...\0" if layout.order == "little" else rb"\0"
    for found in reversed(list(re.finditer(rb"(?s)(?=[A-Za-z][\w ]{3}%b)" % small, tail))):
        position = start + found.start()
        size = layout.size(source, position)
        if size and first - (position + layout.header + size) in (0, -size % layout.alignment):
            first = position
    return first
