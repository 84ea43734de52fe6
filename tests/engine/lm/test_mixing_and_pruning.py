import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.lm.arpa import write_arpa
from engine.lm.measures import evaluate
from engine.lm.mixing import mix
from engine.lm.pruning import prune_model
from engine.lm.recipe import Normalization, Recipe, Smoothing
from engine.lm.storage import ModelError
from engine.lm.texts import TextForm, TrainingText
from tests.language import train_sentences


def models(letters):
    texts = st.lists(st.lists(st.sampled_from(letters), min_size=1, max_size=8), min_size=1, max_size=15)
    return st.builds(train_sentences, texts, st.builds(Recipe, st.integers(1, 5), st.sampled_from(Smoothing)))


def tokens(lines):
    return [TrainingText("\n".join(lines), TextForm.TOKENS)]


@given(models("abcde"), models("cdefg"), st.floats(0.01, 0.99))
def test_a_mixture_sums_to_one(assert_sums_to_one, first, second, weight):
    assert_sums_to_one(mix([first, second], [weight, 1 - weight]))


def test_listed_ngrams_get_the_weighted_sum(prose, scores):
    lines = prose(200)
    first, second = (
        train_sentences(lines),
        train_sentences([*prose(200, seed=1), *sorted(set(" ".join(lines).split()))], Recipe(2)),
    )
    expected = 0.75 * 10 ** np.array(scores(first, lines)) + 0.25 * 10 ** np.array(scores(second, lines))
    assert scores(mix([first, second], [3, 1]), lines) == pytest.approx(np.log10(expected), abs=1e-5)


def test_fitted_weights_follow_the_held_out_text(prose):
    parts = [train_sentences(prose(1500, vocabulary=size)) for size in (300, 301)]
    held_out = tokens([*prose(400, 1, vocabulary=300), *prose(100, 1, vocabulary=301)])
    fitted = mix(parts, held_out=held_out)
    assert fitted.info.weights == pytest.approx((0.8, 0.2), abs=0.08)
    assert evaluate(fitted, held_out).perplexity < evaluate(mix(parts), held_out).perplexity
    assert set(fitted.info.fingerprints) > {*parts[0].info.fingerprints, *parts[1].info.fingerprints}


def test_a_model_in_capitals_shares_its_words():
    assert mix([train_sentences(["NO RASH"]), train_sentences(["no rash"])]).info.vocabulary == 2


def test_mixtures_that_would_mislead_are_refused():
    first, second = train_sentences(["a b"]), train_sentences(["b c"])
    folded = train_sentences(["b c"], Recipe(normalization=Normalization(fold_case=True)))
    for arguments, message in [
        (([first],), "two models"),
        (([first, second], [1]), "2 weights"),
        (([first, second], [1, float("nan")]), "above zero"),
        (([first, folded],), "normalize"),
        (([first, second], (), tokens(["a b"])), "trained on all"),
    ]:
        with pytest.raises(ModelError, match=message):
            mix(*arguments)


@given(models("abcdefg"), st.floats(0, 1))
def test_a_pruned_model_fits_and_sums_to_one(assert_sums_to_one, model, share):
    smallest = model.size - model.table.nbytes + 12 * len(model.words) + 256
    target = smallest + int(share * model.table.nbytes)
    pruned = prune_model(model, target)
    assert pruned.size <= target
    assert_sums_to_one(pruned)


def test_bigrams_go_last_and_the_room_is_used(prose, kenlm_scores, scores, tmp_path):
    lines, test = prose(3000), prose(300, seed=1)
    whole, bigram = train_sentences(lines), train_sentences(lines, Recipe(2))
    targets = [whole.size // 2, bigram.size * 3 // 2, bigram.size // 2]
    half, small, tiny = pruned = [train_sentences(lines, Recipe(max_bytes=target)) for target in targets]
    assert all(0.97 * target < model.size <= target for model, target in zip(pruned, targets, strict=True))
    assert half.info.counts[1] == small.info.counts[1] == whole.info.counts[1] > tiny.info.counts[1]
    assert tiny.order == 2
    perplexities = [evaluate(model, tokens(test)).perplexity for model in (half, small, tiny)]
    assert perplexities == sorted(perplexities)
    write_arpa(small, tmp_path / "m.arpa")
    assert scores(small, test) == pytest.approx(
        [found for _, found in kenlm_scores(tmp_path / "m.arpa", test)], abs=2e-5
    )


def test_a_size_below_the_vocabularys_names_the_remedy(prose):
    with pytest.raises(ModelError, match="limit the vocabulary"):
        train_sentences(prose(100), Recipe(max_bytes=500))


@given(models("abcde"), models("cde."), st.floats(0.01, 0.99))
def test_models_with_and_without_stops_sum_to_one(assert_sums_to_one, first, second, weight):
    assert_sums_to_one(mix([first, second], [weight, 1 - weight]))


def test_sentence_marks_stand_in_for_stops(scores):
    by_sentence = train_sentences(["no rash", "lungs clear"], Recipe(3))
    mixture = mix([by_sentence, train_sentences(["he is well ."])], [1, 1e-9])
    expected = scores(by_sentence, ["no rash", "lungs clear"])
    assert scores(mixture, ["no rash . lungs clear ."])[:-1] == pytest.approx(expected, abs=1e-5)
