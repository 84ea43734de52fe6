"""Scripts that are written without spaces between words."""

import re
from collections.abc import Iterable

# Han characters and kana. Each carries a syllable, so each can stand as a word.
_UNSPACED = "[\u3005\u3007\u3041-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"

_WIDE_MARK = "[\u3001-\u3003\u3008-\u301f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f]"
_SPACED_LETTER = rf"(?:(?!{_UNSPACED})[^\W_])"

BARE_WORD = re.compile(rf"{_UNSPACED}|{_SPACED_LETTER}(?:(?:(?!{_WIDE_MARK})[^\w\s])*{_SPACED_LETTER})*")
# A word as it is written, with the marks on either side: "«Oui", "2,5", "beau ?", "《红" or "梦》。".
WRITTEN_WORD = re.compile(
    rf"(?:[«“《「（(¿¡]+ ?|(?<!\S)[^\w\s]+)?"
    rf"(?:{BARE_WORD.pattern})"
    rf"(?:[^\w\s«“《「（(¿¡]| [^\w\s«“《「（(¿¡]+(?!\S))*"
)

_SPACE_WITHIN = re.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})")


def begins_unspaced(text: str) -> bool:
    return bool(re.match(_UNSPACED, text))


def joined(words: Iterable[str]) -> str:
    return _SPACE_WITHIN.sub("", " ".join(words))


def spaced(text: str) -> str:
    """With each such character as a word, since no two people divide them alike."""
    return text if text.isascii() else re.sub(_UNSPACED, r" \g<0> ", text)


def is_spaced(before: str, after: str) -> bool:
    """Whether a space goes between two written words. None does beside such a character or its marks."""
    return not re.search(f"{_UNSPACED}|{_WIDE_MARK}", before[-1:] + after[:1])
