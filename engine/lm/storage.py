"""The model file: a preamble, the description as JSON, the words, and the table that is memory-mapped."""

import json
import mmap
import os
import struct
import sys
import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from engine.errors import EarmarkError
from engine.files import checksum, private_file
from engine.lm.layout import MAX_CELLS, MAX_ORDER
from engine.lm.recipe import ModelInfo

SUFFIX = ".elm"
VERSION = 1

_MAGIC = b"\x89EARMARK-LM\n"
_PREAMBLE = struct.Struct("<12sIQQQII")
_ALIGNMENT = 64


class ModelError(EarmarkError):
    """A model that cannot be read or made."""


class _Preamble(NamedTuple):
    magic: bytes
    version: int
    info_bytes: int
    word_bytes: int
    cells: int
    info_checksum: int
    body_checksum: int

    @property
    def table_start(self) -> int:
        return -(-(_PREAMBLE.size + self.info_bytes + self.word_bytes) // _ALIGNMENT) * _ALIGNMENT

    @property
    def file_size(self) -> int:
        return self.table_start + 4 * self.cells


def is_model_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_info(path: Path) -> ModelInfo:
    with path.open("rb") as file:
        return _read_head(file, path)[1]


def read_parts(path: Path) -> tuple[ModelInfo, list[str], np.ndarray]:
    with path.open("rb") as file:
        preamble, info = _read_head(file, path)
        words = file.read(preamble.word_bytes)
        file.seek(0)
        # Windows cannot delete or replace a mapped file, and a model holds patients' words.
        on_windows = sys.platform == "win32"
        mapped = file.read() if on_windows else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    table = np.frombuffer(mapped, "<u4", preamble.cells, preamble.table_start)
    if checksum(words, table) != preamble.body_checksum:
        raise damaged(path)
    return info, words.decode(errors="replace").split("\n"), table


def write_parts(path: Path, info: ModelInfo, words: list[str], table: np.ndarray) -> None:
    described, listed = _encoded(info, words)
    sizes = len(described), len(listed), len(table)
    preamble = _Preamble(_MAGIC, VERSION, *sizes, zlib.crc32(described), checksum(listed, table))
    with private_file(path) as file:
        file.write((_PREAMBLE.pack(*preamble) + described + listed).ljust(preamble.table_start, b"\0"))
        file.write(table.data)


def file_size(info: ModelInfo, words: list[str], cells: int) -> int:
    described, listed = _encoded(info, words)
    return _Preamble(_MAGIC, VERSION, len(described), len(listed), cells, 0, 0).file_size


def damaged(path: Path) -> ModelError:
    return ModelError(f"{path}: the model file is damaged. Copy it again, or train it again.")


def _encoded(info: ModelInfo, words: list[str]) -> tuple[bytes, bytes]:
    return json.dumps(info.to_dict(), separators=(",", ":")).encode(), "\n".join(words).encode()


def _read_head(file: BinaryIO, path: Path) -> tuple[_Preamble, ModelInfo]:
    head = file.read(_PREAMBLE.size)
    if not head.startswith(_MAGIC):
        raise ModelError(f"{path} is not an Earmark model file.")
    preamble = _Preamble(*_PREAMBLE.unpack(head.ljust(_PREAMBLE.size, b"\0")))
    if preamble.version > VERSION:
        raise ModelError(f"{path} was made by a newer Earmark. Update Earmark to use it.")
    if preamble.file_size != os.fstat(file.fileno()).st_size or preamble.cells > MAX_CELLS:
        raise damaged(path)
    described = file.read(preamble.info_bytes)
    try:
        info = ModelInfo.from_dict(json.loads(described))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(path) from None
    shaped = 1 <= info.order <= MAX_ORDER and len(info.first_states) == info.order + 1
    placed = all(0 <= place <= preamble.cells for place in info.first_states)
    if zlib.crc32(described) != preamble.info_checksum or not (shaped and placed):
        raise damaged(path)
    return preamble, info
