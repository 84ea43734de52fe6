"""Written reports to the words that a doctor would have said."""

import re
import zlib
from bisect import bisect
from itertools import accumulate

from engine.draft import FILLERS
from engine.text.files import plain_marks
from engine.text.marks import COMMANDS, MARKS, SENTENCE_MARKS, is_plain_word, names_of
from engine.text.numbers import MONTHS, Ways, cardinal
from engine.text.readings import TITLES, UNITS, combine, ranked, readings

_WAYS_IN_TRAINING = 6
_MOST_REMEMBERED = 500_000
_LONGEST_SPAN_VARIED = 400  # Characters.
_LINE_ENDS = SENTENCE_MARKS | {":"}

# Private characters: a space inside a token, the start of a list item, a period that ends no
# sentence, and the brackets of a token with several readings.
_GLUE, _ITEM, _DOT, _OPEN, _CLOSE = "\x01", "\x02", "\x03", "\x04", "\x05"
_PRIVATE = re.compile("[\x01-\x05]")

# Each pattern starts with a literal, which lets `re` skip ahead at the speed of a string search.
_AFTER_NUMBER = re.compile(rf" (?<=\d )(?=(?:(?i:{'|'.join(UNITS)})|[xX×] ?[\d.]+|\d/\d)\b)")
_BEFORE_NUMBER = re.compile(
    rf" (?=\d)(?:(?<=[ \x01][xX] )|(?<=q\. )|{'|'.join(f'(?<={month.title()} )' for month in MONTHS)})"
)
_LIST_ITEM = re.compile(r"\n[ \t]*(?=#?\d\d?[.)][ \t])")
_INNER_PERIOD = re.compile(r"\.(?:(?= +[a-z])(?<![a-z]{5}\.)|(?<=\bNo\.)(?= \d)|(?<= [A-Z]\.)(?= [A-Z]\.))")
_PUNCTUATION = re.compile(
    r"""((?<!\d)[,:]|[,:](?!\d)|[;?!()“”]|\.(?=["')”]*$)|(?<=[a-z]{3})\.(?=[A-Z][a-z]))"""
)
_ENDS_NO_SENTENCE = re.compile(rf"(?:^|\W)(?:{'|'.join(TITLES)}|p\.o|q|i\.e|e\.g)$")
_CHOICE = re.compile(f"{_OPEN}([^{_CLOSE}]*){_CLOSE}")
_SPOKEN_MARK = re.compile(
    rf"\b(?:{'|'.join(sorted((' '.join(words) for words in [*MARKS, *COMMANDS]), key=len, reverse=True))})\b"
)


class _Said(dict[str, str]):
    """Each distinct token is worked out once. One with several readings is left for `_choose`."""

    def __init__(self, punctuation: bool) -> None:
        self._punctuation = punctuation

    def __missing__(self, token: str) -> str:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        said = []
        for part, mark in _parts(token):
            if ways := [way for way in _part_ways(part, _WAYS_IN_TRAINING) if way[0]]:
                said.append(ways[0][0] if len(ways) == 1 else _choice(ways))
            if self._punctuation and mark and mark in ".,:;?":
                said.append(names_of(mark)[0])
            if mark in _LINE_ENDS:
                said.append("\n")
        self[token] = " ".join(said)
        return self[token]


_SAID = {punctuation: _Said(punctuation) for punctuation in (False, True)}


def spoken_lines(text: str, punctuation: bool = False) -> str:
    """A report as training text: a sentence or heading a line, in lower-case words with single spaces.

    Where there are several ways to say a thing, each occurrence gets one, in proportion to how
    common it is. The same text always gives the same result.
    """
    say = _SAID[punctuation].__getitem__
    lines: list[str] = []
    for line in _tokenizable(text).split("\n"):
        if said := " ".join(map(say, line.split())).strip():
            if punctuation and lines:
                heading = line.partition(":")[0].isupper()
                said = f"{'new paragraph' if heading else 'new line'} {said}"
            lines.append(said)
    seed = zlib.crc32(plain_marks(text).encode(errors="replace"))
    return _tidy(_CHOICE.sub(lambda found: _choose(found, seed), "\n".join(lines)))


def literal_lines(truth: str) -> str:
    """A truth file as training text like that of `spoken_lines`: no fillers, marks or commands."""

    def unspoken(found: re.Match[str]) -> str:
        before = found.string[max(found.start() - 30, 0) : found.start()].split(" ")
        after = found.string[found.end() : found.end() + 30].split(" ")
        if is_plain_word(before[max(len(before) - 2, 0)], found[0], after[min(1, len(after) - 1)]):
            return found[0]
        return "\n" if MARKS.get(tuple(found[0].split()), "\n") in _LINE_ENDS else ""

    lines = (re.findall(r"\w+(?:'\w+)*", line) for line in truth.lower().replace("’", "'").splitlines())
    words = "\n".join(" ".join(word for word in line if word not in FILLERS) for line in lines)
    return _tidy(_SPOKEN_MARK.sub(unspoken, words))


def spoken_forms(written: str, limit: int = 12, clipped: bool = False) -> list[list[str]]:
    """The likely ways a short span was said, likeliest first. Punctuation may be spoken or not.

    `clipped` is that of `readings`.
    """
    written = re.sub(r"(?<=\d) to (?=\d)", "-", written) if clipped else written  # Its "to" may be unsaid.
    best: Ways = [("", 1.0)]
    tokens = re.findall(r"\n\s*\n|\n|\S+", _tokenizable(written)[1:])
    kept = limit if len(written) <= _LONGEST_SPAN_VARIED else 1
    for token in tokens:
        if token.isspace():
            best = combine(best, ranked("|new paragraph|new line", 0.4), kept)
        for part, mark in _parts(token.strip()):
            best = combine(best, _part_ways(part, limit, clipped), kept)
            if mark:
                best = combine(best, ranked(f"|{names_of(mark)[0]}", 0.5), kept)
    return [way.split() for way, _ in best]


def _tokenizable(text: str) -> str:
    """Ties together what is read together, so that splitting on spaces gives whole tokens."""
    text = _LIST_ITEM.sub("\n" + _ITEM, "\n" + _PRIVATE.sub(" ", text).replace("\xa0", " "))
    return _BEFORE_NUMBER.sub(_GLUE, _AFTER_NUMBER.sub(_GLUE, _INNER_PERIOD.sub(_DOT, text)))


def _parts(token: str) -> list[tuple[str, str]]:
    """A token's stretches of text, each with the punctuation mark that follows it, if any."""
    if token.startswith(_ITEM):
        return [(token, "")]
    pieces = [*_PUNCTUATION.split(token.replace(_GLUE, " ")), ""]
    return [
        (part, "" if mark == "." and _ENDS_NO_SENTENCE.search(part) else mark)
        for part, mark in zip(pieces[::2], pieces[1::2], strict=True)
    ]


def _part_ways(part: str, limit: int, clipped: bool = False) -> Ways:
    if part.startswith(_ITEM):
        number = cardinal(int(part.strip(_ITEM + _DOT + "#.)")))
        return [(f"number {number}", 1.0), (number, 0.15), ("next number", 0.03)]
    if part == "No" + _DOT:
        return [("number", 1.0)]
    return readings(part.replace(_DOT, "."), limit, clipped)


def _choice(ways: Ways) -> str:
    total = sum(share for _, share in ways)
    bounds = accumulate(share / total for _, share in ways)
    return (
        _OPEN + "|".join(f"{bound:.3f}{way}" for (way, _), bound in zip(ways, bounds, strict=True)) + _CLOSE
    )


def _choose(found: re.Match[str], seed: int) -> str:
    ways = found[1].split("|")
    draw = (seed + found.start()) * 0x9E3779B1 % 2**32 / 2**32
    return ways[min(bisect(ways, f"{draw:.3f}"), len(ways) - 1)][5:]


def _tidy(text: str) -> str:
    lines = (" ".join(line.split()) if "  " in line else line.strip() for line in text.split("\n"))
    return "".join(f"{line}\n" for line in lines if line)
