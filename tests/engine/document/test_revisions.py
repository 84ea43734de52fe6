"""In these texts, | is the cursor, and [ and ] are the ends of a selection."""

import random

import pytest

from engine.document.capitals import UsualCase, recased
from engine.document.outline import with_heading, with_item, with_paragraph
from engine.document.pages import ReportPage
from engine.document.punctuation import after_typing, is_at_rest, with_mark, without_word
from engine.document.repeats import Repeat, last_correction
from engine.document.truth import TruthBuilder
from engine.draft import Risk
from engine.office.suggestions import is_clinical
from tests.engine.document.samples import SPOKEN, audio_saying, document_of, retype, style


def case():
    return UsualCase(style().vocabulary, ("Rose Park",))


def read(shown):
    text = shown.replace("|", "[]")
    return text.replace("[", "").replace("]", ""), (text.index("["), text.index("]") - 1)


@pytest.mark.parametrize(
    ("before", "mark", "after"),
    [
        ("No pa|in he walks", ".", "No pain. He walks"),
        ("No |pain, he walks", ".", "No pain. He walks"),
        ("No pain|. He walks", ".", "No pain he walks"),
        ("No [pain]. He walks", ",", "No pain, he walks"),
        ("No pain.| He walks", ";", "No pain; he walks"),
        ("A w|ell-padded cast", ",", "A well-padded, cast"),
        ("It is 12|0/80 today", ",", "It is 120/80, today"),
        ("It is 9|7% today", ",", "It is 97%, today"),
        ("A scan (CT|) was done", ",", "A scan (CT), was done"),
        ("Take it b.|i.d. with food", ",", "Take it b.i.d., with food"),
        ("Take it b.|i.d., with food", ",", "Take it b.i.d. with food"),
        ("Take it b.|i.d., she will", ".", "Take it b.i.d. She will"),
        ("Take it b.|i.d. she will", ".", "Take it b.i.d. She will"),
        ("Is it |gout. We asked", "?", "Is it gout? We asked"),
        ("A |follow up visit", "-", "A follow-up visit"),
        ("A |follow-up visit", "-", "A follow up visit"),
        ("The |neck, back", "/", "The neck/back"),
        ("|", ",", ""),
        *(
            (f"It was do|ne. {word} came", ",", f"It was done, {word} came")
            for word in ("I", "I'm", "CT", "pH", "Dr. Lee", "Rose", "Peterson", "Monday", "Zyxwort", "B12")
        ),
        *((f"It was do|ne {word} 7", ".", f"It was done. {word} 7") for word in ("pH", "p.o.", "mg", "eGFR")),
    ],
)
def test_a_mark_is_set_after_the_word_and_the_next_capital_follows(before, mark, after):
    assert with_mark(*read(before), mark, case()).text == after


def typed(before, keys):
    """< is Backspace, and > Delete."""
    (text, (start, end)), usual = read(before), case()
    for at, key in enumerate(keys):
        added = key.strip("<>")
        start, end = (start - (key == "<"), end + (key == ">")) if start == end else (start, end)
        revision = after_typing(
            text[:start] + added + text[end:], start, text[start:end], added, usual, at > 0
        )
        text, (start, end) = revision.text, revision.selection
    return text


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("No pain| he walks", ".", "No pain. He walks"),
        ("No pain |he walks", ".", "No pain. He walks"),
        ("No pain. |He walks", ",", "No pain, he walks"),
        ("No pain. |He walks", ".", "No pain he walks"),
        ("A follow |up", "-", "A follow-up"),
        ("A follow-|up", "-", "A follow up"),
        ("No pain,| he walks", ".", "No pain. He walks"),
        ("No pain|. He walks", ",", "No pain, he walks"),
        ("No pain.| He walks", "<", "No pain he walks"),
        ("Take 2| tablets", ".5", "Take 2.5 tablets"),
        ("Take it| daily", " p.o.", "Take it p.o. daily"),
        ("Ask the Dr| about it", ".", "Ask the Dr. about it"),
        ("Take it b.i.d.| with food", ",", "Take it b.i.d., with food"),
        ("No pain| and walks", ". He runs", "No pain. He runs and walks"),
        ("Done. |Patient walks", "The ", "Done. The patient walks"),
        ("Done. [The ]patient walks", ">", "Done. Patient walks"),
        ("Done. |The patient", ">", "Done. he patient"),
        ("No pain. |He walks", "\n", "No pain.\nHe walks"),
        ("No pain.\n|He walks", "<", "No pain. He walks"),
        ("No pain |he walks", "\n<", "No pain he walks"),
        ("No pa|in", "\n<", "No pain"),
        ("1. Gout. |Rest.\n2. Asthma.", "\n", "1. Gout.\n2. Rest.\n3. Asthma."),
        ("1. Gout. |Rest.\n2. Asthma.", "\n\n", "1. Gout.\nRest.\n2. Asthma."),
        ("1. Gout.|", "\n\nPLAN", "1. Gout.\nPLAN"),
        ("1. Gout.|\n2. Rest.\n3. Asthma.", ">", "1. Gout. Rest.\n2. Asthma."),
        ("1. Gout.\n[2. Rest.\n]3. Asthma.\n4. Flu.", ">", "1. Gout.\n2. Asthma.\n3. Flu."),
        ("PLAN:\n[1. Gout.\n]2. Rest.\n3. Flu.", ">", "PLAN:\n1. Rest.\n2. Flu."),
        ("a) Gout.|\nb) Flu.", "\n", "a) Gout.\nb) \nc) Flu."),
        ("1. Gout.\n[2]. Rest.\n3. Flu.", "5", "1. Gout.\n5. Rest.\n3. Flu."),
        ("1. Gout.|\n2. Flu.\nPLAN:\n1. Rest.", "\n", "1. Gout.\n2. \n3. Flu.\nPLAN:\n1. Rest."),
    ],
)
def test_typing_finishes_itself(before, keys, after):
    assert typed(before, keys) == after


@pytest.mark.parametrize(
    ("reviser", "before", "after"),
    [
        (
            with_heading,
            "HPI: Gout.\n\nROS: None. Family hist|ory is clear.",
            "HPI: Gout.\n\nROS: None.\n\nFAMILY HISTORY: Is clear.",
        ),
        (
            with_heading,
            "Seen.\nVital Signs:\nGood. Review of sys|tems, none.",
            "Seen.\nVital Signs:\nGood.\nReview of Systems:\nNone.",
        ),
        (
            with_heading,
            "HPI: Gout.\nPlan: Rest, [social history] none",
            "HPI: Gout.\nPlan: Rest.\nSOCIAL HISTORY: None",
        ),
        (with_heading, "HPI: Gout.\nAbd|omen: Soft.", "HPI: Gout.\nABDOMEN: Soft."),
        (with_heading, "HPI: Gout.\nTREATMENT PL|AN: Was made.", "HPI: Gout.\nTreatment plan was made."),
        (with_item, "PLAN: Re|st at home.", "PLAN:\n1. Rest at home."),
        (with_item, "1. Rest. Use |ice.\n2. Walk.", "1. Rest.\n2. Use ice.\n3. Walk."),
        (with_item, "1) Aspirin, |iron\n2) Zinc", "1) Aspirin.\n2) Iron\n3) Zinc"),
        (with_item, "1. Rest. 2 |walk daily.", "1. Rest.\n2. Walk daily."),
        (with_item, "1. Rest.\n2. |Walk.", "1. Rest.\nWalk."),
        (with_item, "|", "1. "),
        (with_paragraph, "No pa|in, he walks.", "No pain.\n\nHe walks."),
        (with_paragraph, "A.\nB.\nNo pa|in. He walks.", "A.\nB.\nNo pain.\nHe walks."),
        (with_paragraph, "No pa|in.\n\nHe walks.", "No pain. He walks."),
        (with_paragraph, "1. Re|st.\n2. Ice.\n3. Walk.", "1. Rest. Ice.\n2. Walk."),
        (without_word, "Done. Th|e patient walks", "Done. Patient walks"),
        (without_word, "It is [very] red.", "It is red."),
        (without_word, "It is red, ho|t.", "It is red."),
        (without_word, "Red, ho|t, sore.", "Red, sore."),
    ],
)
def test_one_key_changes_the_outline(reviser, before, after):
    assert reviser(*read(before), case()).text == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Seen. |3 stents", "Seen. Three stents"),
        ("a fo|ur-month course", "a 4-month course"),
        ("in 2.|5 days", "in 2.5 days"),
        ("in .|5 days", "in .5 days"),
        ("on twenty-|one days", "on twenty-One days"),
    ],
)
def test_a_small_number_changes_its_spelling_and_never_its_value(before, after):
    assert recased(*read(before)).text == after


def test_case_goes_round():
    text, seen = "the colon", []
    for again in (False, True, True):
        seen.append(text := recased(text, (5, 5), again).text)
    assert seen == ["the Colon", "the COLON", "the colon"]
    assert recased(*read("[Pulmonary Service] saw")).text == "pulmonary service saw"


@pytest.mark.parametrize(
    ("shown", "rests"),
    [
        ("a knee| is", True),
        ("a kne| is", False),
        ("a knee | is", False),
        ("a |knee", True),
        ("a kn|ee", True),
        ("a left|knee", False),
        ("a 15|.", True),
    ],
)
def test_typing_is_at_rest_only_after_a_whole_word(shown, rests):
    text, (cursor, _) = read(shown)
    assert is_at_rest(text, cursor, {"knee"}) == rests


@pytest.mark.parametrize("seed", range(8))
def test_no_key_harms_the_truth_a_mark_or_the_tie_and_each_is_one_undo_step(seed):
    document = document_of(no={"risk": Risk.NEGATION}, left={"risk": Risk.SIDE})
    builder, chance, usual = TruthBuilder(document, audio_saying(SPOKEN)), random.Random(seed), case()
    revisers = [with_heading, with_item, with_paragraph, lambda text, at, _: recased(text, at)]
    revisers += [lambda text, at, _, mark=mark: with_mark(text, at, mark, usual) for mark in ",.:;-"]
    texts, page = [document.text], ReportPage(document)
    for _ in range(25):
        revision = chance.choice(revisers)(document.text, (chance.randrange(len(document.text)),) * 2, usual)
        revision.apply(document)
        texts += [document.text] * bool(revision.splices)
        assert document.text == revision.text
        assert builder.truth.text.split() == SPOKEN.split()
        marked = [spot.passage.spoken for spot in page.spots(0, len(page.text), marked=True)]
        assert marked == ["no", "left"]
        assert page.text[slice(*page.range_at(14.3))].lower().startswith("knee")
    for text in reversed(texts):
        assert document.text == text
        document.undo()


def test_the_last_correction_is_found_behind_later_marks_and_made_elsewhere():
    document = document_of("disc is thin period the disc is dry period a discus and the disc period")
    start = document.text.index("disc ")
    for span, new in (((start, start + 4), "d"), ((start + 1,) * 2, "is"), ((start + 3,) * 2, "k")):
        document.replace(*span, new)
    retype(document, "discus", "discus,")
    repeat = last_correction(document, case())
    assert repeat == Repeat("disc", "disk")
    places = repeat.places(document.text)
    assert not any(repeat.must_be_seen(document, place, is_clinical) for place in places)
    made = repeat.made_at(document.text, places, (0, 0), case())
    assert made.text == "Disk is thin. The disk is dry. A discus, and the disk."


@pytest.mark.parametrize(
    ("old", "new"),
    [("15", "50"), ("left", "right"), ("mg", "mcg"), ("no", "a"), ("aspirin", "aspirine"), ("two", "to")],
)
def test_a_clinical_fact_is_never_changed_unseen(old, new):
    assert Repeat(old, new).must_be_seen(document_of(), (0, 3), is_clinical)


def test_a_repeat_matches_whole_words_only():
    text = "5 mg, 2.5 mg, 5-10 mg, 15 mg, 5 mg; main stem, left main stem"
    assert Repeat("5", "6").places(text) == [(0, 1), (30, 31)]
    assert Repeat("main", "left main").places(text) == [(36, 40)]


@pytest.mark.parametrize("new", ["long lasting", "a very much longer", "x ray"])
@pytest.mark.parametrize("rubbed_out", [False, True])
def test_a_correction_typed_as_several_words_is_repeated_whole(new, rubbed_out):
    document = document_of("the chronic pain is dull period a chronic cough period")
    start = document.text.index("chronic")
    end = start + len("chronic")
    if rubbed_out:
        with document.step():
            for at in reversed(range(start, end)):
                document.replace(at, at + 1, "")
        end = start
    for word in new.replace(" ", "| ").split("|"):
        with document.step():  # A word is one undo step of many keys, as in the editor.
            for letter in word:
                document.replace(start, end, letter)
                start = end = start + 1
    assert last_correction(document, case()) == Repeat("chronic", new)
