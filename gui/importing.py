"""Brings recordings and finished reports into the workspace: from a chooser, a drop or the command line."""

import functools
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFileDialog

from engine.audio.recording import AUDIO_SUFFIXES, PasswordNeeded
from engine.errors import EarmarkError
from engine.office.importing.batch import Outcome, import_files
from engine.office.importing.recordings import Imported, import_recording, recordings_in
from engine.office.models.choice import BUILT_IN_NAMES, model_choices, model_in_effect
from gui.common.context import Context
from gui.common.dialogs import Dialog, ask_text
from gui.common.fields import FolderField, open_choice
from gui.common.widgets import label


def ask_and_add(context: Context, paths: Sequence[Path], open_first: bool) -> None:
    def ask(recordings: list[Path]) -> None:
        if not recordings:
            context.notices.warn("No recordings were found there.")
            return
        dialog = AddDialog(context, recordings, "Open" if open_first else "Add")
        if dialog.ask():
            context.settings.set("open.doctor", dialog.doctor_name or "")
            ImportQueue(
                context, recordings, dialog.doctor_name, dialog.model.currentData(), open_first
            ).go_on()

    if paths := paths or _browse(context):
        context.background.run(recordings_in, paths, done=ask)


def add_without_asking(context: Context, recording: Path) -> None:
    ImportQueue(context, [recording], None, None, open_first=True).go_on()


def _browse(context: Context) -> list[Path]:
    patterns = " ".join(f"*{suffix}" for suffix in sorted(AUDIO_SUFFIXES))
    # Folders can be named after patients, so the last one is remembered in the workspace.
    key = f"open_folder/{context.workspace.author}"
    folder = (context.workspace.settings.get(key) or b"").decode()
    options = QFileDialog.Option.HideNameFilterDetails
    kinds = f"Recordings ({patterns});;All files (*)"
    names, _ = QFileDialog.getOpenFileNames(context.window, "Open recordings", folder, kinds, options=options)
    if names:
        context.background.run(context.workspace.settings.put, key, str(Path(names[0]).parent).encode())
    return [Path(name) for name in names]


class AddDialog(Dialog):
    def __init__(self, context: Context, recordings: Sequence[Path], verb: str) -> None:
        several = len(recordings) > 1
        super().__init__(context.window, f"{verb} recordings" if several else f"{verb} a recording", ok=verb)
        self._workspace = workspace = context.workspace
        what = f"{len(recordings)} recordings" if several else recordings[0].name
        self.body.insertWidget(0, label(what, "heading", wrap=True))
        self.doctor = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.doctor.addItems(workspace.doctors.names())
        last = context.settings.get("open.doctor", "")
        self.doctor.setCurrentIndex(self.doctor.findText(last, Qt.MatchFlag.MatchFixedString))
        self.model = QComboBox()
        self.model.addItem("", None)
        for name in model_choices(workspace):
            self.model.addItem(BUILT_IN_NAMES.get(name, name), name)
        self.form.addRow("&Doctor", self.doctor)
        self.form.addRow("&Model", self.model)
        self.doctor.currentTextChanged.connect(self._name_default)
        self._name_default()
        self.doctor.setFocus()
        if field := self.doctor.lineEdit():
            field.setPlaceholderText("Type a name, or leave it to the recording")
            field.selectAll()

    @property
    def doctor_name(self) -> str | None:
        """None leaves it to the file's name and header."""
        return self.doctor.currentText().strip() or None

    def _name_default(self) -> None:
        name = model_in_effect(self._workspace, None, self.doctor_name)
        self.model.setItemText(0, f"The doctor’s default ({BUILT_IN_NAMES.get(name, name)})")


class ImportQueue:
    """Adds one file after another. One that fails does not stop the rest."""

    def __init__(
        self, context: Context, paths: Sequence[Path], doctor: str | None, model: str | None, open_first: bool
    ) -> None:
        self._context, self._doctor, self._model = context, doctor, model
        self._waiting = deque(paths)
        self._to_open = open_first
        self._password: str | None = (
            None  # A recorder uses one password, so it is tried on the next file too.
        )
        self._asked_for: Path | None = None
        self._new = self._known = 0
        self._problems: list[str] = []

    def go_on(self) -> None:
        if not self._waiting:
            self._report()
            return
        self._context.notices.status(f"Adding {self._waiting[0].name}…")
        add = functools.partial(import_recording, model=self._model, password=self._password)
        arguments = self._context.workspace, self._waiting[0], self._doctor
        self._context.background.run(add, *arguments, done=self._added, failed=self._failed)

    def _added(self, imported: Imported) -> None:
        self._waiting.popleft()
        self._new += imported.new
        self._known += not imported.new
        if self._to_open:
            self._to_open = False
            self._context.open_dictation(imported.dictation_id)
        self._context.dictations_changed.emit()
        self.go_on()

    def _failed(self, error: EarmarkError) -> None:
        path = self._waiting[0]
        if isinstance(error, PasswordNeeded):
            again = self._asked_for == path
            prompt = (
                "That password is wrong. Try again:" if again else f"{path.name} is encrypted. Its password:"
            )
            self._asked_for = path
            if password := ask_text(self._context.window, "Password", prompt, password=True):
                self._password = password
                self.go_on()
                return
            error = EarmarkError(f"{path.name} was left out, since it needs a password.")
        self._waiting.popleft()
        self._problems.append(str(error) if path.name in str(error) else f"{path.name}: {error}")
        self.go_on()

    def _report(self) -> None:
        notices = self._context.notices
        parts = [f"Added {self._new} recording{'s' * (self._new > 1)}."] * bool(self._new)
        if self._known:
            known = "1 recording was" if self._known == 1 else f"{self._known} recordings were"
            parts.append(f"{known} already in the workspace.")
        notices.status(" ".join(parts))
        for problem in reversed(self._problems[:10]):
            notices.error(problem)
        if len(self._problems) > 1:
            notices.error(f"{len(self._problems)} recordings could not be added. Dismiss this to see why.")


class ArchiveDialog(Dialog):
    def __init__(self, context: Context, doctor: str) -> None:
        super().__init__(context.window, "Import finished reports", ok="Import")
        self._context = context
        self.folder = FolderField("Folder of reports", "")
        self.doctor = open_choice(context.workspace.doctors.names(), doctor)
        self.form.addRow("&Folder", self.folder)
        self.form.addRow("&Doctor", self.doctor)
        note = "Each TXT, DOCX or RTF file is one report. You can search them, and drafts take their style."
        self.body.addWidget(label(note, "muted", wrap=True))
        self.setMinimumWidth(560)

    def accept(self) -> None:
        context, folder, doctor = (
            self._context,
            Path(self.folder.text()).expanduser(),
            self.doctor.currentText(),
        )
        if not self.folder.text() or not folder.is_dir() or not doctor.strip():
            self.complain("Choose a folder that exists, and name the doctor.")
            return

        def done(outcome: Outcome) -> None:
            say = context.notices.warn if outcome.problems else context.notices.info
            say(" ".join([str(outcome), *[*outcome.problems, *outcome.notes][:3]]))
            context.dictations_changed.emit()

        location = context.workspace.location
        context.engine.submit(
            import_files,
            *(location, [folder.absolute()], doctor),
            done=done,
            label="Importing",
            name=f"Importing the reports of {doctor}",
        )
        super().accept()
