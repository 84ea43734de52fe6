"""The search and its neighbours on a model with letters, a word delimiter and 20 ms frames."""

from dataclasses import replace

import numpy as np
import pytest

from engine.acoustic.emissions import Emissions, spliced
from engine.draft import Risk
from engine.lm.recipe import Recipe
from engine.lm.texts import TextForm, TrainingText
from engine.lm.training import train_documents
from engine.recognition.recognizer import Recognizer, recognizer_of
from engine.report.formatter import format_words
from engine.report.style import load_style
from engine.report.writing import report_text
from engine.search.forced_alignment import alignment_scores

LETTERS = tuple(" abcdefghijklmnopqrstuvwxyzéèà")


def spelled(text, tokens=LETTERS):
    """A frame for each letter and a blank after it. "_" is a blank, and "[ab]" is a or, less likely, b."""
    frames, letters = [], iter(text)
    for letter in letters:
        choices = "".join(iter(letters.__next__, "]")) if letter == "[" else letter.strip("_")
        frames += [
            {choice: -0.6 * rank - 0.4 * (len(choices) > 1) for rank, choice in enumerate(choices)},
            {},
        ]
    dense = np.full((len(frames), len(tokens) + 1), -25.0)
    for row, scores in zip(dense, frames, strict=True):
        row[-1] = -12 if scores else 0
        for letter, score in scores.items():
            row[[*(token[-1] for token in tokens), "_"].index(letter)] = score
    return replace(Emissions.of(tokens, dense, np.zeros(len(dense))), frame_seconds=0.02, foreign=True)


def knowing(*sentences, form=TextForm.REPORT):
    return recognizer_of([train_documents([TrainingText("\n".join(sentences * 20), form)], Recipe(order=3))])


@pytest.fixture(scope="module")
def starter():
    return recognizer_of([])


def test_a_word_begins_at_its_first_letter_and_ends_before_the_pause(starter):
    emissions = spelled("_" * 25 + "the " + "_" * 50 + "heart_ is " + "_" * 25)
    for recognizer in (Recognizer(None), starter):
        words = recognizer.draft(emissions).words
        assert [(word.text, word.start) for word in words] == [("the", 1.0), ("heart", 3.16), ("is", 3.44)]
        assert [word.end for word in words] == pytest.approx([1.2, 3.44, 3.6], abs=0.01)


def test_the_language_model_mends_letters_and_spaces(starter):
    emissions = spelled("the patient has a history of hyper[ _]tension and[_ ]chest p[ea]in")
    assert Recognizer(None).draft(emissions).text.endswith("hyper tension andchest pein")
    assert starter.draft(emissions).text.endswith("hypertension and chest pain")


def test_a_french_language_model_mends_accents():
    emissions = spelled("le patient a de la fi[eè]vre et une c[eé]phalée")
    said = "le patient a de la fièvre et une céphalée"
    assert knowing(said, "il a une toux").draft(emissions).text == said


@pytest.mark.parametrize(
    ("text", "form", "words"),
    [
        ("病人没有发烧。病人头痛。", TextForm.REPORT, list("病人没有发烧")),
        ("病人 没有 发烧", TextForm.TOKENS, ["病人", "没有", "发烧"]),
    ],
)
def test_a_mandarin_model_of_characters_or_of_words_chooses_between_homophones(text, form, words):
    emissions = spelled("病人没有[法发]烧", tuple(f" {character}" for character in "病人没有发法烧头痛"))
    draft = knowing(text, form=form).draft(emissions)
    assert [word.text for word in draft.words] == words
    assert draft.text == report_text(format_words(draft.words, load_style())).rstrip(".") == "病人没有发烧"


def test_no_clinical_fact_goes_unmarked_on_an_unmeasured_model(starter):
    for recognizer in (Recognizer(None), starter):
        words = recognizer.draft(spelled("the left knee has no pain for two days")).words
        marks = {word.text: word.risk for word in words if word.risk}
        assert marks == {"left": Risk.SIDE, "no": Risk.NEGATION, "two": Risk.NUMBER, "days": Risk.NUMBER}


def test_overlapping_pieces_lose_and_double_nothing():
    whole = spelled("all the little cells are well seen in the middle of the film")
    for start in range(20, 60, 3):
        joined = Emissions.joined(list(spliced([(whole[: start + 50], 50), (whole[start:], 0)])))
        assert Recognizer(None).draft(joined).text == Recognizer(None).draft(whole).text


def test_the_words_that_were_said_fit_best():
    said, other, fewer = alignment_scores(
        spelled("um two days "), 0.12, 0.48, [["two", "days"], ["to", "days"], []]
    )
    assert said == pytest.approx(0, abs=0.1) and said > other > fewer
