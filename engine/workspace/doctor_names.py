"""When two ways of writing a name mean one doctor."""

import re

from engine.workspace.searching import fold, name_key

_TITLES = r"(?:dr|dra|doctor|prof|professor)"
_DEGREES = r"(?:m\W?d|ph\W?d|d\W?p\W?m|d\W?d\W?s|d\W?m\W?d|mbbs|mbchb|facs|facp|facc|frcp|frcs|mph)"
# Do and Pa are also surnames, so these count as degrees only after a comma, with periods or in capitals.
_SHORT_DEGREE = re.compile(r"(?:,\s*(?i:do|np|pa(?:-c)?)\.?|\s(?i:d\.o|n\.p|p\.a)\.?)$")
_CAPITAL_DEGREE = re.compile(r"(?<=[a-z])\s+(?:DO|NP|PA(?:-C)?)$")
_LEADING = re.compile(rf"^(?:{_TITLES}\b\W*)+")
_TRAILING = re.compile(rf"(?:[\s,]+(?:{_DEGREES}|dr)\.?)+$")
_JOINED_TITLE = re.compile(r"^Dr(?=[A-Z][a-z])")
_INITIAL_ALONE = re.compile(r"(?:\w\W*)?")


def person_key(name: str) -> str:
    """The name without its title, degrees, accents and punctuation. Initials and given names stay.

    "Dr. Lee", "dr_lee" and "Lee, M.D." share a key. So do "Lee, Ann" and "Ann Lee".
    """
    spaced = _JOINED_TITLE.sub("Dr ", " ".join(name.replace("_", " ").split()))
    plain = _LEADING.sub("", fold(spaced))
    for shorter in (_SHORT_DEGREE.sub("", spaced), _CAPITAL_DEGREE.sub("", spaced)):
        rest = _LEADING.sub("", fold(shorter))
        if len(rest) < len(plain) and not _INITIAL_ALONE.fullmatch(rest):
            plain = rest
    surname, _, given = _TRAILING.sub("", plain).partition(",")
    if re.fullmatch(r"\W*(?:jr|sr|ii|iii|iv)\W*", given):
        surname, given = f"{surname} {given}", ""
    words = re.split(r"[\s.,;:()\-]+", f"{_LEADING.sub('', given.strip())} {surname}".replace("'", ""))
    return " ".join(filter(None, words)) or name_key(name)


def has_title(name: str) -> bool:
    """Whether a title or a degree says that it is a doctor's."""
    plain = fold(_JOINED_TITLE.sub("Dr ", name.replace("_", " ")))
    return bool(_TRAILING.search(plain) or plain != _LEADING.sub("", plain) != "")
