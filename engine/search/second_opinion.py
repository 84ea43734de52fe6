"""The transducer's reading of one segment, lined up with the search's words."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.acoustic.transducer import Prefix, PrefixTree, letters_of, transducer
from engine.draft import VoicePunctuation
from engine.scoring.alignment import aligned_stretches, count
from engine.search.greedy import FrameWord
from engine.search.lm_weights import UNWRITTEN
from engine.text.spoken import literal_lines, spoken_forms

_HUM = re.compile(r"m+(-?hm+)?", re.IGNORECASE)  # Not millimeters.
_END = "\0"  # Stands for the end of the segment, after some letters.
_BEAM, _WIDTH = 2, 3.0
_SAME_FRAMES = 10  # The two models place the same word at most this far apart.
_REACH = 5  # In words, to the nearest agreement. Farther from one, the transducer has no say.
_DROPPED = 3  # With this many words fewer than ours, it has skipped speech.
_WAYS, _WAYS_WIDTH = 2, 2.0  # The ways to write the same letters that are followed.
_HOPELESS = 14.0  # A text counts as no more than this below the transducer's own.

_Question = tuple[Prefix, str, Prefix]  # The arguments of a `_LetterSearch`.


@dataclass(frozen=True)
class WrittenWord:
    """A word as the transducer wrote it, and the words that were said for it: "40%," and "forty percent"."""

    letters: str
    spoken: list[str]
    first: Prefix  # Its first and last tokens that hold letters.
    last: Prefix

    @property
    def score(self) -> float:
        return self.last.score - self.first.score + math.log(self.first.probability)


@dataclass(frozen=True)
class Window:
    """Our words from `first` up to `last`, and the transducer's for the same sound, between agreements."""

    first: int
    last: int
    before: WrittenWord | None  # None at an end of the segment.
    within: list[WrittenWord]
    after: WrittenWord | None


class SecondOpinion:
    """What the transducer wrote for a segment, where that agrees with `words`, and how it scores others."""

    def __init__(self, encodings: np.ndarray, words: Sequence[FrameWord]) -> None:
        self._tree, self._hypotheses, self._scores = _decoded(encodings.tobytes(), encodings.shape[1])
        self._words = words
        self._best = _Lineup(self._written(self._hypotheses[0]), words)
        self.agreeing = self._best.agreeing  # By word of ours: the transducer's, or None.

    def proposals(self) -> Iterator[tuple[int, int, list[str]]]:
        """The transducer's words and alternatives for ours from `first` up to `last`, where they differ."""
        for ending in self._hypotheses:
            for first, last, theirs in _Lineup(self._written(ending), self._words).differences:
                if last - first - len(theirs) < _DROPPED:
                    yield first, last, theirs
                    yield from _parts(first, last, theirs)

    def preferences(self, rivals: Sequence[tuple[int, int, str]]) -> np.ndarray:
        """Two rows: how much likelier it finds each rival than our words, and how many words nearer its own.

        Both are zero where it has no say.
        """
        texts = [word.text for word in self._words]
        pairs = []
        for at, (first, last, rival) in enumerate(rivals):
            if window := self._window(first, last):
                theirs = tuple(part for word in window.within for part in word.spoken)
                for sign, middle in ((1, [rival]), (-1, texts[first:last])):
                    words = " ".join(
                        [*texts[window.first : first], *middle, *texts[last : window.last]]
                    ).split()
                    keys = [self._question(window, way) for way in _ways(window, " ".join(words))]
                    pairs.append((at, sign, keys, _errors(theirs, tuple(words))))
        scores = self._scores
        new = dict.fromkeys(key for _, _, keys, _ in pairs for key in keys if key not in scores)
        running = searches = [_LetterSearch(self._tree, *key) for key in new]
        while running := [search for search in running if search.go_on()]:
            self._tree.expand(prefix for search in running for prefix in search.wanted)
        scores.update(zip(new, [search.score for search in searches], strict=True))
        result = np.zeros((2, len(rivals)))
        for at, sign, keys, errors in pairs:
            result[:, at] += sign * max(scores[key] for key in keys), -sign * errors
        return result

    def has_say(self, at: int) -> bool:
        """False for a word of ours in a stretch that it dropped, or heard quite otherwise."""
        return self._window(at, at + 1) is not None

    def punctuation(self, at: int) -> VoicePunctuation | None:
        """For one of our words. None unless the transducer ended a word of its own there."""
        if (number := self._best.near_ending.get(at)) is None:
            return None
        word, tokens = self._best.written[number], self._tree.model.tokens
        marks: dict[str, float] = defaultdict(float)
        for token, probability in self._tree.following(word.last).items():
            marks[tokens[token][:1]] += probability
        firsts = [
            (tokens[token].strip(), probability)
            for token, probability in self._tree.following(word.first.parent or self._tree.root).items()
        ]
        capital, small = (
            sum(p for text, p in firsts if case(text[:1])) for case in (str.isupper, str.islower)
        )
        return VoicePunctuation(
            capital=round(capital / max(capital + small, 1e-9), 3),
            comma=round(marks[","], 3),
            stop=round(marks["."] + marks["!"], 3),
            question=round(marks["?"], 3),
            segment_end=at == len(self._words) - 1,
        )

    def _window(self, first: int, last: int) -> Window | None:
        """The smallest around our words from `first` up to `last`. None where the transducer has no say."""
        written, ending, beginning = self._best.written, self._best.ending, self._best.beginning
        left = next((at for at in range(first - 1, -1, -1) if at in ending), -1)
        right = next((at for at in range(last, len(self._words)) if at in beginning), len(self._words))
        start, stop = ending.get(left, -1) + 1, beginning.get(right, len(written))
        fewer = right - left - 1 - sum(len(word.spoken) for word in written[start:stop])
        if max(first - left, right - last + 1) > _REACH or fewer >= _DROPPED:
            return None
        before, after = written[start - 1] if start else None, written[stop] if written[stop:] else None
        return Window(left + 1, right, before, written[start:stop], after)

    def _written(self, ending: Prefix) -> list[WrittenWord]:
        model, ours = self._tree.model, f" {' '.join(word.text for word in self._words)} "
        groups: list[list[Prefix]] = []
        for link in ending.chain():
            if not groups or model.tokens[link.token].startswith(" "):
                groups.append([])
            groups[-1].append(link)
        written: list[WrittenWord] = []
        for group in groups:
            text = "".join(model.tokens[link.token] for link in group)
            lettered = [link for link in group if model.letters[link.token]]
            after_figure = bool(written) and written[-1].letters[-1].isdecimal()
            if lettered and (forms := _spoken(text.strip().rstrip(".,?!:"), after_figure)):
                spoken = next((form for form in forms if f" {form} " in ours), forms[0])
                written.append(WrittenWord(letters_of(text), spoken.split(), lettered[0], lettered[-1]))
        return written

    def _question(self, window: Window, letters: str) -> _Question:
        start, after = window.before.last if window.before else self._tree.root, window.after
        own = after.last if after else self._hypotheses[0]
        return start, letters + (after.letters if after else _END), own


@lru_cache(maxsize=16)
def _decoded(encodings: bytes, channels: int) -> tuple[PrefixTree, list[Prefix], dict[_Question, float]]:
    """The tree, its best texts, and room for the scores of others.

    Kept for a few minutes of sound, since each model in a comparison asks much the same of it.
    """
    tree = PrefixTree(transducer(), np.frombuffer(encodings, np.int8).reshape(-1, channels))
    return tree, [own.prefix for own in tree.n_best(_BEAM, _WIDTH)] or [tree.root], {}


@lru_cache(maxsize=1 << 11)
def _errors(theirs: tuple[str, ...], ours: tuple[str, ...]) -> int:
    return count(theirs, ours).errors


@lru_cache(maxsize=1 << 14)
def _spoken(written: str, after_figure: bool) -> list[str]:
    """Nothing for a word of another language, which it may take an accent for."""
    if _HUM.fullmatch(written) and not after_figure:
        return [letters_of(written)]
    return [" ".join(form) for form in spoken_forms(written) if form] if written.isascii() else []


def _parts(first: int, last: int, theirs: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    """The ends of a difference, since each model may have half of it right."""
    if max(last - first, len(theirs)) > 1 and first < last and theirs:
        yield first, first + 1, theirs[:1]
        yield last - 1, last, theirs[-1:]
        yield first + 1, last, theirs[1:]
        yield first, last - 1, theirs[:-1]


def _ways(window: Window, text: str) -> set[str]:
    """The letters that the transducer might write for `text`: in its own figures, and without "um"."""
    figures = f" {text} "
    for word in window.within:
        figures = figures.replace(f" {' '.join(word.spoken)} ", f" {word.letters} ")
    forms = {text, figures}
    if not UNWRITTEN.isdisjoint(text.split()):
        forms |= set(map(literal_lines, forms))
    return set(map(letters_of, forms))


class _Lineup:
    """One of the transducer's texts, aligned with our words."""

    def __init__(self, written: list[WrittenWord], words: Sequence[FrameWord]) -> None:
        self.written = written
        ours = [(part, at) for at, word in enumerate(words) for part in word.text.split()]
        theirs = [(part, at) for at, word in enumerate(written) for part in word.spoken]
        self.agreeing: list[WrittenWord | None] = [None] * len(words)
        # By word of ours: the written word that begins or ends with it, and that ends where it does.
        self.beginning: dict[int, int] = {}
        self.ending: dict[int, int] = {}
        self.near_ending: dict[int, int] = {}
        self.differences: list[tuple[int, int, list[str]]] = []
        owners = [-1, *(at for _, at in ours), len(words)], [-1, *(at for _, at in theirs), len(written)]

        def edge(mine: int, other: int) -> bool:
            return all(owner[at] != owner[at + 1] for owner, at in zip(owners, (mine, other), strict=True))

        for stretch in aligned_stretches([part for part, _ in ours], [part for part, _ in theirs]):
            mine, other = stretch.reference, stretch.hypothesis
            spelled = ("".join(part for part, _ in parts) for parts in (ours[mine], theirs[other]))
            same = len(set(map(letters_of, spelled))) == 1
            pairs = [(at, other.start + at - mine.start) for at in range(mine.start, mine.stop)]
            if not stretch.same and not same and edge(mine.start, 0) and edge(mine.stop, 0):
                span = owners[0][mine.start + 1], owners[0][mine.stop + 1]
                self.differences.append((*span, [part for part, _ in theirs[other]]))
            if not stretch.same and len(pairs) != other.stop - other.start:
                pairs = [(mine.stop - 1, other.stop - 1)] if pairs and other.stop > other.start else []
            for at, other_at in pairs:
                word, number = ours[at][1], theirs[other_at][1]
                frames = written[number].first.frame, written[number].last.frame
                if not frames[0] - _SAME_FRAMES < words[word].start < frames[1] + _SAME_FRAMES:
                    continue
                if edge(at + 1, other_at + 1):
                    self.near_ending[word] = number
                if stretch.same:
                    self.agreeing[word] = written[number]
                    if edge(at, other_at):
                        self.beginning[word] = number
                    if edge(at + 1, other_at + 1):
                        self.ending[word] = number


class _LetterSearch:
    """Sums the ways in which the transducer may write some letters after `start`."""

    def __init__(self, tree: PrefixTree, start: Prefix, letters: str, own: Prefix) -> None:
        self._tree, self._letters = tree, letters
        self._own = own.score + (
            math.log(tree.following(own).get(tree.model.blank, 1)) if _END in letters else 0
        )
        self._waiting: dict[int, list[Prefix]] = defaultdict(list, {0: [start]})
        self._total = math.exp(-_HOPELESS)
        self.wanted: list[Prefix] = []

    @property
    def score(self) -> float:
        return math.log(self._total)

    def go_on(self) -> bool:
        """As far as the tree has grown. True if it needs `wanted` expanded."""
        while self._waiting:
            done = min(self._waiting)
            best = max(prefix.score for prefixes in self._waiting.values() for prefix in prefixes)
            floor = max(best, self._own + self.score) - _WAYS_WIDTH
            likely = [prefix for prefix in self._waiting[done] if prefix.score > floor]
            self.wanted = sorted(likely, key=lambda prefix: -prefix.score)[:_WAYS]
            if any(prefix.following is None for prefix in self.wanted):
                return True
            del self._waiting[done]
            for prefix in self.wanted:
                self._extend(prefix, done)
        return False

    def _extend(self, prefix: Prefix, done: int) -> None:
        model, least, rest = self._tree.model, self._own - _HOPELESS, self._letters[done:]
        following = self._tree.following(prefix)
        for token in sorted(following.keys() & _beginnings(rest)):
            if (score := prefix.score + math.log(following[token])) > least:
                more = len(_END if token == model.blank else model.letters[token])
                if more == len(rest):
                    self._total += math.exp(score - self._own)
                else:
                    self._waiting[done + more].append(self._tree.child(prefix, token))


@lru_cache(maxsize=1 << 10)
def _beginnings(letters: str) -> frozenset[int]:
    model = transducer()
    return frozenset([*model.beginnings(letters), *[model.blank] * (letters == _END)])
