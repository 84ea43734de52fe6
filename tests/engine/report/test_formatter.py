import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.draft import Word
from engine.report.asides import REASONS
from engine.report.breaks import sentence_end_chances
from engine.report.formatter import format_words, typed_words
from engine.report.pieces import Piece
from engine.report.safety import unsafe_forms
from engine.report.writing import report_text
from engine.text.marks import COMMANDS, MARKS
from engine.text.word_sets import ONES, TENS


@pytest.mark.parametrize(
    ("spoken", "report"),
    [
        ("", ""),
        ("um uh", ""),
        ("plan colon um rest comma ice period new paragraph call me period", "PLAN: Rest, ice.\n\nCall me."),
        (
            "assessment colon number one gout period next number anemia period next number asthma period",
            "ASSESSMENT:\n1. Gout.\n2. Anemia.\n3. Asthma.",
        ),
        (
            "impression number one pneumonia number two anemia plan continue antibiotics",
            "IMPRESSION:\n1. Pneumonia.\n2. Anemia.\nPLAN: Continue antibiotics.",
        ),
        ("a polyp in the sigmoid colon period", "A polyp in the sigmoid colon."),
        ("her last menstrual period was in may period", "Her last menstrual period was in May."),
        ("he had colon cancer for a period of time", "He had colon cancer for a period of time."),
        ("she did well in the postoperative period period", "She did well in the postoperative period."),
        ("he is well at this time period he may go period", "He is well at this time. He may go."),
        (
            "he saw doctor o'neil period he has a family doctor too period",
            "He saw Dr. O'Neil. He has a family doctor too.",
        ),
        ("he said quote it hurts unquote period", 'He said "it hurts".'),
        ("the c t open paren head close paren was normal period", "The CT (head) was normal."),
        ("the lungs are clear there is no edema", "The lungs are clear. There is no edema."),
        ("new line was placed period", "New line was placed."),
        ("he is told not to scratch that area", "He is told not to scratch that area."),
        ("The score is -2.5, not <0.5, with bp120/80.5.", "The score is -2.5, not <0.5, with bp120/80.5."),
        ("Temp is 98.6, pulse is 72. End of dictation.", "Temp is 98.6, pulse is 72."),
    ],
)
def test_reports(draft, spoken, report):
    assert draft(spoken) == (report, [])


@pytest.mark.parametrize(
    ("spoken", "report"),
    [
        ("no cough period he has a fever period scratch that he is well period", "No cough. He is well."),
        ("he was given one hundred ten milligrams scratch that twenty milligrams", "He was given 20 mg."),
        ("there is pain in the left knee scratch that right knee", "There is pain in the right knee."),
        ("no cough period he has a fever scratch that", "No cough."),
    ],
)
def test_scratched_words_go_and_the_place_is_marked(draft, spoken, report):
    written, marked = draft(spoken)
    assert written == report
    assert len(marked) == 1


def test_a_pause_raises_the_odds_of_a_sentence_end_unless_the_doctor_pauses_everywhere(style):
    said = ["the", "pain", "began", "yesterday", "morning", "sickness", "is", "mild"] * 20

    def odds(paused):
        pieces = [Piece(text, at, at + 1, pause=0.9 * (at in paused)) for at, text in enumerate(said)]
        chance = sentence_end_chances(pieces, style.knowledge.tagger)[3]
        return chance / (1 - chance)

    ends = set(range(0, len(said), 8))
    assert odds(ends | {4}) > 10 * odds(ends)
    assert odds(ends | {4}) > 5 * odds(range(len(said)))


def test_a_long_pause_parts_two_numbers(style):
    words = [Word("pulse", 0, 0.3), Word("eighty", 0.3, 0.6), Word("two", 2, 2.2), Word("days", 2.2, 2.5)]
    assert "82" not in report_text(format_words(words, style))


def test_a_shorter_pause_inside_a_number_is_marked(style):
    words = [Word("sodium", 0, 0.3), Word("forty", 0.3, 0.6), Word("two", 1.3, 1.5), Word("views", 1.5, 2)]
    assert [span.text for span in format_words(words, style) if span.check] == ["42"]


def test_spans_say_which_words_they_came_from(style):
    words = typed_words("um give fifty uh five milligrams period new line")
    spans = [(span.text, span.first, span.last) for span in format_words(words, style)]
    assert spans == [("", 0, 1), ("Give", 1, 2), ("55", 2, 5), ("mg", 5, 6), (".", 6, 7), ("", 7, 9)]


AWKWARD = [
    *ONES,
    *TENS.values(),
    *(" ".join(said) for said in [*MARKS, *COMMANDS]),
    *re.findall(
        r"\w+", "a and oh o point hundred thousand over to by x times number q h d u l c s t m am pm"
    ),
    *re.findall(r"\w+", "milligrams per percent plus minus half may january first doctor um year old ms iu"),
    *["no", "not", "left", "right", "plan", "out of", "1.0", "²", "٣", "'", "0"],
]
phrases = st.lists(st.sampled_from(AWKWARD), max_size=25).map(" ".join)


@settings(max_examples=400)
@given(phrases | st.text())
def test_spans_cover_every_word_once_and_in_order(style, spoken):
    words = typed_words(spoken)
    spans = format_words(words, style)
    assert [at for span in spans for at in range(span.first, span.last)] == list(range(len(words)))
    assert all(span.before in ("", " ", "\n", "\n\n") and (span.text or not span.before) for span in spans)


@settings(max_examples=400)
@given(phrases.filter(lambda spoken: " that" not in spoken))
def test_no_negation_or_side_is_lost_and_no_unsafe_form_goes_unmarked(draft, style, spoken):
    report, marked = draft(spoken)
    meaning = re.compile(r"\b(?:no|not|left|right)\b")
    words = typed_words(spoken)
    taken_back = any((span.check or "").startswith(REASONS) for span in format_words(words, style))
    assert taken_back or meaning.findall(report.lower()) == meaning.findall(spoken)
    assert marked or not unsafe_forms(report)
