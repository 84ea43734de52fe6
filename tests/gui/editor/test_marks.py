from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.document.unresolved_items import unresolved_items
from engine.draft import Alternative, Risk
from gui.editor.painting import Look
from tests.engine.document.samples import draft_of
from tests.gui.editor.test_typing import marks, when

LOUD, QUIET = ({"risk": Risk.NUMBER, "risk_probability": share} for share in (0.6, 0.001))


def unheard(bench):
    return [bench.text[item.start : item.end] for item in unresolved_items(bench.dictation.truth_builder)]


@pytest.mark.parametrize("selected", ["takes", "takes ", "She takes "])
def test_a_dose_keeps_its_mark_while_the_word_before_it_is_retyped(bench, selected):
    bench.open(bench.add(draft_of(fifteen=LOUD)))
    before = unheard(bench)
    bench.select(selected)
    bench.type(selected.replace("takes", "needs"))
    assert "She needs 15 mg" in bench.text
    assert unheard(bench) == marks(bench, Look.MUST_CHECK) == before != []


@pytest.mark.parametrize("typed", ["1", "0.", "10-"])
def test_a_dose_that_is_changed_loses_its_mark(bench, typed):
    bench.open(bench.add(draft_of(fifteen=LOUD)))
    bench.view.select(bench.text.index("15"), by_user=True)
    bench.type(typed)
    assert f"takes {typed}15 mg" in bench.text
    assert not marks(bench, Look.MUST_CHECK)


def test_one_key_goes_to_every_mark_and_another_to_the_loud_ones(bench):
    bench.open(bench.add(draft_of(no=QUIET, left=LOUD)))
    assert (marks(bench, Look.FACT), marks(bench, Look.MUST_CHECK)) == (["no"], ["left"])
    for key, word in (("F4", "left"), ("F2", "no"), ("F2", "left")):
        bench.press(key)
        assert bench.screen.selected_text() == word


def test_a_taken_alternative_is_shown_as_corrected(bench):
    other = Alternative("chest", when("left"), when("left") + 0.3, 0.28)
    bench.open(bench.add(draft_of(left={"confidence": 0.6, "alternatives": (other,)})))
    bench.press("F2", "Alt+Down")
    QTest.keyClick(bench.screen.alternatives.menu, Qt.Key.Key_1)
    bench.context.player.stop()
    bench.screen.hint_line.refresh()
    assert bench.screen.hint_line.hint.text() == "“chest”: corrected"


def test_another_written_form_leaves_the_truth_and_can_be_undone(bench):
    bench.open()
    document, truth = bench.dictation.document, bench.dictation.truth_builder.truth.text
    start = bench.text.index("120")
    spot = next(spot for spot in bench.view.page.spots(start, start))
    document.swap(spot.number, replace(spot.passage, other_forms=("1:20",), ambiguity="Or a time."))
    bench.press("F4", "Alt+Down")
    QTest.keyClick(bench.screen.alternatives.menu, Qt.Key.Key_1)
    assert "is 1:20" in bench.text and not unheard(bench)
    assert bench.dictation.truth_builder.truth.text == truth
    bench.press("Ctrl+Z")
    assert unheard(bench) == [spot.passage.text]
