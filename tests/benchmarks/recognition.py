"""Earmark beside its peers, in one run, on ../shared/dictations/test with a model of ../shared/reports.

python -m tests.benchmarks.recognition [--timed N] [--whisper-wer] [PART...]

Parts: speed, search, redecode, memory. Earmark and the slow peers are timed on the same N dictations.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile

from engine.acoustic.emissions import Emissions
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.recognition.drafting import warm_up
from engine.recognition.recognizer import recognizer_for
from engine.search.decoder import SCREENING
from tests.benchmarks import peers
from tests.benchmarks.shared_data import CACHE, ROOT, samples, setups, wer
from tests.drafting import draft_recording

TEST = samples("test")


def timed(function, inputs):
    started = time.perf_counter()
    results = [function(item) for item in inputs]
    return results, time.perf_counter() - started


def row(chosen, drafts, seconds, took, ours):
    return f"WER {wer(chosen, drafts):.2f}%, {seconds / took:.2f}x real time, {took / ours:.2f}x our time"


def whisper_draft(sample):
    return CACHE / "whisper-drafts" / f"{sample.audio.stem}.txt"


def speed(options):
    """Audio to draft, with every model already loaded and no cached emissions."""
    chosen, config = TEST[:: len(TEST) // options.timed][: options.timed], setups()["reports"]
    paths = [sample.audio for sample in chosen]
    seconds = sum(Recording(path).duration for path in paths)
    warm_up()
    drafts = [recognizer_for(config).draft(sample.emissions).text for sample in TEST]
    print(f"Earmark on all {len(TEST)} dictations: WER {wer(TEST, drafts):.2f}%")
    drafts, ours = timed(lambda path: draft_recording(Recording(path), config).text, paths)
    print(f"{len(paths)} dictations, {seconds:.0f} s\n  Earmark:", row(chosen, drafts, seconds, ours, ours))

    def beside(name, transcribe):
        drafts, theirs = timed(transcribe, paths)
        print(f"  {name}:", row(chosen, drafts, seconds, theirs, ours))
        return drafts

    clip = np.concatenate(list(Recording(paths[0]).blocks()))[: 5 * SAMPLE_RATE]
    models = {precision: peers.parakeet(precision) for precision in ("float32", "bfloat16")}
    fastest = min(models, key=lambda name: min(timed(models[name].hear, [clip])[1] for _ in range(2)))
    beside(f"Parakeet in transformers, {fastest}", models[fastest])

    whisper = peers.whisper()
    whisper_draft(TEST[0]).parent.mkdir(exist_ok=True)
    for sample, draft in zip(chosen, beside("faster-whisper large-v3-turbo", whisper), strict=True):
        whisper_draft(sample).write_text(draft, "utf-8")
    for sample in TEST if options.whisper_wer else ():
        if not whisper_draft(sample).exists():
            whisper_draft(sample).write_text(whisper(sample.audio), "utf-8")
    done = [sample for sample in TEST if whisper_draft(sample).exists()]
    drafts = [whisper_draft(sample).read_text("utf-8") for sample in done]
    print(f"faster-whisper on {len(done)} dictations (cached drafts): WER {wer(done, drafts):.2f}%")


def search(_):
    """Emissions to words, on one thread."""
    recognizer, seconds = (
        recognizer_for(setups()["reports"]),
        sum(sample.emissions.duration for sample in TEST),
    )

    def ours(sample):
        return " ".join(word.text for word in recognizer.words(sample.emissions, screening=True))

    decoders = peers.pyctcdecode(TEST[0].emissions.tokens)
    inputs = [
        (
            decoders["comma" in sample.truth.split()],
            [peers.dense(piece) for piece in sample.emissions.segments()],
        )
        for sample in TEST
    ]
    ours(TEST[0])
    drafts, our_time = timed(ours, TEST)
    their_drafts, their_time = timed(lambda item: " ".join(map(item[0].decode, item[1])), inputs)
    print(f"Search\n  Earmark at {SCREENING.beam}:", row(TEST, drafts, seconds, our_time, our_time))
    print("  pyctcdecode:", row(TEST, their_drafts, seconds, their_time, our_time))


def redecode(_):
    """Ten minutes of cached emissions to a whole draft, with a model that is not loaded yet."""
    pieces = [piece for sample in TEST for piece in sample.emissions.segments()]
    count = np.searchsorted(np.cumsum([piece.duration for piece in pieces]), 600) + 1
    stored, chosen = Emissions.joined(pieces[:count]).to_bytes(), setups()
    from engine.recognition.recognizer import _recent

    _recent.cache_clear()
    recognizer_for(chosen["starter"]).draft(pieces[0])
    for state in ("first use", "loaded"):
        _, took = timed(
            lambda config: recognizer_for(config).draft(Emissions.from_bytes(stored)), [chosen["reports"]]
        )
        print(f"Another model on ten minutes, {state}: {took:.2f} s")


def memory(options):
    """The whole `earmark transcribe` process."""
    speech = np.concatenate([Recording(sample.audio).samples() for sample in TEST])
    for minutes in options.minutes:
        with tempfile.TemporaryDirectory() as folder:
            audio = Path(folder) / "long.wav"
            soundfile.write(audio, np.resize(speech, minutes * 60 * SAMPLE_RATE), SAMPLE_RATE)
            command = [
                sys.executable,
                ROOT / "main.py",
                "transcribe",
                audio,
                "--model",
                setups()["reports"].models[0],
            ]
            started, peak = time.perf_counter(), 0
            process = psutil.Popen(
                [*command, "--workspace", folder], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
            assert process.returncode == 0
            print(f"{minutes} minutes: peak {peak / 1e9:.2f} GB, {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, search, redecode, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--timed", type=int, default=3)
    parser.add_argument("--whisper-wer", action="store_true", help="draft all dictations with Whisper, once")
    parser.add_argument("--minutes", type=int, nargs="+", default=[2, 120])
    chosen_options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for name in chosen_options.parts:
        parts[name](chosen_options)
