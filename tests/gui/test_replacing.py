"""No screen replaces a file or a model without asking."""

import pytest
from PySide6.QtWidgets import QFileDialog

from engine.lm.recipe import Recipe
from engine.office.models.language_models import TextSources, train_model
from gui.common.dialogs import Dialog
from gui.export.dialog import save_table
from gui.models.dialogs import TrainDialog


@pytest.mark.parametrize("agrees", [False, True])
def test_a_suffix_added_after_the_save_dialog_is_asked_about(context, tmp_path, monkeypatch, agrees):
    (file := tmp_path / "lines.csv").write_text("mine")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "lines"), ""))
    monkeypatch.setattr(Dialog, "ask", lambda _: agrees)
    assert save_table(Dialog(context.window, "Lines"), "lines.csv", [["total"]]) == agrees
    assert ("total" in file.read_text()) == agrees


@pytest.mark.parametrize("made_elsewhere", [False, True])
def test_a_model_that_the_table_does_not_list_yet_is_not_replaced_unasked(
    context, tmp_path, monkeypatch, made_elsewhere
):
    (text := tmp_path / "a.txt").write_text("No chest pain.")
    offered, submitted = [], []

    def answer(dialog):
        if not isinstance(dialog, TrainDialog):
            return False
        offered.append(dialog.name.text())
        dialog.name.setText("Office")
        dialog.text.add([text])
        dialog.accept()
        return bool(dialog.result())

    monkeypatch.setattr(Dialog, "ask", answer)
    monkeypatch.setattr(context.engine, "submit", lambda *job, **_: submitted.append(job))
    screen = context.window.screens.get("models")
    if made_elsewhere:
        train_model(None, TextSources((text,), raw=True), Recipe(), "Office")
    else:
        screen.train()
    submitted.clear()
    screen.train()
    assert offered[-1] == "Office 2" and not submitted
