import random
from dataclasses import replace

import numpy as np
import pytest

from engine.acoustic.emissions import Emissions
from engine.document.capitals import UsualCase, recased
from engine.document.outline import with_heading, with_item, with_paragraph
from engine.document.pages import TimedReport
from engine.document.punctuation import after_typing, with_mark, without_word
from engine.document.repeats import last_correction
from engine.document.truth import TruthBuilder
from engine.document.verbatim import VerbatimPage
from engine.draft import Alternative, Term
from engine.lm.training import train
from engine.office.suggestions import Suggester, alternatives_for, listed_forms, question_at
from engine.recognition.completion import WordRanker
from engine.recognition.config import DecodingConfig, Patients
from tests.engine.document.samples import SPOKEN, STEP, document_of, style

TOKENS = tuple(f"{space}{letter}" for space in ("", " ") for letter in "abcdefghijklmnopqrstuvwxyz")
FRAMES = 25  # For each of the draft's words.


def sound_of(*words):
    """Emissions that spell these words, each in the time of one of the draft's. "+" joins two of those."""
    dense = np.full((FRAMES * len(words), len(TOKENS) + 1), -12.0)
    dense[:, -1] = 0
    for at, word in enumerate(words):
        for step, letter in enumerate(word.lstrip("+")):
            token = TOKENS.index(letter if step or word[0] == "+" else f" {letter}")
            dense[at * FRAMES + 5 + step, [token, -1]] = 0, -12
    return replace(Emissions.of(TOKENS, dense, np.zeros(len(dense))), frame_seconds=STEP / FRAMES)


def offered(drafted, said, over, typed, config=None, terms=()):
    """The report as each completion would leave it. With | before `over`, nothing is selected."""
    config = config or DecodingConfig()
    report = TimedReport(TruthBuilder(document_of(drafted)))
    listed = listed_forms(terms, [config.patients.own])
    suggester = Suggester(WordRanker(config, sound_of(*said.split())), style(), listed)
    start = report.text.index(over.lstrip("|"))
    report.replace(start, start + (0 if over[0] == "|" else len(over)), typed)
    question = question_at(report, start + len(typed))
    found = suggester.completions(question) if question else []
    return [report.text[: each.start] + each.text + report.text[each.end :] for each in found]


@pytest.mark.parametrize("drug", ["spironolactone", "sertraline", "simvastatin"])
def test_two_letters_give_the_word_that_was_said(drug):
    assert (
        offered("she takes sugar at night", f"she takes {drug} at night", "sugar", drug[:2])[0]
        == f"She takes {drug} at night."
    )


def test_a_completion_takes_the_place_of_all_the_words_that_its_sound_covers():
    found = offered(
        "she takes spiral lactone at night", "she takes spirono +lactone at night", "spiral", "sp"
    )
    assert found[0] == "She takes spironolactone at night."


def test_a_missing_word_is_put_before_the_one_that_the_letters_run_into():
    found = offered("she takes _ tablets at night", "she takes several tablets at night", "|tablets", "se")
    assert found[0] == "She takes several tablets at night."


def test_a_standing_negation_is_never_replaced():
    found = offered("she takes spy no lactone", "she takes spiro +no +lactone", "spy", "sp")
    assert found and all(" no lactone" in text for text in found)


def test_a_listed_term_comes_as_it_is_written():
    found = offered("we used zip for that", "we used zipquell for that", "zip", "z", terms=[Term("ZipQuell")])
    assert found[0] == "We used ZipQuell for that."


@pytest.mark.parametrize("typed", ["nothing", "4", "no."])
def test_a_whole_word_or_a_figure_gets_none(typed):
    assert not offered("she takes sugar at night", "she takes nothing at night", "sugar", typed)


@pytest.mark.parametrize("before", ["mister", "with"])
def test_only_this_patients_name_is_ever_offered(tmp_path, before):
    (tmp_path / "old.txt").write_text("Mr. Petrakian came in. We spoke with Petrakian today.\n" * 20)
    train([tmp_path / "old.txt"]).save(tmp_path / "old.elm")
    for name in ("petrakian", "peterson"):
        patients = Patients("Ann Petrov", frozenset({"peterson", "petrov", "ann"}))
        config = DecodingConfig((tmp_path / "old.elm",), patients=patients)
        for typed in ("P", "Pet", name[:-1]):
            found = offered(
                f"we spoke {before} zed today",
                f"we spoke {before} {name} today",
                "Zed" if before == "mister" else "zed",
                typed,
                config,
            )
            assert name not in " ".join(found).lower()
    found = offered("we spoke mister zed today", "we spoke mister petrov today", "Zed", "P", config)
    assert "Petrov today" in found[0]


def test_alternatives_are_ordered_by_the_sound_but_a_numbers_sound_alike_stays_first():
    def order(word, said, *texts):
        others = tuple(Alternative(text, 1.1, 1.4, 0.1) for text in texts)
        builder = TruthBuilder(document_of(f"she takes {word} at night", **{word: {"alternatives": others}}))
        report, ranker = (
            TimedReport(builder),
            WordRanker(DecodingConfig(), sound_of("she", "takes", said, "at", "night")),
        )
        found = alternatives_for(
            report, VerbatimPage(builder, style), list(report.spots(11, 11)), Suggester(ranker, style(), {})
        )
        return [other.text for other, _ in found]

    assert order("sugar", "senna", "soda", "senna") == ["senna", "soda"]
    assert order("fourteen", "fortune", "forty", "fourth in", "fortune") == ["forty", "fortune", "fourth in"]


@pytest.mark.parametrize("seed", range(6))
def test_any_text_and_any_place_give_revisions_and_completions_that_fit(seed):
    chance, document, case = random.Random(seed), document_of(), UsualCase(style().vocabulary)
    report = TimedReport(TruthBuilder(document))
    suggester = Suggester(WordRanker(DecodingConfig(), sound_of(*SPOKEN.split())), style(), {})
    pieces = [*"ab \n\t.,:-/()ßİ😀", "", "", "\n1. ", "\n- ", "PLAN:", "b.i.d.", "l'"]
    revisers = [with_heading, with_item, with_paragraph, without_word, lambda text, at, _: recased(text, at)]
    revisers += [lambda text, at, _, mark=mark: with_mark(text, at, mark, case) for mark in ".,-"]
    for _ in range(120):
        start = chance.choice([0, len(document.text), *chance.choices(range(len(document.text) + 1), k=6)])
        end = min(len(document.text), start + chance.choice([0, 0, 1, 7]))
        removed, added = document.text[start:end], chance.choice(pieces)
        if chance.random() < 0.4:
            revision = chance.choice(revisers)(document.text, (start, end), case)
        else:
            document.replace(start, end, added)
            if question := question_at(report, start + len(added)):
                found = suggester.completions(question)
                assert all(each.start < question.cursor <= each.end for each in found)
            revision = after_typing(document.text, start, removed, added, case, False)
        revision.apply(document)
        assert document.text == revision.text
        assert 0 <= revision.selection[0] <= revision.selection[1] <= len(document.text)
        if repeat := last_correction(document, case):
            assert all(document.text[a + 1 : b] == repeat.old[1:] for a, b in repeat.places(document.text))
