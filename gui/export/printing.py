"""Printing reports."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QImage,
    QPageSize,
    QPainter,
    QPalette,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextImageFormat,
    QTextLength,
    QTextTableCellFormat,
    QTextTableFormat,
)
from PySide6.QtPrintSupport import QPrintDialog, QPrinter

from engine.access_lists import keep_to_owner
from engine.errors import EarmarkError
from engine.office.export.exporting import note_bulk
from engine.office.export.letter import MARGIN, RULE_COLOR, TEXT_SIZE, Letter, letter_for
from engine.text.layout import CELL_PADDING, Line, TabbedTable
from engine.workspace.log import Action
from gui.common.context import Context
from gui.common.typesetting import Typesetter, char_format
from gui.export.dialog import sendable

MAX_AT_ONCE = 200

# Font sizes are whole pixels, so the page is laid out in fractions of a point.
_UNITS = 4


def print_dictations(context: Context, ids: Sequence[int]) -> None:
    workspace = context.workspace

    def read() -> dict[int, Letter]:
        if len(ready := sendable(context, ids)[0]) > MAX_AT_ONCE:
            raise EarmarkError(f"Print at most {MAX_AT_ONCE} reports at a time.")
        return {each: letter_for(workspace, workspace.dictations.get(each)) for each in ready}

    def ask(by_job: dict[int, Letter]) -> None:
        letters = list(by_job.values())
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setPageSize(QPageSize(QPageSize.PageSizeId[letters[0].paper]))
        printer.setDocName("Earmark report")  # Others can see a print queue.
        dialog = QPrintDialog(printer, context.window)
        dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
        wanted = dialog.exec()
        dialog.deleteLater()
        if wanted:
            try:
                note_bulk(workspace, list(by_job))
                workspace.log.add(Action.PRINTED, *by_job)
            except EarmarkError as error:
                context.notices.error(error)
                return
            if print_letters(printer, letters):
                context.notices.status(f"Reports sent to the printer: {len(letters)}")
            else:
                context.notices.error("The printer did not take the report.")

    context.background.run(read, done=ask)


def print_letters(printer: QPrinter, letters: Sequence[Letter]) -> bool:
    printer.setFullPage(True)
    painter = QPainter()
    if not painter.begin(printer):
        return False
    if (file := Path(printer.outputFileName())).is_file():
        file.chmod(0o600)  # Printed to a file, it is as private as an export.
        keep_to_owner(file)
    paper = printer.pageLayout().fullRectPoints()
    room = QSizeF(paper.width() - 2 * MARGIN, paper.height() - 2 * MARGIN) * _UNITS
    scale = printer.resolution() / 72 / _UNITS
    painter.scale(scale, scale)
    painter.translate(MARGIN * _UNITS, MARGIN * _UNITS)
    copies = 1 if printer.supportsMultipleCopies() else printer.copyCount()
    for number, letter in enumerate([*letters] * copies):
        document = _document(letter, room.width())
        document.setPageSize(room)
        for page in range(document.pageCount()):
            if number or page:
                printer.newPage()
            _draw_page(painter, document, page, letter.footer)
    return painter.end()


def _draw_page(painter: QPainter, document: QTextDocument, page: int, footer: str) -> None:
    width, height = document.pageSize().width(), document.pageSize().height()
    drawing = QAbstractTextDocumentLayout.PaintContext()
    drawing.clip = QRectF(0, page * height, width, height)
    drawing.palette.setColor(QPalette.ColorRole.Text, Qt.GlobalColor.black)  # In a dark theme too.
    painter.save()
    painter.translate(0, -page * height)
    painter.setClipRect(drawing.clip)
    # Or the lines next to the page are drawn too.
    drawing.clip = drawing.clip.adjusted(0, 3 * _UNITS, 0, -_UNITS)
    document.documentLayout().draw(painter, drawing)
    painter.restore()
    painter.setFont(_font(8.5))
    below = QRectF(0, height + 20 * _UNITS, width, 30 * _UNITS)
    painter.drawText(below.adjusted(0, 0, -80 * _UNITS, 0), Qt.TextFlag.TextWordWrap, footer)
    painter.drawText(below, Qt.AlignmentFlag.AlignRight, f"Page {page + 1} of {document.pageCount()}")


def _document(letter: Letter, width: float) -> QTextDocument:
    document = QTextDocument()
    document.setDocumentMargin(0)
    document.setDefaultFont(_font(TEXT_SIZE))
    typesetter = Typesetter(document.defaultFont())
    typesetter.set_plain(document)
    cursor = QTextCursor(document)

    def line(bold: str = "", plain: str = "", size: float = TEXT_SIZE, centred: bool = False) -> None:
        block = QTextBlockFormat()
        block.setAlignment(Qt.AlignmentFlag.AlignHCenter if centred else Qt.AlignmentFlag.AlignLeft)
        block.setLineHeight(2 * _UNITS, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        cursor.setBlockFormat(block)
        for text, heavy in ((bold, True), (plain, False)):
            look = QTextCharFormat()
            look.setFont(_font(size, heavy))
            cursor.insertText(text, look)
        cursor.insertBlock(block, QTextCharFormat())

    if letter.logo:
        picture, place = QImage.fromData(letter.logo), QTextImageFormat()
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl("logo"), picture)
        place.setName("logo")
        place.setWidth(letter.logo_size(picture.width(), picture.height())[0] * _UNITS)
        cursor.insertImage(place)
        line(centred=True)
    for name in letter.letterhead[:1]:
        line(name, size=15, centred=True)
    for address in [*letter.letterhead[1:], ""]:
        line(plain=address, size=9, centred=True)
    if letter.title:
        line(letter.title, size=12)
    for name, value in letter.fields:
        line(f"{name}:", f" {value}")
    for notice in [*letter.notices, ""]:
        line(notice)
    for block in letter.layout():
        if isinstance(block, TabbedTable):
            _add_table(cursor, block, typesetter, width)
        else:
            cursor.setBlockFormat(typesetter.block_format(typesetter.shape(block)))
            _add_text(cursor, block, 0, len(block.text))
            if not block.text:
                cursor.insertText(" ")  # Qt leaves out an empty line beside a table.
            cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
    for text in ["", "", *letter.signature]:
        line(plain=text)
    cursor.deletePreviousChar()
    return document


def _add_table(cursor: QTextCursor, table: TabbedTable, typesetter: Typesetter, room: float) -> None:
    """With cells, unlike the screen's, since on paper a wide one must wrap."""
    scale, gap, widths = table.fitted(room, typesetter.measure, typesetter.em)
    frame, look = QTextTableFormat(), QTextTableCellFormat()
    frame.setBorder(0)
    frame.setBottomMargin(2 * CELL_PADDING * typesetter.em)
    frame.setBorderCollapse(True)
    frame.setCellPadding(0)
    frame.setColumnWidthConstraints([QTextLength(QTextLength.Type.FixedLength, each) for each in widths])
    look.setTopPadding(CELL_PADDING * typesetter.em)
    look.setBottomPadding(CELL_PADDING * typesetter.em)
    look.setRightPadding(gap / 2)
    look.setBottomBorder(_UNITS / 2)
    look.setBottomBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
    look.setBottomBorderBrush(QColor(RULE_COLOR))
    cursor.deletePreviousChar()  # A table brings its own line breaks.
    added = cursor.insertTable(len(table.rows), len(widths), frame)
    for number, row in enumerate(table.rows):
        for column in range(len(widths)):
            (cell := added.cellAt(number, column)).setFormat(look)
            if column < len(row.cells):
                _add_text(cell.firstCursorPosition(), row, *row.cells[column], scale)
    cursor.movePosition(QTextCursor.MoveOperation.End)


def _add_text(cursor: QTextCursor, line: Line, start: int, end: int, scale: float = 1.0) -> None:
    for text, flags in line.runs(start, end):
        look = QTextCharFormat(char_format(flags))
        look.setProperty(QTextFormat.Property.FontPixelSize, int(TEXT_SIZE * _UNITS * scale))
        cursor.insertText(text, look)


def _font(size: float, bold: bool = False) -> QFont:
    font = QFont("Arial")
    font.setPixelSize(round(size * _UNITS))
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font
