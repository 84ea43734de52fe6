"""A comparison in sentences, tables and plots."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from engine.evaluation.comparison.outcome import Cell, Comparison, Verdict, Week
from engine.evaluation.pooling import ExpectedSaving
from engine.evaluation.results import Column, Plot, Result, Series, Table, Value
from engine.evaluation.scoring import Score, pooled
from engine.scoring.counts import Counts
from engine.text.wording import counted

_MOST_NAMED = 4

_RATE = ".1%"
# By their names in JSON.
MEASURES = {
    "accuracy": Column("Accuracy", _RATE),
    "correctness": Column("Correctness", _RATE),
    "insertions": Column("Insertions", ","),
    "substitutions": Column("Substitutions", ","),
    "deletions": Column("Deletions", ","),
    "cer": Column("Character errors", _RATE),
    "verified_accuracy": Column("On verified truth", _RATE),
    "derived_accuracy": Column("On derived truth", _RATE),
    "perplexity": Column("Perplexity", ",.1f"),
    "oov_rate": Column("OOV rate", ".2%"),
    **{f"hit_rate_{order}": Column(f"{order}-gram hits", _RATE) for order in range(1, 7)},
    "megabytes": Column("Size, MB", ",.2f"),
    "decoding_seconds": Column("Decoding, s", ",.2f"),
}
_COUNTED = ("accuracy", "correctness", "insertions", "substitutions", "deletions", "cer")
_DOCTOR, _MODEL, _WORDS = Column("Doctor"), Column("Model"), Column("Words", ",")
PERPLEXITY = "Perplexity is comparable only between models of one vocabulary: read it beside the OOV rate."


def recommendation(verdict: Verdict) -> str:
    """What to do for one doctor and what it saves, in plain words."""
    advice = verdict.advice
    if advice.model is None:
        if not (verdict.items or verdict.left_out):
            return f"Keep {verdict.default}: there is no corrected dictation to grade on."
        return f"Keep {verdict.default}: no model could be graded."
    if not advice.changes:
        if not verdict.cells[advice.model].scores:
            return f"Keep {advice.model}: it could not be graded, so no other is known to be better."
        if ExpectedSaving(-(advice.expected or 0)).gains:
            return (
                f"Keep {advice.model} for now: {advice.rival} may be better, but it is too soon to be sure."
            )
        reason = "no other model is expected to do better" if advice.rival else "no other model was graded"
        return f"Keep {advice.model}: {reason}."
    if advice.corrections is None:
        return f"Use {advice.model}: it is the best of those graded, which leave out {verdict.default}."
    return f"Use {advice.model} in place of {verdict.default}: {_saving(advice.corrections, advice.minutes)}."


def evidence(verdict: Verdict) -> str:
    """The figures, intervals and test behind `recommendation`."""
    advice = verdict.advice
    if advice.model is None or not (scores := verdict.cells[advice.model].scores):
        return ""
    interval = " (95% interval {:.1%} to {:.1%})".format(*advice.interval) if advice.interval else ""
    dictations = counted(len(verdict.items), "dictation")
    text = f"The accuracy of {advice.model} is {pooled(scores).accuracy:.1%}{interval} on {dictations}."
    if advice.gain is None or advice.expected is None or advice.chance is None:
        return text
    text += f" That is {100 * advice.gain:+.1f} points against {advice.rival}"
    if advice.low is None or advice.high is None or advice.p is None:
        text += "; one dictation gives no interval."
    else:
        p = "p < 0.001" if advice.p < 0.001 else f"p = {advice.p:.3f}"
        text += f" ({100 * advice.low:+.1f} to {100 * advice.high:+.1f}, paired {p})."
    chance = min(max(advice.chance, 0.01), 0.99)
    return (
        f"{text} With the whole office's results, expect {100 * advice.expected:+.1f} points; "
        f"the chance that it is the better of the two is {chance:.0%}.{_passed_over(verdict, scores)}"
    )


def _passed_over(verdict: Verdict, advised: Sequence[Score]) -> str:
    """Why the highest figure in a row is not the one that is recommended."""
    errors = {name: pooled(cell.scores).errors for name, cell in verdict.cells.items() if cell.eligible}
    higher = [name for name, own in errors.items() if own < pooled(advised).errors]
    return f" The higher figure of {listed(higher)} may be luck." if higher else ""


def overall(verdicts: Sequence[Verdict]) -> str:
    """What changes in all, in plain words."""
    changed = [verdict for verdict in verdicts if verdict.advice.changes]
    if not any(verdict.advice.model for verdict in verdicts):
        return "No model could be graded."
    if not changed:
        return "Keep what you have: no change is known to help."
    whom = listed([verdict.doctor for verdict in changed])
    if len(changed) > _MOST_NAMED:
        whom = counted(len(changed), "doctor")
    text = f"Change the model for {whom}"
    if known := [verdict for verdict in changed if verdict.advice.corrections is not None]:
        saved = sum((verdict.advice.corrections or 0) * len(verdict.items) for verdict in known)
        minutes = sum(verdict.advice.minutes or 0 for verdict in known)
        text += f": {_saving(saved / sum(len(verdict.items) for verdict in known), minutes)}"
    others = len(verdicts) - len(changed)
    return f"{text}." + f" Nothing changes for {counted(others, 'other doctor')}." * bool(others)


def _saving(corrections: float, minutes: float | None) -> str:
    if corrections < 0.75:
        text = f"about one correction fewer in every {max(2, round(1 / corrections)):,} reports"
    else:
        text = f"about {counted(round(corrections), 'correction')} fewer in each report"
    return text + (f", or {counted(round(minutes), 'minute')} a week" if minutes and minutes > 0.5 else "")


def caveats(verdict: Verdict) -> list[str]:
    cells, notes = verdict.cells.values(), []
    if verdict.left_out:
        number = counted(len(verdict.left_out), "dictation")
        trained = listed([cell.model for cell in cells if cell.seen and cell.scores and not cell.rebuilt])
        notes.append(f"Left out for all models: {number} in the training text of {trained}.")
    if rebuilt := [cell.model for cell in cells if cell.rebuilt and cell.scores]:
        notes.append(f"Graded as rebuilt without the dictation and its report: {listed(rebuilt)}.")
    notes += [f"{cell.model} is not graded: {cell.aside}." for cell in cells if cell.aside and cell.seen]
    if verdict.profiled:
        notes.append(
            "Each model is graded with the doctor's profile, less what that learned from the dictation."
        )
    if unrecorded := [cell.model for cell in cells if cell.unrecorded and cell.scores]:
        notes.append(
            f"Shown but not recommended, as the training text is unknown: {listed(unrecorded)}. "
            "A model in the workspace counts on dictations made after the day it was added."
        )
    if derived := Counter(item.source_model for item in verdict.items if not item.verified):
        sources = listed([f"{model or 'unknown'} ({times})" for model, times in derived.most_common()])
        notes.append(
            f"{derived.total()} of {len(verdict.items)} truths are derived, and lean toward the model "
            f"that drafted them: {sources}."
        )
    if verdict.derived_unused:
        notes.append(f"Verified truth only: {counted(verdict.derived_unused, 'derived truth')} not used.")
    if verdict.partial:
        number = counted(verdict.partial, "dictation")
        notes.append(f"Left out, as the truth covers only part of the recording: {number}.")
    return notes


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def figures(verdict: Verdict, cell: Cell) -> dict[str, Any]:
    found: dict[str, Any] = {"megabytes": cell.size / 1e6 if cell.blueprint is None else None}
    if cell.scores:
        found |= _counted(cell.scores)
        for name, verified in (("verified_accuracy", True), ("derived_accuracy", False)):
            pairs = zip(verdict.items, cell.scores, strict=True)
            found[name] = pooled(score for item, score in pairs if item.verified == verified).accuracy
    if cell.fit:
        found |= {"perplexity": cell.fit.perplexity, "oov_rate": cell.fit.oov_rate}
        found |= {f"hit_rate_{order}": rate for order, rate in enumerate(cell.fit.hit_rates, 1)}
    return found


def standing(cell: Cell) -> str:
    if not cell.scores:
        return "no truth" if not cell.aside else "trained on these" if cell.seen else "not tried"
    return "training unknown" if cell.unrecorded else "cross-validated" if cell.rebuilt else "graded"


def as_json(comparison: Comparison) -> dict[str, Any]:
    doctors = {}
    for verdict in comparison.verdicts:
        advice = asdict(verdict.advice)
        doctors[verdict.doctor] = {
            "recommended": advice.pop("model"),
            **advice,
            "finding": recommendation(verdict),
            "changes": verdict.advice.changes,
            "evidence": evidence(verdict),
            "notes": caveats(verdict),
            "default": verdict.default,
            "graded": [item.id for item in verdict.items],
            "left_out": [item.id for item in verdict.left_out],
            "models": {
                name: {"standing": standing(cell), "trained_on": cell.seen, **figures(verdict, cell)}
                for name, cell in verdict.cells.items()
            },
        }
    return {"doctors": doctors, "computed": comparison.computed, "reused": comparison.reused}


def summary(comparison: Comparison, dictations: bool = False) -> Result:
    verdicts = comparison.verdicts
    notes = [f"{v.doctor}: {text}" for v in verdicts for text in (recommendation(v), evidence(v)) if text]
    notes += [f"{v.doctor}: {text}" for v in verdicts for text in caveats(v)]
    tables = [_advice_table(verdicts), models_table(verdicts)]
    if dictations:
        tables.append(dictations_table([(v, cell) for v in verdicts for cell in v.cells.values()]))
    return Result(
        "Which model for which doctor",
        overall(verdicts),
        tables,
        [accuracy_plot(comparison)],
        [*notes, PERPLEXITY],
    )


def plain_advice(comparison: Comparison) -> Result:
    """The sentences alone. `summary` has the figures behind them."""
    rows: list[list[Value]] = [[verdict.doctor, recommendation(verdict)] for verdict in comparison.verdicts]
    office = comparison.office_model
    notes = [f"{office} becomes the office's default, for doctors who were not graded."] if office else []
    table = Table("Advice", [_DOCTOR, Column("What to do")], rows)
    return Result("The best model for each doctor", overall(comparison.verdicts), [table], [], notes)


def models_table(verdicts: list[Verdict]) -> Table:
    cells = [(v.doctor, cell, figures(v, cell)) for v in verdicts for cell in v.cells.values()]
    names = [name for name in MEASURES if any(found.get(name) is not None for *_, found in cells)]
    if "derived_accuracy" not in names:
        names = [name for name in names if name != "verified_accuracy"]
    rows = [
        [doctor, cell.model, standing(cell), found.get("words"), *map(found.get, names)]
        for doctor, cell, found in cells
    ]
    return Table(
        "Doctors by models",
        [_DOCTOR, _MODEL, Column("Standing"), _WORDS, *map(MEASURES.__getitem__, names)],
        rows,
    )


def dictations_table(cells: list[tuple[Verdict, Cell]]) -> Table:
    """Jobs go by number, since a recording may be named after its patient."""
    rows: list[list[Value]] = [
        [
            *(verdict.doctor, cell.model, item.id, str(item.dictated_on)),
            "verified" if item.verified else "derived",
            *map(_counted([score]).get, ("words", *_COUNTED)),
        ]
        for verdict, cell in cells
        for item, score in zip(verdict.items, cell.scores, strict=False)
    ]
    described = [_DOCTOR, _MODEL, Column("Job"), Column("Date"), Column("Truth"), _WORDS]
    return Table("Dictations", [*described, *(MEASURES[name] for name in _COUNTED)], rows)


def accuracy_plot(comparison: Comparison) -> Plot:
    series = []
    for verdict in comparison.verdicts:
        accuracies = [pooled(cell.scores).accuracy for cell in verdict.cells.values()]
        series.append(Series(verdict.doctor, range(len(accuracies)), accuracies, "points"))
    return Plot("Accuracy by model", _MODEL, MEASURES["accuracy"], series, comparison.models)


def over_the_weeks(comparison: Comparison) -> Result:
    measures: dict[Column, Callable[[Week], float | None]] = {
        Column("Accuracy as drafted", _RATE): lambda week: week.as_drafted.accuracy,
        Column("Editing minutes per audio minute", ".1f"): lambda week: week.editing_pace,
        Column("Accuracy with the recommended model", _RATE): lambda week: week.by_recommended.accuracy,
    }
    weeks = [(verdict.doctor, week) for verdict in comparison.verdicts for week in verdict.weeks]
    first, last = min(week.monday for _, week in weeks), max(week.monday for _, week in weeks)
    mondays = [str(first + timedelta(days)) for days in range(0, (last - first).days + 1, 7)]
    plots = []
    for column, measure in measures.items():
        series = []
        for verdict in comparison.verdicts:
            if known := [week for week in verdict.weeks if measure(week) is not None]:
                places = [(week.monday - first).days // 7 for week in known]
                series.append(Series(verdict.doctor, places, [measure(week) for week in known]))
        plots += [Plot(column.name, Column("Week of"), column, series, mondays)] if series else []
    rows: list[list[Value]] = [
        [doctor, str(week.monday), week.dictations, *(measure(week) for measure in measures.values())]
        for doctor, week in weeks
    ]
    span = (
        f"span {len(mondays)} weeks from {first}" if first < last else "fall in one week, too few for a trend"
    )
    table = Table("Weeks", [_DOCTOR, Column("Week of"), Column("Dictations", ","), *measures], rows)
    note = "As drafted is the draft that the transcriptionist got. Imported truth files come with none."
    return Result("Over the weeks", f"The dictations {span}.", [table], plots, [note])


def everything(comparison: Comparison) -> list[Result]:
    return [summary(comparison, dictations=True), over_the_weeks(comparison)]


def _advice_table(verdicts: list[Verdict]) -> Table:
    columns = [_DOCTOR, Column("Recommended"), Column("Certainty"), Column("Dictations", ",")]
    columns += [Column(name, _RATE) for name in ("Accuracy", "Accuracy from", "Accuracy to")]
    columns += [
        Column("Against"),
        *(Column(name, "+.1%") for name in ("Gain", "Gain from", "Gain to")),
        Column("p", ".3f"),
        Column("Expected gain", "+.1%"),
    ]
    rows: list[list[Value]] = []
    for verdict in verdicts:
        advice = verdict.advice
        accuracy = pooled(verdict.cells[advice.model].scores).accuracy if advice.model else None
        chosen = verdict.doctor, advice.model, advice.certainty.value, len(verdict.items), accuracy
        test = advice.rival, advice.gain, advice.low, advice.high, advice.p, advice.expected
        rows.append([*chosen, *(advice.interval or (None, None)), *test])
    return Table("Recommendations", columns, rows)


def _counted(scores: list[Score]) -> dict[str, Any]:
    characters = sum((score.characters for score in scores), Counts())
    seconds = sum(score.seconds for score in scores)
    return pooled(scores).as_dict() | {"cer": characters.wer, "decoding_seconds": seconds}
