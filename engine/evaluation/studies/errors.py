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
from engine.evaluation.studies.columns import DOCTOR, KNOWN_PERPLEXITY, WER, bar_plot
from engine.evaluation.studies.lab import Lab, Scores, joined
from engine.evaluation.studies.verdicts import Conclusion, Row, listed, steps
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
    *(f"{low + 1:,} to {high:,}" for low, high in zip((0, *RANKS), RANKS, strict=False)),
    f"Over {RANKS[-1]:,}",
    "Not in the reports",
    "Fillers and punctuation",
)
UNSEEN, UNWRITTEN = len(REGIONS) - 2, len(REGIONS) - 1

_RARE_FROM = 5_000
_MOST_SHOWN, _MOST_FOR_A_DOCTOR = 40, 10
_FEWEST_ERRORS, _FEWEST_WORDS = 20, 50
_NOTHING = "(nothing)"
_SAID, _DRAFTED, _KIND, _WORD, _GROUP_NAME = map(Column, ("Said", "Drafted", "Kind", "Word", "Group"))
_TIMES, _WORDS, _ERRORS = (Column(name, ",") for name in ("Times", "Words said", "Errors"))
_SHARE, _ROOT_WER = Column("Share of errors", ".1%"), Column(f"{WER.name}, ignoring endings", WER.format)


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
                [recognizer_of([model], own)], [item for item in lab.items if terms[item.doctor] == own]
            )[0]
            for own in dict.fromkeys(terms.values())
        ]
    )
    found = Breakdown(lab, scores)
    by_sentence = Table(
        "By sentence",
        [Column("Sentences"), _WORDS, WER, _ROOT_WER, KNOWN_PERPLEXITY],
        [
            (name, *tally.cells(), _perplexity(model, tally.sentences))
            for name, tally in (("All", found.all), ("With only words that the reports have", found.covered))
            if tally.words
        ],
    )
    regions = [(name, *found.ranks[at].cells()) for at, name in enumerate(REGIONS) if at in found.ranks]
    rank = Column("Rank of the word in the reports (1 is the commonest)")
    by_rank = Table("By frequency rank", [rank, _WORDS, WER, _ROOT_WER], regions)
    edge = RANKS.index(_RARE_FROM) + 1
    groups = {
        "All words": found.all,
        f"The reports' {_RARE_FROM:,} commonest words": found.between(0, edge),
        "Rarer words": found.between(edge, UNSEEN),
        "Words that the reports lack": found.between(UNSEEN, UNWRITTEN),
    }
    to_add, commonest, homophones, kinds = confusion_tables(found.confusions, terms)
    by_group = group_table(groups)
    return conclude(by_group, kinds, commonest, to_add).result(
        [to_add, commonest, homophones, kinds, by_group, by_rank, by_sentence],
        [bar_plot(by_rank, [WER, _ROOT_WER])],
        [
            "Each doctor's word list and the starter model stand behind a 4-word model that was trained for "
            "the study. An added word counts against the word before it.",
            "Homophones are told from rough rules of spelling and a short list, so some are missed. Ignoring "
            "endings, words are compared by their root forms: “lungs” passes for “lung”.",
        ],
    )


def group_table(groups: Mapping[str, Tally]) -> Table:
    """The first group is all words."""
    rows = [(name, tally.errors, *tally.cells()) for name, tally in groups.items() if tally.words]
    return Table("Common and rare words", [_GROUP_NAME, _ERRORS, _WORDS, WER, _ROOT_WER], rows)


def confusion_tables(
    confusions: Mapping[str, Counter[Confusion]], terms: Mapping[str, tuple[Term, ...]]
) -> tuple[Table, Table, Table, Table]:
    everyone = sum(confusions.values(), Counter[Confusion]())
    kinds = Counter[ErrorKind]()
    for confusion, times in everyone.items():
        kinds[confusion.kind] += times * confusion.errors
    commonest = [
        (*_cells(confusion), times, confusion.kind.value) for confusion, times in everyone.most_common()
    ]
    homophones = [row[:3] for row in commonest if row[3] == ErrorKind.HOMOPHONE]
    shares = [(kind.value, errors, errors / kinds.total()) for kind, errors in kinds.most_common()]
    missed = sorted(_to_add(confusions, terms), key=lambda row: -row[-1])
    return (
        Table("Words to add", [DOCTOR, _WORD, _SAID, _DRAFTED, _TIMES], missed, (0, 1)),
        Table("Commonest confusions", [_SAID, _DRAFTED, _TIMES, _KIND], commonest[:_MOST_SHOWN]),
        Table("Homophones", [_SAID, _DRAFTED, _TIMES], homophones[:_MOST_SHOWN]),
        Table("Kinds of error", [_KIND, _ERRORS, _SHARE], shares),
    )


def conclude(by_group: Table, kinds: Table, commonest: Table, to_add: Table) -> Conclusion:
    everything, *groups = by_group.records()
    lines = [
        f"The word error rate is {WER.show(everything[WER])} for all words, and "
        f"{WER.show(everything[_ROOT_WER])} for all words if their endings are ignored."
    ]
    if everything[_ERRORS] < _FEWEST_ERRORS:
        lines.append("The errors are too few to tell what causes them.")
    else:
        lines += _causes([row for row in groups if row[_WORDS] >= _FEWEST_WORDS], kinds, commonest)
    wanted = [
        f"in the table “Words to add”, select “{row[_WORD]}”, which was missed {row[_TIMES]:,} times for "
        f"{row[DOCTOR]}, and press the Add button below it. Do the same for other words that will come again."
        for row in to_add.records()[:1]
        if row[_TIMES] > 1
    ]
    return Conclusion(lines, steps(wanted, "No word that a doctor's list could help with was missed twice."))


def _causes(groups: Sequence[Row], kinds: Table, commonest: Table) -> Iterator[str]:
    if rates := [f"{WER.show(row[WER])} for {row[_GROUP_NAME].lower()}" for row in groups]:
        yield f"The word error rate is {listed(rates)}."
    shares = {row[_KIND]: _SHARE.show(row[_SHARE]) for row in kinds.records()}
    yield f"Homophones, which sound alike, are {shares.get(ErrorKind.HOMOPHONE, 'none')} of the errors."
    swaps = (
        row
        for row in commonest.records()
        if _NOTHING not in (row[_SAID], row[_DRAFTED]) and row[_KIND] != ErrorKind.FILLER
    )
    if (row := next(swaps, None)) and row[_TIMES] > 1:
        yield (
            f"“{row[_SAID]}” was drafted as “{row[_DRAFTED]}” {row[_TIMES]:,} times; "
            "fillers and punctuation aside, no swap of words is commoner."
        )


def _to_add(
    confusions: Mapping[str, Counter[Confusion]], terms: Mapping[str, tuple[Term, ...]]
) -> Iterator[tuple[str, str, str, str, int]]:
    """Each doctor's most often missed words that suit a word list and are not on theirs."""
    for doctor, own in confusions.items():
        known = {term.text.lower() for term in terms[doctor]}
        times, examples = Counter[str](), dict[str, Confusion]()
        for confusion, count in own.most_common():
            for word in confusion.said:
                if confusion.drafted and word not in known and suits_a_word_list(word, confusion.drafted):
                    times[word] += count
                    examples.setdefault(word, confusion)
        for word, count in times.most_common(_MOST_FOR_A_DOCTOR):
            yield doctor, word, *_cells(examples[word]), count


def _cells(confusion: Confusion) -> tuple[str, str]:
    return " ".join(confusion.said) or _NOTHING, " ".join(confusion.drafted) or _NOTHING


def _perplexity(model: LanguageModel, lines: list[str]) -> float | None:
    text = "\n".join(lines)
    return (
        evaluate(model, [TrainingText(text, TextForm.TRUTH)]).perplexity_without_oov
        if literal_lines(text)
        else None
    )
