from dataclasses import replace

import pytest

from engine.errors import EarmarkError
from engine.report import knowledge
from engine.report.house_style import default_toml, house_style
from engine.report.knowledge import Knowledge
from engine.report.style import load_style
from engine.report.training import learn

OFFICE = """
[layout]
list_item = "N)"
[numbers]
small = "Digits"
[units]
cc = "mL"
gram = ""
[phrases]
BID = "twice daily"
"""


def test_an_office_changes_the_rules(draft):
    spoken = "plan colon number one give five cc bid period number two give two grams in three doses period"
    report, _ = draft(spoken, load_style(overrides=OFFICE))
    assert report == "PLAN:\n1) Give 5 mL twice daily.\n2) Give 2 grams in 3 doses."


def test_the_default_file_is_a_valid_override():
    assert house_style(default_toml()) == house_style()


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("[numbers\n", "line 1"),
        ("[phrases]\nbid = “BID”", "straight quotes"),
        ("[number]", "did you mean numbers"),
        ("[numbers]\nrange = 'to'", "did you mean ranges"),
        ("[numbers]\nsmall = true", "one of learned, words, digits"),
        ("[layout]\nheadings = 'plan'", "must be a list"),
        ("[units]\nunit = 'U'", "Do not use U"),
        ("[phrases]\ndaily = 'q.d.'", "write daily"),
        ("[phrases]\nbid = 2", "text in quotes"),
    ],
)
def test_a_mistake_is_named(overrides, cause):
    with pytest.raises(EarmarkError, match=cause):
        house_style(overrides)


def test_word_lists_give_their_case(draft):
    style = load_style(terms=["Zorvexa", "Gore-Tex", "CA 19-9"])
    assert draft("she takes zorvexa and has a gore tex graft period", style)[0] == (
        "She takes Zorvexa and has a Gore-Tex graft."
    )


def test_the_offices_reports_are_learned_and_stored(draft):
    reports = [
        f"She is {age}.\nHOOF REVIEW: We used the QuikFlex on a cross-tied ZX4 graft.\nPLAN: Rest."
        for age in range(20, 60)
    ]
    style = load_style(Knowledge.from_bytes(learn(reports).to_bytes()))
    report, _ = draft("she is seventy hoof review we used the quikflex on a cross tied zx four graft", style)
    assert report == "She is 70.\nHOOF REVIEW: We used the QuikFlex on a cross-tied ZX4 graft."


def test_newer_and_damaged_knowledge_is_refused(style, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(knowledge, "FORMAT", replace(knowledge.FORMAT, version=knowledge.FORMAT.version + 1))
        newer = style.knowledge.to_bytes()
    for stored, cause in ((newer, "newer"), (newer[:5000], "damaged"), (b"", "damaged")):
        with pytest.raises(EarmarkError, match=cause):
            Knowledge.from_bytes(stored)
