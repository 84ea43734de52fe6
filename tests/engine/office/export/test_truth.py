import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.document.word_times import time_words
from engine.draft import Draft, Word
from engine.office.export import truth
from engine.office.export.exporting import Exported, rendered
from engine.office.export.formats import Format
from engine.workspace.records import Audio, Snapshot, TruthKind

SAID = {
    "z visit (2)": "Um, no edema\nperiod " + "and so on " * 70,
    "a_first": "<5 mg of b(12) for Zoë's L4-L5",
}
HEARD = {
    "z visit (2)": "no anemia period " + "and so on " * 70,
    "a_first": "<5 mg of b12 for zoë's l4-l5 too",
}


def sclite(folder, reference, hypothesis, *options):
    """Words, then hits, substitutions, deletions and insertions."""
    if not shutil.which("sctk"):
        pytest.skip("needs sclite")
    sides = ["-r", f"ref.{reference}", reference, "-h", f"hyp.{hypothesis}", hypothesis]
    command = ["sctk", "sclite", *sides, *options, "-e", "utf-8", "-o", "rsum", "stdout"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    assert "error" not in done.stderr.lower() and "drleeroe" in done.stdout
    return [int(number) for number in re.findall(r"\d+", re.search(r"\| Sum .*", done.stdout)[0])[1:6]]


def test_sclite_reads_all_three_formats(workspace, tmp_path):
    heard = {}
    for name, said in SAID.items():
        added = workspace.dictations.add(name, "Dr. Lee-Roe", Audio(name.encode(), 600.0))
        heard[name] = [Word(text, at / 4, at / 4 + 0.2) for at, text in enumerate(HEARD[name].split(), 1)]
        workspace.drafts.add(workspace.dictations.get(added), "starter", Draft(tuple(heard[name])))
        workspace.dictations.add_texts(added, Snapshot(None, "", said, TruthKind.VERIFIED))
    for form in (Format.TRN, Format.STM, Format.CTM):
        files = rendered(workspace, [1, 2], form, Exported())
        (tmp_path / f"ref.{form}").write_bytes(b"".join(content for *_, content in files))
    names = sorted(SAID)
    (tmp_path / "hyp.trn").write_text(
        "".join(truth.trn(name, "Dr. Lee-Roe", HEARD[name]) for name in names), "utf-8"
    )
    (tmp_path / "hyp.ctm").write_text("".join(truth.ctm(name, heard[name]) for name in names), "utf-8")
    assert sclite(tmp_path, "trn", "trn", "-i", "rm") == sclite(tmp_path, "stm", "ctm") == [221, 219, 1, 1, 1]
    (tmp_path / "ref.ctm").replace(tmp_path / "hyp.ctm")
    assert sclite(tmp_path, "stm", "ctm") == [221, 221, 0, 0, 0]


def test_a_word_that_the_draft_missed_gets_the_time_between_its_neighbours():
    timed = time_words(["has", "no", "real", "pain"], [Word("has", 0, 1), Word("pain", 3, 4)], 9.0)
    assert [(word.start, word.end) for word in timed] == [(0, 1), (1, 2), (2, 3), (3, 4)]


@given(st.lists(st.sampled_from("abc")), st.lists(st.tuples(st.sampled_from("abd"), st.floats(0, 12))))
def test_times_are_in_order_and_within_the_recording(words, anchors):
    timed = time_words(words, [Word(text, start, start + 1) for text, start in anchors], 10.0)
    assert [word.text for word in timed] == words
    assert [word.start for word in timed] == sorted(word.start for word in timed)
    assert all(0 <= word.start <= word.end <= 10 for word in timed)
