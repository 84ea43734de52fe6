"""A letter as a Word document, with Word's own styles, numbering and tables."""

import io
from datetime import UTC, datetime

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.image.image import Image
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement as Element
from docx.shared import Pt, RGBColor
from docx.text.paragraph import Paragraph
from reportlab.lib import pagesizes
from reportlab.pdfbase.pdfmetrics import stringWidth

from engine.office.export.letter import MARGIN, RULE_COLOR, TEXT_SIZE, Letter
from engine.text.emphasis import Emphasis
from engine.text.formats.word_styles import list_name
from engine.text.layout import (
    ABOVE_HEADING,
    CELL_PADDING,
    DEEPEST_LEVEL,
    LIST_INDENT,
    Counting,
    Line,
    Marker,
    TabbedTable,
)

_OFFICE, _ADDRESS, _TITLE = "Office Name", "Office Address", "Report Title"
_DETAILS, _SIGNATURE = "Job Details", "Signature"
_HEADING, _SECTION, _RUN_IN, _TABLE = "Heading 1", "Section", "Run-in Heading", "Report Table"
_LIST_STYLES = 3  # Of each kind, in python-docx's template.
_MOST_LISTS = 1500  # Word cannot open a document with about 2,000. Later items keep their numbers as text.


def docx_bytes(letter: Letter) -> bytes:
    document = docx.Document()
    _define_styles(document)
    _set_up(document, letter)
    _head(document, letter)
    body = _Body(document)
    for block in letter.layout():
        if isinstance(block, TabbedTable):
            body.add_table(block)
        else:
            body.add_line(block)
    signature = [document.add_paragraph(line, _SIGNATURE) for line in letter.signature or [""]]
    signature[0].paragraph_format.space_before = Pt(2.5 * TEXT_SIZE)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _define_styles(document: Document) -> None:
    styles = document.styles
    normal = styles["Normal"]
    normal.font.name, normal.font.size, normal.paragraph_format.space_after = "Arial", Pt(TEXT_SIZE), Pt(0)
    for name in (_OFFICE, _ADDRESS, _TITLE, _DETAILS, _SIGNATURE, _SECTION):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = normal
    for name, size in ((_OFFICE, 15), (_ADDRESS, 9)):
        styles[name].font.size, styles[name].paragraph_format.alignment = Pt(size), WD_ALIGN_PARAGRAPH.CENTER
    for name in (_OFFICE, _TITLE):
        styles[name].font.bold = True
    styles[_TITLE].font.size, styles[_TITLE].paragraph_format.space_after = Pt(12), Pt(6)
    styles[_SIGNATURE].paragraph_format.keep_with_next = True
    styles.add_style(_RUN_IN, WD_STYLE_TYPE.CHARACTER).font.bold = True
    for name in (_HEADING, f"{_HEADING} Char"):
        styles[name].element.rPr.rFonts.attrib.clear()  # The theme's font would win.
        font = styles[name].font
        font.name, font.size, font.color.rgb = "Arial", Pt(TEXT_SIZE), RGBColor(0, 0, 0)
    for name in (_HEADING, _SECTION):
        styles[name].paragraph_format.space_before = Pt(ABOVE_HEADING * TEXT_SIZE)
    table = _add(styles.add_style(_TABLE, WD_STYLE_TYPE.TABLE).element, "tblPr")
    borders, margins = _add(table, "tblBorders"), _add(table, "tblCellMar")
    for side in ("bottom", "insideH"):
        _add(borders, side, val="single", sz=4, space=0, color=RULE_COLOR[1:])
    for side, ems in (("top", CELL_PADDING), ("left", 0), ("bottom", CELL_PADDING), ("right", 0.2)):
        _add(margins, side, w=_twips(ems), type="dxa")


def _set_up(document: Document, letter: Letter) -> None:
    properties = document.core_properties
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    section = document.sections[0]
    width, height = getattr(pagesizes, letter.paper.upper())
    section.page_width, section.page_height = Pt(width), Pt(height)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(MARGIN)
    footer = section.footer.paragraphs[0]
    footer.style = document.styles["Normal"]
    footer.paragraph_format.tab_stops.add_tab_stop(Pt(width - 2 * MARGIN), WD_TAB_ALIGNMENT.RIGHT)
    for words, field in ((f"{letter.footer}\tPage ", "PAGE"), (" of ", "NUMPAGES")):
        footer.add_run(words).element.addnext(OxmlElement("w:fldSimple", {qn("w:instr"): field}))


def _head(document: Document, letter: Letter) -> None:
    if letter.logo:
        picture = Image.from_blob(letter.logo)
        width, _ = letter.logo_size(picture.px_width, picture.px_height)
        document.add_paragraph("", _ADDRESS).add_run().add_picture(io.BytesIO(letter.logo), Pt(width))
    for at, line in enumerate(letter.letterhead):
        document.add_paragraph(line, _ADDRESS if at else _OFFICE)
    _rule(document)
    if letter.title:
        document.add_paragraph(letter.title, _TITLE)
    for name, value in letter.fields:
        paragraph = document.add_paragraph("", _DETAILS)
        paragraph.add_run(f"{name}:", _RUN_IN)
        paragraph.add_run(f" {value}")
    for notice in letter.notices:
        document.add_paragraph("", _DETAILS).add_run(notice, _RUN_IN)
    _rule(document)


def _rule(document: Document) -> None:
    """Under what the page holds so far."""
    for last in document.paragraphs[-1:]:
        if last.paragraph_format.space_after:  # It has one already.
            return
        last.paragraph_format.space_after = Pt(12)
        properties = last.paragraph_format.element.pPr
        borders = _add(properties, "pBdr")
        _add(borders, "bottom", val="single", sz=4, space=6, color="808080")
        properties.spacing.addprevious(borders)  # Word insists on the schema's order.


class _Body:
    """Adds the report's lines and tables to a document."""

    def __init__(self, document: Document) -> None:
        self._document, self._numbering = document, document.part.numbering_part.element
        self._ids = {style.name: style.style_id for style in document.styles}  # Found by name, each is slow.
        self._open: dict[int, tuple[Marker, int]] = {}  # By level: the latest item, and its list.
        self._lists = 0

    def add_line(self, line: Line) -> None:
        paragraph, marker = self._document.add_paragraph(), line.marker
        properties = paragraph.paragraph_format.element.get_or_add_pPr()
        if marker and (number := self._list_of(marker)):
            kind = "List Bullet" if marker.counting is Counting.BULLET else "List Number"
            properties.style = self._ids[f"{kind} {min(marker.level + 1, _LIST_STYLES)}".removesuffix(" 1")]
            numbering = properties.get_or_add_numPr()
            numbering.get_or_add_ilvl().val, numbering.get_or_add_numId().val = marker.level, number
            # A number takes its look from the paragraph's mark.
            _emphasize(look := OxmlElement("w:rPr"), Emphasis(int(line.emphasis[len(marker.indent)])), False)
            properties.append(look)
            self._write(paragraph, line, marker.end, len(line.text))
            return
        if line.heading:
            properties.style = self._ids[_HEADING if line.only_heading else _SECTION]
        self._write(paragraph, line, 0, len(line.text))

    def add_table(self, table: TabbedTable) -> None:
        section = self._document.sections[0]
        room = (section.page_width or Pt(0)).pt - 2 * MARGIN
        scale, _, widths = table.fitted(room, _width, TEXT_SIZE)
        added = self._document.add_table(len(table.rows), len(widths), _TABLE)
        added.autofit = False
        for column, width in zip(added.columns, widths, strict=True):
            column.width = Pt(width)
        for line, row in zip(table.rows, added.rows, strict=True):
            for at, cell in enumerate(row.cells):
                cell.width = Pt(widths[at])
                if at < len(line.cells):
                    self._write(cell.paragraphs[0], line, *line.cells[at])
                for run in cell.paragraphs[0].runs if scale < 1 else ():
                    run.font.size = Pt(int(2 * TEXT_SIZE * scale) / 2)

    def _write(self, paragraph: Paragraph, line: Line, start: int, end: int) -> None:
        divide = min(max(start, line.heading), end)
        for heading, runs in ((True, line.runs(start, divide)), (False, line.runs(divide, end))):
            for text, flags in runs:
                run = paragraph.add_run(text).element
                if heading and (line.cells or not line.only_heading):
                    run.style = self._ids[_RUN_IN]
                if heading or flags:
                    _emphasize(run.get_or_add_rPr(), flags, heading)

    def _list_of(self, marker: Marker) -> int | None:
        """Word counts for itself, so an item out of sequence starts a new list at its number."""
        earlier, number = self._open.get(marker.level, (None, 0))
        if not (earlier and marker.follows(earlier)):
            if self._lists == _MOST_LISTS:
                return None
            number = self._new_list(marker)
        self._open = {level: item for level, item in self._open.items() if level < marker.level}
        self._open[marker.level] = marker, number
        return number

    def _new_list(self, marker: Marker) -> int:
        self._lists += 1
        name = 100 + self._lists  # Past the template's own.
        definition = _add(self._numbering, "abstractNum", abstractNumId=name)
        self._numbering.find(qn("w:num")).addprevious(definition)
        _add(definition, "nsid", val=f"{name:08X}")
        _add(definition, "multiLevelType", val="multilevel")
        _add(definition, "name", val=list_name(name, marker.level, marker.indent))
        for depth in range(DEEPEST_LEVEL + 1):
            own, level = depth == marker.level, _add(definition, "lvl", ilvl=depth)
            _add(level, "start", val=max(1, marker.number) if own else 1)
            _add(level, "numFmt", val=marker.counting if own else Counting.DECIMAL)
            _add(level, "lvlText", val=(marker.pattern if own else "{}.").format(f"%{depth + 1}"))
            _add(level, "lvlJc", val="right")
            _add(_add(level, "pPr"), "ind", left=_twips(LIST_INDENT * (depth + 1)), hanging=_twips(0.35))
        _add(_add(self._numbering, "num", numId=name), "abstractNumId", val=name)
        return name


def _emphasize(properties: Element, flags: Emphasis, bold_already: bool) -> None:
    if bool(flags & Emphasis.BOLD) != bold_already:
        _add(properties, "b", val=int(not bold_already))
    if flags & Emphasis.ITALIC:
        _add(properties, "i")
    if flags & Emphasis.UNDERLINE:
        _add(properties, "u", val="single")


def _width(text: str, flags: Emphasis) -> float:
    """Helvetica is as wide as Arial."""
    return float(stringWidth(text, "Helvetica-Bold" if flags & Emphasis.BOLD else "Helvetica", TEXT_SIZE))


def _twips(ems: float) -> int:
    return Pt(ems * TEXT_SIZE).twips


def _add(parent: Element, name: str, **attributes: object) -> Element:
    """For what python-docx has no call for."""
    child = OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})
    parent.append(child)
    return child
