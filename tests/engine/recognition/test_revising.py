import pickle

import pytest

from engine.draft import Risk, Term
from engine.recognition.config import Patients
from engine.recognition.known_terms import history_of
from engine.recognition.mishearings import suits_a_word_list
from engine.recognition.recognizer import recognizer_of
from tests.language import train_sentences

CLINICAL = "the patient was prepped and draped in the usual sterile fashion and tolerated the procedure well"


@pytest.fixture(scope="module")
def draft(heard):
    built = {}

    def words(text, terms=(), reads=(), earlier=""):
        if (terms, reads) not in built:
            models = [train_sentences([CLINICAL, *reads] * 40)] if reads else []
            built[terms, reads] = recognizer_of(models, map(Term, terms))
        patients = Patients(history=history_of([earlier]))
        found = built[terms, reads].draft(heard(f"{CLINICAL} {text}"), patients=patients)
        return found.words[len(CLINICAL.split()) :]

    return words


def text(words):
    return " ".join(word.text for word in words)


@pytest.mark.parametrize("said", ["hypothyroidism", "hypokalemia", "clonidine", "prednisone", "abduction"])
def test_a_listed_word_never_displaces_its_opposite_or_another_drug(draft, said):
    listed = ("hyperthyroidism", "hyperkalemia", "Klonopin", "prednisolone", "adduction")
    assert text(draft(f"with {said} today", listed)) == f"with {said} today"


@pytest.mark.parametrize("said", ["portal hypotension", "clonidine wafers"])
def test_nor_does_a_listed_phrase(draft, said):
    assert (
        text(draft(f"with {said} today", ("portal hypertension", "Klonopin wafers"))) == f"with {said} today"
    )


def test_a_treacherous_word_is_marked_inside_a_listed_phrase(draft):
    assert (
        draft("with portal hypertension", ("portal hypertension", "Klonopin wafers"))[-1].rival
        == "hypotension"
    )


def test_the_patients_diagnosis_settles_hyper_and_hypo(draft):
    for diagnosis in ("hyperthyroidism", "hypothyroidism"):
        word = draft("and hyp[eo]thyroidism", earlier=f"She has {diagnosis}.")[-1]
        assert word.text == diagnosis and word.risk
    assert text(draft("and hypotension", earlier="She has hypertension.")) == "and hypotension"


def test_two_neighbours_are_both_put_right(draft):
    listed = ("hyperthyroidism", "hyperkalemia", "Klonopin", "prednisolone", "adduction")
    assert text(draft("with hypokalemia hypothyroidism", listed)) == "with hypokalemia hypothyroidism"


def test_a_listed_drug_is_still_found(draft):
    assert text(draft("with klonnopin", ("Klonopin",))) == "with klonopin"


def test_a_models_liking_changes_no_acronym_and_no_drug(draft):
    reads = ("the main pe is normal", "she takes clonidine", "a pa film", "the main pe is large")
    assert text(draft("the main p[aooe] is normal", reads=reads)) == "the main pa is normal"
    assert text(draft("she takes klonopin", reads=reads)) == "she takes klonopin"


def test_context_settles_hyper_and_hypo_unless_the_sound_is_clear(draft):
    word = draft("with a history of hyp[oe]tension")[-1]
    assert (word.text, word.risk, word.rival) == ("hypertension", Risk.OPPOSITE, "hypotension")
    word = draft("with a history of hypotension")[-1]
    assert (word.text, word.risk, word.rival) == ("hypotension", Risk.OPPOSITE, "hypertension")


def test_a_history_holds_terms_and_doses_but_no_names():
    history = history_of(["Mr. Okonkwo has sarcoidosis and hypertension. He takes Lasix 40 mg daily."])
    assert (history.terms, history.doses) == ({"sarcoidosis", "hypertension", "lasix"}, {"lasix forty"})
    assert pickle.loads(pickle.dumps(history)) == history and "lasix" not in repr(Patients(history=history))


def test_an_earlier_report_or_an_earlier_sentence_settles_an_unclear_term(draft):
    unclear = "with m[ye][le][el][no][am]a"
    alone = text(draft(unclear))
    assert "myeloma" not in alone
    assert text(draft(unclear, earlier="She has myeloma.")) == "with myeloma"
    assert text(draft(unclear)) == alone  # Nothing of that patient stays with the recognizer.
    assert text(draft(f"the myeloma {unclear}")).endswith("with myeloma")


def test_the_patients_drug_is_found_though_no_model_has_it(draft):
    earlier = "Continue Kerendia 20 mg and Lasix."
    assert "kerendia" not in text(draft("continue charenia daily"))
    word = draft("continue charenia daily", earlier=earlier)[1]
    assert (word.text, word.risk) == ("kerendia", Risk.DRUG)
    for said in ("the carina", "keppra daily", "zorbatil daily"):
        assert text(draft(said, earlier=earlier)) == text(draft(said))


def test_an_earlier_dose_settles_an_unclear_one_and_the_mark_stays(draft):
    unclear = "on lasix [fs]i[fx]ty milligrams"
    for dose, other in (("50", "sixty"), ("60", "fifty")):
        figure = draft(unclear, earlier=f"Lasix {dose} mg.")[2]
        assert figure.text != other and figure.risk and figure.rival == other


@pytest.mark.parametrize("said", ["lasix fifteen milligrams", "lasix sixty milligrams", "klonopin daily"])
def test_clear_sound_outweighs_the_earlier_report(draft, said):
    assert text(draft(f"on {said}", earlier="Lasix 50 mg and clonidine.")) == f"on {said}"


@pytest.mark.parametrize(
    ("word", "drafted", "suits"),
    [
        ("xarelto", "the relative", True),
        ("hyperthyroidism", "hypothyroidism", False),
        ("hyperthyroidism", "high thyroid", False),
        ("hydralazine", "hydroxyzine", False),
        ("abdomnal", "abdominal", False),
        ("recieved", "we see", False),
        ("crackers", "trackers", False),
        ("qid", "kid", False),
    ],
)
def test_what_suits_a_word_list(word, drafted, suits):
    assert suits_a_word_list(word, drafted.split()) is suits
