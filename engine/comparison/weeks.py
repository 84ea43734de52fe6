"""One doctor's accuracy and editing time, week by week."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby

from engine.comparison.cases import EvalItem
from engine.comparison.outcome import Verdict, Week, pooled
from engine.scoring.alignment import count
from engine.scoring.counts import Counts
from engine.scoring.words import literal_words
from engine.workspace.store import Workspace


def weeks_of(workspace: Workspace, items: Sequence[EvalItem], verdict: Verdict) -> list[Week]:
    """`items` are oldest first, and include those that the comparison left out."""
    grades = verdict.cells[verdict.advice.model].grades if verdict.advice.model else []
    graded = {item.id: grade for item, grade in zip(verdict.items, grades, strict=False)}
    weeks = []
    for monday, found in groupby(
        items, lambda item: item.dictated_on - timedelta(item.dictated_on.weekday())
    ):
        week = list(found)
        weeks.append(
            Week(
                monday,
                len(week),
                sum((_as_drafted(workspace, item) for item in week), Counts()),
                pooled(graded[item.id] for item in week if item.id in graded),
                sum(item.editing_seconds or 0 for item in week),
                sum(item.duration for item in week if item.editing_seconds),
            )
        )
    return weeks


def _as_drafted(workspace: Workspace, item: EvalItem) -> Counts:
    stored = workspace.drafts.latest(item.id) if item.drafted_by else None
    return count(literal_words(item.truth), literal_words(stored.draft.text)) if stored else Counts()
