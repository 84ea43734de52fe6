"""A day's work by commands and in the window, for `test_privacy` to watch. Its argument is a folder."""

import os
import shutil
import sys
import traceback
from pathlib import Path

import soundfile
from PySide6.QtCore import QTimer

from engine.workspace.records import Status
from gui import application
from tests.proofs.forks import EFFORT, succeed
from tests.proofs.office import DOCTOR
from tests.proofs.typist import Typist

PATIENT = "Quenby Zarathian"


def morning(files):
    for number, day in enumerate(("monday", "tuesday")):
        (files / f"{day}.txt").write_text(f"{PATIENT} was seen on {day}. The pulse is 7{number}.\n")
    succeed("import", files / "monday.txt", *DOCTOR)
    succeed("lm", "train", files / "tuesday.txt", "--reports", "--out", "office")
    succeed("words", "add", PATIENT)
    succeed("office", "--watched-folder", files / "incoming")


def in_the_window(window, files):
    typist, dictations = Typist(window), window.context.workspace.dictations
    shutil.copy(files / "clip.wav", files / "incoming" / "Okafor" / f"{PATIENT}.wav")
    typist.wait(lambda: typist.problems or window.context.workspace.drafts.latest(1))
    typist.open(1)
    typist.wait(lambda: typist.context.player.sound)
    typist.type(f" {PATIENT} may go home.")
    assert "120/80" in typist.text and not typist.problems, (typist.text, typist.problems)
    assert typist.context.window.screens.get("editor").autosave.flush(finish=True)
    assert dictations.get(1).status is Status.FINISHED
    typist.context.report_finished.emit(1)
    for screen in application.SCREENS:
        typist.context.show_screen(screen)
        typist.wait(lambda: typist.context.background.idle)
    typist.wait(lambda: typist.context.engine.idle)
    window.close()


def evening(files):
    succeed("job", 1, "--patient", PATIENT)
    assert "120/80" in succeed("transcribe", files / "clip.wav", *DOCTOR)
    for form in ("pdf", "docx", "truth"):
        succeed("export", "--format", form, "--out", files / "out")
    [truth] = (files / "out").glob("*.truth.txt")
    succeed("format", truth)
    succeed("score", truth, files / "monday.txt")
    succeed("lm", "eval", "office", "--truth")
    succeed("compare", "--model", "office", "--model", "none")
    for number in range(2 if EFFORT > 1 else 0):  # Enough for a voice to be learned, which takes minutes.
        samples, rate = soundfile.read(files / "clip.wav")
        soundfile.write(files / f"{number}.wav", samples * (0.5 + number / 4), rate)
        shutil.copy(truth, files / f"{number}.truth.txt")
        succeed("import", files / f"{number}.wav", *DOCTOR)
    succeed("learn", *DOCTOR, "--voice" if EFFORT > 1 else "--no-voice")
    succeed("lines")
    succeed("backup", files / "out" / "backup")
    succeed("delete", 1, "--yes")


def main(files):
    def start_and_work(window, *arguments):
        start(window, *arguments)
        QTimer.singleShot(0, lambda: work(window))

    def work(window):
        try:
            in_the_window(window, files)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
            os._exit(1)

    (files / "incoming" / "Okafor").mkdir(parents=True)
    start, application.start = application.start, start_and_work
    morning(files)
    succeed()
    evening(files)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
