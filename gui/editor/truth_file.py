"""The verbatim view, checking the truth, and writing it to its file."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog

from engine.document.review import reviewed
from engine.errors import EarmarkError
from engine.workspace.log import Action
from gui.editor.autosave import Autosave
from gui.editor.desk import Desk
from gui.editor.work import Work

_FOLDER = "editor.truth_folder"


class TruthFile(QObject):
    def __init__(self, desk: Desk, autosave: Autosave) -> None:
        super().__init__(desk)
        self._desk, self._context, self._autosave = desk, desk.context, autosave
        desk.action("save", "&Save", "Ctrl+S", self._save, "File", icon="save", changes=True)
        desk.action(
            "save_as",
            "Save the truth file &as…",
            "Ctrl+Shift+S",
            lambda work: self._save(work, True),
            "File",
            changes=True,
        )
        self._verbatim = desk.action(
            "verbatim",
            "&Verbatim",
            "Ctrl+Shift+V",
            desk.show_verbatim,
            "View",
            checkable=True,
            icon="verbatim",
        )
        self._checked = desk.action(
            "checked",
            "Truth is chec&ked",
            "Ctrl+K",
            self._check,
            "Review",
            checkable=True,
            icon="check",
            changes=True,
        )
        self._checked.setIconText("Truth checked")
        desk.action(
            "said", "Count this edit as sa&id", "Ctrl+Shift+A", self._count_as_said, "Review", changes=True
        )
        desk.page_shown.connect(self._refresh)
        desk.changed.connect(self._refresh)

    def update_file(self, work: Work) -> None:
        """Keeps a truth file that was written earlier from going stale."""
        earlier = Path(work.document.state.truth_file)
        if earlier.name and earlier.is_file():
            self._write(work, earlier)

    def _save(self, work: Work, ask: bool = False) -> None:
        """The workspace first, so that the edits are kept whatever becomes of the file."""
        self._autosave.secure(keep=True)
        if self._autosave.held_up and not work.document.state.truth_file:
            self._context.notices.status("The truth file can be named once the workspace answers again.")
            return
        file = self._choose_file(work, ask)
        if file and self._desk.work is work and self._write(work, file):
            self._context.settings.set(_FOLDER, str(file.parent))
            work.document.state.truth_file = str(file)
            self._desk.note_change()
            whole = work.deriver.checked or reviewed(work.deriver.truth)[1:].all()
            kind = "checked" if work.deriver.checked else "derived"
            caution = "" if whole else " Part of it is the draft, not reviewed."
            self._context.notices.status(f"Saved the {kind} truth as {file}.{caution}")

    def _choose_file(self, work: Work, ask: bool) -> Path | None:
        """Asks only until a folder is known, or if another file is in the way."""
        from engine.export.exporting import file_stems

        earlier, folder = Path(work.document.state.truth_file), self._context.settings.get(_FOLDER, "")
        if earlier.name and earlier.is_file():
            file = earlier
        else:
            file = (
                Path(folder or Path.home())
                / f"{file_stems(self._context.workspace)[work.dictation.id]}.truth.txt"
            )
            ask = ask or not folder or not file.parent.is_dir() or file.exists()
        if not ask:
            return file
        name, _ = QFileDialog.getSaveFileName(
            self._context.window, "Save the truth file", str(file), "Text (*.txt)"
        )
        return Path(name) if name else None

    def _write(self, work: Work, file: Path) -> bool:
        from engine.export.exporting import write_private

        try:
            write_private(file, work.deriver.truth.file_text.encode())
        except EarmarkError as error:
            self._context.notices.error(error)
            return False
        log = partial(self._context.workspace.log.add, detail="truth")
        self._context.background.run(log, Action.EXPORTED, work.dictation.id)
        return True

    def _refresh(self) -> None:
        work = self._desk.work
        self._verbatim.setChecked(self._desk.verbatim)
        self._checked.setChecked(work is not None and work.deriver.checked)
        self._desk.view.setAccessibleName("Verbatim text" if self._desk.verbatim else "Report")

    def _check(self, work: Work, checked: bool) -> None:
        if checked and not work.document.state.complete:
            self._context.notices.status("The truth can be checked once the whole recording is drafted.")
        elif checked and not self._desk.verbatim:
            self._desk.show_verbatim(work, True)
            again = f"Compare this text with the audio, then press {self._desk.key('checked')} again."
            self._context.notices.status(again)
        else:
            work.document.state.checked, work.decided = work.deriver.truth.digest if checked else "", True
            self._desk.note_change()
        self._refresh()

    def _count_as_said(self, work: Work) -> None:
        position = self._desk.report_cursor
        if correction := work.deriver.rewording_at(work.document.passage_near(position, position)):
            work.decided = True
            work.deriver.count_as_said(correction)
        else:
            self._context.notices.status("The truth already follows the text here.")
