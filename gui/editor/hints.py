"""One line under the text that explains whatever is at the cursor, so that no mark needs the mouse."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

from gui.common.widgets import label, set_role
from gui.editor.alternatives import DELETION, AlternativesMenu
from gui.editor.autosave import Autosave
from gui.editor.completions import Completions
from gui.editor.context import EditorContext
from gui.editor.painting import Look

_URGENT = (Look.MUST_CHECK, Look.UNSAFE)


class HintLine(QWidget):
    """The explanation on the left, and how saving stands on the right."""

    def __init__(
        self,
        editor: EditorContext,
        autosave: Autosave,
        alternatives: AlternativesMenu,
        completions: Completions,
    ) -> None:
        super().__init__()
        self._editor, self._alternatives, self._completions = editor, alternatives, completions
        self.hint, self.saving = label(role="muted"), label(role="muted")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 4, 0)
        row.addWidget(self.hint, 1)
        row.addWidget(self.saving)
        self._soon = QTimer(self, singleShot=True, interval=120)
        self._soon.timeout.connect(self.refresh)
        for signal in (editor.changed, editor.page_shown, editor.view.cursorPositionChanged):
            signal.connect(self._soon.start)
        completions.list.currentRowChanged.connect(lambda: self._soon.start())
        autosave.state.told.connect(self._show_saving)

    def refresh(self) -> None:
        text, role = self._explanation()
        if chosen := self._completions.chosen:
            text, role = (
                f"Tab completes “{chosen.text.strip()}”. Down chooses another; Esc closes the list.",
                "muted",
            )
        text = f"{text}   {self._offered()}".strip()
        self.hint.setText(text)
        set_role(self.hint, role)
        self._editor.view.setAccessibleDescription(text)

    def _explanation(self) -> tuple[str, str]:
        editor, dictation = self._editor, self._editor.dictation
        if dictation is None:
            return "", "muted"
        if editor.view.locked:
            return "Read-only, as another window had this dictation first.", "warning"
        start, end = editor.view.selection
        if marks := [mark for mark in editor.painter.marks(start, start) if mark.why]:
            urgent = any(mark.look in _URGENT for mark in marks)
            return "  ".join(dict.fromkeys(mark.why for mark in marks)), "error" if urgent else "warning"
        if not editor.verbatim and dictation.truth_builder.rewording_at(
            dictation.document.passage_near(start, start)
        ):
            return (
                f"A rewording: the truth keeps what was heard. {editor.key('said')} counts it as said.",
                "muted",
            )
        spots = [spot.passage for spot in editor.page.spots(start, start) if spot.passage.words]
        if spots and spots[-1].corrected:
            return f"“{spots[-1].spoken}”: corrected", "muted"
        if spots and start == end and not editor.context.player.playing:
            return f"“{spots[-1].spoken}”: {min(spots[-1].confidence, 0.99):.0%} likely to be right", "muted"
        return ("Every word said, fillers and commands included." if editor.verbatim else ""), "muted"

    def _offered(self) -> str:
        editor, dictation = self._editor, self._editor.dictation
        if not dictation or editor.view.locked or editor.view.typed_to is not None:
            return ""
        keys = editor.key("best_alternative"), f"{editor.key('alternatives')}, 2", "3"
        offers = self._alternatives.offers(dictation)
        return "   ".join(
            f"{key}: {DELETION if offer.name == DELETION else f'“{offer.name}”'}{offer.instead}"
            for key, offer in zip(keys, offers, strict=False)
        )

    def _show_saving(self, text: str, role: str) -> None:
        self.saving.setText(text)
        set_role(self.saving, role)
