"""Brings recordings and finished reports into the workspace: from a chooser, a drop or the command line."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog

from engine.audio.recording import AUDIO_SUFFIXES, PasswordNeeded
from engine.errors import Cancelled, EarmarkError
from engine.office.importing.batch import Batch, Outcome, import_files
from engine.office.importing.passwords import Passwords
from engine.office.importing.recordings import recordings_in
from engine.office.models.choice import BUILT_IN_NAMES, choice_in_effect, model_choices
from engine.progress import Progress
from gui.common.context import Context
from gui.common.dialogs import Dialog, ask_text
from gui.common.fields import FolderField, open_choice
from gui.common.widgets import label


def ask_and_add(context: Context, paths: Sequence[Path], open_first: bool) -> None:
    """Asks for the doctor and the model, and for the files too if none are given."""

    def ask(recordings: list[Path]) -> None:
        if not recordings:
            context.notices.warn("No recordings were found there.")
            return
        dialog = AddDialog(context, recordings, "Open" if open_first else "Add")
        if dialog.ask():
            context.settings.set("open.doctor", dialog.doctor_name or "")
            RecordingImport(context, dialog.doctor_name, dialog.model.currentData(), open_first).start(
                recordings
            )

    if paths := paths or _browse(context):
        context.background.run(recordings_in, paths, done=ask)


def open_without_asking(context: Context, recording: Path) -> None:
    RecordingImport(context, None, None, open_first=True).start([recording])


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
    """Asks whose recordings they are, and which model drafts them."""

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
            field.returnPressed.connect(self.accept)  # Or Enter on a selected name would only complete it.

    @property
    def doctor_name(self) -> str | None:
        """None leaves it to the file's name and header."""
        return self.doctor.currentText().strip() or None

    def _name_default(self) -> None:
        name = str(choice_in_effect(self._workspace, None, self.doctor_name))
        self.model.setItemText(0, f"The doctor’s default ({BUILT_IN_NAMES.get(name, name)})")


class RecordingImport(QObject, Progress):
    """A `Batch` on a thread, which brings its progress and its questions to the window.

    Recordings that are added take the texts beside them. Those that are opened are to be transcribed.
    """

    _advanced = Signal(str)
    _imported = Signal(int)
    _password_needed = Signal(object)

    def __init__(self, context: Context, doctor: str | None, model: str | None, open_first: bool) -> None:
        super().__init__(context)
        self._context = context
        passwords = Passwords(ask=self._wait_for_password)
        self._batch = Batch(context.workspace, doctor, model, passwords=passwords, with_texts=not open_first)
        self._to_open = open_first
        self._asked_for: Path | None = None
        self._answers: SimpleQueue[str | None] = SimpleQueue()
        self._closing = False
        self._advanced.connect(context.notices.status)
        self._imported.connect(self._show_dictation)
        self._password_needed.connect(self._ask_password)
        context.closing.connect(self._stop)

    def start(self, paths: Sequence[Path]) -> None:
        run = partial(self._batch.run, paths, progress=self)
        self._context.background.run(run, done=self._report, failed=self._failed)

    def update(self, stage: str, done: float = 0, total: float | None = None) -> None:
        if self._closing:
            raise Cancelled
        self._advanced.emit(f"{stage}: {done + 1:,.0f} of {total:,.0f}…" if total else f"{stage}…")

    def deliver(self, partial: object) -> None:
        self._imported.emit(partial)

    def _wait_for_password(self, path: Path, _error: PasswordNeeded) -> str | None:
        self._password_needed.emit(path)
        return self._answers.get()

    def _ask_password(self, path: Path) -> None:
        if self._closing:
            return
        again, self._asked_for = self._asked_for == path, path
        prompt = "That password is wrong. Try again:" if again else f"{path.name} is encrypted. Its password:"
        self._answers.put(ask_text(self._context.window, "Password", prompt, password=True))

    def _stop(self) -> None:
        """The window waits for its threads, so this one must not wait for an answer."""
        self._closing = True
        self._answers.put(None)

    def _show_dictation(self, dictation_id: int) -> None:
        if self._closing:
            return
        if self._to_open:
            self._to_open = False
            self._context.open_dictation(dictation_id)
        self._context.dictations_changed.emit()

    def _report(self, outcome: Outcome) -> None:
        notices = self._context.notices
        notices.status(str(outcome))
        if outcome.notes and self._batch.with_texts:
            first, *others = outcome.notes
            notices.info(first, details=others)
        notices.failures(outcome.problems, "files could not be added")
        self.deleteLater()

    def _failed(self, error: EarmarkError) -> None:
        self._context.notices.error(error)
        self.deleteLater()


class ArchiveDialog(Dialog):
    """Imports a folder of one doctor's finished reports, in the engine process."""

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
        self.folder.setFocus()

    def accept(self) -> None:
        context, doctor = self._context, self.doctor.currentText()
        folder = Path(self.folder.text()).expanduser()
        if not self.folder.text() or not folder.is_dir() or not doctor.strip():
            self.complain("Choose a folder that exists, and name the doctor.")
            return

        def done(outcome: Outcome) -> None:
            say = context.notices.warn if outcome.problems else context.notices.info
            say(str(outcome), details=[*outcome.problems, *outcome.notes])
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
