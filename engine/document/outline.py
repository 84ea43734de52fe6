"""Makes and unmakes a report's headings, list items and paragraphs, and keeps its lists numbered."""

import re
from collections import Counter
from collections.abc import Iterator

from engine.document.capitals import UsualCase, opens_sentence, set_capital, settle_capital
from engine.document.revision import WORD, Bearing, Range, Revision, word_at, words_near
from engine.text.layout import Counting, Line, Marker, heading_length, layout, lines_of

LONGEST_HEADING = 8  # Words.

_LIST_REACH = 5000  # Characters, for lists with blank lines between their items.
_SMALL_WORD = re.compile(r"an?|and|at|by|for|in|of|on|or|the|to|with")
_ENDING = re.compile(r"""(?:[-/]\w+)*[%+"”)\]]*([,.;:?!]*)["”)\]]*(\s*)""")
_SAID_NUMBER = re.compile(r"#?(\d\d?)([.,:)]?) +(?=[^\W\d])")


def with_heading(text: str, selection: Range, case: UsualCase) -> Revision:
    """The selection, or the sentence up to the current word, as a heading like the report's others.

    One that is such a heading already becomes running text.
    """
    revision = Revision(text, selection)
    if not (word := word_at(text, selection)):
        return revision
    several = " " in text[slice(*selection)].strip()
    start = selection[0] if several else _sentence_start(text, word[0], LONGEST_HEADING)
    start, end = word[0] if start is None else start, word[1]
    line_start = text.rfind("\n", 0, start) + 1
    length = heading_length(text[line_start : line_start + 200])
    if standing := end < line_start + length:
        end = text.index(":", end)
    form, line_break, alone = _heading_form(text, line_start)
    shaped = _in_form(text[start:end], form)
    ending = _ENDING.match(text, end)
    assert ending
    marks, space = ending.span(1), ending[2]
    if standing and shaped == text[start:end]:
        revision.put(marks[0], ending.end(), " " if text[ending.end() :] else "")
        settle_capital(revision, marks[0], text, case)
        usual = " ".join(map(case.written, shaped.lower().split(" ")))
        revision.put(start, end, usual[0].upper() + usual[1:], Bearing.RESTATES)
        return revision
    set_capital(revision, ending.end(), True, case)
    if alone and space == " " and not standing:
        revision.put(*ending.span(2), "\n")
    revision.put(*marks, ":")
    revision.put(start, end, shaped, Bearing.RESTATES)
    if not standing:
        _begin_line(revision, start, line_break)
    return revision


def _heading_form(text: str, own_line: int) -> tuple[str, str, bool]:
    """The case of most other headings, the break before them, and whether they have a line alone."""
    forms, breaks, alone = (
        Counter({"upper": 0.5}),
        Counter({_paragraph_break(text): 0.5}),
        Counter({False: 0.5}),
    )
    for line in lines_of(layout(text)):
        if line.heading and line.start != own_line:
            forms["upper" if line.text.partition(":")[0].isupper() else "title"] += 1
            breaks["\n\n" if text[line.start - 2 : line.start] == "\n\n" else "\n"] += bool(line.start)
            alone[line.only_heading] += 1
    return forms.most_common(1)[0][0], breaks.most_common(1)[0][0], alone.most_common(1)[0][0]


def _in_form(heading: str, form: str) -> str:
    def titled(word: re.Match[str]) -> str:
        if word.start() and _SMALL_WORD.fullmatch(word[0].lower()):
            return word[0].lower()
        return word[0].capitalize() if word[0].islower() or heading.isupper() else word[0]

    return heading.upper() if form == "upper" else WORD.sub(titled, heading)


def with_paragraph(text: str, selection: Range, case: UsualCase) -> Revision:
    """With the sentence and the paragraph ended after the current word, or joined to the next again."""
    revision = Revision(text, selection)
    word = word_at(text, selection)
    if not (word and (ending := _ENDING.match(text, word[1]))):
        return revision
    start, end = ending.span(2)
    if "\n" in ending[2] and end < len(text):
        marker = _line_at(text, end).marker
        revision.put(start, text.rfind("\n", 0, end) + 1 + marker.end if marker else end, " ")
        settle_capital(revision, start, text, case)
    else:
        set_capital(revision, end, True, case)
        revision.put(start, end, "\n" if ending[1] == ":" else _paragraph_break(text))
        if ending[1] in ("", ",", ";") and text[word[1] - 1] != ".":
            revision.put(*ending.span(1), ".")
    renumber(revision, start, text)
    return revision


def with_item(text: str, selection: Range, case: UsualCase) -> Revision:
    """With the current sentence as the next item of a list, or as none if the cursor is at its number.

    Further on in an item's first sentence, the new item begins at the current word.
    """
    revision, line = Revision(text, selection), _line_at(text, selection[0])
    word = word_at(text, (selection[0],) * 2)
    if line.marker and (not word or word[0] <= line.start + line.marker.end):
        revision.put(line.start, line.start + line.marker.end, "")
        renumber(revision, line.end, text)
        return revision
    start = line.start
    if word and word[0] >= line.start:
        start = max(line.start, _sentence_start(text, word[0]) or 0)
        if line.marker and start <= line.start + line.marker.end:
            start = word[0]
    if start < line.start + line.heading:
        start = line.end - len(line.text[line.heading :].lstrip())
    start = _begin_line(revision, start, "\n")
    above = next(_lines_above(revision.text, start), None)
    sibling = above and above.marker
    label = _label(sibling, sibling.number + 1) if sibling else "1."
    said = _SAID_NUMBER.match(revision.text, start)
    if said and f"{said[1]}." == label:
        revision.put(*said.span(2), ".")
    else:
        revision.put(start, start, f"{sibling.indent if sibling else ''}{label} ", Bearing.UNSAID)
    body = revision.text.index(" ", start + len(sibling.indent if sibling else "")) + 1
    set_capital(revision, body, True, case)
    if revision.selection[0] < body:
        revision.move_to(body)
    renumber(revision, start, text)
    return revision


def break_typed(revision: Revision, position: int) -> None:
    """After Enter: no space is left beside the break, and a list goes on. At an item's start, it ends."""
    above, text = _line_at(revision.text, position), revision.text
    rest = text[position + 1 :].partition("\n")[0]
    revision.put(position + 1, position + 1 + len(rest) - len(rest.lstrip(" ")), "")
    if above.marker and not above.text[above.marker.end :].strip():
        revision.put(above.start, position + 1, "")
        return
    if above.marker and not heading_length(rest) and not _line_at(revision.text, position + 1).marker:
        label = f"{above.marker.indent}{_label(above.marker, above.marker.number + 1)} "
        revision.put(position + 1, position + 1, label, Bearing.UNSAID)
        revision.move_to(position + 1 + len(label))
    revision.put(above.start + len(above.text.rstrip(" ")), position, "")


def join_typed(revision: Revision, position: int) -> None:
    """After a line break was deleted: a space takes its place, and that of the next item's number."""
    text = revision.text
    before, after = text[position - 1 : position], text[position : position + 1]
    if before.strip() and after.strip() and not (before.isalnum() and after.islower()):
        marker = _line_at(f"{text[:position]}\n{text[position:]}", position + 1).marker
        revision.put(position, position + (marker.end if marker else 0), " ")
        revision.move_to(position + 1)


def unlist_typed(revision: Revision, position: int) -> None:
    """After the space behind an item's number was deleted: the number goes with it."""
    text = revision.text
    start = text.rfind("\n", 0, position) + 1
    if position - start < 24 and not text[position : position + 1].isdigit():
        marker = _line_at(f"{text[:position]} {text[position:]}", position).marker
        if marker and start + marker.end == position + 1:
            revision.put(start, position, "")


def renumber(revision: Revision, position: int, earlier: str) -> None:
    """Numbers the items from this place on, if an edit here has added or removed one."""
    now, then = (_items_around(text, position) for text in (revision.text, earlier))
    if len(now) == len(then):
        return
    changes = []
    last: dict[object, tuple[int, int]] = {}  # The level and number of each kind's latest item.
    for line, marker in now:
        kind = marker.indent, marker.pattern, marker.counting
        last = {other: value for other, value in last.items() if value[0] <= marker.level}
        number = marker.number
        if line.end >= position and kind in last and (number > 1 or line.start <= position + 1):
            number = last[kind][1] + 1
        elif line.end >= position and line is now[0][0] and then and then[0][1].pattern == marker.pattern:
            number = min(number, then[0][1].number)  # The first item has gone.
        last[kind] = marker.level, number
        changes.append((line.start + len(marker.indent), marker.label, _label(marker, number)))
    for start, old, new in reversed(changes):
        revision.put(start, start + len(old), new, Bearing.RESTATES)


def _items_around(text: str, position: int) -> list[tuple[Line, Marker]]:
    """Those of the lists that end, begin or go on at this line."""
    items: list[tuple[Line, Marker]] = []
    position = min(position, len(text))
    for line in lines_of(layout(text, None, max(0, position - _LIST_REACH), position + _LIST_REACH)):
        if line.marker:
            items.append((line, line.marker))
        elif line.text.strip() and line.end < position:
            items = []
        elif line.text.strip() and line.start > position + 2:
            break
    return items


def _label(marker: Marker, number: int) -> str:
    first = {Counting.LOWER_LETTER: "a", Counting.UPPER_LETTER: "A"}.get(marker.counting)
    if first and number <= 26:
        return marker.pattern.format(chr(ord(first) + number - 1))
    return marker.pattern.format(number) if marker.counting is Counting.DECIMAL else marker.label


def _line_at(text: str, position: int) -> Line:
    return next(line for line in lines_of(layout(text, None, position, position)) if position <= line.end)


def _lines_above(text: str, position: int) -> Iterator[Line]:
    lines = list(lines_of(layout(text, None, max(0, position - 4), position)))
    return (line for line in reversed(lines) if line.end < position and line.text.strip())


def _sentence_start(text: str, position: int, most_words: int = 40) -> int | None:
    starts = [start for start, _ in words_near(text, position - 200, position) if start <= position]
    return next((start for start in starts[::-1][:most_words] if opens_sentence(text, start)), None)


def _begin_line(revision: Revision, start: int, line_break: str) -> int:
    """Ends the sentence and the line before `start`, unless a line begins there. Returns the new `start`."""
    text = revision.text
    before = text[text.rfind("\n", 0, start) + 1 : start]
    if not before.strip():
        return start
    end = start - len(before) + len(before.rstrip())
    revision.put(end, start, line_break)
    if text[end - 1] in ",;":
        revision.put(end - 1, end, ".")
    elif text[end - 1].isalnum():
        revision.put(end, end, ".")
    return start + len(revision.text) - len(text)


def _paragraph_break(text: str) -> str:
    between = re.findall(r"(?<![:\n])\n+(?=[^\W\d])", text)
    return "\n" if 2 * between.count("\n") > len(between) else "\n\n"
