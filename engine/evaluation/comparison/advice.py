"""Which model to recommend to one doctor, and how sure that is."""

from engine.evaluation.comparison.outcome import Advice, Cell, Certainty, Verdict
from engine.evaluation.scoring import Score, pooled
from engine.evaluation.statistics import LEVEL, Difference, accuracy_interval, matched_segments, paired

# With fewer dictations the paired test misses even large gaps, which would hand the win to the cheapest.
FEW_DICTATIONS = 10
# Outside this range of p, a wider beam would hardly carry a screened pair across the test's level.
_CLOSE_CALL = 0.001, 0.3


def finalists(verdict: Verdict) -> list[Cell]:
    """The screened models that have yet to be run at the drafting beam before the advice can stand."""
    if not (cells := _ranked(verdict)):
        return []
    chosen, rival, _ = _choice(cells)
    wanted = [chosen]
    # A wider beam helps every model, but not plain decoding.
    if rival and (chosen.drafted is chosen.screened or _CLOSE_CALL[0] < _p(chosen, rival) < _CLOSE_CALL[1]):
        wanted.append(rival)
    return [cell for cell in wanted if not cell.drafted]


def advise(verdict: Verdict) -> Advice:
    if not (cells := _ranked(verdict)):
        return Advice(Certainty.UNGRADED)
    chosen, rival, level = _choice(cells)
    interval = accuracy_interval([score.counts for score in chosen.scores])
    if rival is None:
        return Advice(Certainty.UNOPPOSED, chosen.model, interval)
    if len(level) > 1:
        certainty = Certainty.TIED
    else:
        # Beating every rival in turn needs no correction for the number of tests.
        clear = all(_difference(chosen, cell).significant for cell in cells if cell is not chosen)
        flattered = any(not item.verified and item.source_model == chosen.model for item in verdict.items)
        certainty = Certainty.CLEAR if clear and not flattered else Certainty.PROVISIONAL
    tied = tuple(cell.model for cell in level) if len(level) > 1 else ()
    return Advice(certainty, chosen.model, interval, tied, rival.model, **vars(_difference(chosen, rival)))


def _ranked(verdict: Verdict) -> list[Cell]:
    """The most accurate first. Once that one is confirmed, any other that is confirmed may overtake it."""
    cells = [cell for cell in verdict.cells.values() if cell.eligible]
    cells.sort(key=lambda cell: (pooled(cell.screened or cell.drafted).errors, cell.cost))
    if cells and cells[0].drafted:
        leader = min((cell for cell in cells if cell.drafted), key=lambda cell: pooled(cell.drafted).errors)
        cells.sort(key=lambda cell: cell is not leader)
    return cells


def _choice(ranked: list[Cell]) -> tuple[Cell, Cell | None, list[Cell]]:
    """The cheapest of the models that are level with the leader, its strongest rival, and those models."""
    leader, *others = ranked
    level = [
        leader,
        *(cell for cell in others if _difference(leader, cell).gain <= 0 or _p(leader, cell) >= LEVEL),
    ]
    chosen = min(level, key=lambda cell: cell.cost)
    return chosen, next((cell for cell in ranked if cell is not chosen), None), level


def _p(first: Cell, second: Cell) -> float:
    p = _difference(first, second).p
    if p is not None and len(first.scores) >= FEW_DICTATIONS:
        return p
    ours, theirs = ([score.wrong for score in scores] for scores in _at_one_beam(first, second))
    return min(matched_segments(ours, theirs), 1.0 if p is None else p)


def _difference(first: Cell, second: Cell) -> Difference:
    ours, theirs = ([score.counts for score in scores] for scores in _at_one_beam(first, second))
    return paired(ours, theirs)


def _at_one_beam(first: Cell, second: Cell) -> tuple[list[Score], list[Score]]:
    if first.drafted and second.drafted:
        return first.drafted, second.drafted
    return first.screened, second.screened
