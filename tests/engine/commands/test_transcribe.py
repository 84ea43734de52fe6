import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from engine.audio.recording import SAMPLE_RATE, Recording
from engine.scoring.alignment import count
from engine.workspace.store import Workspace

pytestmark = pytest.mark.speech
SAYINGS = Path(__file__).parents[2] / "speech" / "sayings.opus"


def test_a_batch_drafts_what_it_can_and_names_what_it_cannot(earmark, tmp_path):
    Workspace().close()
    shutil.copy(SAYINGS, spoken := tmp_path / "dictée 患者.opus")
    (tmp_path / "letter.wav").write_text("Dear Doctor")
    soundfile.write(tmp_path / "line.wav", np.random.default_rng(0).normal(0, 0.01, 80_000), 8000)
    files = tmp_path / "letter.wav", spoken, tmp_path / "line.wav"
    result = earmark("transcribe", *files, "--format", "json", "--out", tmp_path / "out")

    assert result.returncode == 1
    assert "letter.wav: it is not audio" in result.stderr
    assert "line.wav: no speech" in result.stderr
    assert json.loads((tmp_path / "out" / "line.json").read_text())["words"] == []
    words = json.loads((tmp_path / "out" / "dictée 患者.json").read_text())["words"]
    assert {"word", "start", "end", "confidence"} <= words[0].keys()
    text = " ".join(word["word"] for word in words)
    for saying in (
        "one twenty over eighty",
        "q day",
        "point five milligrams",
        "one oh five",
        "three by four centimeters",
    ):
        assert saying in text

    truth = SAYINGS.with_suffix(".truth.txt").read_text().split()
    plain = earmark("transcribe", spoken, "--model", "none", "--format", "verbatim")
    assert "Listening" not in plain.stderr
    assert count(truth, text.split()).errors < 0.8 * count(truth, plain.stdout.split()).errors
    report = earmark("transcribe", spoken).stdout
    assert "120/80" in report
    assert "2-0 Vicryl" in report
    assert earmark("transcribe", spoken, "--format", "ctm").stdout.split("\n")[0].split()[4] == "blood"


def test_both_passes_are_the_default_and_each_runs_once(both_passes, earmark, tmp_path):
    Workspace().close()
    soundfile.write(
        clip := tmp_path / "clip.wav", Recording(SAYINGS).samples()[: 6 * SAMPLE_RATE], SAMPLE_RATE
    )
    quick, both, again = (
        earmark("transcribe", clip, "--format=json", *more) for more in (["--quick"], [], [])
    )
    assert "second speech model" not in quick.stderr and "Listening again" in both.stderr
    assert again.stdout == both.stdout != "" and "Listening" not in again.stderr
