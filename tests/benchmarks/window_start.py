"""Times the start to a usable window, beside an empty Qt window, and the opening of drafted dictations.

python -m tests.benchmarks.window_start
"""

import argparse
import json
import statistics
import subprocess
import sys
import time

from tests.benchmarks.window_bench import drafted_dictation, run_until, scratch_office

EMPTY_WINDOW = """
import json, sys, time
from PySide6.QtWidgets import QApplication, QPlainTextEdit
application = QApplication([])
text = QPlainTextEdit()
text.show()
while not text.windowHandle().isExposed():
    application.processEvents()
text.repaint()
print(json.dumps({"an empty Qt window": time.time() - float(sys.argv[1])}))
"""


def observe(window, launched, dictations, figures):
    """In the measured process, once its event loop runs."""
    context = window.context

    def readable():
        return context.window.screens.get("editor").editor.dictation is not None

    def note(name, condition, since):
        run_until(condition)
        window.repaint()
        figures[name] = time.time() - since

    exposed = window.windowHandle().isExposed
    if context.current_screen == "worklist":
        rows = context.window.screens.get("worklist").rows
        note("start to the worklist", lambda: exposed() and rows.ids, launched)
    else:
        note("start to the last dictation's text", lambda: exposed() and readable(), launched)
        note("start to its sound", lambda: context.player.sound, launched)
        return
    run_until(lambda: context.speech_ready and context.engine.idle and context.background.idle)
    for minutes, dictation_id in dictations.items():
        context.show_screen("worklist")
        asked = time.time()
        context.open_dictation(dictation_id)
        note(f"open {minutes} min: text", readable, asked)
        note(f"open {minutes} min: sound", lambda: context.player.sound, asked)
        run_until(lambda: context.background.idle)


def measured_process(launched, dictations):
    """Runs the real entry point, and looks on."""
    from PySide6.QtCore import QTimer

    import main
    from gui import application

    def start_and_observe(window, recording, start=application.start):
        def look():
            figures = {}
            try:
                observe(window, launched, dictations, figures)
                print(json.dumps(figures))
            finally:
                window.close()

        start(window, recording)
        QTimer.singleShot(0, look)

    application.start = start_and_observe
    sys.argv[1:] = []
    main.main()


def main():
    from engine.preferences import Preferences
    from engine.workspace.store import Workspace

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--minutes", type=int, nargs="+", default=[2, 10])
    options = parser.parse_args()
    figures = {}

    def launch(*command):
        output = subprocess.run(
            [sys.executable, *command, str(time.time())], stdout=subprocess.PIPE, check=True
        )
        for name, seconds in json.loads(output.stdout).items():
            figures.setdefault(name, []).append(seconds)

    with scratch_office() as folder:
        with Workspace() as workspace:
            dictations = {each: drafted_dictation(workspace, folder, each) for each in options.minutes}
        for _ in range(options.runs):
            launch("-c", EMPTY_WINDOW)
            Preferences().set("last_dictation", {})
            for _screen in ("worklist", "editor"):
                launch("-m", __spec__.name, "measure", json.dumps(dictations))
    empty = statistics.median(figures["an empty Qt window"])
    for name, times in figures.items():
        median = statistics.median(times)
        ratio = f"  {median / empty:.1f}x the empty window" if name.startswith("start") else ""
        print(f"{name:36} {median:5.2f} s  ({min(times):.2f} to {max(times):.2f}){ratio}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["measure"]:
        measured_process(float(sys.argv[3]), json.loads(sys.argv[2]))
    else:
        main()
