"""The words around a name that show whose it is, or that it is no person's. A cue is one of:

title   "Mrs." before it
label   a field's label before it, such as "Patient:"
shout   "MR" or "MS" before it, which may be a scan or a disease
age     "is a 54-year-old" after it
weak    "wife" before it or "denies" after it, as a name often has
doctor  "Dr." before it or "M.D." after it
thing   "the" before it or "catheter" after it
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from engine.text.proper_nouns import proper_nouns
from engine.text.word_sets import word_set

SURE_TITLES = word_set("mister missus mr mrs")
TITLES = SURE_TITLES | {"miss", "ms"}  # These two are also a verb and a disease.
DOCTOR_TITLES = word_set("doctor doctors dr drs professor prof")
PARTICLES = word_set("al bin da das de del della den der di do dos du el la le ten ter van von")
BEFORE_A_THING = word_set("a an the in at from near on take takes taking taken took start started prescribed")
RELATIVES = word_set(
    """wife husband spouse partner son daughter mother father mom dad sister brother aunt uncle niece nephew
    cousin grandson granddaughter grandmother grandfather stepson stepdaughter girlfriend boyfriend fiance
    fiancee friend neighbor caregiver guardian"""
)
BEFORE_A_NAME = RELATIVES | word_set(
    """patient baby child name named called re regarding seeing saw evaluating examining referring sending
    meeting met dear boy girl sons daughters children"""
)
AFTER_A_NAME = word_set(
    """returns returned presents presented comes came states stated reports says said tells told denies denied
    complains complained feels lives understands tolerated underwent agrees dob mrn"""
)
EPONYM_NOUNS = word_set(
    """disease syndrome sign signs test tests reflex maneuver catheter drain tube fracture palsy cyst
    procedure repair position criteria score scale classification lymphoma esophagus ulcer node nodes ligament
    clamp clamps forceps retractor scissors needle stitch suture hospital clinic center university medical"""
)

NEAR = 32  # Characters.

WRITTEN_TITLE = (
    r"(?:Mrs?|Ms|Mx|Miss|Mister|Missus|Mme|Mlle|Madame|Monsieur|Sra|Herr|Frau|MRS|MISS|MISTER|MISSUS)"
)
_COMMA, _COLON = "(?:,|[ ]comma)", "(?:[ ]?:|[ ]colon)"
_PARTICLES = rf"(?:(?:{'|'.join(PARTICLES)})[ -]){{0,2}}"
_CUE_BEFORE = re.compile(
    rf"""\b(?:
    (?P<doctor>(?i:(?:drs?|prof)\.?|doctors?|professor|(?:dictated|signed|read|referred|reviewed)\ by:?
        |(?:surgeon|assistant|physician|attending|provider|anesthesiologist|doctor|cc){_COLON})
        |(?i:drs\.?|doctors)\ \w+,?(?:\ and)?)
    |(?P<title>{WRITTEN_TITLE}\.?|m(?:rs?\.?|ister|issus))
    |(?P<label>(?i:(?:patient|pt|name|surname|re|regarding|subject|examinee|client|resident|contact|kin){_COLON}
        |(?:patient|name)(?:\t|\ [|–-])|name\ is|patient(?:'s)?\ name))
    |(?P<shout>M[RS]\.?)
    |(?P<weak>(?i:(?:{"|".join(BEFORE_A_NAME)}|miss|ms\.?){_COMMA}?)\ ?\(?)
    |(?P<thing>(?i:{"|".join(BEFORE_A_THING)}|st\.|saint)|\d[\d.-]*)
    )\s*{_PARTICLES}$""",
    re.VERBOSE,
)
_CUE_AFTER = re.compile(
    rf"""(?P<doctor>,?\ (?:M\.?\ ?D|D\.O|Ph\.?D|R\.?N|N\.?P|PA-C|FNP|CRNA|DPM|DDS)\b|,\ (?:DO|PA)\b|\ m\ ?d\b)
    |(?i:(?P<age>(?:{_COMMA}|\ who|,\ who)?(?:\ is|\ was)?\ an?\ [^.\n]{{0,30}}?
        (?:(?:year|month|week)s?.old|y/?o\b|\b(?:lady|gentleman|woman|man|girl|boy)\b)|,\ (?:age\ )?\d\d?,)
    |(?P<weak>[\s,(|]+(?:dob|mrn|date\ of\ birth)\b
        |\ (?:{"|".join(AFTER_A_NAME)}|(?:is|was)\ (?:here|seen|admitted))\b)
    |(?P<thing>[ -](?:{"|".join(EPONYM_NOUNS)}|(?:was|is)\ (?:used|placed|added|administered|discontinued))\b
        |\ [\d.]+\ ?(?:mg|mcg|ml|units)\b))""",
    re.VERBOSE,
)
_WITHIN_A_CUE = word_set("by is and colon comma | - –") | {""}


def is_doctors(words: Sequence[str], at: int) -> bool:
    """Whether a spoken word is part of a doctor's name."""
    before = [word for word in words[max(0, at - 4) : at] if word not in PARTICLES and len(word) > 1][-2:]
    if before and before[-1] not in proper_nouns().plain:
        before.pop()
    return bool(before) and before[-1] in DOCTOR_TITLES


def spoken_cue(words: Sequence[str], first: int, last: int) -> str:
    """What marks these spoken words as a name: "title", "label", "age" or "weak". Else ""."""
    lead = " ".join(words[max(0, first - 5) : first]) + " "
    before, after = cues_around(f"{lead}x {' '.join(words[last : last + 9])}", len(lead), len(lead) + 1)
    if before in ("title", "label"):
        return before
    return "" if {before, after} & {"doctor", "thing"} else after or before


def cues_around(text: str, start: int, end: int, within_a_name: bool = False) -> tuple[str, str]:
    """The cue before `text[start:end]` and the one after it, or "" for none.

    With `within_a_name`, a doctor's cue also reaches over the other words of the same name.
    """
    lead, rest = text[max(0, start - NEAR) : start], text[end : end + 2 * NEAR]
    rest = rest[2:] if rest.startswith(("'s ", "’s ")) else rest
    words = lead.rsplit(" ", 4)[-4:]
    cued = len(words) < 2 or words[-1] or _may_end_a_cue(words[-2])
    before, after = _cue_before(" ".join(words)) if cued else "", _CUE_AFTER.match(rest)
    if within_a_name and not before and (given := re.search(r"(?:[A-Z]\w*\.? |[a-z]+ ){1,2}$", lead)):
        # The surname of "Dr. Ann Lee".
        spoken = lead.islower() and is_doctors([*lead.split(), ""], len(lead.split()))
        written = re.search(r"\b(?:Dr|DR|Doctor|Prof)\.? (?:[A-Z][\w'-]*\.?[ -]){1,2}$", lead)
        before = "doctor" if given and (spoken or written) else ""
    if within_a_name and not after:
        after = _CUE_AFTER.match(re.sub(r"^(?: [A-Z]\.)? [A-Z][a-z][\w'-]+(?=,? M\.?D)", "", rest))
    return before, (after and after.lastgroup) or ""


@lru_cache(maxsize=50_000)
def _may_end_a_cue(word: str) -> bool:
    """Spares most places the whole search."""
    inner = word.lower().strip(":,") in _WITHIN_A_CUE or word.endswith(",")
    return inner or word in PARTICLES or bool(_cue_before(f"{word} "))


@lru_cache(maxsize=50_000)
def _cue_before(lead: str) -> str:
    return ((found := _CUE_BEFORE.search(lead)) and found.lastgroup) or ""
