"""Saving, and writing the truth to its file."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog

from engine.document.coverage import covered_seconds
from engine.document.live_score import reviewed
from engine.draft import clock
from engine.errors import EarmarkError
from engine.office.importing.companions import TRUTH_SUFFIX
from engine.office.truth_files import InTheWay, TruthFiles
from gui.common.dialogs import confirm
from gui.editor.autosave import Autosave
from gui.editor.context import EditorContext, OpenDictation

_FOLDER = "editor.truth_folder"


class TruthFile(QObject):
    """The Save actions, which keep the open dictation's truth files up to date."""

    def __init__(self, editor: EditorContext, autosave: Autosave) -> None:
        super().__init__(editor)
        self._editor, self._context, self._autosave = editor, editor.context, autosave
        self._files: TruthFiles | None = None  # The open dictation's, for when the workspace does not answer.
        editor.action("save", "&Save", "Ctrl+S", self._save, "File", icon="save", changes=True)
        editor.action(
            "save_as",
            "Save the truth file &as…",
            "Ctrl+Shift+S",
            lambda dictation: self._save(dictation, True),
            "File",
            changes=True,
        )
        editor.opened.connect(self._begin)
        autosave.settled.connect(self._send_records)

    def update_file(self, dictation: OpenDictation) -> None:
        """Keeps a truth file that was written earlier from going stale."""
        try:
            files = self._read_files(dictation)
            if (file := files.latest) and not self._write(dictation, files, file):
                self._context.notices.warn(f"{file} was left as it is, without the finished truth.")
        except EarmarkError as error:
            self._context.notices.error(f"The truth file was not brought up to date. {error}")

    def settle_after_split(self, files: TruthFiles, truth: str, left: list[EarmarkError]) -> None:
        """Asks about each file that was changed outside, and names those that stay as they were."""
        stale = "A truth file may still hold both patients."
        for problem in left:
            question = f"{problem} It may hold both patients. Replace it with the first part's truth?"
            try:
                if not (isinstance(problem, InTheWay) and confirm(self._context.window, question, "Replace")):
                    raise problem
                files.write(problem.file, truth, overwrite=True)
            except EarmarkError as error:
                self._context.notices.warn(f"{stale} {error}")

    def _begin(self) -> None:
        def keep(files: TruthFiles) -> None:
            self._files = self._files or files

        self._files = None
        if (dictation := self._editor.dictation) and not dictation.viewing:
            read = partial(TruthFiles, self._context.workspace, dictation.id, dictation.document)
            # Saving reads them again, and says what is wrong.
            self._context.background.run(read, done=keep, failed=lambda _: None, owner=dictation)

    def _read_files(self, dictation: OpenDictation) -> TruthFiles:
        if self._files:
            self._files.send_records()
        self._files = TruthFiles(self._context.workspace, dictation.id, dictation.document)
        return self._files

    def _send_records(self) -> None:
        if self._files and not self._autosave.problem:
            with suppress(EarmarkError):  # They wait for the next save.
                self._files.send_records()

    def _save(self, dictation: OpenDictation, ask: bool = False) -> None:
        """The workspace first, so that the edits are kept whatever becomes of the file."""
        notices = self._context.notices
        self._autosave.secure(keep=True)
        try:
            file = self._save_file(dictation, ask)
        except EarmarkError as error:
            notices.error(error)
            return
        if file and self._editor.dictation is dictation:
            self._context.settings.set(_FOLDER, str(file.parent))
            whole = dictation.truth_builder.checked or reviewed(dictation.truth_builder.truth)[1:].all()
            kind = "checked" if dictation.truth_builder.checked else "derived"
            caution = "" if whole else " Part of it is the draft, not reviewed."
            if (covered := covered_seconds(dictation.truth_builder)) is not None:
                caution += f" It covers only the first {clock(covered)} of the recording."
            notices.status(f"Saved the {kind} truth as {file}.{caution}")

    def _save_file(self, dictation: OpenDictation, ask: bool) -> Path | None:
        autosave, say = self._autosave, self._context.notices.status
        unanswered = autosave.held_up or autosave.sending
        known = self._files if unanswered and not ask else None
        if known and (file := known.write_offline(dictation.truth_builder.truth.file_text)):
            return file
        if autosave.held_up:
            say("The truth file can be saved once the workspace answers again.")
        elif autosave.problem:  # This text is out of date: the dictation may even have been split.
            say("The truth file was not saved, because the dictation has changed in another window.")
        else:
            files = self._read_files(dictation)
            file = self._choose_file(dictation, files.latest, ask)
            if file and self._write(dictation, files, file):
                return file
            if file:
                say(f"{file} was left as it is. {self._editor.key('save_as')} saves the truth elsewhere.")
        return None

    def _choose_file(self, dictation: OpenDictation, file: Path | None, ask: bool) -> Path | None:
        """Asks only until a folder is known, or if another file is in the way."""
        if file is None:
            folder = self._context.settings.get(_FOLDER, "")
            file = Path(folder or Path.home(), dictation.record.file_stem + TRUTH_SUFFIX)
            ask = ask or not folder or not file.parent.is_dir() or file.exists()
        if not ask:
            return file
        # `_write` asks before replacing, since it knows whose the file is.
        unasked = QFileDialog.Option.DontConfirmOverwrite
        name, _ = QFileDialog.getSaveFileName(
            self._context.window, "Save the truth file", str(file), "Text (*.txt)", "", unasked
        )
        return Path(name) if name else None

    def _write(self, dictation: OpenDictation, files: TruthFiles, file: Path) -> bool:
        """False if the user keeps what is there."""
        if self._editor.dictation is not dictation:
            return False
        try:
            files.write(file, dictation.truth_builder.truth.file_text)
        except InTheWay as problem:
            replace = confirm(self._context.window, f"{problem} Replace it?", "Replace")
            if not (replace and self._editor.dictation is dictation):
                return False
            files.write(file, dictation.truth_builder.truth.file_text, overwrite=True)
        return True
