"""Whether a measure that needs no audio predicts the error rate, with and without cutoffs."""

from collections.abc import Callable, Sequence

from engine.evaluation.results import Column, Plot, Result, Series, Table
from engine.evaluation.studies.lab import DRAFTED, Lab
from engine.evaluation.studies.training_text import SHARES, size_trials
from engine.evaluation.studies.verdicts import (
    CORRELATION,
    KNOWN_PERPLEXITY,
    OOV,
    PERPLEXITY,
    WER,
    Correlation,
)
from engine.evaluation.studies.vocabulary import CUTOFFS, cutoff_trials
from engine.lm.measures import Measures

_BIGRAMS, _TRIGRAMS = Column("Bigram hit rate", ".1%"), Column("Trigram hit rate", ".1%")
_MEASURES: dict[Column, Callable[[Measures], float | None]] = {
    PERPLEXITY: lambda fit: fit.perplexity,
    KNOWN_PERPLEXITY: lambda fit: fit.perplexity_without_oov,
    OOV: lambda fit: fit.oov_rate,
    _BIGRAMS: lambda fit: fit.hit_rates[1],
    _TRIGRAMS: lambda fit: fit.hit_rates[2],
}
UNCUT, CUT, ALL, DOCTORS = "Without cutoffs", "With cutoffs", "All models", "Across doctors"

Point = tuple[str, Measures, float | None]  # A name, a fit and an error rate.


def run(lab: Lab) -> Result:
    lab.begin("Trying sizes and cutoffs", len(SHARES) + len(CUTOFFS))
    uncut = [(f"{trial.training_words:,} words", trial.fit, trial.wer) for trial in size_trials(lab)]
    cut = [(f"cutoff {name}", trial.fit, trial.wer) for name, trial in cutoff_trials(lab).items()]
    whole = lab.trial()
    doctors = [(name, whole.fits[name], whole.scores.total(items).wer) for name, items in lab.doctors.items()]
    groups = {UNCUT: uncut, CUT: cut, ALL: uncut + cut, DOCTORS: doctors}
    found = {group: _correlations(points) for group, points in groups.items()}
    return Result(
        "",
        " ".join(verdict(group, correlations) for group, correlations in found.items()),
        [
            Table(
                "Correlation with WER",
                [Column("Among"), Column("Measure"), *CORRELATION],
                [(group, name, *each.cells()) for group in found for name, each in found[group].items()],
            ),
            Table(
                "The points",
                [Column("Model or doctor"), *_MEASURES, WER],
                [
                    (name, *(measure(fit) for measure in _MEASURES.values()), wer)
                    for name, fit, wer in uncut + cut + doctors
                ],
            ),
        ],
        [
            Plot(x.name, x, WER, [_series(group, groups[group], x) for group in (UNCUT, CUT, DOCTORS)])
            for x in (PERPLEXITY, _BIGRAMS, _TRIGRAMS)
        ],
        [
            "The models are trigrams: on samples of the reports without cutoffs, and on all of them with "
            "bigram/trigram cutoffs. Across doctors, the one full model is measured on each. Models that "
            "share text are not independent points, so p is a rough guide.",
            DRAFTED,
        ],
    )


def verdict(group: str, correlations: dict[str, Correlation]) -> str:
    clear = {name: each for name, each in correlations.items() if each.clear}
    if not clear:
        return f"{group}: the data are too few to tell whether any measure predicts the error rate."
    best = max(clear, key=lambda name: abs(clear[name].pearson or 0))
    spoken, perplexity = best if best == OOV.name else best.lower(), correlations[PERPLEXITY.name].pearson
    beside = "" if best == PERPLEXITY.name or perplexity is None else f"; perplexity {perplexity:+.2f}"
    return f"{group}: {spoken} follows WER most closely (Pearson {clear[best].pearson:+.2f}{beside})."


def _correlations(points: Sequence[Point]) -> dict[str, Correlation]:
    return {
        column.name: Correlation.of([measure(fit) for _, fit, _ in points], [wer for _, _, wer in points])
        for column, measure in _MEASURES.items()
    }


def _series(group: str, points: Sequence[Point], x: Column) -> Series:
    names, fits, errors = zip(*points, strict=True)
    return Series(group, [_MEASURES[x](fit) or 0.0 for fit in fits], errors, "points", names)
