from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.office.importing.recordings import import_recording
from engine.workspace.records import StoredDraft
from tests.engine.document.samples import draft_of


def answering(answer):
    """Calls `answer` with the next dialog that opens."""

    def look():
        dialog = QApplication.activeModalWidget()
        answer(dialog) if dialog else QTimer.singleShot(5, look)

    QTimer.singleShot(0, look)


class Bench:
    """The editor in the main window. Drafting jobs wait in `jobs` for the test to answer them."""

    def __init__(self, window, qtbot, folder):
        self.window, self.context, self.folder = window, window.context, folder
        self.wait = partial(qtbot.waitUntil, timeout=30_000)
        self.workspace = self.context.workspace
        self.jobs = []
        self.context.engine.submit = self._submit
        self.context.show_screen("editor")
        self.screen = window.screens.get("editor")
        self.view = self.screen.editor.view

    def _submit(self, function, location, *arguments, **callbacks):
        self.jobs.append((arguments, callbacks))
        return len(self.jobs)

    def add(self, draft=None, name="note"):
        noise = np.random.default_rng(list(name.encode())).normal(0, 0.1, 16000 * 17)
        soundfile.write(self.folder / f"{name}.wav", noise, 16000)
        number = import_recording(self.workspace, self.folder / f"{name}.wav", "Dr. Roe").dictation_id
        if draft is not None:
            self.workspace.drafts.add(self.workspace.dictations.get(number), "starter", draft)
        return number

    def open(self, number=None):
        number = number or self.add(draft_of())
        self.context.open_dictation(number)
        self.wait(lambda: self.dictation is not None)
        self.settle()
        return number

    def review(self):
        """Leaves Finish nothing to ask about the job, what was played, or the tiny vocabulary."""
        record = self.dictation.record
        self.dictation.record = replace(record, job=replace(record.job, patient="Doe, Jane"))
        self.dictation.document.hear(0, record.duration)
        self.dictation.usual_case.known = ()

    def settle(self):
        self.wait(lambda: self.context.background.idle)
        QTest.qWait(5)

    def answer(self, draft, model=None, job=-1):
        """With a `model` it is the job's result; without, a part of it."""
        (number, _), callbacks = self.jobs[job]
        if model:
            callbacks["done"](StoredDraft(number, model, draft))
        else:
            callbacks["partial"](draft)
        self.settle()

    @property
    def dictation(self):
        return self.screen.editor.dictation

    @property
    def text(self):
        assert self.view.document().toRawText().replace("\u2029", "\n") == self.view.page.text
        return self.view.page.text

    @property
    def notices(self):
        return " ".join(notice.text for notice in self.context.notices.shown)

    def select(self, text):
        start = self.text.index(text)
        self.view.select(start, start + len(text), by_user=True)

    def type(self, text):
        QTest.keyClicks(self.window.focusWidget(), text)
        QTest.qWait(5)

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self.window.focusWidget(), combination.key(), combination.keyboardModifiers())
        QTest.qWait(5)

    def click(self, text):
        start = self.text.index(text)
        box = next(self.screen.editor.painter.boxes(start, start + len(text)))
        QTest.mouseClick(self.view.viewport(), Qt.MouseButton.LeftButton, pos=box.center().toPoint())


@pytest.fixture
def bench(window, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.office.editing._general_words", lambda: frozenset(draft_of().text.split()))
    monkeypatch.setattr("engine.acoustic.installation.BuiltInModel.ready", True)
    return Bench(window, qtbot, tmp_path)
