"""A part of a file that FFmpeg can read to its end, and the tags that lie between and after parts."""

import io
from dataclasses import dataclass
from typing import Any, BinaryIO

PART_FRAME = "it is cut short: it ends in the middle of a frame"

_TAG_MARKS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICSBEGIN")
_BYTES_AT_A_TIME = 1 << 20


@dataclass(frozen=True)
class AudioPart:
    """One of the recordings joined in a file: stretches of the file, and bytes that correct its header."""

    spans: tuple[range | bytes, ...]
    fault: str = ""  # How it shows that it is not whole.
    format: str | None = None  # FFmpeg's name, where the bytes have no signature.
    seconds: float | None = None  # Where its frames were counted.


def part(start: int, stop: int, fault: str = "") -> AudioPart:
    return AudioPart((range(start, stop),), fault)


def lacking(there: int, stated: int) -> str:
    return f"it is damaged or cut short: {there:,} of its {stated:,} bytes are there"


def patched(start: int, stop: int, patches: dict[int, bytes]) -> tuple[range | bytes, ...]:
    """The spans from `start` to `stop`, with each patch in place of the bytes at its position."""
    spans: list[range | bytes] = []
    for position, patch in sorted(patches.items()):
        spans += [range(start, position), patch]
        start = position + len(patch)
    return (*spans, range(start, stop))


class ByteSource:
    """A file's bytes by position. It is not mapped, since a mapped file that shrinks kills the process."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.size = file.seek(0, io.SEEK_END)

    def read(self, position: int, count: int) -> bytes:
        if not 0 <= position < self.size:
            return b""
        self.file.seek(position)
        return self.file.read(max(0, min(count, self.size - position)))

    def number(self, position: int, width: int, order: Any = "big") -> int:
        return int.from_bytes(self.read(position, width), order)

    def find(self, signature: bytes, start: int) -> int:
        """Its next position, or the file's size."""
        for position in range(start, self.size, _BYTES_AT_A_TIME):
            found = self.read(position, _BYTES_AT_A_TIME + len(signature)).find(signature)
            if found >= 0:
                return position + found
        return self.size

    def after_zeros(self, position: int) -> int:
        while (data := self.read(position, 4096)) and data[0] == 0:
            position += len(data) - len(data.lstrip(b"\0"))
        return position

    def after_tags(self, position: int) -> int:
        """Past any ID3, APE and Lyrics3 tags that start here."""
        while (head := self.read(position, 32)).startswith(_TAG_MARKS):
            if head.startswith(b"ID3"):
                if len(head) < 10 or head[3] not in (2, 3, 4) or head[4] or max(head[6:10]) > 127:
                    break
                length = sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))
                position += length + (20 if head[5] & 0x10 else 10)
            elif head.startswith(b"APETAGEX"):
                is_header = int.from_bytes(head[20:24], "little") & 1 << 29
                position += 32 + (int.from_bytes(head[12:16], "little") if is_header else 0)
            elif head.startswith(b"LYRICSBEGIN"):
                position = self.find(b"LYRICS200", position) + 9
            else:
                position += 227 if head[3:4] == b"+" and self.read(position + 227, 3) == b"TAG" else 128
        return min(position, self.size)

    def before_tags(self, stop: int) -> int:
        """Where the ID3v1 and APE tags that end at `stop` start."""
        if self.read(stop - 128, 3) == b"TAG":
            stop -= 128
        if self.read(stop - 32, 8) == b"APETAGEX":
            has_header = self.number(stop - 12, 4, "little") >> 31
            stop -= self.number(stop - 20, 4, "little") + 32 * has_header
        return max(stop, 0)


class PartFile(io.RawIOBase):
    """A part as a file of its own."""

    def __init__(self, source: ByteSource, part: AudioPart) -> None:
        self._source, self._spans = source, part.spans
        self._size = sum(map(len, part.spans))
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        data, skip = b"", self._position
        size = self._size if size < 0 else size
        for span in self._spans:
            wanted = span[skip : skip + size - len(data)]
            data += wanted if isinstance(wanted, bytes) else self._source.read(wanted.start, len(wanted))
            skip = max(0, skip - len(span))
        self._position += len(data)
        return data
