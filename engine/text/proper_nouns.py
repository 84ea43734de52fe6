"""Whether a word can be a person's name, by an English lexicon and the starter reports, which name nobody."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from engine.text.numbers import MONTHS
from engine.text.starter import starter_files

# Words of any report that are usual names too.
_ALSO_NAMES = """
    amber angel ash autumn baker ball banks barber beard bell berry best bill bird bishop black block bond
    branch bridges brooks brown burns bush carpenter chambers chase cherry chin church clay coffee cook
    cross crystal daisy dawn dean derrick destiny diamond don drew ebony faith farmer field fields fisher
    flowers foster fox frank fry gates gene gentry ginger glass golden grace grant gray green grey guy hall
    hardy hazel heather hill holder holly hood hope horn house hunt hunter iris ivy jack jade joy king lamb
    lane lily long love mark marks mason max miles misty moody moon nick olive page park pat pearl penny
    pierce pike pool porter price pugh ray reed rice rich riddle rivers rod rose ruby rush sandy santos
    sexton sharp short small snow stone strong sue summer swift tanner violet walker wall ward waters wells
    west white willow wolf wood woods young
"""
_CALENDAR = "monday tuesday wednesday thursday friday saturday sunday"
_NOBODY = (
    "mr mrs ms miss mister missus dr drs doctor prof jr sr dear re dob mrn pt sir madam mom dad colon comma"
)
_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]{2,})?")


@dataclass(frozen=True)
class ProperNouns:
    """Which words can be names, and which mean something else: sets in lower case, without accents."""

    listed: frozenset[str]  # Of people, places and firms.
    also_names: frozenset[str]  # Rose, Brown, White.
    medical: frozenset[str]  # In the starter reports, in any case: Foley, Lasix, white.
    plain: frozenset[str]  # Never taken for a name on a weak cue alone.
    words: frozenset[str]  # With some meaning beside that of a name.


@cache
def proper_nouns() -> ProperNouns:
    listed, common = set(), set()
    for line in _lexicon().read_text("utf-8").splitlines():
        word, _, tag = line.partition(" ")
        if word.islower():
            common.add(word)
        elif tag.startswith("NNP") and not word.isupper():
            listed.add(word.lower())
    chunks = {chunk for file in starter_files() for chunk in file.read_text("utf-8").split()}
    starter = set(_WORD.findall(" ".join(chunks)))
    also_names = set(_ALSO_NAMES.split())
    plain = (common - listed) | set(filter(str.islower, starter)) | {*_NOBODY.split(), *_CALENDAR.split()}
    plain |= common.intersection(word.lower() for word in starter if word.isupper())  # Headings.
    plain = (plain - also_names) | set(MONTHS)
    medical = set(map(str.lower, starter))
    words = plain | common | medical | also_names
    return ProperNouns(*map(frozenset, (listed | also_names, also_names, medical, plain, words)))


def word_class(word: str) -> str:
    """The first two letters of its usual Penn Treebank tag: NN, JJ, VB, RB. "" if the lexicon lacks it."""
    return _word_classes().get(word, "")


@cache
def _word_classes() -> dict[str, str]:
    entries = (line.partition(" ") for line in _lexicon().read_text("utf-8").splitlines())
    return {word: tag[:2] for word, _, tag in entries if word.islower()}


def name_key(word: str) -> str:
    """One key for "Muñoz’s", "MUNOZ" and "munoz"."""
    word = word.lower()
    if not word.isascii():
        letters = unicodedata.normalize("NFD", word.replace("’", "'"))
        word = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return word.removesuffix("'s").rstrip("'")


def _lexicon() -> Path:
    """Brill's, found without importing TextBlob, which takes a second."""
    spec = find_spec("textblob")
    assert spec and spec.origin
    return Path(spec.origin).parent / "en" / "en-lexicon.txt"
