"""RTF. striprtf decodes text but ignores formatting, so it is handed only the stretches that Word shows."""

import re
from collections import defaultdict
from copy import copy
from dataclasses import dataclass, field

from striprtf.striprtf import charset_map, destinations, rtf_to_text, specialchars

from engine.text.formats.page import (
    EMBEDDED,
    EQUATION,
    WHITE_TEXT,
    DocumentText,
    GatheredLine,
    ScriptPosition,
    UnreadableDocument,
    labelled,
    refusal,
    row_lines,
)
from engine.text.formats.symbols import bullet, drawn, field_text, form_text, is_symbol_font

_TOKEN = re.compile(r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'[\da-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_TWIPS_AN_INCH = 1440
_RAISED_HALF_POINTS = 4
_CODE_PAGES = {"ansi": "cp1252", "mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
_UNSEEN = frozenset({"v", "deleted", "mvf", "strike", "striked"})
_POSITIONS = {
    "super": ScriptPosition.SUPERSCRIPT,
    "sub": ScriptPosition.SUBSCRIPT,
    "nosupersub": ScriptPosition.BASELINE,
}
_SHADING = frozenset({"highlight", "chcbpat", "cb", "cbpat"})
_MARGINS = re.compile(r"(header|footer)[lrf]?")
_WRAPPERS = frozenset(
    "field fldrslt shp shpinst shpgrp shppict do ud nesttableprops formfield result".split()
)
_COLLECTED = frozenset("fonttbl colortbl stylesheet fldinst ffl listtext pntext".split())
_DOUBLES = frozenset({"nonshppict", "nonesttables", "shprslt"})  # Repeats, for older programs.
_SKIPPED = "skipped"


def rtf_page(data: bytes) -> DocumentText:
    return _Reader(data).read()


class _RtfStory:
    """One flow of text, with the tables that are open in it."""

    def __init__(self, lines: list[str], in_margin: bool = False) -> None:
        self.lines, self.in_margin = lines, in_margin
        self.line, self.label = GatheredLine(), ""
        self.boxes: list[str] = []
        self._cell: dict[int, list[str]] = defaultdict(list)  # By depth of nesting.
        self._row: dict[int, list[list[str]]] = defaultdict(list)
        self._rows: list[tuple[list[list[str]], list[int]]] = []

    def end_paragraph(self, depth: int) -> None:
        if not depth:
            self._end_table()
        (self._cell[depth] if depth else self.lines).extend(
            [labelled(self.label, self.line.take()), *self.boxes]
        )
        self.label, self.boxes = "", []

    def end_cell(self, depth: int) -> None:
        self.end_paragraph(depth)
        self._row[depth].append(self._cell.pop(depth))

    def end_row(self, depth: int, edges: list[int]) -> None:
        if depth > 1:
            self._cell[depth - 1] += row_lines(self._row.pop(depth, []))
        else:
            self._rows.append((self._row.pop(depth, []), edges))

    def end(self) -> None:
        for depth in sorted({*self._cell, *self._row}, reverse=True):
            self._row[depth].append(self._cell.pop(depth, []))
            self.end_row(depth, [])
        if self._cell:
            self.end()
        self._end_table()
        if self.line.runs or self.boxes:
            self.end_paragraph(0)

    def _end_table(self) -> None:
        """A merged cell is just a wide one, so the columns are found from all the rows' right edges."""
        columns = {
            edge: at for at, edge in enumerate(sorted({edge for _, row in self._rows for edge in row}))
        }
        regular = len(columns) <= max((len(edges) for _, edges in self._rows), default=0)
        for cells, edges in self._rows:
            placed: list[list[str]] = []
            for at, cell in enumerate(cells):
                placed.append(cell)
                if regular and at < len(edges):
                    placed += [[]] * (columns[edges[at]] + 1 - len(placed))
            self.lines += row_lines(placed)
        self._rows = []


@dataclass
class _RtfField:
    instruction: str = ""
    form: dict[str, int] = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)
    replaced: bool = False


@dataclass
class _Group:
    """What holds between two braces. `marks` are the character and paragraph settings that were stated."""

    story: _RtfStory
    destination: str = ""
    opened_by: str = ""
    marks: dict[str, int] = field(default_factory=dict)
    position: ScriptPosition = ScriptPosition.BASELINE
    skip: int = 1
    current: _RtfField = field(default_factory=_RtfField)

    def on(self, *names: str) -> bool:
        return any(self.marks.get(name) for name in names)

    @property
    def depth(self) -> int:
        return max(self.marks.get("itap", 0), self.marks.get("intbl", 0))


_PARAGRAPH_MARKS = frozenset({"intbl", "itap", "ls", "s", "cbpat", "pn"})
_MARKS = _UNSEEN | _SHADING | _PARAGRAPH_MARKS | {"f", "cs", "cf", "caps", "ul"}


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._source = data.decode("latin-1")
        self._page = DocumentText()
        self._group = _Group(_RtfStory(self._page.body))
        self._outer: list[_Group] = []
        self._stretch: list[str] = []
        self._code_page, self._default_font = "cp1252", 0
        self._fonts: dict[int, str] = defaultdict(str)
        self._charsets: dict[int, int] = {}
        self._font_code_pages: dict[int, str] = {}
        self._styles: dict[tuple[str, int], set[str]] = {}
        self._colours = [0]  # The sum of each one's red, green and blue.
        self._edges: list[int] = []
        self._notes = 0
        self._has_shapes = "\\shpinst" in self._source
        self._has_numbers = bool(re.search(r"\\levelnfc(?!23|255)\d", self._source))

    def read(self) -> DocumentText:
        at, optional = self._source.index("{"), False
        while token := _TOKEN.match(self._source, at):
            at, text, word = token.end(), token[0], token[1]
            if text == "{":
                self._flush()
                self._outer.append(self._group)
                self._group = copy(self._group)
                self._group.opened_by = ""
            elif text == "}":
                self._close()
                if not self._outer:
                    if re.search(r"\\(par|rtf)\d*\b", self._source[at:]):
                        raise refusal("more text after the end of the document", "Open it in Word")
                    self._group.story.end()
                    return self._page
            elif word == "bin":
                at += max(int(token[2] or 0), 0)
            elif self._group.destination == _SKIPPED or not text.strip("\r\n"):
                continue
            elif text in ("\\\n", "\\\r"):
                self._flush()
                self._control("par", 1)
            elif (
                word
                and word != "u"
                and (word in ("par", "cell", "nestcell", "row", "sect", "page") or word not in specialchars)
            ):
                self._flush()
                if not self._open(word, optional):
                    self._control(word, int(token[2] or 1))
            elif text != "\\*" and self._group.destination != "pict":
                self._stretch.append(text + " " if word and not text.endswith(" ") else text)
            optional = text == "\\*"
        raise UnreadableDocument("this RTF file is damaged or cut short")

    def _open(self, word: str, optional: bool) -> bool:
        """Whether `word` begins a part of the file that is not running text."""
        group = self._group
        if group.destination == "stylesheet":
            return False
        margin, seen = _MARGINS.fullmatch(word), not group.on(*_UNSEEN)
        if word in ("mmath", "object", "NeXTGraphic") and seen and not group.story.in_margin:
            raise refusal(*EQUATION if word == "mmath" else EMBEDDED)
        if word == "pn":  # An old kind of list, whose settings belong to the paragraph around.
            self._outer[-1].marks = self._outer[-1].marks | {"pn": 1}
            group.destination = word
        elif margin:
            group.story = _RtfStory(self._page.headers if margin[1] == "header" else self._page.footers, True)
            group.marks = {}
        elif word == "footnote" and seen:
            group.story, group.marks, group.position = (
                _RtfStory(self._page.notes),
                {},
                ScriptPosition.BASELINE,
            )
        elif word in ("shptxt", "dptxbxtext") and seen:
            group.story, group.marks = _RtfStory(group.story.boxes, group.story.in_margin), {}
        elif word == "field":
            group.current = _RtfField()
        elif word == "fldrslt" and group.current.replaced:
            group.destination = _SKIPPED
        elif word == "upr":  # The text twice: in the code page, then as Unicode in \ud.
            group.destination = word
        elif word == "ud":
            group.destination = self._outer[-2].destination
        elif word == "pict" and seen and not group.story.in_margin:
            group.destination = word
        elif word in _COLLECTED:
            group.destination = word
            if word == "ffl":
                group.current.choices.append("")
            elif word in ("listtext", "pntext"):
                group.story.label = " "
        elif word in _WRAPPERS or (word in ("sp", "sv") and group.destination != "pict"):
            group.destination = {"sp": "sp", "sv": "sp"}.get(word, group.destination)
        elif word in _DOUBLES or word in destinations or (optional and word not in _MARKS):
            group.destination = _SKIPPED
        else:
            return False
        group.opened_by = word
        return True

    def _close(self) -> None:
        self._flush()
        group, self._group = self._group, self._outer.pop()
        if group.story is not self._group.story:
            group.story.end()
        if group.destination == "stylesheet":
            for kind in group.marks.keys() & {"s", "cs"}:
                self._styles[kind, group.marks[kind]] = set(filter(group.on, {*_UNSEEN, "super"}))
        elif group.opened_by == group.destination == "pict":
            inches = group.marks.get("pichgoal", 0) / _TWIPS_AN_INCH * group.marks.get("picscaley", 100) / 100
            floats = any(outer.opened_by == "shp" for outer in self._outer)
            self._page.add_picture(inches, None if floats else group.story.line)
        elif group.opened_by == "fldinst" and not self._group.destination and not group.on(*_UNSEEN):
            form = group.current.form
            # 25 stands for "as it was at first".
            state = form.get("ffdefres", 0) if form.get("ffres", 25) == 25 else form["ffres"]
            text = form_text(bool(state) if form.get("fftype") == 1 else None, group.current.choices, state)
            text = text or field_text(group.current.instruction, group.story.in_margin)
            group.current.replaced = text is not None
            group.story.line.add(text or "", group.position)

    def _control(self, word: str, number: int) -> None:
        group = self._group
        match group.destination, word:
            case "fonttbl", "fcharset":
                self._charsets[group.marks.get("f", 0)] = number
            case "fonttbl", "cpg":
                self._font_code_pages[group.marks.get("f", 0)] = f"cp{number}"
            case "colortbl", "red" | "green" | "blue":
                self._colours[-1] += number
            case "pict", "pichgoal" | "picscaley":
                group.marks = group.marks | {word: number}
            case "pn", "pnlvlblt" | "pnlvlcont":
                self._outer[-1].marks = self._outer[-1].marks | {"pn": 0}
            case _, "fftype" | "ffres" | "ffdefres":
                group.current.form[word] = number
            case _, "ansicpg":
                self._code_page = {10000: "mac_roman", 0: "cp1252"}.get(number, f"cp{number}")
            case _, "ansi" | "mac" | "pc" | "pca":
                self._code_page = _CODE_PAGES[word]
            case _, "deff":
                self._default_font = number
            case _, "uc":
                group.skip = number
            case _, "plain":
                group.marks = {name: n for name, n in group.marks.items() if name in _PARAGRAPH_MARKS}
                group.position = ScriptPosition.BASELINE
            case _, "pard":
                group.marks = {name: n for name, n in group.marks.items() if name not in _PARAGRAPH_MARKS}
            case _, "ulnone":
                group.marks = group.marks | {"ul": 0}
            case _, "up" if group.position in (ScriptPosition.BASELINE, ScriptPosition.RAISED):
                raised = number >= _RAISED_HALF_POINTS or number == 1  # Alone, it means 6.
                group.position = ScriptPosition.RAISED if raised else ScriptPosition.BASELINE
            case "", _:
                self._structure(word, number)
        if word in _POSITIONS:
            group.position = _POSITIONS[word] if number else ScriptPosition.BASELINE
            group.marks = group.marks | {"super": int(group.position is ScriptPosition.SUPERSCRIPT)}
        if word in _MARKS:
            group.marks = group.marks | {word: number}

    def _structure(self, word: str, number: int) -> None:
        group, story = self._group, self._group.story
        match word:
            case "par" | "sect" | "page" | "column":
                if group.on("deleted", "mvf") or (group.on("v") and not story.line.runs):
                    story.label = story.label if story.line.runs else ""
                elif word == "par" or story.line.runs:
                    self._check_label()
                    story.end_paragraph(group.depth)
            case "cell" | "nestcell":
                self._check_label()
                story.end_cell(1 if word == "cell" else max(group.depth, 2))
            case "row" | "nestrow":
                story.end_row(1 if word == "row" else max(group.depth, 2), self._edges)
            case "trowd":
                self._edges = []
            case "cellx":
                self._edges.append(round(number / 100))
            case "chpgn":
                story.line.add(field_text("PAGE", story.in_margin) or "")
            case "chftn" if not group.on(*_UNSEEN):
                self._notes += story.lines is not self._page.notes
                story.line.add(f"[{self._notes}]")
            case "chdate" | "chtime" | "chdpl" | "chdpa":
                raise refusal("a date that changes each time it is opened", "Type the date")

    def _check_label(self) -> None:
        group = self._group
        numbered = group.on("pn") or (group.on("ls") and self._has_numbers)
        if numbered and group.story.line.runs and not group.story.label:
            raise refusal("a list whose automatic numbers are not stored", "Open it in Word")

    def _flush(self) -> None:
        if not self._stretch:
            return
        group, source, self._stretch = self._group, "".join(self._stretch), []
        number = group.marks.get("f", self._default_font)
        name = self._fonts[number].partition(";")[0].strip()
        font = name if is_symbol_font(name, self._charsets.get(number) == 2) else None
        match group.destination:
            case "fonttbl":
                self._fonts[number] += source.replace("\r", "").replace("\n", "")
            case "colortbl":
                self._colours += [0] * source.count(";")
            case "fldinst":
                group.current.instruction += self._decoded(source, self._code_page)
            case "ffl":
                group.current.choices[-1] += self._decoded(source, self._code_page)
            case "listtext" | "pntext":
                group.story.label += bullet(self._decoded(source, self._encoding(number, font)), font)
            case "":
                self._check_style()
                if not group.on(*_UNSEEN):
                    text = drawn(self._decoded(source, self._encoding(number, font)), font)
                    if text.strip() and self._is_white():
                        raise refusal(*WHITE_TEXT)
                    underlined = group.on("ul") and group.position is ScriptPosition.BASELINE
                    position = ScriptPosition.UNDERLINED if underlined else group.position
                    group.story.line.add(text, position, group.on("caps") and font is None)

    def _check_style(self) -> None:
        """RTF must repeat a style's formatting where it is used. If it does not, programs disagree."""
        marks = self._group.marks
        for kind in marks.keys() & {"s", "cs"}:
            if self._styles.get((kind, marks[kind]), set()) - marks.keys():
                raise refusal("text that only its style hides, strikes out or raises", "Open it in Word")

    def _is_white(self) -> bool:
        group = self._group
        if group.on(*_SHADING) or group.depth or group.story.lines is not self._page.body or self._has_shapes:
            return False
        return self._colours[group.marks.get("cf", 0) :][:1] == [3 * 255] and "cf" in group.marks

    def _encoding(self, font_number: int, symbol_font: str | None) -> str:
        if symbol_font is not None:
            return "latin-1"
        charset = self._charsets.get(font_number, 1)
        if charset in (1, 2) or self._code_page == "cp65001":
            return self._font_code_pages.get(font_number, self._code_page)
        return self._font_code_pages.get(font_number) or charset_map.get(charset, self._code_page)

    def _decoded(self, source: str, encoding: str) -> str:
        if not source.isascii():
            try:  # Against the standard, some programs write UTF-8.
                source = source.encode("latin-1").decode()
            except UnicodeDecodeError:
                source = re.sub("[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):x}", source)
        try:
            return str(rtf_to_text(f"{{\\uc{self._group.skip} {source}}}", encoding))
        except (UnicodeDecodeError, LookupError):
            raise refusal(
                f"characters that its code page ({encoding}) does not have", "Open it in Word"
            ) from None
