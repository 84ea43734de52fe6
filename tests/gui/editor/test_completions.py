import pytest

from engine.acoustic.config import BUILT_IN
from tests.engine.document.samples import draft_of
from tests.engine.office.test_suggestions import sound_of


@pytest.fixture
def typing(bench):
    number = bench.add(draft_of("she takes sugar at night"))
    sound = sound_of("she", "takes", "spironolactone", "at", "night")
    fingerprint = bench.workspace.dictations.get(number).audio_fingerprint
    bench.workspace.emissions.put(fingerprint, *BUILT_IN.key, sound.to_bytes())
    bench.open(number)
    bench.wait(lambda: bench.dictation.suggester is not None)
    bench.select("sugar")
    bench.type("sp")
    bench.wait(bench.screen.completions.list.isVisible)
    return bench


def test_tab_takes_a_completion_as_one_undo_step(typing):
    assert typing.text == "She takes sp at night."
    typing.press("Tab")
    assert typing.text == "She takes spironolactone at night."
    assert typing.dictation.truth_builder.truth.text.split()[2] == "spironolactone"
    typing.press("Ctrl+Z")
    assert typing.text == "She takes sp at night."


@pytest.mark.parametrize("key", ["Esc", "Space", "Left", "Return", "Backspace"])
def test_no_other_key_takes_it(typing, key):
    typing.press(key)
    typing.settle()
    assert not typing.screen.completions.list.isVisible()
    typing.press("Tab")
    assert "spiron" not in typing.text
