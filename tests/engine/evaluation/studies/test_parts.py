from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.evaluation.studies.errors import Confusion, ErrorKind, confusions_of
from engine.evaluation.studies.fluency import SpeechCounts, count_false_starts
from engine.evaluation.studies.lab import Lab, alone
from engine.evaluation.studies.order import rule_sentence, rule_table
from engine.evaluation.studies.rescoring import rescored
from engine.evaluation.studies.verdicts import Correlation, correlation_cells
from engine.scoring.alignment import count

# Hruska et al., figure 3: nine talkers' perplexities at orders 3 to 6.
TALKERS = [
    dict(enumerate(row, 3))
    for row in [
        (74.26, 65.90, 64.52, 64.87),
        (55.06, 43.48, 41.59, 41.82),
        (97.33, 99.00, 104.35, 108.20),
        (133.73, 138.24, 144.83, 150.01),
        (63.93, 57.49, 58.49, 60.96),
        (93.46, 91.31, 94.20, 97.12),
        (102.97, 100.69, 104.07, 107.02),
        (55.52, 47.52, 45.84, 46.61),
        (105.05, 106.65, 112.58, 115.64),
    ]
]


def test_the_rule_holds_on_the_papers_own_table():
    def told(talkers):
        named = {str(at): {2: 200, **found} for at, found in enumerate(talkers)}
        return rule_sentence("Katz", rule_table("Katz", named))

    assert "rule holds: longer phrases fit better for 4 of 4 doctors" in told(TALKERS)
    assert "fails for 1 of the 10" in told([*TALKERS, {3: 120, 4: 100, 5: 100, 6: 100}])
    assert "only half tested" in told([each for each in TALKERS if each[3] < 75])
    assert "too few doctors" in told(TALKERS[:4])


def test_correlations_match_the_training_set_papers_table():
    """Its tables 4 to 6 give the points, and table 8 the coefficients, which round ties another way."""
    errors = (
        "20.38 20.93 21.57 21.77 21.96 23.35 24.90 25.67 18.29 20.31 20.29 21.03 20.34 21.84 22.06 22.36 "
    )
    errors += "21.37 22.19 21.62 22.09 22.16 21.79 21.87 22.06"
    perplexities = (
        "166 178 185 195 211 244 287 389 189 193 180 176 198 199 210 217 151 170 178 184 189 194 201 210"
    )
    found = Correlation.of(*([float(each) for each in text.split()] for text in (perplexities, errors)))
    assert (found.pearson, found.spearman, found.kendall) == pytest.approx((0.7697, 0.6462, 0.5067), abs=0.05)
    assert correlation_cells([found])[0][1] == "yes"


@pytest.mark.parametrize("ys", [[1, 2, 3, 4, None], [2, 2, 2, 2, 2], [2, 1, 4, 5, 3]])
def test_few_or_scattered_points_tell_nothing(ys):
    assert correlation_cells([Correlation.of([1, 2, 3, 4, 5], ys)])[0][1] != "yes"


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        ("the the patient", 1),
        ("the um the patient was was seen", 2),
        ("she was given she was given aspirin", 1),
        ("history of hyper- hypotension", 1),
        ("the left i mean the right knee", 1),
        ("ten milligrams scratch that twenty", 1),
        ("left sorry right", 1),
        ("no fever no chills", 0),
        ("five five five one two one two c c period period", 0),
        ("she had had a surgical correction of the toe", 0),
        ("x-ray of l4-l5 - normal", 0),
        ("procedure biopsy\nbiopsy was taken", 0),
    ],
)
def test_false_starts(truth, expected):
    assert count_false_starts(truth) == expected


def test_pace_and_silence_leave_out_the_ends(heard):
    emissions = heard(f"{'_' * 50}ab um{'_' * 24} cd{'_' * 50}")
    quiet = replace(emissions, rise_db=np.zeros(len(emissions)))
    speech = SpeechCounts.of("ab um cd", quiet)
    assert (speech.seconds, speech.silent_seconds) == pytest.approx((35 * 0.08, 25 * 0.08))
    assert speech.rates == pytest.approx((120 / 2.8, 25 / 35, 50, 0))
    assert SpeechCounts.of("ab um cd", emissions).silent_seconds == 0
    assert SpeechCounts.of("ab", heard("___")).rates == (0, 0, 0, 0)


def test_the_meter_runs_from_1_to_10():
    assert SpeechCounts(60, 6, 150, 0, 0).meter(0.99) == 10
    assert SpeechCounts(60, 40, 50, 10, 5).meter(0.5) == 1
    assert SpeechCounts(60, 6, 300, 0, 0).meter(0.99) < 9


@pytest.mark.parametrize(
    ("said", "drafted", "kind"),
    [
        ("two", "to", ErrorKind.HOMOPHONE),
        ("heel", "heal", ErrorKind.HOMOPHONE),
        ("disk", "disc", ErrorKind.HOMOPHONE),
        ("note", "not", ErrorKind.OTHER),
        ("hyper", "hypo", ErrorKind.OTHER),
        ("lungs", "lung", ErrorKind.ROOT),
        ("was", "is", ErrorKind.ROOT),
        ("follow up", "followup", ErrorKind.SPACING),
        ("uh", "a", ErrorKind.FILLER),
        ("comma", "", ErrorKind.FILLER),
        ("no", "", ErrorKind.DROPPED),
        ("", "the", ErrorKind.ADDED),
    ],
)
def test_kinds_of_confusion(said, drafted, kind):
    assert Confusion(tuple(said.split()), tuple(drafted.split())).kind == kind


WORDS = st.lists(st.sampled_from(["a", "b", "c", "d"]), max_size=20)


@given(WORDS.filter(bool), WORDS)
def test_every_error_is_told_once(said, drafted):
    confusions, errors = confusions_of(said, drafted)
    assert sum(errors) == sum(each.errors for each in confusions) == count(said, drafted).errors


def test_rescoring_with_the_same_model_changes_nothing(office):
    lab = Lab(office.fill("Dr. Lee").workspace, ())
    recognizer = alone(lab.train(lab.texts))
    for emissions in lab.emissions.values():
        segments = list(recognizer.searcher.search(emissions, recognizer.params))
        again = rescored(segments, recognizer.searcher.lexicon, recognizer.params.weights)
        assert again == [word for segment in segments for word in segment.words]
