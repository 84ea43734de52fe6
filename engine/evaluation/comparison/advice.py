"""Which model to recommend to each doctor: the best expected, given the whole office's results."""

from collections.abc import Mapping, Sequence
from functools import cache

from engine.evaluation.comparison.outcome import Advice, Certainty, Verdict
from engine.evaluation.pooling import ExpectedSaving, expected_gains
from engine.evaluation.statistics import accuracy_interval, measured, paired
from engine.scoring.counts import Counts


class Standings:
    """Every doctor's counts by model, one for each dictation, and the choices that follow from them.

    `usual` is the office's own model. Another has to be surely better, and it only expected to be.
    """

    def __init__(self, counts: Mapping[str, Mapping[str, Sequence[Counts]]], usual: str | None) -> None:
        self._counts, self._usual = counts, usual
        self._gains = cache(self._pooled_gains)

    def expected(self, doctor: str, model: str, rival: str) -> ExpectedSaving:
        return ExpectedSaving() if model == rival else self._gains(model, rival)[doctor]

    def choice(self, doctor: str, default: str) -> str:
        """The doctor must have a graded model. A default that was not graded loses to any that was."""
        own = self._counts[doctor]
        if self._usual in own and self._usual is not None:
            best = self._better(doctor, self._usual)
        else:
            best = self.best_of(doctor, list(own))
        if default not in own:
            return best
        expected = self.expected(doctor, best, default)
        if expected.helps or (self._usual in own and default != self._usual and expected.gains):
            return best
        return self._better(doctor, default)

    def best_of(self, doctor: str, models: Sequence[str]) -> str:
        """They are set against the office's leader among them, which is the steadiest yardstick."""
        leader = models[0]
        for model in models[1:]:
            both = (own for own in self._counts.values() if model in own and leader in own)
            if sum(measured(own[model], own[leader]).saved for own in both) > 0:
                leader = model
        return max(models, key=lambda model: (self.expected(doctor, model, leader).gain, model == leader))

    def _better(self, doctor: str, standing: str) -> str:
        """The best of those that are expected to beat `standing`, which stays if there is none."""
        better = [model for model in self._counts[doctor] if self.expected(doctor, model, standing).helps]
        return self.best_of(doctor, better) if better else standing

    def _pooled_gains(self, model: str, rival: str) -> dict[str, ExpectedSaving]:
        return expected_gains(
            {
                doctor: measured(own[model], own[rival])
                for doctor, own in self._counts.items()
                if model in own and rival in own
            }
        )


def advise(verdicts: Sequence[Verdict], usual: str | None) -> list[Advice]:
    counts = {verdict.doctor: _counts(verdict) for verdict in verdicts}
    standings = Standings(counts, usual)
    return [_advice(verdict, counts[verdict.doctor], standings) for verdict in verdicts]


def office_choice(verdicts: Sequence[Verdict], usual: str | None) -> str | None:
    """The usual model, if every doctor is to change, and it is expected to help each of them."""
    counts = {verdict.doctor: _counts(verdict) for verdict in verdicts if verdict.items}
    standings = Standings(counts, usual)
    suits = usual is not None and all(
        verdict.advice.changes
        and counts[verdict.doctor].keys() >= {usual, verdict.default}
        and standings.expected(verdict.doctor, usual, verdict.default).gains
        for verdict in verdicts
        if verdict.items
    )
    return usual if suits and counts else None


def _counts(verdict: Verdict) -> dict[str, list[Counts]]:
    """A default that may have read the dictations counts too: if it loses even so, it has lost."""
    return {
        name: [score.counts for score in cell.scores]
        for name, cell in verdict.cells.items()
        if cell.eligible or (cell.scores and name == verdict.default)
    }


def _advice(verdict: Verdict, own: dict[str, list[Counts]], standings: Standings) -> Advice:
    doctor, default = verdict.doctor, verdict.default
    if not own:
        return Advice(Certainty.UNGRADED)
    if default in verdict.cells and default not in own:  # Nothing says that any other is better.
        return Advice(Certainty.KEEP, default)
    model = standings.choice(doctor, default)
    certainty = Certainty.KEEP if model == default else Certainty.LIKELY
    interval, others = accuracy_interval(own[model]), [other for other in own if other != model]
    if not others:
        return Advice(certainty, model, interval)
    rival = default if default in others else standings.best_of(doctor, others)
    difference, expected = paired(own[model], own[rival]), standings.expected(doctor, model, rival)
    flattered = any(not item.verified and item.source_model == model for item in verdict.items)
    if model != default and difference.significant and difference.gain > 0 and not flattered:
        certainty = Certainty.CLEAR
    words = sum(counts.words for counts in own[model]) / len(own[model])
    return Advice(
        certainty,
        model,
        interval,
        rival,
        **vars(difference),
        expected=expected.gain,
        chance=expected.chance,
        corrections=expected.gain * words if rival == default else None,
    )
