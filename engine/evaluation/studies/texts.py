"""Training text for the studies: in spoken form, and free of the dictations that are scored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, takewhile
from pathlib import Path
from zlib import crc32

from engine.lm.layout import STOP
from engine.lm.recipe import fingerprint
from engine.lm.texts import TextForm, TrainingText, read_documents
from engine.progress import Progress
from engine.workspace.evaluations import EvalItem

MOST_CHARACTERS = 30_000_000  # Of training text: about five million words.

_RUN = 5
_FEWEST_RUNS = 20  # A shorter text may be nothing but a stock phrase.
_COPY_SHARE = 0.6


@dataclass(frozen=True)
class StudyText:
    """A report or passage to train on, as written and in spoken form."""

    written: str
    spoken: str
    words: int
    doctor: str = ""
    day: date = date.min

    @classmethod
    def of(cls, document: TrainingText, doctor: str = "", day: date = date.min) -> "StudyText":
        spoken = bytes(document.lines(stops=True)).decode()
        return cls(document.text, spoken, len(spoken.split()) - spoken.count(f" {STOP}"), doctor, day)


def truth_of(item: EvalItem) -> TrainingText:
    return TrainingText(item.truth, TextForm.TRUTH)


def read_other_text(paths: Sequence[Path], progress: Progress) -> list[TrainingText]:
    documents, room = [], MOST_CHARACTERS
    for document in read_documents(paths, progress=progress):
        documents.append(TrainingText(document.text[:room], document.form))
        if (room := room - len(document.text)) <= 0:
            break
    return documents


def words_in(texts: Iterable[StudyText]) -> int:
    return sum(text.words for text in texts)


def shuffled(texts: Iterable[StudyText]) -> list[StudyText]:
    """In the same order every time, whatever else the archive holds."""
    return sorted(texts, key=lambda text: crc32(text.spoken.encode()))


def first_words(texts: Sequence[StudyText], words: int) -> list[StudyText]:
    """Whole texts from the start, until they have that many words."""
    before = accumulate((text.words for text in texts), initial=0)
    return [text for text, _ in takewhile(lambda pair: pair[1] < words, zip(texts, before, strict=False))]


class Copies:
    """Recognizes the scored dictations under any name, also with a letterhead or a few corrections."""

    def __init__(self, items: Iterable[EvalItem]) -> None:
        self._fingerprints: set[str] = set()
        self._holders: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._sizes: list[int] = []
        for item in items:
            self._fingerprints.update(map(fingerprint, item.texts))
            for document in (truth_of(item), TrainingText(item.report)):
                runs = set(_runs(StudyText.of(document)))
                for run in runs:
                    self._holders[run].append(len(self._sizes))
                self._sizes.append(len(runs))

    def __contains__(self, text: StudyText) -> bool:
        if fingerprint(text.written) in self._fingerprints:
            return True
        found = set(filter(self._holders.__contains__, _runs(text)))
        common = Counter(holder for run in found for holder in self._holders[run])
        return any(
            count >= _COPY_SHARE * max(min(self._sizes[holder], text.words), _FEWEST_RUNS)
            for holder, count in common.items()
        )


def _runs(text: StudyText) -> Iterable[tuple[str, ...]]:
    words = text.spoken.replace(f" {STOP}", "").split()
    return zip(*(words[first:] for first in range(_RUN)), strict=False)
