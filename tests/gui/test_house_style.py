from engine.office.style import house_style_text, set_house_style
from engine.office.style_form import RULE_TABLES, StyleForm, StyleRule
from engine.report.house_style import default_toml, house_style
from gui.settings.office import OfficeDialog


def test_the_example_follows_the_form_and_only_changes_are_stored(window, qtbot):
    dialog = OfficeDialog(window.context)
    qtbot.addWidget(dialog)
    page = dialog.house_style
    dialog.tabs.setCurrentWidget(page)
    dialog.show()
    qtbot.waitUntil(lambda: "10 cc" in page.written.toPlainText(), timeout=60_000)
    page.options["do_not_use"].setCurrentIndex(1)
    qtbot.waitUntil(lambda: "10 mL" in page.written.toPlainText(), timeout=30_000)
    page.list_item.setText("x")
    qtbot.waitUntil(lambda: "list_item" in dialog.complaint.text())
    page.list_item.setText("N.")
    dialog.accept()
    assert house_style_text(window.context.workspace) == '[safety]\n"do_not_use" = "ismp"\n'


def test_an_offices_own_file_is_shown_and_kept_as_it_is(window, qtbot):
    ours = '# Ours\n[Numbers]\nsmall = "digits"\n[phrases]\nbid = "twice daily"\n'
    set_house_style(window.context.workspace, ours)
    dialog = OfficeDialog(window.context)
    qtbot.addWidget(dialog)
    assert dialog.house_style.options["small"].currentData() == "digits"
    assert dialog.house_style.rules == [StyleRule("phrases", "bid", "twice daily")]
    dialog.accept()
    assert house_style_text(window.context.workspace) == ours


def test_every_kind_of_rule_goes_through_the_form_unchanged():
    assert StyleForm.of(default_toml()).toml() == ""
    rules = [StyleRule(table, name, value) for table, (_, name, value) in RULE_TABLES.items()]
    toml = StyleForm({}, rules).toml()
    assert house_style(toml).phrases["bid"] == "twice daily"
    assert StyleForm.of(toml).rules == rules
