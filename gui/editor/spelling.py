"""Spell check with the recognizer's vocabulary and the office's own words."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QObject

from engine.document.spelling import misspelled, suggestions
from engine.office.editing import EditorVocabulary, vocabulary_for
from engine.text.language import ENGLISH, language_of
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.painting import Look, Mark

_LONGEST_WORD = 60


class SpellCheck(QObject):
    """Marks unknown words, and suggests known ones."""

    def __init__(self, editor: EditorContext) -> None:
        super().__init__(editor)
        self.known: EditorVocabulary | None = None
        self._english = True  # The vocabulary can judge no other language.
        self._editor, self._view = editor, editor.view
        editor.painter.layers.append(self._marks)
        editor.action("next_misspelling", "Next mis&spelling", "Ctrl+G", self._next, "Review")

    def reload(self) -> None:
        """Not before a draft is complete: on a first run the engine process must build the vocabulary."""
        dictation = self._editor.dictation
        if dictation and dictation.document.state.complete:
            context = self._editor.context
            context.background.run(
                vocabulary_for,
                context.workspace,
                dictation.record,
                done=partial(self._loaded, dictation),
                owner=dictation,
            )

    def suggestions(self) -> Iterator[tuple[tuple[int, int], str]]:
        """For the unknown word at the cursor, if there is one."""
        start, end = self._view.selection
        for first, last in self._unknown(start, end):
            if self.known and first <= start and end <= last:
                for word in suggestions(self._view.mirror.text[first:last], self.known):
                    yield (first, last), word

    def _loaded(self, dictation: OpenDictation, known: EditorVocabulary) -> None:
        self.known = dictation.usual_case.known = known
        self._english = language_of(dictation.document.text) == ENGLISH
        self._view.viewport().update()

    def _unknown(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        if self.known and self._english:
            yield from misspelled(
                self._view.mirror.text, max(0, start - _LONGEST_WORD), end + _LONGEST_WORD, self.known
            )

    def _marks(self, start: int, end: int) -> Iterator[Mark]:
        for first, last in self._unknown(start, end):
            if last != self._view.typed_to:  # Still being typed.
                yield Mark(first, last, Look.SPELLING, "Not in the vocabulary")

    def _next(self, dictation: OpenDictation) -> None:
        places, here = list(self._unknown(0, len(self._view.mirror.text))), self._view.selection
        if places:
            self._view.select(*next((place for place in places if place > here), places[0]), by_user=True)
        key = self._editor.key
        hint = f"{key('alternatives')} suggests spellings; {key('term')} adds the word."
        self._editor.context.notices.status(hint if places else "No misspellings were found.")
