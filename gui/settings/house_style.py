"""The house style as a form, with an example that follows it."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from engine.errors import EarmarkError
from engine.office.style import house_style_text
from engine.office.style_form import EXAMPLE, RULE_TABLES, StyleForm, StyleRule, written_example
from engine.report.house_style import OPTIONS, house_style
from engine.text.files import read_text
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.fields import choice, side_button
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label

_LONGEST_EXAMPLE = 2000


class HouseStylePage(QWidget):
    """The settings, the office's own rules and the example. Nothing is stored from here."""

    complained = Signal(object)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._stored = context, house_style_text(context.workspace)
        self.rules: list[StyleRule] = []
        self.options = {
            option.name: choice(option.label, [(text, value) for value, text in option.choices.items()])
            for option in OPTIONS
        }
        self.list_item, self.headings = QLineEdit(placeholderText="N. or (N)"), QLineEdit()
        self._cells = Cells(self)
        self.table = RowTable("The office's own rules", self._cells)
        self.table.empty_text = (
            "No rules of your own yet.\nAdd a phrase, a drug's strengths or a test's range."
        )
        self.spoken = QPlainTextEdit(EXAMPLE, tabChangesFocus=True)
        self.written = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._soon = QTimer(self, singleShot=True, interval=150)
        self._soon.timeout.connect(self._write_example)
        self._lay_out()
        for box in self.options.values():
            box.currentIndexChanged.connect(self._changed)
        for field in (self.list_item, self.headings, self.spoken):
            field.textChanged.connect(self._changed)
        self.table.doubleClicked.connect(self._edit)
        self.fill(self._stored)
        self._as_stored = self._form()

    def toml(self) -> str:
        """An office's own file keeps its comments until something is changed here."""
        form = self._form()
        return self._stored if form == self._as_stored else form.toml()

    def fill(self, toml: str) -> None:
        form = StyleForm.of(toml)
        for name, box in self.options.items():
            box.setCurrentIndex(box.findData(form.settings[name]))
        self.list_item.setText(form.settings["list_item"])
        self.headings.setText("; ".join(form.settings["headings"]))
        self.headings.setCursorPosition(0)
        self._set_rules(form.rules)

    def showEvent(self, event: object) -> None:
        self._changed()

    def _form(self) -> StyleForm:
        headings = [heading.strip() for heading in self.headings.text().split(";") if heading.strip()]
        chosen = {name: box.currentData() for name, box in self.options.items()}
        return StyleForm(chosen | {"list_item": self.list_item.text(), "headings": headings}, self.rules)

    def _lay_out(self) -> None:
        form, own, example = QFormLayout(), QVBoxLayout(), QHBoxLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for option in OPTIONS:
            form.addRow(option.label, self.options[option.name])
        form.addRow("List item", self.list_item)
        form.addRow("Known headings", self.headings)
        own.addWidget(self.table, 1)
        for slots in (
            {"&Add a rule…": self._add, "&Edit…": self._edit, "Re&move": self._remove},
            {"Load a &file…": self._load, "&Restore the shipped rules": lambda: self.fill("")},
        ):
            own.addLayout(row := QHBoxLayout())
            for text, slot in slots.items():
                row.addWidget(button := side_button(text))
                button.clicked.connect(slot)
        for title, box in (("Said (type your own to try it)", self.spoken), ("Written", self.written)):
            box.setAccessibleName(title)
            example.addLayout(column := QVBoxLayout())
            column.addWidget(label(title, "muted"))
            column.addWidget(box)
        top, page = QHBoxLayout(), QVBoxLayout(self)
        top.setSpacing(16)
        top.addLayout(form, 1)
        top.addLayout(own, 1)
        page.addLayout(top)
        page.addLayout(example, 1)

    def _changed(self) -> None:
        if self.isVisible():
            self._soon.start()

    def _write_example(self) -> None:
        asked = form, spoken = self._form(), self.spoken.toPlainText()

        def show(text: str, problem: object = "") -> None:
            if asked == (self._form(), self.spoken.toPlainText()):
                self.written.setPlainText(text)
                self.complained.emit(problem)

        self._context.background.run(
            lambda: written_example(self._context.workspace, form.toml(), spoken[:_LONGEST_EXAMPLE]),
            done=show,
            failed=lambda error: show("", error),
            owner=self,
        )

    def _set_rules(self, rules: list[StyleRule]) -> None:
        self.rules = rules
        rows = [(RULE_TABLES[table][0], name, value or "(taken out)") for table, name, value in rules]
        self._cells.show([("Own rule", "Said", "Written, or its figures"), *rows])
        self.table.set_widths([15, 14])
        self._changed()

    def _add(self) -> None:
        self._ask(StyleRule("phrases", "", ""))

    def _edit(self) -> None:
        for row in self.table.selected_rows()[:1]:
            self._ask(self.rules[row])

    def _ask(self, old: StyleRule) -> None:
        dialog = RuleDialog(self, old, self._form())
        if dialog.ask():
            self._set_rules(dialog.rules)

    def _remove(self) -> None:
        gone = set(self.table.selected_rows())
        self._set_rules([rule for row, rule in enumerate(self.rules) if row not in gone])

    def _load(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "House style", filter="Rules (*.toml *.txt)")[0]:
            try:
                self.fill(read_text(file, margins=False))
            except EarmarkError as error:
                self.complained.emit(error)


class RuleDialog(Dialog):
    """One rule, in place of `old`. It is taken only if the style can be read with it."""

    def __init__(self, parent: QWidget, old: StyleRule, style: StyleForm) -> None:
        super().__init__(parent, "House style rule")
        self._others = [rule for rule in style.rules if rule != old]
        self.rules = style.rules
        self.kind = choice("Kind", [(text, table) for table, (text, *_) in RULE_TABLES.items()], old.table)
        self.name, self.value = QLineEdit(old.name), QLineEdit(old.value)
        self.form.addRow("&Kind", self.kind)
        self.form.addRow("&Said", self.name)
        self.form.addRow("&Written, or its figures", self.value)
        self.body.addWidget(label("With the last field empty, a shipped rule is taken out.", "muted"))
        self.kind.currentIndexChanged.connect(self._give_example)
        self._give_example()
        self.kind.setFocus()

    def accept(self) -> None:
        new = StyleRule(self.kind.currentData(), self.name.text().strip(), self.value.text().strip())
        rules = [*self._others, new]
        try:
            house_style(StyleForm({}, rules).toml())
        except EarmarkError as error:
            self.complain(error)
        else:
            self.rules = rules
            super().accept()

    def _give_example(self) -> None:
        for field, text in zip(
            (self.name, self.value), RULE_TABLES[self.kind.currentData()][1:], strict=True
        ):
            field.setPlaceholderText(f"Such as {text}")
