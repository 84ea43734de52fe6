"""The one place where users' text files are read."""

import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from engine.errors import EarmarkError
from engine.text.formats.page import DocumentText, UnreadableDocument

# Whatever is meant as a document. Content decides whether it is read: many a ".doc" is RTF.
TEXT_SUFFIXES = frozenset(".txt .text .docx .docm .rtf .doc .odt .pdf .wpd .wps .pages".split())

# For one file, unpacked. An office's whole archive is about a hundredth of this.
MAX_BYTES = 1 << 30

# Given the choice, a detector reads "37°C" in a short English text as Chinese.
_UNICODE = ["utf_16", "utf_32"]
_WESTERN = [*_UNICODE, "cp1252"]
_EASTERN = [*_UNICODE, "gb18030", "big5", "cp932", "cp949", "cp1251"]
_RTF = re.compile(rb"(\xef\xbb\xbf)?\s*\{\\rtf")
_OTHER_FORMATS = {
    re.compile(rb"\s*%PDF-"): "a PDF file",
    re.compile(rb"\xd0\xcf\x11\xe0|\xdb\xa5\x2d\x00|\x31\xbe\x00\x00"): "an old Word, Works or Excel file",
    re.compile(rb"\xffWPC"): "a WordPerfect file",
}
# Record systems name these ".doc", since Word opens them.
_MARKUP = re.compile(r"\s*(<\?xml\b|<!doctype html|<html\b|<body\b|MIME-Version:)", re.IGNORECASE)
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_OTHER_ARCHIVES = {
    "content.xml": "an OpenDocument file",
    "Index/Document.iwa": "a Pages or Numbers file",
    "Index.zip": "a Pages or Numbers file",
    "index.xml": "a Pages or Numbers file",
    "xl/workbook.xml": "an Excel workbook",
    "ppt/presentation.xml": "a PowerPoint file",
}
_MAX_MARKUP_BYTES = 1 << 27  # Parsed, XML takes ten times its size.
# No-break spaces and hyphen, soft hyphen, zero-width space, and the byte-order marks of joined files.
_INVISIBLE = {"\xa0": " ", "\u202f": " ", "\u2011": "-", "\xad": "", "\u200b": "", "\ufeff": ""}
_PLAIN_MARKS = {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-"}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def read_text(path: Path | str, exact: bool = False, *, margins: bool = True) -> str:
    """The text of a TXT, DOCX or RTF file, gzipped or not. Content decides, not the name.

    Unless `exact`, what looks the same is made the same: accents, spaces and the ends of lines.
    With `margins`, page headers come first and footers last, each once: they may name the patient.
    """
    try:
        _check_size(Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            return read_stream(file, exact, margins=margins)
    except OSError as error:
        raise EarmarkError(f"{path}: {error.strerror or error}") from error
    except EarmarkError as error:
        raise UnreadableDocument(f"{path}: {error}") from error


def read_stream(file: IO[bytes], exact: bool = False, *, margins: bool = True) -> str:
    """Like `read_text`, for an open file or standard input."""
    text = text_of(_read_limited(file), margins=margins)
    if exact:
        return text
    text = _replaced(unicodedata.normalize("NFC", text), _INVISIBLE)
    return "\n".join(line.rstrip(" ") for line in text.split("\n"))


def plain_marks(text: str) -> str:
    """Undoes a word processor's curly quotes and dashes, for comparing texts."""
    return _replaced(text, _PLAIN_MARKS)


def text_of(data: bytes, *, margins: bool = True) -> str:
    """Like `read_text`, for a file's content."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = _read_limited(gzip.GzipFile(fileobj=io.BytesIO(data)))
        except (OSError, EOFError, zlib.error) as error:
            raise EarmarkError("the gzip file is damaged") from error
    if data.startswith(b"\xd0\xcf\x11\xe0") and _ENCRYPTED in data:
        raise UnreadableDocument("this file is password-protected; save a copy without the password")
    for magic, kind in _OTHER_FORMATS.items():
        if magic.match(data):
            raise _other_format(kind)
    if data.startswith(b"PK\x03\x04"):
        return _page_text(_docx_page, data, "this is not a Word document, or it is damaged", margins)
    if not _RTF.match(data):
        text = decode_text(data)
        if _MARKUP.match(text):
            raise _other_format("a web page or an XML file")
        if not text.startswith("{\\rtf"):
            return text
        data = text.encode()
    return _page_text(_rtf_page, data, "this RTF file is damaged", margins)


def decode_text(data: bytes) -> str:
    """Plain text in any common encoding, with `\\n` for every kind of line end."""
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        sample = data[:65536]
        likely = _EASTERN if sum(byte > 127 for byte in sample) * 3 > len(sample) else _WESTERN
        text = str(from_bytes(data, cp_isolation=likely, threshold=1.0).best() or "\0")
    if _CONTROL.search(text, 0, 4096):
        raise EarmarkError("this is not a text file, or its encoding is unknown; save it as UTF-8")
    return _plain_lines(text)


def text_files(paths: Iterable[Path | str], suffixes: Container[str] = TEXT_SUFFIXES) -> list[Path]:
    """The files named, and the text files in the folders named, each once."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise EarmarkError(f"{path}: no such file or folder")
        for file in sorted(_walk(path, suffixes)) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _replaced(text: str, characters: dict[str, str]) -> str:
    """Many times quicker than `str.translate`."""
    for old, new in characters.items():
        text = text.replace(old, new)
    return text


def _walk(folder: Path, suffixes: Container[str]) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "~$")):  # Hidden files and Word's lock files.
            continue
        if path.is_dir():
            if not path.is_symlink():
                yield from _walk(path, suffixes)
        elif Path(path.name.lower().removesuffix(".gz")).suffix in suffixes:
            yield path


def _read_limited(file: IO[bytes] | gzip.GzipFile) -> bytes:
    blocks: list[bytes] = []
    size = 0
    while block := file.read(1 << 20):
        blocks.append(block)
        size += len(block)
        _check_size(size)
    return b"".join(blocks)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise EarmarkError(f"more than {MAX_BYTES >> 20} MB of text in one file; split it")


def _other_format(kind: str) -> UnreadableDocument:
    return UnreadableDocument(f"this is {kind}; save it as DOCX, RTF or plain text")


def _page_text(reader: Callable[[bytes], DocumentText], data: bytes, damaged: str, margins: bool) -> str:
    try:
        text = reader(data).text(margins)
    except (EarmarkError, MemoryError, ImportError):
        raise
    except Exception as error:  # A damaged file can raise nearly anything.
        raise UnreadableDocument(damaged) from error
    # RTF gives a character such as an emoji as two halves.
    return _plain_lines(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _docx_page(data: bytes) -> DocumentText:
    from engine.text.formats.word import docx_page

    archive = zipfile.ZipFile(io.BytesIO(data))
    members = {member.filename: member.file_size for member in archive.infolist()}
    _check_size(sum(members.values()))
    if sum(size for name, size in members.items() if name.endswith(".xml")) > _MAX_MARKUP_BYTES:
        raise UnreadableDocument(f"more than {_MAX_MARKUP_BYTES >> 20} MB in one document; split it")
    if other := members.keys() & _OTHER_ARCHIVES.keys():
        raise _other_format(_OTHER_ARCHIVES[min(other)])
    if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
        raise UnreadableDocument('this is a Strict Open XML file; save it as an ordinary "Word Document"')
    return docx_page(data)


def _rtf_page(data: bytes) -> DocumentText:
    from engine.text.formats.rtf import rtf_page

    return rtf_page(data)


def _plain_lines(text: str) -> str:
    text = text.removeprefix("\ufeff").rstrip("\x1a")
    for line_end in ("\r\n", "\r", "\f", "\v", "\u2028", "\u2029"):
        if line_end[0] in text:
            text = text.replace(line_end, "\n")
    return text
