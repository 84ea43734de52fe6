"""What learning gains, and what it costs.

python -m tests.benchmarks.learning [--quick] [PART...]

office        `earmark learn` on all of history and reports, then `earmark transcribe` on test (25 minutes)
alone         the same for an office of one doctor, with time and memory (5 minutes)
curve         WER against minutes corrected, after `office`; writes docs/images/learning.svg (10 minutes)
real          real speakers, with and without corrections (10 minutes)

Everything has both passes, or with --quick the first alone. The times are those with --quick.
"""

import json
import os
import shutil
import sys
from functools import cache

import soundfile

from engine.acoustic.config import AcousticConfig
from engine.acoustic.model import EmissionStream
from engine.acoustic.second_pass import second_pass_ready
from engine.adaptation.segments import segments_of
from engine.adaptation.voices import PASSES, confident_segments, train_adapter
from engine.audio.activity import FRAME_SAMPLES
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.evaluation.plots import svg_of
from engine.evaluation.results import Column, Plot, Series
from engine.recognition.config import DecodingConfig
from engine.recognition.recognizer import recognizer_for
from engine.scoring.alignment import align
from engine.scoring.counts import literal_words
from engine.search.greedy import greedy_words
from tests.benchmarks.measuring import measured
from tests.benchmarks.shared_data import CACHE, ROOT, SHARED, Sample, samples, setups, wer
from tests.drafting import after_passes

DOCTORS = sorted({sample.audio.parent.name for sample in samples("test")})
OFFICE_RESULT = CACHE / "learning.json"


def of(doctor, name):
    return [sample for sample in samples(name) if sample.audio.parent.name == doctor]


def drafts(chosen, config=None, voice=None):
    config = config or setups()["reports"]
    recognizer = recognizer_for(DecodingConfig(config.models).with_voice(voice))
    return [
        recognizer.draft(
            EmissionStream(Recording(sample.audio), config=AcousticConfig(voice).in_full()).whole()
            if voice
            else after_passes(sample.emissions, second_pass_ready())
        ).text
        for sample in chosen
    ]


def learned(name, doctors):
    """The test drafts of these doctors, in a new workspace that has learned from their history."""
    workspace, after = CACHE / name, []
    shutil.rmtree(workspace, ignore_errors=True)
    measured(workspace, "lm", "train", SHARED / "reports", "--out", "office")
    for doctor in doctors:
        folders = SHARED / "dictations" / "history" / doctor, SHARED / "reports" / doctor
        measured(workspace, "import", *folders, "--doctor", doctor)
    for doctor in doctors:
        shown, seconds, peak = measured(workspace, "learn", "--doctor", doctor, "--json")
        outcomes = [row[-3:] for row in json.loads(shown)["results"][0]["tables"][0]["rows"]]
        test = of(doctor, "test")
        arguments = [sample.audio for sample in test]
        lines = measured(workspace, "transcribe", *arguments, "--doctor", doctor, "--format", "json")[0]
        own = [" ".join(word["word"] for word in json.loads(line)["words"]) for line in lines.splitlines()]
        after += own
        rates = f"{wer(test, drafts(test)):.2f}% to {wer(test, own):.2f}%"
        print(f"{doctor}: {rates}; {seconds:.0f} s, {peak:.1f} GB; held out: {outcomes}")
    return after


def office():
    test = samples("test")
    before, after = wer(test, drafts(test)), wer(test, learned("learning-office", DOCTORS))
    OFFICE_RESULT.write_text(json.dumps(after))
    print(f"All: {before:.2f}% to {after:.2f}%")


def alone():
    print(f"{sum(sample.emissions.duration for sample in of(DOCTORS[0], 'history')):.0f} s of speech")
    learned("learning-alone", DOCTORS[:1])


@cache
def corrected_segments(sample):
    return list(segments_of(Recording(sample.audio).samples(), sample.emissions, literal_words(sample.truth)))


def curve():
    """The voice alone, from the first dictation of some or all doctors. The last point is from `office`."""
    test, history = samples("test"), samples("history")
    points = {0: wer(test, drafts(test))}
    for chosen in ([of(doctor, "history")[0] for doctor in some] for some in (DOCTORS[::2], DOCTORS)):
        voice = train_adapter(
            [segment for sample in chosen for segment in corrected_segments(sample)], PASSES, None
        )
        points[sum(sample.emissions.duration for sample in chosen) / 60] = wer(
            test, drafts(test, voice=voice)
        )
    points[sum(sample.emissions.duration for sample in history) / 60] = json.loads(OFFICE_RESULT.read_text())
    print({round(minutes): round(rate, 2) for minutes, rate in points.items()})
    series = Series("Synthetic dictations", list(points), [rate / 100 for rate in points.values()])
    axes = Column("Minutes corrected in the office", ".0f"), Column("WER on the test dictations", ".1%")
    page = '<svg xmlns="http://www.w3.org/2000/svg" style="background:#fff;font:12px sans-serif" '
    drawn = svg_of(Plot("WER against minutes corrected", *axes, [series])).replace("<svg ", page, 1)
    (ROOT / "docs" / "images" / "learning.svg").write_text(drawn + "\n", "utf-8")


def halves(sample):
    """An interview as two recordings, cut before a word that was recognized."""
    said, greedy = literal_words(sample.truth), greedy_words(sample.emissions[:])
    at, word = next(
        (at, greedy[other])
        for at, other in align(said, [word.text for word in greedy])
        if at and other and at > len(said) / 2 and said[at] == greedy[other].text
        if greedy[other].start - greedy[other - 1].token_end > 10
    )
    sound, cut = Recording(sample.audio).samples(), (word.start - 5) * FRAME_SAMPLES
    for part, (samples_of_part, words) in enumerate([(sound[:cut], said[:at]), (sound[cut:], said[at:])]):
        file = CACHE / f"{sample.audio.stem}-{part}.flac"
        soundfile.write(file, samples_of_part, SAMPLE_RATE)
        file.with_suffix(".truth.txt").write_text(" ".join(words), "utf-8")
        yield Sample(file)


def real():
    """Half of each speaker's speech teaches, and the other half tests. No trial guards these voices."""
    readers, starter = samples("librispeech"), setups()["starter"]
    recognizer = recognizer_for(starter)
    for name, (taught, tested) in {
        "Interviews": zip(*map(halves, samples("interviews")), strict=True),
        "LibriSpeech": (readers[::2], readers[1::2]),
    }.items():
        corrected = [segment for sample in taught for segment in corrected_segments(sample)]
        confident = [
            segment
            for sample in taught
            for segment in confident_segments(
                Recording(sample.audio),
                sample.emissions,
                recognizer.draft(after_passes(sample.emissions, False)),
            )
        ]
        print(f"{name}, no voice: {wer(tested, drafts(tested, starter)):.2f}%")
        for kind, segments in (("corrected", corrected), ("unsupervised", confident)):
            after = wer(tested, drafts(tested, starter, train_adapter(segments, PASSES, None)))
            minutes = sum(len(segment.features) for segment in segments) / 100 / 60
            print(f"  {kind}, {minutes:.1f} minutes: {after:.2f}%")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (office, alone, curve, real)}
    if "--quick" in sys.argv:
        sys.argv.remove("--quick")
        os.environ["EARMARK_QUICK"] = "1"
    for name in sys.argv[1:] or parts:
        parts[name]()
