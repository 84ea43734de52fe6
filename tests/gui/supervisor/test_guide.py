"""From an empty Supervisor screen to each doctor's model."""

import pytest

from engine.evaluation.results import Column, Plot, Result, Series
from engine.office.style import update_style
from gui.supervisor.result_view import ResultView


@pytest.fixture
def settle(qtbot, window):
    context = window.context
    return lambda: qtbot.waitUntil(lambda: context.engine.idle and context.background.idle, timeout=180_000)


def upcoming(guide):
    return [at for at, step in enumerate(guide.steps, 1) if step.button.property("role") == "primary"]


def test_three_steps_one_button_one_click_to_apply_and_one_to_undo(window, office, settle, qtbot):
    context, models = window.context, office.workspace.models
    context.show_screen("supervisor")
    settle()
    screen = window.screens.get("supervisor")
    guide = screen.guide
    assert upcoming(guide) == [1] and not guide.search.button.isEnabled()
    for step, do in ((2, office.archive), (3, lambda: office.dictate(count=4))):
        do()
        context.dictations_changed.emit()
        qtbot.waitUntil(lambda step=step: upcoming(guide) == [step])

    guide.search.button.click()
    guide.stop_button.click()
    settle()
    assert upcoming(guide) == [3] and not guide.stop_button.isVisible()
    guide.search.button.click()
    settle()
    assert guide.headline.text().startswith("Change the model for Lee") and models.default("Lee") is None
    for _ in range(2):
        guide.apply_button.click()
        settle()
        assert models.default("Lee").startswith("office") and not guide.apply_button.isVisible()
        assert guide.sentences.model().index(0, 2).data() == models.default("Lee")
        guide.undo_button.click()
        settle()
        assert models.default("Lee") is None and not guide.undo_button.isVisible()

    guide.figures_button.click()
    grid = screen.grid
    assert grid.isVisible() and "95% interval" in grid.evidence.text()
    other = next(name for name in ("office 5-gram", "office 3-gram") if name != grid.verdict.advice.model)
    grid.cells.setCurrentCell(0, grid.comparison.models.index(other))
    context.actions["supervisor.default"].trigger()
    settle()
    assert models.default("Lee") == other and not grid.adopt.isVisible()

    office.archive("Katz")
    context.dictations_changed.emit()
    qtbot.waitUntil(lambda: upcoming(guide) == [3])


def test_advice_goes_when_a_model_that_it_never_graded_is_chosen(window, office, settle, qtbot):
    office.archive()
    office.dictate(count=4)
    window.context.show_screen("supervisor")
    settle()
    guide = window.screens.get("supervisor").guide
    guide.search.button.click()
    settle()
    assert guide.headline.isVisible()
    office.train("newer")
    office.workspace.models.set_default("newer")
    window.context.dictations_changed.emit()
    qtbot.waitUntil(lambda: upcoming(guide) == [3])
    assert not guide.headline.isVisible()


def test_a_search_that_has_to_wait_says_for_what(window, office, settle):
    context = window.context
    context.show_screen("supervisor")
    settle()
    screen = window.screens.get("supervisor")
    context.engine.submit(update_style, office.workspace.location, label="Updating the formatter")
    screen.find_best()
    assert "after “Updating the formatter”" in screen.guide.stage.text()
    screen.stop()
    settle()


@pytest.mark.parametrize(("heights", "plots"), [([0.0], 0), ([None], 0), ([], 0), ([0.1], 1)])
def test_a_plot_with_nothing_to_see_is_left_out(context, qtbot, heights, plots):
    qtbot.addWidget(view := ResultView(context))
    bars = Series("Before", range(len(heights)), heights, "bars")
    view.present(Result("Profiles", "", plots=[Plot("Words", Column("Doctor"), Column("WER"), [bars])]))
    view.show()
    assert view.plots.count() == plots
