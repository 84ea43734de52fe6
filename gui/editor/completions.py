"""Offers completions of the word that is being typed, in a short list under it."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget

from engine.document.punctuation import replaced
from engine.office.suggestions import Completion, Question, Suggester, question_at, suggester_for
from gui.editor.context import EditorContext, OpenDictation

# The key is painted first. Beside a busy thread, each of that painting's calls would wait for the GIL.
_AFTER_PAINTING_MILLISECONDS = 12

_STEPS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}


class Completions(QObject):
    """The list never has the focus, and is worked out on a thread, so it holds up no key."""

    def __init__(self, editor: EditorContext) -> None:
        super().__init__(editor)
        self.shown: list[Completion] = []
        self._editor, self._view, self._background = editor, editor.view, editor.context.background
        self._wanted: Question | None = None
        self._busy = False
        self._soon = QTimer(self, singleShot=True, interval=_AFTER_PAINTING_MILLISECONDS)
        self._soon.setTimerType(Qt.TimerType.PreciseTimer)
        self._soon.timeout.connect(self._start)
        self.list = QListWidget(self._view)
        self.list.setAccessibleName("Completions")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.hide()
        self.list.clicked.connect(lambda: self._take())
        self._view.key_handlers.insert(0, self._key)
        self._view.typed.connect(self._ask)
        self._view.installEventFilter(self)
        for signal in (editor.page_shown, self._view.cursorPositionChanged, self._view.taken_over):
            signal.connect(self._close)
        self._view.verticalScrollBar().valueChanged.connect(lambda: self._close() if self.shown else None)
        editor.opened.connect(self._begin)
        editor.altered.connect(self._close_if_stale)

    @property
    def chosen(self) -> Completion | None:
        return self.shown[max(0, self.list.currentRow())] if self.shown else None

    def load(self) -> None:
        """Again whenever the draft, and so perhaps its model or its patient, is new."""
        dictation, context = self._editor.dictation, self._editor.context
        if dictation and dictation.document.state.complete and not dictation.viewing:
            self._background.run(
                suggester_for,
                context.workspace,
                dictation.record,
                dictation.model,
                done=partial(setattr, dictation, "suggester"),
                failed=lambda _: None,  # Drafting reports a missing model, and saving a missing workspace.
                owner=dictation,
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Resize):
            self._close()
        return False

    def _begin(self) -> None:
        self._busy = False

    def _close(self) -> None:
        self._wanted, self.shown = None, []
        self.list.hide()

    def _close_if_stale(self) -> None:
        if self._wanted and self._wanted.text != self._editor.page.text:
            self._close()

    def _ask(self, start: int, removed: str, added: str) -> None:
        dictation = self._editor.dictation
        if dictation and dictation.suggester and len(added) == 1 and not self._editor.verbatim:
            self._wanted = question_at(dictation.report, self._view.selection[1])
            self._soon.start()

    def _start(self) -> None:
        if (dictation := self._editor.dictation) and dictation.suggester:
            self._work(dictation, dictation.suggester)

    def _work(self, dictation: OpenDictation, suggester: Suggester) -> None:
        """One at a time, and only the latest."""
        if (question := self._wanted) and not self._busy:
            self._busy = True
            done = partial(self._answered, dictation, suggester, question)
            self._background.run(
                suggester.completions, question, done=done, failed=lambda _: done([]), owner=dictation
            )

    def _answered(
        self, dictation: OpenDictation, suggester: Suggester, question: Question, found: list[Completion]
    ) -> None:
        self._busy = False
        if question is not self._wanted:
            self._work(dictation, suggester)
        elif found:
            self._show(found)

    def _show(self, found: list[Completion]) -> None:
        self.shown, view, box = found, self._view, self.list
        box.clear()
        for text, _, _, instead_of in found:
            box.addItem(text.strip() + (f"   (replaces “{instead_of}”)" if instead_of else ""))
        box.setCurrentRow(0)
        box.setFont(view.font())
        frame = 2 * box.frameWidth()
        box.resize(box.sizeHintForColumn(0) + frame + 8, box.sizeHintForRow(0) * len(found) + frame)
        cursor = view.cursorRect().translated(view.viewport().pos())
        typed = view.fontMetrics().horizontalAdvance(view.mirror.text[found[0].start : view.selection[1]])
        below = cursor.bottom() + 3 + box.height() <= view.height()
        left = min(cursor.left() - typed - 8, view.width() - box.width())
        box.move(QPoint(max(0, left), cursor.bottom() + 3 if below else cursor.top() - box.height() - 2))
        box.show()

    def _key(self, event: QKeyEvent) -> bool:
        key = Qt.Key(event.key())
        if not self.shown or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        if key == Qt.Key.Key_Tab:
            self._take()
        elif key == Qt.Key.Key_Escape:
            self._close()
            self.list.setCurrentRow(-1)
        elif key in _STEPS and 0 <= (row := self.list.currentRow() + _STEPS[key]) < len(self.shown):
            self.list.setCurrentRow(row)
        else:
            return False
        return True

    def _take(self) -> None:
        editor, dictation = self._editor, self._editor.dictation
        if dictation and (chosen := self.chosen):
            text, start, end, _ = chosen
            self._close()
            editor.revise(replaced(dictation.document.text, (start, end), text, dictation.usual_case))
            editor.word_typed.emit()
