"""Undo and redo. A step is what one action of the user changed."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.document.anchors import Fragment
from engine.document.timeline import Passage, Timeline
from engine.draft import Draft, Word

MAX_STEPS = 2000

# A correction's stretch of audio, how many passages it covers and its text; then each one's words.
Derivations = dict[tuple[float, float, int, str], tuple[tuple[Word, ...], ...]]


@dataclass(frozen=True, slots=True)
class Edit:
    """A change of the report's text."""

    start: int
    old: Fragment
    new: Fragment

    @property
    def only_emphasis(self) -> bool:
        old, new = self.old, self.new
        same = old.text == new.text and np.array_equal(old.anchors, new.anchors)
        return same and not np.array_equal(old.emphasis, new.emphasis)


@dataclass(frozen=True, slots=True)
class Swap:
    """A change of one passage, as the verbatim view makes it."""

    index: int
    old: Passage
    new: Passage


@dataclass(frozen=True, slots=True)
class DocumentContents:
    """All of a document that a saved version holds, but for what has been heard."""

    content: Fragment
    timeline: Timeline
    derivations: Derivations
    draft: Draft
    source_model: str | None
    model: str | None
    complete: bool
    written_elsewhere: bool
    checked: str


@dataclass(frozen=True, slots=True)
class Restore:
    """A change of everything at once, to that of another version."""

    old: DocumentContents
    new: DocumentContents


Change = Edit | Swap | Restore
Step = list[Change]


def inverse(step: Step) -> Step:
    return [_inverse(change) for change in reversed(step)]


def _inverse(change: Change) -> Change:
    if isinstance(change, Edit):
        return Edit(change.start, change.new, change.old)
    if isinstance(change, Swap):
        return Swap(change.index, change.new, change.old)
    return Restore(change.new, change.old)


class History:
    """The undo and redo stacks. Both hold changes as applied, the latest last, and are undone alike."""

    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=MAX_STEPS)
        self.undone: deque[Step] = deque(maxlen=MAX_STEPS)

    def record(self, step: Step, joined: bool) -> None:
        if joined and self.done and not self.undone:
            self.done[-1].extend(step)
        else:
            self.done.append(step)
        self.undone.clear()

    def end_at_restores(self) -> None:
        """What lies beyond one is tied to other passages, which a new draft cannot renumber."""
        for stack in (self.done, self.undone):
            restores = (at for at, step in enumerate(stack) for each in step if isinstance(each, Restore))
            for _ in range(max(restores, default=-1) + 1):
                stack.popleft()

    def renumber(self, new_index: NDArray[np.intp]) -> None:
        for step in (*self.done, *self.undone):
            step[:] = [
                Edit(change.start, change.old.renumbered(new_index), change.new.renumbered(new_index))
                if isinstance(change, Edit)
                else replace(change, index=int(new_index[change.index]))
                for change in step
                if not isinstance(change, Restore)
            ]

    def step_around(self, edit: Edit) -> None:
        """The recognizer has made `edit`, which is not to be undone: move the steps to suit."""
        for stack in (self.done, self.undone):
            _shift(stack, edit.start, len(edit.old), edit.new)


def _shift(stack: deque[Step], start: int, removed: int, added: Fragment) -> None:
    for age, step in enumerate(reversed(stack)):
        for at in reversed(range(len(step))):
            change = step[at]
            if not isinstance(change, Edit):
                continue
            if start >= change.start + len(change.new):
                start += len(change.old) - len(change.new)
            elif start + removed <= change.start:
                step[at] = Edit(change.start + len(added) - removed, change.old, change.new)
            elif change.only_emphasis:
                # Emphasis does not hold a draft off, so it must still be undone around the new words.
                first, last = (
                    max(0, start - change.start),
                    min(len(change.new), start + removed - change.start),
                )
                old, new = (
                    text.spliced(first, last, text.fitted(first, last, added))
                    for text in (change.old, change.new)
                )
                step[at] = Edit(min(start, change.start), old, new)
            else:
                # Undoing this step would cut into the new draft, so the history ends here.
                for _ in range(len(stack) - age):
                    stack.popleft()
                return
