from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engine.errors import EarmarkError
from engine.extras import ADAPT, POSTGRES, Extra, install_extra
from gui.settings.extras import ExtrasDialog


def test_a_missing_extra_is_installed_behind_the_work(context, monkeypatch):
    monkeypatch.setattr(Extra, "installed", property(lambda extra: extra is ADAPT))
    jobs = []
    monkeypatch.setattr(context.engine, "submit", lambda *given, **how: jobs.append((given, how)))
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().accept())
    context.actions["app.extras"].trigger()
    context.actions["app.extras"].trigger()  # Two pips must not write to one Python.
    [(given, how)] = jobs
    assert given == (install_extra, POSTGRES.name, None) and how["apart"]
    how["failed"](EarmarkError("No network."))
    assert [(each.text, each.button[0]) for each in context.notices.shown] == [("No network.", "Extras…")]
    how["done"](None)
    assert [each.text for each in context.notices.shown] == ["The postgres extra is installed."]


def test_with_every_extra_there_is_nothing_to_install(context, monkeypatch):
    monkeypatch.setattr(Extra, "installed", True)
    assert not ExtrasDialog(context).ok_button.isEnabled()
