"""Any sequence of edits, drafts, undos and saves keeps the document whole."""

import numpy as np
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from engine.document.emphasis import toggle
from engine.document.live_score import LiveScorer
from engine.document.pages import ReportPage
from engine.document.serialization import DocumentWriter, loads
from engine.document.truth import TruthBuilder
from engine.document.verbatim import VerbatimPage
from engine.scoring.alignment import count
from engine.scoring.counts import literal_words
from engine.text.emphasis import Emphasis
from tests.engine.document.samples import SPOKEN, audio_saying, deliver, document_of, draft_of, style

WORDS = SPOKEN.split()
places, lengths = st.integers(0, 200), st.sampled_from([0, 0, 1, 2, 5, 9, 40, 999])
typing = st.sampled_from(
    ["", "", " ", "x", ".", "\n", "no ", " 5 mg", "2.", "😀", "é", "um ", "period", "\n1. a"]
)


def span(text, place, length):
    start = place % (len(text) + 1)
    return start, min(len(text), start + length)


class Editing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.document = document_of(" ".join(WORDS[:14]))
        self.truth_builder = TruthBuilder(self.document, audio_saying(SPOKEN))
        self.verbatim, self.writer = VerbatimPage(self.truth_builder, style), DocumentWriter(self.document)
        self.review = LiveScorer(self.truth_builder)
        self.shown = self.document.text
        self.document.listeners.append(self.mirror)

    def mirror(self, edits):
        for edit in edits:
            assert self.shown.startswith(edit.old.text, edit.start)
            self.shown = self.shown[: edit.start] + edit.new.text + self.shown[edit.start + len(edit.old) :]

    def state(self):
        content = self.document.content
        return (
            content.text,
            content.anchors.tolist(),
            content.emphasis.tolist(),
            self.truth_builder.truth.text,
        )

    def undoably(self, edit):
        before, steps = self.state(), len(self.document.history.done)
        edit()
        if len(self.document.history.done) > steps:
            after = self.state()
            assert len(self.document.history.done) == steps + 1
            self.document.undo()
            assert self.state() == before
            self.document.undo(redo=True)
            assert self.state() == after

    @rule(place=places, length=lengths, new=typing)
    def type(self, place, length, new):
        text = self.document.text
        start, end = span(text, place, length)
        self.undoably(lambda: self.document.replace(start, end, new))
        assert self.document.text == text[:start] + new + text[end:]

    @rule(place=places, length=lengths, flag=st.sampled_from([Emphasis.BOLD, Emphasis.ITALIC]))
    def emphasize(self, place, length, flag):
        truth = self.truth_builder.truth.text
        self.undoably(lambda: toggle(self.document, *span(self.document.text, place, length), flag))
        assert self.truth_builder.truth.text == truth

    @rule(place=places, length=lengths, to=places, cut=st.booleans())
    def paste(self, place, length, to, cut):
        start, end = span(self.document.text, place, length)
        copied = self.document.content[start:end]
        if cut:
            self.document.replace(start, end, "")
        self.undoably(lambda: self.document.replace(*span(self.document.text, to, 0), copied))

    @rule(place=places, length=lengths, new=typing)
    def type_verbatim(self, place, length, new):
        text = self.verbatim.text
        start, end = span(text, place, length)
        self.undoably(lambda: self.verbatim.replace(start, end, new))
        assert self.verbatim.text == text[:start] + new + text[end:]

    @rule(redo=st.booleans())
    def undo(self, redo):
        self.document.undo(redo)

    @rule(start=st.floats(0, 15), seconds=st.floats(0, 4))
    def play(self, start, seconds):
        self.document.hear(start, start + seconds)

    @rule(
        changes=st.dictionaries(
            st.integers(0, len(WORDS)), st.sampled_from(["_", "five", "um", "comma", "cat"])
        )
    )
    def draft_again(self, changes):
        def typed():
            content = self.document.content
            return [
                character
                for character, value in zip(content.text, content.anchors, strict=True)
                if value % 8 == 2
            ]

        old, steps, before = self.document.timeline, len(self.document.history.done), typed()
        played = [old[index] for index in np.flatnonzero(old.played)]
        deliver(self.document, draft_of(" ".join(changes.get(at, word) for at, word in enumerate(WORDS))))
        assert typed() == before
        assert all(passage in self.document.timeline.passages for passage in played)
        assert len(self.document.history.done) == steps

    @invariant()
    def listeners_can_keep_up(self):
        assert self.shown == self.document.text

    @invariant()
    def what_stands_is_as_drafted(self):
        for start, end, _, passage in ReportPage(self.document).spots(0, len(self.document.text)):
            assert self.document.text[start:end] == passage.text

    @invariant()
    def the_timed_words_are_the_truth_in_order(self):
        truth = self.truth_builder.truth
        assert [word.text for word in truth.words] == literal_words(truth.file_text)
        assert all(word.start <= word.end for word in truth.words)

    @invariant()
    def it_survives_being_stored_and_scores_as_its_file_does(self):
        truth, copy = self.truth_builder.truth, TruthBuilder(loads(self.writer.dumps()))
        assert (copy.document.text, copy.truth.text) == (self.document.text, truth.text)
        assert copy.document.content.anchors.tolist() == self.document.content.anchors.tolist()
        assert LiveScorer(copy).figures() == self.review.figures()
        copy.document.hear(0, 99)
        whole = count(literal_words(truth.file_text), literal_words(self.document.draft.text))
        assert LiveScorer(copy).figures().counts == whole


TestEditing = Editing.TestCase
TestEditing.settings = settings(max_examples=60, stateful_step_count=20, phases=[Phase.generate])
