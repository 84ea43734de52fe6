import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.acoustic.emissions import Emissions
from engine.draft import Draft, Risk, Term
from engine.recognition.config import DecodingConfig
from engine.recognition.recognizer import recognizer_for
from engine.search.forced_alignment import alignment_scores
from engine.search.greedy import greedy_words
from engine.search.lm_weights import measure_fits
from tests.language import train_sentences

CLINICAL = "the patient was prepped and draped in the usual sterile fashion and tolerated the procedure well"
NOVEL = "whereupon my uncle flung his cloak across the saddle and rode grimly toward the castle gates"


@pytest.fixture(scope="module")
def draft(heard):
    return lambda text, **config: recognizer_for(DecodingConfig(**config)).draft(heard(text))


def word_of(draft, text):
    return next(word for word in draft.words if word.text == text)


def test_the_model_settles_what_the_sound_leaves_open(draft):
    text = f"{CLINICAL} the [bw]ound was irrigated"
    assert draft(text).text.endswith("the wound was irrigated")
    assert draft(text, plain=True).text.endswith("the bound was irrigated")


def test_a_word_is_found_by_its_sound(draft):
    assert draft(f"{CLINICAL} there is no lymfadenopathy").text.endswith("no lymphadenopathy")


def test_a_word_in_no_list_is_spelled_as_heard(draft):
    assert draft(f"{CLINICAL} with doctor zyxqvorg").text.endswith("zyxqvorg")


def test_the_weights_follow_the_fit_down_to_zero(heard, draft):
    lexicon = recognizer_for(DecodingConfig()).lexicon
    clinical, novel = (measure_fits(lexicon, [greedy_words(heard(text))])[0] for text in (CLINICAL, NOVEL))
    assert clinical.strength == 1
    assert novel.strength == 0
    assert novel.shares[0] < 0.05
    assert draft(NOVEL).text == NOVEL


def test_one_model_serves_every_way_of_dictating(draft):
    for text in (
        "chief complaint chest pain she denies fever chills or cough",
        "um chief complaint colon chest uh pain period new paragraph "
        "she denies fever comma chills comma or cough period",
        "the sigmoid colon was normal period her last menstrual period was in may",
    ):
        assert draft(text).text == text


def test_the_chosen_model_counts_and_the_starter_fills_in(draft, tmp_path):
    train_sentences(["we use the kessler kit for this"] * 3).save(tmp_path / "office.elm")
    text = f"{CLINICAL} we use the kessler [bk]it for this and the [bw]ound was irrigated"
    assert "kessler bit" in draft(text).text
    assert draft(text, models=(tmp_path / "office.elm",)).text.endswith(
        "kit for this and the wound was irrigated"
    )


@pytest.mark.parametrize(
    ("said", "term", "written"),
    [
        ("zor vexa nib", Term("Xorvexanib"), "xorvexanib"),
        ("doctor win", Term("Nguyen", ("win",)), "doctor nguyen"),
        ("sjogren larson", Term("Sjögren-Larsson"), "sjögren larsson"),
    ],
)
def test_adding_a_missed_term_fixes_it(draft, said, term, written):
    text = f"{CLINICAL} {said} today"
    assert written not in draft(text).text
    assert draft(text, terms=(term,)).text == f"{CLINICAL} {written} today"
    assert draft(CLINICAL, terms=(term,)).text == CLINICAL


def test_a_close_rival_lowers_confidence_and_is_offered(draft):
    result = draft(f"{CLINICAL} and [tw]e[nl][dl] home")
    doubted = result.words[-2]
    assert doubted.confidence < min(word.confidence for word in result.words[:-3])
    assert doubted.alternatives
    assert all(
        other.text != doubted.text and other.start <= doubted.start < other.end
        for other in doubted.alternatives
    )
    assert sum(other.probability for other in doubted.alternatives) <= 1.001 - doubted.confidence


@pytest.mark.parametrize(
    ("said", "risk"),
    [
        ("[nf]i[nv]e days", Risk.NUMBER),
        ("[ns]o bleeding", Risk.NEGATION),
        ("[rl]ight side", Risk.SIDE),
        ("hypotension noted", Risk.OPPOSITE),
        ("[lt]a[ns]i[nx] daily", Risk.DRUG),
    ],
)
def test_a_rival_that_changes_the_meaning_makes_a_must_check_mark(draft, said, risk):
    words = draft(f"{CLINICAL} with {said}").words
    assert words[-2].risk is risk
    assert not any(word.risk for word in words[:-3])


def test_speech_without_words_is_a_gap(draft):
    result = draft("the patient " + "_" * 20 + " was seen")
    gap, _cut_end = result.gaps
    assert word_of(result, "patient").end <= gap.start < gap.end <= word_of(result, "was").start


def test_a_garbled_recording_is_a_poor_draft(draft):
    assert draft(" ".join(["[bpd][aeo][tkg][sz]", "[mn][iu][lr]"] * 10)).poor
    assert not draft(CLINICAL).poor


def test_the_preview_grows_segment_by_segment(heard):
    previews = recognizer_for(DecodingConfig()).previews([heard(CLINICAL), heard(""), heard(NOVEL)])
    assert [draft.text for draft in previews] == [CLINICAL, CLINICAL, f"{CLINICAL} {NOVEL}"]


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.lists(st.integers(1, 60), max_size=3), st.sampled_from([0.005, 0.05, 1.0]))
def test_any_emissions_give_an_orderly_draft(heard, seed, lengths, flatness):
    tokens, chance = heard("").tokens, np.random.default_rng(seed)
    dense = [
        np.log(chance.dirichlet(np.full(len(tokens) + 1, flatness), length) + 1e-12) for length in lengths
    ]
    result = recognizer_for(DecodingConfig()).draft(
        Emissions.joined([Emissions.of(tokens, d, d[:, 0] + 30) for d in dense])
    )
    times = [time for word in result.words for time in (word.start, word.end)]
    assert [0, *times, result.duration] == sorted([0, *times, result.duration])
    assert all(
        word.start < word.end and 0 <= word.confidence <= 1 and word.text.split() == [word.text]
        for word in result.words
    )
    assert Draft.from_json(result.to_json()) == result


def test_the_spoken_form_that_was_said_fits_best(heard):
    emissions = heard("one twenty over eighty")
    forms = ["one twenty over eighty", "one hundred twenty over eighty", "one twenty", ""]
    scores = alignment_scores(emissions, 0, emissions.duration, [form.split() for form in forms])
    assert scores[0] == 0
    assert scores == sorted(scores, reverse=True)
    assert scores[1] < -10
