"""Reading, writing and acknowledging HL7 v2 messages. Values go in and come out as plain text.

python-hl7 parses. Escapes are done here: its own write other scripts as code points that no receiver reads,
and log the field that they cannot decode.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Any

import hl7

from engine.errors import EarmarkError
from engine.hl7.ids import new_id
from engine.text.files import decode_text

MAX_MESSAGE_BYTES = 4 << 20
VERSION = "2.5.1"

# A tuple holds components, a tuple inside it subcomponents, and a list repetitions.
Value = str | int | date | None | tuple["Value", ...] | list["Value"]

_UTF_8 = "UNICODE UTF-8"
_CHARACTER_SETS = {  # HL7's table 0211, and the names that systems send in its place.
    **{f"8859/{part}": f"iso8859_{part}" for part in (*range(2, 10), 15)},
    **dict.fromkeys(("8859/1", "ISO-8859-1", "WINDOWS-1252"), "cp1252"),
    **dict.fromkeys((_UTF_8, "UNICODE", "UTF-8", "UTF8"), "utf-8"),
    "GB 18030-2000": "gb18030",
    "BIG-5": "big5",
    "KS X 1001": "cp949",
}
_UNNAMED = "", "ASCII", "ISO IR6"
_ESCAPES = {"|": "F", "^": "S", "~": "R", "\\": "E", "&": "T"}
_SPECIAL = re.compile(r'[|^~\\&\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]|^"(?="$)')
_HEADER = re.compile(r"MSH([^\w\s])(?:(?!\1)[^\w\s]){4,5}\1")
_BEFORE_HEADER = re.compile(rb"(?:^|[\r\n\x0b])(?:\xef\xbb\xbf)?(?=MSH[^\w\s]{5})")
_ENVELOPE = re.compile(rb"[\r\n](?:FHS|BHS|BTS|FTS)(?:[^\w\s][^\r\n]*)?(?=[\r\n]|$)")


class BadMessage(EarmarkError):
    """What was received is not a message that can be read. The reason never quotes it."""


class AckCode(StrEnum):
    """The answer to a message: taken, wrong in itself, or refused for another reason."""

    ACCEPT = "AA"
    ERROR = "AE"
    REJECT = "AR"


@dataclass(frozen=True)
class Acknowledgement:
    """A receiver's answer to the message `control_id`. `error_code` is from HL7's table 0357."""

    code: AckCode
    control_id: str
    text: str
    error_code: str


class Segment:
    """One line of a message. Places count from 1, as in the standard, and a missing one is empty."""

    def __init__(self, parsed: Any, encoding: str) -> None:
        self._parsed, self._encoding = parsed, encoding
        self.name = str(parsed[0])

    def get(self, field: int, component: int = 1, subcomponent: int = 1, *, repetition: int = 1) -> str:
        raw = self._raw(field, repetition, component, subcomponent)
        mark = re.escape(self._parsed.esc)
        return "" if raw == '""' else re.sub(f"{mark}([^{mark}]*){mark}", self._unescaped, raw)

    def is_null(self, field: int) -> bool:
        """Two quotation marks ask that a value be erased. An empty field only says nothing of it."""
        return self._raw(field, 1, 1, 1) == '""'

    def repetitions(self, field: int) -> range:
        present = field < len(self._parsed) and str(self._parsed[field])
        return range(1, len(self._parsed[field]) + 1 if present else 1)

    def _raw(self, field: int, *places: int) -> str:
        part = self._parsed
        for index in (field, *(place - 1 for place in places)):
            parts = [part] if isinstance(part, str) else list(part)
            part = parts[index] if index < len(parts) else ""
        return str(part)

    def _unescaped(self, found: re.Match[str]) -> str:
        known = dict(zip("FRST", self._parsed.separators[1:], strict=True))
        known |= {"E": self._parsed.esc, ".br": "\n", "H": "", "N": ""}
        if found[1].startswith("X"):
            with suppress(ValueError):
                return bytes.fromhex(found[1][1:]).decode(self._encoding)
        return known.get(found[1], found[0])


class Message:
    """A message as it was received, decoded as its MSH-18 says."""

    def __init__(self, data: bytes) -> None:
        check_size(len(data))
        text, encoding = _decoded(data.removeprefix(b"\xef\xbb\xbf").strip(b"\x0b\x1c\x1a\r\n\t "))
        lines = [line for line in re.split(r"[\r\n]", text) if line.strip()]
        if sum(line.startswith(text[:4]) for line in lines) > 1:
            raise BadMessage("This holds several HL7 messages where one is expected.")
        self.segments = [Segment(parsed, encoding) for parsed in hl7.parse("\r".join(lines))]
        header = self.segments[0]
        self.kind, self.event, self.control_id = header.get(9), header.get(9, 2), header.get(10)

    def all(self, name: str) -> list[Segment]:
        return [each for each in self.segments if each.name == name]

    def get(self, name: str, field: int, component: int = 1, subcomponent: int = 1) -> str:
        """From the first segment of this name."""
        return next((each.get(field, component, subcomponent) for each in self.all(name)), "")


def split_messages(data: bytes) -> list[bytes]:
    """The messages of a file: one, several or a batch, with any line ends. Empty if it is not HL7."""
    return [_ENVELOPE.sub(b"", each) for each in _BEFORE_HEADER.split(data)[1:]]


def check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise BadMessage(f"An HL7 message can have {MAX_MESSAGE_BYTES >> 20} MB at most.")


def segment(name: str, fields: Mapping[int, Value]) -> str:
    """A segment from its fields by number: `segment("PID", {3: "A17", 5: ("O'Neil", "Ann")})`."""
    first = 3 if name == "MSH" else 1
    written = [_written(fields.get(number), "^&") for number in range(first, max(fields) + 1)]
    return "|".join([name, *["^~\\&"] * (name == "MSH"), *written]).rstrip("|")


def write_message(header: Mapping[int, Value], segments: Iterable[str]) -> bytes:
    """In UTF-8. `header` has MSH's fields by number: the type (9), and any to replace the usual ones."""
    usual: dict[int, Value] = {3: "EARMARK", 7: datetime.now(), 10: new_id(), 11: "P", 12: VERSION}
    lines = [segment("MSH", {**usual, **header, 18: _UTF_8}), *segments]
    data = "".join(f"{line}\r" for line in lines).encode(errors="replace")
    check_size(len(data))
    return data


def acknowledge(message: Message | None, code: AckCode = AckCode.ACCEPT, text: str = "") -> bytes:
    """The answer to `message`, or to something that could not be read as one."""
    header: dict[int, Value] = {9: ("ACK", message.event if message else "", "ACK")}
    if message:
        for ours, theirs in {4: 6, 5: 3, 6: 4, 11: 11, 12: 12}.items():
            if value := message.get("MSH", theirs):
                header[ours] = value
    answered = message.control_id if message else ""
    return write_message(header, [segment("MSA", {1: code, 2: answered, 3: text})])


def read_acknowledgement(data: bytes) -> Acknowledgement:
    """A commit acknowledgement (CA, CE, CR) counts as the application's."""
    message = Message(data)
    if not (found := re.fullmatch("[AC]([AER])", message.get("MSA", 1))):
        raise BadMessage("The answer is not an acknowledgement.")
    texts = [message.get("MSA", 3)]
    for error in message.all("ERR"):  # Before version 2.5, its first field held everything.
        texts += [error.get(8), error.get(7), error.get(3, 2), error.get(1, 4, 2)]
    text = "; ".join(dict.fromkeys(filter(None, texts)))
    error_code = message.get("ERR", 3) or message.get("ERR", 1, 4) or message.get("MSA", 6)
    return Acknowledgement(AckCode(f"A{found[1]}"), message.get("MSA", 2), text, error_code)


def read_time(text: str) -> datetime | None:
    """By the sender's clock, which is the clinic's. None unless it names a real day."""
    with suppress(ValueError):
        if re.match(r"\d{8}", text):
            return hl7.parse_datetime(text).replace(tzinfo=None)
    return None


def _decoded(data: bytes) -> tuple[str, str]:
    header = re.split(rb"[\r\n]", data, maxsplit=1)[0].decode("latin-1")
    if not _HEADER.match(header) or len(set(header[3:8])) < 5:
        raise BadMessage("This is not an HL7 message: it does not begin with an MSH segment.")
    named = Segment(hl7.parse(header)[0], "ascii").get(18).strip().upper()
    try:
        if named in _UNNAMED:  # The standard says ASCII, but systems send what they have.
            return decode_text(data), "utf-8"
        return data.decode(_CHARACTER_SETS[named]), _CHARACTER_SETS[named]
    except KeyError:
        raise BadMessage(f"The message's character set (MSH-18) is not supported. Send {_UTF_8}.") from None
    except (UnicodeDecodeError, EarmarkError):
        raise BadMessage("The message is not in the character set that its MSH-18 names.") from None


def _written(value: Value, separators: str) -> str:
    if isinstance(value, list):
        return "~".join(_written(each, separators) for each in value)
    if isinstance(value, tuple):
        return separators[0].join(_written(each, separators[1:]) for each in value).rstrip(separators[0])
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y%m%d%H%M%S%z}"
    if isinstance(value, date):
        return value.isoformat().replace("-", "")
    return "" if value is None else _SPECIAL.sub(_escaped, str(value))


def _escaped(found: re.Match[str]) -> str:
    return f"\\{_ESCAPES.get(found[0]) or 'X' + found[0].encode(errors='replace').hex().upper()}\\"
