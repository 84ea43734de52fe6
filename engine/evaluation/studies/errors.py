"""What goes wrong in the drafts, after Adda-Decker et al.'s error analysis."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from simplemma import lemmatize

from engine.draft import FILLERS, Term
from engine.evaluation.results import Column, Result, Table
from engine.evaluation.studies.lab import Lab, Scores, joined
from engine.evaluation.studies.verdicts import DOCTOR, KNOWN_PERPLEXITY, WER, bar_plot
from engine.lm.layout import STOP
from engine.lm.measures import evaluate
from engine.lm.model import LanguageModel
from engine.lm.recipe import Recipe
from engine.lm.texts import TextForm, TrainingText
from engine.recognition.mishearings import suits_a_word_list
from engine.recognition.recognizer import recognizer_of
from engine.scoring.alignment import aligned_stretches
from engine.scoring.counts import literal_words
from engine.search.phonetics import sounds_of
from engine.search.spellings import as_spellings, fits
from engine.text.marks import MARKS
from engine.text.spoken import literal_lines

_LONGEST = 3  # Words on either side. A longer stretch is told word by word.
_MARKS = {" ".join(words) for words in MARKS}

# Common homophones whose spelling hides it, and endings that sound alike.
_ALIKE = (
    "to too two|for four fore|one won|ate eight|no know|new knew|their there they're|hear here|by buy bye|"
    "right write|whole hole|hour our|are r|see sea c|be bee b|i eye|you u|why y|tea t|oh o|would wood|"
    "which witch|weather whether|heart hart|weight wait|vein vain|pain pane|site sight cite|mucus mucous|"
    "ileum ilium|ileal ilial|callus callous|coarse course|gait gate|humerus humorous|plain plane|cord chord|"
    "principal principle|discreet discrete|oral aural|through threw|seen scene|some sum|son sun|been bin"
)
_GROUP = {word: group for group in _ALIKE.split("|") for word in group.split()}

RANKS = (10, 30, 100, 300, 1_000, 2_000, 5_000, 10_000)
REGIONS = (
    *(f"{low + 1:,}–{high:,}" for low, high in zip((0, *RANKS), RANKS, strict=False)),
    f"Over {RANKS[-1]:,}",
    "Not in the reports",
    "Fillers and punctuation",
)
UNSEEN, UNWRITTEN = len(REGIONS) - 2, len(REGIONS) - 1

_RARE_FROM = 5_000
_MOST_SHOWN, _MOST_FOR_A_DOCTOR = 40, 10
_FEWEST_ERRORS, _FEWEST_WORDS = 20, 50
_SAID, _DRAFTED, _TIMES, _KIND, _WORDS = map(Column, ("Said", "Drafted", "Times", "Kind", "Words"))


class ErrorKind(StrEnum):
    """What a confusion's two sides have in common, as the table names it."""

    FILLER = "Filler or punctuation"
    SPACING = "Same letters, other spaces"
    ROOT = "Same root"
    HOMOPHONE = "Homophone"
    DROPPED = "Dropped"
    ADDED = "Added"
    OTHER = "Other words"


@dataclass(frozen=True)
class Confusion:
    """Words that were said, and what the draft has in their place. Either side may be empty."""

    said: tuple[str, ...]
    drafted: tuple[str, ...]

    @property
    def errors(self) -> int:
        return max(len(self.said), len(self.drafted))

    @property
    def kind(self) -> ErrorKind:
        if any(side and all(word in FILLERS for word in side) for side in (self.said, self.drafted)):
            return ErrorKind.FILLER
        if not (self.said and self.drafted):
            if " ".join(self.said + self.drafted) in _MARKS:
                return ErrorKind.FILLER
            return ErrorKind.DROPPED if self.said else ErrorKind.ADDED
        if "".join(self.said) == "".join(self.drafted):
            return ErrorKind.SPACING
        if sound_alike("".join(self.said), "".join(self.drafted)):
            return ErrorKind.HOMOPHONE
        return ErrorKind.ROOT if roots(self.said) == roots(self.drafted) else ErrorKind.OTHER


def confusions_of(said: Sequence[str], drafted: Sequence[str]) -> tuple[list[Confusion], list[int]]:
    """The confusions, and the errors at each word said. An added word counts against the one before it."""
    confusions, errors = [], [0] * len(said)
    for stretch in aligned_stretches(said, drafted):
        if stretch.same:
            continue
        place = max(stretch.reference.start - 1, 0)
        for at, _ in stretch.pairs:
            place = place if at is None else at
            errors[place] += 1
        if len(stretch.pairs) <= _LONGEST:
            confusions.append(Confusion(tuple(said[stretch.reference]), tuple(drafted[stretch.hypothesis])))
        else:
            confusions += [
                Confusion(() if at is None else (said[at],), () if to is None else (drafted[to],))
                for at, to in stretch.pairs
            ]
    return confusions, errors


def sound_alike(first: str, second: str) -> bool:
    if first in _GROUP and _GROUP[first] == _GROUP.get(second):
        return True
    if not (fits(first) and fits(second)):
        return False
    sounds, _ = sounds_of(as_spellings([first, second]))
    # The rough sounds drop a final e, which would make "not" sound like "note".
    return bool(sounds[0] == sounds[1]) and first + "e" != second and second + "e" != first


def roots(words: Sequence[str]) -> list[str]:
    return list(map(_root, words))


@cache
def _root(word: str) -> str:
    return lemmatize(word.removesuffix("'s") or word, "en").lower()


class Tally:
    """The words and errors of one group of words or sentences."""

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
    """The errors by doctor, by the frequency rank of the word said, and by sentence."""

    def __init__(self, lab: Lab, scores: Scores) -> None:
        self.confusions: dict[str, Counter[Confusion]] = defaultdict(Counter)
        self.ranks: dict[int, Tally] = defaultdict(Tally)
        self.all, self.covered = Tally(), Tally()
        seen = Counter(word for text in lab.texts for word in text.spoken.split() if word != STOP)
        self._regions = {
            word: bisect_left(RANKS, rank) for rank, (word, _) in enumerate(seen.most_common(), 1)
        }
        for item in lab.items:
            lab.tick()
            said, drafted = lab.said[item.id], scores.transcripts[item.id].words
            confusions, errors = confusions_of(said, drafted)
            self.confusions[item.doctor].update(confusions)
            by_word = zip(errors, confusions_of(roots(said), roots(drafted))[1], strict=True)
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


def inputs(lab: Lab) -> dict[str, tuple[Term, ...]]:
    return {doctor: lab.workspace.words.in_effect(doctor) for doctor in lab.doctors}


def run(lab: Lab) -> Result:
    terms = inputs(lab)
    lab.begin("Drafting the dictations", len(set(terms.values())))
    model = lab.train(lab.texts, Recipe())
    scores = joined(
        [
            lab.score(
                recognizer_of([model], own), [item for item in lab.items if terms[item.doctor] == own], False
            )
            for own in dict.fromkeys(terms.values())
        ]
    )
    found = Breakdown(lab, scores)
    everyone = sum(found.confusions.values(), Counter[Confusion]())
    kinds = Counter[ErrorKind]()
    for confusion, times in everyone.items():
        kinds[confusion.kind] += times * confusion.errors
    commonest = [
        (*_cells(confusion), times, confusion.kind.value) for confusion, times in everyone.most_common()
    ]
    regions = [(name, *found.ranks[at].cells()) for at, name in enumerate(REGIONS) if at in found.ranks]
    rates = WER, Column("WER on root forms", WER.format)
    by_rank = Table("By frequency rank", [Column("Rank"), _WORDS, *rates], regions)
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
                [row[:3] for row in commonest if row[3] == ErrorKind.HOMOPHONE][:_MOST_SHOWN],
            ),
            Table(
                "Kinds of error",
                [_KIND, Column("Errors", ","), Column("Share", ".1%")],
                [(kind.value, errors, errors / kinds.total()) for kind, errors in kinds.most_common()],
            ),
            by_rank,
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
        [bar_plot(by_rank, rates)],
        [
            "Drafted as in the editor, with each doctor's word list and the starter model behind a 4-gram "
            "that was trained for the study. An added word counts against the word before it.",
            "Homophones are told from rough rules of spelling and a short list, so some are missed.",
        ],
    )


def _finding(found: Breakdown, kinds: Counter[ErrorKind], confusions: Counter[Confusion]) -> str:
    _, wer, root_wer = found.all.cells()
    if found.all.errors < _FEWEST_ERRORS:
        return f"The WER is {wer:.2%}. The errors are too few to tell what causes them."
    told = [
        f"The WER is {wer:.2%}, and {root_wer:.2%} on root forms.",
        f"Homophones are {kinds[ErrorKind.HOMOPHONE] / kinds.total():.0%} of the errors.",
    ]
    edge = RANKS.index(_RARE_FROM) + 1
    groups = {
        f"among the {_RARE_FROM:,} commonest words": found.between(0, edge),
        "among rarer ones": found.between(edge, UNSEEN),
        "for words that the reports lack": found.between(UNSEEN, UNWRITTEN),
        "in sentences with no such word": found.covered,
    }
    if rates := [
        f"{tally.wer:.1%} {where}" for where, tally in groups.items() if tally.words >= _FEWEST_WORDS
    ]:
        told.append(f"The WER is {', '.join(rates)}.")
    swaps = (
        pair
        for pair in confusions.most_common()
        if pair[0].said and pair[0].drafted and pair[0].kind != ErrorKind.FILLER
    )
    if (commonest := next(swaps, None)) and commonest[1] > 1:
        said, drafted = _cells(commonest[0])
        told.append(f"The commonest confusion is “{drafted}” for “{said}”, {commonest[1]} times.")
    return " ".join(told)


def _to_add(
    confusions: Mapping[str, Counter[Confusion]], terms: Mapping[str, tuple[Term, ...]]
) -> Iterator[tuple[str, str, str, str, int]]:
    """Each doctor's most often missed words that suit a word list and are not on theirs."""
    for doctor, own in confusions.items():
        listed = {term.text.lower() for term in terms[doctor]}
        times, examples = Counter[str](), dict[str, Confusion]()
        for confusion, count in own.most_common():
            for word in confusion.said:
                if confusion.drafted and word not in listed and suits_a_word_list(word, confusion.drafted):
                    times[word] += count
                    examples.setdefault(word, confusion)
        for word, count in times.most_common(_MOST_FOR_A_DOCTOR):
            yield doctor, word, *_cells(examples[word]), count


def _cells(confusion: Confusion) -> tuple[str, str]:
    return " ".join(confusion.said) or "(nothing)", " ".join(confusion.drafted) or "(nothing)"


def _perplexity(model: LanguageModel, lines: list[str]) -> float | None:
    text = "\n".join(lines)
    return (
        evaluate(model, [TrainingText(text, TextForm.TRUTH)]).perplexity_without_oov
        if literal_lines(text)
        else None
    )
