"""The office's people: adding them, their roles and passwords, and removing them."""

from collections.abc import Callable

from PySide6.QtWidgets import QHBoxLayout, QLineEdit

from engine.errors import EarmarkError
from engine.office import people
from engine.office.team import Table
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.fields import choice, side_button
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label
from gui.export.dialog import save_table


class PersonDialog(Dialog):
    """Asks for a new person, a role or a password, and stays open until the workspace has taken it."""

    def __init__(
        self, parent: Dialog, context: Context, name: str = "", role: str = "", password: bool = False
    ):
        super().__init__(parent, name or "Add a person", ok="Save")
        self._workspace, self._only_password, self.outcome = context.workspace, bool(name and password), ""
        roles = [(each.capitalize(), each.value) for each in people.possible_roles(context.workspace)]
        self.name, self.role = QLineEdit(name), choice("Role", roles, role)
        self.password, self.again = (QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in range(2))
        rows = (
            ("&Login", self.name, not name),
            ("&Role", self.role, not self._only_password),
            ("&Password", self.password, password),
            ("A&gain", self.again, password),
        )
        for text, field, shown in rows:
            self.form.addRow(text, field)
            self.form.setRowVisible(field, shown)
        if not self._only_password:
            self.body.addWidget(label("A trainee's reports are held until they have been reviewed.", "muted"))
        next(field for _, field, shown in rows if shown).setFocus()

    def accept(self) -> None:
        name, password = self.name.text().strip(), self.password.text()
        try:
            if password != self.again.text():
                raise EarmarkError("The two passwords differ.")
            if self._only_password:
                self.outcome = people.set_password(self._workspace, name, password)
            else:
                role = people.Role(self.role.currentData())
                self.outcome = people.set_role(self._workspace, name, role, password or None)
        except EarmarkError as error:
            self.complain(error)
        else:
            super().accept()


class PeopleDialog(Dialog):
    """The list of people, with what this person may do to it."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "People", ok="Close", cancel=None)
        self._context, workspace = context, context.workspace
        self._logins = people.has_logins(workspace)
        self.cells, self.note = Cells(self), label(role="muted", wrap=True)
        self.table = RowTable("People", self.cells, "Nobody has been added yet.")
        self.table.setSelectionMode(RowTable.SelectionMode.SingleSelection)
        admin = workspace.database.standing.owner if self._logins else workspace.is_supervisor
        row = QHBoxLayout()
        for text, slot, allowed in (
            ("&Add…", self.add, admin),
            ("&Role…", self.change_role, workspace.is_supervisor),
            ("&Password…", self.change_password, self._logins),
            ("Re&move…", self.remove, admin),
            ("&Save as CSV…", lambda: save_table(self, "people.csv", self.cells.table), True),
        ):
            row.addWidget(button := side_button(text))
            button.setEnabled(allowed)
            button.clicked.connect(slot)
        row.addStretch()
        if not self._logins:
            self.note.setText("People are known by their login on the PC. All but trainees are supervisors.")
        elif not admin:
            self.note.setText(
                "To add or remove people, or make a supervisor, sign in as the database's owner."
            )
        self.body.addWidget(self.table, 1)
        self.body.addLayout(row)
        self.body.addWidget(self.note)
        self.resize(640, 420)
        self.table.setFocus()
        self._load(workspace.author)

    def add(self) -> None:
        self._ask(PersonDialog(self, self._context, password=self._logins))

    def change_role(self) -> None:
        self._with_person(lambda name, role: self._ask(PersonDialog(self, self._context, name, role)))

    def change_password(self) -> None:
        self._with_person(lambda name, _: self._ask(PersonDialog(self, self._context, name, password=True)))

    def remove(self) -> None:
        def ask(name: str, _: str) -> None:
            if confirm(self, f"Remove {name}? Their jobs go back to the pool. Their work stays.", "Remove"):
                context = self._context
                context.background.run(
                    people.remove_person,
                    context.workspace,
                    name,
                    done=self._tell,
                    failed=self.complain,
                    owner=self,
                )

        self._with_person(ask)

    def _with_person(self, then: Callable[[str, str], None]) -> None:
        for row in self.table.selected_rows():
            then(str(self.cells.cell(row, 0)), str(self.cells.cell(row, 1)))

    def _ask(self, dialog: PersonDialog) -> None:
        if dialog.ask():
            self._tell(dialog.outcome, dialog.name.text().strip())

    def _tell(self, outcome: str, name: str = "") -> None:
        self.complain("")
        self.note.setText(outcome)
        self._context.dictations_changed.emit()
        self._load(name)

    def _load(self, name: str) -> None:
        def show(table: Table) -> None:
            self.cells.show(table)
            self.table.set_widths([28, 18])
            self.table.go_to_row(next((at for at, row in enumerate(table[1:]) if row[0] == name), 0))
            self.table.setFocus()

        context = self._context
        context.background.run(
            people.roles_table, context.workspace, done=show, failed=self.complain, owner=self
        )
