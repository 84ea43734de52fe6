"""Errors pooled by doctor, by a word's frequency rank and by sentence."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator

from engine.draft import FILLERS
from engine.lm.layout import STOP
from engine.scoring.words import literal_words
from engine.study.confusions import Confusion, compare, roots
from engine.study.lab import Grades, Lab
from engine.text.spoken import literal_lines

RANKS = (10, 30, 100, 300, 1_000, 2_000, 5_000, 10_000)
REGIONS = (
    *(f"{low + 1:,}–{high:,}" for low, high in zip((0, *RANKS), RANKS, strict=False)),
    f"Over {RANKS[-1]:,}",
    "Not in the reports",
    "Fillers and punctuation",
)
UNSEEN, UNWRITTEN = len(REGIONS) - 2, len(REGIONS) - 1


class Tally:
    def __init__(self) -> None:
        self.words = self.errors = self.root_errors = 0
        self.sentences: list[str] = []

    def add(self, words: int, errors: int, root_errors: int) -> None:
        self.words += words
        self.errors += errors
        self.root_errors += root_errors

    @property
    def wer(self) -> float:
        return self.errors / self.words

    def cells(self) -> tuple[int, float, float]:
        return self.words, self.wer, self.root_errors / self.words


class Breakdown:
    def __init__(self, lab: Lab, grades: Grades) -> None:
        self.confusions: dict[str, Counter[Confusion]] = defaultdict(Counter)
        self.ranks: dict[int, Tally] = defaultdict(Tally)
        self.all, self.covered = Tally(), Tally()
        seen = Counter(word for text in lab.texts for word in text.spoken.split() if word != STOP)
        self._regions = {
            word: bisect_left(RANKS, rank) for rank, (word, _) in enumerate(seen.most_common(), 1)
        }
        for item in lab.items:
            lab.tick()
            said, drafted = lab.said[item.id], grades.drafts[item.id]
            confusions, errors = compare(said, drafted)
            self.confusions[item.doctor].update(confusions)
            by_word = zip(errors, compare(roots(said), roots(drafted))[1], strict=True)
            for sentence in sentences(item.truth):
                self._add(sentence, [next(by_word) for _ in sentence])

    def _add(self, sentence: list[str], errors: list[tuple[int, int]]) -> None:
        written = set(literal_lines(text := " ".join(sentence)).split())
        regions = [
            self._regions.get(word, UNSEEN)
            if word not in FILLERS and (word in written or not word.isalpha())
            else UNWRITTEN
            for word in sentence
        ]
        for region, own in zip(regions, errors, strict=True):
            self.ranks[region].add(1, *own)
        for tally in [self.all] if UNSEEN in regions else [self.all, self.covered]:
            tally.add(len(sentence), *map(sum, zip(*errors, strict=True)))
            tally.sentences.append(text)

    def between(self, first: int, stop: int) -> Tally:
        pooled = Tally()
        for tally in (self.ranks[region] for region in range(first, stop) if region in self.ranks):
            pooled.add(tally.words, tally.errors, tally.root_errors)
        return pooled


def sentences(truth: str) -> Iterator[list[str]]:
    """The truth's words, cut at line ends and after a spoken period."""
    for line in truth.splitlines():
        sentence = []
        for word in literal_words(line):
            sentence.append(word)
            if word == "period":
                yield sentence
                sentence = []
        if sentence:
            yield sentence
