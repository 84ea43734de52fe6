"""Names in Asian scripts, in a PDF."""

import re

import pytest

from engine.office.export import pdf


def drawn(text, font):
    if not pdf._load(font):
        pytest.skip(f"needs the font {font}")
    return "".join(re.findall(r">([^<]*)</font>", pdf.markup(text)))


@pytest.mark.parametrize(("name", "font"), [("김민준", "nanum/NanumGothic.ttf"), ("สมชาย", "tlwg/Loma.ttf")])
def test_korean_and_thai_are_drawn(name, font):
    assert drawn(f"({name})", font) == f"({name})"


def test_the_devanagari_i_is_drawn_before_its_consonant():
    shown = drawn("Dr. (किरण), office", "lohit-devanagari/Lohit-Devanagari.ttf")
    assert re.fullmatch(r"Dr\. \([^क]करण\), office", shown)
