"""A workspace's pieces, as MessagePack under age encryption. Neither direction writes them in the clear.

pyrage streams only to a key, so each backup gets a new one, and the passphrase encrypts that.
"""

import hashlib
import io
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, Self

import msgpack
import pyrage

from engine.errors import EarmarkError
from engine.workspace.copying import Piece

MIN_PASSPHRASE_LENGTH = 12

_KEY_END, _MAX_KEY_BYTES = b"-----END AGE ENCRYPTED FILE-----\n", 4096
_MAX_PIECE_BYTES = 2**31 - 1
_TIMES: tuple[type[date], ...] = (date, datetime)  # By MessagePack's extension code.


class WrongPassphrase(EarmarkError):
    """A backup is encrypted, and its passphrase was not given."""


class Undecipherable(Exception):
    """The encrypted data is not what was written with its key."""


@dataclass(frozen=True)
class BackupKey:
    """An age identity, with what tells the workspace from others."""

    identity: Any
    origin: str

    @classmethod
    def new(cls, origin: str) -> Self:
        return cls(pyrage.x25519.Identity.generate(), origin)

    @classmethod
    def unlock(cls, file: BinaryIO, passphrase: str) -> Self | None:
        """None with a wrong passphrase. Leaves the file at the end of the key."""
        locked, end, _ = file.read(_MAX_KEY_BYTES).partition(_KEY_END)
        file.seek(len(locked + end))
        try:
            comment, secret = (
                pyrage.passphrase.decrypt(locked + end, _typed(passphrase)).decode().splitlines()
            )
        except pyrage.DecryptError as error:
            if "work" in str(error).lower():  # age sets scrypt's cost by the speed of the PC that encrypts.
                raise EarmarkError("This PC is too slow or too busy to unlock that backup.") from None
            return None
        return cls(pyrage.x25519.Identity.from_str(secret), comment.removeprefix("# "))

    def locked(self, passphrase: str) -> bytes:
        """An age identity file under the passphrase."""
        plain = f"# {self.origin}\n{self.identity}\n".encode()
        armored = pyrage.passphrase.encrypt(plain, _typed(passphrase), armored=True)
        return armored.replace(b"\r", b"")  # age ends its lines as the system does.


def check_passphrase(passphrase: str) -> None:
    if len(_typed(passphrase)) < MIN_PASSPHRASE_LENGTH:
        raise EarmarkError(f"A passphrase needs {MIN_PASSPHRASE_LENGTH} characters at least.")


def read_passphrase(file: Path) -> str:
    """No encoding is guessed, since a wrong guess would lock a backup with a phrase that nobody can type."""
    with file.open("rb") as stream:
        data = stream.read(_MAX_KEY_BYTES)
    with suppress(UnicodeError):
        text = data.decode("utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig").strip()
        if len(text.splitlines()) == 1 and _typed(text).isprintable() and len(data) < _MAX_KEY_BYTES:
            return text
    raise EarmarkError(f"{file} must hold the passphrase alone, on one line, saved as UTF-8.")


def encrypt(pieces: Iterator[Piece], file: BinaryIO, key: BackupKey) -> None:
    """Then reads it back, so `file` is open for both."""
    start, written, read, packed = file.tell(), hashlib.sha256(), hashlib.sha256(), io.BytesIO()

    def pull(size: int) -> bytes:
        nonlocal packed
        while not (data := packed.read(size)) and (piece := next(pieces, None)):
            packed = io.BytesIO(msgpack.packb(piece, default=_pack_time, unicode_errors="surrogatepass"))
        written.update(data)
        return data

    with _Callbacks() as callbacks:
        pyrage.encrypt_io(callbacks.stream(pull), callbacks.stream(file.write), [key.identity.to_public()])
    end = file.tell()
    file.flush()
    file.seek(start)
    _decrypt(file, end, key, read.update)
    if read.digest() != written.digest():
        raise Undecipherable


def decrypt(file: BinaryIO, end: int, key: BackupKey, take: Callable[[Piece], None]) -> None:
    """From the file's position up to `end`. Each piece is authenticated before `take` gets it."""
    unpacker = msgpack.Unpacker(
        ext_hook=lambda code, data: _TIMES[code].fromisoformat(data.decode()),
        unicode_errors="surrogatepass",
        max_buffer_size=_MAX_PIECE_BYTES,
    )

    def push(data: bytes) -> None:
        unpacker.feed(data)
        for piece in unpacker:
            take(piece)

    _decrypt(file, end, key, push)


def _decrypt(file: BinaryIO, end: int, key: BackupKey, push: Callable[[bytes], None]) -> None:
    with _Callbacks() as callbacks:
        source = callbacks.stream(lambda size: file.read(min(size, end - file.tell())))
        try:
            pyrage.decrypt_io(source, callbacks.stream(push), [key.identity])
        except (pyrage.DecryptError, OSError):
            raise Undecipherable from None


class _Callbacks:
    """Streams for pyrage, which rewraps or drops their errors. The first is raised at the end."""

    _failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._failure:
            raise self._failure from None

    def stream(self, function: Callable[[Any], Any]) -> SimpleNamespace:
        def call(argument: Any) -> Any:
            if not self._failure:
                try:
                    return function(argument)
                except BaseException as error:
                    self._failure = error
            raise OSError

        def write(data: bytes) -> int:
            call(data)
            return len(data)

        return SimpleNamespace(read=call, write=write, flush=lambda: None)


def _typed(passphrase: str) -> str:
    """The same whichever system composed its accents, and whatever spaces an editor or `echo` put in."""
    return unicodedata.normalize("NFC", " ".join(passphrase.split())).encode(errors="replace").decode()


def _pack_time(value: date) -> msgpack.ExtType:
    return msgpack.ExtType(_TIMES.index(type(value)), value.isoformat().encode())
