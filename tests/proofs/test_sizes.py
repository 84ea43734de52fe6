"""A 4-hour recording and a 50,000-word report work, and what is past a limit is refused at the door."""

import json
import resource
import struct

import numpy as np
import pytest
import soundfile

from engine.audio.recording import MAX_HOURS, SAMPLE_RATE, Recording
from engine.commands.format import MAX_WORDS as MAX_FORMATTED
from engine.document.document import MAX_CHARACTERS
from engine.office.word_lists import MAX_TERMS
from engine.scoring.alignment import MAX_WORDS as MAX_SCORED
from engine.text.files import MAX_BYTES, read_text
from engine.workspace.store import Workspace
from tests.engine.document.samples import SPOKEN, draft_of
from tests.proofs.forks import command, forked, succeed
from tests.proofs.office import DOCTOR, DRAFTED, contents
from tests.proofs.typist import Typist

pytestmark = pytest.mark.speech

HOUR = 3600
LONG = DRAFTED + 1  # The next job.


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def draft_four_hours(office, file):
    """Silence, with the same few seconds of speech at the start of each hour and at the very end."""
    clip = Recording(office / "clip.wav").samples()
    with soundfile.SoundFile(file, "w", SAMPLE_RATE, 1) as sound:
        for _ in range(4):
            sound.write(np.pad(clip, (0, HOUR * SAMPLE_RATE - len(clip))))
        sound.write(clip)
    succeed("import", file, *DOCTOR, "--model", "starter")
    succeed("draft", LONG)
    return peak_gigabytes()


def play_the_end_and_save(location):
    typist = Typist.at(location)
    typist.open(LONG)
    typist.wait(lambda: typist.context.player.sound)
    typist.context.player.play(4 * HOUR)
    assert typist.speaker.pull(2).any() and typist.context.player.position > 4 * HOUR + 1
    typist.type(" Seen in room 12.")
    typist.window.close()
    return peak_gigabytes()


def test_a_recording_of_four_hours(office, location, tmp_path):
    assert forked(draft_four_hours, office, tmp_path / "long.flac") < 2.5
    assert forked(play_the_end_and_save, location) < 1.5
    found = forked(contents, location)
    starts = [word.start for word in found["draft", "long"][1].words if word.text == "pressure"]
    assert starts == pytest.approx([starts[0] + hours * HOUR for hours in range(5)], abs=0.2)
    report, _ = found["text", "long"]
    assert report.count("120/80") == 5 and report.endswith(" Seen in room 12.")


def correct_a_long_report(office, location, spoken):
    succeed("import", office / "clip.wav", *DOCTOR, "--model", "starter")
    succeed("draft", LONG)
    with Workspace(location) as workspace:
        workspace.drafts.add(workspace.dictations.get(LONG), "starter", draft_of(spoken))
    typist = Typist.at(location)
    typist.open(LONG)
    middle = typist.text.index("left knee", len(typist.text) // 2)
    typist.editor.view.put("right", (middle, middle + len("left")))
    typist.type(" Seen in room 12.")
    assert typist.context.window.screens.get("editor").autosave.flush(finish=True)
    return typist.text, peak_gigabytes()


def test_a_report_of_50_000_words(office, location, tmp_path):
    times = 50_000 // 22 + 1  # Each is written as 22 words.
    (said := tmp_path / "said.txt").write_text(" ".join([SPOKEN] * times))
    formatted = forked(succeed, "format", said)
    assert formatted.count("120/80") == formatted.count("15 mg") == times and len(formatted.split()) > 50_000

    report, gigabytes = forked(correct_a_long_report, office, location, said.read_text())
    assert gigabytes < 2.5 and report.count("right knee") == 1
    for form in ("body", "truth", "docx", "pdf"):
        forked(succeed, "export", LONG, "--format", form, "--out", tmp_path / form)
    [body], [truth], [word], [pdf] = (
        (tmp_path / form).iterdir() for form in ("body", "truth", "docx", "pdf")
    )
    assert read_text(body).split() == report.split()
    assert read_text(word).count("120/80") == times and b"/Count " in pdf.read_bytes()
    counts = json.loads(forked(succeed, "score", said, truth, "--json"))
    assert counts["words"] == times * len(SPOKEN.split()) and counts["hits"] >= counts["words"] - 1


def write_sparse(file, start, size):
    with file.open("wb") as opened:
        opened.write(start)
        opened.truncate(size)


def wav_past_the_limit(file):
    size = (MAX_HOURS * HOUR + 1) * 8000
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, 8000, 8000, 1, 8)
    write_sparse(
        file, struct.pack("<4sI4s24s4sI", b"RIFF", 36 + size, b"WAVE", form, b"data", size), 44 + size
    )


def repeated(text, times):
    return lambda file: file.write_text(text * times)


PAST_A_LIMIT = {
    "recording": (wav_past_the_limit, "import {} --doctor Roe", f"{MAX_HOURS} hours"),
    "text": (lambda file: write_sparse(file, b"", MAX_BYTES + 1), "lm train {} --out big", "1024 MB"),
    "report": (repeated("a", MAX_CHARACTERS + 1), "import {} --doctor Roe", f"{MAX_CHARACTERS:,}"),
    "format": (repeated("a ", MAX_FORMATTED + 1), "format {}", f"{MAX_FORMATTED:,}"),
    "score": (repeated("a ", MAX_SCORED + 1), "score {} {}", f"{MAX_SCORED:,}"),
    "terms": (repeated("a\n", MAX_TERMS + 1), "words import {}", f"{MAX_TERMS:,}"),
}


def refuse(arguments):
    before = peak_gigabytes()
    return command(*arguments).complaint, peak_gigabytes() - before


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_past_a_limit_the_limit_is_named_and_the_work_is_not_begun(kind, location, tmp_path):
    write, line, limit = PAST_A_LIMIT[kind]
    write(file := tmp_path / ("big.wav" if kind == "recording" else "big.txt"))
    before = forked(contents, location)
    complaint, gigabytes = forked(refuse, [file if part == "{}" else part for part in line.split()])
    assert limit in complaint and gigabytes < 0.2
    assert forked(contents, location) == before
