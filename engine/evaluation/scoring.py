"""One dictation drafted by one model and counted against its truth. Each such pair is computed once."""

import json
import os
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from functools import cache
from itertools import chain

from engine.acoustic.emissions import Emissions
from engine.draft import Term
from engine.evaluation.comparison.outcome import Score
from engine.evaluation.dataset import EvalItem, Hearing, key_of, texts_of
from engine.evaluation.leakage import has_seen
from engine.evaluation.systems import System
from engine.jobs.workers import HERE, Workers
from engine.progress import SILENT, Progress
from engine.recognition.recognizer import Recognizer, recognizer_of
from engine.scoring.alignment import align, count
from engine.scoring.counts import Counts, literal_words
from engine.workspace.store import Workspace

_THREADS = min(os.cpu_count() or 1, 4)
_KEPT_AT_A_TIME = 25
_BATCH = 25  # Dictations in one task on a cluster, which builds a lexicon for them.


@dataclass(frozen=True)
class Transcript:
    """A grade with the words that earned it, and the seconds at which they begin."""

    grade: Score
    words: list[str]
    starts: list[float]

    def to_bytes(self) -> bytes:
        return json.dumps(
            [astuple(replace(self.grade, wrong=())), self.grade.wrong, self.words, self.starts]
        ).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Transcript":
        (counts, characters, _, seconds), wrong, words, starts = json.loads(stored)
        return cls(Score(Counts(*counts), Counts(*characters), tuple(wrong), seconds), words, starts)


@dataclass(frozen=True)
class _Pair:
    system: System
    terms: tuple[Term, ...]
    item: EvalItem
    slot: str
    key: str


class Grader:
    def __init__(self, workspace: Workspace, progress: Progress = SILENT, workers: Workers = HERE) -> None:
        self._workspace, self._progress, self._workers = workspace, progress, workers
        self._shared = cache(workers.share)
        self._hearing = Hearing(workspace)
        self._terms = cache(workspace.words.in_effect)
        self.computed = self.reused = 0

    def seen_by(self, system: System, items: Sequence[EvalItem]) -> set[int]:
        """The cases that the model was trained on."""
        if system.model is None or system.starter:
            return set()
        slot, evaluations = f"seen by {system.name}", self._workspace.evaluations
        keys = {item.id: key_of(system.identity, sorted(texts_of(item))) for item in items}
        verdicts, new = evaluations.kept(slot, keys), []
        for item in items:
            if item.id not in verdicts:
                self._progress.update("Looking for training text")
                verdicts[item.id] = bytes([has_seen(system.model, item)])
                new.append((slot, item, keys[item.id], verdicts[item.id]))
        evaluations.keep_all(new)
        return {item_id for item_id, seen in verdicts.items() if seen[0]}

    def transcripts(
        self, wanted: Sequence[tuple[System, Sequence[EvalItem]]], screening: bool, stage: str
    ) -> Iterator[tuple[System, EvalItem, Transcript]]:
        """Each model on its cases, which are one doctor's. What was kept comes first."""
        missing: dict[tuple[System, tuple[Term, ...]], list[_Pair]] = defaultdict(list)
        for system, items in wanted:
            terms = self._terms(items[0].doctor) if system.model else ()
            slot = f"{'screened' if screening else 'drafted'} by {system.name}"
            config = key_of(system.identity, system.acoustic_config.key, terms)
            keys = {item.id: key_of(config, item.audio_fingerprint, item.truth) for item in items}
            kept = self._workspace.evaluations.kept(slot, keys)
            self.reused += len(kept)
            for item in items:
                if item.id in kept:
                    yield system, item, Transcript.from_bytes(kept[item.id])
                else:
                    missing[system, terms].append(_Pair(system, terms, item, slot, keys[item.id]))
        total = sum(map(len, missing.values()))
        unkept, groups = [], list(missing.values())
        computing = (
            self._there(groups, screening, stage) if self._workers.remote else self._here(groups, screening)
        )
        try:
            for done, (pair, transcript) in enumerate(computing, 1):
                unkept.append((pair.slot, pair.item, pair.key, transcript.to_bytes()))
                self.computed += 1
                if len(unkept) == _KEPT_AT_A_TIME:
                    self._workspace.evaluations.keep_all(unkept)
                    unkept.clear()
                if not self._workers.remote:  # A cluster counts its batches.
                    self._progress.update(stage, done, total)
                yield pair.system, pair.item, transcript
        finally:  # After a cancel too, so that the next run goes on from here.
            self._workspace.evaluations.keep_all(unkept)

    def _here(self, groups: list[list[_Pair]], screening: bool) -> Iterator[tuple[_Pair, Transcript]]:
        """The pairs of a group share a lexicon, which is built while the group before is searched."""
        running: deque[tuple[_Pair, Future[Transcript]]] = deque()
        pool = ThreadPoolExecutor(_THREADS)
        try:
            coming = [pool.submit(_recognizer, group[0].system, group[0].terms) for group in groups[:1]]
            for at, group in enumerate(groups, 1):
                recognizer = coming.pop().result
                coming += [
                    pool.submit(_recognizer, later[0].system, later[0].terms) for later in groups[at : at + 1]
                ]
                for pair in group:
                    emissions = self._hearing.emissions(
                        pair.item, self._progress, pair.system.acoustic_config
                    )
                    running.append(
                        (pair, pool.submit(_transcript, recognizer, emissions, pair.item.truth, screening))
                    )
                    if len(running) > 4 * _THREADS:
                        oldest, future = running.popleft()
                        yield oldest, future.result()
            yield from ((pair, future.result()) for pair, future in running)
        finally:
            pool.shutdown(cancel_futures=True)

    def _there(
        self, groups: list[list[_Pair]], screening: bool, stage: str
    ) -> Iterator[tuple[_Pair, Transcript]]:
        pairs = [pair for group in groups for pair in group]
        for acoustic_config in {pair.system.acoustic_config for pair in pairs}:
            items = (pair.item for pair in pairs if pair.system.acoustic_config == acoustic_config)
            self._hearing.prepare(items, acoustic_config, self._workers, self._progress)
        batches = [group[at : at + _BATCH] for group in groups for at in range(0, len(group), _BATCH)]
        calls = (
            (
                self._shared(batch[0].system),
                batch[0].terms,
                [
                    (
                        self._hearing.emissions(pair.item, acoustic_config=pair.system.acoustic_config),
                        pair.item.truth,
                    )
                    for pair in batch
                ],
                screening,
            )
            for batch in batches
        )
        made = self._workers.map(_transcripts, calls, stage, len(batches), self._progress)
        return zip(pairs, chain.from_iterable(made), strict=True)


def _transcripts(
    system: System,
    terms: tuple[Term, ...],
    batch: list[tuple[Emissions, str]],
    screening: bool,
    **_: Progress,
) -> list[Transcript]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        recognizer = pool.submit(_recognizer, system, terms).result
        return list(pool.map(lambda item: _transcript(recognizer, item[0], item[1], screening), batch))


def _recognizer(system: System, terms: tuple[Term, ...]) -> Recognizer:
    model = system.model
    return recognizer_of([model], terms, not system.starter) if model else Recognizer(None)


def _transcript(
    built: Callable[[], Recognizer], emissions: Emissions, said: str, screening: bool
) -> Transcript:
    recognizer, began = built(), time.thread_time()
    # The narrow beam would cost a model with letters far more than its rivals.
    heard = recognizer.words(emissions, screening and not emissions.foreign)
    seconds = time.thread_time() - began
    timed = [
        (text, word.start * emissions.frame_seconds) for word in heard for text in literal_words(word.text)
    ]
    words, truth = [text for text, _ in timed], literal_words(said)
    grade = grade_words(truth, words, seconds)
    return Transcript(grade, words, [round(start, 2) for _, start in timed])


def grade_words(truth: Sequence[str], words: Sequence[str], seconds: float = 0.0) -> Score:
    pairs = align(truth, words)
    wrong, place, hits = [], 0, 0
    # Letters are aligned only between the words that are right, which is far quicker than all at once.
    stretches: list[tuple[list[str], list[str]]] = [([], [])]
    right_letters = 0
    for said, heard in pairs:
        if said is not None and heard is not None and truth[said] == words[heard]:
            hits, right_letters = hits + 1, right_letters + len(truth[said]) + 1
            if any(stretches[-1]):
                stretches.append(([], []))
        else:
            wrong.append(place)
            for side, text, at in zip(stretches[-1], (truth, words), (said, heard), strict=True):
                side += [] if at is None else f"{text[at]} "
        place += said is not None
    deletions, insertions = len(pairs) - len(words), len(pairs) - len(truth)
    counts = Counts(hits, len(truth) - hits - deletions, deletions, insertions)
    characters = sum((count(*stretch) for stretch in stretches if any(stretch)), Counts(right_letters))
    return Score(counts, characters, tuple(wrong), seconds)
