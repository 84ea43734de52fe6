"""What a comparison is asked and what it gives."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Literal

from engine.evaluation.scoring import Score
from engine.lm.blueprint import Blueprint
from engine.scoring.counts import Counts
from engine.workspace.evaluations import EvalItem


class TruthChoice(StrEnum):
    """Which truth to score on."""

    BEST = "best"  # Verified alone, for a doctor who has enough of it.
    VERIFIED = "verified"
    ALL = "all"


@dataclass(frozen=True)
class ComparisonRequest:
    """What to compare. No doctors or no models means all of them."""

    doctors: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    truth: TruthChoice = TruthChoice.BEST
    since: date | None = None
    acoustic: tuple[str, ...] = ()  # More speech models, which may have to be downloaded.


@dataclass(frozen=True)
class TextFit:
    """How well a language model predicts the truths, with no audio."""

    perplexity: float
    oov_rate: float
    hit_rates: tuple[float | None, ...]


@dataclass
class Cell:
    """One model on one doctor's dictations. `scores` follow `Verdict.items`, or are empty."""

    model: str
    size: int = 0  # Zero for a candidate that has not been built in full.
    seen: int = 0  # How many of the doctor's dictations it was trained on.
    rebuilt: bool = False  # For those, it was made again without them.
    aside: str = ""  # Why it is not graded.
    unrecorded: bool = False  # It may have been trained on those that it is scored on.
    blueprint: Blueprint | None = None  # Of a candidate, which is not in the workspace until it is applied.
    scores: list[Score] = field(default_factory=list)
    fit: TextFit | None = None

    @property
    def eligible(self) -> bool:
        return bool(self.scores) and not self.unrecorded


class Certainty(StrEnum):
    """What is advised, and how far the data support it."""

    CLEAR = "clear"  # A change, which this doctor's own dictations confirm.
    LIKELY = "likely"  # A change, on the whole office's results.
    KEEP = "keep"
    UNGRADED = "not graded"


@dataclass(frozen=True)
class Advice:
    """The model to use for one doctor, which is the default unless a change is expected to help.

    `rival` is the default, or for `KEEP` the best of the others. `gain`, its interval and `p` are of `model`
    over `rival` on the doctor's own dictations. `expected` and `chance` draw on the whole office's.
    """

    certainty: Certainty
    model: str | None = None
    interval: tuple[float, float] | None = None
    rival: str | None = None
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    expected: float | None = None  # Errors saved for each word.
    chance: float | None = None  # That it saves any.
    corrections: float | None = None  # Saved for each report.
    minutes: float | None = None  # Saved each week, where editing times are known.

    @property
    def changes(self) -> bool:
        return self.certainty in (Certainty.CLEAR, Certainty.LIKELY)


@dataclass(frozen=True)
class Week:
    """One doctor's dictations of one week."""

    monday: date
    dictations: int
    as_drafted: Counts
    by_recommended: Counts
    editing_seconds: float
    edited_audio_seconds: float

    @property
    def editing_pace(self) -> float | None:
        return self.editing_seconds / self.edited_audio_seconds if self.edited_audio_seconds else None


@dataclass
class Verdict:
    """One doctor's part of a comparison. `items` are those scored; `left_out` were training text."""

    doctor: str
    default: str
    cells: dict[str, Cell]
    items: list[EvalItem]
    left_out: list[EvalItem]
    derived_unused: int = 0
    partial: int = 0  # Dictations whose truth covers only part of the recording.
    profiled: bool = False  # Every model is graded with the doctor's profile.
    advice: Advice = Advice(Certainty.UNGRADED)
    weeks: list[Week] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    """Each doctor's verdict, and how many transcripts were new or kept from before."""

    models: list[str]
    verdicts: list[Verdict]
    computed: int
    reused: int
    office_model: str | None = None  # For an office that has no default yet, and so for its other doctors.

    @property
    def changes(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.advice.changes]


@dataclass(frozen=True)
class Token:
    """A word in `AlignedDrafts`, with its time and how it differs from the truth."""

    text: str
    start: float
    mark: Literal["", "wrong", "extra", "missing"] = ""


@dataclass(frozen=True)
class AlignedDrafts:
    """Drafts beside their truth. Each line has a stretch of the truth, then what each model made of it."""

    models: list[str]
    counts: list[Counts]
    lines: list[list[list[Token]]]
