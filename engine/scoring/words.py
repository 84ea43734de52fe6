"""What counts as a word when text is scored."""

import re
import unicodedata

from engine.unspaced import spaced

# Signs inside a word stay ("l4-l5", "120/80", "doctor's"), and so do those that change a number (".5", "-2").
_WORD = re.compile(r"(?:(?<![^\s(])[-+<>]?\.?(?=\d))?\w(?:\S*[\w%+])?[%+]?")


def literal_words(text: str) -> list[str]:
    """Split at white space, without letter case or the punctuation around words."""
    return _WORD.findall(spaced(unicodedata.normalize("NFC", text)).lower().replace("’", "'"))
