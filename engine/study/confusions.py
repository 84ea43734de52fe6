"""Where a draft differs from the truth, and what kind of mistake each difference is."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import groupby

from engine.draft import FILLERS
from engine.scoring.alignment import align
from engine.search.sounds import sounds_of
from engine.search.spellings import as_spellings, fits
from engine.text.marks import MARKS

_LONGEST = 3  # Words on either side. A longer stretch is told word by word.
_MARKS = {" ".join(words) for words in MARKS}

# Common homophones whose spelling hides it, and endings that sound alike.
_ALIKE = (
    "to too two|for four fore|one won|ate eight|no know|new knew|their there they're|hear here|by buy bye|"
    "right write|whole hole|hour our|are r|see sea c|be bee b|i eye|you u|why y|tea t|oh o|would wood|"
    "which witch|weather whether|heart hart|weight wait|vein vain|pain pane|site sight cite|mucus mucous|"
    "ileum ilium|ileal ilial|callus callous|coarse course|gait gate|humerus humorous|plain plane|cord chord|"
    "principal principle|discreet discrete|oral aural|through threw|seen scene|some sum|son sun|been bin"
)
_GROUP = {word: group for group in _ALIKE.split("|") for word in group.split()}


class ErrorKind(StrEnum):
    FILLER = "Filler or punctuation"
    SPACING = "Same letters, other spaces"
    ROOT = "Same root"
    HOMOPHONE = "Homophone"
    DROPPED = "Dropped"
    ADDED = "Added"
    OTHER = "Other words"


@dataclass(frozen=True)
class Confusion:
    said: tuple[str, ...]
    drafted: tuple[str, ...]

    @property
    def errors(self) -> int:
        return max(len(self.said), len(self.drafted))

    @property
    def kind(self) -> ErrorKind:
        if any(side and all(word in FILLERS for word in side) for side in (self.said, self.drafted)):
            return ErrorKind.FILLER
        if not (self.said and self.drafted):
            if " ".join(self.said + self.drafted) in _MARKS:
                return ErrorKind.FILLER
            return ErrorKind.DROPPED if self.said else ErrorKind.ADDED
        if "".join(self.said) == "".join(self.drafted):
            return ErrorKind.SPACING
        if sound_alike("".join(self.said), "".join(self.drafted)):
            return ErrorKind.HOMOPHONE
        return ErrorKind.ROOT if roots(self.said) == roots(self.drafted) else ErrorKind.OTHER


def compare(said: Sequence[str], drafted: Sequence[str]) -> tuple[list[Confusion], list[int]]:
    """The confusions, and the errors at each word said. An added word counts against the one before it."""
    pairs, errors, place = align(said, drafted), [0] * len(said), 0
    words = [(None if at is None else said[at], None if to is None else drafted[to]) for at, to in pairs]
    for (at, _), (one, other) in zip(pairs, words, strict=True):
        place = place if at is None else at
        errors[place] += one != other
    confusions = []
    for wrong, group in groupby(words, lambda pair: pair[0] != pair[1]):
        stretch = list(group) if wrong else []
        for part in [stretch] if 0 < len(stretch) <= _LONGEST else [[pair] for pair in stretch]:
            confusions.append(Confusion(*(tuple(filter(None, side)) for side in zip(*part, strict=True))))
    return confusions, errors


def sound_alike(first: str, second: str) -> bool:
    if first in _GROUP and _GROUP[first] == _GROUP.get(second):
        return True
    if not (fits(first) and fits(second)):
        return False
    sounds, _ = sounds_of(as_spellings([first, second]))
    # The rough sounds drop a final e, which would make "not" sound like "note".
    return bool(sounds[0] == sounds[1]) and first + "e" != second and second + "e" != first


def roots(words: Sequence[str]) -> list[str]:
    return list(map(_root, words))


@cache
def _root(word: str) -> str:
    from simplemma import lemmatize

    return lemmatize(word.removesuffix("'s") or word, "en").lower()
