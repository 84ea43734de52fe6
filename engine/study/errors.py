"""What goes wrong in the drafts, after Adda-Decker et al.'s error analysis."""

from collections import Counter
from collections.abc import Iterator, Mapping

from engine.comparison.results import Column, Result, Table
from engine.draft import FILLERS, Term
from engine.lm.documents import TextForm, TrainingText
from engine.lm.measures import evaluate
from engine.lm.model import LanguageModel
from engine.lm.recipe import Recipe
from engine.recognition.drafter import recognizer_of
from engine.recognition.vocabulary import vocabulary
from engine.report.number_words import VALUES
from engine.search.spellings import as_spellings
from engine.study.breakdown import RANKS, REGIONS, UNSEEN, UNWRITTEN, Breakdown
from engine.study.confusions import Confusion, ErrorKind
from engine.study.lab import Lab, joined
from engine.study.verdicts import DOCTOR, KNOWN_PERPLEXITY, WER, bar_plot
from engine.text.marks import MARKS
from engine.text.spoken import literal_lines

_RARE_FROM = 5_000
_MOST_SHOWN, _MOST_FOR_A_DOCTOR = 40, 10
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
                recognizer_of([model], own), [item for item in lab.items if terms[item.doctor] == own], False
            )
            for own in dict.fromkeys(terms.values())
        ]
    )
    found = Breakdown(lab, grades)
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
    """Each doctor's most often missed words that are neither everyday English nor on their list."""
    for doctor, own in confusions.items():
        listed = {term.text.lower() for term in terms[doctor]}
        times, examples = Counter[str](), dict[str, Confusion]()
        for confusion, count in own.most_common():
            for word in confusion.said:
                if confusion.drafted and word not in listed and _worth_listing(word):
                    times[word] += count
                    examples.setdefault(word, confusion)
        for word, count in times.most_common(_MOST_FOR_A_DOCTOR):
            yield doctor, word, *_cells(examples[word]), count


def _worth_listing(word: str) -> bool:
    if (
        len(word) < 4
        or word in FILLERS
        or word in VALUES
        or (word,) in MARKS
        or not word.replace("'", "").isalpha()
    ):
        return False
    words, spelling = vocabulary(), as_spellings([word])
    place = words.spellings.searchsorted(spelling)
    return not (words.spellings.take(place, mode="clip") == spelling and words.general[place] > _EVERYDAY)


def _cells(confusion: Confusion) -> tuple[str, str]:
    return " ".join(confusion.said) or "(nothing)", " ".join(confusion.drafted) or "(nothing)"


def _perplexity(model: LanguageModel, lines: list[str]) -> float | None:
    text = "\n".join(lines)
    return (
        evaluate(model, [TrainingText(text, TextForm.TRUTH)]).perplexity_without_oov
        if literal_lines(text)
        else None
    )
