import pytest

from engine.draft import Alternative
from tests.engine.document.samples import SPOKEN, draft_of
from tests.gui.editor.test_typing import when


def put_cursor(bench, after):
    bench.view.select(bench.text.index(after) + len(after), by_user=True)


@pytest.mark.parametrize(
    ("key", "result"),
    [
        ("Ctrl+,", "no chest, pain."),
        ("Ctrl+.", "no chest. Pain."),
        ("Ctrl+;", "no chest; pain."),
        ("Ctrl+:", "no chest: pain."),
        ("Ctrl+?", "no chest? Pain."),
        ("Ctrl+_", "no chest-pain."),
        ("Ctrl+/", "no chest/pain."),
        ("F10", "no Chest pain."),
        ("Alt+Home", "THE PATIENT HAS NO CHEST: Pain."),
        ("Ctrl+N", "1. The patient"),
        ("Alt+End", "no chest.\n\nPain."),
        ("Alt+Del", "has no pain."),
    ],
)
def test_each_key_works_from_inside_a_word_as_one_undo_step(bench, key, result):
    bench.open()
    first = bench.text
    put_cursor(bench, "no che")
    bench.press(key)
    assert result in bench.text
    bench.press("Ctrl+Z")
    assert bench.text == first


@pytest.mark.parametrize(
    ("after", "typed", "result"),
    [
        ("chest", ".", "no chest. Pain."),
        ("chest ", ". ", "no chest. Pain."),
        ("chest pain", ",", "pain, blood pressure"),
        ("chest pain", ", or fever", "pain, or fever. Blood pressure"),
        ("chest pain", ",5", "pain,5. Blood pressure"),
        ("mg of ", ".5 ", "mg of .5 aspirin daily"),
        ("mg of ", "-5 ", "mg of -5 aspirin daily"),
        ("takes 15", ".5", "takes 15.5 mg of"),
    ],
)
def test_a_typed_mark_finishes_itself_unless_more_typing_shows_otherwise(bench, after, typed, result):
    bench.open()
    first = bench.text
    put_cursor(bench, after)
    bench.type(typed)
    assert result in bench.text
    bench.press(*["Ctrl+Z"] * len(typed.split()))
    assert bench.text == first


def test_words_are_selected_one_by_one_and_typed_over(bench):
    bench.open()
    put_cursor(bench, "no ")
    bench.press("Alt+Right", "Alt+Right", "Alt+Left")
    bench.type("back")
    assert "no back pain." in bench.text


def test_a_correction_is_repeated_at_once_but_a_side_only_once_it_is_shown(bench):
    bench.open(bench.add(draft_of("the left disc and that left disc or a left disc period")))
    bench.select("disc")
    bench.type("disk")
    bench.press("Ctrl+Shift+O")
    assert bench.text.count("disk") == 3
    bench.select("left")
    bench.type("right")
    bench.press("Ctrl+Shift+O")
    assert (bench.text.count("left"), bench.screen.selected_text()) == (2, "left")
    assert bench.context.player.playing
    bench.press("Right", "Ctrl+Shift+O", "Ctrl+Shift+O")
    assert bench.text == "The right disk and that left disk or a right disk."


@pytest.fixture
def doubtful(bench):
    other = Alternative("knee", when("chest"), when("chest") + 0.3, 0.3)
    bench.open(bench.add(draft_of(chest={"confidence": 0.5, "alternatives": (other,)})))
    bench.screen.following.rest.setInterval(0)
    bench.press("F2")
    bench.context.player.stop()
    return bench


def test_taking_an_alternative_plays_on_and_the_cursor_follows_again(doubtful, speaker):
    bench = doubtful
    bench.wait(lambda: "Alt+Up: “knee”" in bench.screen.hint_line.hint.text())
    bench.press("Alt+Up")
    assert "no knee pain" in bench.text and bench.context.player.playing
    speaker.pull(0.5)
    assert bench.view.selection[0] == bench.text.index(" pain")
    speaker.pull(when("pressure") + 0.2 - bench.context.player.position)
    assert bench.view.selection[0] == bench.text.index("pressure")


@pytest.mark.parametrize(("typed", "plays"), [("knee", True), ("kne", False), ("left ", False)])
def test_typing_over_a_marked_word_plays_on_but_not_in_the_middle_of_a_phrase(doubtful, typed, plays):
    doubtful.type(typed)
    assert doubtful.context.player.playing == plays


def test_a_phrase_that_goes_on_after_a_pause_stays_in_one_piece(doubtful, speaker):
    doubtful.type("left")
    speaker.pull(2.5)
    assert doubtful.view.selection[0] > doubtful.text.index("pain")
    doubtful.type(" knee")
    assert "no left knee pain. Blood pressure is" in doubtful.text


def test_nothing_plays_by_itself_once_that_is_turned_off_or_on_an_empty_page(doubtful):
    doubtful.press("Ctrl+Shift+F9", "Alt+Up")
    assert "no knee pain" in doubtful.text and not doubtful.context.player.playing
    doubtful.press("Ctrl+Shift+F9", "Ctrl+Shift+U")
    doubtful.type(" ".join(SPOKEN.split()[1:4]))
    assert not doubtful.context.player.playing


def test_the_alternative_that_deletes_is_not_shown_as_a_word(bench):
    nothing = Alternative("", when("chest"), when("chest") + 0.3, 0.3)
    bench.open(bench.add(draft_of(chest={"confidence": 0.5, "alternatives": (nothing,)})))
    bench.press("F2")
    bench.context.player.stop()
    bench.wait(lambda: "Alt+Up: (delete it)" in bench.screen.hint_line.hint.text())
    bench.press("Alt+Up")
    assert "no pain" in bench.text
