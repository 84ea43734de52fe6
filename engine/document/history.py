"""Undo and redo. A step is what one action of the user changed."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.document.anchors import Fragment
from engine.document.timeline import Passage

MAX_STEPS = 2000


@dataclass(frozen=True, slots=True)
class Edit:
    start: int
    old: Fragment
    new: Fragment


@dataclass(frozen=True, slots=True)
class Swap:
    index: int
    old: Passage
    new: Passage


Change = Edit | Swap
Step = list[Change]


def inverse(step: Step) -> Step:
    return [
        Edit(change.start, change.new, change.old)
        if isinstance(change, Edit)
        else Swap(change.index, change.new, change.old)
        for change in reversed(step)
    ]


class History:
    """Both stacks hold changes that were applied, the latest last, so one is undone like the other."""

    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=MAX_STEPS)
        self.undone: deque[Step] = deque(maxlen=MAX_STEPS)

    def record(self, step: Step, joined: bool) -> None:
        if joined and self.done and not self.undone:
            self.done[-1].extend(step)
        else:
            self.done.append(step)
        self.undone.clear()

    def renumber(self, new_index: NDArray[np.intp]) -> None:
        for step in (*self.done, *self.undone):
            step[:] = [
                Edit(change.start, change.old.renumbered(new_index), change.new.renumbered(new_index))
                if isinstance(change, Edit)
                else replace(change, index=int(new_index[change.index]))
                for change in step
            ]

    def step_around(self, edit: Edit) -> None:
        """The recognizer has made `edit`, which is not to be undone: move the steps to suit."""
        for stack in (self.done, self.undone):
            _shift(stack, edit.start, len(edit.old), len(edit.new))


def _shift(stack: deque[Step], start: int, removed: int, added: int) -> None:
    for age, step in enumerate(reversed(stack)):
        for at in reversed(range(len(step))):
            change = step[at]
            if not isinstance(change, Edit):
                continue
            if start >= change.start + len(change.new):
                start += len(change.old) - len(change.new)
            elif start + removed <= change.start:
                step[at] = Edit(change.start + added - removed, change.old, change.new)
            else:
                # Undoing this step would cut into the new draft, so the history ends here.
                for _ in range(len(stack) - age):
                    stack.popleft()
                return
