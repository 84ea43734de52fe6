"""English spelling as rough sounds, and how easily one sound is taken for another over a telephone."""

import re
from functools import lru_cache

import numpy as np

from engine.jit import kernel
from engine.search.spellings import LONGEST_SPELLING, SPELLING
from engine.text.proper_nouns import name_key

# A spelling and its sounds; the first rule that fits wins. ^ is the start of the word, V is any
# vowel, and a spelling after / must follow but is not used up. S is "sh", C "ch" and T "th".
_RULES = """
    ^ps:s ^pn:n ^kn:n ^pt:t ^wr:r ^x:z ^gh:g ^y/V:y ph:f rh:r wh:w gh: ck:k tch:C ch/r:k ch/l:k ch:C sh:S
    th:T qu:kw q:k ti/on:S ti/a:S si/on:S ci/a:S ci/o:S sc/e:s sc/i:s sc/y:s c/e:s c/i:s c/y:s c:k x:ks
    dg:j g/e:j g/i:j g/y:j ae:e oe:e ee:i ea:i ie:i oo:u ou:u ui:u ai:e ay:e ey:e ei:e au:o aw:o ow:o oa:o
    y:i ':
"""
_VOWELS = "aeiou"
_SPACE = ord(" ")
_NEIGHBOURS = {
    0.2: "ei ae ao ou au sz Ck",
    0.35: "ai eo eu io iu pb td kg fv fT SC Sj Cj jg mn sS",
    0.55: "sf sT tT dT bv pf vT pt pk tk bd bg dg rl lw rw vw uw iy ul zS zj zv"
    " sC tC dj nd nl mb hf hT hp hk ts",
}
_FAINT = {0.35: _VOWELS + "h", 0.55: "rlwy", 0.7: "tdsznTfvpbk"}
# Where names are not spelled like words.
_IN_NAMES = [
    rule.split(">")
    for rule in """
    ñ>ny ^mc>mac ^geo(?=[fr])>je ^sean$>shawn ^siobh>shiv ^nguyen$>win sch>sh cz>ch sz>sh dt>t mps>ms ew>u
    eigh$>ee ei(?=[dl]$|th$)>ee ae(?=[^aeiou]e)>a ohe>o (?<=[aeiou])ph(?=en)>v (?<![cgpst])h(?![aeiouy])>
    (?<=.{3})er(?=[iy]n)>r (?<=i)a$>ha
    """.split()
]
_SYLLABLE = 0.7  # A name with one more is another name.


def _rule(rule: str) -> list[bytes]:
    spelling, sounds = rule.split(":")
    used, _, following = spelling.partition("/")
    return [part.encode() for part in (used, following, sounds)]


_RULE_BYTES = np.array([_rule(rule) for rule in _RULES.split()], "S4").view(np.uint8).reshape(-1, 3, 4)
_IS_VOWEL = np.isin(np.arange(256), list(_VOWELS.encode()))


def _costs() -> np.ndarray:
    """[sound, sound], where sound 0 is silence."""
    costs = np.ones((256, 256), np.float32)
    for cost, pairs in _NEIGHBOURS.items():
        for first, second in pairs.encode().split():
            costs[first, second] = costs[second, first] = cost
    for cost, sounds in _FAINT.items():
        costs[0, list(sounds.encode())] = costs[list(sounds.encode()), 0] = cost
    np.fill_diagonal(costs, 0)
    return costs


COSTS = _costs()


def sounds_of(spellings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each spelling's sounds, as bytes of the same width, and for each sound the letter that it begins at."""
    rows = np.ascontiguousarray(spellings).view(np.uint8).reshape(-1, spellings.itemsize)
    sounds, places = _sound_out(rows, _RULE_BYTES, _IS_VOWEL)
    return sounds.view(spellings.dtype).ravel(), places


def name_difference(recognized: str, name: str) -> float:
    """How differently two spellings of a name sound, for each sound. The first vowel counts most."""
    ours, theirs = _sounds_of_name(recognized), _sounds_of_name(name)
    if not (ours and theirs):
        return float(recognized != name)
    stressed = next((at for at, sound in enumerate(theirs) if _IS_VOWEL[sound]), -1)
    dropped, added = _costs_of_omitting(ours), _costs_of_omitting(theirs)
    row = np.cumsum([0, *added]).tolist()
    for sound, drop in zip(ours, dropped, strict=True):
        above, row = row, [row[0] + drop]
        for at, other in enumerate(theirs):
            swap = float(COSTS[sound, other])
            if _IS_VOWEL[sound] and _IS_VOWEL[other] and sound != other:
                swap = swap + 0.25 if at == stressed else 0.15
            row.append(min(above[at] + swap, above[at + 1] + drop, row[at] + added[at]))
    return row[-1] / min(max(len(ours), len(theirs)), 8)


@lru_cache(maxsize=4096)
def _sounds_of_name(name: str) -> bytes:
    for spelling, sounds in _IN_NAMES:
        name = re.sub(spelling, sounds, name)
    return sounds_of(np.array([name_key(name).encode()[:LONGEST_SPELLING]], SPELLING))[0][0]


def _costs_of_omitting(sounds: bytes) -> list[float]:
    vowels = [False, *_IS_VOWEL[list(sounds)], False]
    return [
        (0.2 if before or after else _SYLLABLE) if vowel else float(COSTS[0, sound])
        for sound, before, vowel, after in zip(sounds, vowels, vowels[1:], vowels[2:], strict=False)
    ]


@kernel(inline="always")
def _matched(word: np.ndarray, at: int, pattern: np.ndarray, is_vowel: np.ndarray) -> int:
    """Where `pattern` ends if it stands at `at`, else -1."""
    for letter in pattern:
        if not letter:
            break
        if letter == ord("^"):
            if at:
                return -1
        elif at < len(word) and (word[at] == letter or (letter == ord("V") and is_vowel[word[at]])):
            at += 1
        else:
            return -1
    return at


@kernel()
def _sound_out(rows: np.ndarray, rules: np.ndarray, is_vowel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sounds, places = np.zeros_like(rows), np.zeros_like(rows)
    for row in range(len(rows)):
        word, length = rows[row], np.count_nonzero(rows[row])
        if length > 3 and word[length - 1] == ord("e") and not is_vowel[word[length - 2]]:
            length -= 1  # A silent e, though it still softens a c or g.
        at = count = 0
        while at < length:
            after, first, second = at + 1, word[at], 0
            for rule in range(len(rules)):
                if rules[rule, 0, 0] == word[at] or not at:
                    end = _matched(word, at, rules[rule, 0], is_vowel)
                    if end >= 0 and _matched(word, end, rules[rule, 1], is_vowel) >= 0:
                        after, first, second = end, rules[rule, 2, 0], rules[rule, 2, 1]
                        break
            for sound in (np.int64(first), np.int64(second)):
                if sound > _SPACE and count < len(word) and (not count or sounds[row, count - 1] != sound):
                    sounds[row, count], places[row, count] = sound, at
                    count += 1
            at = after
    return sounds, places
