"""A comparison in sentences, tables and plots."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from engine.evaluation.comparison.outcome import Cell, Certainty, Comparison, Verdict, Week
from engine.evaluation.results import Column, Plot, Result, Series, Table, Value
from engine.evaluation.scoring import Score, pooled
from engine.scoring.counts import Counts
from engine.text.wording import counted

_MOST_NAMED = 4

_RATE = ".1%"
# By their names in JSON.
MEASURES = {
    "accuracy": Column("Accuracy", _RATE),
    "screened_accuracy": Column("When screened", _RATE),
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
SCREENED = "A screened model ran at a narrower beam, which is quicker and a little less accurate."
PERPLEXITY = "Perplexity is comparable only between models of one vocabulary: read it beside the OOV rate."


def recommendation(verdict: Verdict) -> str:
    advice = verdict.advice
    if advice.model is None:
        reason = "none of them can be graded" if verdict.items or verdict.left_out else "no truth to grade on"
        return f"No model is recommended: {reason}."
    counts = pooled(verdict.cells[advice.model].scores)
    interval = " (95% interval {:.1%} to {:.1%})".format(*advice.interval) if advice.interval else ""
    dictations = counted(len(verdict.items), "dictation")
    tied = _listed(advice.tied) if len(advice.tied) <= _MOST_NAMED else f"the {len(advice.tied)} best"
    opening = {
        Certainty.CLEAR: f"Use {advice.model}: it is more accurate than every other model graded.",
        Certainty.PROVISIONAL: f"Use {advice.model} for now: it leads, but the data cannot confirm it.",
        Certainty.TIED: f"Use {advice.model}, the cheapest of {tied}: the data cannot tell them apart.",
        Certainty.UNOPPOSED: f"Only {advice.model} could be graded, so it has beaten no other.",
    }[advice.certainty]
    text = f"{opening} Its accuracy is {counts.accuracy:.1%}{interval} on {dictations}."
    if advice.gain is not None:
        text += f" That is {100 * advice.gain:+.1f} points against {advice.rival}"
        text += " at the screening beam" * (
            advice.rival is not None and not verdict.cells[advice.rival].drafted
        )
        if advice.low is None or advice.high is None or advice.p is None:
            return f"{text}; one dictation gives no interval."
        p = "p < 0.001" if advice.p < 0.001 else f"p = {advice.p:.3f}"
        text += f" ({100 * advice.low:+.1f} to {100 * advice.high:+.1f}, paired {p})."
    return text


def overall(verdicts: Sequence[Verdict]) -> str:
    phrases = {
        Certainty.CLEAR: "For {}, one model is clearly the best.",
        Certainty.PROVISIONAL: "For {}, one model leads, but the data cannot confirm it.",
        Certainty.TIED: "For {}, the data cannot tell the best models apart, so the cheapest is recommended.",
        Certainty.UNOPPOSED: "For {}, only one model could be graded.",
        Certainty.UNGRADED: "For {}, no model could be graded.",
    }
    found = Counter(verdict.advice.certainty for verdict in verdicts)
    return " ".join(phrases[kind].format(counted(found[kind], "doctor")) for kind in Certainty if found[kind])


def caveats(verdict: Verdict) -> list[str]:
    cells, notes = verdict.cells.values(), []
    if verdict.left_out:
        number = counted(len(verdict.left_out), "dictation")
        trained = _listed([cell.model for cell in cells if cell.seen and not cell.aside])
        notes.append(f"Left out for all models: {number} in the training text of {trained}.")
    if aside := [f"{cell.model} (trained on {cell.seen})" for cell in cells if cell.aside]:
        notes.append(f"Not graded, as no dictation would be left to grade on: {_listed(aside)}.")
    if unrecorded := [cell.model for cell in cells if cell.unrecorded and cell.scores]:
        notes.append(
            f"Shown but not recommended, as the training text is unknown: {_listed(unrecorded)}. "
            "A model in the workspace counts on dictations made after the day it was added."
        )
    if derived := Counter(item.source_model for item in verdict.items if not item.verified):
        sources = _listed([f"{model or 'unknown'} ({times})" for model, times in derived.most_common()])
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


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def figures(verdict: Verdict, cell: Cell) -> dict[str, Any]:
    found: dict[str, Any] = {"megabytes": cell.size / 1e6}
    if cell.scores:
        found |= _counted(cell.scores) | {"screened_accuracy": pooled(cell.screened).accuracy}
        for name, verified in (("verified_accuracy", True), ("derived_accuracy", False)):
            pairs = zip(verdict.items, cell.scores, strict=True)
            found[name] = pooled(score for item, score in pairs if item.verified == verified).accuracy
    if cell.fit:
        found |= {"perplexity": cell.fit.perplexity, "oov_rate": cell.fit.oov_rate}
        found |= {f"hit_rate_{order}": rate for order, rate in enumerate(cell.fit.hit_rates, 1)}
    return found


def standing(cell: Cell) -> str:
    if not cell.scores:
        return "trained on these" if cell.aside else "no truth"
    return "training unknown" if cell.unrecorded else "confirmed" if cell.drafted else "screened"


def as_json(comparison: Comparison) -> dict[str, Any]:
    doctors = {}
    for verdict in comparison.verdicts:
        advice = asdict(verdict.advice)
        doctors[verdict.doctor] = {
            "recommended": advice.pop("model"),
            **advice,
            "finding": recommendation(verdict),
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
    notes = [f"{v.doctor}: {text}" for v in verdicts for text in (recommendation(v), *caveats(v))]
    screened = any(standing(cell) == "screened" for verdict in verdicts for cell in verdict.cells.values())
    tables = [_advice_table(verdicts), models_table(verdicts)]
    if dictations:
        tables.append(dictations_table([(v, cell) for v in verdicts for cell in v.cells.values()]))
    return Result(
        "Which model for which doctor",
        overall(verdicts),
        tables,
        [accuracy_plot(comparison)],
        [*notes, *[SCREENED] * screened, PERPLEXITY],
    )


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
        accuracies = [pooled(cell.screened or cell.drafted).accuracy for cell in verdict.cells.values()]
        series.append(Series(verdict.doctor, range(len(accuracies)), accuracies, "points"))
    screened = any(cell.screened for verdict in comparison.verdicts for cell in verdict.cells.values())
    return Plot(
        "Accuracy by model" + ", all at the screening beam" * screened,
        _MODEL,
        MEASURES["accuracy"],
        series,
        comparison.models,
    )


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
    columns += [Column(name, _RATE) for name in ("Accuracy", "From", "To")]
    columns += [
        Column("Against"),
        *(Column(name, "+.1%") for name in ("Gain", "From", "To")),
        Column("p", ".3f"),
    ]
    rows: list[list[Value]] = []
    for verdict in verdicts:
        advice = verdict.advice
        accuracy = pooled(verdict.cells[advice.model].scores).accuracy if advice.model else None
        chosen = verdict.doctor, advice.model, advice.certainty.value, len(verdict.items), accuracy
        test = advice.rival, advice.gain, advice.low, advice.high, advice.p
        rows.append([*chosen, *(advice.interval or (None, None)), *test])
    return Table("Recommendations", columns, rows)


def _counted(scores: list[Score]) -> dict[str, Any]:
    characters = sum((score.characters for score in scores), Counts())
    seconds = sum(score.seconds for score in scores)
    return pooled(scores).as_dict() | {"cer": characters.wer, "decoding_seconds": seconds}
