"""Finds patients' and relatives' names in text and removes them, before anything is learned from it.

A name is known by the words around it, by the workspace's patient fields, or as a proper noun that
nothing marks as a thing or a place. One with no other meaning is then removed from every text. One
that is also a word or an eponym is removed only from the text that names the person, and only where it
has a capital. Doctors' names stay.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

from engine.text.proper_nouns import name_key, proper_nouns

PLACEHOLDER = "Zzname"  # Read as one word by everything that reads reports.


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


SURE_TITLES = _words("mister missus mr mrs")
TITLES = SURE_TITLES | {"miss", "ms"}  # These two are also a verb and a disease.
DOCTOR_TITLES = _words("doctor doctors dr drs professor prof")
PARTICLES = _words("al bin da das de del della den der di do dos du el la le ten ter van von")
BEFORE_A_THING = _words("a an the in at from near on take takes taking taken took start started prescribed")
RELATIVES = _words(
    """wife husband spouse partner son daughter mother father mom dad sister brother aunt uncle niece nephew
    cousin grandson granddaughter grandmother grandfather stepson stepdaughter girlfriend boyfriend fiance
    fiancee friend neighbor caregiver guardian"""
)
BEFORE_A_NAME = RELATIVES | _words(
    """patient baby child name named called re regarding seeing saw evaluating examining referring sending
    meeting met dear boy girl sons daughters children"""
)
AFTER_A_NAME = _words(
    """returns returned presents presented comes came states stated reports says said tells told denies denied
    complains complained feels lives understands tolerated underwent agrees dob mrn"""
)
EPONYM_NOUNS = _words(
    """disease syndrome sign signs test tests reflex maneuver catheter drain tube fracture palsy cyst
    procedure repair position criteria score scale classification lymphoma esophagus ulcer node nodes ligament
    clamp clamps forceps retractor scissors needle stitch suture hospital clinic center university medical"""
)

_UPPER = "A-ZÀ-ÖØ-ÞĆČĐŁŘŚŞŠŹŻŽİ"
_PART = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{2,})?")
_CAPITALIZED = rf"[{_UPPER}][^\W\d_]*(?:['’][^\W\d_]+)?"
_TITLE = r"(?:Mrs?|Ms|Mx|Miss|Mister|Missus|Mme|Mlle|Madame|Monsieur|Sra|Herr|Frau|MRS|MISS|MISTER|MISSUS)"
_ANY_TITLE = rf"(?:{_TITLE}|Drs?|DRS?|Doctor|DOCTOR|Prof|MR|MS)\b"
# Capitalized words side by side, with the initials and particles between them.
_RUN = re.compile(
    rf"[{_UPPER}](?<![^\W\d_].)(?<=(?!{_ANY_TITLE}).)[^\W\d_]*(?:['’][^\W\d_]+)?"
    rf"(?:(?:-|(?:(?<=\b[A-Z])|(?<=\bSt))\. ?| {{1,2}}|\xa0)(?:(?:{'|'.join(PARTICLES)})[ -]){{0,2}}"
    rf"(?!{_ANY_TITLE}){_CAPITALIZED}){{0,11}}"
)
_COMMA, _COLON = "(?:,|[ ]comma)", "(?:[ ]?:|[ ]colon)"
_PARTICLES = rf"(?:(?:{'|'.join(PARTICLES)})[ -]){{0,2}}"
_CUE_BEFORE = re.compile(
    rf"""\b(?:
    (?P<doctor>(?i:(?:drs?|prof)\.?|doctors?|professor|(?:dictated|signed|read|referred|reviewed)\ by:?
        |(?:surgeon|assistant|physician|attending|provider|anesthesiologist|doctor|cc){_COLON})
        |(?i:drs\.?|doctors)\ \w+,?(?:\ and)?)
    |(?P<title>{_TITLE}\.?|m(?:rs?\.?|ister|issus))
    |(?P<label>(?i:(?:patient|pt|name|surname|re|regarding|subject|examinee|client|resident|contact|kin){_COLON}
        |(?:patient|name)(?:\t|\ [|–-])|name\ is|patient(?:'s)?\ name))
    |(?P<shout>M[RS]\.?)
    |(?P<hint>(?i:(?:{"|".join(BEFORE_A_NAME)}|miss|ms\.?){_COMMA}?)\ ?\(?)
    |(?P<thing>(?i:{"|".join(BEFORE_A_THING)}|st\.|saint)|\d[\d.-]*)
    )\s*{_PARTICLES}$""",
    re.VERBOSE,
)
_CUE_AFTER = re.compile(
    rf"""(?P<doctor>,?\ (?:M\.?\ ?D|D\.O|Ph\.?D|R\.?N|N\.?P|PA-C|FNP|CRNA|DPM|DDS)\b|,\ (?:DO|PA)\b|\ m\ ?d\b)
    |(?i:(?P<age>(?:{_COMMA}|\ who|,\ who)?(?:\ is|\ was)?\ an?\ [^.\n]{{0,30}}?
        (?:(?:year|month|week)s?.old|y/?o\b|\b(?:lady|gentleman|woman|man|girl|boy)\b)|,\ (?:age\ )?\d\d?,)
    |(?P<hint>[\s,(|]+(?:dob|mrn|date\ of\ birth)\b
        |\ (?:{"|".join(AFTER_A_NAME)}|(?:is|was)\ (?:here|seen|admitted))\b)
    |(?P<thing>[ -](?:{"|".join(EPONYM_NOUNS)}|(?:was|is)\ (?:used|placed|added|administered|discontinued))\b
        |\ [\d.]+\ ?(?:mg|mcg|ml|units)\b))""",
    re.VERBOSE,
)
# Too slight to go by, except for a listed proper noun.
_SUBJECT = re.compile(
    r"['’]s | (?:is|was|has|had|will|does|did|can|should|also|and (?:his|her|I)|\w+ed|\w+[^s]s)\b"
)
_OBJECT = re.compile(
    r"\b(?:told|asked|advised|reassured|instructed|see|seen|thank|(?:ed|spoke) (?:with|to)|Dear) $"
)
_WRITTEN_TITLES = ("Mr. ", "Mrs. ", "Ms. ", "Mr ", "Mrs ", "Ms ", "Miss ", "mister ", "missus ")
_BESIDE_A_NAME = TITLES | DOCTOR_TITLES | _words("jr sr ii iii mrn")
_OPEN_A_NAME = RELATIVES | _words("dear patient baby")
_ACRONYM = re.compile(r"\b[A-Z]{2}")
_NEAR = 32  # Characters.
_ENDS_A_NAME = _words("the a an and is was has this he she it his her who in on of for with dob mrn date age")


class _Found(NamedTuple):
    names: set[str]
    maybe: set[str]  # Names, unless some text uses them for a thing, a place or a doctor.
    others: set[str]  # Those so used.
    capitalized: set[str]  # All that could be names.


class NameRemover:
    """For a set of texts. `patients` are the names in jobs' patient fields."""

    def __init__(self, texts: Iterable[str], patients: Iterable[str] = ()) -> None:
        self._nouns = nouns = proper_nouns()
        self._namesakes: dict[str, set[str]] = defaultdict(set)  # The other parts of the same full names.
        for patient in patients:
            keys = [key for key in map(name_key, name_parts(patient)) if key not in PARTICLES]
            for key in keys:
                self._namesakes[key].update(keys)
        self._ordinary: dict[str, bool] = {}
        self._removed: dict[str, str] = {}
        self._found = {text: self._find(text) for text in texts}
        found = self._found.values()
        named = set().union(*(each.names for each in found), self._namesakes)
        maybe = set().union(*(each.maybe for each in found)).difference(*(each.others for each in found))
        maybe |= self._namesakes.keys() - nouns.medical - nouns.plain
        everywhere = (named - nouns.words) | maybe
        # Words of the office's own, which the lexicon lacks.
        lower_case = _in_lower_case(self._found) if everywhere else set()
        self._uncased = (self._namesakes.keys() - nouns.words) & lower_case
        self._everywhere = (everywhere - lower_case) | self._uncased

    @cached_property
    def names(self) -> set[str]:
        """As keys."""
        return self._everywhere.union(*(each.names for each in self._found.values()))

    def __call__(self, text: str) -> str:
        """One of the texts, with the placeholder for each word of a name."""
        if text not in self._removed:
            self._removed[text] = self._remove(text)
        return self._removed[text]

    def _remove(self, text: str) -> str:
        own, _, _, capitalized = self._found[text]
        if (
            not own
            and self._everywhere.isdisjoint(capitalized)
            and not any(map(text.__contains__, self._uncased))
        ):
            return text
        written = [
            word for word in set(_PART.findall(text)) if (key := _key(word)) in own or key in self._everywhere
        ]
        if not written:
            return text
        caseless, nouns = _is_caseless(text), self._nouns

        def replaced(found: re.Match[str]) -> str:
            word, key = found[0], _key(found[0])
            before, after = _cues(text, *found.span(), within_a_name=True)
            if "doctor" in (before, after):
                return word
            if key in nouns.words and before not in ("title", "label"):
                beside = _PART.findall(text[max(0, found.start() - _NEAR) : found.start()])[-1:]
                beside += _PART.findall(text[found.end() : found.end() + _NEAR])[:1]
                cued = before == "hint" or after in ("age", "hint") or not own.isdisjoint(map(_key, beside))
                if "thing" in (before, after) or (word.islower() and not (caseless and cued)):
                    return word
            return PLACEHOLDER.lower() if caseless else PLACEHOLDER

        return re.sub(rf"(?<![^\W_])(?:{'|'.join(written)})(?![^\W\d_]|['’][^\W\d_]{{2}})", replaced, text)

    def _find(self, text: str) -> _Found:
        found = _Found(set(), set(), set(), set())
        if caseless := _is_caseless(text):
            text = _with_capitals(text)
        named_until = -_NEAR
        surname_alone = False
        for run in _RUN.finditer(text):
            start, end = run.span()
            if self._is_ordinary(run[0]) and not text.endswith(_WRITTEN_TITLES, 0, start):
                continue
            before, after = _cues(text, start, end)
            keys = [key for key in map(_key, _PART.findall(run[0])) if len(key) > 1 and key != "st"]
            found.capitalized.update(keys)
            if text[end : end + 1] == ":" and not before:
                keys = keys[:-1]  # A heading.
            if (
                0 < start - named_until < 6
                and text[named_until:start] in (", ", ",", " and ")
                and before != "doctor"
            ):
                # The first name after the last, or another relative.
                before = "label" if surname_alone and text[named_until] == "," else "hint"
            if not before and len(keys) > 1 and keys[0] in _OPEN_A_NAME:
                before, keys = "hint", keys[1:]
            acronym = bool(_ACRONYM.search(run[0]))
            full_name = sum(key not in self._nouns.words for key in keys) > 1 and not acronym
            if before == "thing" and full_name and after in ("age", "hint"):
                before = ""
            if "doctor" in (before, after):
                found.others.update(keys)
            elif names := self._names_in(keys, before, after, acronym, caseless):
                found.names.update(names)
                named_until = end if before in ("label", "hint") else -_NEAR
                surname_alone = before == "label" and len(keys) == 1
            elif "thing" in (before, after) or not EPONYM_NOUNS.isdisjoint(keys):
                found.others.update(keys)
            elif last_first := self._last_first(text, start, end):
                found.names.update(last_first)
            elif full_name and not caseless and len(keys) < 5:
                found.maybe.update(key for key in keys if key not in self._nouns.words)
            elif rare := self._proper(keys, acronym, caseless):
                full_name = len(keys) > 1 and self._nouns.plain.isdisjoint(keys[-2:])
                full_name &= run[0].isupper() or not acronym
                subject = _SUBJECT.match(text, end - 2 * run[0].endswith(("'s", "’s")))
                if full_name or subject or _OBJECT.search(text, max(0, start - _NEAR), start):
                    found.maybe.update(rare)
        return found

    def _is_ordinary(self, run: str) -> bool:
        if (known := self._ordinary.get(run)) is None:
            keys = list(map(_key, _PART.findall(run)))
            plain = all(len(key) < 2 or key in self._nouns.plain for key in keys)
            known = self._ordinary[run] = plain and not any(key in self._namesakes for key in keys)
        return known

    def _names_in(self, keys: list[str], before: str, after: str, shouted: bool, caseless: bool) -> list[str]:
        nouns = self._nouns
        pairs = (pair for pair in combinations(set(keys), 2) if pair[1] in self._namesakes.get(pair[0], ()))
        names = [key for pair in pairs for key in pair]
        possible = [key for key in keys if key not in nouns.plain or key in self._namesakes]
        if before in ("title", "label", "shout") and (before != "shout" or shouted):
            own = keys[: next((at for at, key in enumerate(keys) if key in _ENDS_A_NAME), 4)]
            names += [key for key in own if key in possible]
            if before == "title":
                names += own[:1] if shouted or caseless else own
            elif before == "label" and not shouted and len(own) == 2 and own[0] in nouns.listed and names:
                names += own
        elif "thing" in (before, after) or not EPONYM_NOUNS.isdisjoint(keys):
            pass
        elif after == "age":
            names += [key for key in possible[-3:] if len(key) > 2 or not shouted]
        elif "hint" in (before, after):
            known = [key for key in possible if key in nouns.listed or key in self._namesakes]
            known = [] if shouted and len(keys) == 1 and len(keys[0]) < 4 else known
            # Without capitals to go by, a rare word here is as likely a term or an acronym.
            unknown = (key for key in possible if key not in nouns.medical)
            names += possible if known else () if caseless or shouted else unknown
            # A given name, and then a surname that is a plain word.
            if keys[:1] == names[:1] and len(keys) == 2 and not (shouted or keys[1] in _ENDS_A_NAME):
                names += keys
        return names

    def _last_first(self, text: str, start: int, end: int) -> list[str]:
        """The halves of "DOE, JANE" at the start of a line, as in a page header, or of a known patient."""
        if not (text.startswith(", ", end) and (rest := _RUN.match(text, end + 2))):
            return []
        last, first = (_key(_PART.findall(half)[at]) for half, at in ((text[start:end], -1), (rest[0], 0)))
        nouns, pair = self._nouns, [last, first]
        alone = text[start - 1 : start] in ("", "\n") and re.match(
            r"\s*$|\s{2}|[\n\t]", text[rest.end() :][:9]
        )
        first_line = not start and nouns.words.isdisjoint(pair)
        acronyms = max(map(len, pair)) < 4 and nouns.listed.isdisjoint(pair)
        header = (first_line or (alone and not nouns.medical.issuperset(pair))) and not acronyms
        labelled = _cues(text, *rest.span())[1] in ("hint", "age") or {"MRN", "DOB"} & set(rest[0].split())
        known = first != last and first in self._namesakes.get(last, ())
        return pair if known or (nouns.plain.isdisjoint(pair) and (header or labelled)) else []

    def _proper(self, keys: list[str], shouted: bool, caseless: bool) -> list[str]:
        nouns = self._nouns
        rare = [key for key in keys if len(key) > 2 and key not in nouns.plain and key not in nouns.medical]
        if caseless:
            return [key for key in rare if key in nouns.listed and key not in nouns.words]
        listed = any(key in nouns.listed and key not in nouns.plain for key in keys)
        return rare if listed and not (shouted and len("".join(rare)) < 6) else []


def carried_over(written: str, nameless: str, spoken: str) -> str | None:
    """`spoken`, the words said for `written`, without the same names. None if they are not found in it."""
    words, kept = _PART.findall(written), _PART.findall(nameless)
    keys = {_key(word) for word, other in zip(words, kept, strict=False) if word != other}
    ours = [
        (_key(word), word != other) for word, other in zip(words, kept, strict=False) if _key(word) in keys
    ]
    said = spoken.replace("\n", " \n ").split(" ")
    places = [at for at, word in enumerate(said) if _key(word) in keys]
    if len(words) != len(kept) or [_key(said[at]) for at in places] != [key for key, _ in ours]:
        return None
    for at, (_, removed) in zip(places, ours, strict=True):
        said[at] = PLACEHOLDER.lower() if removed else said[at]
    return " ".join(said).replace(" \n ", "\n")


def name_parts(name: str) -> list[str]:
    """The words of a full name, without titles and initials."""
    return [part for part in _PART.findall(name) if len(part) > 1 and part.lower() not in _BESIDE_A_NAME]


def name_keys(full_names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(name_key, name_parts(" ".join(set(" ".join(full_names).split()))))) - PARTICLES


def is_doctors(words: Sequence[str], at: int) -> bool:
    """Whether a spoken word is part of a doctor's name."""
    before = [word for word in words[max(0, at - 4) : at] if word not in PARTICLES and len(word) > 1][-2:]
    if before and before[-1] not in proper_nouns().plain:
        before.pop()
    return bool(before) and before[-1] in DOCTOR_TITLES


def spoken_cue(words: Sequence[str], first: int, last: int) -> str:
    """What marks these spoken words as a name: "title", "label", "age" or "hint". Else ""."""
    lead = " ".join(words[max(0, first - 5) : first]) + " "
    before, after = _cues(f"{lead}x {' '.join(words[last : last + 9])}", len(lead), len(lead) + 1)
    if before in ("title", "label"):
        return before
    return "" if {before, after} & {"doctor", "thing"} else after or before


def _cues(text: str, start: int, end: int, within_a_name: bool = False) -> tuple[str, str]:
    lead, rest = text[max(0, start - _NEAR) : start], text[end : end + 2 * _NEAR]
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
    inner = word.lower().strip(":,") in (
        "",
        "by",
        "is",
        "|",
        "-",
        "–",
        "and",
        "colon",
        "comma",
    ) or word.endswith(",")
    return inner or word in PARTICLES or bool(_cue_before(f"{word} "))


@lru_cache(maxsize=50_000)
def _cue_before(lead: str) -> str:
    return ((found := _CUE_BEFORE.search(lead)) and found.lastgroup) or ""


_key = lru_cache(maxsize=200_000)(name_key)


def _in_lower_case(texts: Iterable[str]) -> set[str]:
    chunks: set[str] = set()
    for text in texts:
        chunks.update(() if _is_caseless(text) else text.split())
    return {chunk.rstrip(".,;:") for chunk in chunks if chunk.islower()}


def _is_caseless(text: str) -> bool:
    return text.islower()


def _with_capitals(spoken: str) -> str:
    """A capital on each word that could be a name."""
    plain = proper_nouns().plain

    def cased(found: re.Match[str]) -> str:
        titled = spoken.endswith(("mister ", "missus "), 0, found.start())
        return found[0] if len(found[0]) < 2 or (_key(found[0]) in plain and not titled) else found[0].title()

    return _PART.sub(cased, spoken)
