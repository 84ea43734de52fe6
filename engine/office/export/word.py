"""A letter as a Word document."""

import io
from datetime import UTC, datetime

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.image.image import Image
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt
from docx.text.paragraph import Paragraph
from reportlab.lib import pagesizes

from engine.office.export.letter import MARGIN, TEXT_SIZE, Letter, split_heading


def docx_bytes(letter: Letter) -> bytes:
    document = docx.Document()
    _set_up(document, letter)
    _letterhead(document, letter)
    if letter.title:
        _paragraph(document, letter.title).paragraph_format.space_after = Pt(6)
    for name, value in letter.fields:
        _paragraph(document, f"{name}:", f" {value}")
    for notice in letter.notices:
        _paragraph(document, notice).paragraph_format.space_before = Pt(6)
    _paragraph(document)
    for line in letter.body:
        heading, rest = split_heading(line)
        _paragraph(document, heading, rest).paragraph_format.keep_with_next = bool(heading and not rest)
    for line in ("", "", *letter.signature):
        _paragraph(document, "", line).paragraph_format.keep_with_next = True
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _set_up(document: Document, letter: Letter) -> None:
    properties = document.core_properties
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    normal = document.styles["Normal"]
    normal.font.name, normal.font.size, normal.paragraph_format.space_after = "Arial", Pt(TEXT_SIZE), Pt(0)
    section = document.sections[0]
    width, height = getattr(pagesizes, letter.paper.upper())
    section.page_width, section.page_height = Pt(width), Pt(height)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(MARGIN)
    footer = section.footer.paragraphs[0]
    footer.style = normal
    footer.paragraph_format.tab_stops.add_tab_stop(Pt(width - 2 * MARGIN), WD_TAB_ALIGNMENT.RIGHT)
    for words, field in ((f"{letter.footer}\tPage ", "PAGE"), (" of ", "NUMPAGES")):
        footer.add_run(words).element.addnext(OxmlElement("w:fldSimple", {qn("w:instr"): field}))


def _letterhead(document: Document, letter: Letter) -> None:
    paragraphs = []
    if letter.logo:
        picture = Image.from_blob(letter.logo)
        width, _ = letter.logo_size(picture.px_width, picture.px_height)
        paragraphs.append(_paragraph(document))
        paragraphs[0].add_run().add_picture(io.BytesIO(letter.logo), Pt(width))
    for name in letter.letterhead[:1]:
        paragraphs.append(_paragraph(document, name))
        paragraphs[-1].runs[0].font.size = Pt(15)
    paragraphs += [_paragraph(document, "", line) for line in letter.letterhead[1:]]
    for paragraph in paragraphs:
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    if paragraphs:
        paragraphs[-1].paragraph_format.space_after = Pt(18)


def _paragraph(document: Document, bold: str = "", plain: str = "") -> Paragraph:
    paragraph = document.add_paragraph()
    if bold:
        paragraph.add_run(bold).bold = True
    if plain:
        paragraph.add_run(plain)
    return paragraph
