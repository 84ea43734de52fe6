"""One doctor's accuracy and editing time, week by week."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby

from engine.comparison.cases import Case
from engine.comparison.outcome import Verdict, Week, pooled
from engine.scoring.alignment import count
from engine.scoring.counts import Counts
from engine.scoring.words import literal_words
from engine.workspace.store import Workspace


def weeks_of(workspace: Workspace, cases: Sequence[Case], verdict: Verdict) -> list[Week]:
    """`cases` are oldest first, and include those that the comparison left out."""
    grades = verdict.cells[verdict.advice.model].grades if verdict.advice.model else []
    graded = {case.id: grade for case, grade in zip(verdict.cases, grades, strict=False)}
    weeks = []
    for monday, found in groupby(
        cases, lambda case: case.dictated_on - timedelta(case.dictated_on.weekday())
    ):
        week = list(found)
        weeks.append(
            Week(
                monday,
                len(week),
                sum((_as_drafted(workspace, case) for case in week), Counts()),
                pooled(graded[case.id] for case in week if case.id in graded),
                sum(case.editing_seconds or 0 for case in week),
                sum(case.duration for case in week if case.editing_seconds),
            )
        )
    return weeks


def _as_drafted(workspace: Workspace, case: Case) -> Counts:
    stored = workspace.drafts.latest(case.id) if case.drafted_by else None
    return count(literal_words(case.truth), literal_words(stored.draft.text)) if stored else Counts()
