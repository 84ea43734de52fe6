"""Which model to recommend to one doctor, and how sure that is."""

from collections.abc import Iterable

from engine.comparison.outcome import Advice, Cell, Certainty, Grade, Verdict, pooled
from engine.comparison.statistics import LEVEL, Difference, accuracy_interval, matched_segments, paired

# With fewer dictations the paired test misses even large gaps, which would hand the win to the cheapest.
FEW_DICTATIONS = 10


def finalists(verdict: Verdict) -> list[Cell]:
    """The screened models that have yet to be run at the drafting beam before the advice can stand."""
    cells = [cell for cell in verdict.cells.values() if cell.eligible]
    if all(cell.drafted for cell in cells):
        return []
    ranked = sorted(cells, key=lambda cell: (pooled(cell.screened).errors, cell.cost))
    leader = _leader(cell for cell in cells if cell.drafted) if ranked[0].drafted else ranked[0]
    wanted = [leader, min(_level_with(leader, cells), key=lambda cell: cell.cost)]
    if wanted[1] is leader:
        wanted[1:] = [cell for cell in ranked if cell is not leader][:1]
    return [cell for cell in wanted if not cell.drafted]


def advise(verdict: Verdict) -> Advice:
    cells = [cell for cell in verdict.cells.values() if cell.eligible]
    if not cells:
        return Advice(Certainty.UNGRADED)
    confirmed = [cell for cell in cells if cell.drafted]
    leader = _leader(confirmed)
    level = _level_with(leader, cells)
    chosen = min(level, key=lambda cell: cell.cost)
    interval = accuracy_interval([grade.counts for grade in chosen.grades])
    if len(cells) == 1:
        return Advice(Certainty.UNOPPOSED, chosen.model, interval)

    if len(level) > 1:
        certainty = Certainty.TIED
    else:
        # Beating every rival in turn needs no correction for the number of tests.
        clear = all(_difference(leader, cell).significant for cell in cells if cell is not leader)
        flattered = any(not case.verified and case.drafted_by == leader.model for case in verdict.cases)
        certainty = Certainty.CLEAR if clear and not flattered else Certainty.PROVISIONAL
    rival = _leader(cell for cell in confirmed if cell is not chosen)
    tied = tuple(cell.model for cell in level) if len(level) > 1 else ()
    return Advice(certainty, chosen.model, interval, tied, rival.model, **vars(_difference(chosen, rival)))


def _leader(cells: Iterable[Cell]) -> Cell:
    return min(cells, key=lambda cell: (pooled(cell.drafted).errors, cell.cost))


def _level_with(leader: Cell, cells: list[Cell]) -> list[Cell]:
    return [leader, *(cell for cell in cells if cell is not leader and not _beats(leader, cell))]


def _beats(leader: Cell, other: Cell) -> bool:
    difference = _difference(leader, other)
    if difference.gain <= 0 or difference.significant or len(leader.grades) >= FEW_DICTATIONS:
        return difference.gain > 0 and difference.significant
    ours, theirs = ([grade.wrong for grade in grades] for grades in _at_one_beam(leader, other))
    return matched_segments(ours, theirs) < LEVEL


def _difference(first: Cell, second: Cell) -> Difference:
    ours, theirs = ([grade.counts for grade in grades] for grades in _at_one_beam(first, second))
    return paired(ours, theirs)


def _at_one_beam(first: Cell, second: Cell) -> tuple[list[Grade], list[Grade]]:
    if first.drafted and second.drafted:
        return first.drafted, second.drafted
    return first.screened, second.screened
