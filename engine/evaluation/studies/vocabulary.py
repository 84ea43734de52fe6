"""Adda-Decker et al.'s design choices: vocabulary size, normalization, cutoffs and a second search."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.columns import MEGABYTES, OOV, PERPLEXITY, SEARCH_SECONDS, WER, axis, bar_plot
from engine.evaluation.studies.lab import BARE, TRIGRAM, Lab, ModelTrial, alone
from engine.evaluation.studies.rescoring import lattice_decoder
from engine.evaluation.studies.texts import StudyText
from engine.evaluation.studies.verdicts import (
    Contrast,
    StudyPart,
    assembled,
    steps,
    tests_of,
    train_and_compare,
    winners,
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

SIZES = {f"the commonest {size:,} words": size for size in (500, 1_000, 2_000, 5_000, 10_000, 20_000, 65_000)}
# By what they keep.
CUTOFFS = {
    f"pairs seen {pairs + 1}+ times and triples {triples + 1}+": (0, pairs, triples)
    for pairs, triples in ((0, 1), (1, 1), (1, 2), (2, 3), (4, 5), (9, 9))
}
SIZE, FORMS, CUTTING = "Vocabulary size", "Word forms", "Cutoffs"
AS_WRITTEN, EVERY_PHRASE = "text as written", "every phrase kept"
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
    notes = [
        "The models weigh phrases of up to 3 words. Cutoffs keep only the pairs and triples of words that "
        "were seen often enough."
    ]
    if not lab.rescores:
        parts.append(_two_searches(lab))
        notes += [
            "“Own words only” takes the word lists away: any other word has to be spelled as it was heard. "
            "Word forms are tried that way, with the unknown word rate of the dictations' written reports.",
            "One search against two leaves the second pass out, so that only the language models differ.",
            BARE,
        ]
    tests = tests_of(parts)
    return assembled(parts, tests, next_step(tests), notes)


def next_step(tests: Table) -> str:
    """A smaller model that is merely no worse is not advised: the data may be too few to show its loss."""
    settings = [f"set “Vocabulary” to {SIZES[name]:,} under Options" for name in winners(tests, SIZE)[:1]]
    settings += [
        "set the second and third “Cutoffs” to {1} and {2} under Options".format(*CUTOFFS[name])
        for name in winners(tests, CUTTING)[:1]
    ]
    if AS_WRITTEN in winners(tests, FORMS):
        settings.append("add the reports as files, with “These files are already split into words” ticked")
    return steps(
        [train_and_compare(setting) for setting in settings[:1]],
        "Leave “Vocabulary”, “Cutoffs” and “Word forms” as they are when you train a model.",
    )


def cutoff_trials(lab: Lab) -> dict[str, ModelTrial]:
    wanted = [(replace(TRIGRAM, cutoffs=cutoffs), lab.texts) for cutoffs in CUTOFFS.values()]
    return dict(zip(CUTOFFS, lab.trials(wanted), strict=True))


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
    tried = {name: size for name, size in SIZES.items() if size < 0.9 * whole.info.vocabulary}
    sizes = [*tried.values(), whole.info.vocabulary]
    models = [*(lab.train(lab.texts, replace(TRIGRAM, vocabulary=size)) for size in tried.values()), whole]
    backed = [*lab.score(models[:-1]), lab.trial().scores]
    closed = backed if lab.rescores else lab.score(list(map(own_words_only, models)))
    lines: dict[Column, list[float | None]] = {
        OOV: [lab.fit(model, lab.items).oov_rate for model in models],
        Column(f"{WER.name}, own words only", WER.format): [each.total().wer for each in closed],
        Column(f"{WER.name}, with the word lists", WER.format): [each.total().wer for each in backed],
    }
    words = Column("Vocabulary (words)", ",.0f")
    series = [Series(rate.name, sizes, line) for rate, line in lines.items()]
    part = StudyPart(
        [Table(SIZE, [words, *lines], list(zip(sizes, *lines.values(), strict=True)))],
        [Plot(SIZE, words, Column("Rate (% of words said)", ".1%"), series, log_x=True)],
        lack="" if tried else f"{SIZE}: not tested, since the reports have too few words.",
    )
    for question, scores in [(SIZE, backed), *[(f"{SIZE}, own words only", closed)] * (not lab.rescores)]:
        smaller = {name: each.of() for name, each in zip(tried, scores, strict=False)}
        part.contrasts += Contrast.each(question, smaller, "the whole vocabulary", scores[-1].of())
    return part


def _normalization(lab: Lab) -> StudyPart:
    reports = [text for item in lab.items if (text := StudyText.of(TrainingText(item.report))).words]
    models, rows = [], []
    for name, (form, normalization) in _LEVELS.items():
        lab.tick()
        model = train_documents(_tokens(map(form, lab.texts)), replace(TRIGRAM, normalization=normalization))
        models.append(model if lab.rescores else own_words_only(model))
        rows.append((name, model.info.vocabulary, _oov_rate(model, map(form, reports)) if reports else None))
    scores = dict(zip(_LEVELS, lab.score(models), strict=True))
    written, spoken = scores["As written"].of(), scores["Spoken form"].of()
    table = Table(
        FORMS,
        [Column("Form of the training text"), Column("Vocabulary (words)", ","), OOV, WER],
        [(*row, scores[row[0]].total().wer) for row in rows],
    )
    contrasts = Contrast.each(FORMS, {AS_WRITTEN: written}, "text in spoken form", spoken)
    return StudyPart([table], [bar_plot(table, [OOV, WER])], contrasts)


def _tokens(texts: Iterable[str]) -> list[TrainingText]:
    return [TrainingText("".join(texts), TextForm.TOKENS)]


def _oov_rate(model: LanguageModel, texts: Iterable[str]) -> float:
    """Among words. Punctuation that stands alone would make the levels' totals differ."""
    words = (word for text in texts for word in text.split() if any(map(str.isalnum, word)))
    return evaluate(model, _tokens(f"{word} " for word in words)).oov_rate


def _cutoffs(lab: Lab) -> StudyPart:
    whole, cut = lab.trial(), cutoff_trials(lab)
    rows = [
        (name.capitalize(), trial.megabytes, trial.fit.perplexity, trial.wer)
        for name, trial in {EVERY_PHRASE: whole, **cut}.items()
    ]
    names, sizes, _, errors = zip(*rows, strict=True)
    kept = Column("Phrases kept")
    return StudyPart(
        [Table(CUTTING, [kept, MEGABYTES, PERPLEXITY, WER], rows)],
        [Plot(CUTTING, MEGABYTES, axis(WER), [Series(kept.name, sizes, errors, labels=names)], log_x=True)],
        Contrast.each(
            CUTTING, {name: cut[name].scores.of() for name in cut}, EVERY_PHRASE, whole.scores.of()
        ),
    )


def _two_searches(lab: Lab) -> StudyPart:
    bigram, higher = (alone(lab.train(lab.texts, Recipe(order))) for order in (2, _RESCORING_ORDER))
    title, longer = "One search or two", f"the {_RESCORING_ORDER}-word model"
    decoders = {
        "one search by the 2-word model": partial(lattice_decoder, bigram),
        f"a second search by {longer}": partial(lattice_decoder, bigram, higher),
        f"one search by {longer}": partial(lattice_decoder, higher),
    }
    found = {name: lab.score_decoder(decoder) for name, decoder in decoders.items()}
    rows = [(name.capitalize(), scores.total().wer, scores.seconds) for name, scores in found.items()]
    counts = {name: scores.of() for name, scores in found.items()}
    usual = counts.popitem()
    table = Table(title, [Column("Search"), WER, SEARCH_SECONDS], rows)
    return StudyPart([table], [], Contrast.each(title, counts, *usual))
