"""A report's structure, as it is read from its text, and its HTML."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.text.clipboard import html_of
from engine.text.emphasis import Emphasis, carried_over, emphasis_from_runs, emphasis_runs, no_emphasis
from engine.text.layout import TabbedTable, layout, lines_of

PIECES = ("\n", "\n", "\t", " ", "1. ", "2. ", "a. ", "A. ", "B. ", "- ", "PLAN:", "rest", "<b>&", "😀")
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def cells(text):
    return [[line.text[start:end] for start, end in line.cells] for line in lines_of(layout(text))]


@pytest.mark.parametrize(
    ("line", "heading"),
    [
        ("PLAN:", "PLAN:"),
        ("ASSESSMENT & PLAN (DAY 2): Rest.", "ASSESSMENT & PLAN (DAY 2):"),
        ("History of Present Illness: None.", "History of Present Illness:"),
        ("EXAM: Vital Signs: Normal.", "EXAM: Vital Signs:"),
        ("ANTÉCÉDENTS: Aucun.", "ANTÉCÉDENTS:"),
        ("She said: no.", ""),
        ("Dear Doctor:", ""),
        ("AT 10:30 she woke.", ""),
        ("CT OK. BP: 120/80.", ""),
    ],
)
def test_headings(line, heading):
    (found,) = layout(line)
    assert [text for text, flags in found.runs() if flags & Emphasis.BOLD] == [heading] * bool(heading)


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("1. x\na. x\nb. x\n2. x", [0, 1, 1, 0]),
        ("1) x\n  1) x\n\t\t- x\n2) x", [0, 1, 2, 0]),
        ("- x\n1. x", [0, 0]),
        ("I. x\nA. x\nB. x\nII. x", [0, 1, 1, 0]),
        ("#1 x\n(2) x", [0, 1]),
        ("E. coli grew.\n2.5 mg\n-2 station\n2024. A year\n3.", [None] * 5),
    ],
)
def test_list_levels(text, levels):
    assert [line.marker and line.marker.level for line in layout(text)] == levels


def test_i_is_a_letter_only_after_h():
    assert [line.marker.number for line in layout("h. x\ni. x")] == [8, 9]
    assert [line.marker.number for line in layout("i. x\nii. x")] == [1, 2]


def test_a_run_of_tabs_is_an_empty_cell_unless_it_only_pads():
    assert cells("\tMon\tTue\nK\t\t4.1") == [["", "Mon", "Tue"], ["K", "", "4.1"]]
    assert cells("Na\t\t140\nPotassium\t4.1") == [["Na", "140"], ["Potassium", "4.1"]]


@pytest.mark.parametrize(
    "text", ["\tIndented.\n\tAgain.", "PLAN:\tRest.", "1.\tOne\n2.\tTwo", "word " * 20 + "\tx"]
)
def test_not_every_tab_makes_a_table(text):
    assert not any(isinstance(block, TabbedTable) for block in layout(text))


def test_a_wide_table_wraps_or_shrinks_before_it_breaks_a_figure():
    def measure(text, _flags):
        return len(text)

    (table,) = layout("K\t3.5-5.0\t" + "note " * 40)
    scale, gap, widths = table.fitted(50, measure, 1)
    assert (scale, sum(widths)) == (1, pytest.approx(50)) and widths[1] == pytest.approx(7 + gap)
    (table,) = layout("\t".join(["1234567"] * 9))
    scale, gap, widths = table.fitted(50, measure, 1)
    assert sum(widths) == pytest.approx(50) and min(widths) == pytest.approx(7 * scale + gap)


@given(texts, st.data())
def test_a_part_is_read_as_it_is_in_the_whole(text, data):
    def read(*span):
        return {
            line.start: (line.text, line.heading, line.marker, line.cells) for line in lines_of(layout(*span))
        }

    whole, position = read(text), data.draw(st.integers(0, len(text)))
    assert "\n".join(line[0] for line in whole.values()) == text
    assert read(text, None, position, position).items() <= whole.items()


@given(texts, st.data())
def test_html_has_the_selections_words_and_no_tag_of_the_users(text, data):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    page = html_of(text, no_emphasis(len(text)), start, end)
    shown = html.unescape(re.sub("<[^>]*>", "", page))
    assert re.findall("[rest<b>&]", shown) == re.findall("[rest<b>&]", text[start:end])


def test_html_lists_show_the_texts_numbers():
    text = "3. x\n4. x\n7. x\n8) x\nNa\t140"
    page = html_of(text, no_emphasis(len(text)), 0, len(text))
    assert re.findall(r'start="(\d)"', page) == ["3", "7"] and page.count("<li>") == 3
    assert ">8) x</p>" in page and page.count("<td") == 2


def test_words_keep_their_emphasis_when_text_around_them_is_rewritten():
    old, new = "takes fifteen mg of aspirin", "She takes 50 mg of baby aspirin"
    runs = emphasis_runs(carried_over(old, emphasis_from_runs([(6, 13, 1), (20, 27, 2)], len(old)), new))
    assert [(new[start:end], flags) for start, end, flags in runs] == [("50", 1), ("aspirin", 2)]
