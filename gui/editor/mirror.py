"""Keeps a Qt text document and a page of the document model equal, whichever of them changes."""

import re
from bisect import bisect_left

import numpy as np
from PySide6.QtGui import QTextCursor, QTextDocument

from engine.document.history import Edit
from engine.text.emphasis import Emphases
from gui.common.typesetting import Typesetter

_WIDE = re.compile("[\U00010000-\U0010ffff]")

# Qt makes paragraphs of these, or frames, and the rest print as boxes or not at all.
_BREAK = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufdd0\ufdd1\ufeff\ufffc\ud800-\udfff]")

_UNSET = 0xFF

Splice = tuple[int, int, str]


class Positions:
    """Converts between code points and Qt's UTF-16 units."""

    def __init__(self, text: str = "") -> None:
        narrow = text.isascii() or len(text.encode("utf-16-le", "replace")) == 2 * len(text)
        self._wide = [] if narrow else [found.start() for found in _WIDE.finditer(text)]
        self._wide_units = [position + before for before, position in enumerate(self._wide)]

    def to_qt(self, position: int) -> int:
        return position + bisect_left(self._wide, position)

    def from_qt(self, units: int) -> int:
        return units - bisect_left(self._wide_units, units)


def plain(text: str) -> str:
    return _CONTROL.sub("", _BREAK.sub("\n", text))


def difference(old: str, new: str) -> Splice:
    """The one stretch of `old` to replace, and with what, to get `new`."""
    ours, theirs = (np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32) for text in (old, new))
    shared = min(len(old), len(new))
    head = int(np.append(ours[:shared] != theirs[:shared], True).argmax())
    tail = int(np.append(ours[::-1][: shared - head] != theirs[::-1][: shared - head], True).argmax())
    return head, len(old) - tail, new[head : len(new) - tail]


class Mirror:
    """Carries changes between a Qt document and a page. `text` is what the Qt document holds."""

    def __init__(self, document: QTextDocument) -> None:
        self._document = document
        self.text = ""
        self.positions = Positions()
        self.writing = False
        self._shown = np.full(
            1, _UNSET, np.uint8
        )  # The emphasis that each character, and the end, was set in.

    def read(self, position: int, removed: int, added: int) -> Splice | None:
        """What the user changed. Qt often reports more than that, such as a whole paragraph."""
        last = self._document.characterCount() - 1
        cursor = QTextCursor(self._document)
        cursor.setPosition(min(position, last))
        cursor.setPosition(min(position + added, last), QTextCursor.MoveMode.KeepAnchor)
        start = self.positions.from_qt(position)
        old = self.text[start : self.positions.from_qt(position + removed)]
        first, end, new = difference(old, cursor.selectedText().replace("\u2029", "\n"))
        if first == end and not new:
            return None
        self._splice(start + first, start + end, new)
        self._shown[start : start + first] = (
            _UNSET  # Qt has made those lines anew too, with another's format.
        )
        return start + first, start + end, new

    def write(self, wanted: str, edits: list[Edit] | None = None) -> None:
        """Applying the edits one by one, where they are known, leaves the cursor with its word."""
        if wanted == self.text:
            return
        self.writing = True
        cursor = QTextCursor(self._document)
        cursor.beginEditBlock()
        for edit in edits or ():
            first, end, new = difference(edit.old.text, edit.new.text)
            self._replace(cursor, edit.start + first, edit.start + end, new)
        if wanted != self.text:
            self._replace(cursor, *difference(self.text, wanted))
        cursor.endEditBlock()
        self.writing = False

    def reset(self, text: str) -> None:
        self.writing = True
        self._document.setPlainText(text)
        self._splice(0, len(self.text), text)
        self.writing = False

    def start_setting(self, typesetter: Typesetter) -> None:
        """For a new text or font."""
        self.writing = True
        typesetter.set_plain(self._document)
        self._shown[:] = _UNSET
        self.writing = False

    def typeset(self, typesetter: Typesetter, emphasis: Emphases) -> None:
        """Sets the lines whose text or emphasis has changed since the last time."""
        wanted = np.append(emphasis, np.uint8(0))
        changed = np.flatnonzero(wanted != self._shown)
        if len(changed):
            self.writing = True
            typesetter.set(self._document, self.text, emphasis, int(changed[0]), int(changed[-1]))
            self._shown, self.writing = wanted, False

    def _replace(self, cursor: QTextCursor, start: int, end: int, new: str) -> None:
        cursor.setPosition(self.positions.to_qt(start))
        cursor.setPosition(self.positions.to_qt(end), QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(new)
        self._splice(start, end, new)

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]
        self.positions = Positions(self.text)
        unset = np.full(len(new) + 1, _UNSET, np.uint8)
        self._shown = np.concatenate((self._shown[:start], unset, self._shown[end + 1 :]))
