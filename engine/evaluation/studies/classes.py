"""Wakita et al.'s mix of words and part-of-speech classes, trained on each doctor's own text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.columns import ACCURACY, DOCTOR, KNOWN_PERPLEXITY, axis
from engine.evaluation.studies.lab import BARE, FEWEST_TRAINING_WORDS, Lab, TooFew
from engine.evaluation.studies.texts import StudyText, truth_of, words_in
from engine.evaluation.studies.verdicts import (
    Conclusion,
    Contrast,
    contrast_lines,
    contrast_table,
    steps,
    train_and_compare,
    winners,
)
from engine.lm.measures import Measures
from engine.lm.model import LanguageModel
from engine.lm.recipe import Recipe
from engine.scoring.counts import Counts
from engine.text.language import ENGLISH, language_of
from engine.workspace.evaluations import EvalItem

LEVELS = ALL_CLASSES, MIXED, NOUNS, WORDS = (
    "All classes",
    "Words and classes",
    "Nouns as a class",
    "Words alone",
)
CONDITIONS = CLOSED, SAME, OTHER = "Training text", "The same doctor's new text", "Another doctor's text"
_CLOSED_EVERY = 3
TEXT, MODEL, COVERAGE = Column("Text"), Column("Model"), Column("Coverage (% of words said)", ".1%")
_PARTS_OF_SPEECH = {
    "ADJ": "adjectives",
    "ADP": "prepositions",
    "ADV": "adverbs",
    "AUX": "auxiliary verbs",
    "CCONJ": "coordinating conjunctions",
    "DET": "determiners",
    "INTJ": "interjections",
    "NOUN": "nouns",
    "NUM": "numbers",
    "PART": "particles",
    "PRON": "pronouns",
    "PROPN": "names",
    "PUNCT": "punctuation",
    "SCONJ": "subordinating conjunctions",
    "SYM": "symbols",
    "VERB": "verbs",
    "X": "other words",
}


@dataclass
class _Cell:
    """One level in one condition, over the doctors."""

    fits: list[Measures] = field(default_factory=list)
    counts: list[Counts] = field(default_factory=list)

    @property
    def coverage(self) -> float:
        return sum(fit.coverage * fit.tokens for fit in self.fits) / sum(fit.tokens for fit in self.fits)

    @property
    def perplexity(self) -> float:
        known = sum(fit.tokens - fit.oov_words for fit in self.fits)
        return 10 ** (-sum(fit.log10_without_oov for fit in self.fits) / known)

    @property
    def accuracy(self) -> float | None:
        return sum(self.counts, Counts()).accuracy


def run(lab: Lab) -> Result:
    own = {doctor: [text for text in lab.texts if text.doctor == doctor] for doctor in lab.doctors}
    names = list(own)
    english = [name for name in names if all(language_of(text.written) == ENGLISH for text in own[name][:3])]
    able = [name for name in english if words_in(own[name]) >= FEWEST_TRAINING_WORDS and len(own[name]) >= 3]
    if not able:
        raise TooFew(
            f"no doctor has three reports in English and {FEWEST_TRAINING_WORDS:,} words to train on"
        )
    lab.begin("Trying word classes", len(able) * len(LEVELS))
    cells: dict[tuple[str, str], _Cell] = defaultdict(_Cell)
    chosen: list[tuple[str | None, ...]] = []
    for doctor in able:
        neighbour = names[(names.index(doctor) + 1) % len(names)]
        sets = conditions(lab.doctors[doctor], lab.doctors[neighbour] if neighbour != doctor else [])
        models = _models(lab, own[doctor], [StudyText.of(truth_of(item)) for item in sets.get(CLOSED, [])])
        classes = ", ".join(_PARTS_OF_SPEECH.get(tag, tag) for tag in models[MIXED].info.classes)
        chosen.append((doctor, classes, neighbour if OTHER in sets else None))
        found = lab.score(list(models.values()), [item for items in sets.values() for item in items])
        for (level, model), scores in zip(models.items(), found, strict=True):
            for condition, items in sets.items():
                cells[condition, level].fits.append(lab.fit(model, items))
                cells[condition, level].counts += scores.of(items)
    return _result(cells, chosen)


def conditions(own: Sequence[EvalItem], others: Sequence[EvalItem]) -> dict[str, list[EvalItem]]:
    closed = own[_CLOSED_EVERY - 1 :: _CLOSED_EVERY]
    sets = {CLOSED: list(closed), SAME: [item for item in own if item not in closed], OTHER: list(others)}
    return {condition: items for condition, items in sets.items() if items}


def _models(lab: Lab, reports: list[StudyText], closed: list[StudyText]) -> dict[str, LanguageModel]:
    texts = closed + reports  # The last tenth, which ranks the parts of speech, is reports.
    mixed = lab.train(texts, Recipe(2, classes=True))
    every = mixed.info.series[0].classes
    return {
        ALL_CLASSES: lab.train(texts, Recipe(2, class_tags=every)),
        MIXED: mixed,
        NOUNS: lab.train(texts, Recipe(2, class_tags=("NOUN",) * ("NOUN" in every))),
        WORDS: lab.train(texts, Recipe(2)),
    }


def _result(cells: dict[tuple[str, str], _Cell], chosen: list[tuple[str | None, ...]]) -> Result:
    lines = {each: [cells[each, level] for level in LEVELS] for each in CONDITIONS if (each, WORDS) in cells}
    contrasts = []
    for condition in (each for each in (SAME, OTHER) if each in lines):
        these = {level.lower(): cells[condition, level].counts for level in (MIXED, NOUNS)}
        contrasts += Contrast.each(condition, these, WORDS.lower(), cells[condition, WORDS].counts)
    rows = [
        (condition, level, cell.coverage, cell.perplexity, cell.accuracy)
        for condition, line in lines.items()
        for level, cell in zip(LEVELS, line, strict=True)
    ]
    figures = Table("Words and classes", [TEXT, MODEL, COVERAGE, KNOWN_PERPLEXITY, ACCURACY], rows)
    plots = [
        Plot(f"Coverage against {what}", COVERAGE, axis(y), [_series(figures, text, y) for text in lines])
        for what, y in (("perplexity", KNOWN_PERPLEXITY), ("accuracy", ACCURACY))
    ]
    classes = Table("Classes", [DOCTOR, Column("Classes used beside words"), Column("Other doctor")], chosen)
    tests = contrast_table(contrasts)
    return conclude(figures, tests).result(
        [figures, classes, tests],
        plots,
        [
            "A class stands for all words of one part of speech. Each doctor's 2-word models are trained "
            "on their own reports. Coverage is the share of words that "
            "a model knows or has a class for, after another such word.",
            "For the “Training text” rows, every third dictation is added to that text. They show what a "
            "model remembers: they are no grade, and the finding makes no use of them.",
            BARE,
        ],
    )


def conclude(figures: Table, tests: Table) -> Conclusion:
    covered = {(row[TEXT], row[MODEL]): COVERAGE.show(row[COVERAGE]) for row in figures.records()}
    coverages = [
        f"of {text.lower()} is {covered[text, MIXED]} with {MIXED.lower()}, and {covered[text, WORDS]} with "
        f"{WORDS.lower()}"
        for text in (SAME, OTHER)
        if (text, WORDS) in covered
    ]
    lines = [*contrast_lines(tests), f"Coverage {'; that '.join(coverages)}."]
    if (OTHER, WORDS) not in covered:
        lines.append(f"{OTHER}: not tested, since there is no other doctor.")
    helps = MIXED.lower() in winners(tests, SAME) + winners(tests, OTHER)
    wanted = [train_and_compare("tick “Group words by part of speech” under Options")] * helps
    return Conclusion(lines, steps(wanted, "Leave “Group words by part of speech” unticked when you train."))


def _series(figures: Table, text: str, y: Column) -> Series:
    rows = [row for row in figures.records() if row[TEXT] == text]
    xs, ys, names = ([row[column] for row in rows] for column in (COVERAGE, y, MODEL))
    return Series(text, xs, ys, labels=names)
