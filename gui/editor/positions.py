"""Qt counts UTF-16 units and Python counts code points. They differ after an emoji or a rare ideograph."""

import re
from bisect import bisect_left

_WIDE = re.compile("[\U00010000-\U0010ffff]")


class Positions:
    def __init__(self, text: str = "") -> None:
        narrow = text.isascii() or len(text.encode("utf-16-le", "replace")) == 2 * len(text)
        self._wide = [] if narrow else [found.start() for found in _WIDE.finditer(text)]
        self._wide_units = [position + before for before, position in enumerate(self._wide)]

    def to_qt(self, position: int) -> int:
        return position + bisect_left(self._wide, position)

    def from_qt(self, units: int) -> int:
        return units - bisect_left(self._wide_units, units)
