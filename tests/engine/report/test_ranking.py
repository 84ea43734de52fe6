"""Figures are chosen by what they belong to. The phrases are model-written."""

import re
import time
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.document.verbalizer import Verbalizer
from engine.draft import Word
from engine.report.doses import seen_figures
from engine.report.formatter import format_words, typed_words
from engine.report.house_style import OPTIONS, StyleError, house_style
from engine.report.knowledge import Knowledge
from engine.report.numerals import STARTS
from engine.report.safety import unsafe_forms
from engine.report.style import load_style
from engine.report.writing import report_text
from engine.text.spoken import spoken_forms
from tests.benchmarks.hard_phrases import OWN, keeps_values, phrases

# What is said to the typist has tests of its own.
OTHER_KINDS = {"correction", "greeting", "instruction", "letter", "list", "restart", "spelling", "wordmark"}


def offers(spoken, style):
    return {span.text: span.other_forms for span in format_words(typed_words(spoken), style) if span.check}


@pytest.mark.parametrize("name", ["first.tsv", "second.tsv"])
def test_hard_phrases_are_right_or_keep_their_values_or_are_marked(draft, name):
    style = load_style()
    rows = [row for row in phrases(OWN[0].with_name(name)) if row[0] not in OTHER_KINDS]
    drafts = [(pattern, *draft(spoken, style)) for _, spoken, pattern in rows]
    wrong = [found for found in drafts if not re.search(found[0], found[1])]
    assert len(wrong) < 0.1 * len(rows)
    changed = [report for pattern, report, marked in wrong if not marked and re.search(r"\d", pattern)]
    assert [
        report for pattern, report, _ in wrong if report in changed and not keeps_values(report, pattern)
    ] == []


@pytest.mark.parametrize(
    ("spoken", "written", "other"),
    [
        ("take lisinopril twenty one tablet daily", "20, one", "21"),
        ("give three to four hundred milligrams", "300-400", "3-400"),
        ("he takes pantoprazole fourteen milligrams", "14", "40"),
        ("he takes metoprolol fifty daily", "50", "50 mg"),
    ],
)
def test_the_second_value_is_offered(style, spoken, written, other):
    assert offers(spoken, style)[written][0] == other


@pytest.mark.parametrize(
    "spoken",
    ["sodium one forty one", "norco seven point five three twenty five", "lasix forty milligrams daily"],
)
def test_a_clear_figure_has_no_mark(style, spoken):
    assert not offers(spoken, style)


def test_a_dose_in_the_wrong_unit_is_marked(style):
    assert offers("levothyroxine seventy five milligrams", style)
    assert not offers("levothyroxine point oh seven five milligrams", style)


def test_an_office_adds_a_drug_and_a_measure(draft):
    ours = load_style(overrides='[drugs]\n"Zorbex" = "5/160 mg"\n[measures]\n"zeta index" = "10.0..40.0"')
    assert draft("she takes zorbex five one sixty daily", ours) == ("She takes Zorbex 5/160 daily.", [])
    assert "22.4" in draft("the zeta index is twenty two four", ours)[0]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('[drugs]\nzorbex = "5 10"', "zorbex.*strengths and then one of"),
        ('[measures]\nzeta = "9..1"', "lower end first"),
        ('[measures]\nzeta = "high"', "cannot read"),
        ("[sizes]\nzeta = 4", "text in quotes"),
        ('[panels]\nzeta = "sodium, sodum"', "'sodum' is not under"),
    ],
)
def test_a_bad_entry_is_named(entry, message):
    with pytest.raises(StyleError, match=message):
        house_style(entry)


def test_reports_teach_drugs_and_doses_but_no_identifiers(style, draft):
    reports = [
        f"Visit {n}. MRN 4455667. On zorbex 5/160 mg and quillon 40 mg, Lasix 14 mg." for n in range(4)
    ]
    learned = Knowledge.from_bytes(replace(style.knowledge, figures=seen_figures(reports)).to_bytes())
    office = load_style(learned)
    assert "4455667" not in str(learned.figures)
    assert "5/160" in draft("continue zorbex five one sixty", office)[0]
    assert offers("continue quillon fourteen milligrams", office) == {"14": ("40",)}
    assert offers("lasix fourteen milligrams", style) and not offers("lasix fourteen milligrams", office)
    assert "zorbex" not in learned.without({"zorbex"}).figures


def test_ismp_and_ahdi(draft):
    ours = load_style(overrides='[safety]\ndo_not_use = "ismp"\n[numbers]\nspacing = "ahdi"')
    report, _ = draft("give five c c sub q and then q four hours and q h s", ours)
    assert all(form in report for form in ("5 mL subcutaneously", "q.4 h.", "at bedtime"))
    typed = "5 cc SQ qhs, then D/C; 10000 units; 5mg"
    assert not unsafe_forms(typed)
    assert [typed[start:end] for start, end, _ in unsafe_forms(typed, ismp=True)] == [
        *("cc", "SQ", "qhs", "D/C", "10000", "5mg")
    ]


def test_every_option_can_be_chosen():
    for option in OPTIONS:
        for choice in option.choices:
            assert (
                getattr(house_style(f'[{option.table}]\n{option.name} = "{choice}"'), option.name) == choice
            )


def test_a_typed_dose_needs_its_unit():
    typed = "Lasix 40 daily, Coreg 6.25. Lasix 20 mg, Norco 5/325, Tylenol #3, aspirin 1 daily, vitamin D 18."
    assert [typed[start:end] for start, end, _ in unsafe_forms(typed)] == ["40", "6.25"]


def decimals(low, high, places=1):
    return st.integers(low, high).map(lambda value: f"{value / 10**places:.{places}f}")


def filled(template, *parts):
    return st.tuples(*parts).map(lambda values: template.format(*values))


WRITTEN = st.one_of(
    filled("blood pressure {}/{}", st.integers(70, 240), st.integers(30, 130)),
    filled("temperature {} pulse {}", decimals(950, 1060), st.integers(40, 190)),
    filled("sodium {} potassium {}", st.integers(115, 160), decimals(25, 70)),
    filled("hemoglobin {} platelets {}", decimals(50, 180), st.integers(10, 700)),
    filled("pH {}", decimals(700, 760, 2)),
    filled("Percocet {}/325 {} tablets", st.sampled_from([5, 7.5, 10]), st.integers(2, 3)),
    filled("Lasix {} {} times a day", st.sampled_from([20, 40, 80]), st.integers(2, 4)),
    filled("acuity 20/{}", st.sampled_from([15, 20, 25, 30, 40, 70, 100, 200, 400])),
    filled("titer 1:{}", st.sampled_from([8, 64, 80, 160, 320, 640, 1280])),
    filled("T{} N{} M{}", st.integers(1, 4), st.integers(0, 3), st.integers(0, 1)),
    filled("record number {}", st.integers(100_000, 9_999_999)),
)


def values(text):
    text = re.sub(
        r"\b(two|three|four)\b", lambda word: str(" two three four".split(" ").index(word[0]) + 1), text
    )
    return [float(number.replace(",", "")) for number in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


@settings(max_examples=80, derandomize=True, deadline=None)
@given(WRITTEN, st.booleans())
def test_written_to_spoken_to_written_keeps_every_value_or_marks_it(draft, written, clipped):
    for said in spoken_forms(written, 3, clipped):
        report, marked = draft(" ".join(said))
        assert values(report) == values(written) or marked, (said, report)


AROUND = (
    "lasix sodium c d t n vision at on number to over and by thousand milligrams tablets weeks vicryl half q"
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(sorted(STARTS)) | st.sampled_from([*AROUND.split(), "7", "2.5"]), max_size=12)
)
def test_any_number_words_are_written_and_all_are_covered(style, said):
    spans = format_words([Word(text, 0, 0) for text in said], style)
    assert [at for span in spans for at in range(span.first, span.last)] == list(range(len(said)))
    assert all(span.text not in span.other_forms for span in spans)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("5/325", "five three twenty five"),
        ("98.6", "ninety eight six"),
        ("0.035", "oh three five"),
        ("1.020", "ten twenty"),
        ("0.04", "nought point nought four"),
        ("IIIB", "three b"),
        ("38-4/7", "thirty eight and four sevenths"),
        ("10^5", "ten to the fifth"),
        ("2 to 3", "two three"),
        ("447002", "double four seven double oh two"),
    ],
)
def test_the_truth_builder_can_say_what_is_written(written, said):
    recognized = [Word(text, at, at + 1) for at, text in enumerate(said.split())]
    truth = Verbalizer().said(written, recognized, frozenset(), Word("", 0, 0), Word("", 9, 9))
    assert " ".join(word.text for word in truth) == said


def test_an_endless_run_of_numbers_takes_linear_time(style):
    def seconds(repeats):
        words = typed_words("one twenty five point oh two to " * repeats)
        start = time.process_time()
        assert report_text(format_words(words, style))
        return time.process_time() - start

    assert seconds(200) < 30 * seconds(20)
