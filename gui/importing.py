"""Brings recordings and finished reports into the workspace: from a chooser, a drop or the command line."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog

from engine.audio.recording import AUDIO_SUFFIXES, PasswordNeeded
from engine.errors import Cancelled, EarmarkError
from engine.office.importing.batch import Batch, Outcome, Survey, some_of, survey
from engine.office.importing.passwords import Passwords
from engine.office.models.choice import BUILT_IN_NAMES, choice_in_effect, model_choices
from engine.progress import Progress
from gui.common.context import Context
from gui.common.dialogs import Dialog, ask_text
from gui.common.widgets import label


def ask_and_add(context: Context, paths: Sequence[Path], open_first: bool) -> None:
    """Asks for the doctor and the model, and for the files too if none are given."""

    def ask(found: Survey) -> None:
        if not (found.recordings or found.reports):
            context.notices.warn("No recordings or reports were found there.")
            return
        # Where the texts finish the jobs, there is nothing to edit, unless just one was asked for.
        opening = (
            open_first and bool(found.recordings) and (len(found.recordings) == 1 or not found.companions)
        )
        dialog = AddDialog(context, found, "Open" if opening else "Import")
        if dialog.ask():
            if not found.named:
                context.settings.set("open.doctor", dialog.doctor_name or "")
            doctor, model, texts = dialog.doctor_name, dialog.model.currentData(), dialog.texts.isChecked()
            BatchImport(context, doctor, model, opening or (open_first and not texts), texts).start(paths)

    if paths := paths or _browse(context):
        context.background.run(survey, context.workspace, paths, done=ask)


def ask_and_add_folder(context: Context, title: str = "Import finished reports") -> None:
    if folder := QFileDialog.getExistingDirectory(context.window, title, _last_folder(context)):
        _remember_folder(context, Path(folder))
        ask_and_add(context, [Path(folder)], open_first=False)


def open_without_asking(context: Context, recording: Path) -> None:
    BatchImport(context, None, None, open_first=True, with_texts=False).start([recording])


def _browse(context: Context) -> list[Path]:
    patterns = " ".join(f"*{suffix}" for suffix in sorted(AUDIO_SUFFIXES))
    options, folder = QFileDialog.Option.HideNameFilterDetails, _last_folder(context)
    kinds = f"Recordings ({patterns});;All files (*)"
    names, _ = QFileDialog.getOpenFileNames(context.window, "Open recordings", folder, kinds, options=options)
    if names:
        _remember_folder(context, Path(names[0]))
    return [Path(name) for name in names]


def _folder_key(context: Context) -> str:
    """Folders can be named after patients, so the last one is remembered in the workspace."""
    return f"open_folder/{context.workspace.author}"


def _last_folder(context: Context) -> str:
    return (context.workspace.settings.get(_folder_key(context)) or b"").decode()


def _remember_folder(context: Context, chosen: Path) -> None:
    context.background.run(context.workspace.settings.put, _folder_key(context), str(chosen.parent).encode())


class AddDialog(Dialog):
    """Says what was found, and asks whose it is and which model drafts it."""

    def __init__(self, context: Context, found: Survey, verb: str) -> None:
        one = len(found.recordings) == 1 and not found.reports
        what = "a recording" if one else "recordings" if found.recordings else "finished reports"
        super().__init__(context.window, f"{verb} {what}", ok=verb)
        self._workspace, self._found = context.workspace, found
        self.body.insertWidget(
            0, label(found.recordings[0].name if one else str(found), "heading", wrap=True)
        )
        self.doctor = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.doctor.addItems(self._workspace.doctors.active())
        last = "" if found.named else context.settings.get("open.doctor", "")
        self.doctor.setCurrentIndex(self.doctor.findText(last, Qt.MatchFlag.MatchFixedString))
        self.model = QComboBox()
        self.model.addItem("", None)
        for name in model_choices(self._workspace):
            self.model.addItem(BUILT_IN_NAMES.get(name, name), name)
        self.whose = label(role="muted", wrap=True)
        self.texts = QCheckBox("&Take the truth files and reports too, which finishes their jobs")
        self.texts.setChecked(True)
        self.form.addRow("&Doctor", self.doctor)
        self.form.addRow("", self.whose)
        self.form.addRow("&Model", self.model)
        self.form.addRow("", self.texts)
        self.form.setRowVisible(self.model, bool(found.recordings))
        self.form.setRowVisible(self.texts, bool(found.recordings and (found.companions or found.reports)))
        self.doctor.currentTextChanged.connect(self._follow_doctor)
        self._follow_doctor()
        self.doctor.setFocus()
        if field := self.doctor.lineEdit():
            otherwise = "folders" if found.named else "recording" if found.recordings else ""
            field.setPlaceholderText("Type a name" + f", or leave it to the {otherwise}" * bool(otherwise))
            field.selectAll()
            field.returnPressed.connect(self.accept)  # Or Enter on a selected name would only complete it.

    @property
    def doctor_name(self) -> str | None:
        """None leaves it to the file's name, its header and its folder."""
        return self.doctor.currentText().strip() or None

    def accept(self) -> None:
        if self._found.needs_doctor and not self.doctor_name:
            self.complain("Name the doctor whose reports these are.")
        else:
            super().accept()

    def _follow_doctor(self) -> None:
        typed, named = self.doctor_name, self._found.named
        name = str(choice_in_effect(self._workspace, None, typed))
        whose = f"The doctor’s default ({BUILT_IN_NAMES.get(name, name)})"
        self.model.setItemText(0, "Each doctor’s default" if named and not typed else whose)
        stored = typed and self._workspace.doctors.find(typed)
        if typed and (named or stored not in (None, typed)):
            self.whose.setText(f"Goes to {stored or typed}" + ", whatever the folders say" * bool(named))
        else:
            self.whose.setText(f"From the folders’ names: {some_of(named)}" * bool(named))
        self.form.setRowVisible(self.whose, bool(self.whose.text()))


class BatchImport(QObject, Progress):
    """A `Batch` on a thread, which brings its progress and its questions to the window."""

    _advanced = Signal(str)
    _imported = Signal(int)
    _password_needed = Signal(object)

    def __init__(
        self,
        context: Context,
        doctor: str | None,
        model: str | None,
        open_first: bool,
        with_texts: bool = True,
    ) -> None:
        super().__init__(context)
        self._context = context
        passwords = Passwords(ask=self._wait_for_password)
        self._batch = Batch(context.workspace, doctor, model, passwords=passwords, with_texts=with_texts)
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
        notes = outcome.notes if self._batch.with_texts else []
        if notes or outcome.reports or outcome.truths or outcome.doctors:
            notices.status("")
            notices.info(str(outcome), details=notes)
        else:
            notices.status(str(outcome))
        self._context.dictations_changed.emit()
        notices.failures(outcome.problems, "files could not be added")
        self.deleteLater()

    def _failed(self, error: EarmarkError) -> None:
        self._context.notices.error(error)
        self.deleteLater()
