import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.draft import Alternative, Gap, Risk
from engine.scoring.counts import Counts
from gui.common.dialogs import ask_text
from gui.editor.painting import Look
from tests.engine.document.samples import SPOKEN, STEP, draft_of
from tests.gui.editor.conftest import answering


def when(word):
    return SPOKEN.split().index(word) * STEP + 0.1


def marks(bench, look):
    found = bench.screen.editor.painter.marks(0, len(bench.text))
    return [bench.text[mark.start : mark.end] for mark in found if mark.look is look]


def test_the_panel_follows_playing_and_typing(bench, speaker):
    bench.open()
    panel = bench.screen.panel
    assert panel.values["accuracy"].text() == "–"
    bench.press("F9")
    speaker.pull(2)
    bench.wait(lambda: panel.figures.counts == Counts(hits=4))
    bench.select("left")
    bench.type("right")
    assert panel.figures.counts == Counts(hits=4, substitutions=1)
    assert (panel.values["accuracy"].text(), panel.values["wer"].text()) == ("4", "5")
    assert "5 of 32" in panel.reviewed.text()
    bench.press("Ctrl+Z")
    assert "left knee" in bench.text and panel.figures.counts == Counts(hits=4)


def test_a_word_plays_its_own_audio_after_an_emoji_a_cut_and_a_paste(bench):
    bench.open()
    bench.screen.insert_text("😀𠮷 ")
    bench.select("aspirin ")
    bench.press("Ctrl+X", "Ctrl+End", "Return", "Ctrl+V")
    assert bench.text.endswith("\naspirin ")
    for word in ("aspirin", "knee"):
        bench.click(word)
        assert bench.context.player.playing
        assert bench.context.player.position == pytest.approx(when(word), abs=0.25)


def test_the_cursor_follows_the_audio_until_it_is_moved(bench, speaker):
    bench.open()
    bench.press("F9")
    speaker.pull(when("chest") + 0.2)
    assert marks(bench, Look.PLAYING) == ["chest"]
    assert bench.view.selection[0] == bench.text.index("chest")
    bench.press("Right")
    speaker.pull(STEP)
    assert (marks(bench, Look.PLAYING), bench.view.selection[0]) == (["pain"], bench.text.index("chest") + 1)
    bench.press("Ctrl+J")
    assert bench.view.selection[0] == bench.text.index("pain")


@pytest.mark.parametrize("verbatim", [False, True])
def test_random_keys_keep_the_widget_and_the_document_equal_and_can_all_be_undone(bench, verbatim):
    bench.open()
    bench.screen.editor.show_verbatim(bench.dictation, verbatim)
    first, chance = bench.text, random.Random(1)
    keys = "A B 5 . Space Return Shift+Return Backspace Del Left Down Up End Shift+Left Ctrl+Shift+Right "
    keys += "Ctrl+Backspace Ctrl+Right Ctrl+X Ctrl+V Ctrl+C Ctrl+Z Ctrl+Y"
    for _ in range(150):
        if chance.random() < 0.08:
            composed = QInputMethodEvent()
            composed.setCommitString(chance.choice(["😀", "é", "\xa0"]))
            QApplication.sendEvent(bench.view, composed)
        bench.press(chance.choice(keys.split()))
        assert bench.text is not None
    while bench.dictation.document.history.done:
        bench.view.step_back()
    assert bench.text == first


def test_pasted_text_loses_only_its_odd_line_ends_and_control_characters(bench):
    bench.open()
    QApplication.clipboard().setText("one\r\ntwo\u2028three\x00\tfour")
    bench.press("Ctrl+V")
    assert bench.text.startswith("one\ntwo\nthree\tfourThe")


def test_keys_go_to_each_doubt_play_it_and_take_an_alternative(bench):
    fifty = Alternative("fifty", when("fifteen"), when("fifteen") + 0.3, 0.4)
    special = {
        "chest": {"confidence": 0.3},
        "fifteen": {"risk": Risk.NUMBER, "confidence": 0.6, "alternatives": (fifty,)},
    }
    bench.open(
        bench.add(
            draft_of(SPOKEN.replace("daily", "_"), [Gap(when("daily"), when("daily") + 0.3)], **special)
        )
    )
    assert (marks(bench, Look.DOUBT), len(marks(bench, Look.MUST_CHECK))) == (["chest"], 1)
    for key, word in (("F2", "chest"), ("F2", "fifteen"), ("F2", "daily"), ("Shift+F2", "fifteen")):
        bench.press(key)
        assert bench.context.player.playing
        assert bench.context.player.position == pytest.approx(when(word) - 0.7)
    bench.wait(lambda: "Must check" in bench.screen.hint_line.hint.text())
    bench.press("Alt+Down")
    QTest.keyClick(bench.screen.alternatives.menu, Qt.Key.Key_1)
    assert "takes 50 mg of" in bench.text and not marks(bench, Look.MUST_CHECK)
    assert "takes fifty milligrams" in bench.dictation.truth_builder.truth.text


def test_a_click_in_the_list_of_words_goes_to_the_word(bench):
    bench.open(bench.add(draft_of(knee={"confidence": 0.2})))
    table = bench.screen.panel.words
    table.clicked.emit(table.model().index(0, 0))
    assert bench.screen.selected_text() == "knee" and bench.context.player.playing


def test_unsafe_forms_and_misspellings_are_marked_as_they_are_typed(bench):
    bench.open()
    bench.select("daily")
    bench.type("QD and 1.0 mg aspirn ")
    assert marks(bench, Look.UNSAFE) == ["QD", "1.0"]
    assert "aspirn" in marks(bench, Look.SPELLING)
    bench.select("aspirn")
    assert [word for _, word in bench.screen.spelling.suggestions()] == ["aspirin"]


def test_replacing_all_is_one_undo_step(bench):
    bench.open()
    first = bench.text
    bench.press("Ctrl+F")
    bench.type(" is ")
    assert bench.screen.find_bar.count.text() == "1 of 2"
    bench.press("Tab")
    bench.type(" was ")
    bench.press("Alt+Return", "Esc")
    assert bench.text == first.replace(" is ", " was ")
    bench.press("Ctrl+Z")
    assert bench.text == first


def test_text_size_is_remembered(bench):
    bench.open()
    bench.press("Ctrl+=", "Ctrl+=", "Ctrl+-")
    assert bench.view.font().pointSize() == bench.context.settings.get("editor.text_size", 0) == 13


def test_replacing_starts_in_the_find_field_after_an_earlier_search(bench):
    bench.open()
    first = bench.text
    bench.press("Ctrl+F")
    bench.type("pain")
    bench.press("Esc", "Ctrl+R")
    bench.type("knee")
    bench.press("Tab")
    bench.type("hip")
    bench.press("Alt+Return")
    assert bench.text == first.replace("knee", "hip")


def test_the_playback_keys_work_in_a_dialog(bench):
    def listen(dialog):
        dialog.activateWindow()
        bench.wait(dialog.isActiveWindow)
        for key in ("F8", "F9"):
            QTest.keySequence(dialog.focusWidget(), key)
        dialog.reject()

    bench.open()
    answering(listen)
    ask_text(bench.window, "Any dialog", "Any field")
    assert bench.context.player.playing and bench.context.player.position == 3
