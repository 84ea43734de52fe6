"""The hotstrings of an AutoHotkey script, version 1 or 2. The script is only read, never run."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from engine.office.word_lists import ListError

HOTSTRING = re.compile(r"^[ \t]*:([\w*? -]{0,30}):((?:`.|[^`\n]){1,200}?)::(.*)", re.MULTILINE)

_CODE = "it runs code"
_OTHER_CODE = re.compile(r"([^\s:\"']+(?: & \S+)?)::|Hotstring\(\s*[\"']:[^:]*:([^\"']+)", re.IGNORECASE)
_COMMENT = re.compile(r"(^|[ \t]);.*")
_OPTION = re.compile(r"S[IPE]|[KP]-?\d+|[A-Z*?][01]?")
_ESCAPES = {"n": "\n", "r": "\n", "t": "\t", "s": " ", "b": "\b"}
_KEYS = {"enter": "\n", "return": "\n", "tab": "\t", "space": " "}
_BRACED = re.compile(r"\{(\}|[^}\s]+)(?: (\d{1,2}))?\}")
_SHORTCUT = re.compile(r"[\^!][A-Za-z]|(?<!\{)[\^!+#]\{[A-Za-z]")


class ListEntry(NamedTuple):
    """An entry as a file has it. With a `problem`, it cannot be imported."""

    line: int
    name: str
    text: str = ""
    problem: str = ""
    doctor: str = ""
    work_type: str = ""


def hotstrings(script: str) -> Iterator[ListEntry]:
    lines, defaults = _statements(script), dict[str, bool]()
    for number, line, section in lines:
        if directive := re.match(r"#Hotstring\s+(?!EndChars|NoMouse)(.*)", line, re.IGNORECASE):
            defaults |= _options(directive[1])
        elif found := HOTSTRING.match(line):
            options = defaults | _options(found[1])
            name, text = _unescaped(found[2]), found[3].strip()
            if options.get("X") or (section is None and text in ("", "{")):
                yield ListEntry(number, name, problem=_CODE)
                continue
            text = _unescaped(text) + (section or "")
            literal = options.get("R", options.get("T", section is not None))
            if mode := re.match(r"\{(raw|text)\}", text, re.IGNORECASE):
                text, literal = text[mode.end() :], True
            kept = "" if options.get("B", True) else name  # With B0, the abbreviation is not erased.
            yield _sent(number, name, kept + text, literal)
        elif found := _OTHER_CODE.match(line):
            yield ListEntry(number, found[1] or found[2], problem=_CODE)


def _statements(script: str) -> list[tuple[int, str, str | None]]:
    """Each line without its comment, with the text of the continuation section that follows it."""
    statements: list[tuple[int, str, str | None]] = []
    lines = enumerate(script.split("\n"), 1)
    for number, line in lines:
        line = line.strip()
        if line.startswith("/*"):
            if not line.endswith("*/"):
                next((rest for _, rest in lines if "*/" in (rest.strip()[:2], rest.strip()[-2:])), None)
        elif line.startswith("(") and ")" not in line and statements:
            body = []
            for _, inner in lines:
                if inner.lstrip().startswith(")"):
                    break
                body.append(inner)
            else:
                raise ListError(f'line {number}: this "(" has no line with ")" to end it.')
            statements[-1] = *statements[-1][:2], _section(body, _COMMENT.sub("", line[1:]).split())
        elif line := _COMMENT.sub("", line).rstrip():
            statements.append((number, line, None))
    return statements


def _section(lines: list[str], options: list[str]) -> str:
    given = {option.lower() for option in options}
    joint = next((_unescaped(option[4:]) for option in options if option.lower().startswith("join")), "\n")
    if given & {"comments", "comment", "com", "c"}:
        lines = [_COMMENT.sub("", line) for line in lines if not line.lstrip().startswith(";")]
    if "ltrim0" not in given:
        lines = textwrap.dedent("\n".join(lines)).split("\n")
    lines = [line.lstrip() if "ltrim" in given else line for line in lines]
    lines = [line if "rtrim0" in given else line.rstrip() for line in lines]
    return joint.join(lines if "`" in given else map(_unescaped, lines))


def _options(text: str) -> dict[str, bool]:
    return {option[0]: not option.endswith("0") for option in _OPTION.findall(text.upper())}


def _unescaped(text: str) -> str:
    return re.sub(r"`(.?)", lambda found: _ESCAPES.get(found[1], found[1]), text.replace("`r`n", "`n"))


def _sent(line: int, name: str, text: str, literal: bool) -> ListEntry:
    """Unless it is `literal`, braces name keys."""
    if literal:
        return ListEntry(line, name, text)
    others = [found[0] for found in _BRACED.finditer(text) if not _character(found[1])]
    if keys := others or _SHORTCUT.findall(text):
        return ListEntry(line, name, problem=f"it presses keys ({keys[0]})")
    return ListEntry(line, name, _BRACED.sub(lambda key: _character(key[1]) * int(key[2] or 1), text))


def _character(key: str) -> str:
    if re.fullmatch(r"U\+[0-9A-C][0-9A-F]{1,3}", key, re.IGNORECASE):
        return chr(int(key[2:], 16))
    return key if len(key) == 1 else _KEYS.get(key.lower(), "")
