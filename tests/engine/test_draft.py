from engine.draft import Alternative, Draft, Gap, Word


def test_the_parts_of_a_draft_share_its_words_and_divide_a_gap():
    other = Alternative("knee", 7.0, 8.0, 0.2)
    words = Word("no", 1.0, 2.0), Word("pain", 4.5, 6.0), Word("need", 7.0, 8.0, 0.7, (other,))
    draft = Draft(words, (Gap(4.0, 7.0),), 10.0)
    assert draft.between(0, 5) == Draft(words[:1], (Gap(4.0, 5.0),), 5.0)
    later = Word("pain", 0.0, 1.0), Word("need", 2.0, 3.0, 0.7, (Alternative("knee", 2.0, 3.0, 0.2),))
    assert draft.between(5, 10) == Draft(later, (Gap(0.0, 2.0),), 5.0)
