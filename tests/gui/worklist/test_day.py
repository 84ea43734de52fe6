"""A day's work with the real recognizer and no mouse."""

from pathlib import Path

import pytest
import soundfile
from PySide6.QtWidgets import QApplication

from engine.audio.recording import SAMPLE_RATE, Recording
from engine.office.importing import watching
from engine.office.settings import OfficeSettings, save_office_settings
from engine.text.files import read_text
from engine.workspace.records import Status
from gui.services import DraftQueue, Watcher

SAMPLE = Path(__file__).parents[3] / "resources" / "sample" / "dictation.opus"
PATIENTS = ("Adams", "Baker", "Clark")


@pytest.mark.speech
def test_three_dictations_from_the_watched_folder_to_exported_reports(
    window, workspace, qtbot, press, answer, settle, tmp_path, monkeypatch
):
    context, inbox, out = window.context, tmp_path / "inbox", tmp_path / "out"
    monkeypatch.setattr(watching, "SETTLE_SECONDS", 0)
    (inbox / "Dr. Lee").mkdir(parents=True)
    office = OfficeSettings("Mill Lane Clinic", watched_folder=str(inbox), name_pattern="{patient}_{record}")
    save_office_settings(workspace, office)
    context.settings.set("export.folder", str(out))
    context.settings.set("export.format", "docx")
    context.speech_ready = True
    DraftQueue(context)
    Watcher(context)
    context.show_screen("worklist")
    speech = Recording(SAMPLE).samples()
    for number, patient in enumerate(PATIENTS):
        part = speech[number * 5 * SAMPLE_RATE :][: 5 * SAMPLE_RATE]
        soundfile.write(inbox / "Dr. Lee" / f"{patient}_{number}.wav", part, SAMPLE_RATE)
    qtbot.waitUntil(lambda: workspace.worklist.counts() == {Status.READY: 3}, timeout=600_000)

    def finish_anyway():
        press("Alt+F")
        qtbot.waitUntil(lambda: QApplication.activeModalWidget() is None)

    for done in range(1, 4):
        press("Ctrl+2")
        settle()
        press("Home", "Return")
        editor = context.window.screens.get("editor")
        qtbot.waitUntil(lambda editor=editor: editor.editor.dictation is not None, timeout=60_000)
        press("Ctrl+End")
        qtbot.keyClicks(QApplication.focusWidget(), f" Checked {done}. Give 5 U QD.")
        answer(lambda: press("Ctrl+Return"), lambda _: finish_anyway())  # It points out U and QD.
        qtbot.waitUntil(
            lambda done=done: workspace.worklist.counts().get(Status.FINISHED) == done, timeout=30_000
        )

    press("Ctrl+2")
    settle()
    answer(lambda: press("Ctrl+A", "Ctrl+E"), lambda _: press("Return"))
    settle()
    for number, patient in enumerate(PATIENTS):
        text = read_text(out / f"{patient}_{number}.docx")
        heard = [word.text for word in workspace.drafts.latest(number + 1).draft.words]
        assert text.startswith(
            f"Mill Lane Clinic\nPatient: {patient}\nRecord number: {number}\nDoctor: Dr. Lee"
        )
        assert f"Checked {number + 1}." in text and "PRELIMINARY" not in text
        assert sum(word in text.lower() for word in heard) >= 3
