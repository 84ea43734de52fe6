"""Sets a report's layout in a Qt document that holds its text, character for character."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtGui import (
    QFont,
    QFontInfo,
    QFontMetricsF,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextOption,
)

from engine.text.emphasis import Emphases, Emphasis
from engine.text.layout import (
    ABOVE_HEADING,
    CELL_PADDING,
    COLUMN_GAP,
    LINE_WIDTH,
    LIST_INDENT,
    TAB_WIDTH,
    Line,
    TabbedTable,
    layout,
)

# A row's format holds the width of its table, for whoever draws the line under it.
RULE_WIDTH = QTextFormat.Property.UserProperty.value

_LINE_GAP = 0.2  # Ems.
_KEPT_MEASURES = 4096


class ParagraphShape(NamedTuple):
    """A paragraph's geometry, in pixels. Its first line begins at `first`, and the others at `left`.

    Qt measures tab stops from where a line begins.
    """

    left: float = 0.0
    first: float = 0.0
    above: float = 0.0
    below: float = 0.0
    stops: tuple[float, ...] = ()
    rule: float = 0.0
    wraps: bool = True


class Typesetter:
    """Turns the layout's lines into Qt's formats, for one font."""

    def __init__(self, font: QFont) -> None:
        self.em = float(QFontInfo(font).pixelSize())
        metrics = cache(lambda flags: QFontMetricsF(char_format(flags).font().resolve(font)))
        self.measure: Callable[[str, Emphasis], float] = lru_cache(_KEPT_MEASURES)(
            lambda text, flags: metrics(flags).horizontalAdvance(text)
        )

    def set(
        self,
        document: QTextDocument,
        text: str,
        emphasis: Emphases | None = None,
        start: int = 0,
        end: int | None = None,
    ) -> None:
        """The lines from `start` to `end` have changed. Only what differs is set, as Qt lays it out anew."""
        end = len(text) if end is None else end
        parts = layout(text, emphasis, start, end)
        shaped = [each for part in parts for each in self._shaped(part)]
        block = document.findBlockByNumber(text.count("\n", 0, shaped[0][0].start))
        cursor = QTextCursor(document)
        cursor.beginEditBlock()
        for line, shape in shaped:
            state = hash((shape, line.heading)) & 0x7FFFFFFF
            if block.userState() != state or (line.start <= end and start <= line.end):
                block.setUserState(state)
                if block.blockFormat() != (wanted := self.block_format(shape)):
                    cursor.setPosition(block.position())
                    cursor.setBlockFormat(wanted)
                _emphasize(cursor, block, line.runs())
            block = block.next()
        cursor.endEditBlock()

    def set_plain(self, document: QTextDocument) -> None:
        """Gives every paragraph the shape of ordinary text."""
        option = document.defaultTextOption()
        option.setTabStopDistance(TAB_WIDTH * self.em)
        document.setDefaultTextOption(option)
        cursor = QTextCursor(document)
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.setBlockFormat(self.block_format(ParagraphShape()))

    def shape(self, line: Line) -> ParagraphShape:
        """Of a line outside a table. An item's marker ends where its text begins, whatever its width."""
        if not line.marker:
            return ParagraphShape(above=ABOVE_HEADING * self.em if line.heading else 0.0)
        edges, width = [], 0.0
        for text, flags in line.runs(0, line.marker.end):
            for at, part in enumerate(text.split("\t")):
                if at:
                    width += self.measure(" ", flags)
                    edges.append(width)
                width += self.measure(part, flags)
        left = max(width, LIST_INDENT * (line.marker.level + 1) * self.em)
        return ParagraphShape(left, left - width, stops=tuple(edges))

    def block_format(self, shape: ParagraphShape) -> QTextBlockFormat:
        block = QTextBlockFormat()
        block.setLineHeight(_LINE_GAP * self.em, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        if shape != ParagraphShape():
            block.setLeftMargin(shape.left)
            block.setTextIndent(shape.first - shape.left)
            block.setTopMargin(shape.above)
            block.setBottomMargin(shape.below)
            block.setNonBreakableLines(not shape.wraps)
        if shape.stops:
            block.setTabPositions([QTextOption.Tab(at, QTextOption.TabType.LeftTab) for at in shape.stops])
        if shape.rule:
            block.setProperty(RULE_WIDTH, shape.rule)
        return block

    def _shaped(self, part: Line | TabbedTable) -> list[tuple[Line, ParagraphShape]]:
        if isinstance(part, Line):
            return [(part, self.shape(part))]
        *edges, width = accumulate(part.widths(self.measure, COLUMN_GAP * self.em), initial=0.0)
        # Only the last column can wrap. Without room for it, the row runs on and the page scrolls.
        wraps = width <= LINE_WIDTH * self.em or edges[-1] < 0.75 * LINE_WIDTH * self.em
        width = min(width, LINE_WIDTH * self.em) if wraps else width
        space = 2 * CELL_PADDING * self.em
        shaped = []
        for row in part.rows:
            # Each tab of a run that only pads needs a stop of its own, just short of the column.
            tabs = [later[0] - earlier[1] for earlier, later in zip(row.cells, row.cells[1:], strict=False)]
            stops = tuple(
                edge - spare * self.em / 32
                for edge, count in zip(edges[1:], tabs, strict=False)
                for spare in reversed(range(count))
            )
            left = edges[len(row.cells) - 1] if wraps else 0.0
            shaped.append((row, ParagraphShape(left, 0.0, space, space, stops, width, wraps)))
        return shaped


@cache
def char_format(flags: Emphasis) -> QTextCharFormat:
    look = QTextCharFormat()
    if flags & Emphasis.BOLD:
        look.setFontWeight(QFont.Weight.Bold)
    if flags & Emphasis.ITALIC:
        look.setFontItalic(True)
    if flags & Emphasis.UNDERLINE:
        look.setFontUnderline(True)
    return look


def _emphasize(cursor: QTextCursor, block: QTextBlock, runs: list[tuple[str, Emphasis]]) -> None:
    """Typed text has taken its neighbour's format, which is mostly the right one."""
    present = {(each.start, each.length): QTextCharFormat(each.format) for each in block.textFormats()}
    start = 0
    for text, flags in runs:
        length = len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2
        if (start, length) not in present or present[start, length] != char_format(flags):
            cursor.setPosition(block.position() + start)
            cursor.setPosition(block.position() + start + length, QTextCursor.MoveMode.KeepAnchor)
            cursor.setCharFormat(char_format(flags))
        start += length
