"""The text expander: which abbreviation was just typed, and what it stands for."""

from collections.abc import Mapping, Sequence

MAX_ABBREVIATION_CHARACTERS = 60

_OPENERS = '(["“'


def typed_abbreviation(text: str, end: int, lists: Sequence[Mapping[str, str]]) -> tuple[int, str] | None:
    """The start and the expansion of the longest one that ends at `end`. An earlier list wins."""
    if text[end : end + 1].isalnum():
        return None
    for start in range(max(0, end - MAX_ABBREVIATION_CHARACTERS), end):
        if start == 0 or text[start - 1].isspace() or text[start - 1] in _OPENERS:
            typed = text[start:end]
            if expanded := next(filter(None, (expansion(typed, each) for each in lists)), None):
                # One that stands for itself shields a word from a later list.
                return None if expanded == typed else (start, expanded)
    return None


def expansion(typed: str, abbreviations: Mapping[str, str]) -> str | None:
    """A first capital carries over. All capitals are another word: PT is not "pt", nor the D of vitamin D."""
    if typed in abbreviations:
        return abbreviations[typed]
    text = None if typed.isupper() else abbreviations.get(typed[:1].lower() + typed[1:])
    # Not pH or mEq; and a capital mu would read as milli.
    if text and text.partition(" ")[0].islower() and text[0] not in "µμ":
        return text[0].upper() + text[1:]
    return text
