from dataclasses import replace

import numpy as np
import pytest

from engine.document.document import Document
from engine.document.live_score import LiveScorer
from engine.document.truth import TruthBuilder
from engine.document.unresolved_items import unresolved_items
from engine.draft import Draft, Gap, Word
from engine.recognition.gaps import find_gaps
from tests.engine.document.samples import deliver, draft_of

WORDS = [Word("no", 0.0, 2.0), Word("allergies", 2.0, 4.0)]


@pytest.fixture
def gaps_of(heard):
    def gaps(rise_after, words=WORDS):
        """Four seconds of loud speech, and then these frames."""
        rise = np.array([45] * 50 + rise_after, np.float16)
        return find_gaps(replace(heard("_" * (len(rise) - 1)), rise_db=rise), words)

    return gaps


def test_faint_speech_without_words_is_a_gap_beside_loud_speech(gaps_of):
    assert gaps_of([0] * 10 + [12] * 25 + [0] * 10) == [Gap(4.8, 6.8)]


@pytest.mark.parametrize("sound", [[12] * 6, [50, 0, 0, 0] * 10], ids=["breath", "clicks"])
def test_other_sounds_are_no_gap(gaps_of, sound):
    assert gaps_of([0] * 10 + sound + [0] * 10) == []


def test_a_long_silence_is_no_part_of_a_gap(gaps_of):
    assert gaps_of(([0] * 100 + [40] * 10) * 2 + [0] * 10) == [Gap(12.0, 12.8), Gap(20.8, 21.6)]


@pytest.mark.parametrize(
    ("ending", "start"),
    [([], 3.68), ([0] * 10 + [20, 40], 4.64), ([0] * 10 + [40] * 20, 4.8)],
    ids=["in a word", "as a word begins", "in a gap"],
)
def test_speech_that_runs_into_the_end_is_marked(gaps_of, ending, start):
    assert gaps_of(ending) == [Gap(start, round(4 + 0.08 * len(ending), 2))]


@pytest.mark.parametrize("ending", [[1, 2], [0] * 10 + [50]], ids=["a short pause", "hanging up"])
def test_a_recording_that_ends_after_its_speech_is_not(gaps_of, ending):
    assert gaps_of(ending) == []


def test_a_gap_lowers_the_predicted_accuracy():
    words = tuple(Word("word", at / 2, at / 2 + 0.4, 0.98) for at in range(20))
    assert Draft(words, (), 20).predicted_accuracy > 0.95
    half_lost = Draft(words, (Gap(10, 19),), 20)
    assert half_lost.predicted_accuracy == pytest.approx(0.5, abs=0.05)
    assert half_lost.poor
    assert Draft((), (Gap(1, 9),), 10).predicted_accuracy == 0
    assert Draft((), (), 10).predicted_accuracy is None


def test_finishing_lists_a_cut_end_after_the_last_word():
    document = Document()
    deliver(document, draft_of("she takes aspirin", [Gap(1.0, 1.5)]))
    (end,) = unresolved_items(TruthBuilder(document))
    assert "may be cut short" in end.why
    assert document.text[: end.start].endswith("aspirin")


def test_the_panel_counts_a_gap_until_it_is_heard():
    document = Document()
    deliver(document, draft_of("she takes _ _ _ _ _ _ aspirin daily", [Gap(1.1, 3.9)]))
    review = LiveScorer(TruthBuilder(document))
    assert review.figures().predicted == pytest.approx(document.draft.predicted_accuracy)
    assert review.figures().predicted < 0.5
    document.hear(1.1, 3.9)
    assert review.figures().predicted > 0.9
