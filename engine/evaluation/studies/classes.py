"""Wakita et al.'s mix of words and part-of-speech classes, trained on each doctor's own text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.lab import DRAFTED, FEWEST_TRAINING_WORDS, Lab, TooFew
from engine.evaluation.studies.texts import StudyText, truth_of, words_in
from engine.evaluation.studies.verdicts import ACCURACY, DOCTOR, KNOWN_PERPLEXITY, Contrast, contrast_table
from engine.lm.measures import Measures
from engine.lm.model import LanguageModel
from engine.lm.recipe import Recipe
from engine.scoring.counts import Counts
from engine.text.language import ENGLISH, language_of
from engine.workspace.evaluations import EvalItem

LEVELS = ALL_CLASSES, MIXED, NOUNS, WORDS = "All classes", "Mixed", "Nouns as a class", "Words"
CONDITIONS = CLOSED, SAME, OTHER = "Training text", "Same doctor, new text", "Another doctor"
_CLOSED_EVERY = 3
_COVERAGE = Column("Coverage", ".1%")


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
        chosen.append((doctor, ", ".join(models[MIXED].info.classes), neighbour if OTHER in sets else None))
        for level, model in models.items():
            scores = lab.score(model, [item for items in sets.values() for item in items])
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
    whose = {SAME: "the same doctor's new text", OTHER: "another doctor's text"}
    contrasts, sentences = [], []
    for condition in (each for each in whose if each in lines):
        mixed, words = cells[condition, MIXED], cells[condition, WORDS]
        contrasts += [
            Contrast(
                name, cells[condition, level].counts, f"the word model on {whose[condition]}", words.counts
            )
            for level, name in ((MIXED, "the mixed model"), (NOUNS, "the model with nouns as a class"))
        ]
        sentences.append(
            f"{contrasts[-2]} It covers {mixed.coverage:.0%} of it, against {words.coverage:.0%}."
        )
    sentences += ["There is no other doctor to try it on."] * (OTHER not in lines)

    rows = [
        (condition, level, cell.coverage, cell.perplexity, cell.accuracy)
        for condition, line in lines.items()
        for level, cell in zip(LEVELS, line, strict=True)
    ]
    plots = [
        Plot(
            f"Coverage against {what}",
            _COVERAGE,
            y,
            [
                Series(
                    name,
                    [cell.coverage for cell in line],
                    [getattr(cell, what) for cell in line],
                    labels=LEVELS,
                )
                for name, line in lines.items()
            ],
        )
        for what, y in (("perplexity", KNOWN_PERPLEXITY), ("accuracy", ACCURACY))
    ]
    return Result(
        "",
        " ".join(sentences),
        [
            Table(
                "Words and classes",
                [Column("Text"), Column("Model"), _COVERAGE, KNOWN_PERPLEXITY, ACCURACY],
                rows,
            ),
            Table("Classes", [DOCTOR, Column("Classes of the mixed model"), Column("Other doctor")], chosen),
            contrast_table(contrasts),
        ],
        plots,
        [
            "Each doctor's bigrams are trained on their own reports. Coverage is the share of words that "
            "a model knows or has a class for, after another such word.",
            "For the “Training text” rows, every third dictation is added to that text. They show what a "
            "model remembers: they are no grade, and the finding makes no use of them.",
            DRAFTED,
        ],
    )
