"""Time from a keystroke to the repainted text and panel, while the engine drafts another dictation.

python -m tests.benchmarks.keystrokes [--words 5000 50000] [--paragraph 2000] [--size 2560 1440] [--idle]

With --paragraph, the typing is in a paragraph of that many words. With --idle, nothing is drafted.
"""

import argparse
import itertools
import multiprocessing
import random
import re
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

from engine.workspace.store import Workspace
from tests.benchmarks.playback_dropouts import draft_uncached
from tests.benchmarks.window_bench import SAMPLE, run_until, scratch_office

CORRECTED = 0.05
KEYS_A_SECOND = 12


def prepare(words, paragraph):
    """The sample's draft, repeated to that length, all of it played and one word in twenty corrected."""
    from engine.acoustic.config import BUILT_IN
    from engine.acoustic.emissions import Emissions
    from engine.document.pages import ReportPage
    from engine.document.truth import TruthBuilder
    from engine.draft import Draft
    from engine.office.editing import open_for_editing, snapshot_of
    from engine.office.emissions import EmissionStore
    from engine.office.importing.recordings import import_recording
    from engine.office.transcription import draft_dictation
    from engine.workspace.records import Position

    with Workspace() as workspace:
        number = import_recording(workspace, SAMPLE, "Okafor").dictation_id
        once, dictation = draft_dictation(workspace.location, number).draft, workspace.dictations.get(number)
        emissions, times = (
            EmissionStore(workspace).stored(dictation),
            -(-words // len(once.words)),
        )

        def later(timed, by):
            return replace(timed, start=timed.start + by, end=timed.end + by)

        shifts = [turn * emissions.duration for turn in range(times)]
        repeated = tuple(
            replace(later(word, by), alternatives=tuple(later(other, by) for other in word.alternatives))
            for by in shifts
            for word in once.words
        )
        gaps = tuple(later(gap, by) for by in shifts for gap in once.gaps)
        workspace.drafts.add(dictation, "starter", Draft(repeated, gaps, times * emissions.duration))
        long = Emissions.joined([emissions] * times).to_bytes()
        workspace.emissions.put(dictation.audio_fingerprint, *BUILT_IN.key, long)
        opened = open_for_editing(workspace, number)
        document = opened.document
        spots = [
            spot for spot in ReportPage(document).spots(0, len(document.text)) if spot.passage.text.isalpha()
        ]
        for spot in sorted(random.Random(0).sample(spots, int(CORRECTED * words)), reverse=True):
            document.replace(spot.start, spot.end, ("", "other", "two more")[spot.number % 3])
        end = len(" ".join(document.text.split()[:paragraph]))
        for position in [found.start() for found in re.finditer("\n", document.text[:end])]:
            document.replace(position, position + 1, " ")
        document.hear(0, document.draft.duration)
        believing = TruthBuilder(document, lambda start, end, candidates: [0.0] * len(candidates))
        opened.session.save(snapshot_of(believing, opened.writer), Position())
        return number


def type_into(screen, keys, verbatim, paragraph):
    """Wall and processor seconds for each key, counted from when it was due."""
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    editor, chance, costs = screen.editor, random.Random(1), []
    editor.show_verbatim(editor.dictation, verbatim)
    assert editor.view.isVisible()
    letters = itertools.cycle("the lungs are clear ")
    reach = len(" ".join(editor.page.text.split()[: paragraph or None]))

    def key(due):
        cpu = time.thread_time()
        if len(costs) % 20 == 0:
            editor.view.select(editor.page.text.find(" ", chance.randrange(reach)) + 1)
        QTest.keyClicks(editor.view, next(letters))
        for _ in range(2):  # The panel's turn, then its painting.
            QApplication.processEvents()
        costs.append((time.perf_counter() - due, time.thread_time() - cpu))
        if len(costs) < keys:
            pause = int(1000 / KEYS_A_SECOND)
            timer.due = time.perf_counter() + pause / 1000
            timer.start(pause)

    timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer, timeout=lambda: key(timer.due))
    timer.due = time.perf_counter()
    timer.start(0)
    run_until(lambda: len(costs) == keys)
    return 1000 * np.array(costs)


def measure(words, options):
    from engine.preferences import Preferences
    from gui.application import start
    from gui.sound.portaudio import PortAudio
    from gui.window import MainWindow

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        number = pool.submit(prepare, words, options.paragraph).result()
    with Workspace() as workspace:
        window = MainWindow(workspace, Preferences(), PortAudio())
        start(window)
        window.showNormal()  # A maximized window would keep the size of the screen.
        window.resize(*options.size)
        context = window.context
        run_until(lambda: "pedal.set_up" in context.actions.entries and context.engine.idle)
        context.show_screen("editor")
        screen = window.screens.get("editor")
        for turn in ("first", "again"):
            began = time.perf_counter()
            screen.navigation.open(number, again=True)
            run_until(lambda: screen.editor.dictation is not None)
            print(f"{words:,} words: opened ({turn}) in {time.perf_counter() - began:.2f} s")
            run_until(lambda: context.background.idle and screen.panel.figures.draft_words)

        def draft_again(_duration=0):
            context.engine.submit(draft_uncached, done=draft_again, label="Drafting")

        if not options.idle:
            draft_again()
        for view in ("report", "verbatim"):
            costs = type_into(screen, options.keys, view == "verbatim", options.paragraph)
            wall, cpu = np.percentile(costs, (50, 99), axis=0).T
            print(
                f"  {view:8} median {wall[0]:.1f} ms, 99th percentile {wall[1]:.1f} ms "
                f"({wall[1] * 60 / 1000:.2f} frames); processor time {cpu[0]:.1f} and {cpu[1]:.1f} ms"
            )
        window.close()


def main():
    from PySide6.QtWidgets import QApplication

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[5000])
    parser.add_argument("--keys", type=int, default=250)
    parser.add_argument("--paragraph", type=int, default=0)
    parser.add_argument("--size", type=int, nargs=2, default=[1366, 740])
    parser.add_argument("--idle", action="store_true")
    options = parser.parse_args()
    for words in options.words:
        with scratch_office():
            application = QApplication.instance() or QApplication([])
            measure(words, options)
    application.quit()


if __name__ == "__main__":
    main()
