"""DOCX. python-docx opens the file; this decides which of its text Word shows."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.part import Part, XmlPart
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement as Element
from docx.package import Package
from docx.shared import Inches

from engine.text.formats.page import (
    EMBEDDED,
    EQUATION,
    WHITE_TEXT,
    DocumentText,
    GatheredLine,
    labelled,
    refusal,
    row_lines,
)
from engine.text.formats.symbols import drawn, field_text, form_text
from engine.text.formats.word_styles import VAL, Numbering, RunStyle, Styles, W, is_on, numeral, value

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = {"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr", "sdtEndPr", "sectPr", "tcPr", "trPr", "tblPr"}
_UNDERSTOOD = {"wps", "wpg", "wpc", "wp14", "w14", "a14"}
_MAX_COLUMNS = 63  # Word's own limit.


def docx_page(data: bytes) -> DocumentText:
    return _Document(Package.open(io.BytesIO(data)).main_document_part).read()


def _root(part: Part) -> Element:
    return part.element if isinstance(part, XmlPart) else parse_xml(part.blob)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _children(parent: Element) -> Iterator[Element]:
    """With changes accepted, and one form of whatever is stored twice for older programs."""
    for child in parent:
        if (name := _name(child)) == "AlternateContent":
            for form in child:
                if set(form.get("Requires", "").split()) <= _UNDERSTOOD:
                    yield from _children(form)
                    break
        elif name not in _NOT_SHOWN:
            yield child


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """Looks through content controls, insertions and other wrappers."""
    for child in _children(parent):
        if _name(child) in names:
            yield child
        else:
            yield from _within(child, *names)


class _Document:
    def __init__(self, part: Part) -> None:
        self._part, self._root = part, _root(part)
        self.page = DocumentText()
        self.styles = Styles(
            self._related(RELATIONSHIP_TYPE.STYLES), self._related(RELATIONSHIP_TYPE.FONT_TABLE)
        )
        self.numbering = Numbering(self._related(RELATIONSHIP_TYPE.NUMBERING), self.styles)
        self._cited: dict[str, list[tuple[str, str]]] = {"footnote": [], "endnote": []}

    def read(self) -> DocumentText:
        (body,) = self._root.findall(f"{W}body")
        self.page.body = _Story(self).read(body)
        for kind, cited in self._cited.items():
            if cited:
                stored = self._related(getattr(RELATIONSHIP_TYPE, f"{kind.upper()}S"))
                notes = {note.get(f"{W}id"): note for note in ([] if stored is None else stored)}
                for name, mark in tuple(cited):
                    self.page.notes.append(labelled(mark, "\n".join(_Story(self).read(notes[name])).strip()))
        sections = [each for each in body.iter(f"{W}sectPr") if _name(each.getparent()) != "sectPrChange"]
        shown = {
            "first": any(is_on(value(section, "titlePg")) for section in sections),
            "default": True,
            "even": is_on(value(self._related(RELATIONSHIP_TYPE.SETTINGS), "evenAndOddHeaders")),
        }
        for kind, lines in (("header", self.page.headers), ("footer", self.page.footers)):
            for pages in filter(shown.get, shown):
                for reference in (
                    each for section in sections for each in section.findall(f"{W}{kind}Reference")
                ):
                    if reference.get(f"{W}type", "default") == pages:
                        part = self._part.related_parts[reference.get(qn("r:id"))]
                        lines += _Story(self, in_margin=True).read(_root(part))
        return self.page

    def cite(self, kind: str, reference: Element) -> str:
        """A note's mark. In brackets, since a raised number after a dose reads as a power."""
        cited, mark = self._cited[kind], ""
        if not is_on(reference.get(f"{W}customMarkFollows")):
            number = 1 + sum(bool(mark) for _, mark in cited)
            mark = f"[{numeral(number, 'decimal' if kind == 'footnote' else 'lowerRoman')}]"
        cited.append((reference.get(f"{W}id"), mark))
        return mark

    def may_be_shaded(self, run: Element, style: str | None) -> bool:
        """Whether anything could lie behind white text."""
        if next(run.iterancestors(f"{W}tc", f"{W}txbxContent"), None) is not None:
            return True
        holders = [*run.iterancestors(f"{W}p"), *self.styles.chain(style)]
        return any(value(each, "pPr", "shd") for each in holders) or (
            next(self._root.iter(qn("wp:anchor"), f"{W}pict", f"{W}background"), None) is not None
        )

    def _related(self, kind: str) -> Element | None:
        try:
            return _root(self._part.part_related_by(kind))
        except KeyError:
            return None


@dataclass
class _Field:
    form: Element | None
    instruction: str = ""
    separated: bool = False
    shows_result: bool = False


@dataclass
class _Story:
    """One flow of text: the body, a header, a note or a text box."""

    document: _Document
    in_margin: bool = False
    _line: GatheredLine = field(default_factory=GatheredLine)
    _fields: list[_Field] = field(default_factory=list)
    _boxes: list[str] = field(default_factory=list)

    def read(self, root: Element) -> list[str]:
        lines = self._blocks(root)
        if any(not each.shows_result for each in self._fields):
            raise refusal("a field that never ends", "Open it in Word")
        return lines

    def _blocks(self, parent: Element) -> list[str]:
        lines: list[str] = []
        for block in _within(parent, "p", "tbl", "altChunk", "oMathPara", "oMath"):
            match _name(block):
                case "p":
                    lines += self._paragraph(block)
                case "tbl":
                    lines += self._unended() + self._table(block)
                case "altChunk":
                    raise refusal("another file embedded in it (altChunk)", "Open it in Word")
                case _:
                    raise refusal(*EQUATION)
        return lines + self._unended()

    def _unended(self) -> list[str]:
        boxes, self._boxes = self._boxes, []
        return [self._line.take(), *boxes] if self._line.runs else boxes

    def _table(self, table: Element) -> list[str]:
        for style in self.document.styles.chain(value(table, "tblPr", "tblStyle")):
            marks = style.iter(*(W + name for name in ("vanish", "strike", "dstrike")))
            if any(is_on(mark.get(VAL, "1")) for mark in marks):
                raise refusal("a table style that hides or strikes out text", "Choose another style")
        lines = []
        for row in _within(table, "tr"):
            if value(row, "trPr", "del"):
                continue
            cells: list[list[str]] = [[]] * min(int(value(row, "trPr", "gridBefore") or 0), _MAX_COLUMNS)
            for cell in _within(row, "tc"):
                if not value(cell, "tcPr", "cellDel"):
                    covered = value(cell, "tcPr", "vMerge") not in (None, "restart")
                    cells.append([] if covered else self._blocks(cell))
                    cells += [[]] * min(int(value(cell, "tcPr", "gridSpan") or 1) - 1, _MAX_COLUMNS)
            lines += row_lines(cells)
        return lines

    def _paragraph(self, paragraph: Element) -> list[str]:
        properties, styles = paragraph.find(f"{W}pPr"), self.document.styles
        style = value(properties, "pStyle") or styles.default
        self._inline(paragraph, style)
        mark = None if properties is None else properties.find(f"{W}rPr")
        # Without its mark, a paragraph runs on into the next.
        if value(mark, "del") or value(mark, "moveFrom") or not self._shown():
            return []
        if styles.look(style, mark).hidden and not self._line.runs:
            return []
        boxes, self._boxes = self._boxes, []
        indent, label = self.document.numbering.label(properties, style)
        return [indent + labelled(label, self._line.take()), *boxes]

    def _inline(self, parent: Element, style: str | None) -> None:
        for child in _within(parent, "r", "fldSimple", "oMath", "subDoc", "altChunk", "contentPart"):
            match _name(child):
                case "r":
                    self._run(child, style)
                case "fldSimple":
                    if (text := field_text(child.get(f"{W}instr", ""), self.in_margin)) is None:
                        self._inline(child, style)
                    else:
                        self._add(text, self.document.styles.look(style, child.find(f"{W}r/{W}rPr")))
                case "oMath":  # A lone ≥ or ± is often inserted as an equation.
                    if any(
                        _name(each) not in ("r", "bookmarkStart", "bookmarkEnd") for each in _children(child)
                    ):
                        raise refusal(*EQUATION)
                    self._inline(child, style)
                case _:
                    raise refusal(*EMBEDDED)

    def _run(self, run: Element, style: str | None) -> None:
        look = self.document.styles.look(style, run.find(f"{W}rPr"))
        for child in _children(run):
            name = _name(child)
            if name == "fldChar":
                self._field_mark(child, look)
            elif self._fields and not self._fields[-1].separated:
                self._fields[-1].instruction += child.text or ""
            elif look.hidden or look.struck or not self._shown():
                continue
            elif name == "t":
                text = (child.text or "").replace("\n", " ")
                if (
                    look.white
                    and text.strip()
                    and not (self.in_margin or self.document.may_be_shaded(run, style))
                ):
                    raise refusal(*WHITE_TEXT)
                if look.fonts == (None, None):
                    self._add(drawn(text, None), look)
                else:
                    for is_ascii, letters in groupby(text, str.isascii):
                        font = look.fonts[0] if is_ascii else look.fonts[1]
                        self._add(drawn("".join(letters), font), look)
            elif name in _CHARACTERS:
                self._line.add(_CHARACTERS[name])
            elif name == "sym":
                font = self.document.styles.symbol_font(child.get(f"{W}font"))
                self._line.add(drawn(chr(int(child.get(f"{W}char"), 16)), font), look.position)
            elif name in ("footnoteReference", "endnoteReference"):
                self._line.add(self.document.cite(name.removesuffix("Reference"), child))
            elif name in ("drawing", "pict", "object", "contentPart"):
                self._drawing(child)
            elif name == "ruby":
                self._inline(child, style)

    def _shown(self) -> bool:
        return all(each.shows_result for each in self._fields)

    def _add(self, text: str, look: RunStyle) -> None:
        if not (look.hidden or look.struck) and self._shown():
            self._line.add(text, look.position, look.capitals and look.fonts == (None, None))

    def _field_mark(self, mark: Element, look: RunStyle) -> None:
        kind = mark.get(f"{W}fldCharType")
        if kind == "begin":
            self._fields.append(_Field(mark.find(f"{W}ffData")))
        elif self._fields:
            current = self._fields.pop()
            if not current.separated:
                text = _form_text(current.form) or field_text(current.instruction, self.in_margin)
                current.separated, current.shows_result = True, text is None
                self._add(text or "", look)
            if kind == "separate":
                self._fields.append(current)

    def _drawing(self, drawing: Element) -> None:
        if any(is_on(each.get("hidden")) for each in drawing.iterfind(f"*/{qn('wp:docPr')}")):
            return
        kinds = ("txbxContent", "blip", "imagedata", "textpath", "OLEObject", "control", "chart", "relIds")
        for found in _within(drawing, *kinds, "contentPart"):
            if (name := _name(found)) == "txbxContent":
                self._boxes += _Story(self.document, self.in_margin).read(found)
            elif self.in_margin:  # Logos and watermarks.
                continue
            elif name == "textpath":
                self._boxes += filter(None, [found.get("string")])
            elif name not in ("blip", "imagedata"):
                raise refusal(*EMBEDDED)
            elif any(found.get(qn(link)) for link in ("r:embed", "r:link", "r:id")):
                layout = found.getparent().get("style", "")
                floats = drawing.find(qn("wp:anchor")) is not None or "absolute" in layout
                self.document.page.add_picture(_inches(drawing, layout), None if floats else self._line)


def _inches(drawing: Element, layout: str) -> float:
    """A picture's height. The older kind states it in `layout`, as CSS does."""
    if (size := drawing.find(f"*/{qn('wp:extent')}")) is not None:
        return int(size.get("cy")) / Inches(1)
    height = re.search(r"\bheight:([\d.]+)(pt|in)", layout)
    return float(height[1]) / (72 if height[2] == "pt" else 1) if height else 0


def _form_text(form: Element | None) -> str | None:
    if form is None:
        return None
    ticked = value(form, "checkBox", "checked") or value(form, "checkBox", "default")
    return form_text(
        is_on(ticked) if value(form, "checkBox") else None,
        [entry.get(VAL) for entry in form.iter(f"{W}listEntry")],
        int(value(form, "ddList", "result") or value(form, "ddList", "default") or 0),
    )
