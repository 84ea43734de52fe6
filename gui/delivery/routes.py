"""Setting up where finished reports go."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from engine.errors import EarmarkError
from engine.office.delivery.folders import DEFAULT_PATTERN, NAME_FIELDS
from engine.office.delivery.routes import FORMS, endpoint_of, read_address, routes_table, save_route, this_pc
from engine.office.export.formats import Format
from engine.office.job_fields import WORK_TYPES
from engine.workspace.routes import Route
from gui.common.context import Context
from gui.common.dialogs import Dialog, confirm
from gui.common.fields import FolderField, choice, open_choice, side_button
from gui.common.tables import Cells, RowTable
from gui.common.widgets import label

_MLLP = "mllp"
_LINES = {  # A route's field, its label, and its hint.
    "authority": ("A&uthority", "A PEM file; the system's authorities if empty"),
    "certificate": ("Our &certificate", "A PEM file, if the receiver asks for one"),
    "private_key": ("Its &key", "A PEM file, unless the certificate holds it"),
    "application": ("Receiving app&lication", "Optional, for MSH-5"),
    "facility": ("&Receiving facility", "Optional, for MSH-6"),
    "office": ("&Sending facility", "Optional, for MSH-4"),
}
_TLS_LINES = "authority", "certificate", "private_key"


class RoutesDialog(Dialog):
    """The list of routes."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Delivery routes", ok="Close", cancel=None)
        self._context = context
        self.cells = Cells(self)
        empty = "No report leaves by itself until a route is added.\nA route is a folder, or a record system."
        self.table = RowTable("Routes", self.cells, empty)
        self.body.addWidget(label("A finished report goes by every route that takes it.", "muted"))
        self.body.addWidget(self.table, 1)
        self.add, self.change, self.remove = map(side_button, ("&Add…", "&Edit…", "&Remove…"))
        for button in (self.add, self.change, self.remove):
            self.buttons.addButton(button, self.buttons.ButtonRole.ResetRole)
        self.add.clicked.connect(lambda: self._edit(Route("")))
        for asked in (self.change.clicked, self.table.doubleClicked):
            asked.connect(lambda: self._with_chosen(self._edit))
        for asked in (self.remove.clicked, self.table.delete_pressed):
            asked.connect(lambda: self._with_chosen(self._remove))
        self.resize(900, 380)
        self.table.setFocus()
        self._load()

    def _load(self) -> None:
        self._routes = self._context.workspace.routes.all()
        self.cells.show(routes_table(self._routes))
        self.table.set_widths((18, 16, 18, 8, 8))
        self.table.go_to_row(0)
        for button in (self.change, self.remove):
            button.setEnabled(bool(self._routes))

    def _with_chosen(self, then: Callable[[Route], None]) -> None:
        if rows := self.table.selected_rows():
            then(self._routes[rows[0]])

    def _edit(self, route: Route) -> None:
        if RouteDialog(self, self._context, route).ask():
            self._changed()

    def _remove(self, route: Route) -> None:
        question = f"Remove {route.name}? What it delivered can then be neither corrected nor cancelled."
        try:
            if confirm(self, question, "Remove"):
                self._context.workspace.routes.remove(route)
                self._changed()
        except EarmarkError as error:
            self.complain(error)

    def _changed(self) -> None:
        self.complain("")
        self._load()
        self._context.office_settings_changed.emit()


class RouteDialog(Dialog):
    """One route's form. It shows only the fields that the kind of route has."""

    def __init__(self, parent: QWidget, context: Context, route: Route) -> None:
        super().__init__(parent, "Route", ok="Save")
        self._workspace, self._route = context.workspace, route
        self.name = QLineEdit(route.name, placeholderText="Such as Chart")
        doctors = [(name, name) for name in context.workspace.doctors.names()]
        self.doctor = choice("Doctor", [("All doctors", ""), *doctors], route.doctor)
        self.work_type = open_choice(["", *WORK_TYPES], route.work_type)
        if typed := self.work_type.lineEdit():
            typed.setPlaceholderText("All work types")
        kinds = [(f"{form.label}, into a folder", form.value) for form in FORMS]
        kinds.append(("MLLP: HL7 to a record system", _MLLP))
        self.kind = choice("Deliver", kinds, _MLLP if route.host else route.form)
        self.folder, self.pattern = FolderField("Folder", route.folder), QLineEdit(route.pattern)
        self._fields = label(f"Fields: {' '.join(f'{{{name}}}' for name in NAME_FIELDS)}", "muted", wrap=True)
        address = str(endpoint_of(route)) if route.host else ""
        self.address = QLineEdit(address, placeholderText="HOST:PORT. Beyond this PC, TLS is always used.")
        self.lines = {
            name: QLineEdit(getattr(route, name), placeholderText=hint) for name, (_, hint) in _LINES.items()
        }
        self.pc = QLineEdit(route.pc, placeholderText=f"Any PC. This one is {this_pc()}.")
        self.paused = QCheckBox("&Paused: its reports wait in the outbox")
        self.paused.setChecked(route.paused)
        for text, field in (
            ("&Name", self.name),
            ("&Doctor", self.doctor),
            ("&Work type", self.work_type),
            ("Deli&ver", self.kind),
            ("&Folder", self.folder),
            ("F&ile names", self.pattern),
            ("", self._fields),
            ("&Address", self.address),
            *((text, self.lines[name]) for name, (text, _) in _LINES.items()),
            ("&Only from", self.pc),
            ("", self.paused),
        ):
            self.form.addRow(text, field)
        self.kind.currentIndexChanged.connect(self._show_fields)
        self.setMinimumWidth(640)
        self.name.setFocus()
        self._show_fields()

    def accept(self) -> None:
        kind = self.kind.currentData()
        try:
            host, port = read_address(self.address.text()) if kind == _MLLP else ("", 0)
            lines: dict[str, Any] = {
                name: line.text().strip().strip('"') * line.isVisibleTo(self)
                for name, line in self.lines.items()
            }
            route = Route(
                self.name.text(),
                Format.HL7.value if host else kind,
                self.doctor.currentData(),
                self.work_type.currentText().strip(),
                "" if host else self.folder.text(),
                "" if host else self.pattern.text().strip(),
                host,
                port,
                pc=self.pc.text().strip(),
                paused=self.paused.isChecked(),
                id=self._route.id,
            )
            save_route(self._workspace, replace(route, **lines))
        except EarmarkError as error:
            self.complain(error)
        else:
            super().accept()

    def _show_fields(self) -> None:
        kind = self.kind.currentData()
        for field in (self.folder, self.pattern, self._fields):
            self.form.setRowVisible(field, kind != _MLLP)
        self.form.setRowVisible(self.address, kind == _MLLP)
        for name, line in self.lines.items():
            self.form.setRowVisible(line, kind == _MLLP or (kind == Format.HL7 and name not in _TLS_LINES))
        self.pattern.setPlaceholderText("The recording's name" if kind == Format.TRUTH else DEFAULT_PATTERN)
        self.adjustSize()
