"""What a comparison is asked and what it gives."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Literal

from engine.evaluation.scoring import Score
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
    thorough: bool = False  # Every model at the drafting beam.
    acoustic: tuple[str, ...] = ()  # More speech models, which may have to be downloaded.


@dataclass(frozen=True)
class TextFit:
    """How well a language model predicts the truths, with no audio."""

    perplexity: float
    oov_rate: float
    hit_rates: tuple[float | None, ...]


@dataclass
class Cell:
    """One model on one doctor's dictations. Both lists of scores follow `Verdict.items`, or are empty."""

    model: str
    size: int
    cost: int
    seen: int = 0  # How many of the doctor's dictations it was trained on.
    aside: bool = False  # Too many of them for it to be scored.
    unrecorded: bool = False  # It may have been trained on those that it is scored on.
    screened: list[Score] = field(default_factory=list)
    drafted: list[Score] = field(default_factory=list)
    fit: TextFit | None = None

    @property
    def scores(self) -> list[Score]:
        return self.drafted or self.screened

    @property
    def eligible(self) -> bool:
        return bool(self.scores) and not self.unrecorded


class Certainty(StrEnum):
    """How far the data support a recommendation."""

    CLEAR = "clear"
    PROVISIONAL = "provisional"
    TIED = "cannot tell"
    UNOPPOSED = "unopposed"
    UNGRADED = "not graded"


@dataclass(frozen=True)
class Advice:
    """The model to use for one doctor.

    `gain`, its interval and `p` are of `model` over `rival`. `tied` are those level with the leader.
    """

    certainty: Certainty
    model: str | None = None
    interval: tuple[float, float] | None = None
    tied: tuple[str, ...] = ()
    rival: str | None = None
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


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
    advice: Advice = Advice(Certainty.UNGRADED)
    weeks: list[Week] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    """Each doctor's verdict, and how many transcripts were new or kept from before."""

    models: list[str]
    verdicts: list[Verdict]
    computed: int
    reused: int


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
