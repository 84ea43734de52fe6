from collections import Counter
from math import log10

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import EarmarkError
from engine.lm import parallel
from engine.lm.kernel import score
from engine.lm.layout import EMPTY_STATE
from engine.lm.loading import load_model
from engine.lm.recipe import Recipe, Smoothing
from engine.lm.training import train
from tests.language import train_sentences

texts = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=8), min_size=1, max_size=25).filter(any)
REPORT = "HISTORY: A 67-year-old man with chest pain.\nPLAN: Aspirin 81 mg daily. No smoking.\n"


@pytest.mark.parametrize(
    "order, cutoffs", [(1, ()), (2, ()), (3, ()), (4, ()), (5, ()), (6, ()), (3, (0, 0, 1)), (4, (0, 1, 2))]
)
@pytest.mark.parametrize("sentences", [12, 3000])
def test_kneser_ney_equals_lmplz(order, cutoffs, sentences, kenlm, prose, scores, tmp_path):
    # lmplz miscounts the last new word in its discounts unless that word occurs once.
    lines = [*prose(sentences), "w1 last"]
    pruning = ["--prune", *cutoffs] if cutoffs else []
    command = "lmplz", "-o", order, "-S", "30M", "--vocab_estimate", 1000, "--discount_fallback", *pruning
    (tmp_path / "kenlm.arpa").write_text(kenlm(*command, stdin="\n".join(lines) + "\n"))
    theirs, ours = load_model(tmp_path / "kenlm.arpa"), train_sentences(lines, Recipe(order, cutoffs=cutoffs))
    test = [*prose(200, seed=1), *lines[:20], "never seen w1"]
    assert ours.info.counts == theirs.info.counts
    assert scores(ours, test) == pytest.approx(scores(theirs, test), abs=1e-5)


@pytest.mark.parametrize("smoothing", Smoothing)
@given(texts, st.integers(1, 6), st.integers(0, 2), st.none() | st.integers(1, 5))
def test_every_distribution_sums_to_one(assert_sums_to_one, smoothing, text, order, cutoff, vocabulary):
    assert_sums_to_one(train_sentences(text, Recipe(order, smoothing, (0, cutoff)[:order], vocabulary)))


@pytest.mark.parametrize("smoothing", Smoothing)
def test_sums_to_one_with_estimated_discounts(smoothing, prose, assert_sums_to_one):
    assert_sums_to_one(train_sentences(prose(3000), Recipe(3, smoothing)), most_states=60)


@given(texts, st.integers(1, 6))
def test_counts_every_distinct_ngram(text, order):
    marked = [["<s>", *words, "</s>"] for words in text]
    distinct = [
        {tuple(s[i : i + n]) for s in marked for i in range(len(s) - n + 1)} for n in range(1, order + 1)
    ]
    distinct[0].add("<unk>")
    assert train_sentences(text, Recipe(order)).info.counts == tuple(map(len, distinct))


def test_witten_bell_follows_its_formula(scores):
    model = train_sentences(["a b", "a b", "a c"], Recipe(2, Smoothing.WITTEN_BELL))
    unigram = (2 + 4 / 5) / (9 + 4)
    assert scores(model, ["a b"])[1] == pytest.approx(log10((2 + 2 * unigram) / (3 + 2)), abs=1e-6)


def test_katz_discounts_low_counts_by_good_turing(prose):
    lines = prose(3000)
    marked = [["<s>", *line.split(), "</s>"] for line in lines]
    pairs = Counter(pair for words in marked for pair in zip(words, words[1:]))  # noqa: B905, RUF007
    n, model = Counter(pairs.values()), train_sentences(lines, Recipe(2, Smoothing.KATZ))
    after = {second: count for (first, second), count in pairs.items() if first == "w1"}
    _, state = score(model.table, EMPTY_STATE, model.index["w1"])
    reliable = 6 * n[6] / n[1]
    assert {1, 2, 3} < set(after.values())
    for word, count in after.items():
        share = (
            1 if count > 5 else ((count + 1) * n[count + 1] / (count * n[count]) - reliable) / (1 - reliable)
        )
        expected = log10(share * count / sum(after.values()))
        assert score(model.table, state, model.index[word])[0] == pytest.approx(expected, abs=1e-5)


def test_threads_change_nothing(prose, monkeypatch):
    lines = prose(2000)
    alone = train_sentences(lines)
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 50)
    monkeypatch.setattr(parallel, "THREADS", 5)
    together = train_sentences(lines)
    assert (together.words, together.table.tobytes()) == (alone.words, alone.table.tobytes())


def test_many_distinct_words():
    words = [f"w{number}" for number in range(150_000)]
    assert set(train_sentences([words, words], Recipe(1)).words) == {*words, "<s>", "</s>", "<unk>"}


def test_histories_with_the_same_future_share_a_state():
    model = train_sentences(["a b c", "d b c"], Recipe(4))

    def state_after(words):
        state = model.begin_state
        for word in words.split():
            state = score(model.table, state, *model.ids(word))[1]
        return state

    assert state_after("c b") == state_after("stranger b") != state_after("a b")
    assert state_after("a stranger") == state_after("a b c </s>") == EMPTY_STATE


def test_vocabulary_keeps_the_commonest_and_trains_unknown_on_the_rest(scores):
    model = train_sentences(["a x", "a y", "a z", "b b"], Recipe(2, vocabulary=2))
    assert set(model.words) == {"a", "b", "<s>", "</s>", "<unk>"}
    assert scores(model, ["a new"])[1] > scores(model, ["a b"])[1]


def test_sentence_marks_in_the_text_are_not_doubled():
    assert train_sentences(["<s> a b </s>"]).table.tobytes() == train_sentences(["a b"]).table.tobytes()


@pytest.mark.parametrize("smoothing", Smoothing)
def test_one_short_report_is_enough(smoothing, tmp_path, assert_sums_to_one):
    (tmp_path / "report.txt").write_text(REPORT)
    model = train([tmp_path], Recipe(6, smoothing))
    assert {"sixty", "aspirin"} < set(model.words)
    assert model.trained_on(REPORT.replace("\n", "\r\n").replace(" mg", "\xa0mg").upper())
    assert not model.trained_on(REPORT.replace("81", "325"))
    assert_sums_to_one(model)


@pytest.mark.parametrize("text", [[], [""], ["<s> </s>", " \t"]])
def test_no_words_is_an_error(text):
    with pytest.raises(EarmarkError, match="no words"):
        train_sentences(text)


@pytest.mark.parametrize(
    "choices", [{"order": 0}, {"order": 7}, {"cutoffs": (1, 0)}, {"cutoffs": (0,) * 5}, {"vocabulary": 0}]
)
def test_impossible_recipes_are_refused(choices):
    with pytest.raises(EarmarkError):
        Recipe(**choices)
