"""How words and set phrases are written: b.i.d., B12, Dr. Smith, Vicryl, CT."""

import re
from collections.abc import Iterable

from engine.report.conventions import Conventions
from engine.report.house_style import HouseStyle
from engine.report.number_words import DOSE_FORMS, VALUES
from engine.report.pieces import Piece, PieceKind, Row
from engine.report.safety import REWRITES, SULFATES
from engine.report.tokens import key_of
from engine.text.full_names import capitalized
from engine.text.numbers import MONTHS
from engine.text.word_sets import UNITS, word_set

_LONGEST_PHRASE = 6
_ALWAYS_CAPITAL = word_set(
    "monday tuesday wednesday thursday friday saturday sunday i i'm i've i'll i'd"
) | (set(MONTHS) - {"may", "march"})  # fmt: skip
_BEFORE_A_NOUN = word_set(
    "the a an his her their my your our this that family care primary eye another to not will may might did "
    "does never can could would near referring regular local heart"
)
_NO_NAME = word_set(
    "the an and or but who that to in on at of for with about if is was has had will would said says told "
    "this he she it they we his her any as by from appointment appointments visit visits office work school"
)
_AFTER_AN_AMOUNT = UNITS | DOSE_FORMS | word_set("times to over by x plus")
_INTERJECTIONS = word_set("oh hi eh ha mm hm mhm ya")
_SET_FORM = re.compile("[a-z]{0,2}[A-Z]{2,}[a-z]?|pH|[A-Za-z]+-[A-Za-z]+")
_VOWEL = re.compile("[aeiouy]")


class Spellings:
    """The written forms of words and phrases, from the house style, the conventions and the word lists."""

    def __init__(self, rules: HouseStyle, conventions: Conventions, terms: Iterable[str]) -> None:
        self._titles = rules.titles
        self._pair_cases = conventions.pair_cases
        self._short_words = frozenset(conventions.short_words.split()) | _INTERJECTIONS
        names = rules.quantities.written
        brands = {
            name: form for name, form in names.items() if name in rules.quantities.drugs and name.isalpha()
        }
        self._cases = (
            brands | conventions.cases | {word: word.capitalize() for word in _ALWAYS_CAPITAL} | {"ms": "MS"}
        )
        self.headings = {" ".join(map(key_of, name.split())): name.upper() for name in rules.headings}
        self.headings |= conventions.headings
        listed = {
            _said(term): term for term in terms if not term.islower() or not term.replace(" ", "").isalpha()
        }
        chosen = {_said(said): written for said, written in rules.phrases.items()}
        # RR18 in a report is a measure run together with its value.
        compounds = {
            said: form
            for said, form in conventions.compounds.items()
            if said.split()[0] not in rules.quantities.measures or len(said.split()[0]) == 1
        }
        acronyms = {_said(form): form for form in names.values() if _SET_FORM.fullmatch(form)}
        self._phrases = acronyms | compounds | listed | chosen | REWRITES | SULFATES
        self._phrases.pop("", None)
        self._openings = frozenset(" ".join(said.split()[:2]) for said in self._phrases)
        self.starts = frozenset(
            [*self._titles, *(said.split()[0] for said in self._phrases), *"abcdefghijklmnopqrstuvwxyz"]
        )

    def phrase(self, row: Row, at: int) -> list[Piece] | None:
        """The longest set phrase here. Its first word may be spelled out in letters."""
        if row[at].kind is not PieceKind.WORD:
            return None
        letters = at
        while letters < at + _LONGEST_PHRASE and len(row.text(letters)) == 1 and row.text(letters).isalpha():
            letters += 1
        if letters <= at + 1 and self._openings.isdisjoint(
            (row.text(at), f"{row.text(at)} {row.text(at + 1)}")
        ):
            return None
        for end in range(min(at + _LONGEST_PHRASE, len(row.pieces)), at, -1):
            said = " ".join(row.texts(at, end))
            spelled = min(letters, end)
            joined = " ".join(["".join(row.texts(at, spelled)), *row.texts(spelled, end)]).strip()
            if row[end - 1].kind is PieceKind.MARK or (row[end - 1].numeric and not _is_label(row, at, end)):
                continue
            if written := self._phrases.get(said) or self._phrases.get(joined):
                check = "Morphine or magnesium? They sound alike." if written in SULFATES.values() else None
                return [row.merged(at, end, written, PieceKind.FIXED, check)]
            if (
                spelled == end > at + 1
                and self._is_acronym(joined)
                and not _leaves_a_letter(row, end, letters)
            ):
                return [row.merged(at, end, joined.upper(), PieceKind.FIXED)]
        end = letters - (row.text(letters - 1) in ("a", "i"))
        if end - at > 2 and row.text(at) != "a":
            return [row.merged(at, end, "".join(row.texts(at, end)).upper(), PieceKind.FIXED)]
        return None

    def _is_acronym(self, letters: str) -> bool:
        """A leading "a" is the article if the rest is an acronym too: "a c t"."""
        article = letters[0] == "a" and (len(letters) < 3 or self._cases.get(letters[1:], "").isupper())
        return self._cases.get(letters, "").isupper() and not article

    def title(self, row: Row, at: int) -> list[Piece] | None:
        name = row[at + 1]
        named = name.kind is PieceKind.FIXED and not name.text.islower()
        if (
            row.text(at) not in self._titles
            or not (named or name.kind is PieceKind.WORD)
            or name.text in _NO_NAME
        ):
            return None
        written = name.text if named else self._cases.get(name.text, "")
        if row.text(at - 1) in _BEFORE_A_NOUN and not (written and row.text(at - 1) in ("to", "that")):
            return None
        title = row.merged(at, at + 1, self._titles[row.text(at)], PieceKind.FIXED)
        title.tie = " "
        return [title, row.merged(at + 1, at + 2, written or capitalized(name.text), PieceKind.FIXED)]

    def cased(self, previous: str, word: str, following: str) -> str:
        """A word's case in the middle of a sentence."""
        if pair := self._pair_cases.get(f"{previous} {word}"):
            return pair.split()[1]
        if pair := self._pair_cases.get(f"{word} {following}"):
            return pair.split()[0]
        if form := self._cases.get(word):
            return form
        stem = word.removesuffix("'s")
        if stem != word and stem in self._cases:
            return self._cases[stem] + "'s"
        unknown = len(word) < 5 and word not in self._short_words and word.isascii()
        return word.upper() if unknown and (not _VOWEL.search(word) or len(word) < 3) else word


def _said(text: str) -> str:
    """A phrase as its pieces read once numbers are in digits."""
    words = re.findall(r"[^\W\d_]+(?:'\w+)?|\d+", text.lower().replace("&", " and "))
    return " ".join(str(VALUES.get(word, word)) for word in words)


def _is_label(row: Row, at: int, end: int) -> bool:
    """Whether a phrase's last number is part of a name (B12), not an amount (vitamin B 12 mg)."""
    if row.text(end) in _AFTER_AN_AMOUNT:
        return False
    return row.text(at) != "a" or end - at > 2


def _leaves_a_letter(row: Row, end: int, letters_end: int) -> bool:
    return letters_end - end == 1 and row.text(end) not in ("a", "i", "q", "x")
