"""Decodes dictations and scores the words against their truth, for comparisons, studies and adaptation."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

from engine.acoustic.emissions import Emissions
from engine.draft import Word
from engine.jobs.threads import Threads
from engine.jobs.workers import HERE, Workers
from engine.progress import SILENT, Progress
from engine.recognition.recognizer import Recognizer
from engine.scoring.alignment import aligned_stretches, count
from engine.scoring.counts import Counts, literal_words
from engine.search.greedy import FrameWord
from engine.workspace.evaluations import EvalItem

Decoder = Callable[[Emissions], Sequence[Word]]
Search = Callable[[Emissions], Iterator[list[FrameWord]]]  # It gives the words a segment at a time.

_CLUSTER_BATCH = 25  # Dictations in one task on a cluster, which builds a decoder for them.


@dataclass(frozen=True)
class Score:
    """How one dictation's recognized words compare with its truth."""

    counts: Counts
    characters: Counts  # Each word's letters and the space after it.
    wrong: tuple[int, ...]  # For each error, its place in the truth.
    seconds: float  # Of one processor, for the search.


@dataclass(frozen=True)
class Transcript:
    """One dictation's recognized words and their score. The other lists follow `words`."""

    score: Score
    words: list[str]
    starts: list[float]
    # These two are for calibration, and are not stored.
    confidences: list[float] = field(default_factory=list, compare=False)
    hits: list[bool] = field(default_factory=list, compare=False)

    def to_bytes(self) -> bytes:
        figures = astuple(replace(self.score, wrong=()))
        return json.dumps([figures, self.score.wrong, self.words, self.starts]).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Transcript":
        (counts, characters, _, seconds), wrong, words, starts = json.loads(stored)
        return cls(Score(Counts(*counts), Counts(*characters), tuple(wrong), seconds), words, starts)


@dataclass(frozen=True)
class EvalRun:
    """A way of decoding, and the items to try it on.

    For a cluster, `make_decoder` wraps a module-level function. Its arguments may come from `Workers.share`.
    """

    make_decoder: partial[Decoder]
    items: Sequence[EvalItem]
    emissions_of: Callable[[EvalItem], Emissions]


def evaluate(
    runs: Sequence[EvalRun], stage: str = "", progress: Progress = SILENT, workers: Workers = HERE
) -> Iterator[Transcript]:
    """One transcript for each item of each run, in order."""
    workers, size = (workers, _CLUSTER_BATCH) if workers.remote else (Threads(), 1)

    def calls() -> Iterator[tuple[Any, ...]]:
        for run in runs:
            # A lexicon is too large to travel. Here it is built once, while the run before is decoded.
            make = run.make_decoder if workers.remote else partial(_built, run.make_decoder())
            for first in range(0, len(run.items), size):
                batch = [(run.emissions_of(item), item.truth) for item in run.items[first : first + size]]
                yield batch, make.func, *make.args

    total = sum(len(range(0, len(run.items), size)) for run in runs)
    return chain.from_iterable(workers.map(_transcripts, calls(), stage, total, progress))


def words_decoder(recognizer: Recognizer) -> Decoder:
    """The draft's words alone, with no confidences."""
    return lambda emissions: in_seconds(recognizer.words(emissions), emissions)


def draft_decoder(recognizer: Recognizer) -> Decoder:
    """The whole draft, as the editor gets it."""
    return lambda emissions: recognizer.draft(emissions).words


def in_seconds(words: Iterable[FrameWord], emissions: Emissions) -> list[Word]:
    step = emissions.frame_seconds
    return [Word(word.text, word.start * step, word.end * step) for word in words]


def transcript_of(truth: str, recognized: Sequence[Word], seconds: float = 0.0) -> Transcript:
    """Scores words that took `seconds` to decode."""
    said = literal_words(truth)
    sources = [(text, word) for word in recognized for text in literal_words(word.text)]
    words = [text for text, _ in sources]
    counts, characters = Counts(), Counts()
    wrong: list[int] = []
    hits: list[bool] = []
    for stretch in aligned_stretches(said, words):
        reference, hypothesis = said[stretch.reference], words[stretch.hypothesis]
        hits += [stretch.same] * len(hypothesis)
        if stretch.same:
            counts += Counts(len(reference))
            characters += Counts(len(_letters(reference)))
            continue
        deletions, insertions = len(stretch.pairs) - len(hypothesis), len(stretch.pairs) - len(reference)
        counts += Counts(0, len(reference) - deletions, deletions, insertions)
        # Letters are aligned only between the words that are right, which is far quicker than all at once.
        characters += count(_letters(reference), _letters(hypothesis))
        place = stretch.reference.start
        for at, _ in stretch.pairs:
            wrong.append(place)
            place += at is not None
    starts = [round(word.start, 2) for _, word in sources]
    confidences = [word.confidence for _, word in sources]
    return Transcript(Score(counts, characters, tuple(wrong), seconds), words, starts, confidences, hits)


def in_turns(emissions: Emissions, truth: str, searches: Sequence[Search], **_: Progress) -> list[Transcript]:
    """All go through a segment before any goes on, so what no language model changes is done once."""
    running = [search(emissions) for search in searches]
    words: list[list[FrameWord]] = [[] for _ in searches]
    seconds = [0.0] * len(searches)
    for _segment in range(max(1, len(emissions.ends))):
        for at, segments in enumerate(running):
            began = time.thread_time()
            words[at] += next(segments, [])
            seconds[at] += time.thread_time() - began
    return [
        transcript_of(truth, in_seconds(own, emissions), spent)
        for own, spent in zip(words, seconds, strict=True)
    ]


def pooled(scores: Iterable[Score]) -> Counts:
    return sum((score.counts for score in scores), Counts())


def _transcripts(
    batch: list[tuple[Emissions, str]], make_decoder: Callable[..., Decoder], *arguments: Any, **_: Progress
) -> list[Transcript]:
    decode = make_decoder(*arguments)

    def transcript(emissions: Emissions, truth: str) -> Transcript:
        began = time.thread_time()
        recognized = decode(emissions)
        return transcript_of(truth, recognized, time.thread_time() - began)

    if len(batch) == 1:
        return [transcript(*batch[0])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # A cluster's worker has its machine to itself.
        return list(pool.map(transcript, *zip(*batch, strict=True)))


def _built(decoder: Decoder) -> Decoder:
    return decoder


def _letters(words: Sequence[str]) -> str:
    return "".join(f"{word} " for word in words)
