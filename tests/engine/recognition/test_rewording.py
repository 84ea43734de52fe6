from itertools import combinations, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from engine.search.confusion_network import PathAlternative
from engine.search.greedy import FrameWord
from engine.search.rewording import best_apart, reworded


def timed(text):
    return [FrameWord(word, 10 * at, 10 * at + 4, 10 * at + 10) for at, word in enumerate(text.split())]


def applied(words, path):
    texts = [word.text for word in words]
    return " ".join([*texts[: path.first], *path.text.split(), *texts[path.last :]])


def test_the_replaced_words_become_the_closest_alternative():
    paths = [PathAlternative(1, 3, "zithromax", -2.0), PathAlternative(4, 5, "nights", 3.0)]
    result = reworded(timed("take z max for days"), paths)
    assert [(word.text, word.start, word.token_end) for word in result.words[:3]] == [
        ("take", 0, 4),
        ("zithromax", 10, 24),
        ("for", 30, 34),
    ]
    assert result.changed == [False, True, False, False]
    assert result.alternatives == [PathAlternative(1, 2, "z max", 2.0), PathAlternative(3, 4, "nights", 3.0)]


def test_a_neighbour_of_a_change_keeps_its_own_alternatives():
    paths = [PathAlternative(1, 2, "zicam", -2.0), PathAlternative(0, 1, "zithromax", 1.0)]
    assert PathAlternative(0, 1, "zithromax", 1.0) in reworded(timed("zmax zytram"), paths).alternatives


def test_an_inserted_word_takes_the_end_of_the_pause():
    result = reworded(timed("has fever"), [PathAlternative(1, 1, "no", -1.0)])
    assert result.words == [
        FrameWord("has", 0, 4, 7),
        FrameWord("no", 7, 10, 10),
        FrameWord("fever", 10, 14, 20),
    ]
    assert result.alternatives == [PathAlternative(1, 2, "", 1.0)]


WORDS = timed("a b c d e f")
paths = st.builds(
    lambda ends, text, score_delta: PathAlternative(*sorted(ends), text, score_delta),
    st.tuples(st.integers(0, 6), st.integers(0, 6)).filter(lambda ends: abs(ends[0] - ends[1]) < 4),
    st.sampled_from(["", "x", "y", "x y", "y x z"]),
    st.integers(-5, 5).map(float),
).filter(lambda path: path.text or path.first < path.last)


@settings(derandomize=True, max_examples=300)
@given(st.lists(paths, max_size=6))
def test_no_set_of_paths_gains_more(given_paths):
    ordered = sorted(given_paths, key=lambda path: path.last)
    sets = (chosen for size in range(len(ordered) + 1) for chosen in combinations(ordered, size))
    apart = (own for own in sets if all(left.last < right.first for left, right in pairwise(own)))
    best = min(sum(path.score_delta for path in own) for own in apart)
    assert sum(path.score_delta for path in best_apart(given_paths)) == best


@settings(derandomize=True, max_examples=300)
@given(st.lists(paths, min_size=1, max_size=6))
def test_words_stay_in_order_and_each_change_can_be_undone(given_paths):
    result = reworded(WORDS, given_paths)
    assert all(word.start <= word.token_end <= word.end for word in result.words)
    assert all(word.end == following.start for word, following in pairwise(result.words))
    assert len(result.sources) == len(result.changed) == len(result.words)
    assert all(0 <= path.first <= path.last <= len(result.words) for path in result.alternatives)
    if len(best_apart(given_paths)) == 1:
        assert "a b c d e f" in {applied(result.words, path) for path in result.alternatives}
