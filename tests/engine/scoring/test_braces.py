"""Choices in a trn file. The counts are those that sclite gives."""

import re
import shutil
import subprocess

import pytest

from engine.errors import EarmarkError
from engine.scoring.counts import Counts
from engine.scoring.files import score_paths

CASES = [
    ("a {unclear} b", "a {unclear} b", (3, 0, 0, 0)),
    ("a unclear b", "a {unclear} b", (3, 0, 0, 0)),
    ("a {two words} b", "a {two words} b", (4, 0, 0, 0)),
    ("a { b / { c / d } e } f", "a d e f", (4, 0, 0, 0)),
    ("a { b / { c / @ } e } f", "a e f", (3, 0, 0, 0)),
    ("a { b / { c / d } e } f", "a b g", (2, 1, 0, 0)),
    ("a c f", "a { b / @ } c f", (3, 0, 0, 0)),
    ("120/80 { x / y }", "120/80 y", (2, 0, 0, 0)),
    ("a } b", "a b", (2, 0, 1, 0)),
    ("a @ b", "a @ b", (2, 0, 0, 0)),
]


def written(folder, *texts):
    for name, text in zip(("ref.trn", "hyp.trn"), texts, strict=True):
        (folder / name).write_text(f"{text} (a_1)\n")
    return folder / "ref.trn", folder / "hyp.trn"


@pytest.mark.parametrize(("said", "recognized", "counts"), CASES)
def test_braces_count_as_in_sclite(said, recognized, counts, tmp_path):
    assert score_paths(*written(tmp_path, said, recognized)) == Counts(*counts)
    if shutil.which("sctk"):
        command = "sctk sclite -r ref.trn trn -h hyp.trn trn -i spu_id -o pra stdout".split()
        report = subprocess.check_output(command, cwd=tmp_path, text=True)
        assert tuple(map(int, re.search(r"#I\) (.*)", report)[1].split())) == counts


@pytest.mark.parametrize(("said", "cause"), [("a { b", "no }"), ("{" + " {a/b}" * 30 + " }", "200 choices")])
def test_an_open_brace_or_too_many_choices_is_refused(said, cause, tmp_path):
    with pytest.raises(EarmarkError, match=cause):
        score_paths(*written(tmp_path, said, "a"))
