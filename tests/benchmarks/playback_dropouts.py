"""Counts breaks in the sound while the engine drafts and someone types.

python -m tests.benchmarks.playback_dropouts --minutes 10 [--others N]

`--others` starts so many busy programs, at the window's own priority.
"""

import argparse
import itertools
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import numpy as np
import psutil

from engine.workspace.store import Workspace
from tests import null_sink
from tests.benchmarks.window_bench import SAMPLE, drafted_dictation, run_until, scratch_office
from tests.sounds import pcm, tone

HERTZ = 440
BUSY = "while True: pass"


def draft_uncached(*, progress):
    from engine.audio.recording import Recording
    from engine.recognition.config import DecodingConfig
    from tests.drafting import draft_recording

    return draft_recording(Recording(SAMPLE), DecodingConfig(), progress=progress).duration


def prepare(folder, minutes):
    with Workspace() as workspace:
        return drafted_dictation(workspace, folder, minutes)


@contextmanager
def busy_programs(count):
    programs = [subprocess.Popen([sys.executable, "-c", BUSY]) for _ in range(count)]
    try:
        yield
    finally:
        for program in programs:
            program.kill()
            program.wait()


def others_cpu_seconds():
    """Processor time used so far by everything but this benchmark."""
    machine, ours = psutil.cpu_times(), psutil.Process()
    own = [each for each in (ours, *ours.children(recursive=True)) if BUSY not in each.cmdline()]
    used = sum(sum(process.cpu_times()[:2]) for process in own)
    return machine.user + machine.nice + machine.system - used


def breaks(samples):
    """Seconds of sound, and the times of its breaks. Each sample of a tone follows from the two before it."""
    sounding = np.flatnonzero(np.abs(samples) > 0.05)
    if not len(sounding):
        return 0.0, []
    margin = null_sink.RATE // 10
    inner = samples[sounding[0] + margin : sounding[-1] - margin]
    surprise = inner[2:] - 2 * np.cos(2 * np.pi * HERTZ / null_sink.RATE) * inner[1:-1] + inner[:-2]
    times = (np.flatnonzero(np.abs(surprise) > 0.002) + margin) / null_sink.RATE
    return (sounding[-1] - sounding[0]) / null_sink.RATE, times[np.diff(times, prepend=-1) > 0.5].tolist()


def play(context, dictation_id, server, seconds, speed):
    from PySide6.QtCore import QTimer
    from PySide6.QtTest import QTest

    from engine.audio.playback import Sound

    player, drafted, positions = context.player, [], []
    context.open_dictation(dictation_id)
    run_until(lambda: player.sound is not None)
    # The editor goes on marking the words of the real draft while a tone stands in for its audio.
    player.load(Sound(pcm(tone(seconds * speed, HERTZ))))
    player.change(speed=speed, level=False)
    player.moved.connect(lambda position: position and positions.append((time.perf_counter(), position)))

    def draft_again(duration):
        drafted.append(duration)
        context.engine.submit(draft_uncached, done=draft_again, label="Drafting")

    letters, view = itertools.cycle("the lungs are clear "), context.window.screens.get("editor").editor.view
    typing = QTimer(interval=125, timeout=lambda: QTest.keyClicks(view, next(letters)))
    draft_again(0)
    with null_sink.Recorder(server, "headset") as recorder:
        typing.start()
        others, pressed = others_cpu_seconds(), time.perf_counter()
        player.play()
        run_until(lambda: not player.playing, seconds + 60)
        others = (others_cpu_seconds() - others) / seconds
        typing.stop()
        time.sleep(0.3)
    samples, arrivals = recorder.samples, np.array(recorder.arrivals[:500])
    length, broken = breaks(samples)
    recording_began = np.min(arrivals[:, 0] - arrivals[:, 1] / null_sink.RATE)
    began = recording_began + np.argmax(np.abs(samples) > 0.05) / null_sink.RATE
    errors = [abs(position / speed - (clock - began)) for clock, position in positions]
    print(f"sound recorded      {length:.1f} s of {seconds:.0f} s, at {speed}x")
    print(f"drafted meanwhile   {sum(drafted) / 60:.1f} min of audio, with 8 keys typed a second")
    print(f"other programs used {others:.1f} of {os.cpu_count()} cores")
    print(f"dropouts            {len(broken)} {[round(at, 1) for at in broken[:20]] or ''}")
    print(f"key to sound        {1000 * (began - pressed):.0f} ms")
    print(f"position error      {1000 * np.median(errors):.0f} ms (median)")
    for notice in context.notices.shown:
        print(f"notice              {notice.text}")
    return not broken and length > seconds - 1


def main():
    from PySide6.QtWidgets import QApplication

    from engine.preferences import Preferences
    from gui.application import start
    from gui.sound.portaudio import PortAudio
    from gui.window import MainWindow

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--speed", type=float, default=1.3)
    parser.add_argument("--others", type=int, default=1)
    options = parser.parse_args()
    with scratch_office() as folder, null_sink.sound_server() as server:
        os.environ.update(server)
        # Elsewhere, since the window's process never holds the recognizer.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            dictation_id = pool.submit(prepare, folder, options.minutes * options.speed).result()
        application = QApplication([])
        with Workspace() as workspace:
            window = MainWindow(workspace, Preferences(), PortAudio())
            start(window)
            run_until(lambda: "pedal.set_up" in window.context.actions.entries)
            with busy_programs(options.others):
                unbroken = play(window.context, dictation_id, server, options.minutes * 60, options.speed)
            window.close()
        application.quit()
    return 0 if unbroken else 1


if __name__ == "__main__":
    sys.exit(main())
