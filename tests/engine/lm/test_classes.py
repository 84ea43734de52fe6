from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.lm.arpa import write_arpa
from engine.lm.class_training import knee
from engine.lm.classes import add_words
from engine.lm.loading import load_model
from engine.lm.measures import evaluate
from engine.lm.pruning import prune_model
from engine.lm.recipe import ClassStep, Recipe, Smoothing
from engine.lm.storage import ModelError
from engine.lm.texts import TextForm, TrainingText, read_documents
from engine.lm.training import train_documents
from tests.language import train_sentences

LINES = [
    *(f"she takes {drug} daily" for drug in ("aspirin", "insulin", "lisinopril", "metformin")),
    *(f"she was seen by {name} again" for name in ("johnson", "williams", "garcia")),
]
TAGS = Counter({(word, "ABC"[number % 3]): 1 for number, word in enumerate("abcdefg")})


@pytest.fixture(scope="module")
def model():
    return train_sentences(LINES, Recipe(3, class_tags=("NOUN", "PROPN")))


@given(
    st.lists(st.text("abcdefg", min_size=1, max_size=8), min_size=3, max_size=15),
    st.builds(
        Recipe,
        st.integers(1, 4),
        st.sampled_from(Smoothing),
        vocabulary=st.none() | st.integers(1, 5),
        classes=st.just(True),
    ),
)
def test_class_models_sum_to_one(assert_sums_to_one, lines, recipe):
    trained = train_documents([TrainingText("\n".join(map(" ".join, lines)), TextForm.TOKENS, TAGS)], recipe)
    assert_sums_to_one(trained)
    assert_sums_to_one(add_words(trained, ["new", "newer"], trained.info.classes[-1]))


def test_a_new_word_is_expected_where_its_class_is(model, scores, tmp_path):
    add_words(add_words(model, ["Ozempic"], "noun"), ["Okonkwo"], "PROPN").save(tmp_path / "m.elm")
    taught = load_model(tmp_path / "m.elm")

    def total(line):
        return sum(scores(taught, [line]))

    assert taught.unknown not in (*taught.ids("ozempic"), *taught.ids("okonkwo"))
    assert total("she takes ozempic daily") > total("she takes okonkwo daily") + 1
    assert total("she was seen by okonkwo again") > total("she was seen by ozempic again") + 1


def test_an_unseen_word_keeps_its_context(model, scores):
    assert scores(model, ["she takes warfarin daily"])[3] == scores(model, ["she takes aspirin daily"])[3]
    found = evaluate(model, [TrainingText("She was seen by Thompson again.")])
    assert (found.oov_words, found.coverage) == (1, 1)


def test_a_class_model_can_be_pruned(model, assert_sums_to_one):
    pruned = prune_model(model, model.size - 100)
    assert sum(pruned.info.counts) < sum(model.info.counts)
    assert_sums_to_one(pruned)


def test_what_cannot_be_done_is_said(model, tmp_path):
    with pytest.raises(ModelError, match="classes are NOUN, PROPN"):
        add_words(model, ["run"], "VERB")
    with pytest.raises(ModelError, match="Only a class model"):
        add_words(train_sentences(LINES), ["ozempic"], "NOUN")
    with pytest.raises(ModelError, match="cannot hold a class model"):
        write_arpa(model, tmp_path / "m.arpa")
    with pytest.raises(ModelError, match="CoNLL-U"):
        train_documents([TrainingText("Le cœur est régulier et la tension est bonne.")], Recipe(classes=True))


def test_the_knee_is_where_coverage_starts_to_pay_for_perplexity():
    points = [(0.99, 300), (0.98, 200), (0.97, 90), (0.85, 60), (0.7, 40)]
    series = [ClassStep(tuple("ABCD"[: 4 - step]), *point) for step, point in enumerate(points)]
    assert knee(series).classes == ("A", "B")


@pytest.mark.parametrize("treebank", ["en-ewt/en_ewt", "fr-sequoia/fr_sequoia", "zh-gsdsimp/zh_gsdsimp"])
def test_the_series_on_a_treebank(treebank, shared):
    closed, opened = (
        list(read_documents([shared / f"treebanks/{treebank}-ud-{part}.conllu.gz"]))
        for part in ("dev", "test")
    )
    classed, plain = train_documents(closed, Recipe(2, classes=True)), train_documents(closed, Recipe(2))
    first, last = classed.info.series[0], classed.info.series[-1]
    assert len(first.classes) > 10 and not last.classes
    assert first.coverage > last.coverage and first.perplexity > last.perplexity
    assert "PROPN" in classed.info.classes and "ADP" not in classed.info.classes
    assert evaluate(classed, opened).coverage > evaluate(plain, opened).coverage
