import pytest

from engine.errors import EarmarkError
from engine.scoring.files import score_paths


def score(folder, truths, drafts):
    """Each file is given as its path without a suffix, and its text."""
    for side, files, suffix in (("truth", truths, ".truth.txt"), ("drafts", drafts, ".txt")):
        for name, text in files.items():
            (file := folder / side / f"{name}{suffix}").parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
    return score_paths(folder / "truth", folder / "drafts")


@pytest.mark.parametrize(
    ("truths", "drafts", "missing"),
    [
        (["lee/DS1", "kim/DS1"], ["lee/DS1"], "kim.DS1.txt"),
        (["lee/DS1", "kim/DS1"], ["DS1"], "kim.DS1.txt.*lee.DS1.txt"),
        (["lee/DS1", "DS1"], ["DS1"], "lee.DS1.txt"),
        (["lee/DS1"], ["kim/DS1"], "lee.DS1.txt"),
        (["DS1"], ["lee/DS1", "kim/DS1"], "DS1.txt"),
    ],
)
def test_a_draft_is_never_scored_against_another_doctors_truth(tmp_path, truths, drafts, missing):
    with pytest.raises(EarmarkError, match=f"no file named {missing}"):
        score(tmp_path, dict.fromkeys(truths, "no pain"), dict.fromkeys(drafts, "no pain"))


@pytest.mark.parametrize(
    ("truths", "drafts"),
    [
        (["lee/DS1", "kim/DS1"], ["Lee/ds1", "kim/DS1"]),
        (["lee/DS1", "kim/DS2"], ["DS1", "DS2"]),
        (["lee/DS1", "DS2"], ["may/lee/DS1", "kim/DS2"]),
    ],
)
def test_pairs_that_can_mean_nothing_else(tmp_path, truths, drafts):
    said = ["left knee", "no pain"]
    counts = score(tmp_path, dict(zip(truths, said, strict=True)), dict(zip(drafts, said, strict=True)))
    assert (counts.hits, counts.errors) == (4, 0)
