"""The dictations that recognizers are scored on, and the keys of what is computed from them."""

import hashlib
from collections.abc import Sequence
from datetime import date
from functools import cache

from engine.acoustic.config import BUILT_IN
from engine.draft import Draft
from engine.recognition.starter import starter_model_path
from engine.scoring.counts import literal_words
from engine.workspace.drafts import unpack
from engine.workspace.evaluations import EvalItem
from engine.workspace.store import Workspace

# Raise it with any change to decoding, scoring or a study, so that stored results are computed again.
RESULTS_VERSION = 4
FOLDS = 3  # In cross-validation.
LATEST = 200  # Per doctor. More would tell models little further apart, and older speech matters less.


def load_items(
    workspace: Workspace, doctors: Sequence[str] = (), since: date | None = None, latest: int = LATEST
) -> dict[str, list[EvalItem]]:
    """The dictations with a whole truth, by doctor, oldest first. With no doctor named, all who have any."""
    names = [workspace.doctors.existing(name) for name in doctors]
    return {
        name: [item for item in workspace.evaluations.items(name, since, latest) if literal_words(item.truth)]
        for name in names or workspace.evaluations.counts()
    }


def up_to(items: Sequence[EvalItem], seconds: float) -> list[EvalItem]:
    """The first ones, until they last that long."""
    chosen = []
    for item in items:
        if seconds > 0:
            chosen.append(item)
        seconds -= item.duration
    return chosen


def source_draft(workspace: Workspace, item: EvalItem) -> Draft | None:
    """The draft that was corrected into the item's truth. For imported truth, the latest draft, if any."""
    packed = workspace.evaluations.packed_source_draft(item)
    return unpack(packed) if packed else None


def key_of(*inputs: object) -> str:
    """The key of a stored result: a digest of what it is computed from, the recognizer included."""
    recognizer = RESULTS_VERSION, BUILT_IN.in_full().results_key, _starter_version()
    return hashlib.sha256(repr((recognizer, inputs)).encode()).hexdigest()[:32]


@cache
def _starter_version() -> str:
    return starter_model_path().parent.name
