"""What the recognizer made of a dictation. Times are in seconds."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum

from engine.unspaced import joined

FILLERS = frozenset({"um", "uh", "umm", "uhm", "ah", "hmm"})

# Below this probability of being right, a word is shown as doubtful.
DOUBTFUL_BELOW = 0.8

# From this probability of being wrong, a must-check word is shown loudly.
LOUD_FROM = 0.15

# Below this predicted accuracy, typing afresh is likely quicker than correcting.
POOR_BELOW = 0.65

# Missing words are errors too, and have no confidence of their own.
_ERRORS_PER_WRONG_WORD = 1.35
_WORDS_PER_SECOND = 2.3  # Of dictation, and so of a gap.

# Two decodings of one recording may differ in length by this many seconds.
_SAME_END = 0.25


class Risk(StrEnum):
    """How a mistake at a word would change the clinical meaning."""

    NUMBER = "number or unit"
    FREQUENCY = "how often"
    ROUTE = "route"
    DRUG = "drug"
    NEGATION = "negation"
    SIDE = "left or right"
    OPPOSITE = "opposite meaning"
    HOLE = "missing number"  # Beside the word, or in its place.
    UNCLEAR = "word not made out"  # It may have been any of the others.


# The reason for a mark that has no rival to name.
_WHAT_TO_CHECK = {
    Risk.NUMBER: "check the number or unit",
    Risk.FREQUENCY: "check how often",
    Risk.ROUTE: "check the route",
    Risk.DRUG: "check the drug",
    Risk.NEGATION: "check for a negation",
    Risk.SIDE: "check the side",
    Risk.OPPOSITE: "may be the opposite",
    Risk.HOLE: "a number may be missing here",
    Risk.UNCLEAR: "not made out",
}


@dataclass(frozen=True, slots=True)
class Alternative:
    """Other words, or none, for the draft's words whose midpoints lie from `start` to `end`."""

    text: str
    start: float
    end: float
    probability: float


@dataclass(frozen=True, slots=True)
class VoicePunctuation:
    """The transducer's probabilities that a word has a capital, and that each mark follows it."""

    capital: float
    comma: float
    stop: float
    question: float
    segment_end: bool = False  # The word ends a segment, where the transducer likes a stop.


@dataclass(frozen=True, slots=True)
class Word:
    """One word as spoken, in lower case. A `risk` makes it a must-check word."""

    text: str
    start: float
    end: float
    confidence: float = 1.0
    alternatives: tuple[Alternative, ...] = ()
    risk: Risk | None = None
    risk_probability: float = 0.0  # That a must-check word is wrong.
    rival: str = ""  # The other wording that its mark warns of, if there is one.
    punctuation: VoicePunctuation | None = None  # None where there is no second opinion.
    # Outside English: as the speech model wrote it, with its marks. Empty for the later words of one figure.
    written: str | None = None
    stake: float = 0.0  # A mark's claim to be kept: about the probability of a mistake that matters.

    @property
    def doubtful(self) -> bool:
        return self.confidence < DOUBTFUL_BELOW and self.text not in FILLERS

    @property
    def urgency(self) -> float:
        """The probability that its mark is a mistake, or 0. Older drafts' marks have only a confidence."""
        return self.risk_probability or 1 - self.confidence if self.risk else 0.0

    @property
    def loud(self) -> bool:
        """Whether it is one of the few must-check words that may well be wrong."""
        return self.urgency >= LOUD_FROM

    def unmarked(self) -> "Word":
        return replace(self, risk=None, risk_probability=0.0, rival="", stake=0.0)

    def cropped(self, start: float, end: float) -> "Word":
        """As it is in the part of its recording from `start` to `end`, whose times begin at 0."""
        others = tuple(
            Alternative(other.text, *crop(other.start, other.end, start, end), other.probability)
            for other in self.alternatives
            if start <= (other.start + other.end) / 2 <= end
        )
        first, last = crop(self.start, self.end, start, end)
        return replace(self, start=first, end=last, alternatives=others)


@dataclass(frozen=True, slots=True)
class Gap:
    """Speech that produced no words. One that ends with the recording stands for what may be cut off."""

    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Draft:
    """The words from the start of a recording up to `duration`. No words means no speech."""

    words: tuple[Word, ...] = ()
    gaps: tuple[Gap, ...] = ()
    duration: float = 0.0

    @property
    def text(self) -> str:
        return joined(word.text for word in self.words)

    @property
    def predicted_accuracy(self) -> float | None:
        return predicted_accuracy(self.words, self.gaps)

    @property
    def poor(self) -> bool:
        accuracy = self.predicted_accuracy
        return accuracy is not None and accuracy < POOR_BELOW

    def between(self, start: float, end: float) -> "Draft":
        """The draft of one part of the recording. A word goes with its midpoint, and a gap is divided."""
        limit = math.inf if end >= self.duration - _SAME_END else end
        words = (word for word in self.words if start <= (word.start + word.end) / 2 < limit)
        gaps = (gap for gap in self.gaps if gap.end > start and gap.start < end)
        return Draft(
            tuple(word.cropped(start, end) for word in words),
            tuple(Gap(*crop(gap.start, gap.end, start, end)) for gap in gaps),
            end - start,
        )

    def cut_off(self, gap: Gap) -> bool:
        """Whether the speech runs into the recording's last sample."""
        return gap.end >= self.duration

    def describe(self, gap: Gap) -> str:
        if not self.cut_off(gap):
            return f"Speech that produced no words, {clock(gap.start)} to {clock(gap.end)}"
        return f"Speech from {clock(gap.start)} runs into the end of the recording, which may be cut short"

    def to_json(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @classmethod
    def from_json(cls, stored: str) -> "Draft":
        data = json.loads(stored)
        for word in data["words"]:
            word["alternatives"] = tuple(Alternative(**other) for other in word["alternatives"])
            word["risk"] = word["risk"] and Risk(word["risk"])
            if punctuation := word.get("punctuation"):
                word["punctuation"] = VoicePunctuation(**punctuation)
        words = tuple(Word(**word) for word in data["words"])
        return cls(words, tuple(Gap(**gap) for gap in data["gaps"]), data["duration"])


@dataclass(frozen=True, slots=True)
class Term:
    """An entry of an office's or a doctor's word list, as it is written."""

    text: str
    sounds_like: tuple[str, ...] = ()


def mark_reason(words: Iterable[Word]) -> str | None:
    """What to tell a person of the most urgent mark among these words. None if they have no mark."""
    marked = (word for word in words if word.risk)
    word = max(marked, key=lambda word: (word.loud, bool(word.rival), word.urgency), default=None)
    if not (word and word.risk):
        return None
    return f"may be {word.rival}" if word.rival else _WHAT_TO_CHECK[word.risk]


def predicted_accuracy(words: Sequence[Word], gaps: Iterable[Gap] = ()) -> float | None:
    """The accuracy to expect of these words, from their confidences. None if nothing was said."""
    return expected_accuracy(len(words), sum(1 - word.confidence for word in words), gaps)


def expected_accuracy(words: int, doubt: float, gaps: Iterable[Gap]) -> float | None:
    """The formula of `predicted_accuracy`, for a caller that has the sums already.

    `doubt` is the number of the words that are likely to be wrong. A gap's words are all missing.
    """
    said = words + _WORDS_PER_SECOND * sum(gap.end - gap.start for gap in gaps)
    return max(0.0, (words - _ERRORS_PER_WRONG_WORD * doubt) / said) if said else None


def crop(first: float, last: float, start: float, end: float) -> tuple[float, float]:
    """What lies from `start` to `end` of the stretch from `first` to `last`, timed from `start`."""
    return min(max(first, start), end) - start, min(max(last, start), end) - start


def clock(seconds: float) -> str:
    """A time in a recording: 1:05, or 2:01:05."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
