"""What goes wrong in the drafts, after Adda-Decker et al.'s error analysis."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from engine.comparison.results import Column, Plot, Result, Series, Table
from engine.draft import FILLERS, Term
from engine.lm.documents import Document, Form
from engine.lm.layout import STOP
from engine.lm.measures import evaluate
from engine.lm.model import Model
from engine.lm.recipe import Recipe
from engine.recognition.drafter import drafter_of
from engine.recognition.vocabulary import vocabulary
from engine.scoring.words import literal_words
from engine.search.spellings import as_spellings
from engine.study.confusions import Confusion, Kind, compare, roots
from engine.study.lab import Grades, Lab, joined
from engine.study.verdicts import DOCTOR, KNOWN_PERPLEXITY, WER
from engine.text.marks import MARKS
from engine.text.spoken import literal_lines

_RANKS = (10, 30, 100, 300, 1_000, 2_000, 5_000, 10_000)
_RARE_FROM = 5_000
_REGIONS = (
    *(f"{low + 1:,}–{high:,}" for low, high in zip((0, *_RANKS), _RANKS, strict=False)),
    f"Over {_RANKS[-1]:,}",
    "Not in the reports",
    "Fillers and punctuation",
)
_UNSEEN, _UNWRITTEN = len(_REGIONS) - 2, len(_REGIONS) - 1
_MOST_SHOWN, _MOST_FOR_A_DOCTOR = 40, 15
_FEWEST_ERRORS, _FEWEST_WORDS = 20, 50
_EVERYDAY = 1e-5  # On a word list, a word this common in English would turn up where it was not said.
_SAID, _DRAFTED, _TIMES, _KIND, _WORDS = map(Column, ("Said", "Drafted", "Times", "Kind", "Words"))


def inputs(lab: Lab) -> dict[str, tuple[Term, ...]]:
    return {doctor: lab.workspace.words.in_effect(doctor) for doctor in lab.doctors}


def run(lab: Lab) -> Result:
    terms = inputs(lab)
    lab.begin("Drafting the dictations", len(set(terms.values())))
    model = lab.train(lab.texts, Recipe())
    grades = joined(
        [
            lab.grade(
                drafter_of([model], own), [case for case in lab.cases if terms[case.doctor] == own], False
            )
            for own in dict.fromkeys(terms.values())
        ]
    )
    found = _Findings(lab, grades)
    everyone = sum(found.confusions.values(), Counter[Confusion]())
    kinds = Counter[Kind]()
    for confusion, times in everyone.items():
        kinds[confusion.kind] += times * confusion.errors
    commonest = [
        (*_cells(confusion), times, confusion.kind.value) for confusion, times in everyone.most_common()
    ]
    regions = [(name, *found.ranks[at].cells()) for at, name in enumerate(_REGIONS) if at in found.ranks]
    rates = WER, Column("WER on root forms", WER.format)
    bars = [
        Series(rate.name, range(len(regions)), [row[at] for row in regions], "bars")
        for at, rate in enumerate(rates, 2)
    ]
    return Result(
        "",
        _finding(found, kinds, everyone),
        [
            Table(
                "Words to add",
                [DOCTOR, Column("Word"), _SAID, _DRAFTED, _TIMES],
                list(_to_add(found.confusions, terms)),
                (0, 1),
            ),
            Table("Commonest confusions", [_SAID, _DRAFTED, _TIMES, _KIND], commonest[:_MOST_SHOWN]),
            Table(
                "Homophones",
                [_SAID, _DRAFTED, _TIMES],
                [row[:3] for row in commonest if row[3] == Kind.HOMOPHONE][:_MOST_SHOWN],
            ),
            Table(
                "Kinds of error",
                [_KIND, Column("Errors", ","), Column("Share", ".1%")],
                [(kind.value, errors, errors / kinds.total()) for kind, errors in kinds.most_common()],
            ),
            Table("By frequency rank", [Column("Rank"), _WORDS, *rates], regions),
            Table(
                "By sentence",
                [Column("Sentences"), _WORDS, *rates, KNOWN_PERPLEXITY],
                [
                    (name, *tally.cells(), _perplexity(model, tally.sentences))
                    for name, tally in (("All", found.all), ("With no OOV word", found.covered))
                    if tally.words
                ],
            ),
        ],
        [
            Plot(
                "Errors by frequency rank",
                Column("Rank in the reports"),
                Column("WER", ".0%"),
                bars,
                [row[0] for row in regions],
            )
        ],
        [
            "Drafted as in the editor, with each doctor's word list and the starter model behind a 4-gram "
            "that was trained for the study. An added word counts against the word before it.",
            "Homophones are told from rough rules of spelling and a short list, so some are missed.",
        ],
    )


class _Tally:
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


class _Findings:
    def __init__(self, lab: Lab, grades: Grades) -> None:
        self.confusions: dict[str, Counter[Confusion]] = defaultdict(Counter)
        self.ranks: dict[int, _Tally] = defaultdict(_Tally)
        self.all, self.covered = _Tally(), _Tally()
        seen = Counter(word for text in lab.texts for word in text.spoken.split() if word != STOP)
        self._regions = {
            word: bisect_left(_RANKS, rank) for rank, (word, _) in enumerate(seen.most_common(), 1)
        }
        for case in lab.cases:
            lab.tick()
            said, drafted = lab.said[case.id], grades.drafts[case.id]
            confusions, errors = compare(said, drafted)
            self.confusions[case.doctor].update(confusions)
            by_word = zip(errors, compare(roots(said), roots(drafted))[1], strict=True)
            for sentence in sentences(case.truth):
                self._add(sentence, [next(by_word) for _ in sentence])

    def _add(self, sentence: list[str], errors: list[tuple[int, int]]) -> None:
        written = set(literal_lines(text := " ".join(sentence)).split())
        regions = [
            self._regions.get(word, _UNSEEN)
            if word not in FILLERS and (word in written or not word.isalpha())
            else _UNWRITTEN
            for word in sentence
        ]
        for region, own in zip(regions, errors, strict=True):
            self.ranks[region].add(1, *own)
        for tally in [self.all] if _UNSEEN in regions else [self.all, self.covered]:
            tally.add(len(sentence), *map(sum, zip(*errors, strict=True)))
            tally.sentences.append(text)

    def between(self, first: int, stop: int) -> _Tally:
        pooled = _Tally()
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


def _finding(found: _Findings, kinds: Counter[Kind], confusions: Counter[Confusion]) -> str:
    _, wer, root_wer = found.all.cells()
    if found.all.errors < _FEWEST_ERRORS:
        return f"The WER is {wer:.2%}. The errors are too few to tell what causes them."
    told = [
        f"The WER is {wer:.2%}, and {root_wer:.2%} on root forms.",
        f"Homophones are {kinds[Kind.HOMOPHONE] / kinds.total():.0%} of the errors.",
    ]
    edge = _RANKS.index(_RARE_FROM) + 1
    groups = {
        f"among the {_RARE_FROM:,} commonest words": found.between(0, edge),
        "among rarer ones": found.between(edge, _UNSEEN),
        "for words that the reports lack": found.between(_UNSEEN, _UNWRITTEN),
        "in sentences with no such word": found.covered,
    }
    if rates := [
        f"{tally.wer:.1%} {where}" for where, tally in groups.items() if tally.words >= _FEWEST_WORDS
    ]:
        told.append(f"The WER is {', '.join(rates)}.")
    swaps = (
        pair
        for pair in confusions.most_common()
        if pair[0].said and pair[0].drafted and pair[0].kind != Kind.FILLER
    )
    if (commonest := next(swaps, None)) and commonest[1] > 1:
        said, drafted = _cells(commonest[0])
        told.append(f"The commonest confusion is “{drafted}” for “{said}”, {commonest[1]} times.")
    return " ".join(told)


def _to_add(
    confusions: Mapping[str, Counter[Confusion]], terms: Mapping[str, tuple[Term, ...]]
) -> Iterator[tuple[str, str, str, str, int]]:
    """Each doctor's most often missed words that are neither everyday English nor on their list."""
    for doctor, own in confusions.items():
        listed = {term.text.lower() for term in terms[doctor]}
        times, examples = Counter[str](), dict[str, Confusion]()
        for confusion, count in own.most_common():
            for word in confusion.said:
                if word not in listed and _worth_listing(word):
                    times[word] += count
                    examples.setdefault(word, confusion)
        for word, count in times.most_common(_MOST_FOR_A_DOCTOR):
            yield doctor, word, *_cells(examples[word]), count


def _worth_listing(word: str) -> bool:
    if len(word) < 4 or word in FILLERS or (word,) in MARKS or not word.replace("'", "").isalpha():
        return False
    words, spelling = vocabulary(), as_spellings([word])
    place = words.spellings.searchsorted(spelling)
    return not (words.spellings.take(place, mode="clip") == spelling and words.general[place] > _EVERYDAY)


def _cells(confusion: Confusion) -> tuple[str, str]:
    return " ".join(confusion.said) or "(nothing)", " ".join(confusion.drafted) or "(nothing)"


def _perplexity(model: Model, lines: list[str]) -> float | None:
    text = "\n".join(lines)
    return (
        evaluate(model, [Document(text, Form.TRUTH)]).perplexity_without_oov if literal_lines(text) else None
    )
