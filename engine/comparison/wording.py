"""A doctor's recommendation, and what it rests on, in sentences."""

from collections import Counter
from collections.abc import Sequence

from engine.comparison.outcome import Certainty, Verdict, pooled
from engine.office.batch import counted

_MOST_NAMED = 4


def recommendation(verdict: Verdict) -> str:
    advice = verdict.advice
    if advice.model is None:
        reason = "none of them can be graded" if verdict.items or verdict.left_out else "no truth to grade on"
        return f"No model is recommended: {reason}."
    counts = pooled(verdict.cells[advice.model].grades)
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
    if unrecorded := [cell.model for cell in cells if cell.unrecorded and cell.grades]:
        notes.append(
            f"Shown but not recommended, as the training text is unknown: {_listed(unrecorded)}. "
            "A model in the workspace counts on dictations made after the day it was added."
        )
    if derived := Counter(item.drafted_by for item in verdict.items if not item.verified):
        recognizers = _listed([f"{model or 'unknown'} ({times})" for model, times in derived.most_common()])
        notes.append(
            f"{derived.total()} of {len(verdict.items)} truths are derived, and lean toward the model "
            f"that drafted them: {recognizers}."
        )
    if verdict.derived_unused:
        notes.append(f"Verified truth only: {counted(verdict.derived_unused, 'derived truth')} not used.")
    return notes


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
