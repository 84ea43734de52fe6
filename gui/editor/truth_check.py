"""The verbatim view, and a person's word on the truth."""

from PySide6.QtCore import QObject

from gui.editor.context import EditorContext, OpenDictation


class TruthCheck(QObject):
    """The actions that show the truth, mark it as checked, and count a rewording as said."""

    def __init__(self, editor: EditorContext) -> None:
        super().__init__(editor)
        self._editor, self._context = editor, editor.context
        self._verbatim = editor.action(
            "verbatim",
            "&Verbatim",
            "Ctrl+Shift+V",
            editor.show_verbatim,
            "View",
            checkable=True,
            icon="verbatim",
        )
        self._checked = editor.action(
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
        editor.action(
            "said", "Count this edit as sa&id", "Ctrl+Shift+A", self._count_as_said, "Review", changes=True
        )
        editor.page_shown.connect(self._refresh)
        editor.changed.connect(self._refresh)

    def _refresh(self) -> None:
        dictation = self._editor.dictation
        self._verbatim.setChecked(self._editor.verbatim)
        self._checked.setChecked(dictation is not None and dictation.truth_builder.checked)
        self._editor.view.setAccessibleName("Verbatim text" if self._editor.verbatim else "Report")

    def _check(self, dictation: OpenDictation, checked: bool) -> None:
        if checked and not dictation.document.state.complete:
            self._context.notices.status("The truth can be checked once the whole recording is drafted.")
        elif checked and not self._editor.verbatim:
            self._editor.show_verbatim(dictation, True)
            again = f"Compare this text with the audio, then press {self._editor.key('checked')} again."
            self._context.notices.status(again)
        else:
            dictation.document.state.checked = dictation.truth_builder.truth.digest if checked else ""
            dictation.decided = True
            self._editor.note_change()
        self._refresh()

    def _count_as_said(self, dictation: OpenDictation) -> None:
        position = self._editor.report_cursor
        if correction := dictation.truth_builder.rewording_at(
            dictation.document.passage_near(position, position)
        ):
            dictation.decided = True
            dictation.truth_builder.count_as_said(correction)
        else:
            self._context.notices.status("The truth already follows the text here.")
