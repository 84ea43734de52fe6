"""Each system's transcript of each dictation, computed once and kept in the workspace."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial

from engine.draft import Term
from engine.evaluation.dataset import key_of
from engine.evaluation.scoring import Decoder, EvalRun, Transcript, evaluate, words_decoder
from engine.evaluation.systems import System
from engine.jobs.workers import HERE, Workers
from engine.office.emissions import EmissionStore
from engine.progress import SILENT, Progress
from engine.recognition.recognizer import Recognizer, recognizer_of
from engine.workspace.evaluations import EvalItem
from engine.workspace.store import Workspace

_KEPT_AT_A_TIME = 25
_HELD_EMISSIONS = 64  # About 200 kB for each minute of speech.

Terms = tuple[Term, ...]


class TranscriptStore:
    """Gives the stored transcripts and evaluates the others. `reused` and `computed` count them."""

    def __init__(self, workspace: Workspace, progress: Progress = SILENT, workers: Workers = HERE) -> None:
        self._evaluations, self._progress, self._workers = workspace.evaluations, progress, workers
        self._shared = cache(workers.share)
        self._emission_store = EmissionStore(workspace, workers)
        self._emissions = lru_cache(_HELD_EMISSIONS)(self._emission_store.get)
        self._terms = cache(workspace.words.in_effect)
        self.computed = self.reused = 0

    def get(
        self, wanted: Sequence[tuple[System, Sequence[EvalItem]]], screening: bool, stage: str
    ) -> dict[tuple[System, int], Transcript]:
        """By system and dictation. The items beside a system are one doctor's."""
        found, keys = {}, {}
        missing: dict[tuple[System, Terms], list[EvalItem]] = defaultdict(list)
        for system, items in wanted:
            terms = self._terms(items[0].doctor) if system.model else ()
            config = key_of(system.identity, system.acoustic_config.results_key, terms)
            own = {item.id: key_of(config, item.audio_fingerprint, item.truth) for item in items}
            kept = self._evaluations.kept(_slot(system, screening), own)
            self.reused += len(kept)
            for item in items:
                if item.id in kept:
                    found[system, item.id] = Transcript.from_bytes(kept[item.id])
                else:
                    missing[system, terms].append(item)
                    keys[system, item.id] = own[item.id]

        unkept = []
        try:
            for (system, item), transcript in self._evaluated(missing, screening, stage):
                found[system, item.id] = transcript
                self.computed += 1
                unkept.append((_slot(system, screening), item, keys[system, item.id], transcript.to_bytes()))
                if len(unkept) == _KEPT_AT_A_TIME:
                    self._evaluations.keep_all(unkept)
                    unkept.clear()
        finally:  # After a cancel too, so that the next run goes on from here.
            self._evaluations.keep_all(unkept)
        return found

    def _evaluated(
        self, groups: dict[tuple[System, Terms], list[EvalItem]], screening: bool, stage: str
    ) -> Iterator[tuple[tuple[System, EvalItem], Transcript]]:
        """The items of a group share a lexicon."""
        pairs = [(system, item) for (system, _), items in groups.items() for item in items]
        for config in dict.fromkeys(system.acoustic_config for system, _ in groups):
            distinct = {item.audio_fingerprint: item for by, item in pairs if by.acoustic_config == config}
            # All at once, so that a cluster can compute the missing ones side by side.
            for _ in self._emission_store.each(list(distinct.values()), config, self._progress):
                pass
        runs = [
            EvalRun(
                partial(_decoder, self._shared(system), terms, screening),
                items,
                partial(self._emissions, config=system.acoustic_config),
            )
            for (system, terms), items in groups.items()
        ]
        return zip(pairs, evaluate(runs, stage, self._progress, self._workers), strict=True)


def _slot(system: System, screening: bool) -> str:
    return f"{'screened' if screening else 'drafted'} by {system.name}"


def _decoder(system: System, terms: Terms, screening: bool) -> Decoder:
    model = system.model
    recognizer = recognizer_of([model], terms, not system.starter) if model else Recognizer(None)
    return words_decoder(recognizer, screening)
