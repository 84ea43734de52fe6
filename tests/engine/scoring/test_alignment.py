import json
import random
import re
import shutil
import subprocess
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.scoring.alignment import align, aligned_stretches, count
from engine.scoring.counts import Counts, literal_words
from engine.scoring.files import score_paths

texts = st.lists(st.sampled_from("abcd"), max_size=30)


@given(texts, texts)
def test_every_word_is_aligned_once_and_in_order(said, recognized):
    pairs = align(said, recognized)
    assert [at for at, _ in pairs if at is not None] == list(range(len(said)))
    assert [at for _, at in pairs if at is not None] == list(range(len(recognized)))
    assert count(said, recognized).words == len(said)


@given(texts, texts)
def test_stretches_agree_and_differ_by_turns_and_cover_both_texts(said, recognized):
    stretches = aligned_stretches(said, recognized)
    assert [pair for each in stretches for pair in each.pairs] == align(said, recognized)
    assert [word for each in stretches for word in said[each.reference]] == said
    assert [word for each in stretches for word in recognized[each.hypothesis]] == recognized
    assert all(each.same == (said[each.reference] == recognized[each.hypothesis]) for each in stretches)
    assert all(one.same != other.same for one, other in pairwise(stretches))


def test_an_insertion_has_an_empty_slice_at_its_place():
    _, added, _ = aligned_stretches(["has", "pain"], ["has", "no", "pain"])
    assert added == (False, slice(1, 1), slice(1, 2), [(None, 1)])


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite, from Debian's sctk")
def test_counts_equal_sclites(tmp_path):
    chance = random.Random(0)
    cases = [
        [chance.choices("abcd", k=chance.randrange(most)) for _ in "rh"] for most in [12] * 400 + [300] * 20
    ]
    moved = [f"w{number}" for number in range(400)]
    cases.append([moved, moved[150:] + moved[:150]])  # The best path is far from the diagonal.
    for side, name in enumerate(("ref", "hyp")):
        lines = (f"{' '.join(case[side])} (s_{number:04})\n" for number, case in enumerate(cases))
        (tmp_path / name).write_text("".join(lines))
    command = [
        "sctk",
        "sclite",
        "-r",
        "ref",
        "trn",
        "-h",
        "hyp",
        "trn",
        "-i",
        "spu_id",
        "-o",
        "pra",
        "stdout",
    ]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    theirs = [Counts(*map(int, found.split())) for found in re.findall(r"Scores: \(.*\) (.*)", report)]
    assert [count(*case) for case in cases] == theirs


def test_trn_with_alternatives_gives_sclites_counts(shared):
    folder = shared / "sclite"
    assert score_paths(folder / "csrnab.ref", folder / "csrnab.hyp") == Counts(1263, 131, 12, 26)


def test_case_and_punctuation_go_but_a_values_signs_stay():
    text = "BP: 120/80, (doctor’s) L4-L5 — .5 mg; -2 2+ 55%."
    assert literal_words(text) == ["bp", "120/80", "doctor's", "l4-l5", ".5", "mg", "-2", "2+", "55%"]


def test_the_command_scores_files_as_windows_saves_them(earmark, tmp_path):
    (tmp_path / "a.truth.txt").write_bytes("No chest pain\r\ntoday\r\n".encode("utf-16"))
    (tmp_path / "a.txt").write_text("chest pains today at all")
    for pair in (tmp_path / "a.truth.txt", tmp_path / "a.txt"), (tmp_path, tmp_path):
        assert json.loads(earmark("score", *pair, "--json").stdout) == {
            "words": 4, "hits": 2, "substitutions": 1, "deletions": 1, "insertions": 2,
            "accuracy": 0.0, "correctness": 0.5, "wer": 1.0,
        }  # fmt: skip


def test_the_command_names_a_missing_file_in_one_line(earmark, tmp_path):
    result = earmark("score", tmp_path / "gone.txt", tmp_path / "gone.txt")
    assert result.returncode == 1
    assert "gone.txt" in result.stderr
    assert result.stderr.count("\n") == 1
