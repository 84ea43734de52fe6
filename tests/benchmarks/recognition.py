"""Earmark beside its peers, in one run, on ../shared/dictations/test with a model of ../shared/reports.

python -m tests.benchmarks.recognition [--seconds S] [--whisper-only] [--whisper-wer] [PART...]

Parts: speed, search, redecode, memory. Earmark, with both passes and with --quick, and the slow peers are
timed on the same whole dictations, of about S seconds in all.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

from engine.acoustic.emissions import Emissions
from engine.acoustic.encoder import transducer_encoder
from engine.audio.recording import SAMPLE_RATE, Recording
from engine.office.transcription import with_second_pass
from engine.recognition.drafting import warm_up
from engine.recognition.recognizer import recognizer_for
from engine.workspace.store import Workspace
from tests.benchmarks import peers
from tests.benchmarks.measuring import measured
from tests.benchmarks.shared_data import CACHE, samples, setups, wer
from tests.drafting import after_passes, draft_recording

TEST = samples("test")
PASSES = {"both passes": True, "--quick": False}


def timed(function, inputs):
    started = time.perf_counter()
    results = [function(item) for item in inputs]
    return results, time.perf_counter() - started


def row(chosen, drafts, seconds, took, ours):
    return f"WER {wer(chosen, drafts):.2f}%, {seconds / took:.2f}x real time, {took / ours:.2f}x our time"


def whisper_draft(sample):
    return CACHE / "whisper-drafts" / f"{sample.audio.stem}.txt"


def lasting(seconds):
    """Dictations from across the set, as near to that length in all as whole ones come."""
    spread = [sample for first in range(6) for sample in TEST[first::6]]
    lengths = np.cumsum([Recording(sample.audio).duration for sample in spread])
    return spread[: np.abs(lengths - seconds).argmin() + 1]


def speed(options):
    """Audio to draft, with every model already loaded and no cached emissions."""
    chosen, config = lasting(options.seconds), setups()["reports"]
    paths = [sample.audio for sample in chosen]
    seconds = sum(Recording(path).duration for path in paths)
    warm_up()
    transducer_encoder()
    for name, both in PASSES.items():
        drafts = [recognizer_for(config).draft(after_passes(sample.emissions, both)).text for sample in TEST]
        print(f"Earmark, {name}, on all {len(TEST)} dictations: WER {wer(TEST, drafts):.2f}%")
    print(f"{len(paths)} dictations, {seconds:.0f} s. Our time is that of both passes.")
    ours = None

    def beside(name, transcribe):
        nonlocal ours
        drafts, took = timed(transcribe, paths)
        ours = ours or took
        print(f"  {name}:", row(chosen, drafts, seconds, took, ours))
        return drafts

    for name, both in PASSES.items():
        own = with_second_pass(config, both)
        beside(f"Earmark, {name}", lambda path, own=own: draft_recording(Recording(path), own).text)

    if not options.whisper_only:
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
    """Emissions to words, on one thread. The first pass alone, which is what pyctcdecode is given."""
    recognizer, seconds = (
        recognizer_for(setups()["reports"]),
        sum(sample.emissions.duration for sample in TEST),
    )

    def ours(sample):
        return " ".join(word.text for word in recognizer.words(after_passes(sample.emissions, False)))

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
    print(f"Search\n  Earmark at {recognizer.params.beam}:", row(TEST, drafts, seconds, our_time, our_time))
    print("  pyctcdecode:", row(TEST, their_drafts, seconds, their_time, our_time))


def redecode(_):
    """Ten minutes of cached emissions to a whole draft, with a model that is not loaded yet."""
    pieces = [piece for sample in TEST for piece in sample.emissions.segments()]
    count = np.searchsorted(np.cumsum([piece.duration for piece in pieces]), 600) + 1
    whole, chosen = Emissions.joined(pieces[:count]), setups()
    stored = whole.to_bytes()
    from engine.recognition.recognizer import _recent

    def redraft(both):
        emissions = replace(Emissions.from_bytes(stored), encodings=whole.encodings)
        recognizer_for(chosen["reports"]).draft(after_passes(emissions, both))

    for name, both in PASSES.items():
        _recent.cache_clear()
        recognizer_for(chosen["starter"]).draft(after_passes(pieces[0], both))
        for state in ("first use", "loaded"):
            print(f"Another model on ten minutes, {name}, {state}: {timed(redraft, [both])[1]:.2f} s")


def memory(options):
    """The whole `earmark transcribe` process, storing into a new workspace."""
    speech = np.concatenate([Recording(sample.audio).samples() for sample in TEST])
    for minutes, (name, both) in product(options.minutes, PASSES.items()):
        with tempfile.TemporaryDirectory() as folder:
            Workspace(folder).close()
            audio = Path(folder) / "long.wav"
            with soundfile.SoundFile(audio, "w", SAMPLE_RATE, 1) as file:
                for left in range(minutes * 60 * SAMPLE_RATE, 0, -len(speech)):
                    file.write(speech[:left])
            arguments = audio, "--model", setups()["reports"].models[0], *["--quick"] * (not both)
            _, took, peak = measured(folder, "transcribe", *arguments)
            print(f"{minutes} minutes, {name}: peak {peak:.2f} GB, {took:.0f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, search, redecode, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seconds", type=int, default=240)
    parser.add_argument("--whisper-only", action="store_true", help="time no other peer")
    parser.add_argument("--whisper-wer", action="store_true", help="draft all dictations with Whisper, once")
    parser.add_argument("--minutes", type=int, nargs="+", default=[2, 120])
    chosen_options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for name in chosen_options.parts:
        parts[name](chosen_options)
