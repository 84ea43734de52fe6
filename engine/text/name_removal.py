"""Finds patients' and relatives' names in text and removes them, before anything is learned from it.

A name is known by the words around it, by the workspace's patient fields, or as a proper noun that
nothing marks as a thing or a place. One with no other meaning is then removed from every text. One
that is also a word or an eponym is removed only from the text that names the person, and only where it
has a capital. Doctors' names stay.

Those rules are English, and would take every common French word for a name. In French and Chinese, only a
title, a label or a patient field makes one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

from engine.text.full_names import NAME_WORD, name_parts
from engine.text.language import ENGLISH, language_of
from engine.text.name_cues import EPONYM_NOUNS, NEAR, PARTICLES, RELATIVES, WRITTEN_TITLE, cues_around
from engine.text.proper_nouns import name_key, proper_nouns
from engine.text.word_sets import word_set
from engine.unspaced import begins_unspaced

PLACEHOLDER = "Zzname"  # Read as one word by everything that reads reports.

_SHORT_TEXT = 100  # Characters.

_UPPER = "A-ZÀ-ÖØ-ÞĆČĐŁŘŚŞŠŹŻŽİ"
_CAPITALIZED = rf"[{_UPPER}][^\W\d_]*(?:['’][^\W\d_]+)?"
_ANY_TITLE = rf"(?:{WRITTEN_TITLE}|Drs?|DRS?|Doctor|DOCTOR|Prof|MR|MS)\b"
# Capitalized words side by side, with the initials and particles between them.
_RUN = re.compile(
    rf"[{_UPPER}](?<![^\W\d_].)(?<=(?!{_ANY_TITLE}).)[^\W\d_]*(?:['’][^\W\d_]+)?"
    rf"(?:(?:-|(?:(?<=\b[A-Z])|(?<=\bSt))\. ?| {{1,2}}|\xa0)(?:(?:{'|'.join(PARTICLES)})[ -]){{0,2}}"
    rf"(?!{_ANY_TITLE}){_CAPITALIZED}){{0,11}}"
)
# Too slight to go by, except for a listed proper noun.
_SUBJECT = re.compile(
    r"['’]s | (?:is|was|has|had|will|does|did|can|should|also|and (?:his|her|I)|\w+ed|\w+[^s]s)\b"
)
_OBJECT = re.compile(
    r"\b(?:told|asked|advised|reassured|instructed|see|seen|thank|(?:ed|spoke) (?:with|to)|Dear) $"
)
_WRITTEN_TITLES = ("Mr. ", "Mrs. ", "Ms. ", "Mr ", "Mrs ", "Ms ", "Miss ", "mister ", "missus ")
_OPEN_A_NAME = RELATIVES | word_set("dear patient baby")
_ACRONYM = re.compile(r"\b[A-Z]{2}")
_ENDS_A_NAME = word_set(
    "the a an and is was has this he she it his her who in on of for with dob mrn date age"
)
_FRENCH_NAME = re.compile(
    r"\b(?:M\.|Mme\.?|Mlle\.?|[Mm](?:onsieur|adame|ademoiselle)|(?i:patiente?|nom|prénom)\s?:)"
    rf"((?:[ \xa0-](?:de |du |d['’])?(?!Dr\b|Docteur)[{_UPPER}][^\W\d_]+){{1,3}})"
)
_CHINESE_NAME = re.compile(r"(?:姓名|患者|病人)\s?[:：]\s?([\u3400-\u9fff]{2,4})(?![\u3400-\u9fff])")
_CASED_WORD = re.compile(rf"(?<![^\W\d_])[{_UPPER}][^\W\d_]+")

_key = lru_cache(maxsize=200_000)(name_key)


class _Found(NamedTuple):
    """The name keys of one text, by how sure it is that they name a patient or a relative."""

    names: set[str]
    maybe: set[str]  # Names, unless some text uses them for a thing, a place or a doctor.
    others: set[str]  # Those so used.
    capitalized: set[str]  # All that could be names.


class NameRemover:
    """Replaces the names in a set of texts, which are read together. `patients` are jobs' patient fields."""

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
            removed = self._remove(text) if _may_be_english(text) else text
            self._removed[text] = removed if language_of(text) == ENGLISH else self._outside_english(removed)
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
            word
            for word in set(NAME_WORD.findall(text))
            if (key := _key(word)) in own or key in self._everywhere
        ]
        if not written:
            return text
        caseless, nouns = _is_caseless(text), self._nouns

        def replaced(found: re.Match[str]) -> str:
            word, key = found[0], _key(found[0])
            before, after = cues_around(text, *found.span(), within_a_name=True)
            if "doctor" in (before, after):
                return word
            if key in nouns.words and before not in ("title", "label"):
                beside = NAME_WORD.findall(text[max(0, found.start() - NEAR) : found.start()])[-1:]
                beside += NAME_WORD.findall(text[found.end() : found.end() + NEAR])[:1]
                cued = before == "weak" or after in ("age", "weak") or not own.isdisjoint(map(_key, beside))
                if "thing" in (before, after) or (word.islower() and not (caseless and cued)):
                    return word
            return PLACEHOLDER.lower() if caseless else PLACEHOLDER

        return re.sub(rf"(?<![^\W_])(?:{'|'.join(written)})(?![^\W\d_]|['’][^\W\d_]{{2}})", replaced, text)

    def _outside_english(self, text: str) -> str:
        """A name that the text also has as a word in lower case goes only where it has its title."""
        titled = {_key(word) for run in _FRENCH_NAME.findall(text) for word in _CASED_WORD.findall(run)}
        words = {_key(word) for word in set(re.findall(r"[^\W\d_]+", text)) if word.islower()}
        names = (titled - words) | self._namesakes.keys()
        unspaced = {*_CHINESE_NAME.findall(text), *(key for key in names if key[1:] and begins_unspaced(key))}
        for name in sorted(unspaced, key=len, reverse=True):
            text = text.replace(name, f" {PLACEHOLDER} ")
        text = _FRENCH_NAME.sub(
            lambda own: own[0].replace(own[1], _CASED_WORD.sub(PLACEHOLDER, own[1])), text
        )
        return _CASED_WORD.sub(lambda word: PLACEHOLDER if _key(word[0]) in names else word[0], text)

    def _find(self, text: str) -> _Found:
        found = _Found(set(), set(), set(), set())
        if not _may_be_english(text):
            return found
        if caseless := _is_caseless(text):
            text = _with_capitals(text)
        named_until = -NEAR
        surname_alone = False
        for run in _RUN.finditer(text):
            start, end = run.span()
            if self._is_ordinary(run[0]) and not text.endswith(_WRITTEN_TITLES, 0, start):
                continue
            before, after = cues_around(text, start, end)
            keys = [key for key in map(_key, NAME_WORD.findall(run[0])) if len(key) > 1 and key != "st"]
            found.capitalized.update(keys)
            if text[end : end + 1] == ":" and not before:
                keys = keys[:-1]  # A heading.
            if (
                0 < start - named_until < 6
                and text[named_until:start] in (", ", ",", " and ")
                and before != "doctor"
            ):
                # The first name after the last, or another relative.
                before = "label" if surname_alone and text[named_until] == "," else "weak"
            if not before and len(keys) > 1 and keys[0] in _OPEN_A_NAME:
                before, keys = "weak", keys[1:]
            acronym = bool(_ACRONYM.search(run[0]))
            full_name = sum(key not in self._nouns.words for key in keys) > 1 and not acronym
            if before == "thing" and full_name and after in ("age", "weak"):
                before = ""
            if "doctor" in (before, after):
                found.others.update(keys)
            elif names := self._names_in(keys, before, after, acronym, caseless):
                found.names.update(names)
                named_until = end if before in ("label", "weak") else -NEAR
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
                if full_name or subject or _OBJECT.search(text, max(0, start - NEAR), start):
                    found.maybe.update(rare)
        return found

    def _is_ordinary(self, run: str) -> bool:
        if (known := self._ordinary.get(run)) is None:
            keys = list(map(_key, NAME_WORD.findall(run)))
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
        elif "weak" in (before, after):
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
        last, first = (
            _key(NAME_WORD.findall(half)[at]) for half, at in ((text[start:end], -1), (rest[0], 0))
        )
        nouns, pair = self._nouns, [last, first]
        alone = text[start - 1 : start] in ("", "\n") and re.match(
            r"\s*$|\s{2}|[\n\t]", text[rest.end() :][:9]
        )
        first_line = not start and nouns.words.isdisjoint(pair)
        acronyms = max(map(len, pair)) < 4 and nouns.listed.isdisjoint(pair)
        header = (first_line or (alone and not nouns.medical.issuperset(pair))) and not acronyms
        labelled = cues_around(text, *rest.span())[1] in ("weak", "age") or {"MRN", "DOB"} & set(
            rest[0].split()
        )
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
    words, kept = NAME_WORD.findall(written), NAME_WORD.findall(nameless)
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


def _in_lower_case(texts: Iterable[str]) -> set[str]:
    chunks: set[str] = set()
    for text in texts:
        chunks.update(() if _is_caseless(text) else text.split())
    return {chunk.rstrip(".,;:") for chunk in chunks if chunk.islower()}


def _may_be_english(text: str) -> bool:
    """A name such as "José de la Cruz" can make a few words look French."""
    return len(text) < _SHORT_TEXT or language_of(text) == ENGLISH


def _is_caseless(text: str) -> bool:
    return text.islower()


def _with_capitals(spoken: str) -> str:
    """A capital on each word that could be a name."""
    plain = proper_nouns().plain

    def cased(found: re.Match[str]) -> str:
        titled = spoken.endswith(("mister ", "missus "), 0, found.start())
        return found[0] if len(found[0]) < 2 or (_key(found[0]) in plain and not titled) else found[0].title()

    return NAME_WORD.sub(cased, spoken)
