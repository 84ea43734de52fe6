"""What `transcribe` and `draft` print and write."""

import json

import numpy as np
import pytest
import soundfile

import resources
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.workspace.store import Workspace

SAMPLE = np.concatenate(list(Recording(resources.FOLDER / "sample" / "dictation.opus").blocks()))


def clip(path, seconds=6.6):
    """The sample's opening, which stops in the middle of a sentence."""
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, SAMPLE[: round(seconds * SAMPLE_RATE)], SAMPLE_RATE)
    return path


@pytest.fixture(autouse=True)
def workspace(private_folders):
    Workspace().close()


def test_a_file_in_the_way_is_refused_before_any_listening(earmark, tmp_path):
    (corrected := tmp_path / "visit.txt").write_text("Corrected.")
    result = earmark("transcribe", clip(tmp_path / "visit.wav"), "--out", tmp_path)
    assert result.returncode == 1
    assert "--overwrite" in result.stderr and "Listening" not in result.stderr
    assert corrected.read_text() == "Corrected."


@pytest.mark.speech
def test_a_corrected_draft_is_replaced_only_with_overwrite(earmark, tmp_path):
    arguments = "transcribe", clip(tmp_path / "visit.wav"), "--out", tmp_path, "--format", "verbatim"
    assert earmark(*arguments).returncode == earmark(*arguments).returncode == 0
    drafted = (file := tmp_path / "visit.txt").read_text()
    file.write_text("Corrected.")
    refused = earmark(*arguments, clip(tmp_path / "other.wav", 3))
    assert refused.returncode == 1 and "--overwrite" in refused.stderr
    assert file.read_text() == "Corrected." and (tmp_path / "other.txt").read_text()
    assert earmark(*arguments, "--overwrite").returncode == 0
    assert file.read_text() == drafted


@pytest.mark.speech
def test_gaps_and_must_check_words_are_listed_and_drafts_are_told_apart(earmark, tmp_path):
    first, second = clip(tmp_path / "lee" / "DS1.wav", 13), clip(tmp_path / "kim" / "DS1.wav")
    alone = earmark("transcribe", first)
    assert "DS1" not in alone.stdout
    assert 'DS1.wav: Check "hyp' in alone.stderr and "may be cut short" in alone.stderr
    both = earmark("transcribe", first, second)
    assert both.stdout.startswith(f"==> {first} <==\n{alone.stdout}\n==> {second} <==\n")
    assert f"{first}: Check" in both.stderr
    lines = earmark("transcribe", first, second, "--format", "json").stdout.splitlines()
    assert [json.loads(line)["name"] for line in lines] == [str(first), str(second)]


@pytest.mark.speech
def test_draft_names_gaps(earmark, tmp_path):
    assert earmark("import", clip(tmp_path / "visit.wav"), "--doctor", "Lee").returncode == 0
    assert "Job 1: Speech from 0:06 runs into the end" in earmark("draft").stderr


@pytest.mark.parametrize("command", ["worklist", "job 1", "draft", "delete 1", "lines"])
def test_a_mistyped_workspace_is_not_created(earmark, tmp_path, command):
    result = earmark(*command.split(), "--workspace", tmp_path / "typo")
    assert result.returncode == 1 and "no workspace" in result.stderr
    assert not (tmp_path / "typo").exists()


@pytest.mark.speech
def test_transcribe_needs_no_workspace_and_creates_none(earmark, tmp_path):
    arguments = "transcribe", clip(tmp_path / "visit.wav"), "--out", tmp_path, "--workspace", tmp_path / "new"
    assert earmark(*arguments).returncode == 0
    again = earmark(*arguments)
    assert again.returncode == 0 and "no workspace" in again.stderr
    assert "shortness of breath" in (tmp_path / "visit.txt").read_text().lower()
    assert not (tmp_path / "new").exists()
