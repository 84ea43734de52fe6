"""From opening a new dictation to its first words in the window: idle, and while Earmark learns.

python -m tests.benchmarks.first_words [--runs N] [style] [voice]

The voice needs the `adapt` extra. Neither learning is left to finish.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import time

import soundfile

from engine.office.importing.recordings import import_recording
from engine.office.style import learning_due, remember_reports
from engine.text.files import read_text, text_files
from engine.workspace.store import Workspace
from tests.benchmarks.shared_data import ROOT, SHARED, samples
from tests.benchmarks.window_bench import run_until, scratch_office

SECONDS = 45
CUTS = itertools.count()


def first_words(context, folder):
    """Each recording is the same but for a few samples, so that nothing stored serves."""
    sound, rate = soundfile.read(samples("history")[-1].audio)
    cut = next(CUTS)
    soundfile.write(path := folder / f"{cut}.wav", sound[: SECONDS * rate - cut], rate, "ULAW")
    number = import_recording(context.workspace, path, "Okafor").dictation_id
    screen, asked = context.window.screens.get("editor"), time.perf_counter()

    def shown():
        return (opened := screen.editor.dictation) and opened.id == number and opened.document.draft.words

    context.open_dictation(number)
    run_until(shown)
    taken = time.perf_counter() - asked
    run_until(lambda: not screen.drafting.wanted and context.background.idle)
    return taken


def style(context):
    """Starts the learning, and returns a check that it goes on and a way to stop it."""
    remember_reports(context.workspace, map(read_text, text_files([SHARED / "reports"])))
    run_until(
        lambda: (job := context.engine.shown_job) and job.label == "Updating the formatter" and job.stage
    )
    number = context.engine.shown_job.number
    return lambda: learning_due(context.workspace), lambda: context.engine.cancel(number)


def voice(context):
    for sample in samples("history")[:3]:
        arguments = "import", sample.audio, "--doctor", "Lee"
        subprocess.run([sys.executable, ROOT / "main.py", *arguments], check=True, capture_output=True)
    profiles = context.window.screens.get("supervisor").profiles
    profiles.learn()
    run_until(lambda: "Learning the doctor's voice" in profiles.stage.text() or not profiles.busy, 3600)
    return lambda: "voice" in profiles.stage.text(), profiles.stop


def main():
    from PySide6.QtWidgets import QApplication

    from engine.preferences import Preferences
    from gui.application import start
    from gui.sound.portaudio import PortAudio
    from gui.window import MainWindow

    learnings = {"style": style, "voice": voice}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learnings", nargs="*", default=list(learnings))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    os.environ["EARMARK_QUICK"] = "1"  # Or a second pass would be under way in the idle runs.
    with scratch_office() as folder, Workspace() as workspace:
        application = QApplication([])
        window = MainWindow(workspace, Preferences(), PortAudio())
        start(window)
        context = window.context
        run_until(lambda: "pedal.set_up" in context.actions.entries and context.engine.idle)
        first_words(context, folder)

        def median():
            return statistics.median(first_words(context, folder) for _ in range(options.runs))

        for name in options.learnings:
            run_until(lambda: context.engine.idle)
            idle = median()
            going_on, stop = learnings[name](context)
            run_until(lambda: not workspace.worklist.to_draft([], 1))
            beside = median()
            assert going_on(), f"The {name} was learned before the last run. Give fewer --runs."
            stop()
            print(f"{name}: {beside:.2f} s, {idle:.2f} s when idle: {beside / idle:.2f} times as long")
        print(f"Load: {os.getloadavg()[0]:.1f}")
        window.close()
        application.quit()


if __name__ == "__main__":
    main()
