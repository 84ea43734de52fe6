"""The keys for edits that finish themselves: marks, case, headings, lists and repeated corrections."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeyEvent

from engine.document.capitals import UsualCase, recased
from engine.document.outline import with_heading, with_item, with_paragraph
from engine.document.punctuation import after_typing, with_mark, without_word
from engine.document.repeats import Repeat, last_correction
from engine.document.revision import Range, Revision, neighbouring_word
from engine.office.editing import warmed_up
from engine.office.suggestions import is_clinical
from engine.report.style import Style
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.doubts import Doubts

_MARKS = (
    ("comma", "Comma", ",", "Ctrl+,"),
    ("full_stop", "Full stop", ".", "Ctrl+."),
    ("semicolon", "Semicolon", ";", "Ctrl+;"),
    ("colon", "Colon", ":", "Ctrl+:"),
    ("question_mark", "Question mark", "?", "Ctrl+?"),
    ("hyphen", "Hyphen", "-", "Ctrl+_"),
    ("slash", "Slash", "/", "Ctrl+/"),
)

Reviser = Callable[[str, Range, UsualCase], Revision]
Moment = tuple[int, Range]  # A document's revision and the selection: equal while nothing has happened.


class SmartKeys(QObject):
    """Applies the engine's revisions to the report, at a key of their own or after ordinary typing."""

    def __init__(self, editor: EditorContext, doubts: Doubts) -> None:
        super().__init__(editor)
        self._editor, self._view, self._doubts = editor, editor.view, doubts
        self._forget()
        editor.opened.connect(self._begin)
        self._view.typed.connect(self._finish)
        self._view.key_handlers.insert(0, self._before_key)
        add = partial(editor.action, menu="Text", changes=True)
        for name, text, mark, key in _MARKS:
            add(name, f"{text} after the word", key, partial(self._revise, partial(_marked, mark)))
        editor.context.actions.separator("Text")
        add("case", "Change &case", "F10", self._change_case)
        for name, text, key, reviser in (
            ("heading", "Make a &heading", "Alt+Home", with_heading),
            ("item", "Make a list &item", "Ctrl+N", with_item),
            ("paragraph", "End or join the &paragraph", "Alt+End", with_paragraph),
            ("delete_word", "&Delete the word", "Alt+Del", without_word),
        ):
            add(name, text, key, partial(self._revise, reviser))
        add("repeat", "Same correction in &other places", "Ctrl+Shift+O", self._repeat)
        editor.context.actions.separator("Text")
        editor.action("next_word", "Select the &next word", "Alt+Right", partial(self._select, 1), "Text")
        editor.action(
            "previous_word", "Select the pre&vious word", "Alt+Left", partial(self._select, -1), "Text"
        )

    @property
    def _now(self) -> Moment:
        return self._editor.page.document.revision, self._view.selection

    def _begin(self) -> None:
        self._forget()
        if dictation := self._editor.dictation:
            self._editor.context.background.run(
                lambda: warmed_up(dictation.style()),
                done=partial(self._take_style, dictation),
                failed=lambda _: None,  # Drafting, which needs the style too, says why.
                owner=dictation,
            )

    def _take_style(self, dictation: OpenDictation, style: Style) -> None:
        dictation.usual_case.spellings, dictation.ismp = style.vocabulary, style.rules.ismp
        self._view.viewport().update()

    def _forget(self) -> None:
        self._typed: tuple[Moment, int, Revision] | None = None  # With where the key's own text ended.
        self._running = False
        self._recased: Moment | None = None
        self._repeating: tuple[int, Repeat, Range | None] | None = None  # With the place that was shown.

    def _revise(self, reviser: Reviser, dictation: OpenDictation) -> None:
        self._editor.show_verbatim(dictation, False)
        selection = self._view.selection
        at_a_mark = any(spot[:2] == selection for spot in dictation.report.spots(*selection, marked=True))
        if self._editor.revise(reviser(dictation.document.text, selection, dictation.usual_case)):
            self._editor.corrected.emit(at_a_mark)

    def _change_case(self, dictation: OpenDictation) -> None:
        again = self._recased == self._now
        self._revise(lambda text, selection, _case: recased(text, selection, again), dictation)
        self._recased = self._now

    def _select(self, direction: int, dictation: OpenDictation) -> None:
        if word := neighbouring_word(self._editor.page.text, self._view.selection, direction):
            self._view.select(*word, by_user=True)
            self._view.taken_over.emit()

    def _before_key(self, event: QKeyEvent) -> bool:
        """What the last key did by itself is taken back, or not done twice, if this one shows that."""
        if event.key() == Qt.Key.Key_Shift:
            return False
        last, self._typed = self._typed, None
        self._running = bool(last and last[0] == self._now)
        if not (last and self._running and last[2].splices):
            return False
        _, end, revision = last
        if revision.withdrawn_by and re.fullmatch(revision.withdrawn_by, event.text()):
            self._editor.revise(revision.withdrawn(end), joined=True)
        return event.text() == " " and revision.spaced

    def _finish(self, start: int, removed: str, added: str) -> None:
        if (dictation := self._editor.dictation) and not self._editor.verbatim:
            text, case = dictation.document.text, dictation.usual_case
            revision = after_typing(text, start, removed, added, case, self._running)
            self._editor.revise(revision, joined=True)
            self._typed = (self._now, start + len(added), revision) if added or revision.splices else None

    def _repeat(self, dictation: OpenDictation) -> None:
        """All at once where that is safe. Any other place is shown and played before a press changes it."""
        editor, document, case = self._editor, dictation.document, dictation.usual_case
        editor.show_verbatim(dictation, False)
        repeat, shown = last_correction(document, case), None
        if self._repeating and self._repeating[0] == document.revision:
            _, repeat, shown = self._repeating
        if repeat is None:
            editor.context.notices.status("Correct a word first.")
            return
        places = repeat.places(document.text)
        if shown in places and shown == self._view.selection:
            made = [shown]
        else:
            made = [place for place in places if not repeat.must_be_seen(document, place, is_clinical)]
        editor.revise(repeat.made_at(document.text, made, self._view.selection, case))
        left, cursor = repeat.places(document.text), self._view.selection[1]
        shown = next((place for place in left if place[0] >= cursor), left[0] if left else None)
        self._repeating = document.revision, repeat, shown
        told = f"“{repeat.old}” became “{repeat.new}” in {len(made)} more place{'s' * (len(made) > 1)}. "
        if shown:
            self._doubts.visit(*shown, editor.page.time_at(shown[0]))
            ask = f"{editor.key('repeat')} makes this “{repeat.new}”; Right first skips it. {len(left)} left."
        else:
            editor.corrected.emit(False)
            ask = "" if made else f"“{repeat.old}” stands nowhere else."
        editor.context.notices.status(told * bool(made) + ask)


def _marked(mark: str, text: str, selection: Range, case: UsualCase) -> Revision:
    return with_mark(text, selection, mark, case)
