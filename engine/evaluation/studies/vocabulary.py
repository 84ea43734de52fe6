"""Adda-Decker et al.'s design choices: vocabulary size, normalization, cutoffs and a second pass."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.lab import DRAFTED, TRIGRAM, Lab, ModelTrial, alone
from engine.evaluation.studies.rescoring import lattice_decoder
from engine.evaluation.studies.texts import StudyText
from engine.evaluation.studies.verdicts import (
    MEGABYTES,
    OOV,
    PERPLEXITY,
    SEARCH_SECONDS,
    WER,
    Contrast,
    StudyPart,
    assembled,
    bar_plot,
)
from engine.lm.measures import evaluate
from engine.lm.model import LanguageModel
from engine.lm.recipe import Normalization, Recipe
from engine.lm.texts import TextForm, TrainingText
from engine.lm.training import train_documents
from engine.recognition.recognizer import Recognizer
from engine.recognition.vocabulary import vocabulary
from engine.search.lexicon import Lexicon, WordList
from engine.search.spellings import as_spellings, fits

SIZES = (500, 1_000, 2_000, 5_000, 10_000, 20_000, 65_000)
CUTOFFS = ((0, 0, 1), (0, 1, 1), (0, 1, 2), (0, 2, 3), (0, 4, 5), (0, 9, 9))
_RESCORING_ORDER = 4
_PUNCTUATION = re.compile(r"[;:!?()\[\]\"“”«»…。，、；：！？（）《》]|[.,](?!\w)")
_FOLDED = Normalization(fold_case=True, strip_diacritics=True, split_compounds=True)


def _punctuation_apart(text: StudyText) -> str:
    return _PUNCTUATION.sub(r" \g<0> ", text.written).replace("\n", " ") + "\n"


_LEVELS: dict[str, tuple[Callable[[StudyText], str], Normalization]] = {
    "As written": (lambda text: text.written + "\n", Normalization()),
    "Punctuation apart": (_punctuation_apart, Normalization()),
    "Lower case, compounds split": (_punctuation_apart, _FOLDED),
    "Spoken form": (lambda text: text.spoken, Normalization()),
    "Contractions split too": (lambda text: text.spoken, replace(_FOLDED, split_contractions=True)),
}


def run(lab: Lab) -> Result:
    lattice_steps = 0 if lab.rescores else 3
    lab.begin(
        "Trying vocabularies and cutoffs", 2 * len(SIZES) + len(_LEVELS) + len(CUTOFFS) + 1 + lattice_steps
    )
    parts = [_sizes(lab), _normalization(lab), _cutoffs(lab)]
    if lab.rescores:
        return assembled(parts, ["The models are trigrams."])
    return assembled(
        [*parts, _two_passes(lab)],
        [
            DRAFTED,
            "“Own words only” takes the word lists away too: any other word has to be spelled as it was "
            "heard. Normalization is tried that way, with the OOV rate of the dictations' written reports.",
            "The models are trigrams, except for one pass against two.",
        ],
    )


def cutoff_trials(lab: Lab) -> dict[str, ModelTrial]:
    """By the counts up to which bigrams and trigrams are dropped."""
    return {f"{each[1]}/{each[2]}": lab.trial(replace(TRIGRAM, cutoffs=each)) for each in CUTOFFS}


def own_words_only(model: LanguageModel) -> Recognizer:
    listed = vocabulary()
    own = as_spellings([word for word in {word.lower() for word in model.words} if fits(word)])
    places = np.searchsorted(listed.spellings, own)
    # With the list's first word, since a model of another language may share none with it.
    kept = np.union1d(0, places[listed.spellings.take(places, mode="clip") == own])
    return Recognizer(
        Lexicon(WordList(listed.spellings[kept], listed.general[kept], listed.medical[kept]), [model])
    )


def _sizes(lab: Lab) -> StudyPart:
    whole = lab.train(lab.texts)
    rows, closed, backed = [], [], []
    for size in [*(size for size in SIZES if size < 0.9 * whole.info.vocabulary), None]:
        model = lab.train(lab.texts, replace(TRIGRAM, vocabulary=size)) if size else whole
        backed.append(lab.score(model) if size else lab.trial().scores)
        closed.append(backed[-1] if lab.rescores else lab.score(own_words_only(model)))
        oov_rate = lab.fit(model, lab.items).oov_rate
        rows.append((size or whole.info.vocabulary, oov_rate, closed[-1].total().wer, backed[-1].total().wer))
    words = Column("Vocabulary", ",.0f")
    rates = OOV, Column("WER, own words only", WER.format), Column("WER, with the word lists", WER.format)
    sizes, *lines = zip(*rows, strict=True)
    series = [Series(rate.name, sizes, line) for rate, line in zip(rates, lines, strict=True)]
    part = StudyPart(
        tables=[Table("Vocabulary size", [words, *rates], rows)],
        plots=[Plot("Vocabulary size", words, Column("Rate", ".0%"), series, log_x=True)],
    )
    if len(rows) == 1:
        return replace(
            part, sentences=["The reports have too few words to tell what a vocabulary's size does."]
        )
    part.contrasts = [
        Contrast("the whole vocabulary", closed[-1].of(), f"the commonest {size:,} words", scores.of())
        for size, scores in zip(sizes[:-1], closed, strict=False)
    ]
    part.sentences = [str(next((each for each in part.contrasts[::-1] if each.clear), part.contrasts[0]))]
    return part


def _normalization(lab: Lab) -> StudyPart:
    reports = [text for item in lab.items if (text := StudyText.of(TrainingText(item.report))).words]
    rows, scores = [], {}
    for name, (form, normalization) in _LEVELS.items():
        lab.tick()
        model = train_documents(_tokens(map(form, lab.texts)), replace(TRIGRAM, normalization=normalization))
        scores[name] = lab.score(model if lab.rescores else own_words_only(model))
        oov_rate = _oov_rate(model, map(form, reports)) if reports else None
        rows.append((name, model.info.vocabulary, oov_rate, scores[name].total().wer))
    contrast = Contrast(
        "spoken form", scores["Spoken form"].of(), "text as written", scores["As written"].of()
    )
    table = Table("Normalization", [Column("Normalization"), Column("Vocabulary", ","), OOV, WER], rows)
    return StudyPart([str(contrast)], [table], [bar_plot(table, [OOV, WER])], [contrast])


def _tokens(texts: Iterable[str]) -> list[TrainingText]:
    return [TrainingText("".join(texts), TextForm.TOKENS)]


def _oov_rate(model: LanguageModel, texts: Iterable[str]) -> float:
    """Among words. Punctuation that stands alone would make the levels' totals differ."""
    words = (word for text in texts for word in text.split() if any(map(str.isalnum, word)))
    return evaluate(model, _tokens(f"{word} " for word in words)).oov_rate


def _cutoffs(lab: Lab) -> StudyPart:
    whole = lab.trial()
    trials = {"none": whole, **cutoff_trials(lab)}
    contrasts = {
        name: Contrast(f"a cutoff of {name}", trial.scores.of(), "none", whole.scores.of())
        for name, trial in list(trials.items())[1:]
    }
    told = "1/2"
    sentence = f"{contrasts[told]} It leaves {trials[told].megabytes / whole.megabytes:.0%} of the size."
    rows = [(name, trial.megabytes, trial.fit.perplexity, trial.wer) for name, trial in trials.items()]
    line = Series("Cutoffs", [row[1] for row in rows], [row[3] for row in rows], labels=list(trials))
    return StudyPart(
        [sentence],
        [Table("Cutoffs", [Column("Bigram/trigram cutoff"), MEGABYTES, PERPLEXITY, WER], rows)],
        [Plot("Cutoffs", MEGABYTES, WER, [line], log_x=True)],
        list(contrasts.values()),
    )


def _two_passes(lab: Lab) -> StudyPart:
    bigram, higher = (alone(lab.train(lab.texts, Recipe(order))) for order in (2, _RESCORING_ORDER))

    first = lab.score_decoder(partial(lattice_decoder, bigram))
    second = lab.score_decoder(partial(lattice_decoder, bigram, higher))
    single, name = lab.score_decoder(partial(lattice_decoder, higher)), f"{_RESCORING_ORDER}-gram"
    named = {"Bigram": first, f"Bigram lattice, rescored by the {name}": second, f"{name}, one pass": single}
    contrasts = [
        Contrast("a rescored bigram lattice", second.of(), other, scores.of())
        for other, scores in (("the bigram alone", first), (f"one pass with the {name}", single))
    ]
    rows = [(search, scores.total().wer, scores.seconds) for search, scores in named.items()]
    table = Table("One pass or two", [Column("Search"), WER, SEARCH_SECONDS], rows)
    return StudyPart(list(map(str, contrasts)), [table], [], contrasts)
