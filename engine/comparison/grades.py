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
from engine.cluster.workers import HERE, Workers
from engine.comparison.cases import Case, Hearing, key_of, texts_of
from engine.comparison.contenders import Contender
from engine.comparison.leakage import has_seen
from engine.comparison.outcome import Grade
from engine.draft import Term
from engine.progress import SILENT, Progress
from engine.recognition.drafter import Drafter, drafter_of
from engine.scoring.alignment import align, count
from engine.scoring.counts import Counts
from engine.scoring.words import literal_words
from engine.workspace.store import Workspace

_THREADS = min(os.cpu_count() or 1, 4)
_KEPT_AT_A_TIME = 25
_BATCH = 25  # Dictations in one task on a cluster, which builds a lexicon for them.


@dataclass(frozen=True)
class Transcript:
    """A grade with the words that earned it, and the seconds at which they begin."""

    grade: Grade
    words: list[str]
    starts: list[float]

    def to_bytes(self) -> bytes:
        return json.dumps(
            [astuple(replace(self.grade, wrong=())), self.grade.wrong, self.words, self.starts]
        ).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Transcript":
        (counts, characters, _, seconds), wrong, words, starts = json.loads(stored)
        return cls(Grade(Counts(*counts), Counts(*characters), tuple(wrong), seconds), words, starts)


@dataclass(frozen=True)
class _Pair:
    contender: Contender
    terms: tuple[Term, ...]
    case: Case
    slot: str
    key: str


class Grader:
    def __init__(self, workspace: Workspace, progress: Progress = SILENT, workers: Workers = HERE) -> None:
        self._workspace, self._progress, self._workers = workspace, progress, workers
        self._shared = cache(workers.share)
        self._hearing = Hearing(workspace)
        self._terms = cache(workspace.words.in_effect)
        self.computed = self.reused = 0

    def seen_by(self, contender: Contender, cases: Sequence[Case]) -> set[int]:
        """The cases that the model was trained on."""
        if contender.model is None or contender.starter:
            return set()
        slot, grading = f"seen by {contender.name}", self._workspace.grading
        keys = {case.id: key_of(contender.identity, sorted(texts_of(case))) for case in cases}
        verdicts, new = grading.kept(slot, keys), []
        for case in cases:
            if case.id not in verdicts:
                self._progress.update("Looking for training text")
                verdicts[case.id] = bytes([has_seen(contender.model, case)])
                new.append((slot, case, keys[case.id], verdicts[case.id]))
        grading.keep_all(new)
        return {case_id for case_id, seen in verdicts.items() if seen[0]}

    def transcripts(
        self, wanted: Sequence[tuple[Contender, Sequence[Case]]], screening: bool, stage: str
    ) -> Iterator[tuple[Contender, Case, Transcript]]:
        """Each model on its cases, which are one doctor's. What was kept comes first."""
        missing: dict[tuple[Contender, tuple[Term, ...]], list[_Pair]] = defaultdict(list)
        for contender, cases in wanted:
            terms = self._terms(cases[0].doctor) if contender.model else ()
            slot = f"{'screened' if screening else 'drafted'} by {contender.name}"
            setup = key_of(contender.identity, contender.ear.key, terms)
            keys = {case.id: key_of(setup, case.audio_fingerprint, case.truth) for case in cases}
            kept = self._workspace.grading.kept(slot, keys)
            self.reused += len(kept)
            for case in cases:
                if case.id in kept:
                    yield contender, case, Transcript.from_bytes(kept[case.id])
                else:
                    missing[contender, terms].append(_Pair(contender, terms, case, slot, keys[case.id]))
        total = sum(map(len, missing.values()))
        unkept, groups = [], list(missing.values())
        computing = (
            self._there(groups, screening, stage) if self._workers.remote else self._here(groups, screening)
        )
        try:
            for done, (pair, transcript) in enumerate(computing, 1):
                unkept.append((pair.slot, pair.case, pair.key, transcript.to_bytes()))
                self.computed += 1
                if len(unkept) == _KEPT_AT_A_TIME:
                    self._workspace.grading.keep_all(unkept)
                    unkept.clear()
                if not self._workers.remote:  # A cluster counts its batches.
                    self._progress.update(stage, done, total)
                yield pair.contender, pair.case, transcript
        finally:  # After a cancel too, so that the next run goes on from here.
            self._workspace.grading.keep_all(unkept)

    def _here(self, groups: list[list[_Pair]], screening: bool) -> Iterator[tuple[_Pair, Transcript]]:
        """The pairs of a group share a lexicon, which is built while the group before is searched."""
        running: deque[tuple[_Pair, Future[Transcript]]] = deque()
        pool = ThreadPoolExecutor(_THREADS)
        try:
            coming = [pool.submit(_drafter, group[0].contender, group[0].terms) for group in groups[:1]]
            for at, group in enumerate(groups, 1):
                drafter = coming.pop().result
                coming += [
                    pool.submit(_drafter, later[0].contender, later[0].terms) for later in groups[at : at + 1]
                ]
                for pair in group:
                    emissions = self._hearing.emissions(pair.case, self._progress, pair.contender.ear)
                    running.append(
                        (pair, pool.submit(_transcript, drafter, emissions, pair.case.truth, screening))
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
        for ear in {pair.contender.ear for pair in pairs}:
            cases = (pair.case for pair in pairs if pair.contender.ear == ear)
            self._hearing.prepare(cases, ear, self._workers, self._progress)
        batches = [group[at : at + _BATCH] for group in groups for at in range(0, len(group), _BATCH)]
        calls = (
            (
                self._shared(batch[0].contender),
                batch[0].terms,
                [
                    (self._hearing.emissions(pair.case, ear=pair.contender.ear), pair.case.truth)
                    for pair in batch
                ],
                screening,
            )
            for batch in batches
        )
        made = self._workers.map(_transcripts, calls, stage, len(batches), self._progress)
        return zip(pairs, chain.from_iterable(made), strict=True)


def _transcripts(
    contender: Contender,
    terms: tuple[Term, ...],
    batch: list[tuple[Emissions, str]],
    screening: bool,
    **_: Progress,
) -> list[Transcript]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        drafter = pool.submit(_drafter, contender, terms).result
        return list(pool.map(lambda case: _transcript(drafter, case[0], case[1], screening), batch))


def _drafter(contender: Contender, terms: tuple[Term, ...]) -> Drafter:
    model = contender.model
    return drafter_of([model], terms, not contender.starter) if model else Drafter(None)


def _transcript(built: Callable[[], Drafter], emissions: Emissions, said: str, screening: bool) -> Transcript:
    drafter, began = built(), time.thread_time()
    # The narrow beam would cost a model with letters far more than its rivals.
    heard = drafter.words(emissions, screening and not emissions.foreign)
    seconds = time.thread_time() - began
    timed = [
        (text, word.start * emissions.frame_seconds) for word in heard for text in literal_words(word.text)
    ]
    words, truth = [text for text, _ in timed], literal_words(said)
    grade = grade_words(truth, words, seconds)
    return Transcript(grade, words, [round(start, 2) for _, start in timed])


def grade_words(truth: Sequence[str], words: Sequence[str], seconds: float = 0.0) -> Grade:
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
    return Grade(counts, characters, tuple(wrong), seconds)
