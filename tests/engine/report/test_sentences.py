"""Supplied stops and headings: what they must not cut, and how they share the work with spoken marks."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.draft import VoicePunctuation, Word
from engine.report.doctor_style import CorrectedReport, learn_doctor
from engine.report.formatter import format_words
from engine.report.writing import report_text

_VOICES = {"": (0.01, 0.01, 0.0), ",": (0.95, 0.02, 0.0), ".": (0.01, 0.98, 0.0), "?": (0.01, 0.03, 0.95)}


def spoken(text, voice=True):
    """Words that the transducer heard as they are written here, with a pause at each mark."""
    words, time = [], 0.0
    for word, mark in re.findall(r"([\w']+)([,.?]?)", text):
        punctuation = VoicePunctuation(0.98 if word[0].isupper() else 0.01, *_VOICES[mark])
        words.append(Word(word.lower(), time, time + 0.3, punctuation=punctuation if voice else None))
        time += 0.3 + {"": 0.0, ",": 0.2}.get(mark, 0.9)
    return words


@pytest.fixture(scope="module")
def heard(style):
    return lambda text, voice=True: report_text(format_words(spoken(text, voice), style))


FINDINGS = ["fever", "chills", "chest pain", "night sweats", "weight loss", "shortness of breath", "rash"]


@given(
    st.sampled_from(["She denies", "She has no", "The review is negative for", "He is without", "No"]),
    st.lists(st.sampled_from(FINDINGS), min_size=2, max_size=5, unique=True),
    st.lists(st.sampled_from(["", ",", "."]), min_size=5, max_size=5),
    st.booleans(),
)
def test_no_supplied_stop_cuts_a_finding_from_its_negation(heard, negation, findings, marks, voice):
    said = negation + "".join(f"{mark} {finding}" for mark, finding in zip(marks, findings, strict=False))
    report = heard(said + ". The lungs are clear.", voice)
    assert re.fullmatch(r"[^.:]+\. The lungs are clear\.", report)


def test_a_finding_that_may_be_a_new_one_is_marked(style):
    spans = format_words(spoken("There is no murmur. Pedal edema. She is alert."), style)
    assert report_text(spans) == "There is no murmur, pedal edema. She is alert."
    assert [span.text for span in spans if span.check] == ["pedal"]


@pytest.mark.parametrize(
    "report",
    [
        "She has no fever. Lungs are clear.",
        "There is no edema. Pulses intact.",
        "The culture was negative. Mild anemia.",
        "She was given Versed. 10 mL of lidocaine was injected.",
    ],
)
def test_a_new_sentence_still_begins(heard, report):
    assert heard(report.replace("10 mL", "Ten milliliters")) == report


def test_a_spoken_stop_after_a_negation_stays(draft):
    assert draft("no fever period chills period")[0] == "No fever. Chills."


@pytest.mark.parametrize(
    "said",
    [
        "She takes metoprolol. Fifty milligrams b i d.",
        "She takes metoprolol fifty. Milligrams b i d.",
        "She takes metoprolol fifty milligrams. B i d.",
    ],
)
def test_a_dose_stays_with_its_drug(heard, said):
    assert heard(said) == "She takes metoprolol 50 mg b.i.d."


SENTENCES = [
    "She came in today with a cough",
    "It began last week",
    "She has tried rest and fluids",
    "Her husband is also ill",
    "The throat is red",
    "The lungs are clear",
    "There is a soft murmur",
    "We will get a chest film",
]


@pytest.mark.parametrize("every", [2, 3, 8])
def test_a_doctor_who_says_some_periods_gets_the_others(heard, every):
    said = [sentence + " period" * (at % every == 0) + "." for at, sentence in enumerate(SENTENCES * 2)]
    assert heard(" ".join(said)) == ". ".join(SENTENCES * 2) + "."


@pytest.mark.parametrize("voice", [False, True])
def test_a_doctor_who_says_every_period_gets_no_more(heard, voice):
    said = " period. ".join([*SENTENCES, "She felt better. After a rest", *SENTENCES])
    assert heard(said + " period.", voice).count(".") == 2 * len(SENTENCES) + 1


def test_no_heading_is_supplied_twice_or_inside_a_sentence(heard, draft):
    report = heard("Assessment. Pneumonia. Plan. Continue antibiotics. Assessment. She is improving.")
    assert report.count("ASSESSMENT:") == 1
    assert ":" not in heard("She has had no. Respiratory. Distress since her. Medications. Were changed.")
    assert draft("plan colon rest period plan colon ice period")[0].count("PLAN:") == 2


@pytest.mark.parametrize(
    ("said", "report"),
    [
        ("medications colon aspirin next number insulin", "MEDICATIONS:\n1. Aspirin.\n2. Insulin."),
        (
            "medications colon next number aspirin next number insulin",
            "MEDICATIONS:\n1. Aspirin.\n2. Insulin.",
        ),
        (
            "diagnoses colon number one gout next number asthma plan colon rest next number ice",
            "DIAGNOSES:\n1. Gout.\n2. Asthma.\nPLAN:\n1. Rest.\n2. Ice.",
        ),
    ],
)
def test_what_comes_before_the_next_item_is_the_first(draft, said, report):
    assert draft(said)[0] == report


@given(st.lists(st.text("PLAN:plan 12.)(#-\n\r\t’'é,", max_size=60) | st.text(), max_size=4))
def test_any_text_can_be_read_for_habits(texts):
    learned = learn_doctor(texts, [CorrectedReport(text, text[::-1]) for text in texts], ["plan"])
    assert all(isinstance(form, str) for form in learned.forms.values())


def test_the_voice_punctuates_a_conversation_and_its_questions(heard):
    said = "What brings you in today? Oh, I just feel really tired. Do you know when it began? Last week."
    assert heard(said) == said


def test_the_words_outweigh_a_hesitation_in_a_report(style):
    said = spoken("The patient was taken to the operating room and placed on the table.")
    said[5] = replace(said[5], punctuation=VoicePunctuation(0.01, 0.1, 0.7, 0.0))
    assert report_text(format_words(said, style)).count(".") == 1


def test_a_place_takes_its_capital_from_the_voice(heard):
    assert heard("She moved here from Oregon.") == "She moved here from Oregon."


@pytest.mark.parametrize(
    ("said", "report"),
    [
        ("number one p d s was used period", "#1 PDS was used."),
        ("plan colon number one rest period number two insulin period", "PLAN:\n1. Rest.\n2. Insulin."),
        ("follow up in four weeks period", "Follow up in "),
        ("she will follow up with me period", "She will follow up with me."),
    ],
)
def test_sizes_and_verbs_keep_their_form(draft, said, report):
    assert draft(said)[0].startswith(report)


def test_a_list_goes_on_where_numbers_and_next_are_mixed(draft):
    spoken = "medications colon number one aspirin period next number zinc period next number iron period"
    assert "\n4. Senna" in draft(f"{spoken} number four senna period")[0]
    assert "#4" in draft(f"{spoken.removesuffix(' period')} tablets comma number four period")[0]


def test_a_word_that_runs_into_its_noun_is_no_heading(draft):
    assert "ensory examination is" in draft("motor strength is full sensory examination is intact")[0]


def test_a_vital_sign_before_its_figure_is_no_heading(draft):
    assert "BP 124/82" in draft("physical examination b p one twenty four over eighty two pulse seventy")[0]


def test_an_adjective_is_joined_to_the_second_half_of_its_modifier(draft):
    assert "irregular-shaped" in draft("there is an irregular shaped cyst")[0]


def test_a_pause_makes_no_comma_inside_a_pair(draft):
    assert "cleaned and dressed" in draft("the wound was cleaned\nand dressed")[0]


@pytest.mark.parametrize(
    ("said", "opens", "ends"),
    [
        (
            "dear doctor amin i saw her today yours sincerely",
            "Dear Dr. Amin,\n\nI saw",
            "today.\n\nYours sincerely,",
        ),
        (
            "dear sir or madam he is unfit for work kind regards",
            "Dear Sir or Madam,\n\nHe",
            "work.\n\nKind regards,",
        ),
        ("dear anne colon thank you for seeing him", "Dear Anne:\n\nThank you", "seeing him."),
        (
            "dear colleague i sincerely hope that she improves",
            "Dear Colleague,\n\nI sincerely hope",
            "improves.",
        ),
        ("dear doctor singh i saw your patient today", "Dear Dr. Singh,\n\nI saw", "today."),
        ("he will return in may yours faithfully", "He will", ".\n\nYours faithfully,"),
        ("she lost a dear friend in june", "She lost a dear friend", "June."),
    ],
)
def test_a_letter_has_its_salutation_and_closing_apart(draft, said, opens, ends):
    text = draft(said)[0]
    assert text.startswith(opens) and text.endswith(ends)
