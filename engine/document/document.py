"""The text of a report, each character tied to the passage of audio that it came from."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from engine.document.anchors import NOTHING, Fragment, Origin, anchor, unpack
from engine.document.history import (
    Change,
    Derivations,
    DocumentContents,
    Edit,
    History,
    Restore,
    Step,
    Swap,
    inverse,
)
from engine.document.timeline import Passage, Timeline, unchanged_marks
from engine.draft import Draft
from engine.errors import EarmarkError
from engine.text.emphasis import Emphases

MAX_CHARACTERS = 2_000_000
TOO_LONG = f"A report can hold at most {MAX_CHARACTERS:,} characters."

_JOINED_LEFT = re.compile(r"\w[-./':]?$")
_JOINED_RIGHT = re.compile(r"[-./':]?\w")


@dataclass
class DocumentState:
    """Where the work on a document stands."""

    model: str | None = None  # Of the latest whole draft.
    complete: bool = False  # The draft covers the whole recording.
    written_elsewhere: bool = False  # The text was imported, so no draft adds to it.
    checked: str = ""  # The digest of the truth that a person checked.
    truth_file: str = ""  # Where the truth was last written.
    heard: list[tuple[float, float]] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)  # The job's, as its fields were last filled.


class Document:
    """A report as it is edited. Positions count code points. Listeners get the edits of each finished step.

    `source_model` and `recording_seconds` are stored beside the document, with its version and its dictation.
    """

    def __init__(self) -> None:
        self.content = NOTHING
        self.timeline = Timeline()
        self.draft = Draft()  # The latest one: what the scores are about.
        self.derivations: Derivations = {}
        self.state = DocumentState()
        self.source_model: str | None = None  # Whose draft the truth was corrected from.
        self.recording_seconds = math.inf
        self.history = History()
        self.copied = NOTHING
        self.revision = 0
        self.listeners: list[Callable[[list[Edit]], None]] = []
        self._step: Step | None = None

    @property
    def text(self) -> str:
        return self.content.text

    @contextmanager
    def step(self, joined: bool = False) -> Iterator[None]:
        """All changes inside are one undo step; `joined` makes them part of the previous one."""
        if self._step is not None:
            yield
            return
        step = self._step = []
        try:
            yield
        finally:
            self._step = None
            if step:
                self.history.record(step, joined)
                self._tell(step)

    def replace(self, start: int, end: int, new: str | Fragment) -> None:
        """Edit the report. Plain text counts as typed, and takes its tie and emphasis from where it lands."""
        if len(self.text) - (end - start) + len(new) > MAX_CHARACTERS:
            raise EarmarkError(TOO_LONG)
        if start == end and not len(new):
            return
        if isinstance(new, str):
            new = self.content.fitted(
                start, end, Fragment.of(new, Origin.TYPED, self.passage_near(start, end))
            )
            if start == end:
                new.emphasis[:] = self.content.typed_emphasis(start)
        with self.step():
            self.change(Edit(start, self.content[start:end], new))
            self._release(start)
            self._release(start + len(new))
            for first, last, index in unchanged_marks(self.content, self.timeline, start, start + len(new)):
                self.restate(first, last, index, self.text[first:last])

    def restate(self, start: int, end: int, index: int, text: str) -> None:
        """From `start` to `end`, passage `index` now stands as `text`, with the same words and marks."""
        with self.step():
            if text != self.timeline[index].text:
                self.swap(index, replace(self.timeline[index], text=text))
            new = self.content.fitted(start, end, Fragment.of(text, Origin.DRAFTED, index))
            self.change(Edit(start, self.content[start:end], new))

    def emphasize(self, start: int, emphasis: Emphases) -> None:
        """Give the characters from `start` this emphasis. It counts as no edit of them, nor as a review."""
        old = self.content[start : start + len(emphasis)]
        if not np.array_equal(old.emphasis, emphasis):
            self.change(Edit(start, old, replace(old, emphasis=emphasis)))

    def swap(self, index: int, passage: Passage) -> None:
        self.change(Swap(index, self.timeline[index], passage))

    def restore(self, version: "Document") -> None:
        """Become `version`, as one undo step. A whole draft stays the latest, and the one that is scored."""
        new = version._contents()
        if self.state.complete and new.complete:
            new = replace(new, draft=self.draft, model=self.state.model)
        self.change(Restore(self._contents(), new))

    def change(self, change: Change) -> None:
        """Apply a change exactly as given, as part of an undo step."""
        with self.step():
            assert self._step is not None
            self._step.append(change)
            self._apply(change)

    def undo(self, redo: bool = False) -> Step:
        """Returns the changes that this made: none when there is nothing to undo."""
        source, target = self.history.done, self.history.undone
        if redo:
            source, target = target, source
        if not source:
            return []
        step = inverse(source.pop())
        for change in step:
            self._apply(change)
        target.append(step)
        self._tell(step)
        return step

    def announce(self, step: Step) -> None:
        """For changes that were made outside any undo step."""
        self.revision += 1
        self._tell(step)

    def _tell(self, step: Step) -> None:
        edits = [edit for edit in step if isinstance(edit, Edit) and edit.old.text != edit.new.text]
        for listener in self.listeners:
            listener(edits)

    def hear(self, start: float, end: float) -> bool:
        """Note that a stretch of the audio was played. True if that reviewed any more of the text."""
        apart = [span for span in self.state.heard if span[1] < start or span[0] > end]
        joined = [span for span in self.state.heard if span[1] >= start and span[0] <= end] + [(start, end)]
        self.state.heard = sorted([*apart, (min(joined)[0], max(last for _, last in joined))])
        return self.timeline.play(start, end)

    def was_heard(self, time: float) -> bool:
        return any(start <= time <= end for start, end in self.state.heard)

    def passage_near(self, start: int, end: int) -> int:
        """The first passage from `start` to `end`, else the one before, else the one after."""
        anchors, reach = self.content.anchors, 200
        inside, after = range(start, min(end, start + reach)), range(end, min(len(anchors), end + reach))
        for side in (inside, range(start - 1, max(-1, start - reach), -1), after):
            for position in side:
                origin, number = unpack(int(anchors[position]))
                if origin != Origin.BLANK and (origin != Origin.SPACING or side is not inside):
                    return number
        return 0

    def _apply(self, change: Change) -> None:
        self.revision += 1
        if isinstance(change, Restore):
            self._become(change.new)
            return
        if isinstance(change, Swap):
            self.timeline[change.index] = change.new
            return
        end = change.start + len(change.old)
        if not change.only_emphasis:
            around = self.content.anchors[max(0, change.start - 3) : end + 3]
            for value in np.unique(np.concatenate((around, change.new.anchors))).tolist():
                origin, number = unpack(value)
                if origin != Origin.BLANK:
                    self.timeline.touched[number] = True
        self.content = self.content.spliced(change.start, end, change.new)

    def _contents(self) -> DocumentContents:
        state = self.state
        texts = self.content, self.timeline, dict(self.derivations), self.draft, self.source_model
        return DocumentContents(*texts, state.model, state.complete, state.written_elsewhere, state.checked)

    def _become(self, contents: DocumentContents) -> None:
        self.content, self.timeline, self.draft = contents.content, contents.timeline, contents.draft
        self.derivations, self.source_model = dict(contents.derivations), contents.source_model
        self.state.model, self.state.complete = contents.model, contents.complete
        self.state.written_elsewhere, self.state.checked = contents.written_elsewhere, contents.checked
        self.copied = NOTHING  # It was tied to the passages of the other timeline.

    def _release(self, position: int) -> None:
        """Passages that an edit at `position` has cut, or run into other text, become typed text."""
        for near in range(max(0, position - 2), min(len(self.text), position + 2)):
            anchors = self.content.anchors
            origin, index = unpack(int(anchors[near]))
            if origin != Origin.DRAFTED:
                continue
            start, end = near, near + 1
            while start and anchors[start - 1] == anchors[near]:
                start -= 1
            while end < len(anchors) and anchors[end] == anchors[near]:
                end += 1
            run = self.content[start:end]
            edges = [edge for edge in (start, end) if abs(edge - position) <= 1]
            if run.text != self.timeline[index].text or any(self._inside_word(edge) for edge in edges):
                typed = np.full(len(run), anchor(Origin.TYPED, index), np.int32)
                self.change(Edit(start, run, Fragment(run.text, typed, run.emphasis)))

    def _inside_word(self, position: int) -> bool:
        left, right = self.text[max(0, position - 2) : position], self.text[position : position + 2]
        return bool(_JOINED_LEFT.search(left) and _JOINED_RIGHT.match(right))
