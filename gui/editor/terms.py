"""Adds the selected term to a word list, and drafts again with it."""

import re
from functools import partial

from PySide6.QtCore import QObject

from engine.draft import Term
from engine.office.word_lists import add_missed_term
from gui.editor.context import EditorContext, OpenDictation
from gui.editor.drafting import Drafting

MOST_WORDS = 6
_WORD = re.compile(r"\w+(?:['’-]\w+)*")


class Terms(QObject):
    """The actions that add a term to the doctor's or the office's words."""

    def __init__(self, editor: EditorContext, drafting: Drafting) -> None:
        super().__init__(editor)
        self._editor, self._drafting = editor, drafting
        editor.action(
            "term",
            "Add to the doctor's &words",
            "Ctrl+D",
            partial(self._add, False),
            "Review",
            icon="add",
            changes=True,
        )
        editor.action(
            "office_term",
            "Add to the &office's words",
            "Ctrl+Shift+D",
            partial(self._add, True),
            "Review",
            changes=True,
        )

    def _add(self, office: bool, dictation: OpenDictation) -> None:
        context, view = self._editor.context, self._editor.view
        text, (start, end) = view.mirror.text, view.selection
        near = _WORD.finditer(text, max(0, start - 100), end + 100)
        words = [
            word
            for word in near
            if word.end() - (start < end) >= start and word.start() + (start < end) <= end
        ]
        if not 0 < len(words) <= MOST_WORDS:
            context.notices.status(f"Select a term of up to {MOST_WORDS} words first.")
            return
        term = " ".join(text[words[0].start() : words[-1].end()].split())
        doctor = None if office else dictation.record.doctor

        def added(offered: Term | None) -> None:
            context.notices.status(f"Added “{term}” to the words of {doctor or 'the office'}.")
            self._drafting.request(dictation)
            if offered:
                take = partial(
                    context.background.run,
                    context.workspace.words.add,
                    [offered],
                    doctor,
                    done=added,
                    owner=dictation,
                )
                sounds = "”, “".join(offered.sounds_like)
                question = f"“{term}” was heard as “{sounds}”. Write “{term}” whenever that is heard?"
                context.notices.info(question, ("Always", take), key="term")

        arguments = context.workspace, dictation.record, dictation.truth_builder.truth.words, term, doctor
        context.background.run(add_missed_term, *arguments, done=added, owner=dictation)
