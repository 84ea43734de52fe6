import pytest
from PySide6.QtWidgets import QComboBox, QFileDialog, QLabel

from engine.lm.loading import load_model
from engine.lm.recipe import Recipe, Smoothing
from engine.office.models.language_models import TextSources, train_model
from gui.common.dialogs import Dialog
from gui.models.dialogs import TrainDialog
from tests.tiny_models import FRENCH, save_model

REPORTS = {
    "heart": "The heart is normal. He takes aspirin.",
    "lungs": "The lungs are clear.",
    "new": "The heart is clear.",
}


@pytest.fixture
def reports(tmp_path):
    for name, text in REPORTS.items():
        (tmp_path / f"{name}.txt").write_text(text)
    return {name: tmp_path / f"{name}.txt" for name in REPORTS}


@pytest.fixture
def use(context, qtbot, monkeypatch):
    """Triggers an action, fills in its dialog, and waits for an outcome."""

    def run(action, fill, until):
        def answer(dialog):
            fill(dialog)
            dialog.accept()
            assert dialog.result(), dialog.complaint.text()
            return True

        monkeypatch.setattr(Dialog, "ask", answer)
        context.actions[f"models.{action}"].trigger()
        qtbot.waitUntil(lambda: bool(until()), timeout=120_000)

    return run


def shown(context, qtbot, reports, **recipes):
    for name, recipe in recipes.items():
        train_model(None, TextSources((reports[name.partition("_")[0]],)), recipe, name)
    context.show_screen("models")
    screen = context.window.screens.get("models")
    qtbot.waitUntil(lambda: "drafts with" in screen.summary.text())
    return screen


def column(screen, number):
    return [screen.table.topLevelItem(row).text(number) for row in range(screen.table.topLevelItemCount())]


def test_train_then_export_import_and_delete(context, qtbot, reports, use, tmp_path, monkeypatch):
    screen = shown(context, qtbot, reports)
    assert "starter model" in screen.summary.text()

    def choose(dialog):
        dialog.name.setText("<b>Heart")
        dialog.text.add([reports["heart"]])
        dialog.options.order.setValue(2)

    use("train", choose, lambda: screen.table.entries)
    assert (column(screen, 1), column(screen, 2)) == (["2-gram, Kneser-Ney"], ["the office"])
    assert "<b>Heart" in [label.text() for label in screen.details.findChildren(QLabel)]

    arpa = tmp_path / "copy.arpa"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "copy"), "ARPA (*.arpa)"))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(arpa), ""))
    use("export", None, arpa.exists)
    use("import", lambda _: None, lambda: len(screen.table.entries) == 2)
    use("default", lambda _: None, lambda: column(screen, 2) == ["", "the office"])
    use("delete", lambda _: None, lambda: column(screen, 0) == ["<b>Heart"])


def test_perplexities_stand_together_only_within_one_vocabulary(context, qtbot, reports, use):
    screen = shown(context, qtbot, reports, heart=Recipe(), heart_2=Recipe(2), lungs=Recipe())

    def new_text(dialog):
        dialog.text.add([reports["new"]])

    use("measure", new_text, lambda: all(column(screen, 4)))
    assert [cell == "not comparable" for cell in column(screen, 5)] == [False, False, True]
    screen.table.setCurrentItem(screen.table.topLevelItem(2))
    assert [cell == "not comparable" for cell in column(screen, 5)] == [True, True, False]

    def heart_and_lungs(dialog):
        for name in "heart", "lungs":
            dialog.parts[name][0].setChecked(True)

    use("mix", heart_and_lungs, lambda: "0.00%" in column(screen, 4))
    assert screen.table.current.info.weights == (0.5, 0.5)


def test_a_class_model_takes_new_words(context, qtbot, reports, use):
    screen = shown(context, qtbot, reports, heart=Recipe(class_tags=("NOUN",)))
    before = screen.table.current.info.vocabulary
    use(
        "words",
        lambda dialog: dialog.words.setPlainText("Ozempic"),
        lambda: screen.table.current.info.vocabulary > before,
    )
    assert "ozempic" in load_model(context.workspace.models.path("heart")).words


def test_the_training_dialog_says_what_is_missing_and_keeps_cutoffs_in_order(context):
    dialog = TrainDialog(context.window, [], ["Dr. Rao"], TextSources())
    dialog.accept()
    assert "Choose some text" in dialog.complaint.text()
    dialog.text.truth.setChecked(True)
    dialog.text.doctor.setCurrentIndex(1)
    dialog.name.setText("reports/all")
    dialog.accept()
    assert "slash" in dialog.complaint.text()
    dialog.name.setText("Rao")
    dialog.options.method.setCurrentIndex(1)
    dialog.options.cutoffs[2].setValue(1)
    assert dialog.job()[1:] == (
        TextSources(truth=True, doctors=("Dr. Rao",)),
        Recipe(4, Smoothing.KATZ, (0, 0, 1, 1)),
        "Rao",
    )


def test_add_a_speech_model_make_it_a_default_and_remove_it(context, qtbot, reports, use, tmp_path):
    folder = save_model(tmp_path / "tiny" / "french", FRENCH)
    screen = shown(context, qtbot, reports, heart=Recipe())
    use("speech", lambda dialog: dialog.model.setText(str(folder)), lambda: len(screen.table.entries) == 2)
    assert (screen.table.current.name, screen.table.current.kind) == ("tiny/french", "speech model")

    def with_heart(dialog):
        dialog.findChildren(QComboBox)[-1].setCurrentText("heart")

    use("default", with_heart, lambda: column(screen, 2) == ["the office", "the office"])
    assert context.workspace.models.default() == "tiny/french + heart"
    use("delete", lambda _: None, lambda: column(screen, 0) == ["heart"])
    assert context.workspace.models.default() is None and folder.exists()
