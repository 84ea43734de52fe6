"""Doses with no unit that stand apart from a listed drug's name."""

import pytest

from engine.report.formatter import format_words, typed_words
from engine.report.safety import NO_UNIT


def without_units(spoken, style):
    spans = format_words(typed_words(spoken), style)
    return {span.text: span.other_forms for span in spans if span.check == NO_UNIT}


@pytest.mark.parametrize(
    ("spoken", "marked"),
    [
        (
            "prednisone forty milligrams for five days thirty for five days then ten for a week",
            {"30": ("30 mg",), "10": ("10 mg",)},
        ),
        ("levemir eighteen units with breakfast and twelve at bedtime", {"12": ("12 units",)}),
        ("coumadin five milligrams on sunday seven and a half all other days", {"7.5": ("7.5 mg",)}),
        ("she takes zorvatrex fifteen t i d", {"15": ()}),
    ],
)
def test_directions_show_a_number_to_be_a_dose(style, spoken, marked):
    assert without_units(spoken, style) == marked


@pytest.mark.parametrize(
    "spoken",
    [
        "lasix forty milligrams at eight in the morning",
        "ibuprofen two hundred milligrams take two at night",
        "he takes lasix forty milligrams period he smokes twenty a day",
        "lantus ten units and his glucose was ninety in the morning",
        "she wakes at four every night",
    ],
)
def test_times_counts_and_measures_are_no_doses(style, spoken):
    assert without_units(spoken, style) == {}
